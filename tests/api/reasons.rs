//! Each error tells its reason, with the value and the limit.

use trefoil_tests::*;

use crate::scene::Scene;

#[test]
fn the_contexts_callback_hears_the_value_and_the_limit() {
    let scene = Scene::default();
    let most: usize = scene.fill().group_info(CL_KERNEL_WORK_GROUP_SIZE).value();
    scene.fill().try_launch(Range { global: &[most, 2], local: &[most, 2], ..Range::NONE }).unwrap_err();
    let reason = format!("local size {most}x2 is {} work-items; kernel `fill` allows 1 to {most}", 2 * most);
    assert_eq!(scene.cl.last_reason(), format!("clEnqueueNDRangeKernel: CL_INVALID_WORK_GROUP_SIZE: {reason}"));
}

#[test]
fn a_bad_handle_is_told_for_what_it_is() {
    let scene = Scene::default();
    let released = scene.buffer_with(0).raw();
    for (handle, told) in [
        (null_mut(), "the cl_mem is NULL"),
        (scene.host(), "is not a cl_mem of this platform"),
        (released, "has been released"),
        (scene.queue(), "is a cl_command_queue, not a cl_mem"),
    ] {
        enqueue!(clEnqueueReadBuffer(scene.queue(), handle, CL_TRUE, 0, 4, scene.host())).unwrap_err();
        assert!(scene.cl.last_reason().ends_with(told), "{}", scene.cl.last_reason());
    }
}

#[test]
fn a_failed_build_is_told_by_its_first_error() {
    let cl = Cl::new();
    cl.try_build("kernel void f() {\n  missing = 1;\n}", "").unwrap_err();
    assert!(cl.last_reason().contains(":2:3: error: use of undeclared identifier 'missing'"), "{}", cl.last_reason());
}

#[test]
fn standard_error_hears_only_when_asked() {
    let fail = || assert!(Scene::default().buffer().try_part(0, 1000..1100).is_err());
    let [quiet, asked] = ["", "api"].map(|topics| in_child(&[("TREFOIL_DEBUG", &topics)], fail).stderr);
    assert_eq!(quiet, "");
    let line = "trefoil: clCreateSubBuffer: CL_INVALID_VALUE: 100 bytes at offset 1000 leave a buffer of 1024 bytes\n";
    assert_eq!(asked, line);
}

#[test]
fn a_setting_that_makes_no_sense_is_named() {
    let output = in_child(&[("TREFOIL_CACHE_SIZE", &"large")], || drop(Cl::new()));
    assert_eq!(output.stderr, "trefoil: TREFOIL_CACHE_SIZE=\"large\" is ignored: expected a whole number\n");
}
