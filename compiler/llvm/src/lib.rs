//! A safe wrapper around the parts of LLVM and clang that the compiler uses.
