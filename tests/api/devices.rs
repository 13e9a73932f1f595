//! The platform and its devices.

use trefoil_tests::*;

fn find(types: cl_device_type) -> ClResult<Vec<cl_device_id>> {
    let (mut found, mut count) = ([null_mut(); 16], 99);
    let code = call!(clGetDeviceIDs(platform(), types, 16, found.as_mut_ptr(), &mut count));
    assert!(code != CL_DEVICE_NOT_FOUND || count == 0, "no device was found, and the count is {count}");
    check(code).map(|()| found[..count as usize].to_vec())
}

rules! { s;
    platform_must_be_valid: info!(clGetPlatformInfo(s.context(), CL_PLATFORM_NAME)) => CL_INVALID_PLATFORM;
    platform_query_must_be_known: info!(clGetPlatformInfo(platform(), CL_DEVICE_NAME)) => CL_INVALID_VALUE;
    platform_answer_must_fit:
        call!(clGetPlatformInfo(platform(), CL_PLATFORM_NAME, 7, s.host(), null_mut())) => CL_INVALID_VALUE;
    listing_needs_a_platform:
        call!(clGetDeviceIDs(s.impostor(), CL_DEVICE_TYPE_ALL, 0, null_mut(), &mut 0)) => CL_INVALID_PLATFORM;
    listing_needs_room: call!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, &mut null_mut(), &mut 0))
        => CL_INVALID_VALUE;
    listing_needs_an_output: call!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 1, null_mut(), null_mut()))
        => CL_INVALID_VALUE;
    type_must_not_be_empty: find(0) => CL_INVALID_DEVICE_TYPE;
    type_must_be_known: find(1 << 20) => CL_INVALID_DEVICE_TYPE;
    type_must_be_present: find(CL_DEVICE_TYPE_ACCELERATOR) => CL_DEVICE_NOT_FOUND;
    device_must_be_valid: info!(clGetDeviceInfo(platform(), CL_DEVICE_NAME)) => CL_INVALID_DEVICE;
    device_query_must_be_known: s.cl.device_info(CL_PLATFORM_NAME) => CL_INVALID_VALUE;
    device_answer_must_fit:
        call!(clGetDeviceInfo(s.device(), CL_DEVICE_TYPE, 4, s.host(), null_mut())) => CL_INVALID_VALUE;
    retaining_needs_a_device: call!(clRetainDevice(s.context())) => CL_INVALID_DEVICE;
    releasing_needs_a_device: call!(clReleaseDevice(s.context())) => CL_INVALID_DEVICE;
    devices_cannot_be_partitioned: call!(clCreateSubDevices(
        s.device(), [CL_DEVICE_PARTITION_EQUALLY, 1, 0].as_ptr(), 0, null_mut(), &mut 0)) => CL_INVALID_VALUE;
    timers_need_a_device: call!(clGetHostTimer(s.context(), &mut 0)) => CL_INVALID_DEVICE;
    host_timer_needs_an_output: call!(clGetHostTimer(s.device(), null_mut())) => CL_INVALID_VALUE;
    both_timers_need_outputs: call!(clGetDeviceAndHostTimer(s.device(), null_mut(), &mut 0)) => CL_INVALID_VALUE;
    unloading_needs_a_platform: call!(clUnloadPlatformCompiler(s.context())) => CL_INVALID_PLATFORM;
}

#[test]
fn all_ones_in_64_bits_means_every_type() {
    assert_eq!(find(u64::MAX), Ok(devices()));
}

#[test]
fn the_default_device_is_the_first() {
    assert_eq!(find(CL_DEVICE_TYPE_DEFAULT), Ok(devices()[..1].to_vec()));
}

#[test]
fn a_device_outlives_its_releases() {
    let cl = Cl::new();
    (0..3).for_each(|_| assert_eq!(call!(clReleaseDevice(cl.device())), CL_SUCCESS));
    assert_eq!(cl.device_info(CL_DEVICE_REFERENCE_COUNT).value::<u32>(), 1);
}

#[test]
fn every_query_of_opencl_3_is_answered() {
    let cl = Cl::new();
    // The numbers that the specification leaves out or gives to extensions.
    let unassigned = [0x105F, 0x106A, 0x106B, 0x106C, 0x106D, 0x106E];
    for name in (CL_DEVICE_TYPE..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED).filter(|it| !unassigned.contains(it)) {
        assert_eq!(cl.device_info(name).code(), CL_SUCCESS, "query {name:#x}");
    }
}

#[test]
fn limits_reach_the_full_profile() {
    let cl = Cl::new();
    let number = |name| cl.device_info(name).values::<u8>().iter().rfold(0, |sum, byte| (sum << 8) | u64::from(*byte));
    let least_allocation = (number(CL_DEVICE_GLOBAL_MEM_SIZE) / 4).clamp(32 << 20, 1 << 30);
    for (name, least) in [
        (CL_DEVICE_MAX_COMPUTE_UNITS, 1),
        (CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3),
        (CL_DEVICE_MAX_MEM_ALLOC_SIZE, least_allocation),
        (CL_DEVICE_MAX_PARAMETER_SIZE, 1024),
        (CL_DEVICE_MEM_BASE_ADDR_ALIGN, 1024),
        (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 64 << 10),
        (CL_DEVICE_MAX_CONSTANT_ARGS, 8),
        (CL_DEVICE_LOCAL_MEM_SIZE, 32 << 10),
        (CL_DEVICE_PRINTF_BUFFER_SIZE, 1 << 20),
    ] {
        assert!(number(name) >= least, "query {name:#x} gives {}, below {least}", number(name));
    }
}

