//! The built-in functions other than those of floating-point maths and images.

mod atomics;
mod enqueue;
mod groups;
mod integers;
mod pipes;
mod spirv;
mod vectors;

use trefoil_tests::*;

const CL3: &str = "-cl-std=CL3.0";

/// The same well-mixed bits on every run.
fn noise(count: usize) -> Vec<u64> {
    let mix = |index: u64| {
        let spread = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (spread ^ (spread >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(27)
    };
    (0..count as u64).map(mix).collect()
}

fn compile_error(source: &str) -> String {
    let failure = Cl::new().try_build(source, CL3).expect_err("the build succeeded");
    assert_eq!(failure.code, CL_BUILD_PROGRAM_FAILURE);
    failure.log
}
