//! A long launch, whose work-items share invocations, gives what the same work gives in short launches.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use trefoil_tests::*;

const GROUP: usize = 64;
/// Long enough to be coarsened, and short enough not to be.
const WHOLE: usize = 1 << 17;
const PIECE: usize = 1 << 9;

fn results(cl: &Cl, source: &str, size: usize, piece: usize, local: &[usize]) -> Vec<u32> {
    let input: Vec<_> = (0..size as u32 + 8).map(|i| i.wrapping_mul(0x9e37_79b9) >> 7).collect();
    let (kernel, out, input) = (cl.kernel(source), cl.buffer(&input), cl.buffer(&input));
    kernel.args(&[&out, &input, &(size as i32 - 3), &3]);
    for start in (0..size).step_by(piece) {
        kernel.launch(Range { global: &[piece.min(size - start)], local, offset: &[start], ..Range::NONE });
    }
    out.read()
}

/// Each build has a text of its own, so that they share no variants.
fn check(cl: &Cl, body: &str, size: usize, local: &[usize]) {
    let source = format!(
        "kernel void k(global uint *out, global const uint *in, int end, int turns) {{
            int id = get_global_id(0);\n{body}\n}}"
    );
    let (whole, pieces) =
        (results(cl, &source, size, size, local), results(cl, &format!("{source} "), size, PIECE, local));
    let difference = whole.iter().zip(&pieces).position(|(one, other)| one != other);
    assert_eq!(difference, None, "{source}");
}

#[test]
fn guards_stencils_and_atomics_on_an_awkward_grid() {
    let cl = Cl::new();
    for body in [
        "out[id] += in[id] * turns;",
        "if (id >= end) return; if (id < 5) return; out[id] = in[id - 1] + 3 * in[id] + in[min(id + 1, end)];",
        "if (id % 3) out[id] = ((global const uchar *)in)[id + 1] - ((global const ushort *)in)[end - id / 2];",
        "uint few[4] = {id, 1, 2, 3}; few[in[id] & 3] += 9; out[id] = few[id & 3];",
        "atomic_inc(out); atomic_add(out + 1 + id / 7, in[id]);",
        "for (int i = id % 977; i < end; i += 9973 + turns * id) out[id] = out[id] * 3 + in[i];",
        "for (uint i = id & 31; i; i--) out[id] += in[(uint)id / 2 + i] * in[(uint)id / 2 + i + 1];",
        "((volatile global uint *)out)[id] += id;",
    ] {
        check(&cl, body, WHOLE + 11, &[]);
    }
}

#[test]
fn short_groups_that_follow_one_another_in_the_same_local_memory() {
    let body = "local uint sums[64];
        uint lid = get_local_id(0);
        sums[lid] = in[id];
        for (uint span = 32; span > 8; span /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < span) sums[lid] += sums[lid + span];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] += sums[lid % 16] + get_group_id(0) - (id - get_global_offset(0)) / 64 + get_num_groups(0) * 64 - get_global_size(0);";
    check(&Cl::new(), body, WHOLE * 2 + 3 * GROUP, &[GROUP]);
}

#[test]
fn a_tiled_product_of_matrices() {
    const N: usize = 128;
    let source = "kernel void k(global uint *c, global const uint *a, int n) {
        local uint left[16][16], right[16][16];
        int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
        uint sum = 0;
        for (int base = 0; base < n; base += 16) {
            left[y][x] = a[row * n + base + x], right[y][x] = a[(base + y) * n + column];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        c[row * n + column] = sum;
    }";
    let cl = Cl::new();
    let a: Vec<u32> = (0..N * N).map(|i| (i * i % 1009) as u32).collect();
    let (c, input) = (cl.zeros::<u32>(N * N), cl.buffer(&a));
    cl.kernel(source).args(&[&c, &input, &(N as i32)]).run_in_groups(&[N, N], &[16, 16]);
    let cell = |i: usize| (0..N).map(|k| a[i / N * N + k] * a[k * N + i % N]).sum();
    assert_eq!(c.read(), Vec::<u32>::from_iter((0..N * N).map(cell)));
}

/// Statements on `a` and `b`, which vary, and `u`, which does not until a varying branch changes it.
fn statement() -> impl Strategy<Value = String> {
    let pick = |options: &'static [&'static str]| prop::sample::select(options);
    let test = move || pick(&["a & 1", "b > a", "u & 2", "turns > 2", "lid < 16", "id & 4", "(a & 7) == 0"]);
    let simple = pick(&[
        "a = a * 5 + b;",
        "b ^= a >> 3;",
        "u = u * 3 + in[u & 63];",
        "a += in[id + (u & 3)];",
        "b += in[a & 255] + u;",
        "out[id] ^= b;",
        "for (int i = id; i < end; i += 30000) b = b * 3 + in[i];",
    ]);
    simple.prop_map(String::from).prop_recursive(3, 8, 2, move |inner| {
        (0..6, test(), inner.clone(), inner).prop_map(|(form, test, one, other)| match form {
            0 => format!("if ({test}) {{ {one} }} else {{ {other} }}"),
            1 => format!("for (int i = 0; i < turns; i++) {{ {one} {other} }}"),
            2 => format!("for (int i = a & 3; i; i--) {{ {one} if ({test}) break; {other} }}"),
            3 => format!("for (int i = 0; i < turns; i++) {{ {one} if ({test}) continue; {other} }}"),
            4 => format!("switch (b & 3) {{ case 0: {one} case 2: {other} break; case 3: if ({test}) a++; }}"),
            _ => format!("{one} {other}"),
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 8, max_shrink_iters: 30, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_control_flow_around_barriers(parts in prop::array::uniform3(statement())) {
        let [first, second, third] = parts;
        let body = format!(
            "local uint shared[{GROUP}];
            uint lid = get_local_id(0), a = in[id], b = lid, u = turns;
            {first}
            for (int round = 0; round < turns; round++) {{
                shared[lid] = a;
                barrier(CLK_LOCAL_MEM_FENCE);
                b += shared[(lid + 17) % {GROUP}] + shared[round] * shared[round + 1];
                barrier(CLK_LOCAL_MEM_FENCE);
                {second}
            }}
            {third}
            out[id] += a ^ b ^ u;"
        );
        check(&Cl::new(), &body, WHOLE / 8, &[GROUP]);
    }
}
