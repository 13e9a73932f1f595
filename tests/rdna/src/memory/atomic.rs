//! What the atomic instructions mean.

use crate::float::{from_half, to_half};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// From the old value and the two operands, all zero-extended, the new value.
pub type Update = fn(u64, u64, u64) -> u64;

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn add_halves(a: u64, b: u64) -> u64 {
    to_half(from_half(a as u32) + from_half(b as u32)).into()
}

pub fn find(name: &str, kind: &str) -> Option<Update> {
    Some(match (name, kind) {
        ("swap" | "storexchg", "b32" | "b64") => |_, a, _| a,
        ("cmpswap" | "cmpstore", "b32" | "b64") => |old, a, b| if old == b { a } else { old },
        ("cmpswap" | "cmpstore", "f32") => |old, a, b| if single(old) == single(b) { a } else { old },
        ("and", _) => |old, a, _| old & a,
        ("or", _) => |old, a, _| old | a,
        ("xor", _) => |old, a, _| old ^ a,
        ("mskor", _) => |old, a, b| (old & !a) | b,
        ("add", "u32" | "u64") => |old, a, _| old.wrapping_add(a),
        ("sub", _) => |old, a, _| old.wrapping_sub(a),
        ("rsub", _) => |old, a, _| a.wrapping_sub(old),
        ("csub" | "sub_clamp", _) => |old, a, _| old.saturating_sub(a),
        ("cond_sub", _) => |old, a, _| old.checked_sub(a).unwrap_or(old),
        ("inc", _) => |old, a, _| if old >= a { 0 } else { old + 1 },
        ("dec", _) => |old, a, _| if old == 0 || old > a { a } else { old - 1 },
        ("min", "u32" | "u64") => |old, a, _| old.min(a),
        ("max", "u32" | "u64") => |old, a, _| old.max(a),
        ("min", "i32") => |old, a, _| (old as i32).min(a as i32) as u64,
        ("max", "i32") => |old, a, _| (old as i32).max(a as i32) as u64,
        ("min", "i64") => |old, a, _| (old as i64).min(a as i64) as u64,
        ("max", "i64") => |old, a, _| (old as i64).max(a as i64) as u64,
        ("add", "f32") => |old, a, _| (single(old) + single(a)).to_bits().into(),
        ("min", "f32") => |old, a, _| single(old).min(single(a)).to_bits().into(),
        ("max", "f32") => |old, a, _| single(old).max(single(a)).to_bits().into(),
        ("min", "f64") => |old, a, _| f64::from_bits(old).min(f64::from_bits(a)).to_bits(),
        ("max", "f64") => |old, a, _| f64::from_bits(old).max(f64::from_bits(a)).to_bits(),
        ("pk_add", "f16") => |old, a, _| add_halves(old, a) | (add_halves(old >> 16, a >> 16) << 16),
        _ => return None,
    })
}

/// Updates the value atomically, since the host may be working on it too, and returns the old one.
///
/// # Safety
/// `place` must be valid and aligned for 8 bytes if `wide`, and otherwise for 4.
pub unsafe fn apply(place: *mut u8, wide: bool, update: impl Fn(u64) -> u64) -> u64 {
    // SAFETY: the caller's promise.
    let (Ok(old) | Err(old)) = unsafe {
        if wide {
            AtomicU64::from_ptr(place.cast()).fetch_update(SeqCst, SeqCst, |old| Some(update(old)))
        } else {
            let word = AtomicU32::from_ptr(place.cast());
            word.fetch_update(SeqCst, SeqCst, |old| Some(update(old.into()) as u32)).map(u64::from).map_err(u64::from)
        }
    };
    old
}
