//! Loads, stores and atomics.

mod atomic;
mod buffer;
mod decode;
mod scalar;
mod transfer;

pub use scalar::ScalarLoad;
pub use transfer::Transfer;

use crate::syntax::Statement;

/// The size in bytes and the signedness of a type such as `i16` or `b128`.
fn element(kind: &str) -> Option<(usize, bool)> {
    let bits: usize = kind.strip_prefix(['b', 'u', 'i', 'f'])?.parse().ok()?;
    Some((bits / 8, kind.starts_with('i')))
}

/// Takes the modifiers that steer caches, and returns whether they ask an atomic for the old value.
fn take_cache_policy(statement: &mut Statement) -> bool {
    for name in ["slc", "dlc", "scope", "nv"] {
        statement.take(name);
    }
    statement.flag("glc") | statement.take("th").is_some_and(|hint| hint.contains("RETURN"))
}
