//! Making, building, compiling and linking programs.

use std::ffi::{c_char, c_void};

use trefoil_tests::*;

use crate::scene::{SOURCE, Scene, dangling};

fn from_source(s: &Scene, count: u32, strings: *mut *const c_char) -> ClResult<cl_program> {
    create!(clCreateProgramWithSource(s.context(), count, strings, null()))
}

fn from_binary(s: &Scene, device: cl_device_id, length: *const usize, mut binary: *const u8) -> ClResult<cl_program> {
    create!(clCreateProgramWithBinary(s.context(), 1, &device, length, &mut binary, null_mut()))
}

fn build(s: &Scene, count: u32, devices: *const cl_device_id, user_data: *mut c_void) -> cl_int {
    call!(clBuildProgram(s.cl.program(SOURCE).raw(), count, devices, null(), None, user_data))
}

fn compile(s: &Scene, count: u32, headers: *const cl_program, names: *mut *const c_char) -> cl_int {
    call!(clCompileProgram(s.cl.program(SOURCE).raw(), 0, null(), null(), count, headers, names, None, null_mut()))
}

fn link(s: &Scene, count: u32, inputs: *const cl_program, user_data: *mut c_void) -> ClResult<cl_program> {
    create!(clLinkProgram(s.context(), 0, null(), null(), count, inputs, None, user_data))
}

fn object(s: &Scene) -> Program {
    let program = s.cl.program(SOURCE);
    program.try_compile("", &[]).unwrap();
    program
}

rules! { s;
    source_needs_a_context:
        create!(clCreateProgramWithSource(s.queue(), 1, &mut c"".as_ptr(), null())) => CL_INVALID_CONTEXT;
    source_needs_a_count: from_source(s, 0, &mut c"".as_ptr()) => CL_INVALID_VALUE;
    source_needs_an_array: from_source(s, 1, null_mut()) => CL_INVALID_VALUE;
    source_needs_every_string: from_source(s, 2, [c"".as_ptr(), null()].as_mut_ptr()) => CL_INVALID_VALUE;
    binary_needs_a_device: from_binary(s, s.queue(), &4, s.host().cast()) => CL_INVALID_DEVICE;
    binary_needs_lengths: from_binary(s, s.device(), null(), s.host().cast()) => CL_INVALID_VALUE;
    binary_is_not_empty: from_binary(s, s.device(), &0, s.host().cast()) => CL_INVALID_VALUE;
    binary_is_not_null: from_binary(s, s.device(), &4, null()) => CL_INVALID_VALUE;
    binary_must_be_ours: s.cl.program_from_binary(SOURCE.as_bytes()) => CL_INVALID_BINARY;
    il_must_be_given: create!(clCreateProgramWithIL(s.context(), null(), 4)) => CL_INVALID_VALUE;
    il_must_be_spirv: s.cl.program_from_il(SOURCE.as_bytes()) => CL_INVALID_VALUE;
    constants_are_for_il:
        call!(clSetProgramSpecializationConstant(s.cl.program("").raw(), 0, 4, s.host())) => CL_INVALID_PROGRAM;
    built_in_kernels_are_unknown:
        create!(clCreateProgramWithBuiltInKernels(s.context(), 1, &s.device(), c"blur".as_ptr())) => CL_INVALID_VALUE;

    build_needs_a_program:
        call!(clBuildProgram(s.context(), 0, null(), null(), None, null_mut())) => CL_INVALID_PROGRAM;
    build_needs_its_devices: build(s, 1, null(), null_mut()) => CL_INVALID_VALUE;
    build_needs_a_count_of_devices: build(s, 0, &s.device(), null_mut()) => CL_INVALID_VALUE;
    build_needs_valid_devices: build(s, 1, &s.queue(), null_mut()) => CL_INVALID_DEVICE;
    build_data_needs_a_callback: build(s, 0, null(), dangling()) => CL_INVALID_VALUE;
    build_options_must_be_valid: s.cl.try_build(SOURCE, "-cl-std=CL0.9") => CL_INVALID_BUILD_OPTIONS;
    build_needs_valid_source: s.cl.try_build("kernel void", "") => CL_BUILD_PROGRAM_FAILURE;
    build_waits_for_kernels_to_go: (s.fill(), s.program().try_build("")).1 => CL_INVALID_OPERATION;
    a_link_is_not_built: s.cl.try_link(&[&object(s)], "").unwrap().try_build("") => CL_INVALID_OPERATION;

    headers_need_programs: compile(s, 1, null(), &mut c"a.h".as_ptr()) => CL_INVALID_VALUE;
    headers_need_names: compile(s, 1, &s.cl.program("").raw(), null_mut()) => CL_INVALID_VALUE;
    header_names_need_a_count: compile(s, 0, null(), &mut c"a.h".as_ptr()) => CL_INVALID_VALUE;
    headers_need_one_context:
        compile(s, 1, &s.other().cl.program("").raw(), &mut c"a.h".as_ptr()) => CL_INVALID_CONTEXT;
    compile_options_must_be_valid:
        s.cl.program(SOURCE).try_compile("-cl-std=CL0.9", &[]) => CL_INVALID_COMPILER_OPTIONS;
    compile_needs_valid_source: s.cl.program("kernel void").try_compile("", &[]) => CL_COMPILE_PROGRAM_FAILURE;
    compile_needs_source:
        s.cl.program_from_binary(&s.program().binary()).unwrap().try_compile("", &[]) => CL_INVALID_OPERATION;

    link_needs_inputs: link(s, 0, null(), null_mut()) => CL_INVALID_VALUE;
    link_needs_programs: link(s, 1, &s.queue(), null_mut()) => CL_INVALID_PROGRAM;
    link_needs_one_context: link(s, 1, &object(s.other()).raw(), null_mut()) => CL_INVALID_CONTEXT;
    link_data_needs_a_callback: link(s, 1, &object(s).raw(), dangling()) => CL_INVALID_VALUE;
    link_options_must_be_valid: s.cl.try_link(&[&object(s)], "-enable-link-options") => CL_INVALID_LINKER_OPTIONS;
    link_needs_every_input_compiled: s.cl.try_link(&[&object(s), &s.cl.program("")], "") => CL_INVALID_OPERATION;
    link_needs_one_definition: s.cl.try_link(&[&object(s), &object(s)], "") => CL_LINK_PROGRAM_FAILURE;

    retaining_needs_a_program: call!(clRetainProgram(s.queue())) => CL_INVALID_PROGRAM;
    releasing_needs_a_program: call!(clReleaseProgram(s.queue())) => CL_INVALID_PROGRAM;
    query_must_be_known: s.cl.program("").info(CL_PROGRAM_BUILD_LOG) => CL_INVALID_VALUE;
    names_need_an_executable: object(s).info(CL_PROGRAM_KERNEL_NAMES) => CL_INVALID_PROGRAM_EXECUTABLE;
    count_needs_an_executable: s.cl.program("").info(CL_PROGRAM_NUM_KERNELS) => CL_INVALID_PROGRAM_EXECUTABLE;
    build_query_needs_a_device:
        info!(clGetProgramBuildInfo(s.cl.program("").raw(), null_mut(), CL_PROGRAM_BUILD_LOG)) => CL_INVALID_DEVICE;
    build_query_must_be_known: s.cl.program("").build_info(CL_PROGRAM_SOURCE) => CL_INVALID_VALUE;
}

