//! Conversions in each rounding mode, and the loads and stores of halves.

use bytemuck::Pod;
use half::f16;
use trefoil_tests::Cl;

use crate::check::{Checker, EXACT, evaluate};
use crate::for_each_type;
use crate::real::{Half, Random, Real, inputs, power_of_two};

const MODES: [&str; 4] = ["rte", "rtz", "rtp", "rtn"];

for_each_type!(to_integers, from_integers);

/// The results of a conversion in each mode. `@` in the expression stands for the mode.
fn in_each_mode<I: Pod, O: Pod>(cl: &Cl, [from, to]: [&str; 2], expression: &str, input: &[I]) -> Vec<[O; 4]>
where
    [O; 4]: Pod,
{
    let lanes = MODES.map(|mode| expression.replace('@', mode)).join(", ");
    evaluate(cl, [from, &format!("{to}4")], &format!("({to}4)({lanes})"), "", input, 1)
}

/// The roundings of a number in each mode, from the nearest and whether the number is above that.
fn roundings<T: Real>(nearest: T, is_above: Option<std::cmp::Ordering>) -> [u64; 4] {
    let order = is_above.map_or(0, |order| order as i64);
    let outward = if nearest.get().is_sign_negative() { -1 } else { 1 };
    let [up, down] = [order.max(0), order.min(0)].map(|steps| nearest.step(steps * outward));
    [nearest, if outward == 1 { down } else { up }, up, down].map(T::bits)
}

fn saturates<T: Real, I: Pod + Into<i128>>(check: &Checker<T>, name: &str, [lowest, highest]: [I; 2]) {
    let limits = [lowest, highest].map(|limit| T::nearest(limit.into() as f64));
    let mut input = inputs::<T, 1>().into_flattened();
    input.extend(limits.into_iter().flat_map(|limit| (-2..=2).map(move |steps| limit.step(steps))));
    input.retain(|x| !check.flushes || x.get() == 0.0 || x.get().is_nan() || x.get().abs() >= T::smallest_normal());
    let results = in_each_mode::<T, I>(&check.cl, [T::NAME, name], &format!("convert_{name}_sat_@(x)"), &input);
    for (x, got) in input.iter().map(|x| x.get()).zip(results) {
        let wanted = [x.round_ties_even(), x.trunc(), x.ceil(), x.floor()]
            .map(|x| (x as i128).clamp(lowest.into(), highest.into()));
        assert_eq!(got.map(Into::into), wanted, "{} {x:e} to {name}", T::NAME);
    }
}

fn to_integers<T: Real>() {
    let Some(check) = Checker::<T>::new() else { return };
    saturates(&check, "uchar", [u8::MIN, u8::MAX]);
    saturates(&check, "short", [i16::MIN, i16::MAX]);
    saturates(&check, "int", [i32::MIN, i32::MAX]);
    saturates(&check, "uint", [u32::MIN, u32::MAX]);
    saturates(&check, "long", [i64::MIN, i64::MAX]);
    saturates(&check, "ulong", [u64::MIN, u64::MAX]);
}

fn rounds<T: Real, I: Pod + Into<i128>>(cl: &Cl, name: &str, cut: fn(i64) -> I) {
    let mut random = Random::new();
    let near_powers = (0..64).flat_map(|bit| (-2..=2).map(move |offset| (1i64 << bit).wrapping_add(offset)));
    let scattered = (0..4000).map(|index| random.bits() as i64 >> (index % 64));
    let input: Vec<I> = near_powers.chain(scattered).flat_map(|x| [x, x.wrapping_neg()]).map(cut).collect();
    let results = in_each_mode::<I, T>(cl, [name, T::NAME], &format!("convert_{}_@(x)", T::NAME), &input);
    for (x, got) in input.into_iter().map(Into::into).zip(results) {
        let nearest = T::nearest(if size_of::<T>() == 4 { (x as f32).into() } else { x as f64 });
        assert_eq!(
            got.map(T::bits),
            roundings(nearest, Some(x.cmp(&(nearest.get() as i128)))),
            "{name} {x} to {}",
            T::NAME
        );
    }
}

