//! OpenCL C's built-in functions, as bitcode that is linked on demand.
//!
//! # Layout
//!
//! | path | holds |
//! |---|---|
//! | `cl/library.h` | the macros that every file shares |
//! | `cl/facts.h` | what code may ask of the target and the build options |
//! | `cl/*.cl` | integer, relational, memory, atomic, collective, pipe and enqueue functions |
//! | `cl/maths/`, `cl/images/` | floating-point functions and conversions; image functions |
//! | `cl/vulkan/` | the only code that names Vulkan's instructions |
//! | `build/` | compiles those, converts libclc, and cuts both into pieces |
//!
//! A function of ours hides libclc's of the same signature, which stays callable as `libclc_NAME`. The work-item
//! functions are not here: the compiler lowers them after [`link`].
//!
//! # Linking
//!
//! A piece is a bitcode module with a few optimised overloads of one name, which calls other pieces by symbol. The
//! pieces and their index are read in place from the executable, so nothing is loaded at start-up, and linking takes
//! time only for the pieces that a kernel reaches. A fact is folded before the calls behind it are followed.

mod archive;
mod arithmetic;
mod facts;
mod flatten;
mod group_slots;
mod link;
mod location;
mod printf;

pub use arithmetic::Arithmetic;
pub use group_slots::local_bytes;
pub use link::link;
pub use printf::lower_printf;

/// The declarations to include in every build, after clang's default header.
pub const HEADER: &str = include_str!("../../../include/trefoil-opencl-c.h");

/// LLVM refused the library's own code, which is a fault of ours and never of the program.
#[derive(Debug, thiserror::Error)]
#[error("cannot link the built-in function {symbol}: {reason}")]
pub struct Error {
    symbol: String,
    reason: String,
}

/// Whether [`link`] or [`lower_printf`] takes care of this symbol.
pub fn provides(symbol: &str) -> bool {
    symbol == printf::SYMBOL || archive::find(symbol).is_some()
}

/// Whether a call of this built-in may depend on how the grid is cut into groups. An atomic with a scope argument
/// counts, whatever that scope is.
pub fn observes_group(symbol: &str) -> bool {
    const MARKS: [&str; 6] = ["barrier", "mem_fence", "work_group", "sub_group", "wait_group", "memory_scope"];
    MARKS.iter().any(|mark| symbol.contains(mark)) && provides(symbol)
}
