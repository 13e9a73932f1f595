//! Many small launches of one kernel, which the driver runs as series once there have been enough of them.

use trefoil_tests::*;

use crate::{ADD, Commands, Random, assert_same};

/// Each work-item reads what another wrote in an earlier launch. Some return early, and `ROUNDS` may make a loop.
const SOURCE: &str = "
kernel void stir(global uint *to, global const uint *from, uint turn, uint count, uchar rounds) {
    uint id = get_global_id(0) + get_global_size(0) * get_global_id(1);
    if (id >= count) return;
    uint value = from[(id + turn) % count];
    for (uint round = 0; round < ROUNDS; round++) value = value * 5 + (value >> 9);
    to[id] = to[id] * 3 + value + get_group_id(1);
}";

const WORDS: usize = 128;
const BUFFERS: usize = 12;

/// Enough to earn the pipeline for series, and then to use it.
fn launch_count(cl: &Cl) -> usize {
    if cl.device_info(CL_DEVICE_TYPE).value::<u64>() & CL_DEVICE_TYPE_CPU != 0 { 2500 } else { 30_000 }
}

/// Stretches of launches that depend on one another, that do not, and that sometimes do, with other commands between.
fn stir_against_a_model(has_loop: bool, block: [usize; 2], most_groups: usize) {
    let (cl, mut random) = (Cl::new(), Random(block[0] as u64));
    let kernel = cl.build(SOURCE, if has_loop { "-DROUNDS=rounds" } else { "-DROUNDS=1" }).kernel("stir");
    let add = cl.kernel(ADD);
    let mut model: Vec<_> = (0..BUFFERS).map(|_| random.words(WORDS)).collect();
    let buffers: Vec<_> = model.iter().map(|words| cl.buffer(words)).collect();
    let mut to = 0;
    for launch in 0..launch_count(&cl) {
        let from;
        (from, to) = match launch / 70 % 3 {
            0 => (to, (to + 1 + random.below(2)) % BUFFERS),
            1 => (0, 1 + launch % (BUFFERS - 1)),
            _ => (launch % 2, 2 + random.below(BUFFERS - 2)),
        };
        let groups = [1 + random.below(most_groups), 1 + random.below(most_groups)];
        let global = [block[0] * groups[0], block[1] * groups[1]];
        let (count, turn, rounds) = (global[0] * global[1] - random.below(4), random.below(99), random.below(4));
        kernel.args(&[&buffers[to], &buffers[from], &(turn as u32), &(count as u32), &(rounds as u8)]);
        kernel.run_in_groups(&global, &block);
        for id in 0..count {
            let step = |value: u32, _| value.wrapping_mul(5).wrapping_add(value >> 9);
            let value = (0..if has_loop { rounds } else { 1 }).fold(model[from][(id + turn) % count], step);
            let row = (id / global[0] / block[1]) as u32;
            model[to][id] = model[to][id].wrapping_mul(3).wrapping_add(value).wrapping_add(row);
        }

        let other = random.below(BUFFERS);
        match random.below(90) {
            0 => {
                add.args(&[&buffers[other], &7u32]).run(&[WORDS]);
                model[other].iter_mut().for_each(|word| *word = word.wrapping_add(7));
            }
            1 => {
                cl.start_fill(&buffers[other], 3, 5, &[9], &[]);
                model[other][3..8].fill(9);
            }
            _ => {}
        }
    }
    for (index, (buffer, wanted)) in buffers.iter().zip(&model).enumerate() {
        assert_same(&buffer.read(), wanted, format_args!("buffer {index}"));
    }
}

#[test]
fn launches_of_one_group_see_what_earlier_ones_wrote() {
    stir_against_a_model(true, [25, 5], 1);
}

#[test]
fn launches_of_several_groups_keep_their_ids_and_their_order() {
    stir_against_a_model(false, [7, 2], 3);
}

#[test]
fn results_are_the_same_without_specialisation() {
    in_child(&[("TREFOIL_SPECIALIZE", &"0")], || stir_against_a_model(true, [7, 2], 3));
}

#[test]
fn a_kernel_with_a_barrier_runs_many_times() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void shift(global uint *p) {
            uint id = get_local_id(0);
            uint next = p[(id + 1) % 32];
            barrier(CLK_GLOBAL_MEM_FENCE);
            p[id] = next + 1;
        }",
    );
    let (values, count) = (cl.zeros::<u32>(32), launch_count(&cl));
    kernel.arg(0, &values);
    (0..count).for_each(|_| kernel.run_in_groups(&[32], &[32]));
    assert_eq!(values.read(), [count as u32; 32]);
}
