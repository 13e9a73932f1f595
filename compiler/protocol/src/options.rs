//! Build options, as the driver has parsed and checked them.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// `-cl-std`, as major and minor version.
    pub standard: Option<(u8, u8)>,
    /// `-D`, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<OsString>,
    /// `-I`.
    pub include_directories: Vec<OsString>,
    pub flags: OptionFlags,
}

bitflags::bitflags! {
    /// The options that take no value, with those that they imply. The compiler records in the bitcode whichever
    /// matter after the build.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct OptionFlags: u32 {
        const SINGLE_PRECISION_CONSTANT = 1 << 0;
        const DENORMS_ARE_ZERO = 1 << 1;
        const CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 2;
        const OPT_DISABLE = 1 << 3;
        const MAD_ENABLE = 1 << 4;
        const NO_SIGNED_ZEROS = 1 << 5;
        const UNSAFE_MATH = 1 << 6;
        const FINITE_MATH_ONLY = 1 << 7;
        const FAST_RELAXED_MATH = 1 << 8;
        const UNIFORM_WORK_GROUP_SIZE = 1 << 9;
        const NO_WARNINGS = 1 << 10;
        const WARNINGS_ARE_ERRORS = 1 << 11;
        const KERNEL_ARG_INFO = 1 << 12;
        const DEBUG = 1 << 13;
    }
}
