//! Vector and pointer forms, which must agree with the scalar ones.

use trefoil_tests::Cl;

use crate::check::{Checker, EXACT};
use crate::for_each_type;
use crate::real::{Half, Real};

for_each_type!(vectors_agree_with_scalars);

fn vectors_agree_with_scalars<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    let inputs = [[0.75, -2.5, 3.0], [7.25, 0.5, -1.0]].map(|input| input.map(T::nearest));
    let v = format!("({}3)(x, y, z)", T::NAME);
    for expression in [
        format!("exp({v}).y == exp(y)"),
        format!("atan2({v}, ({v}).zxy).z == atan2(z, y)"),
        format!("ldexp({v}, 3).z == 8 * z"),
        format!("({v} / ({v}).yzx).y == y / z"),
        format!("remquo({v}, ({v}).yzx, &counts).x == remainder(x, y)"),
        format!("frexp({v}, &counts).y == frexp(y, &count)"),
        format!("clamp({v}, (T)0, (T)1).y == clamp(y, (T)0, (T)1)"),
        format!("convert_uchar3_sat_rtp({v}).x == ceil(x)"),
    ] {
        check.on(&inputs, &expression, EXACT, |_| 1.0);
    }
}

#[test]
fn second_results_reach_every_address_space() {
    let cl = Cl::new();
    let (out, exponents) = (cl.zeros::<[f32; 2]>(2), cl.zeros::<i32>(2));
    cl.kernel(
        "kernel void f(global float2 *out, global int2 *exponents, float2 x) {
            local float2 whole;
            out[0] = fract(x, &whole);
            out[1] = frexp(whole, exponents);
        }",
    )
    .args(&[&out, &exponents, &[6.25f32, -0.25]])
    .run(&[1]);
    assert_eq!((out.read(), exponents.read()), (vec![[0.25, 0.75], [0.75, -0.5]], vec![3, 1]));
}

#[test]
fn three_halves_are_packed_or_aligned() {
    let cl = Cl::new();
    let halves = |numbers: &[u8]| numbers.iter().map(|&x| Half::nearest(x.into())).collect::<Vec<_>>();
    let (input, out) = (cl.buffer(&halves(&[0, 1, 2, 3, 4, 5, 6, 7])), cl.buffer(&halves(&[9; 12])));
    cl.kernel(
        "kernel void f(global half *out, global const half *in) {
            vstore_half3(vloada_half3(1, in), 1, out);
            vstorea_half3(vload_half3(1, in), 2, out);
        }",
    )
    .args(&[&out, &input])
    .run(&[1]);
    assert_eq!(out.read(), halves(&[9, 9, 9, 4, 5, 6, 9, 9, 3, 4, 5, 9]));
}
