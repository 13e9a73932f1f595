//! Whole programs, as applications write them.

use std::path::PathBuf;

use trefoil_tests::*;

use crate::scene::{SOURCE, Scene};

#[test]
fn an_image_library_sizes_its_launches_and_reads_the_log() {
    let cl = Cl::new();
    let source = "#warning mind the edge
        kernel __attribute__((reqd_work_group_size(8, 4, 1))) void tile(global int *data) {
            local int room[32];
            int item = get_local_id(1) * 8 + get_local_id(0);
            room[item] = data[item];
            barrier(CLK_LOCAL_MEM_FENCE);
            data[item] = room[31 - item];
        }
        kernel void plain() {}";
    let program = cl.build(source, "");
    assert!(program.log().contains(":1:2: warning: mind the edge"), "{}", program.log());
    assert_eq!(program.info(CL_PROGRAM_KERNEL_NAMES).text(), "tile;plain");

    let most: usize = cl.device_info(CL_DEVICE_MAX_WORK_GROUP_SIZE).value();
    let extents = cl.device_info(CL_DEVICE_MAX_WORK_ITEM_SIZES).values::<usize>();
    assert!(extents.len() == 3 && extents.iter().all(|extent| (64..=most).contains(extent)), "{extents:?}");

    let (tile, plain) = (program.kernel("tile"), program.kernel("plain"));
    assert_eq!(tile.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).values::<usize>(), [8, 4, 1]);
    assert_eq!(plain.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).values::<usize>(), [0; 3]);
    assert_eq!([&tile, &plain].map(|it| it.group_info(CL_KERNEL_LOCAL_MEM_SIZE).value::<u64>()), [128, 0]);
    let items: usize = plain.group_info(CL_KERNEL_WORK_GROUP_SIZE).value();
    assert_eq!(items % plain.group_info(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value::<usize>(), 0);
    plain.run_in_groups(&[items], &[items]);

    let data = cl.buffer(&(0..32).collect::<Vec<i32>>());
    tile.args(&[&data]).run_in_groups(&[8, 4], &[8, 4]);
    assert_eq!(data.read(), (0..32).rev().collect::<Vec<_>>());
}

#[test]
fn a_binary_saved_by_one_process_runs_in_another() {
    let folder = tempfile::tempdir().unwrap();
    let variables: [(&str, &dyn AsRef<std::ffi::OsStr>); 2] =
        [("FOLDER", &folder.path()), ("TREFOIL_CACHE_SIZE", &"0")];
    let file = || PathBuf::from(std::env::var_os("FOLDER").unwrap()).join("program.bin");
    in_child(&variables, || std::fs::write(file(), Cl::new().build(SOURCE, "").binary()).unwrap());
    in_child(&variables, || {
        let cl = Cl::new();
        let program = cl.program_from_binary(&std::fs::read(file()).unwrap()).unwrap();
        program.try_build("").unwrap();
        let out = cl.zeros::<i32>(5);
        program.kernel("fill").args(&[&out, &3]).run(&[5]);
        assert_eq!(out.read(), [3; 5]);
    });
}

#[test]
fn a_first_program_runs_and_survives_host_pointers() {
    let source = c"
        kernel void split(ulong count, global const char *text, global char *upper, global char *lower,
                          global uint *letters) {
            size_t i = get_global_id(0);
            if (i >= count) return;
            bool is_letter = (text[i] | 32) >= 'a' && (text[i] | 32) <= 'z';
            upper[i] = is_letter ? text[i] & ~32 : text[i];
            lower[i] = is_letter ? text[i] | 32 : text[i];
            if (is_letter) atomic_inc(letters);
        }";
    let properties = [CL_CONTEXT_PLATFORM, platform() as _, 0];
    let context =
        create!(clCreateContextFromType(properties.as_ptr(), CL_DEVICE_TYPE_DEFAULT, None, null_mut())).unwrap();
    let device = info!(clGetContextInfo(context, CL_CONTEXT_DEVICES)).handle();
    let queue = create!(clCreateCommandQueue(context, device, 0)).unwrap();
    let program = create!(clCreateProgramWithSource(context, 1, &mut source.as_ptr(), null())).unwrap();
    assert_eq!(call!(clBuildProgram(program, 1, &device, null(), None, null_mut())), CL_SUCCESS);
    let kernel = create!(clCreateKernel(program, c"split".as_ptr())).unwrap();

    let mut host = [*b"Hello, World", [0; 12], [0; 12], [0; 12]];
    assert_eq!(call!(clSetKernelArg(kernel, 0, 8, (&12u64 as *const u64).cast())), CL_SUCCESS);
    let set = |index, handle: cl_mem| call!(clSetKernelArg(kernel, index, 8, (&raw const handle).cast()));
    let launch = || enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &16, null()));
    for (index, bytes) in (1..).zip(&mut host) {
        assert_eq!(set(index, bytes.as_mut_ptr().cast()), CL_INVALID_MEM_OBJECT);
    }
    assert_eq!(launch().code(), CL_INVALID_KERNEL_ARGS);

    let buffers = host
        .each_mut()
        .map(|it| create!(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 12, it.as_mut_ptr().cast())).unwrap());
    (1..).zip(buffers).for_each(|(index, mem)| assert_eq!(set(index, mem), CL_SUCCESS));
    launch().unwrap().wait();
    for (mem, bytes) in buffers.into_iter().zip(&mut host) {
        enqueue!(clEnqueueReadBuffer(queue, mem, CL_TRUE, 0, 12, bytes.as_mut_ptr().cast())).unwrap();
        assert_eq!(call!(clReleaseMemObject(mem)), CL_SUCCESS);
    }
    assert_eq!((&host[1], &host[2], host[3][0]), (b"HELLO, WORLD", b"hello, world", 10));
    assert_eq!(call!(clReleaseKernel(kernel)), CL_SUCCESS);
    assert_eq!(call!(clReleaseProgram(program)), CL_SUCCESS);
    assert_eq!(call!(clReleaseCommandQueue(queue)), CL_SUCCESS);
    assert_eq!(call!(clReleaseContext(context)), CL_SUCCESS);
}

