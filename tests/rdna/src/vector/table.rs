//! What the vector instructions mean, for one lane.
//!
//! Names are LLVM's without `v_`, `_nc` and `_num`. One that ends in `_clamp` is the saturating form. Some exist only
//! for the sake of the 16-bit instruction that is derived from them.

use super::Format::{self, F16, F32, F64, I16, I32, U16, U32};
use super::kernel::{Lane, Operation, Sources, operation, table};
use crate::float::{self, DOUBLE, SINGLE, class, frexp, from_half, normal, to_half_towards_zero};
use crate::host::vectorised;
use crate::scalar::leading_signs;
use crate::wave::{LANES, Row, join};

/// One bit of less, equal, greater and unordered.
#[inline(always)]
pub fn relation<T: PartialOrd>(a: T, b: T) -> u32 {
    let ordered = u32::from(a < b) | (u32::from(a == b) << 1) | (u32::from(a > b) << 2);
    if ordered == 0 { 8 } else { ordered }
}

/// The relations for which a comparison holds.
pub fn condition(name: &str) -> Option<u32> {
    const NAMES: [&str; 16] =
        ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];
    let name = if name == "ne" { "lg" } else { name };
    NAMES.iter().position(|known| *known == name).map(|relations| relations as u32)
}

#[inline(always)]
fn u24(value: u32) -> u64 {
    (value & 0xff_ffff).into()
}

#[inline(always)]
fn i24(value: i32) -> i64 {
    ((value << 8) >> 8).into()
}

#[inline(always)]
fn with_carry(sum: u64) -> (u32, bool) {
    (sum as u32, sum >> 32 != 0)
}

fn saturated((sum, carry): (u32, bool), limit: u32) -> (u32, bool) {
    (if carry { limit } else { sum }, carry)
}

#[inline(always)]
fn pack(low: u32, high: u32) -> u32 {
    (low & 0xffff) | (high << 16)
}

fn saturate(value: i64) -> i32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

#[inline(never)]
fn permute(bytes: u64, selectors: u32) -> u32 {
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 15)) & 1) as u8 * 0xff,
        12 => 0,
        _ => 0xff,
    }))
}

/// The sum of a function of the bytes of `a` and `b`.
#[inline(never)]
fn byte_sum(a: u32, b: u32, term: fn(u8, u8) -> i32) -> i32 {
    a.to_le_bytes().into_iter().zip(b.to_le_bytes()).map(|(a, b)| term(a, b)).sum()
}

