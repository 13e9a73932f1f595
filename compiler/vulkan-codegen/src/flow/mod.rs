//! From any control flow to the structured kind that Vulkan wants.

pub mod linearize;
pub mod loops;
pub mod repair;
pub mod structure;
