//! Finds the operation of a vector instruction in the tables.
//!
//! Names are LLVM's without `v_`, `_nc` and `_num`. One that ends in `_clamp` is the saturating form. Some exist only
//! for the sake of the 16-bit instruction that is derived from them.

use super::Format::{self, F16, F32, F64, I16, I32, U16, U32};
use super::kernel::Operation;
use super::{floats, integers};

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
pub fn pack(low: u32, high: u32) -> u32 {
    (low & 0xffff) | (high << 16)
}

fn full_size(name: &str) -> Option<Operation> {
    integers::find(name).or_else(|| floats::find(name))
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