fn integers(name: &str) -> Option<Operation> {
    table! { name;
        (a: u32) -> u32 {
            "mov_b32" => a,
            "not_b32" => !a,
            "bfrev_b32" => a.reverse_bits(),
            "clz_i32_u32" => if a == 0 { !0 } else { a.leading_zeros() },
            "ctz_i32_b32" => if a == 0 { !0 } else { a.trailing_zeros() },
            "cls_i32" => leading_signs((a as i32).into(), 32) as u32,
            "sat_pk_u8_i32" => (a as i16).clamp(0, 255) as u32 | ((((a >> 16) as i16).clamp(0, 255) as u32) << 8),
        }
        (a: u32, b: u32) -> u32 {
            "add_u32" => a.wrapping_add(b),
            "sub_u32" => a.wrapping_sub(b),
            "subrev_u32" => b.wrapping_sub(a),
            "add_u32_clamp" => a.saturating_add(b),
            "sub_u32_clamp" => a.saturating_sub(b),
            "subrev_u32_clamp" => b.saturating_sub(a),
            "mul_lo_u32" => a.wrapping_mul(b),
            "mul_hi_u32" => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            "mul_u32_u24" => (u24(a) * u24(b)) as u32,
            "mul_hi_u32_u24" => ((u24(a) * u24(b)) >> 32) as u32,
            "min_u32" => a.min(b),
            "max_u32" => a.max(b),
            "and_b32" => a & b,
            "or_b32" => a | b,
            "xor_b32" => a ^ b,
            "xnor_b32" => !(a ^ b),
            "lshlrev_b32" => b << (a & 31),
            "lshrrev_b32" => b >> (a & 31),
            "lshlrev_short" => b << (a & 15),
            "lshrrev_short" => b >> (a & 15),
            "bfm_b32" => ((1 << (a & 31)) - 1) << (b & 31),
            "bcnt_u32_b32" => a.count_ones().wrapping_add(b),
            "pack" => pack(a, b),
            "cvt_pk_u16_u32" => pack(a.min(0xffff), b.min(0xffff)),
        }
        (a: i32, b: i32) -> i32 {
            "add_i32" => a.wrapping_add(b),
            "sub_i32" => a.wrapping_sub(b),
            "add_i32_clamp" => a.saturating_add(b),
            "sub_i32_clamp" => a.saturating_sub(b),
            "mul_hi_i32" => ((i64::from(a) * i64::from(b)) >> 32) as i32,
            "mul_i32_i24" => (i24(a) * i24(b)) as i32,
            "mul_hi_i32_i24" => ((i24(a) * i24(b)) >> 32) as i32,
            "min_i32" => a.min(b),
            "max_i32" => a.max(b),
            "ashrrev_i32" => b >> (a & 31),
            "ashrrev_short" => b >> (a & 15),
            "cvt_pk_i16_i32" => pack(a.clamp(-0x8000, 0x7fff) as u32, b.clamp(-0x8000, 0x7fff) as u32) as i32,
        }
        (a: u32, b: u32, c: u32) -> u32 {
            "add3_u32" => a.wrapping_add(b).wrapping_add(c),
            "mad_u32" => a.wrapping_mul(b).wrapping_add(c),
            "mad_u32_clamp" => a.saturating_mul(b).saturating_add(c),
            "mad_u32_u24" => (u24(a) * u24(b) + u64::from(c)) as u32,
            "mad_u32_u24_clamp" => (u24(a) * u24(b) + u64::from(c)).min(u32::MAX.into()) as u32,
            "lshl_add_u32" => (a << (b & 31)).wrapping_add(c),
            "add_lshl_u32" => a.wrapping_add(b) << (c & 31),
            "xad_u32" => (a ^ b).wrapping_add(c),
            "lshl_or_b32" => (a << (b & 31)) | c,
            "and_or_b32" => (a & b) | c,
            "or3_b32" => a | b | c,
            "xor3_b32" => a ^ b ^ c,
            "bfi_b32" => (a & b) | (!a & c),
            "bfe_u32" => (a >> (b & 31)) & ((1 << (c & 31)) - 1),
            "alignbit_b32" => (join(b, a) >> (c & 31)) as u32,
            "alignbyte_b32" => (join(b, a) >> (8 * (c & 3))) as u32,
            "perm_b32" => permute(join(b, a), c),
            "min3_u32" => a.min(b).min(c),
            "max3_u32" => a.max(b).max(c),
            "med3_u32" => a.min(b).max(a.max(b).min(c)),
            "minmax_u32" => a.min(b).max(c),
            "maxmin_u32" => a.max(b).min(c),
            "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => (a & c).count_ones().wrapping_add(b),
            "sad_u32" => a.abs_diff(b).wrapping_add(c),
            "sad_u16" => ((a & 0xffff).abs_diff(b & 0xffff) + (a >> 16).abs_diff(b >> 16)).wrapping_add(c),
            "sad_u8" => c.wrapping_add_signed(byte_sum(a, b, |a, b| a.abs_diff(b).into())),
            "msad_u8" => c.wrapping_add_signed(byte_sum(a, b, |a, b| if b == 0 { 0 } else { a.abs_diff(b).into() })),
            "lerp_u8" => (a & b) + (((a ^ b) >> 1) & 0x7f7f_7f7f) + ((a ^ b) & c & 0x0101_0101),
            "dot4_u32_u8" => c.wrapping_add_signed(byte_sum(a, b, |a, b| i32::from(a) * i32::from(b))),
            "dot4_u32_u8_clamp" => c.saturating_add_signed(byte_sum(a, b, |a, b| i32::from(a) * i32::from(b))),
        }
        (a: i32, b: i32, c: i32) -> i32 {
            "mad_i32" => a.wrapping_mul(b).wrapping_add(c),
            "mad_i32_clamp" => saturate(i64::from(a) * i64::from(b) + i64::from(c)),
            "mad_i32_i24" => (i24(a) * i24(b) + i64::from(c)) as i32,
            "mad_i32_i24_clamp" => saturate(i24(a) * i24(b) + i64::from(c)),
            "bfe_i32" => {
                let unused = c.wrapping_neg() & 31;
                if unused == 0 { 0 } else { ((a >> (b & 31)) << unused) >> unused }
            },
            "min3_i32" => a.min(b).min(c),
            "max3_i32" => a.max(b).max(c),
            "med3_i32" => a.min(b).max(a.max(b).min(c)),
            "minmax_i32" => a.min(b).max(c),
            "maxmin_i32" => a.max(b).min(c),
        }
        (a: u32, b: u32, c: i32, signs: u32) -> i32 {
            "dot4_i32_iu8" => c.wrapping_add(mixed_dot(a, b, signs)),
            "dot4_i32_iu8_clamp" => c.saturating_add(mixed_dot(a, b, signs)),
        }
        (a: u32, b: u32, second: bool) -> u32 {
            "cndmask_b32" => if second { b } else { a },
        }
        (a: u32, b: u32) -> (u32, bool) {
            "add_co_u32" => (a.wrapping_add(b), a > !b),
            "sub_co_u32" => (a.wrapping_sub(b), a < b),
            "subrev_co_u32" => (b.wrapping_sub(a), b < a),
            "add_co_u32_clamp" => (a.saturating_add(b), a > !b),
            "sub_co_u32_clamp" => (a.saturating_sub(b), a < b),
        }
        (a: u32, b: u32, carry: bool) -> (u32, bool) {
            "add_co_ci_u32" => with_carry(u64::from(a) + u64::from(b) + u64::from(carry)),
            "sub_co_ci_u32" => with_carry(u64::from(a).wrapping_sub(u64::from(b) + u64::from(carry))),
            "add_co_ci_u32_clamp" => saturated(with_carry(u64::from(a) + u64::from(b) + u64::from(carry)), !0),
            "sub_co_ci_u32_clamp" => saturated(with_carry(u64::from(a).wrapping_sub(u64::from(b) + u64::from(carry))), 0),
            "subrev_co_ci_u32" => with_carry(u64::from(b).wrapping_sub(u64::from(a) + u64::from(carry))),
        }
        (a: u32, b: u64) -> u64 {
            "lshlrev_b64" => b << (a & 63),
            "lshrrev_b64" => b >> (a & 63),
        }
        (a: u32, b: i64) -> i64 {
            "ashrrev_i64" => b >> (a & 63),
        }
        (a: u32, b: u32, c: u64) -> (u64, bool) {
            "mad_u64_u32" | "mad_co_u64_u32" => {
                let product = u64::from(a) * u64::from(b);
                (product.wrapping_add(c), product > !c)
            },
        }
        (a: i32, b: i32, c: i64) -> (i64, bool) {
            "mad_i64_i32" | "mad_co_i64_i32" => {
                let (sum, overflowed) = (i64::from(a) * i64::from(b)).overflowing_add(c);
                (sum, (sum < 0) != overflowed)
            },
        }
        (a: u32, b: u32, relations: u32) -> bool { "cmp_u32" => relation(a, b) & relations != 0, }
        (a: i32, b: i32, relations: u32) -> bool { "cmp_i32" => relation(a, b) & relations != 0, }
        (a: u64, b: u64, relations: u32) -> bool { "cmp_u64" => relation(a, b) & relations != 0, }
        (a: i64, b: i64, relations: u32) -> bool { "cmp_i64" => relation(a, b) & relations != 0, }
    }
}

