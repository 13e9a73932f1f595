//! Lowers one optimised kernel from LLVM IR to Vulkan's SPIR-V.
