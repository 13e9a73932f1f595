//! Operators, and the functions whose results are exact.

use crate::check::{Checker, EXACT};
use crate::for_each_type;
use crate::real::{Random, Real, inputs, power_of_two, sample_count};

for_each_type!(operations, rounding, parts, remainders);

fn truth(condition: bool) -> f64 {
    u8::from(condition).into()
}

/// The exact result, or one that rounds to `T` as that does.
fn fma<T: Real>([a, b, c]: [f64; 3]) -> f64 {
    match size_of::<T>() {
        4 => (a as f32).mul_add(b as f32, c as f32).into(),
        _ => a.mul_add(b, c),
    }
}

/// Pairs whose product or quotient is near the denormals, with addends that cancel it or nearly make a tie.
fn close_calls<T: Real>() -> Vec<[T; 3]> {
    let mut random = Random::new();
    let mut case = |index: usize| {
        let (a, other) = (random.real::<T>().get(), random.real::<T>().get());
        let tiny = T::smallest_normal() * power_of_two(random.integer(T::PRECISION.into()) as i32) * other;
        let b = T::nearest([other, tiny / a, a / tiny][index % 3]).get();
        let c = [-a * b, T::ulp(a * b) / 2.0, a * b * power_of_two(T::PRECISION), tiny][index / 3 % 4];
        [T::nearest(a), T::nearest(b), T::nearest(c).step(random.integer(1))]
    };
    inputs().into_iter().chain((0..sample_count()).map(&mut case)).collect()
}

pub fn operations<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    let cases = close_calls::<T>();
    check.on(&cases, "x + z", EXACT, |[x, _, z]| x + z);
    check.on(&cases, "x - y", EXACT, |[x, y, _]| x - y);
    check.on(&cases, "x * y", EXACT, |[x, y, _]| x * y);
    check.on(&cases, "x / y", [1.0, 2.5, 0.0], |[x, y, _]| x / y);
    check.on(&cases, "fma(x, y, z)", EXACT, fma::<T>);
    // The product is exact, so it is the same fused or not.
    let modest: Vec<_> = cases.iter().copied().filter(|[x, ..]| x.get().abs() < 1000.0).collect();
    check.on(&modest, "x * 2 + z", EXACT, |[x, _, z]| x * 2.0 + z);
    check.unary("x / 3", [1.0, 2.5, 0.0], |x| x / 3.0);
    check.unary("x / 4", EXACT, |x| x / 4.0);
    check.unary("x * 0", EXACT, |x| x * 0.0);
    check.unary("x + 0", EXACT, |x| x + 0.0);
    check.unary("0 - x", EXACT, |x| 0.0 - x);
    check.unary("x - x", EXACT, |x| x.abs() * 0.0);
    check.unary("x / 0", EXACT, |x| x / 0.0);
    check.unary("0 / x", EXACT, |x| 0.0 / x);
    check.unary("1 / x", [1.0, 2.5, 0.0], |x| 1.0 / x);
    check.unary("sqrt(x)", [1.5, 3.0, 0.0], f64::sqrt);
    check.unary("rsqrt(x)", [1.0, 2.0, 2.0], |x| 1.0 / x.sqrt());
    check.binary("(x < y) + 2 * (x == y) + 4 * (x != y)", EXACT, |x, y| {
        truth(x < y) + 2.0 * truth(x == y) + 4.0 * truth(x != y)
    });
    check.unary("x > 0", EXACT, |x| truth(x > 0.0));
    if size_of::<T>() == 4 {
        check.options = "-cl-fp32-correctly-rounded-divide-sqrt";
        check.on(&cases, "x / y", EXACT, |[x, y, _]| x / y);
        check.unary("sqrt(x)", EXACT, f64::sqrt);
    }
}

fn rounding<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    check.unary("ceil(x)", EXACT, f64::ceil);
    check.unary("floor(x)", EXACT, f64::floor);
    check.unary("rint(x)", EXACT, f64::round_ties_even);
    check.unary("round(x)", EXACT, f64::round);
    check.unary("trunc(x)", EXACT, f64::trunc);
    // Either zero may be the larger. Only quiet NaNs are specified.
    let pairs: Vec<_> =
        inputs::<T, 2>().into_iter().map(|pair| pair.map(|x| T::nearest(x.get() * 1.0 + 0.0))).collect();
    check.on(&pairs, "fmax(x, y)", EXACT, |[x, y]| x.max(y));
    check.on(&pairs, "fmin(x, y)", EXACT, |[x, y]| x.min(y));
    check.on(&pairs, "fdim(x, y)", EXACT, |[x, y]| if x <= y { 0.0 } else { x - y });
    let by_size = |x: f64, y: f64| {
        if x.abs() > y.abs() {
            x
        } else if y.abs() > x.abs() {
            y
        } else {
            x.max(y)
        }
    };
    check.on(&pairs, "maxmag(x, y)", EXACT, |[x, y]| by_size(x, y));
    check.on(
        &pairs,
        "minmag(x, y)",
        EXACT,
        |[x, y]| if x.is_nan() || by_size(x, y) == x && !y.is_nan() { y } else { x },
    );
}

fn exponent(x: f64) -> i32 {
    if x.is_subnormal() { exponent(x * power_of_two(64)) - 64 } else { (x.to_bits() >> 52 & 0x7ff) as i32 - 1023 }
}

fn parts<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    let is_regular = |x: f64| x.is_finite() && x != 0.0;
    let below_one = T::nearest(1.0).step(-1).get();
    let special = |x: f64| if x.is_nan() { x } else { 0f64.copysign(x) };
    check.unary(
        "fract(x, &second)",
        EXACT,
        |x| if is_regular(x) { (x - x.floor()).min(below_one) } else { special(x) },
    );
    check.unary("modf(x, &second)", EXACT, |x| if is_regular(x) { x.fract().copysign(x) } else { special(x) });
    check.unary("frexp(x, &count)", EXACT, |x| if is_regular(x) { x / power_of_two(exponent(x)) / 2.0 } else { x });
    check.unary("frexp(x, &count), count", EXACT, |x| if is_regular(x) { (exponent(x) + 1).into() } else { 0.0 });
    check.unary("logb(x)", EXACT, |x| if is_regular(x) { exponent(x).into() } else { x.abs().log2() });
    check.unary("ilogb(x) == FP_ILOGB0", EXACT, |x| truth(x == 0.0));
    check.on(&crate::functions::counted(), "ldexp(x, (int)y)", EXACT, |[x, n]| crate::functions::ldexp(x, n as i32));
    check.binary("nextafter(x, y)", EXACT, |x, y| match x.partial_cmp(&y) {
        None => f64::NAN,
        Some(std::cmp::Ordering::Equal) => y,
        Some(_) if x == 0.0 => T::with_bits(1).get().copysign(y),
        Some(order) => T::nearest(x).step(if order.is_lt() == (x > 0.0) { 1 } else { -1 }).get(),
    });
}

fn remainders<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    check.binary("fmod(x, y)", EXACT, |x, y| x % y);
    check.binary("remainder(x, y)", EXACT, |x, y| match crate::functions::remainder(x, y) {
        // The C library can give a zero the wrong sign.
        0.0 => 0f64.copysign(x),
        rest => rest,
    });
    // The C library gives only three bits of the quotient.
    check.binary("remquo(x, y, &count), count % 8", EXACT, |x, y| {
        let mut count = 0;
        if crate::functions::remquo(x, y, &mut count).is_nan() { 0.0 } else { (count % 8).into() }
    });
}
