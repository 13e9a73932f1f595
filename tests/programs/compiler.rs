//! The compiler's process: whatever happens to it, the application lives on.

use std::time::{Duration, Instant};
use std::{fs, thread};

use trefoil_tests::*;

use crate::support::*;

const ONE_ITEM: Range<'_> = Range { global: &[1], ..Range::NONE };

/// The compilers of this child. They inherit its scratch folder's name, which no other test has.
fn compilers(scratch: &Scratch) -> Vec<i32> {
    let mark = format!("={}\0", scratch.path.display());
    let own = |entry: fs::DirEntry| {
        let read = |name| Some(String::from_utf8_lossy(&fs::read(entry.path().join(name)).ok()?).into_owned());
        let is_own = read("comm")?.starts_with("trefoil-compile") && read("environ")?.contains(&mark);
        entry.file_name().to_str()?.parse().ok().filter(|_| is_own)
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(own).collect()
}

fn signal_compiler(scratch: &Scratch, signal: i32) -> i32 {
    let [compiler] = compilers(scratch)[..] else { panic!("there is not just one compiler") };
    // SAFETY: `kill` takes plain numbers.
    assert_eq!(unsafe { libc::kill(compiler, signal) }, 0);
    // Until one thread has taken the signal, the others run on.
    let is_stopped = |task: fs::DirEntry| fs::read_to_string(task.path().join("stat")).unwrap().contains(") T ");
    if signal == libc::SIGSTOP {
        wait_until(|| fs::read_dir(format!("/proc/{compiler}/task")).unwrap().flatten().all(is_stopped));
    }
    compiler
}

/// Whether a thread of this name is inside `recvfrom`.
fn is_waiting_for_compiler(name: &str) -> bool {
    fs::read_dir("/proc/self/task").unwrap().flatten().any(|task| {
        let read = |file| fs::read_to_string(task.path().join(file)).unwrap_or_default();
        read("comm").trim_end() == name && read("syscall").starts_with(&format!("{} ", libc::SYS_recvfrom))
    })
}

fn wait_until_none_runs(scratch: &Scratch) {
    wait_until(|| compilers(scratch).is_empty());
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain");
        thread::sleep(Duration::from_millis(200));
    }
}

#[test]
fn a_killed_compiler_is_replaced() {
    let scratch = Scratch::new();
    let report = scratch.child(|| {
        assert_eq!(result(storing(1), ""), 1);
        signal_compiler(&scratch, libc::SIGKILL);
        assert_eq!(result(storing(2), ""), 2);
    });
    assert_eq!(report.compilers_started(), 2);
}

#[test]
fn a_crash_fails_one_build() {
    let failure = Cl::new().try_build("#pragma clang __debug crash", "").unwrap_err();
    assert!(failure.code == CL_BUILD_PROGRAM_FAILURE && failure.log.contains("ended unexpectedly"), "{failure:?}");
    assert_eq!(result(storing(77), ""), 77);
}

#[test]
fn a_hung_compiler_fails_the_build_at_the_limit() {
    let scratch = Scratch::new();
    scratch.child_with(&[("TREFOIL_BUILD_TIMEOUT", &"5")], || {
        let cl = Cl::new();
        cl.build(storing(1), "");
        signal_compiler(&scratch, libc::SIGSTOP);
        let failure = cl.try_build(storing(2), "").unwrap_err();
        assert!(failure.code == CL_BUILD_PROGRAM_FAILURE && failure.log.contains("limit of 5 s"), "{failure:?}");
        wait_until_none_runs(&scratch);
        assert_eq!(result(storing(2), ""), 2);
    });
}

#[test]
fn a_first_launch_is_compiled_beside_other_builds_and_launches() {
    let scratch = Scratch::new();
    scratch.child(|| {
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global int *to, global int *from, int n) { *to += *from * n; }");
        let (sum, copy) = (cl.zeros::<i32>(1), cl.zeros::<i32>(1));
        let stopped = signal_compiler(&scratch, libc::SIGSTOP);
        let first = kernel.args(&[&sum, &cl.buffer(&[6]), &7]).launch(ONE_ITEM);
        kernel.args(&[&sum, &sum, &0]);
        call!(clEnqueueCopyBuffer(cl.queue(), sum.raw(), copy.raw(), 0, 0, 4, 0, null(), null_mut()));

        // Whoever comes first gets the stopped compiler.
        wait_until(|| is_waiting_for_compiler("trefoil-launch"));
        assert_eq!((result(storing(2), ""), first.status()), (2, CL_QUEUED as cl_int));
        // SAFETY: `kill` takes plain numbers.
        unsafe { libc::kill(stopped, libc::SIGCONT) };
        assert_eq!(copy.read(), [42]);
    });
}