/// Bits 0 and 1 of `signs` say whether the bytes of `a` and of `b` are signed.
#[inline(never)]
fn mixed_dot(a: u32, b: u32, signs: u32) -> i32 {
    let widen = |byte: u8, signed: u32| if signed != 0 { i32::from(byte as i8) } else { byte.into() };
    a.to_le_bytes().into_iter().zip(b.to_le_bytes()).map(|(a, b)| widen(a, signs & 1) * widen(b, signs & 2)).sum()
}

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

fn normalised(value: f32, lowest: f32, scale: f32) -> u32 {
    (value.clamp(lowest, 1.0) * scale).round_ties_even() as i32 as u32
}

fn floats(name: &str) -> Option<Operation> {
    table! { name;
        (a: f32) -> f32 {
            "rcp_f32" | "rcp_iflag_f32" => normal(1.0 / normal(a)),
            "sqrt_f32" => normal(a).sqrt(),
            "rsq_f32" => (1.0 / f64::from(normal(a)).sqrt()) as f32,
            "exp_f32" => normal(a.exp2()),
            "log_f32" => normal(a).log2(),
        }
        (a: f64) -> f64 {
            "rcp_f64" => 1.0 / a,
            "sqrt_f64" => a.sqrt(),
            "rsq_f64" => 1.0 / a.sqrt(),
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
            "cvt_pk_u8_f32" => (c & !(255 << (8 * (byte & 3)))) | (u32::from(a.round_ties_even() as u8) << (8 * (byte & 3))),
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

fn full_size(name: &str) -> Option<Operation> {
    let by_precision = || name.strip_suffix("_f32").and_then(singles).or_else(|| doubles(name.strip_suffix("_f64")?));
    integers(name).or_else(|| floats(name)).or_else(by_precision)
}

/// The 16-bit instructions that do not follow from their names: the operation, its sources and its result.
fn irregular(name: &str) -> Option<(&str, &[Format], Format)> {
    Some(match name {
        "lshlrev_b16" => ("lshlrev_short", &[U16, U16], U16),
        "lshrrev_b16" => ("lshrrev_short", &[U16, U16], U16),
        "ashrrev_i16" => ("ashrrev_short", &[U16, I16], I16),
        "mad_u32_u16" => ("mad_u32", &[U16, U16, U32], U32),
        "mad_i32_i16" => ("mad_i32", &[I16, I16, I32], I32),
        "mad_u32_u16_clamp" => ("mad_u32_clamp", &[U16, U16, U32], U32),
        "mad_i32_i16_clamp" => ("mad_i32_clamp", &[I16, I16, I32], I32),
        "cvt_u32_u16" => ("mov_b32", &[U16], U32),
        "cvt_i32_i16" => ("mov_b32", &[I16], I32),
        "sat_pk_u8_i16" => ("sat_pk_u8_i32", &[U32], U16),
        "pack_b32_f16" => ("pack", &[U16, U16], U32),
        "ldexp_f16" => ("ldexp_f64", &[F16, I16], F16),
        "fract_f16" => ("fract_short", &[F16], F16),
        "cmp_class_f16" => ("class_short", &[U16, U16], Format::Mask),
        "fma_mix_f32" => ("fma_f32", &[F32; 3], F32),
        "fma_mixlo_f16" | "fma_mixhi_f16" => ("fma_f32", &[F32; 3], Format::Mixed),
        _ => return None,
    })
}

pub fn find(name: &str) -> Option<Operation> {
    if let Some((wider, sources, result)) = irregular(name) {
        return Some(Operation { sources: sources.into(), result, ..full_size(wider)? });
    }
    full_size(name).or_else(|| {
        let with_doubles = name.replace("f16", "f64");
        let wider = with_doubles.replace("16", "32");
        let narrow = |format| match format {
            F64 if with_doubles != name => F16,
            U32 if wider != with_doubles => U16,
            I32 if wider != with_doubles => I16,
            other => other,
        };
        let operation = full_size(&wider)?;
        let sources = operation.sources.iter().copied().map(narrow).collect();
        Some(Operation { sources, result: narrow(operation.result), ..operation })
    })
}
