//! What the float instructions mean, for one lane.

use super::kernel::{Lane, Operation, Sources, operation, table};
use super::table::{pack, relation};
use crate::float::{self, DOUBLE, SINGLE, class, frexp, from_half, normal, to_half_towards_zero};
use crate::host::vectorised;
use crate::wave::{LANES, Row};

/// The operations that are the same in both precisions, by their names without the type.
macro_rules! either_precision {
    ($function:ident, $float:ident) => {
        fn $function(name: &str) -> Option<Operation> {
            /// A number wins over a NaN, and -0 is less than 0.
            #[inline(always)]
            fn min(a: $float, b: $float) -> $float {
                let number = if a < b || b.is_nan() { a } else { b };
                let ordered = if a == b { $float::from_bits(a.to_bits() | b.to_bits()) } else { number };
                if ordered.is_nan() { a + b } else { ordered }
            }
            #[inline(always)]
            fn max(a: $float, b: $float) -> $float {
                -min(-a, -b)
            }
            fn minimum(a: $float, b: $float) -> $float {
                if a.is_nan() || b.is_nan() { a + b } else { min(a, b) }
            }
            fn maximum(a: $float, b: $float) -> $float {
                -minimum(-a, -b)
            }
            table! { name;
                (a: $float) -> $float {
                    "floor" => a.floor(),
                    "ceil" => a.ceil(),
                    "trunc" => a.trunc(),
                    "rndne" => a.round_ties_even(),
                    "fract" => float::fract(a.into(), (1.0 - $float::EPSILON / 2.0).into()) as $float,
                    "frexp_mant" => frexp(a.into()).0 as $float,
                    "sin" => float::sine(a.into()) as $float,
                    "cos" => float::cosine(a.into()) as $float,
                }
                (a: $float) -> i32 {
                    "cvt_i32" => a as i32,
                    "frexp_exp_i32" => frexp(a.into()).1,
                }
                (a: $float) -> u32 { "cvt_u32" => a as u32, }
                (a: $float, b: i32) -> $float { "ldexp" => float::ldexp(a.into(), b) as $float, }
                (a: $float, b: $float) -> $float {
                    "add" => a + b,
                    "sub" => a - b,
                    "subrev" => b - a,
                    "mul" => a * b,
                    "min" => min(a, b),
                    "max" => max(a, b),
                    "minimum" => minimum(a, b),
                    "maximum" => maximum(a, b),
                }
                (a: $float, b: $float, c: $float) -> $float {
                    "fma" | "fmac" | "fmaak" | "fmamk" => a.mul_add(b, c),
                    "min3" => min(min(a, b), c),
                    "max3" => max(max(a, b), c),
                    "minmax" => max(min(a, b), c),
                    "maxmin" => min(max(a, b), c),
                    "med3" => if a.is_nan() || b.is_nan() || c.is_nan() {
                        min(min(a, b), c)
                    } else {
                        max(min(a, b), min(max(a, b), c))
                    },
                    "minimum3" => minimum(minimum(a, b), c),
                    "maximum3" => maximum(maximum(a, b), c),
                    "minimummaximum" => maximum(minimum(a, b), c),
                    "maximumminimum" => minimum(maximum(a, b), c),
                }
                (a: $float, b: $float, relations: u32) -> bool { "cmp" => relation(a, b) & relations != 0, }
            }
        }
    };
}

either_precision!(singles, f32);
either_precision!(doubles, f64);

/// The hardware gets only about half the bits of these doubles right, so code must refine them.
#[inline(always)]
fn estimate(exact: f64) -> f64 {
    f64::from_bits(exact.to_bits() & (!0 << 26))
}

fn normalised(value: f32, lowest: f32, scale: f32) -> u32 {
    (value.clamp(lowest, 1.0) * scale).round_ties_even() as i32 as u32
}