#[test]
fn both_lists_of_extensions_agree_and_hold_the_platforms() {
    let cl = Cl::new();
    let listed = cl.device_info(CL_DEVICE_EXTENSIONS_WITH_VERSION).names();
    assert_eq!(listed.join(" "), cl.device_info(CL_DEVICE_EXTENSIONS).text());
    let everywhere = info!(clGetPlatformInfo(platform(), CL_PLATFORM_EXTENSIONS_WITH_VERSION)).names();
    assert!(everywhere.iter().any(|name| name == "cl_khr_icd"));
    assert!(everywhere.iter().all(|name| listed.contains(name)), "{everywhere:?} is not a part of {listed:?}");
}

#[test]
fn the_compiler_defines_each_feature_that_the_device_lists() {
    let cl = Cl::new();
    let features = cl.device_info(CL_DEVICE_OPENCL_C_FEATURES).names();
    let checks: String = features.iter().map(|name| format!("#ifndef {name}\n#error {name}\n#endif\n")).collect();
    let version = cl.zeros::<u32>(1);
    let source = format!("{checks}kernel void f(global uint *out) {{ *out = __OPENCL_VERSION__; }}");
    cl.kernel_with(source, "-cl-std=CL3.0").args(&[&version]).run(&[1]);
    let numeric = cl.device_info(CL_DEVICE_NUMERIC_VERSION).value();
    let (major, minor) = (version_major(numeric), version_minor(numeric));
    assert_eq!(version.read(), [major * 100 + minor * 10]);
    assert!(cl.device_info(CL_DEVICE_VERSION).text().starts_with(&format!("OpenCL {major}.{minor} ")));
}

#[test]
fn the_timers_share_the_clock_of_profiling() {
    let cl = Cl::new().with_queue(CL_QUEUE_PROFILING_ENABLE);
    let (mut before, mut after) = (0, 0);
    assert_eq!(call!(clGetDeviceAndHostTimer(cl.device(), &mut before, &mut 0)), CL_SUCCESS);
    let marker = cl.marker(&[]);
    assert_eq!(call!(clGetHostTimer(cl.device(), &mut after)), CL_SUCCESS);
    marker.wait();
    assert!((before..=after).contains(&marker.profile(CL_PROFILING_COMMAND_QUEUED).value()));
}

#[test]
fn a_device_filter_that_matches_nothing_leaves_a_platform_without_devices() {
    let output = in_child(&[("TREFOIL_DEVICE", &"no such device"), ("TREFOIL_DEBUG", &"device")], || {
        assert_eq!(find(CL_DEVICE_TYPE_ALL), Err(CL_DEVICE_NOT_FOUND));
    });
    assert!(output.stderr.contains("is not offered: TREFOIL_DEVICE asks for \"no such device\""), "{output:?}");
}

#[test]
fn a_device_with_sub_groups_has_all_of_opencl_3_1() {
    let cl = Cl::new();
    let has_sub_groups = cl.device_info(CL_DEVICE_MAX_NUM_SUB_GROUPS).value::<u32>() > 0;
    let minor = u32::from(has_sub_groups);
    assert_eq!(cl.device_info(CL_DEVICE_NUMERIC_VERSION).value::<u32>(), make_version(3, minor, 0));
    let source = "kernel void f(global uint *out) {
        *out = __OPENCL_C_VERSION__ + bit_reverse(1u << 31) + dot((uchar4)(1), (uchar4)(2)) + sub_group_rotate(0u, 0);
    }";
    let built = cl.try_build(source, "-cl-std=CL3.1");
    assert_eq!(built.is_ok(), has_sub_groups, "{built:?}");
    if let Ok(program) = built {
        let out = cl.zeros::<u32>(1);
        program.kernel("f").args(&[&out]).run(&[1]);
        assert_eq!(out.read(), [319]);
    }
}

#[test]
fn the_spirv_queries_follow_the_features() {
    const KERNEL: u32 = 6;
    const FLOAT_64: u32 = 10;
    let cl = Cl::new();
    let capabilities = cl.device_info(CL_DEVICE_SPIRV_CAPABILITIES).values::<u32>();
    assert!(capabilities.contains(&KERNEL));
    assert_eq!(capabilities.contains(&FLOAT_64), cl.has_extension("cl_khr_fp64"));
    let sets = cl.device_info(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS).values::<usize>();
    // SAFETY: the answer is an array of C strings.
    assert!(sets.into_iter().any(|name| unsafe { std::ffi::CStr::from_ptr(name as _) } == c"OpenCL.std"));
}
