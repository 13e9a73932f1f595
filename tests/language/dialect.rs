//! Macros, versions, and what programs that were written for other drivers take for granted.

use trefoil_tests::*;

use crate::ints_from;

#[test]
fn the_version_macro_follows_the_option() {
    let source = "kernel void k(global int *p) { p[0] = __OPENCL_C_VERSION__; p[1] = __ENDIAN_LITTLE__; }";
    for (option, version) in [("", 120), ("-cl-std=CL1.1", 110), ("-cl-std=CL1.2", 120), ("-cl-std=CL3.0", 300)] {
        assert_eq!(ints_from(source, option, 2), [version, 1], "{option}");
    }
}

#[test]
fn an_extension_has_a_macro_only_if_the_device_has_it() {
    let names = [
        "cl_khr_fp16",
        "cl_khr_fp64",
        "cl_khr_int64_base_atomics",
        "cl_khr_gl_msaa_sharing",
        "cl_khr_subgroups",
        "cl_khr_mipmap_image",
        "cl_amd_media_ops",
        "cl_intel_subgroups",
        "cl_khr_subgroup_ballot",
        "cl_ext_float_atomics",
        "cl_khr_integer_dot_product",
        "cl_khr_kernel_clock",
        "cl_khr_depth_images",
        "cl_khr_extended_bit_ops",
    ];
    let tests: String =
        names.iter().zip(0..).map(|(name, i)| format!("#ifdef {name}\np[{i}] = 1;\n#endif\n")).collect();
    let cl = Cl::new();
    for option in ["", "-cl-std=CL3.0"] {
        let defined = ints_from(&format!("kernel void k(global int *p) {{\n{tests}}}"), option, names.len());
        for (name, defined) in names.iter().zip(defined) {
            assert_eq!(defined == 1, cl.has_extension(name), "{name} {option}");
        }
    }
}

#[test]
fn a_plain_inline_function_needs_no_other_definition() {
    assert_eq!(
        ints_from("inline int f(int n) { return n + 7; } kernel void k(global int *p) { *p = f(*p); }", "", 1),
        [7]
    );
}

#[test]
fn code_that_no_kernel_reaches_may_be_incomplete() {
    let source =
        "int missing(void); int unused(void) { return missing() + unused(); } kernel void k(global int *p) { *p = 3; }";
    assert_eq!(ints_from(source, "", 1), [3]);
}

#[test]
fn a_kernel_may_call_a_kernel_and_be_named_like_anything() {
    let cl = Cl::new();
    let source = "kernel void entry(global int *p, int n) { *p += n; } kernel void sinf(global int *p) { entry(p, 2); entry(p, 3); }";
    let out = cl.buffer(&[1]);
    cl.build(source, "").kernel("sinf").args(&[&out]).run(&[1]);
    assert_eq!(out.read(), [6]);
}

#[test]
fn a_programs_function_does_not_replace_one_that_the_library_calls() {
    let source = "__attribute__((overloadable)) float dot(float2 a, float2 b) { return 1; }
        kernel void k(global int *p) { float2 v = (float2)(3 + *p, 4); p[0] = dot(v, v); p[1] = length(v) + 0.5f; }";
    assert_eq!(ints_from(source, "", 2), [1, 5]);
}

#[test]
fn types_may_be_punned_through_pointers() {
    let source = "kernel void k(global int *p) { *p = 1; *(global float *)p = 2.0f; p[1] = *p; }";
    assert_eq!(ints_from(source, "", 2), [2f32.to_bits() as i32; 2]);
}

#[test]
fn a_compensated_sum_is_not_optimised_away() {
    let source = "kernel void k(global int *p) {
        float sum = 16777216 + *p, lost = 0;
        for (int i = 0; i < 100; i++) { float y = 1 - lost, t = sum + y; lost = (t - sum) - y; sum = t; }
        *p = sum;
    }";
    assert_eq!(ints_from(source, "", 1), [16_777_316]);
}

#[test]
fn a_division_by_zero_spoils_only_its_own_result() {
    let source = "kernel void k(global int *p) {
        int zero = 0;
        int4 quotient = (int4)(12 + *p) / (int4)(1, 2, zero, 4);
        if (*p / zero) p[4] = 1;
        p[0] = quotient.x, p[1] = quotient.y, p[2] = quotient.w, p[3] = 7;
    }";
    assert_eq!(ints_from(source, "", 5)[..4], [12, 6, 3, 7]);
}

#[test]
fn what_older_compilers_only_warned_of() {
    let source = "twice(int n) { if (n > 99) return; return 2 * n; }
        kernel void k(global int *p) { global float *same = p; *(global int *)same = twice(4); }";
    assert_eq!(ints_from(source, "", 1), [8]);
}