fn from_integers<T: Real>() {
    let Some(check) = Checker::<T>::new() else { return };
    rounds::<T, _>(&check.cl, "ushort", |x| x as u16);
    rounds::<T, _>(&check.cl, "int", |x| x as i32);
    rounds::<T, _>(&check.cl, "uint", |x| x as u32);
    rounds::<T, _>(&check.cl, "long", |x| x);
    rounds::<T, _>(&check.cl, "ulong", |x| x as u64);
}

/// `expression` gives the bits of the narrower type.
fn narrows<From: Real, To: Real>(bits_type: &str, expression: &str, keeps_denormals: bool) {
    let Some(check) = Checker::<From>::new() else { return };
    let mut input = inputs::<From, 1>().into_flattened();
    for x in inputs::<To, 1>().into_flattened().into_iter().map(To::get) {
        input.extend(
            [x, x + To::ulp(x) / 2.0].into_iter().flat_map(|x| (-1..=1).map(move |steps| From::nearest(x).step(steps))),
        );
    }
    let smallest = if !keeps_denormals {
        To::smallest_normal()
    } else if check.flushes {
        From::smallest_normal()
    } else {
        power_of_two(-1074)
    };
    input.retain(|x| !(f64::from_bits(1)..smallest).contains(&x.get().abs()));
    let results = in_each_mode::<From, To>(&check.cl, [From::NAME, bits_type], expression, &input);
    for (x, got) in input.iter().map(|x| x.get()).zip(results) {
        let nearest = To::nearest(x);
        let is_right = if x.is_nan() {
            got.iter().all(|it| it.get().is_nan())
        } else {
            got.map(To::bits) == roundings(nearest, x.partial_cmp(&nearest.get()))
        };
        assert!(is_right, "{expression} of {} {x:e} gave {:?}", From::NAME, got.map(To::get));
    }
}

#[test]
fn doubles_round_to_floats_in_every_mode() {
    narrows::<f64, f32>("float", "convert_float_@(x)", !Checker::<f32>::new().unwrap().flushes);
}

#[test]
fn rounding_up_reaches_the_smallest_normal_float() {
    let Some(mut check) = Checker::<f64>::new() else { return };
    let normal = f32::smallest_normal();
    let largest_denormal = f64::from(f32::MIN_POSITIVE.step(-1));
    let input = [largest_denormal.step(1), (largest_denormal + normal) / 2.0, normal.step(-1), normal].map(|x| [x]);
    for options in ["", "-cl-denorms-are-zero"] {
        check.options = options;
        check.on(&input, "as_uint(convert_float_rtp(x))", EXACT, |_| f32::MIN_POSITIVE.to_bits().into());
        check.on(&input, "as_uint(convert_float_rtn(-x))", EXACT, |_| (-f32::MIN_POSITIVE).to_bits().into());
        check.on(&input, "convert_float_rtz(x) < FLT_MIN", EXACT, |[x]| (x < normal).into());
        check.on(&[[largest_denormal]], "convert_float_rtp(x) < FLT_MIN", EXACT, |_| 1.0);
    }
}

#[test]
fn a_cast_and_its_reverse_still_round() {
    if let (Some(mut check), Some(_)) = (Checker::<f32>::new(), Checker::<Half>::new()) {
        let normal = [[2049.0], [0.1], [-1e6]];
        check.on(&normal, "(float)(half)x", EXACT, |[x]| Half::nearest(x).get());
        check.on(&normal, "(float)(half)(int)x", EXACT, |[x]| Half::nearest(x.trunc()).get());
    }
}

#[test]
pub fn half_storage_rounds_in_every_mode() {
    let store = "(vstore_half_@(x, 0, (private half *)&count), *(private ushort *)&count)";
    narrows::<f32, Half>("ushort", store, true);
    narrows::<f64, Half>("ushort", store, true);

    let all: Vec<u16> = (0..=u16::MAX).collect();
    let loaded: Vec<f32> =
        evaluate(&Cl::new(), ["ushort", "float"], "vload_half(0, (global const half *)in)", "", &all, 1);
    for (wanted, got) in all.into_iter().map(|bits| f16::from_bits(bits).to_f32()).zip(loaded) {
        assert!(got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan(), "{wanted:e} became {got:e}");
    }
}
