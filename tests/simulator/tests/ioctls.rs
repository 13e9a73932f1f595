//! What Linux accepts and refuses.

use std::os::unix::fs::{FileTypeExt, MetadataExt};

use libc::{EACCES, EFAULT, EINVAL, ENOENT, ENOMEM, EPERM, ETIME};

use crate::driver::*;
use crate::simulate;

#[test]
fn the_node_is_a_character_device_with_entries_in_sysfs() {
    for (chip, id, family) in
        [("gfx11", 0x744c, 145), ("gfx12", 0x7550, 152), ("gfx1103", 0x15bf, 148), ("gfx10", 0x73bf, 143)]
    {
        simulate(&[("CHIP", chip)], None, |gpu| {
            let status = gpu.node().try_clone().unwrap().metadata().unwrap();
            assert!(status.file_type().is_char_device() && status.rdev() == libc::makedev(226, 128));
            let device = std::fs::canonicalize("/sys/class/drm/renderD128/device").unwrap();
            assert!(device.starts_with("/sys/devices"));
            assert_eq!(std::fs::read_to_string(device.join("device")).unwrap(), format!("{id:#x}\n"));
            let answer = gpu.query(0x16, 0);
            assert_eq!((answer[0] as u32, answer[2] as u32), (id, family));
        });
    }
}

#[test]
fn bad_switches_and_unknown_calls_are_faults() {
    simulate(&[("CHIP", "gfx9")], Some("AMDGPU_SIM_CHIP is \"gfx9\""), |_| ());
    simulate(&[("FAIL", "CS:EINTR:0")], Some("AMDGPU_SIM_FAIL"), |_| ());
    simulate(&[("FAIL", "SC:EINTR:1")], Some("AMDGPU_SIM_FAIL"), |_| ());
    simulate(&[], Some("is not simulated"), |gpu| assert!(gpu.ioctl(0x55, [0, 0]).is_err()));
    simulate(&[("CHIP", "gfx10")], Some("cannot run jobs"), |gpu| gpu.run(&[]));
}

#[test]
fn buffers_are_checked() {
    simulate(&[("MEMORY", "16")], None, |gpu| {
        assert_eq!(gpu.create(0, VRAM, 0), Err(EINVAL));
        assert_eq!(gpu.create(1, 0x80, 0), Err(EINVAL));
        assert_eq!(gpu.create(1, VRAM, 1 << 13), Err(EINVAL));
        assert_eq!(gpu.create(16 << 20, VRAM, 0), Err(ENOMEM));
        // The second spills into GTT.
        let [first, _] = [(); 2].map(|()| gpu.create(10 << 20, VRAM, 0).unwrap());
        assert_eq!(gpu.create(10 << 20, VRAM, 0), Err(ENOMEM));
        gpu.ioctl(GEM_CLOSE, [first.into()]).unwrap();
        assert_eq!(gpu.ioctl(GEM_CLOSE, [first.into()]), Err(EINVAL));
        assert_eq!(gpu.ioctl(GEM_MMAP, [first.into()]), Err(ENOENT));
        assert_eq!(gpu.create(10 << 20, VRAM, 2), Ok(first));
        assert_eq!(gpu.ioctl(GEM_MMAP, [first.into()]), Err(EPERM));

        let [offset] = gpu.ioctl(GEM_MMAP, [gpu.data.handle.into()]).unwrap();
        assert!(gpu.mmap(offset, 8192).is_none() && gpu.mmap(offset + (1 << 30), 4096).is_none());
        gpu.data.put(0, &[7]);
        gpu.ioctl(GEM_CLOSE, [gpu.data.handle.into()]).unwrap();
        assert_eq!(gpu.data.word(0), 7, "a mapping outlives the handle");
    });
}

#[test]
fn user_memory_is_checked_and_reached() {
    #[repr(align(4096))]
    struct Page([u32; 1024]);
    simulate(&[], None, |gpu| {
        let mut page = Box::new(Page([5; 1024]));
        let address = page.0.as_mut_ptr() as u64;
        assert_eq!(gpu.ioctl(GEM_USERPTR, [address + 4, 4096, 8]), Err(EINVAL));
        assert_eq!(gpu.ioctl(GEM_USERPTR, [address, 4096, 0]), Err(EACCES));
        assert_eq!(gpu.ioctl(GEM_USERPTR, [4096, 4096, 12]), Err(EFAULT));
        let entry = [(gpu.ioctl(GEM_USERPTR, [address, 4096, 12]).unwrap()[2] >> 32) as u32, 0];
        gpu.map(1, entry[0], READ | WRITE, address, 4096).unwrap();
        let list = (6, [&[!0, !0, 1, 8][..], &halves(entry.as_ptr() as u64)].concat());
        let packets = [gpu.set_up(), gpu.launch_at(Kernel::Vector, address, address + 4)].concat();
        let job = gpu.submit(&packets, &[list]).unwrap();
        gpu.finish(job).unwrap();
        assert_eq!(page.0[..3], [5, 6, 5]);
    });
}

