//! The rules that take a second device to break.

use trefoil_tests::*;

use crate::scene::SOURCE;

#[test]
fn a_device_must_belong_to_the_context_and_have_an_executable() {
    with_all_devices(|both, devices| {
        let &[first, second, ..] = devices else { return };
        let alone = Cl::on(&[first]);
        let program = alone.build(SOURCE, "");
        let ask =
            |kernel: &Kernel, device| info!(clGetKernelWorkGroupInfo(kernel.raw(), device, CL_KERNEL_WORK_GROUP_SIZE));
        let build =
            |program: &Program, device| call!(clBuildProgram(program.raw(), 1, &device, null(), None, null_mut()));
        assert_eq!(create!(clCreateCommandQueue(alone.context(), second, 0)).code(), CL_INVALID_DEVICE);
        assert_eq!(build(&program, second), CL_INVALID_DEVICE);
        assert_eq!(info!(clGetProgramBuildInfo(program.raw(), second, CL_PROGRAM_BUILD_LOG)).code(), CL_INVALID_DEVICE);
        assert_eq!(ask(&program.kernel("fill"), second).code(), CL_INVALID_DEVICE);

        let (program, out, on_second) = (both.program(SOURCE), both.zeros::<i32>(1), both.with_queue_on(second, 0));
        assert_eq!(build(&program, first), CL_SUCCESS);
        let kernel = program.kernel("fill");
        assert_eq!([first, null_mut()].map(|device| ask(&kernel, device).code()), [CL_SUCCESS, CL_INVALID_DEVICE]);
        let launch = kernel.args(&[&out, &1]).try_launch(Range { global: &[1], on: Some(&on_second), ..Range::NONE });
        assert_eq!(launch.code(), CL_INVALID_PROGRAM_EXECUTABLE);

        let list = both.command_buffer(&[0]);
        list.finalise();
        assert_eq!(list.try_enqueue(&on_second, &[]).code(), CL_INVALID_DEVICE);
    });
}

#[test]
fn a_replay_sees_what_another_device_wrote() {
    with_all_devices(|cl, devices| {
        let other = cl.with_queue_on(*devices.last().unwrap(), 0);
        let kernel = cl.kernel("kernel void f(global int *p, int n) { *p = *p * 2 + n; }");
        let (number, list) = (cl.zeros::<i32>(1), cl.command_buffer(&[0]));
        list.launch(kernel.args(&[&number, &1]), &[1]);
        list.finalise();
        let mut last = cl.marker(&[]);
        for _ in 0..5 {
            let replayed = list.try_enqueue(cl, &[&last]).unwrap();
            last =
                kernel.arg(1, &0).launch(Range { global: &[1], waits: &[&replayed], on: Some(&other), ..Range::NONE });
        }
        last.wait();
        assert_eq!(number.read(), [0b10_1010_1010]);
    });
}
