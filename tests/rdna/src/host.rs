//! What is needed of the host's processor: wide vectors, and control of its rounding.

use crate::Result;

/// Declares a function that is compiled for the vector extensions that [`check`] requires, and so is unsafe to call.
macro_rules! vectorised {
    ($(#[$attribute:meta])* $visibility:vis fn $($rest:tt)*) => {
        $(#[$attribute])*
        ///
        /// # Safety
        /// `host::check` must have passed.
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
        $visibility unsafe fn $($rest)*
    };
}
pub(crate) use vectorised;

pub fn check() -> Result<()> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        return Ok(());
    }
    Err("executing machine code needs an x86-64 host with AVX2 and FMA".into())
}

/// Rounding modes, numbered as in the GPU's MODE register: nearest, up, down, towards zero.
pub const NEAREST: u32 = 0;
pub const TOWARDS_ZERO: u32 = 3;

/// While it lives, the thread rounds as asked and keeps denormals, whatever the application had set.
///
/// The compiler assumes the default mode, so arithmetic under another must be behind a call that is not inlined.
pub struct FloatMode(u32);

impl FloatMode {
    pub fn enter(rounding: u32) -> Self {
        const EXCEPTIONS_MASKED: u32 = 0x1f80;
        Self(swap_control(EXCEPTIONS_MASKED | ([0, 2, 1, 3][rounding as usize] << 13)))
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        swap_control(self.0);
    }
}

fn swap_control(new: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    {
        let mut old = 0u32;
        // SAFETY: both operands are live words, and `new` is a valid MXCSR.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new) };
        old
    }
    #[cfg(not(target_arch = "x86_64"))]
    new
}
