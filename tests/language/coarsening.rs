//! A long launch, whose work-items share invocations, gives what the same work gives in short launches.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use trefoil_tests::*;

const GROUP: usize = 64;

/// A grid that is long enough to be coarsened on this device. A 256th of it is not.
fn long_grid(cl: &Cl) -> usize {
    if cl.device_info(CL_DEVICE_TYPE).value::<cl_device_type>() & CL_DEVICE_TYPE_CPU != 0 { 1 << 17 } else { 1 << 23 }
}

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
        (results(cl, &source, size, size, local), results(cl, &format!("{source} "), size, long_grid(cl) / 256, local));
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
        "uint sum = 0; for (int i = id % 977; i < end; i += 9973 + turns * id) sum = sum * 3 + in[i]; out[id] = sum;",
        "for (uint i = id & 31; i; i--) out[id] += in[(uint)id / 2 + i] * in[(uint)id / 2 + i + 1];",
        "((volatile global uint *)out)[id] += id;",
    ] {
        check(&cl, body, long_grid(&cl) + 11, &[]);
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
    let cl = Cl::new();
    check(&cl, body, long_grid(&cl) * 2 + 3 * GROUP, &[GROUP]);
}

#[test]
fn a_tiled_product_of_matrices() {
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
    let n = (long_grid(&cl) / 8).isqrt();
    let a: Vec<u32> = (0..n * n).map(|i| (i * i % 1009) as u32).collect();
    let (c, input) = (cl.zeros::<u32>(n * n), cl.buffer(&a));
    cl.kernel(source).args(&[&c, &input, &(n as i32)]).run_in_groups(&[n, n], &[16, 16]);
    for (i, cell) in c.read().into_iter().enumerate().step_by(n / 16 + 1) {
        assert_eq!(cell, (0..n).map(|k| a[i / n * n + k] * a[k * n + i % n]).sum::<u32>(), "cell {i}");
    }
}

#[test]
fn a_stencil_of_bytes_up_to_the_edges() {
    let source = "kernel void k(global uchar *out, global const uchar *in, int width, int height) {
        int x = get_global_id(0), y = get_global_id(1);
        if (y >= height) return;
        out[y * width + x] = in[y * width + max(x - 1, 0)] + 3 * in[min(y + 1, height - 1) * width + x] + in[y * width + x];
    }";
    let cl = Cl::new();
    let (width, height) = (1021, long_grid(&cl) / 1024 + 3);
    let pixels: Vec<u8> = (0..width * height).map(|i| (i * i % 251) as u8).collect();
    let (out, input) = (cl.zeros::<u8>(pixels.len()), cl.buffer(&pixels));
    cl.kernel(source).args(&[&out, &input, &(width as i32), &(height as i32)]).run(&[width, height + 2]);
    let at = |x: usize, y: usize| usize::from(pixels[y.min(height - 1) * width + x]);
    let filter = |x: usize, y| (at(x.saturating_sub(1), y) + 3 * at(x, y + 1) + at(x, y)) as u8;
    assert!(out.read().into_iter().eq((0..width * height).map(|i| filter(i % width, i / width))));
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

/// `PROPTEST_CASES` asks for more.
fn config() -> Config {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|text| text.parse().ok()).unwrap_or(8);
    Config { cases, max_shrink_iters: 30, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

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
        let cl = Cl::new();
        check(&cl, &body, long_grid(&cl) / 8, &[GROUP]);
    }
}