#[test]
fn a_first_launch_that_cannot_be_compiled_fails_what_follows_it() {
    let scratch = Scratch::new();
    scratch.child_with(&[("TREFOIL_BUILD_TIMEOUT", &"5"), ("TREFOIL_SPECIALIZE", &"0")], || {
        let cl = Cl::new();
        let program = cl.build(storing(5) + "kernel void stuck(global int *out) { *out = 6; }", "");
        assert_eq!(result_of(&cl, &program), 5);
        signal_compiler(&scratch, libc::SIGSTOP);
        let (out, mut seen) = (cl.zeros::<i32>(1), 0);
        let events = ["stuck", "k"].map(|name| program.kernel(name).args(&[&out]).launch(ONE_ITEM));
        let target = (&raw mut seen).cast();
        let read = call!(clEnqueueReadBuffer(cl.queue(), out.raw(), CL_TRUE, 0, 4, target, 0, null(), null_mut()));
        assert!(read == CL_OUT_OF_RESOURCES && cl.last_reason().contains("`stuck` cannot be compiled"));
        assert_eq!((events.map(|event| event.status()), out.read()[0]), ([CL_OUT_OF_RESOURCES; 2], 0));
        program.kernel("stuck").args(&[&out]).run(&[1]);
        assert_eq!(out.read(), [6]);
    });
}

#[test]
fn a_first_launch_that_fails_after_waiting_for_an_event_fails_what_follows_it() {
    let scratch = Scratch::new();
    scratch.child_with(&[("TREFOIL_BUILD_TIMEOUT", &"5"), ("TREFOIL_SPECIALIZE", &"0")], || {
        let cl = Cl::new();
        let (kernel, out, gate) = (cl.kernel(storing(7)), cl.zeros::<i32>(1), cl.user_event());
        signal_compiler(&scratch, libc::SIGSTOP);
        let (kernel, one) = (kernel.args(&[&out]), 1);
        call!(clEnqueueNDRangeKernel(cl.queue(), kernel.raw(), 1, null(), &one, null(), 1, &gate.raw(), null_mut()));
        let data = std::ptr::from_ref(&3).cast();
        let write = enqueue!(clEnqueueWriteBuffer(cl.queue(), out.raw(), CL_FALSE, 0, 4, data), &[]).unwrap();
        gate.set_status(CL_COMPLETE);
        wait_until(|| write.status() <= CL_COMPLETE);
        assert_eq!(write.status(), CL_OUT_OF_RESOURCES);
        assert_eq!((call!(clFinish(cl.queue())), out.read()[0]), (CL_OUT_OF_RESOURCES, 0));
    });
}

#[test]
fn an_idle_compiler_exits_and_so_does_one_whose_application_has() {
    let scratch = Scratch::new();
    scratch.child(|| {
        assert_eq!(result(storing(1), ""), 1);
        wait_until_none_runs(&scratch);
        assert_eq!(result(storing(2), ""), 2);
    });
    wait_until_none_runs(&scratch);
}

#[test]
fn the_application_has_no_child_to_wait_for() {
    let scratch = Scratch::new();
    for handling in [libc::SIG_DFL, libc::SIG_IGN] {
        scratch.child_with(&[("TREFOIL_CACHE_SIZE", &"0")], || {
            // SAFETY: neither is a function, and the status may be NULL.
            let waited = unsafe {
                libc::signal(libc::SIGCHLD, handling);
                assert_eq!(result(storing(1), ""), 1);
                libc::waitpid(-1, null_mut(), libc::WNOHANG)
            };
            assert_eq!((waited, compilers(&scratch).len()), (-1, 1));
        });
    }
}

#[test]
fn closed_standard_streams_do_not_become_the_compilers_socket() {
    let scratch = Scratch::new();
    scratch.child(|| {
        let cl = Cl::new();
        call!(clUnloadPlatformCompiler(platform()));
        // SAFETY: nothing in this child owns these descriptors. The driver's reports go on being written to one.
        assert_eq!(unsafe { [libc::close(0), libc::close(2)] }, [0, 0]);
        for value in 0..2 {
            assert_eq!(result_of(&cl, &cl.build(storing(value), "")), value);
        }
    });
}
