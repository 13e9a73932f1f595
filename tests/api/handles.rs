//! Reference counts, and handles that outlive them.

use std::ffi::c_void;

use trefoil_tests::*;

use crate::scene::{SOURCE, Scene};

type Change = unsafe extern "C" fn(*mut c_void) -> cl_int;
type Query = unsafe extern "C" fn(*mut c_void, u32, usize, *mut c_void, *mut usize) -> cl_int;

/// Takes a new object through its life, and checks what its handle gives afterwards.
fn live_and_die(handle: ClResult<*mut c_void>, [retain, release]: [Change; 2], query: (Query, u32), invalid: cl_int) {
    let handle = handle.unwrap();
    // SAFETY: the functions are those of the handle's kind, and the driver promises to refuse a released handle.
    unsafe {
        let count = || Info::query(|size, value, size_ret| query.0(handle, query.1, size, value, size_ret));
        assert_eq!(count().value::<u32>(), 1);
        assert_eq!((retain(handle), count().value::<u32>()), (CL_SUCCESS, 2));
        assert_eq!((release(handle), count().value::<u32>()), (CL_SUCCESS, 1));
        assert_eq!(release(handle), CL_SUCCESS);
        assert_eq!([count().code(), retain(handle), release(handle)], [invalid; 3]);
    }
}

macro_rules! lives {
    ($scene:ident; $($name:ident: $create:expr,
        $retain:ident $release:ident $query:ident $count:ident $invalid:ident;)*) => {$(
        #[test]
        fn $name() {
            let $scene = Scene::default();
            live_and_die($create, [function!($retain), function!($release)], (function!($query), $count), $invalid);
        }
    )*};
}

lives! { s;
    a_context_ends_with_its_count: create!(clCreateContext(null(), 1, &s.device(), None, null_mut())),
        clRetainContext clReleaseContext clGetContextInfo CL_CONTEXT_REFERENCE_COUNT CL_INVALID_CONTEXT;
    a_queue_ends_with_its_count: create!(clCreateCommandQueue(s.context(), s.device(), 0)), clRetainCommandQueue
        clReleaseCommandQueue clGetCommandQueueInfo CL_QUEUE_REFERENCE_COUNT CL_INVALID_COMMAND_QUEUE;
    a_buffer_ends_with_its_count: create!(clCreateBuffer(s.context(), 0, 4, null_mut())),
        clRetainMemObject clReleaseMemObject clGetMemObjectInfo CL_MEM_REFERENCE_COUNT CL_INVALID_MEM_OBJECT;
    a_program_ends_with_its_count: create!(clCreateProgramWithSource(s.context(), 1, &mut c"".as_ptr(), null())),
        clRetainProgram clReleaseProgram clGetProgramInfo CL_PROGRAM_REFERENCE_COUNT CL_INVALID_PROGRAM;
    a_kernel_ends_with_its_count: create!(clCreateKernel(s.program().raw(), c"fill".as_ptr())),
        clRetainKernel clReleaseKernel clGetKernelInfo CL_KERNEL_REFERENCE_COUNT CL_INVALID_KERNEL;
    an_event_ends_with_its_count: create!(clCreateUserEvent(s.context())),
        clRetainEvent clReleaseEvent clGetEventInfo CL_EVENT_REFERENCE_COUNT CL_INVALID_EVENT;
}

#[test]
fn a_released_parent_can_be_found_and_retained_again() {
    let cl = Cl::new();
    let kernel = cl.build(SOURCE, "").kernel("fill");
    let program = kernel.info(CL_KERNEL_PROGRAM).handle();
    assert_eq!(call!(clReleaseProgram(program)), CL_INVALID_PROGRAM, "one release too many must not free it");
    assert_eq!(call!(clRetainProgram(program)), CL_SUCCESS);
    drop(kernel);
    assert_eq!(cl.adopt_program(program).info(CL_PROGRAM_SOURCE).text(), SOURCE);
}

#[test]
fn a_released_handle_is_not_soon_given_out_again() {
    let cl = Cl::new();
    let released = cl.user_event().raw();
    assert!((0..1000).all(|_| cl.user_event().raw() != released));
}

#[test]
fn threads_share_a_count() {
    let cl = Cl::new();
    let buffer = cl.zeros::<u8>(4);
    let retain_and_release = || {
        for _ in 0..10_000 {
            assert_eq!([call!(clRetainMemObject(buffer.raw())), call!(clReleaseMemObject(buffer.raw()))], [0; 2]);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(retain_and_release))));
    assert_eq!(buffer.info(CL_MEM_REFERENCE_COUNT).value::<u32>(), 1);
}

#[test]
fn objects_that_come_and_go_leave_the_process_as_it_was() {
    let rounds = std::env::var("CYCLES").map_or(6000, |text| text.parse().unwrap());
    assert_heap_flat(rounds, 1024, || {
        let (scene, mut round) = (Scene::default(), 0);
        move || {
            // Work in flight takes a few MiB, which would hide a leak.
            round += 1;
            if round % 20 == 0 {
                scene.cl.finish();
            }
            let sampler = create!(clCreateSampler(scene.context(), CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST));
            let expected = if scene.cl.has_images() { Ok(CL_SUCCESS) } else { Err(CL_INVALID_OPERATION) };
            assert_eq!(sampler.map(|sampler| call!(clReleaseSampler(sampler))), expected);
            let (kernel, part, list) = (scene.kernel("fill"), scene.buffer().part(0..4), scene.cl.command_buffer(&[0]));
            list.launch(kernel.args(&[&part, &1]), &[1]);
            list.finalise();
            (0..2).for_each(|_| drop(list.try_enqueue(&scene.cl, &[]).unwrap()));
            drop((scene.cl.program(SOURCE), scene.cl.user_event()));
        }
    });
}

#[test]
fn contexts_that_come_and_go_leave_the_process_as_it_was() {
    assert_heap_flat(450, 2048, || {
        || {
            let scene = Scene::default();
            scene.fill().run(&[1]);
            assert_eq!(scene.buffer().read()[0], 7);
        }
    });
}