fn others(name: &str) -> Option<Operation> {
    table! { name;
        (a: f32) -> f32 {
            "rcp_f32" | "rcp_iflag_f32" => normal(1.0 / normal(a)),
            "sqrt_f32" => normal(a).sqrt(),
            "rsq_f32" => (1.0 / f64::from(normal(a)).sqrt()) as f32,
            "exp_f32" => normal(a.exp2()),
            "log_f32" => normal(a).log2(),
        }
        (a: f64) -> f64 {
            "rcp_f64" => estimate(1.0 / a),
            "sqrt_f64" => estimate(a.sqrt()),
            "rsq_f64" => estimate(1.0 / a.sqrt()),
            "exp_f64" => a.exp2(),
            "log_f64" => a.log2(),
            "fract_short" => float::fract(a, 1.0 - float::power(-11)),
        }
        (a: u32) -> f32 {
            "cvt_f32_u32" => a as f32,
            "cvt_f32_ubyte0" => (a as u8).into(),
            "cvt_f32_ubyte1" => ((a >> 8) as u8).into(),
            "cvt_f32_ubyte2" => ((a >> 16) as u8).into(),
            "cvt_f32_ubyte3" => ((a >> 24) as u8).into(),
            "cvt_off_f32_i4" => ((a as i32) << 28 >> 28) as f32 / 16.0,
        }
        (a: i32) -> f32 { "cvt_f32_i32" => a as f32, }
        (a: f64) -> f32 { "cvt_f32_f64" => a as f32, }
        (a: u32) -> f64 { "cvt_f64_u32" => a.into(), }
        (a: i32) -> f64 { "cvt_f64_i32" => a.into(), }
        (a: f32) -> f64 { "cvt_f64_f32" => a.into(), }
        (a: f32) -> i32 {
            "cvt_floor_i32_f32" => a.floor() as i32,
            "cvt_nearest_i32_f32" => (f64::from(a) + 0.5).floor() as i32,
        }
        (a: f32, b: f32) -> u32 {
            "cvt_pk_rtz_f16_f32" => pack(to_half_towards_zero(a), to_half_towards_zero(b)),
            "cvt_pk_norm_i16_f32" => pack(normalised(a, -1.0, 32767.0), normalised(b, -1.0, 32767.0)),
            "cvt_pk_norm_u16_f32" => pack(normalised(a, 0.0, 65535.0), normalised(b, 0.0, 65535.0)),
            "cvt_pk_i16_f32" => pack(a as i16 as u32, b as i16 as u32),
            "cvt_pk_u16_f32" => pack((a as u16).into(), (b as u16).into()),
        }
        (a: f32, byte: u32, c: u32) -> u32 {
            "cvt_pk_u8_f32" => {
                let shift = 8 * (byte & 3);
                (c & !(255 << shift)) | (u32::from(a.round_ties_even() as u8) << shift)
            },
        }
        (a: f32, b: f32) -> f32 { "mul_dx9_zero_f32" => if a == 0.0 || b == 0.0 { 0.0 } else { a * b }, }
        (a: f32, b: f32, c: f32) -> f32 {
            "fma_dx9_zero_f32" | "fmac_dx9_zero_f32" => if a == 0.0 || b == 0.0 { c } else { a.mul_add(b, c) },
            "div_fixup_f32" => SINGLE.fix_up(a.into(), b.into(), c.into()) as f32,
        }
        (a: f64, b: f64, c: f64) -> f64 { "div_fixup_f64" => DOUBLE.fix_up(a, b, c), }
        (a: f32, b: f32, c: f32) -> (f32, bool) {
            "div_scale_f32" => {
                let (scaled, alone) = SINGLE.scale(a.into(), b.into(), c.into());
                (scaled as f32, alone)
            },
        }
        (a: f64, b: f64, c: f64) -> (f64, bool) { "div_scale_f64" => DOUBLE.scale(a, b, c), }
        // These sources are never flushed.
        (a: u32, b: u32, c: u32, scaled: bool) -> f32 {
            "div_fmas_f32" => {
                let [a, b, c] = [a, b, c].map(f32::from_bits);
                if scaled { SINGLE.finish(a.into(), b.into(), c.into(), true) as f32 } else { a.mul_add(b, c) }
            },
        }
        (a: f64, b: f64, c: f64, scaled: bool) -> f64 { "div_fmas_f64" => DOUBLE.finish(a, b, c, scaled), }
        (a: u32, b: u32, c: f32) -> f32 {
            "dot2_f32_f16" | "dot2acc_f32_f16" => {
                (from_half(a) * from_half(b) + from_half(a >> 16) * from_half(b >> 16) + f64::from(c)) as f32
            },
        }
        (a: u32, classes: u32) -> bool {
            "class_short" => class(a.into(), 5, 10) & classes != 0,
            "cmp_class_f32" => class(a.into(), 8, 23) & classes != 0,
        }
        (a: f64, classes: u32) -> bool { "cmp_class_f64" => class(a.to_bits(), 11, 52) & classes != 0, }
    }
}

pub fn find(name: &str) -> Option<Operation> {
    others(name).or_else(|| singles(name.strip_suffix("_f32")?)).or_else(|| doubles(name.strip_suffix("_f64")?))
}
