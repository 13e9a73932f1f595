//! The functions that have an error bound. A double's reference has an error of its own, which the bounds absorb.

use std::f64::consts::PI;

use crate::check::{Checker, EXACT};
use crate::for_each_type;
use crate::real::{Random, Real, corners, inputs, sample_count};

// SAFETY: these are C's declarations, and the functions accept any argument.
unsafe extern "C" {
    pub safe fn ldexp(x: f64, n: i32) -> f64;
    pub safe fn remainder(x: f64, y: f64) -> f64;
    pub safe fn remquo(x: f64, y: f64, count: &mut i32) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
    safe fn tgamma(x: f64) -> f64;
}

for_each_type!(exponentials, logarithms, powers, angles, arcs, special, lengths);

pub fn exponentials<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    check.unary("exp(x)", [2.0, 3.0, 3.0], f64::exp);
    check.unary("exp2(x)", [2.0, 3.0, 3.0], f64::exp2);
    check.unary("exp10(x)", [2.0, 3.0, 3.0], |x| 10f64.powf(x));
    check.unary("expm1(x)", [2.0, 3.0, 3.0], f64::exp_m1);
    check.unary("sinh(x)", [2.0, 4.0, 4.0], f64::sinh);
    check.unary("cosh(x)", [2.0, 4.0, 4.0], f64::cosh);
    check.unary("tanh(x)", [2.0, 5.0, 5.0], f64::tanh);
}

pub fn logarithms<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    check.unary("log(x)", [2.0, 3.0, 3.0], f64::ln);
    check.unary("log2(x)", [2.0, 3.0, 3.0], f64::log2);
    check.unary("log10(x)", [2.0, 3.0, 3.0], f64::log10);
    check.unary("log1p(x)", [2.0, 2.0, 2.0], f64::ln_1p);
    check.unary("asinh(x)", [2.0, 4.0, 4.0], |x| asinh(x));
    check.unary("acosh(x)", [2.0, 4.0, 4.0], |x| acosh(x));
    check.unary("atanh(x)", [2.0, 5.0, 5.0], |x| atanh(x));
}

/// Numbers, each with a whole number that an `int` holds.
pub fn counted<T: Real>() -> Vec<[T; 2]> {
    let mut random = Random::new();
    let mut all: Vec<_> =
        corners().into_iter().flat_map(|x| (-3..=3).map(move |n| [x, T::nearest(n.into())])).collect();
    let limits = [4, 40, 2 * i64::from(T::MAX_EXPONENT), 1 << T::MAX_EXPONENT.min(30)];
    all.extend((0..sample_count()).map(|index| [random.real(), T::nearest(random.integer(limits[index % 4]) as f64)]));
    all
}

/// Newton's step makes up for the rounding of `1 / n`.
fn rootn(x: f64, n: f64) -> f64 {
    let is_odd = n % 2.0 != 0.0;
    let guess = x.abs().powf(n.recip());
    let lost = n.recip().mul_add(-n, 1.0) / n * x.abs().ln();
    let root = if guess.is_normal() { guess.mul_add(lost, guess) } else { guess };
    if is_odd {
        root.copysign(x)
    } else if n == 0.0 || x < 0.0 {
        f64::NAN
    } else {
        root
    }
}

fn powers<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    let ulps = [4.0, 16.0, 16.0];
    // The exponent's error is largest where the result is near an end of the range.
    let mut random = Random::new();
    let extreme = |_| {
        let x = random.real::<T>();
        [x, T::nearest(random.integer(i64::from(T::MAX_EXPONENT + 2) * 64) as f64 / 64.0 / x.get().log2())]
    };
    let quiet = |pair: [T; 2]| pair.map(|x| if x.get().is_nan() { T::nearest(f64::NAN) } else { x });
    let pairs: Vec<_> = inputs().into_iter().chain((0..sample_count()).map(extreme)).map(quiet).collect();
    check.on(&pairs, "pow(x, y)", ulps, |[x, y]| x.powf(y));
    check.on(&pairs, "powr(x, y)", ulps, |[x, y]| if (y * x.ln()).is_nan() { f64::NAN } else { x.abs().powf(y) });
    let counted: Vec<_> = counted().into_iter().map(quiet).collect();
    check.on(&counted, "pown(x, (int)y)", ulps, |[x, n]| x.powf(n));
    check.on(&counted, "rootn(x, (int)y)", ulps, |[x, n]| rootn(x, n));
    check.unary("pow(x, 2)", EXACT, |x| x * x);
    check.unary("pown(x, 3)", ulps, |x| x.powf(3.0));
    check.unary("pow(x, 4)", ulps, |x| x.powf(4.0));
    check.unary("cbrt(x)", [2.0; 3], |x| rootn(x, 3.0));
}

fn sinpi(x: f64) -> f64 {
    let nearest = x.round();
    let value = ((x - nearest) * PI).sin() * if nearest % 2.0 == 0.0 { 1.0 } else { -1.0 };
    if value == 0.0 { 0f64.copysign(x) } else { value }
}

fn cospi(x: f64) -> f64 {
    let within_turn = x.abs() % 2.0;
    if within_turn < 0.25 { (within_turn * PI).cos() } else { sinpi(0.5 - within_turn) + 0.0 }
}

