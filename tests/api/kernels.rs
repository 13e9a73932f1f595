//! Kernels, their arguments and their queries.

use trefoil_tests::*;

use crate::scene::{SOURCE, Scene};

fn set(s: &Scene, kernel: &str, index: u32, argument: &dyn Argument) -> ClResult<()> {
    s.kernel(kernel).try_arg(index, argument)
}

fn exec_info(s: &Scene, name: cl_kernel_exec_info, size: usize, value: *const cl_bool) -> cl_int {
    call!(clSetKernelExecInfo(s.fill().raw(), name, size, value.cast()))
}

rules! { s;
    kernel_needs_a_program: create!(clCreateKernel(s.context(), c"fill".as_ptr())) => CL_INVALID_PROGRAM;
    kernel_needs_an_executable: s.cl.program(SOURCE).try_kernel("fill") => CL_INVALID_PROGRAM_EXECUTABLE;
    name_must_exist: s.program().try_kernel("fil") => CL_INVALID_KERNEL_NAME;
    name_must_be_given: create!(clCreateKernel(s.program().raw(), null())) => CL_INVALID_VALUE;
    all_kernels_need_an_executable:
        call!(clCreateKernelsInProgram(s.cl.program(SOURCE).raw(), 0, null_mut(), &mut 0))
        => CL_INVALID_PROGRAM_EXECUTABLE;
    all_kernels_need_room:
        call!(clCreateKernelsInProgram(s.program().raw(), 2, s.host().cast(), null_mut())) => CL_INVALID_VALUE;
    cloning_needs_a_kernel: create!(clCloneKernel(s.queue())) => CL_INVALID_KERNEL;
    retaining_needs_a_kernel: call!(clRetainKernel(s.queue())) => CL_INVALID_KERNEL;
    releasing_needs_a_kernel: call!(clReleaseKernel(s.queue())) => CL_INVALID_KERNEL;

    argument_needs_a_kernel: call!(clSetKernelArg(s.queue(), 0, 4, s.host())) => CL_INVALID_KERNEL;
    index_must_exist: set(s, "fill", 2, &1) => CL_INVALID_ARG_INDEX;
    value_has_its_size: set(s, "fill", 1, &1u64) => CL_INVALID_ARG_SIZE;
    value_is_not_null: set(s, "fill", 1, &Local(4)) => CL_INVALID_ARG_VALUE;
    buffer_has_a_handles_size: set(s, "fill", 0, &0u32) => CL_INVALID_ARG_SIZE;
    buffer_must_be_memory: set(s, "fill", 0, &(s.queue() as usize)) => CL_INVALID_MEM_OBJECT;
    buffer_needs_one_context: set(s, "fill", 0, s.other().buffer()) => CL_INVALID_CONTEXT;
    buffer_may_be_a_null_pointer: set(s, "fill", 0, &Null) => CL_SUCCESS;
    buffer_may_point_to_null: set(s, "fill", 0, &0usize) => CL_SUCCESS;
    local_memory_has_no_value: set(s, "reverse", 2, &1) => CL_INVALID_ARG_VALUE;

    exec_info_needs_a_kernel:
        call!(clSetKernelExecInfo(s.queue(), CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, null())) => CL_INVALID_KERNEL;
    exec_info_must_be_known: exec_info(s, 0x7777, 4, &CL_TRUE) => CL_INVALID_VALUE;
    exec_info_needs_a_value: exec_info(s, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 4, null()) => CL_INVALID_VALUE;
    exec_info_has_its_size: exec_info(s, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 1, &CL_FALSE) => CL_INVALID_VALUE;
    system_pointers_are_refused:
        exec_info(s, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 4, &CL_TRUE) => CL_INVALID_OPERATION;

    query_needs_a_kernel: info!(clGetKernelInfo(s.queue(), CL_KERNEL_NUM_ARGS)) => CL_INVALID_KERNEL;
    query_must_be_known: s.fill().info(CL_KERNEL_WORK_GROUP_SIZE) => CL_INVALID_VALUE;
    group_query_must_be_known: s.fill().group_info(CL_KERNEL_NUM_ARGS) => CL_INVALID_VALUE;
    group_query_needs_the_kernels_device:
        info!(clGetKernelWorkGroupInfo(s.fill().raw(), s.impostor(), CL_KERNEL_WORK_GROUP_SIZE)) => CL_INVALID_DEVICE;
    global_size_is_for_built_in_kernels: s.fill().group_info(CL_KERNEL_GLOBAL_WORK_SIZE) => CL_INVALID_VALUE;
    argument_query_needs_an_index: s.fill().arg_info(2, CL_KERNEL_ARG_NAME) => CL_INVALID_ARG_INDEX;
    argument_query_must_be_known: s.fill().arg_info(0, CL_KERNEL_NUM_ARGS) => CL_INVALID_VALUE;
}