#[test]
fn addresses_are_checked() {
    simulate(&[], None, |gpu| {
        let handle = gpu.create(8192, GTT, 0).unwrap();
        for (address, size, flags) in [
            (0xf000, 4096, READ),
            (1 << 47, 4096, READ),
            (0xffff_ffff_ffc0_0000, 4096, READ),
            (0x10_0800, 4096, READ),
            (0x10_0000, 100, READ),
            (0x10_0000, 0, READ),
            (0x10_0000, 3 * 4096, READ),
            (0x10_0000, 4096, 1 << 10),
            (gpu.data.address - 4096, 8192, READ),
        ] {
            assert_eq!(gpu.map(1, handle, flags, address, size), Err(EINVAL), "{address:#x}, {size}");
        }
        assert_eq!(gpu.map(1, 99, READ, 0x10_0000, 4096), Err(ENOENT));
        assert_eq!(gpu.map(5, handle, READ, 0x10_0000, 4096), Err(EINVAL));
        gpu.map(1, handle, READ, 0x10_0000, 8192).unwrap();
        assert_eq!(gpu.map(2, handle, 0, 0x10_1000, 4096), Err(ENOENT));
        // Clearing the first page leaves a mapping that starts at the second.
        gpu.map(3, 0, 0, 0x10_0000, 4096).unwrap();
        assert_eq!(gpu.map(2, handle, 0, 0x10_1000, 4096), Ok(()));
    });
}

#[test]
fn submissions_are_checked() {
    simulate(&[], None, |gpu| {
        let (_, ib) = gpu.ib(&padded(&[]));
        let changed = |index: usize, value| {
            let mut ib = ib.clone();
            ib.1[index] = value;
            vec![ib]
        };
        let with = |chunks: &[Chunk]| [std::slice::from_ref(&ib), chunks].concat();
        let syncobj = gpu.syncobj();
        let unknown = [99u32, 0];
        for (index, (chunks, errno)) in [
            (vec![], EINVAL),
            (vec![(5, vec![syncobj])], EINVAL),
            (vec![(1, ib.1[..7].to_vec())], EINVAL),
            (vec![ib.clone(); 126], EINVAL),
            (changed(4, 4 << 20), EINVAL),
            (changed(5, 10), EINVAL),
            (changed(6, 1), EINVAL),
            (changed(7, 4), EINVAL),
            (with(&[(11, vec![0])]), EINVAL),
            (with(&[(2, vec![gpu.data.handle, 0])]), EINVAL),
            (with(&[(3, vec![1, 0, 0, gpu.context, 1, 0])]), EINVAL),
            (with(&[(4, vec![syncobj])]), EINVAL),
            (with(&[(4, vec![99])]), ENOENT),
            (with(&[(5, vec![99])]), EINVAL),
            (with(&[(5, vec![syncobj]), (9, vec![syncobj, 0, 1, 0])]), EINVAL),
            (with(&[(6, vec![0, 0, 1, 8, 16, 0])]), EFAULT),
            (with(&[(6, [&[0, 0, 1, 8][..], &halves(unknown.as_ptr() as u64)].concat())]), ENOENT),
            (with(&[(8, vec![syncobj, 0, 1, 0])]), EINVAL),
        ]
        .into_iter()
        .enumerate()
        {
            assert_eq!(gpu.submit_chunks(&chunks), Err(errno), "case {index}");
        }
        // The array holds pointers to chunks, not chunks.
        let chunk = [pair(1, 8), ib.1.as_ptr() as u64];
        assert_eq!(gpu.ioctl(CS, [gpu.context.into(), 1, chunk.as_ptr() as u64]), Err(EFAULT));
        assert_eq!(gpu.submit_chunks(&with(&[])), Ok(1));
        assert_eq!(gpu.finish(2), Err(EINVAL));
        gpu.context += 1;
        assert_eq!(gpu.submit_chunks(&with(&[])), Err(EINVAL));
    });
}

#[test]
fn a_job_runs_beside_the_host_and_holds_up_those_that_wait_for_it() {
    simulate(&[], None, |gpu| {
        let (first, second, fence) = (gpu.syncobj(), gpu.syncobj(), gpu.buffer(GTT, 0, 0));
        assert_eq!(gpu.wait_for(first, 1, 0, 0), Err(EINVAL));
        assert_eq!(gpu.wait_for(first, 1, 2, 0), Err(ETIME));
        let gate = poll(gpu.at(9));
        gpu.submit(&[gate, gpu.set_up(), gpu.launch(0, 1)].concat(), &[(9, vec![first, 0, 3, 0])]).unwrap();
        gpu.context = gpu.new_context();
        let chunks = [(8, vec![first, 0, 2, 0]), (9, vec![second, 0, 5, 0]), (2, vec![fence.handle, 8])];
        gpu.submit(&[gpu.set_up(), gpu.launch(1, 2)].concat(), &chunks).unwrap();

        let value = |flags| {
            let mut value = 9u64;
            gpu.ioctl(SYNCOBJ_QUERY, [&raw const second as u64, &raw mut value as u64, pair(1, flags)]).unwrap();
            value
        };
        // Deadlines are absolute, so this one is long past.
        assert_eq!(gpu.wait_for(second, 5, 0, 1_000_000), Err(ETIME));
        assert_eq!((value(0), value(1), fence.word(2), gpu.data.word(2)), (0, 5, 0, 0));
        gpu.data.put(9, &[1]);
        gpu.wait_for(second, 5, 0, i64::MAX).unwrap();
        assert_eq!((value(0), fence.word(2), gpu.data.word(2)), (5, 1, 2));
    });
}
