//! OpenCL C as programs write it, and the launch-time optimisations.

mod coarsening;
mod data;
mod diagnostics;
mod dialect;
mod limits;
mod switches;
mod work_items;

use trefoil_tests::*;

/// What one work-item of the source's kernel writes to its only argument, a buffer of `count` ints.
fn ints_from(source: &str, options: &str, count: usize) -> Vec<i32> {
    let cl = Cl::new();
    let out = cl.zeros::<i32>(count);
    cl.kernel_with(source, options).args(&[&out]).run(&[1]);
    out.read()
}

#[track_caller]
fn assert_refused(source: &str, options: &str, words: &[&str]) {
    let failure = Cl::new().try_build(source, options).expect_err("the build succeeded");
    assert_eq!(failure.code, CL_BUILD_PROGRAM_FAILURE);
    for word in words {
        assert!(failure.log.contains(word), "no {word:?} in:\n{}", &failure.log[..failure.log.len().min(2000)]);
    }
}
