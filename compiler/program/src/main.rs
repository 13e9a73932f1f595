//! The compiler process: source or SPIR-V to bitcode, and kernels to device code.

fn main() {}
