//! The vector unit's arithmetic.
//!
//! The tables hold operations on 32 and 64 bits. A 16-bit instruction is one of those with its sources widened and its
//! result narrowed, and a packed instruction is a pair of such.

mod decode;
mod execute;
mod floats;
mod format;
mod integers;
mod kernel;
mod table;

pub use decode::{decode, decode_dual};
pub use execute::{Alu, Workspace};
pub use format::Format;
pub use table::{condition, relation};
