//! Injected errors and resets, and what the simulator reports.

use libc::{ECANCELED, EINTR, ENODATA, ENOMEM, ETIME};

use crate::driver::*;
use crate::simulate;

#[test]
fn calls_fail_when_they_are_told_to() {
    for (when, failing) in [("4", &[4][..]), ("%3", &[3, 6]), ("5+", &[5, 6, 7])] {
        simulate(&[("FAIL", &format!("CS:EINTR:1,GEM_CREATE:ENOMEM:{when}"))], None, |gpu| {
            // Opening made two buffers.
            for number in 3..=7 {
                assert_eq!(gpu.create(1, GTT, 0).err(), failing.contains(&number).then_some(ENOMEM));
            }
            assert_eq!(gpu.submit_chunks(&[]), Err(EINTR));
        });
    }
}

#[test]
fn each_mishap_shows_as_it_does_in_linux() {
    const RESET: u64 = 1;
    const VRAM_LOST: u64 = 2;
    const GUILTY: u64 = 4;
    for (switch, flags, errno) in [
        (("MISHAP", "soft:2"), RESET, ENODATA),
        (("MISHAP", "timeout:2"), RESET, ETIME),
        (("MISHAP", "reset:2"), RESET | VRAM_LOST, ECANCELED),
        (("MISHAP", "hang:2"), RESET | VRAM_LOST | GUILTY, ECANCELED),
        (("TIMEOUT", "200"), RESET | VRAM_LOST | GUILTY, ECANCELED),
    ] {
        simulate(&[switch], None, |gpu| {
            let (syncobj, fence) = (gpu.syncobj(), gpu.buffer(GTT, 0, 0));
            gpu.data.put(0, &[7]);
            gpu.run(&[]);
            let packets = [gpu.set_up(), gpu.launch_at(Kernel::Endless, 0, 0)].concat();
            let job = gpu.submit(&packets, &[(5, vec![syncobj]), (2, vec![fence.handle, 0])]).unwrap();
            assert_eq!(gpu.wait_for(syncobj, 0, 0, i64::MAX), Ok(()), "a syncobj does not tell");
            assert!(gpu.finish(job).is_err());
            assert_eq!(gpu.ioctl(CTX, [4, gpu.context.into()]).unwrap()[0], flags);
            assert_eq!(gpu.submit(&[], &[]), Err(errno));
            assert_eq!(fence.word(0), if errno == ENODATA { 2 } else { 0 });
            assert_eq!(gpu.data.word(0), if flags & VRAM_LOST == 0 { 7 } else { 0 });
            gpu.context = gpu.new_context();
            gpu.run(&[]);
        });
    }
}

#[test]
fn packets_are_dumped_and_counted() {
    let printed = simulate(&[("DUMP", "-"), ("COUNTS", "-"), ("EXECUTE", "0")], None, |gpu| {
        let packets = [gpu.set_up(), gpu.launch(0, 1), gpu.launch(0, 2)].concat();
        assert_eq!(padded(&packets).len(), 72);
        gpu.run(&packets);
        assert_eq!(gpu.data.word(1), 0);
    });
    let Some(printed) = printed else { return };
    let lines: Vec<_> = printed.lines().map(str::trim).collect();
    let dumped = ["COMPUTE_PGM_RSRC2 = 0x8", "DISPATCH_DIRECT 0x1 0x1 0x1 0x8045"];
    for line in
        dumped.into_iter().chain(["CS 1", "ioctls 13", "submissions 1", "dwords 72", "dispatches 2", "buffers 3"])
    {
        assert!(lines.contains(&line), "{line} is not in {printed}");
    }
}