/// The errors of these calls are in `kernels` and `launches`.
#[test]
fn a_kernel_answers_every_query_and_runs_as_a_task() {
    let cl = Cl::new();
    let program = cl.build(
        "kernel __attribute__((work_group_size_hint(2, 1, 1))) __attribute__((vec_type_hint(float4)))
        void tally(global int *data, local int *room) {
            int counts[64] = {0};
            for (int i = 1; i < 6; i++) counts[data[i] & 63]++;
            *room = counts[data[0] & 63];
            data[0] = *room + 100 * get_global_size(0);
        }",
        "",
    );
    let kernel = program.kernel("tally");
    assert_eq!(kernel.info(CL_KERNEL_FUNCTION_NAME).text(), "tally");
    assert_eq!([CL_KERNEL_NUM_ARGS, CL_KERNEL_REFERENCE_COUNT].map(|it| kernel.info(it).value::<u32>()), [2, 1]);
    assert_eq!(
        [CL_KERNEL_CONTEXT, CL_KERNEL_PROGRAM].map(|it| kernel.info(it).handle()),
        [cl.context(), program.raw()]
    );
    let attributes = kernel.info(CL_KERNEL_ATTRIBUTES).text();
    let mut attributes: Vec<_> = attributes.split(' ').collect();
    attributes.sort_unstable();
    assert_eq!(attributes, ["vec_type_hint(float4)", "work_group_size_hint(2,1,1)"]);

    let data = cl.buffer(&[5, 5, 1, 5, 2, 5]);
    kernel.args(&[&data, &Local(64)]);
    let without_device = |name| info!(clGetKernelWorkGroupInfo(kernel.raw(), null_mut(), name)).value::<u64>();
    assert_eq!(without_device(CL_KERNEL_WORK_GROUP_SIZE), kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE).value::<u64>());
    assert_eq!(without_device(CL_KERNEL_LOCAL_MEM_SIZE), 64);
    assert!(without_device(CL_KERNEL_PRIVATE_MEM_SIZE) >= 256);

    let task = enqueue!(clEnqueueTask(cl.queue(), kernel.raw())).unwrap();
    assert_eq!(task.info(CL_EVENT_COMMAND_TYPE).value::<u32>(), CL_COMMAND_TASK);
    assert_eq!(data.read()[0], 103);
}

#[test]
fn one_kernel_runs_in_any_groups_with_constants_and_structs() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "typedef struct { int base; short scale, offset; } Item;
        constant int primes[4] = {2, 3, 5, 7};
        kernel void f(global int *out, global const Item *items, constant int *weights, int bias) {
            size_t i = get_global_id(0);
            out[i] = items[i].base * items[i].scale + items[i].offset + weights[i % 3] * primes[i % 4] + bias;
        }",
    );
    let items = cl.buffer(&(0..60).map(|i| [i, (i << 16) | 3]).collect::<Vec<[i32; 2]>>());
    let (weights, out) = (cl.buffer_with(CL_MEM_READ_ONLY, &[10, 20, 30]), cl.zeros::<i32>(60));
    kernel.arg(2, &weights).arg(0, &out).arg(1, &items);
    for (bias, local) in (0..).zip([&[][..], &[1], &[4], &[15], &[60], &[]]) {
        kernel.arg(3, &bias).run_in_groups(&[60], local);
        let expected = |i: i32| 4 * i + 10 * (i % 3 + 1) * [2, 3, 5, 7][i as usize % 4] + bias;
        assert_eq!(out.read(), (0..60).map(expected).collect::<Vec<_>>(), "in groups of {local:?}");
    }
}

#[test]
fn a_launch_keeps_the_arguments_that_it_was_enqueued_with() {
    let scene = Scene::default();
    let cl = &scene.cl;
    let (gate, out, untouched) = (cl.user_event(), cl.zeros::<i32>(4), cl.zeros::<i32>(4));
    let (kernel, input) = (cl.build(SOURCE, "").kernel("reverse"), cl.buffer(&[1, 2, 3, 4]));
    kernel.args(&[&out, &input, &Local(16)]).launch(Range {
        global: &[4],
        local: &[4],
        waits: &[&gate],
        ..Range::NONE
    });
    kernel.args(&[&untouched, &untouched, &Local(4)]);
    drop((kernel, input));
    // This would take the released buffer's memory if the launch did not hold it.
    let _successor = cl.buffer(&[9; 4]);
    gate.set_status(CL_COMPLETE);
    assert_eq!((out.read(), untouched.read()), (vec![4, 3, 2, 1], vec![0; 4]));
}
