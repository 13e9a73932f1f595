//! Float arithmetic that the host lacks. Narrower values come as the doubles that equal them.

use crate::host::{FloatMode, TOWARDS_ZERO};
use half::f16;

/// Two to a power between -1022 and 1023.
#[inline(always)]
pub fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub fn from_half(bits: u32) -> f64 {
    f16::from_bits(bits as u16).to_f64()
}

/// Rounds once, in the host's current mode.
#[inline(never)]
pub fn to_half(value: f64) -> u32 {
    let mut rounded = value;
    if value.is_finite() {
        // Adding this leaves only the bits that a half has.
        let shifter = power((frexp(value).1 - 1).clamp(-14, 16) + 42).copysign(value);
        rounded = ((value + shifter) - shifter).copysign(value);
        // Scaled so, a double overflows where a half does, to infinity or not as the mode has it.
        if (rounded * power(1008)).is_finite() {
            rounded = rounded.clamp(-65504.0, 65504.0);
        }
    }
    f16::from_f64(rounded).to_bits().into()
}

pub fn to_half_towards_zero(value: f32) -> u32 {
    let _mode = FloatMode::enter(TOWARDS_ZERO);
    // The mode is hidden from the compiler, which could otherwise move the call out of it.
    std::hint::black_box(to_half(std::hint::black_box(value.into())))
}

/// The transcendental unit has no single-precision denormals, whatever the mode.
#[inline(always)]
pub fn normal(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0f32.copysign(value) } else { value }
}

pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let shift = if value.is_normal() { 0 } else { 64 };
    let bits = (value * power(shift)).to_bits();
    (f64::from_bits((bits & !(0x7ff << 52)) | (1022 << 52)), ((bits >> 52) & 0x7ff) as i32 - 1022 - shift)
}

pub fn ldexp(value: f64, by: i32) -> f64 {
    let (fraction, exponent) = frexp(value);
    let exponent = exponent.saturating_add(by).clamp(-2000, 2000);
    // The first product is exact, so the result is rounded once.
    fraction * power(exponent / 2) * power(exponent - exponent / 2)
}

/// `below_one` is the largest value under 1 of the result's type.
pub fn fract(value: f64, below_one: f64) -> f64 {
    let fraction = value - value.floor();
    if fraction > below_one { below_one } else { fraction }
}

/// The sine of an angle in turns.
pub fn sine(turns: f64) -> f64 {
    let turn = if turns.abs() > 0.5 { turns - turns.round() } else { turns };
    let quarter = if turn.abs() > 0.25 { 0.5f64.copysign(turn) - turn } else { turn };
    (quarter * std::f64::consts::TAU).sin()
}

pub fn cosine(turns: f64) -> f64 {
    sine(0.25 - (turns - turns.round()).abs())
}

/// The bit that `v_cmp_class` has for a value with these sizes of fields.
#[inline(always)]
pub fn class(bits: u64, exponent_bits: u32, fraction_bits: u32) -> u32 {
    let sign = 1 << (exponent_bits + fraction_bits);
    let (magnitude, smallest) = (bits & (sign - 1), 1 << fraction_bits);
    let infinity = sign - smallest;
    let rank = u32::from(magnitude > 0) + u32::from(magnitude >= smallest) + u32::from(magnitude == infinity);
    if magnitude > infinity {
        1 << u32::from(bits & (smallest >> 1) != 0)
    } else if bits & sign != 0 {
        0x20 >> rank
    } else {
        0x40 << rank
    }
}

/// The constants of the division helpers for one precision.
pub struct Division {
    smallest_normal: f64,
    bias: i32,
    fraction_bits: i32,
    /// By how many powers of two operands are scaled.
    scale: i32,
    /// The difference of exponents from which a quotient is close to overflow.
    large: i32,
}

pub const SINGLE: Division =
    Division { smallest_normal: f32::MIN_POSITIVE as f64, bias: 127, fraction_bits: 23, scale: 64, large: 96 };
pub const DOUBLE: Division =
    Division { smallest_normal: f64::MIN_POSITIVE, bias: 1023, fraction_bits: 52, scale: 128, large: 768 };

impl Division {
    fn exponent(&self, value: f64) -> i32 {
        if value.is_finite() { (frexp(value).1 - 1 + self.bias).max(0) } else { 2 * self.bias + 1 }
    }

    /// Scales `value`, one of the two operands, so that no step of a division meets a denormal. The flag says that
    /// only one operand is scaled, which `v_div_fmas` must undo.
    pub fn scale(&self, value: f64, denominator: f64, numerator: f64) -> (f64, bool) {
        let tiny = |value: f64| value.abs() < self.smallest_normal;
        let (up, down) = (value * power(self.scale), value * power(-self.scale));
        let only = |operand: f64, scaled: f64| (if value == operand { scaled } else { value }, true);
        if numerator == 0.0 || denominator == 0.0 {
            (f64::NAN, false)
        } else if self.exponent(numerator) - self.exponent(denominator) >= self.large {
            only(denominator, up)
        } else if tiny(denominator) {
            (up, false)
        } else {
            match (tiny(1.0 / denominator), tiny(numerator / denominator)) {
                (true, true) => only(denominator, down),
                (true, false) => (down, false),
                (false, true) => only(numerator, up),
                (false, false) if self.exponent(numerator) <= self.fraction_bits + 1 => (up, false),
                (false, false) => (value, false),
            }
        }
    }

    /// The last step: `a * b + quotient`, with the scaling undone before it is rounded.
    pub fn finish(&self, a: f64, b: f64, quotient: f64, scaled: bool) -> f64 {
        let sum = a.mul_add(b, quotient);
        if !scaled {
            return sum;
        }
        if quotient.abs() >= 1.0 {
            return sum * power(self.scale);
        }
        // A sum that was rounded onto the middle between two denormals must go back to its own side.
        let (result, half_step) = (sum * power(-self.scale), power(DOUBLE.scale - 1075));
        let lost = a.mul_add(b, quotient - sum);
        if lost != 0.0 && (sum - result * power(self.scale)).abs() == half_step {
            return (sum + half_step.copysign(lost)) * power(-self.scale);
        }
        result
    }

    /// Gives the special cases of a division their results.
    pub fn fix_up(&self, quotient: f64, denominator: f64, numerator: f64) -> f64 {
        let special = |value: f64| value == 0.0 || !value.is_finite();
        if special(numerator) || special(denominator) {
            return numerator / denominator;
        }
        let underflows = self.exponent(numerator) - self.exponent(denominator) < -self.bias - self.fraction_bits;
        let magnitude = match quotient {
            _ if underflows => 0.0,
            _ if quotient.is_nan() => f64::INFINITY,
            _ => quotient,
        };
        magnitude.copysign(numerator.signum() * denominator.signum())
    }
}
