//! Memory that kernels reach by address: shared virtual memory, and buffers with device addresses.

use std::time::Duration;

use trefoil_tests::*;

use crate::features::kernel;
use crate::{Bench, RUNS, random_words};

/// Each work-item walks a list of this many nodes.
const LIST_NODES: usize = 16;

/// Nodes for memory at this address, each a pointer and a value, and each list's sum. The first nodes start the lists.
fn lists(address: u64, count: usize) -> (Vec<[u64; 2]>, Vec<u64>) {
    let values = random_words(count * LIST_NODES);
    let mut order = Vec::from_iter(0..values.len());
    fastrand::Rng::with_seed(1).shuffle(&mut order[count..]);
    let (mut nodes, mut sums) = (vec![[0; 2]; values.len()], vec![0; count]);
    for (step, &node) in order.iter().enumerate() {
        nodes[node] = [order.get(step + count).map_or(0, |next| address + 16 * *next as u64), values[node].into()];
        sums[step % count] += nodes[node][1];
    }
    (nodes, sums)
}

fn walk(bench: &Bench, wanted: &[u64], set_nodes: impl Fn(&Kernel)) -> Duration {
    let sums = bench.cl.zeros::<u64>(wanted.len());
    let kernel = kernel(bench, "walk_lists", &[&sums]);
    set_nodes(&kernel);
    let time = bench.time(RUNS, || kernel.run(&[wanted.len()]));
    assert!(sums.read() == wanted, "a sum is wrong");
    time
}

pub fn shared_lists(bench: &Bench) -> Duration {
    let count = bench.size(1 << 13, 1 << 19);
    let nodes = Shared::new(&bench.cl, 0, count * LIST_NODES);
    let (contents, wanted) = lists(nodes.at(0) as u64, count);
    nodes.mapped(|nodes| nodes.copy_from_slice(&contents));
    walk(bench, &wanted, |kernel| kernel.set_pointer(1, nodes.at(0)))
}

pub fn addressed_lists(bench: &Bench) -> Duration {
    const PRIVATE_ADDRESS: u64 = 0x5000;
    const ADDRESS: cl_mem_info = 0x5001;
    let (cl, count, properties) = (&bench.cl, bench.size(1 << 13, 1 << 19), [PRIVATE_ADDRESS, CL_TRUE.into(), 0]);
    let bytes = 16 * count * LIST_NODES;
    let nodes = create!(clCreateBufferWithProperties(cl.context(), properties.as_ptr(), 0, bytes, null_mut()));
    let nodes = cl.adopt_buffer::<[u64; 2]>(nodes.expect("a buffer with an address"));
    let (contents, wanted) = lists(nodes.info(ADDRESS).value(), count);
    nodes.write(0, &contents);
    walk(bench, &wanted, |kernel| _ = kernel.arg(1, &nodes))
}

/// The host and a kernel add to the same words in turn.
pub fn round_trip(bench: &Bench) -> Duration {
    let words = Shared::<u32>::new(&bench.cl, 0, 1 << 18);
    let (kernel, mut rounds) = (bench.program.kernel("increment"), 0);
    words.mapped(|words| words.fill(0));
    kernel.set_pointer(0, words.at(0));
    let time = bench.time(RUNS, || {
        kernel.run(&[words.count]);
        words.mapped(|words| words.iter_mut().for_each(|word| *word += 1));
        rounds += 1;
    });
    assert!(words.mapped(|words| words.iter().all(|&word| word == 2 * rounds)), "a count is wrong");
    time
}
