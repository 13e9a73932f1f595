//! When memory and threads are given back, and what a forked child may do.

use std::ffi::c_void;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use trefoil_tests::*;

use crate::{ADD, Commands};

#[test]
fn an_application_that_never_waits_is_held_back() {
    // Unchecked, the writes alone would take 1.2 GiB.
    assert_flat(6000, 100 << 10, || {
        let cl = Cl::new();
        let (buffer, kernel, data) = (cl.zeros::<u32>(50_000), cl.kernel(ADD), vec![1; 50_000].leak());
        kernel.args(&[&buffer, &1]);
        move || {
            cl.start_write(&buffer, 0, data, &[]);
            kernel.run(&[64]);
        }
    });
}

#[test]
fn buffers_events_and_maps_leave_nothing_behind() {
    assert_flat(9000, 1024, || {
        let cl = Cl::new();
        move || {
            let (buffer, gate) =
                (cl.adopt_buffer(create!(clCreateBuffer(cl.context(), 0, 4096, null_mut())).unwrap()), cl.user_event());
            let filled = cl.start_fill(&buffer.part(32..1024), 0, 32, &[7], &[&gate]);
            gate.set_status(CL_COMPLETE);
            let mapped = cl.map(&buffer, CL_MAP_READ, 32, 1, &[&filled]);
            assert_eq!(mapped[0], 7);
            cl.unmap(&buffer, mapped);
        }
    });
}

#[test]
fn a_released_queue_finishes_its_work_and_ends_its_thread() {
    in_child(&[], || {
        let cl = Cl::new();
        let buffer = cl.zeros::<u32>(100);
        let fill = |index| cl.with_queue(0).start_fill(&buffer, index, 1, &[1], &[&cl.marker(&[])]);
        let driver_threads = || {
            let names = std::fs::read_dir("/proc/self/task").unwrap().flatten();
            let names = names.filter_map(|task| std::fs::read_to_string(task.path().join("comm")).ok());
            names.filter(|name| name.starts_with("trefoil-queue")).count()
        };
        (0..98).for_each(|index| drop(fill(index)));
        // Out of order, a command and a barrier that stood aside must not keep their queue.
        for index in 98..100 {
            let (queue, gate) = (cl.with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), cl.user_event());
            let filled = queue.start_fill(&buffer, index, 1, &[1], &[&gate]);
            if index == 99 {
                enqueue!(clEnqueueBarrierWithWaitList(queue.queue())).unwrap();
            }
            gate.set_status(CL_COMPLETE);
            filled.wait();
        }
        let deadline = Instant::now() + Duration::from_secs(30);
        // A thread has its name only once it has started, so the count alone may be low too early.
        while buffer.read() != [1; 100] || driver_threads() > 1 {
            assert!(Instant::now() < deadline, "{} threads are left, and {:?}", driver_threads(), buffer.read());
            std::thread::sleep(Duration::from_millis(5));
        }
    });
}

#[test]
fn a_buffer_is_destroyed_after_its_last_command() {
    extern "C" fn destroyed(_: cl_mem, sender: *mut c_void) {
        // SAFETY: the test gave up this box, and the callback runs once.
        unsafe { Box::from_raw(sender.cast::<Sender<()>>()) }.send(()).unwrap();
    }
    let cl = Cl::new();
    let (gate, buffer, mut read) = (cl.user_event(), cl.buffer(&[3u32]), [0]);
    let (sender, receiver) = mpsc::channel::<()>();
    let sender = Box::into_raw(Box::new(sender)).cast();
    check(call!(clSetMemObjectDestructorCallback(buffer.raw(), Some(destroyed), sender))).unwrap();
    cl.start_read(&buffer, 0, &mut read, &[&gate]);
    drop(buffer);
    assert!(receiver.recv_timeout(Duration::from_millis(20)).is_err());
    gate.set_status(CL_COMPLETE);
    receiver.recv_timeout(Duration::from_secs(30)).unwrap();
    assert_eq!(read, [3]);
}

#[test]
fn an_exit_amid_the_drivers_own_work_is_clean() {
    in_child(&[], || {
        let device = devices()[0];
        create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
    });
    for _ in 0..3 {
        in_child(&[("TREFOIL_AS_DISCRETE", &"1")], || {
            let cl = Cl::new();
            let (buffer, kernel) = (cl.zeros::<u32>(1 << 20), cl.kernel(ADD));
            kernel.args(&[&buffer, &1]).run(&[1 << 20]);
            cl.finish();
            cl.start_write(&buffer, 0, vec![1; 1 << 20].leak(), &[]);
            (0..20).for_each(|_| kernel.run(&[1 << 20]));
        });
    }
}

#[test]
fn an_exit_from_a_thread_that_never_used_the_driver_is_clean() {
    for delay in [1, 3, 5, 7, 9] {
        in_child(&[], || {
            let (sender, made) = mpsc::channel();
            std::thread::spawn(move || {
                let device = devices()[0];
                create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
                sender.send(()).unwrap();
                std::thread::sleep(Duration::MAX);
            });
            made.recv().unwrap();
            std::thread::sleep(Duration::from_millis(delay));
        });
    }
}

#[test]
fn a_forked_child_gets_errors_and_its_parent_goes_on() {
    in_child(&[], || {
        let cl = Cl::new();
        let (gate, buffer) = (cl.user_event(), cl.zeros::<u32>(4));
        cl.finish();
        cl.start_fill(&buffer, 0, 4, &[9], &[&gate]);
        let mut ended = -1;
        // SAFETY: the child makes one call of the driver and exits.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(i32::from(call!(clFinish(cl.queue())) != CL_OUT_OF_RESOURCES)),
                child => libc::waitpid(child, &mut ended, 0),
            }
        };
        gate.set_status(CL_COMPLETE);
        assert_eq!((ended, buffer.read()), (0, vec![9; 4]));
    });
}
