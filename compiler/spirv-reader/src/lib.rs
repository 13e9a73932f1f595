//! Translates OpenCL's SPIR-V into the LLVM IR that clang makes from source.