#[test]
fn strings_are_joined_by_their_lengths_without_counted_nuls() {
    let cl = Cl::new();
    let mut strings = [c"one, cut".as_ptr(), c" two".as_ptr(), c" three".as_ptr(), c" four".as_ptr()];
    let program = create!(clCreateProgramWithSource(cl.context(), 4, strings.as_mut_ptr(), [3, 0, 7, 5].as_ptr()));
    assert_eq!(cl.adopt_program(program.unwrap()).info(CL_PROGRAM_SOURCE).text(), "one two three four");
}

#[test]
fn each_binary_gets_its_own_status() {
    let scene = Scene::default();
    let good = scene.program().binary();
    let (devices, lengths, mut statuses) = ([scene.device(); 2], [good.len(), good.len() / 2], [1; 2]);
    let (binaries, status) = (&mut [good.as_ptr(); 2], statuses.as_mut_ptr());
    let program = create!(clCreateProgramWithBinary(
        scene.context(),
        2,
        devices.as_ptr(),
        lengths.as_ptr(),
        &mut binaries[0],
        status
    ));
    assert_eq!((program, statuses), (Err(CL_INVALID_BINARY), [CL_SUCCESS, CL_INVALID_BINARY]));
}

#[test]
fn the_callback_sees_how_the_build_ended() {
    extern "C" fn note_status(program: cl_program, status: *mut c_void) {
        call!(clGetProgramBuildInfo(program, devices()[0], CL_PROGRAM_BUILD_STATUS, 4, status, null_mut()));
    }
    let cl = Cl::new();
    for (source, expected) in [(SOURCE, CL_BUILD_SUCCESS), ("kernel void", CL_BUILD_ERROR)] {
        let mut status = CL_BUILD_NONE;
        call!(clBuildProgram(cl.program(source).raw(), 0, null(), null(), Some(note_status), (&raw mut status).cast()));
        assert_eq!(status, expected);
    }
}

#[test]
fn an_executable_binary_gives_kernels_without_a_build() {
    let scene = Scene::default();
    let program = scene.cl.program_from_binary(&scene.program().binary()).unwrap();
    program.kernel("fill").args(&[scene.buffer(), &5]).run(&[1]);
    assert_eq!(scene.buffer().read()[0], 5);
    let compiled = scene.cl.program_from_binary(&object(&scene).binary()).unwrap();
    assert_eq!(compiled.try_kernel("fill").code(), CL_INVALID_PROGRAM_EXECUTABLE);
}
