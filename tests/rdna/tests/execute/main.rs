//! Runs code from clang and LLVM's assembler, and compares the results with the host's.

mod assembled;
mod compiled;
mod machine;
