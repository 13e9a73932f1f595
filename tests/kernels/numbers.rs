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
    let expected = [[0.0, -0.0, 0.0, 2.0], [inputs[1], nan, nan, -inputs[1]], [nan, nan, nan, 1.0], [-3.0, -0.0, 0.0, 2.0]];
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
