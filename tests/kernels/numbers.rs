//! Arithmetic that Vulkan lacks, or is free to rearrange.

use trefoil_tests::*;

use crate::check_each;

#[test]
fn a_compensated_sum_keeps_its_correction() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void f(global float *data, int count) {
            float sum = 0, lost = 0;
            for (int i = 0; i < count; i++) {
                float term = data[i] - lost, next = sum + term;
                lost = (next - sum) - term, sum = next;
            }
            data[0] = sum;
        }",
    );
    let data = cl.buffer(&[[16_777_216f32].as_slice(), &[0.25; 400]].concat());
    kernel.args(&[&data, &401]).run(&[1]);
    assert_eq!(data.read()[0], 16_777_316.0);
}

#[test]
fn special_values_survive_identities() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void f(global float4 *out, global const float *in) {
            float x = in[get_global_id(0)];
            out[get_global_id(0)] = (float4)(x + 0.0f, x * 0.0f, x - x, x != x ? 1 : x < 1 ? 2 : -x);
        }",
    );
    let inputs = [-0.0, f32::INFINITY, f32::NAN, -3.0];
    let out = cl.zeros::<f32>(16);
    kernel.args(&[&out, &cl.buffer(&inputs)]).run(&[4]);
    let nan = f32::NAN;
    let expected =
        [[0.0, -0.0, 0.0, 2.0], [inputs[1], nan, nan, -inputs[1]], [nan, nan, nan, 1.0], [-3.0, -0.0, 0.0, 2.0]];
    assert_eq!(format!("{:?}", out.read()), format!("{:?}", expected.concat()));
}

#[test]
fn integers_may_have_128_bits() {
    let body = "typedef unsigned _BitInt(128) Wide;
        Wide x = (Wide)(0x9e3779b97f4a7c15 * (id + 1)) * 0xfedcba9876543211, y = x >> 5 * id;
        Wide mixed = x / (y | 1) + x % (y + 12345) + (Wide)((_BitInt(128))x >> 3 * id) + (Wide)(float)y;
        out[id] = mixed ^ mixed >> 32 ^ mixed >> 64 ^ mixed >> 96;";
    check_each(12, body, |id| {
        let x = u128::from(0x9e37_79b9_7f4a_7c15u64.wrapping_mul(u64::from(id) + 1)) * 0xfedc_ba98_7654_3211;
        let y = x >> (5 * id);
        let terms = [x / (y | 1), x % (y + 12345), (x as i128 >> (3 * id)) as u128, y as f32 as u128];
        let mixed = terms.into_iter().fold(0, u128::wrapping_add);
        (mixed ^ mixed >> 32 ^ mixed >> 64 ^ mixed >> 96) as u32
    });
}

#[test]
fn a_remainder_has_the_sign_of_the_dividend() {
    let body = "int x = (int)id * 5 - 40, y = id % 2 ? 7 : -3;
        out[id] = x % y * 10000 + (char)x % (char)y * 100 + (long)x % y;";
    check_each(8, body, |id| ((id as i32 * 5 - 40) % if id % 2 == 1 { 7 } else { -3 } * 10101) as u32);
}

/// Applies `operation` of `x` and each constant `c` to awkward values of `x`, and gives each `x`, `c` and result.
fn with_constants(ty: &str, constants: &[i64], operation: &str) -> Vec<(i64, i64, i64)> {
    let cl = Cl::new();
    let lines = constants.iter().map(|&c| format!("{{ const {ty} c = {}ul; *out++ = {operation}; }}\n", c as u64));
    let kernel = cl.kernel(format!(
        "kernel void f(global long *out, global const long *in) {{
            {ty} x = in[get_global_id(0)];
            out += get_global_id(0) * {};
            {}
        }}",
        constants.len(),
        lines.collect::<String>()
    ));
    let mut random = fastrand::Rng::with_seed(1);
    let edges = (0..64).flat_map(|bit| [-1, 0, 1].map(|step| (-1i64 << bit).wrapping_add(step))).flat_map(|x| [x, !x]);
    let inputs: Vec<_> = edges.chain((0..640).map(|at| random.i64(..) >> (at % 64))).collect();
    let out = cl.zeros::<i64>(inputs.len() * constants.len());
    kernel.args(&[&out, &cl.buffer(&inputs)]).run(&[inputs.len()]);
    let pairs = inputs.iter().flat_map(|&x| constants.iter().map(move |&c| (x, c)));
    pairs.zip(out.read()).map(|((x, c), result)| (x, c, result)).collect()
}

#[test]
fn division_by_a_constant_is_exact() {
    let divisors =
        [2, 3, 7, 9, 14, 64, 641, 100_003, -2, -3, -7, 0x7fff_ffff, -0x8000_0000, i64::MAX - 2, i64::MIN + 4];
    macro_rules! check {
        ($($name:literal: $type:ty),*) => {$(
            let usable: Vec<_> = divisors.into_iter().filter(|&c| c as $type != 0 && c as $type != !0).collect();
            for (x, c, result) in with_constants($name, &usable, "x / c ^ (long)(x % c) << 7") {
                let (x, c) = (x as $type, c as $type);
                assert_eq!(result, (x / c) as i64 ^ ((x % c) as i64) << 7, "{x} by {c} as {}", $name);
            }
        )*};
    }
    check!("char": i8, "ushort": u16, "int": i32, "uint": u32, "long": i64, "ulong": u64);
}

#[test]
fn rotations_and_funnel_shifts_take_any_count() {
    let counts = [1, 13, 31, 32, 33, 63];
    for (x, c, result) in with_constants("ulong", &counts, "rotate(x, c) + (x * 3 >> c | ~x << 64 - c)") {
        let (x, c) = (x as u64, c as u32);
        assert_eq!(result as u64, x.rotate_left(c).wrapping_add(x.wrapping_mul(3) >> c | !x << (64 - c)));
    }
    for (x, c, result) in with_constants("uint", &counts, "rotate(x, c) ^ __builtin_rotateright32(x, x + c)") {
        let (x, c) = (x as u32, c as u32);
        assert_eq!(result as u32, x.rotate_left(c) ^ x.rotate_right(x.wrapping_add(c)));
    }
}

#[test]
fn chained_products_and_sums_wrap() {
    let body = "uint2 x = (uint2)(id, 1), y = local_id + 3;
        for (int i = 0; i < 6; i++) x = y * x + y, y = x * y + x;
        out[id] = x.x ^ y.x ^ y.y;";
    let chain = |start| (0..12).fold(start, |(x, y): (u32, u32), _| (y, y.wrapping_mul(x).wrapping_add(y)));
    check_each(8, body, |id| {
        let (first, second) = (chain((id, id % 8 + 3)), chain((1, id % 8 + 3)));
        first.0 ^ first.1 ^ second.1
    });
}
