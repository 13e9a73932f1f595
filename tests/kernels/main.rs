//! Code generation: kernels that are hard to express in Vulkan's SPIR-V, and random programs against the host compiler.

mod atomics;
mod bit_selects;
mod control_flow;
mod numbers;
mod pointers;
mod random;

use trefoil_tests::*;

/// A kernel whose body has `out`, its global `id` and its `local_id`.
fn kernel(cl: &Cl, body: &str) -> Kernel {
    let head = "kernel void f(global uint *out) { uint id = get_global_id(0), local_id = get_local_id(0);";
    cl.kernel_with(format!("{head}\n{body}\n}}"), "-cl-std=CL3.0")
}

/// Runs such a kernel on two groups, and compares each `out[id]`.
#[track_caller]
fn check_each(group: u32, body: &str, expected: impl Fn(u32) -> u32) {
    let (cl, count) = (Cl::new(), 2 * group as usize);
    let out = cl.zeros::<u32>(count);
    kernel(&cl, body).args(&[&out]).run_in_groups(&[count], &[group as usize]);
    assert_eq!(out.read(), (0..2 * group).map(expected).collect::<Vec<_>>());
}

/// Runs a test with the device's optional extensions and without, where local memory is arrays of one type.
#[track_caller]
fn with_and_without_extensions(test: impl Fn()) {
    test();
    if is_on_vulkan() {
        in_child(&[("TREFOIL_VULKAN_MASK", &"all")], test);
    }
}
