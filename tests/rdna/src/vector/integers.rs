//! What the integer instructions mean, for one lane.

use super::kernel::{Lane, Operation, Sources, operation, table};
use super::table::{pack, relation};
use crate::host::vectorised;
use crate::scalar::leading_signs;
use crate::wave::{LANES, Row, join};

#[inline(always)]
fn u24(value: u32) -> u64 {
    (value & 0xff_ffff).into()
}

#[inline(always)]
fn i24(value: i32) -> i64 {
    ((value << 8) >> 8).into()
}

#[inline(always)]
fn add(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, if carry { sum <= a } else { sum < a })
}

#[inline(always)]
fn subtract(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (a.wrapping_sub(b).wrapping_sub(borrow.into()), if borrow { a <= b } else { a < b })
}

fn saturated((sum, carry): (u32, bool), limit: u32) -> (u32, bool) {
    (if carry { limit } else { sum }, carry)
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

pub fn find(name: &str) -> Option<Operation> {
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
            "add_co_ci_u32" => add(a, b, carry),
            "sub_co_ci_u32" => subtract(a, b, carry),
            "add_co_ci_u32_clamp" => saturated(add(a, b, carry), !0),
            "sub_co_ci_u32_clamp" => saturated(subtract(a, b, carry), 0),
            "subrev_co_ci_u32" => subtract(b, a, carry),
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