fn angles<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    check.unary("sin(x)", [2.0, 4.0, 4.0], f64::sin);
    check.unary("cos(x)", [2.0, 4.0, 4.0], f64::cos);
    check.unary("tan(x)", [2.5, 5.0, 5.0], f64::tan);
    check.unary("sincos(x, &second), second", [2.0, 4.0, 4.0], f64::cos);
    check.unary("sinpi(x)", [2.0, 4.0, 4.0], sinpi);
    check.unary("cospi(x)", [2.0, 4.0, 4.0], cospi);
    check.unary("tanpi(x)", [2.0, 6.0, 6.0], |x| sinpi(x) / cospi(x));
    check.unary("degrees(x)", [2.0; 3], f64::to_degrees);
}

fn arcs<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    check.unary("asin(x)", [2.0, 4.0, 4.0], f64::asin);
    check.unary("acos(x)", [2.0, 4.0, 4.0], f64::acos);
    check.unary("atan(x)", [2.0, 5.0, 5.0], f64::atan);
    check.binary("atan2(x, y)", [2.0, 6.0, 6.0], f64::atan2);
    check.unary("asinpi(x)", [2.0, 5.0, 5.0], |x| x.asin() / PI);
    check.unary("acospi(x)", [2.0, 5.0, 5.0], |x| x.acos() / PI);
    check.unary("atanpi(x)", [2.0, 5.0, 5.0], |x| x.atan() / PI);
    check.binary("atan2pi(x, y)", [2.0, 6.0, 6.0], |y, x| y.atan2(x) / PI);
    let axes = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY].map(T::nearest);
    let prescribed: Vec<_> = axes.into_iter().flat_map(|y| axes.map(|x| [y, x])).collect();
    check.on(&prescribed, "atan2pi(x, y)", EXACT, |[y, x]| y.atan2(x) / PI);
    check.on(&[[axes[4]], [axes[5]]], "atanpi(x)", EXACT, |[x]| 0.5f64.copysign(x));
}

fn special<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    let ulps = [4.0, 16.0, 16.0];
    check.unary("erf(x)", ulps, |x| erf(x));
    check.unary("erfc(x)", ulps, |x| erfc(x));
    check.unary("tgamma(x)", ulps, |x| tgamma(x));
    // OpenCL sets lgamma no bound. Near its zeros below -2, only the absolute error is small.
    let away_from_zeros: Vec<_> =
        inputs::<T, 1>().into_iter().filter(|[x]| !(-20.0..-2.0).contains(&x.get())).collect();
    check.on(&away_from_zeros, "lgamma(x)", [4.0, 32.0, 32.0], |[x]| lgamma_r(x, &mut 0));
    let finite: Vec<_> = inputs::<T, 1>().into_iter().filter(|[x]| x.get().is_finite()).collect();
    check.on(&finite, "lgamma_r(x, &count), count", EXACT, |[x]| {
        let mut sign = 0;
        lgamma_r(x, &mut sign);
        if x <= 0.0 && x == x.trunc() { 0.0 } else { sign.into() }
    });
}

fn lengths<T: Real>() {
    let Some(mut check) = Checker::<T>::new() else { return };
    let quiet: Vec<_> = inputs::<T, 2>()
        .into_iter()
        .map(|pair| pair.map(|x| if x.get().is_nan() { T::nearest(f64::NAN) } else { x }))
        .collect();
    check.on(&quiet, "hypot(x, y)", [2.0, 4.0, 4.0], |[x, y]| x.hypot(y));
    let finite: Vec<_> = inputs::<T, 3>().into_iter().filter(|v| v.iter().all(|x| x.get().is_finite())).collect();
    let vector = format!("({}3)(x, y, z)", T::NAME);
    check.on(&finite, &format!("length({vector})"), [1.75, 4.25, 8.5], |[x, y, z]| x.hypot(y).hypot(z));
    check.on(&finite, &format!("normalize({vector}).x"), [4.0, 5.0, 7.5], |v| {
        let largest = v.into_iter().map(f64::abs).fold(0.0, f64::max);
        let [x, y, z] = v.map(|lane| lane / largest);
        if largest == 0.0 { v[0] } else { x / x.hypot(y).hypot(z) }
    });
}

#[test]
fn half_and_native_functions_are_close() {
    let mut check = Checker::<f32>::new().unwrap();
    check.flushes = true;
    let ulps = [8192.0; 3];
    check.unary("half_exp(x)", ulps, f64::exp);
    check.unary("half_exp10(x)", ulps, |x| 10f64.powf(x));
    check.unary("half_log(x)", ulps, f64::ln);
    check.unary("half_recip(x)", ulps, f64::recip);
    let tame: Vec<_> = (0..=100).map(|step| [0.25 + step as f32 / 200.0]).collect();
    let sum = |[x]: [f64; 1]| x.sin() + x.cos() + x.tan() + x.exp() - x.ln() + x.sqrt() + x.powf(x) + 1.0 / x.sqrt();
    let terms = "@sin(x) + @cos(x) + @tan(x) + @exp(x) - @log(x) + @sqrt(x) + @powr(x, x) + @rsqrt(x)";
    check.on(&tame, &terms.replace('@', "native_"), ulps, sum);
    check.options = "-cl-fast-relaxed-math";
    check.on(&tame, &terms.replace('@', ""), ulps, sum);
    check.on(&tame, "pow(-x, 3) + pow(-x, 2 * floor(x + 2))", ulps, |[x]| x.powi(4) - x.powi(3));
}
