//! Each way in which the kernel fails ends in another try or in the right error.

use trefoil_tests::*;

use crate::{ADD, chain, simulate};

const WAIT_FAILED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

fn launch(kernel: &Kernel, waits: &[&Event]) -> ClResult<Event> {
    kernel.try_launch(Range { global: &[64], waits, ..Range::NONE })
}

#[test]
fn interrupted_calls_are_made_again() {
    for failure in ["*:EINTR:%2", "*:EAGAIN:%3"] {
        simulate(&[("FAIL", &failure), ("DELAY", &"5")], || {
            chain(&Cl::new().with_queue(CL_QUEUE_PROFILING_ENABLE), 40)
        });
    }
}

#[test]
fn a_submission_without_memory_is_tried_again() {
    simulate(&[("FAIL", &"CS:ENOMEM:%2")], || chain(&Cl::new(), 40));
}

#[test]
fn a_submission_that_never_finds_memory_fails_its_commands() {
    simulate(&[("FAIL", &"CS:ENOMEM:1+")], || {
        let cl = Cl::new();
        let event = launch(cl.kernel(ADD).args(&[&cl.zeros::<u32>(64), &1]), &[]).unwrap();
        assert_eq!((event.try_wait(), event.status()), (Err(WAIT_FAILED), CL_OUT_OF_RESOURCES));
    });
}

#[test]
fn a_full_device_refuses_a_buffer_until_another_is_released() {
    simulate(&[("MEMORY", &"128")], || {
        let cl = Cl::new();
        let filled = || {
            let buffer = cl.adopt_buffer::<u8>(create!(clCreateBuffer(cl.context(), 0, 30 << 20, null_mut()))?);
            let event = enqueue!(clEnqueueFillBuffer(cl.queue(), buffer.raw(), [7u32].as_ptr().cast(), 4, 0, 4))?;
            event.try_wait().map(|()| buffer).map_err(|_| event.status())
        };
        chain(&cl, 2);
        let mut buffers = Vec::new();
        let error = (0..20).find_map(|_| filled().map(|buffer| buffers.push(buffer)).err());
        assert_eq!(error, Some(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        buffers.pop().unwrap();
        filled().unwrap();
        chain(&cl, 2);
    });
}

/// From making a context to reading a result, with the error of the first step that fails.
fn first_result() -> ClResult<u32> {
    let device = devices()[0];
    let context = create!(clCreateContext(null(), 1, &device, None, null_mut()))?;
    let queue = create!(clCreateCommandQueue(context, device, 0));
    assert_ne!(queue, Err(CL_MEM_OBJECT_ALLOCATION_FAILURE), "a queue has no such error");
    let queue = queue?;
    let program = create!(clCreateProgramWithSource(context, 1, &mut ADD.as_ptr().cast(), &ADD.len()))?;
    check(call!(clBuildProgram(program, 0, null(), null(), None, null_mut())))?;
    let kernel = create!(clCreateKernel(program, c"add".as_ptr()))?;
    let mut word = 2u32;
    let host = (&raw mut word).cast();
    let buffer = create!(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, host))?;
    check(call!(clSetKernelArg(kernel, 0, size_of_val(&buffer), (&raw const buffer).cast())))?;
    check(call!(clSetKernelArg(kernel, 1, 4, host)))?;
    let launched = enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &1, null()))?;
    launched.try_wait().map_err(|_| launched.status())?;
    enqueue!(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host))?;
    Ok(word)
}

#[test]
fn memory_may_run_out_at_any_call() {
    let calls = ["GEM_CREATE", "GEM_VA", "GEM_MMAP", "MMAP", "CTX", "SYNCOBJ_CREATE"];
    let run = |call, first| {
        let output = simulate(&[("FAIL", &format!("{call}:ENOMEM:{first}+"))], || {
            let result = first_result();
            let errors = [CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE];
            assert!(result.map_or_else(|error| errors.contains(&error), |word| word == 4), "{result:?}");
            println!("result: {result:?}");
        });
        output.stdout.contains("result: Ok")
    };
    for successes in calls.map(|call| [1, 2, 3, 4, 5, 9].map(|first| run(call, first))) {
        assert!(!successes[0] && successes[5], "{successes:?}");
    }
}

/// Each mishap: a hang that resets the GPU, one that resets the queue, another process's, and killed waves.
const MISHAPS: [&str; 4] = ["hang", "timeout", "reset", "soft"];

#[test]
fn a_hang_or_a_reset_fails_its_batch_and_all_later_work() {
    for mishap in MISHAPS {
        simulate(&[("MISHAP", &format!("{mishap}:2"))], || {
            let cl = Cl::new();
            let (kernel, data) = (cl.kernel(ADD), cl.zeros::<u32>(64));
            let before = launch(kernel.args(&[&data, &1]), &[]).unwrap();
            before.wait();
            let struck = launch(&kernel, &[]).unwrap();
            assert_eq!((struck.try_wait(), struck.status()), (Err(WAIT_FAILED), CL_OUT_OF_RESOURCES));
            assert_eq!(before.status(), CL_COMPLETE);
            let later = launch(&kernel, &[]).and_then(|event| event.try_wait().map_err(|_| event.status()));
            assert_eq!(later, Err(CL_OUT_OF_RESOURCES));
            assert_eq!(create!(clCreateCommandQueue(cl.context(), cl.device(), 0)), Err(CL_OUT_OF_RESOURCES));
        });
    }
}

#[test]
fn a_struck_batch_fails_the_queue_that_waits_for_it() {
    for mishap in MISHAPS {
        simulate(&[("MISHAP", &format!("{mishap}:1"))], || {
            let cl = Cl::new();
            let (data, kernels) = (cl.zeros::<u32>(64), [cl.kernel(ADD), cl.with_queue(0).kernel(ADD)]);
            let struck = launch(kernels[0].args(&[&data, &1]), &[]).unwrap();
            let waiter = launch(kernels[1].args(&[&data, &1]), &[&struck]);
            assert!(waiter.and_then(|event| event.try_wait()).is_err());
        });
    }
}

#[test]
fn polling_an_event_ends_after_a_reset() {
    simulate(&[("MISHAP", &"hang:1")], || {
        let cl = Cl::new();
        let event = launch(cl.kernel(ADD).args(&[&cl.zeros::<u32>(64), &1]), &[]).unwrap();
        cl.flush();
        while event.status() > CL_COMPLETE {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert_eq!(event.status(), CL_OUT_OF_RESOURCES);
    });
}

#[test]
fn an_endless_kernel_ends_at_the_kernels_timeout() {
    simulate(&[("TIMEOUT", &"300")], || {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void f(volatile global uint *p) { while (*p == 0) {} }");
        let event = launch(kernel.args(&[&cl.zeros::<u32>(1)]), &[]).unwrap();
        assert_eq!((event.try_wait(), event.status()), (Err(WAIT_FAILED), CL_OUT_OF_RESOURCES));
    });
}
