//! LLVM's scalar operations at every width, as methods of the builder.

mod bits;
mod convert;
mod division;
mod float;
mod integer;
mod overflow;
mod repack;
mod wide;

pub use integer::IntOp;
