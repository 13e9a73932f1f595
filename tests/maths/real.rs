//! The floating-point types, and inputs that reach their corners.

use std::convert::identity;

use bytemuck::Pod;
use half::f16;
use opencl_sys::{CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_SINGLE_FP_CONFIG};
use proptest::prelude::RngCore;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub trait Real: Pod {
    const NAME: &str;
    /// The type's place in a list of bounds: half, float, double.
    const INDEX: usize;
    const PRECISION: i32;
    const MAX_EXPONENT: i32;
    const CONFIG: u32;

    fn nearest(x: f64) -> Self;
    fn get(self) -> f64;

    fn with_bits(bits: u64) -> Self {
        bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<Self>()])
    }

    fn bits(self) -> u64 {
        bytemuck::bytes_of(&self).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// So many numbers further from zero.
    fn step(self, steps: i64) -> Self {
        Self::with_bits(self.bits().wrapping_add_signed(steps))
    }

    fn smallest_normal() -> f64 {
        power_of_two(1 - Self::MAX_EXPONENT)
    }

    fn ulp(x: f64) -> f64 {
        let exponent = (x.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        power_of_two(exponent.clamp(1 - Self::MAX_EXPONENT, Self::MAX_EXPONENT) + 1 - Self::PRECISION)
    }
}

pub fn power_of_two(exponent: i32) -> f64 {
    2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

/// A half, as its bits.
pub type Half = u16;

macro_rules! real {
    ($type:ty, $number:ty, $name:literal, $index:literal, $config:ident, $from:expr, $get:expr) => {
        impl Real for $type {
            const NAME: &str = $name;
            const INDEX: usize = $index;
            const PRECISION: i32 = <$number>::MANTISSA_DIGITS as i32;
            const MAX_EXPONENT: i32 = <$number>::MAX_EXP - 1;
            const CONFIG: u32 = $config;

            fn nearest(x: f64) -> Self {
                $from(x)
            }

            fn get(self) -> f64 {
                $get(self).into()
            }
        }
    };
}

/// The `half` crate may round a double twice.
fn nearest_half(x: f64) -> Half {
    f16::from_f64((x / Half::ulp(x)).round_ties_even() * Half::ulp(x)).to_bits()
}

real!(Half, f16, "half", 0, CL_DEVICE_HALF_FP_CONFIG, nearest_half, f16::from_bits);
real!(f32, f32, "float", 1, CL_DEVICE_SINGLE_FP_CONFIG, |x| x as f32, identity);
real!(f64, f64, "double", 2, CL_DEVICE_DOUBLE_FP_CONFIG, identity, identity);

pub fn sample_count() -> usize {
    std::env::var("MATHS_SAMPLES").map_or(20_000, |count| count.parse().expect("MATHS_SAMPLES is a number"))
}

pub struct Random(TestRng);

impl Random {
    pub fn new() -> Self {
        Self(TestRng::deterministic_rng(RngAlgorithm::XorShift))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// From -limit to limit.
    pub fn integer(&mut self, limit: i64) -> i64 {
        (self.bits() % (2 * limit as u64 + 1)) as i64 - limit
    }

    /// Any bits, everyday sizes, the ends of the range, and the neighbours of whole numbers and of right angles.
    pub fn real<T: Real>(&mut self) -> T {
        let unit = self.bits() as i64 as f64 / power_of_two(63);
        match self.bits() % 10 {
            0 | 1 => T::with_bits(self.bits()),
            2 | 3 => T::nearest(unit * 2.0),
            4 => T::nearest(unit * power_of_two(self.integer(30) as i32)),
            5 => T::nearest(unit * 30.0),
            6 => T::nearest(unit * f64::from(T::MAX_EXPONENT + T::PRECISION + 3)),
            7 => T::nearest(unit * T::smallest_normal() * power_of_two(self.integer(T::PRECISION.into()) as i32)),
            8 => T::nearest(self.integer(8) as f64 / 2.0)
                .step(self.integer(1 << (T::PRECISION / 2)) >> (self.bits() % 24)),
            _ => T::nearest((self.integer(1 << 20) >> (self.bits() % 20)) as f64 * std::f64::consts::FRAC_PI_2),
        }
    }
}

pub fn corners<T: Real>() -> Vec<T> {
    let (normal, infinity) = (T::nearest(T::smallest_normal()), T::nearest(f64::INFINITY));
    let whole = power_of_two(T::PRECISION);
    let plain = [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, whole - 1.0, whole, f64::NAN].map(T::nearest);
    let edges = [
        T::with_bits(1),
        normal.step(-1),
        normal,
        T::nearest(1.0).step(-1),
        T::nearest(1.0).step(1),
        infinity.step(-1),
        infinity,
    ];
    plain.into_iter().chain(edges).flat_map(|x| [x, T::nearest(-x.get())]).collect()
}

/// Every combination of corners, then random numbers.
pub fn inputs<T: Real, const N: usize>() -> Vec<[T; N]> {
    let (corners, mut random) = (corners::<T>(), Random::new());
    let combination =
        |index: usize| std::array::from_fn(|at| corners[index / corners.len().pow(at as u32) % corners.len()]);
    let mut all: Vec<[T; N]> = (0..corners.len().pow(N as u32)).map(combination).collect();
    all.extend((0..sample_count()).map(|_| std::array::from_fn(|_| random.real())));
    all
}