#[test]
fn arguments_are_described_as_they_were_declared() {
    let kernel = Scene::default().kernel("reverse");
    let describe = |index| {
        let ask = |name| kernel.arg_info(index, name);
        let (space, qualifiers) = (ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER), ask(CL_KERNEL_ARG_TYPE_QUALIFIER));
        assert_eq!(ask(CL_KERNEL_ARG_ACCESS_QUALIFIER).value::<u32>(), CL_KERNEL_ARG_ACCESS_NONE);
        assert_eq!(ask(CL_KERNEL_ARG_TYPE_NAME).text(), "int*");
        (ask(CL_KERNEL_ARG_NAME).text(), space.value::<u32>(), qualifiers.value::<u64>() as u32)
    };
    assert_eq!(describe(0), ("out".into(), CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_TYPE_RESTRICT));
    assert_eq!(describe(1), ("in".into(), CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST));
    assert_eq!(describe(2), ("room".into(), CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_VOLATILE));
}

#[test]
fn all_kernels_of_a_program_are_made_at_once() {
    let scene = Scene::default();
    let (mut kernels, mut count) = ([null_mut(); 4], 0);
    assert_eq!(call!(clCreateKernelsInProgram(scene.program().raw(), 4, kernels.as_mut_ptr(), &mut count)), CL_SUCCESS);
    let name = |kernel: &cl_kernel| scene.cl.adopt_kernel(*kernel).info(CL_KERNEL_FUNCTION_NAME).text();
    assert_eq!(kernels[..count as usize].iter().map(name).collect::<Vec<_>>(), ["fill", "fixed", "reverse"]);
}

#[test]
fn a_clone_starts_with_the_arguments_and_goes_its_own_way() {
    let scene = Scene::default();
    let clone = scene.cl.adopt_kernel(create!(clCloneKernel(scene.fill().raw())).unwrap());
    clone.arg(1, &9).run(&[2]);
    scene.fill().run(&[1]);
    assert_eq!(scene.buffer().read()[..9], [7, 0, 0, 0, 9, 0, 0, 0, 0]);
}

#[test]
fn an_argument_that_is_refused_leaves_the_old_one() {
    let scene = Scene::default();
    assert!(scene.fill().try_arg(0, &1usize).is_err() && scene.fill().try_arg(1, &1u8).is_err());
    scene.fill().run(&[1]);
    assert_eq!(scene.buffer().read()[0], 7);
}

#[test]
fn local_memory_may_be_empty() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "kernel void f(global int *out, volatile local int *unused, volatile local int *used, int both) {
            *used = 4;
            if (both) *unused = 5;
            *out = *used;
        }",
    );
    let out = cl.zeros::<i32>(1);
    kernel.args(&[&out, &Local(0), &Local(4), &0]).run_in_groups(&[1], &[1]);
    assert_eq!((out.read()[0], kernel.group_info(CL_KERNEL_LOCAL_MEM_SIZE).value::<u64>()), (4, 4));
}
