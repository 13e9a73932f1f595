//! Packets, registers and addresses.

use crate::driver::*;
use crate::{faults, passes, run_on, simulate};

#[test]
fn kernels_copies_and_timestamps_give_their_results() {
    for chip in ["gfx11", "gfx12", "gfx1103", "gfx1150"] {
        simulate(&[("CHIP", chip)], None, |gpu| {
            let barrier = [wait(), flush(ALL_CACHES)].concat();
            let fill = packet(0x50, &[&[0x4030_0000, 40, 0][..], &halves(gpu.at(0)), &[8]].concat());
            let scalar = gpu.launch_at(Kernel::Scalar, gpu.at(2), gpu.at(3));
            let steps =
                [gpu.set_up(), fill, gpu.launch(1, 2), scalar, copy(gpu.at(2), gpu.at(4), 8), release(3, gpu.at(6), 0)];
            let before = gpu.query(0x05, 0)[0];
            gpu.run(&steps.join(&barrier[..]));
            assert_eq!([0, 1, 2, 3, 4, 5].map(|index| gpu.data.word(index)), [40, 40, 41, 42, 41, 42]);
            assert!((before..=gpu.query(0x05, 0)[0]).contains(&pair(gpu.data.word(6), gpu.data.word(7))));
        });
    }
}

#[test]
fn malformed_packets_are_faults() {
    faults("not the header of a type 3", |_| vec![vec![0x8000_0000]]);
    faults("the opcode 0x2d is unknown", |_| vec![packet(0x2d, &[3, 2])]);
    faults("predicated", |_| vec![vec![0xc000_4601, 0x407]]);
    faults("and the IB only", |_| vec![vec![0xc040_1000]]);
    faults("its body has 6 dwords, and needs 7", |_| vec![packet(0x58, &[0, !0, 0xff, 0, 0, 10])]);
    faults("its body has 5 dwords, and needs 4", |_| vec![packet(0x15, &[1; 5])]);
    faults("the bits 0x80000 of dword 7", |_| vec![flush(1 << 19)]);
    faults("not CS_PARTIAL_FLUSH", |_| vec![packet(0x46, &[0x7])]);
    faults("not a multiple of 8", |gpu| vec![release(3, gpu.at(1), 0)]);
    faults("overlap", |gpu| vec![copy(gpu.at(0), gpu.at(1), 8)]);
    faults("the limit is 32767", |gpu| vec![copy(gpu.at(0), gpu.code.address, 32768)]);
    faults("the register 0xb020 is unknown", |_| vec![set(0xb020, &[0])]);
    faults("COMPUTE_PGM_HI = 0x100 sets the reserved bits", |_| vec![set(0xb834, &[0x100])]);
    run_on("gfx11", Some("the register 0xb88c is unknown"), |_| vec![set(0xb88c, &[0])]);
    run_on("gfx11", Some("only gfx12"), |_| vec![packet(0xba, &[0x215, 0])]);
}

#[test]
fn an_ib_is_padded_executable_and_left_alone() {
    let submit = |gpu: &mut Gpu, ib| gpu.finish(gpu.submit_chunks(&[ib]).unwrap()).unwrap();
    simulate(&[], Some("multiples of 32"), |gpu| {
        let (_, ib) = gpu.ib(&wait());
        submit(gpu, ib);
    });
    simulate(&[], Some("is not executable"), |gpu| {
        let (_, mut ib) = gpu.ib(&padded(&[]));
        ib.1[2..4].copy_from_slice(&halves(gpu.data.address));
        submit(gpu, ib);
    });
    simulate(&[], Some("changed before its job ended"), |gpu| {
        let (buffer, ib) = gpu.ib(&padded(&poll(gpu.at(0))));
        let job = gpu.submit_chunks(&[ib]).unwrap();
        buffer.put(7, &[0]);
        gpu.data.put(0, &[1]);
        gpu.finish(job).unwrap();
    });
}

#[test]
fn a_dispatch_needs_every_register_in_its_own_submission() {
    let names = ["NUM_THREAD_X", "PGM_RSRC1", "PGM_RSRC3", "RESOURCE_LIMITS", "STATIC_THREAD_MGMT_SE0"];
    for (left_out, name) in names.into_iter().enumerate() {
        simulate(&[], Some(&format!("COMPUTE_{name} has not been set")), |gpu| {
            gpu.run(&[gpu.set_up(), gpu.launch(0, 1)].concat());
            let mut registers = gpu.registers();
            registers.remove(left_out);
            gpu.run(&[flush(ALL_CACHES), registers.concat(), gpu.launch(0, 1)].concat());
        });
    }
    faults("COMPUTE_PGM_LO has not been set", |_| vec![set(0xb900, &[0; 4]), dispatch()]);
    faults("COMPUTE_START_X has not been set", |_| vec![packet(0x15, &[1, 1, 1, 0x8041])]);
    faults("COMPUTE_USER_DATA_4 has not been set", |gpu| vec![set(0xb84c, &[5 << 1]), gpu.launch(0, 1)]);
    faults("0xdeaddeaddeaddead is not mapped", |gpu| {
        vec![gpu.launch(0, 1)[..4].to_vec(), set(0xb908, &halves(gpu.at(1))), dispatch()]
    });
}

#[test]
fn a_dispatch_fits_the_hardware() {
    let with = |register, values: &'static [u32]| move |gpu: &mut Gpu| vec![set(register, values), gpu.launch(0, 1)];
    faults("between 1 and 1024 threads", with(0xb81c, &[33, 32, 1]));
    faults("between 1 and 1024 threads", with(0xb81c, &[1, 0, 1]));
    faults("66048 bytes of LDS", with(0xb84c, &[129 << 15 | 8]));
    faults("17 user registers", with(0xb84c, &[17 << 1]));
    faults("264 vector registers", with(0xb848, &[32]));
    faults("bytes are prefetched", with(0xb8a0, &[33 << 4]));
    faults("fetched ahead", |gpu| {
        // Half of the page's last 256 bytes are s_nop, and then comes s_endpgm.
        gpu.code.put(960, &[&[0xbf80_0000; 32][..], &[0xbfb0_0000]].concat());
        gpu.code.address += 4 * 960;
        vec![gpu.launch(0, 1)]
    });
    faults("no compute unit", |gpu| {
        vec![set(0xb858, &[0; 2]), set(0xb864, &[0; 2]), set(0xb8ac, &[0; 2]), gpu.launch(0, 1)]
    });
    // 32 waves of 192 registers fit a WGP's four SIMDs, but not a CU's two.
    let large =
        |mode: u32| move |gpu: &mut Gpu| vec![set(0xb81c, &[1024]), set(0xb848, &[mode << 29 | 23]), gpu.launch(0, 1)];
    passes(large(1));
    faults("a group needs 3072 vector registers", large(0));
}

/// Sets up a scratch ring in the data's page.
pub fn scratch(gpu: &Gpu, waves: u32, units: u32) -> Vec<u32> {
    let base = halves(gpu.data.address >> 8);
    [set(0xb84c, &[4 << 1 | 1]), set(0xb840, &base), set(0xb860, &[units << 12 | waves])].concat()
}

#[test]
fn the_scratch_ring_is_there_for_every_engine() {
    passes(|gpu| vec![scratch(gpu, 2, 1), gpu.launch(0, 1)]);
    faults("the scratch ring of", |gpu| vec![scratch(gpu, 5, 1), gpu.launch(0, 1)]);
    faults("a ring of 0 waves", |gpu| vec![scratch(gpu, 0, 1), gpu.launch(0, 1)]);
    faults("SCRATCH_BASE_LO has not been set", |gpu| vec![set(0xb84c, &[4 << 1 | 1]), gpu.launch(0, 1)]);
}

#[test]
fn memory_is_mapped_resident_and_permitted() {
    let reading = |gpu: &Gpu, address| vec![gpu.launch_at(Kernel::Vector, address, gpu.at(0))];
    faults("is not mapped", |gpu| vec![gpu.launch(1024, 0)]);
    faults("is not mapped", |gpu| vec![copy(gpu.at(1000), gpu.at(0), 100)]);
    faults("is not mapped", |gpu| reading(gpu, gpu.at(1) ^ 1 << 50));
    faults("past the end of their mapping", |gpu| reading(gpu, gpu.at(1023) + 2));
    faults("is not writable", |gpu| vec![gpu.launch_at(Kernel::Vector, gpu.at(0), gpu.code.address + 4000)]);
    faults("is not resident", |gpu| {
        let unlisted = gpu.buffer(VRAM, 0, READ);
        reading(gpu, unlisted.address)
    });
    faults("is not mapped", |gpu| {
        let closed = gpu.buffer(VRAM, ALWAYS_VALID, READ);
        gpu.ioctl(GEM_CLOSE, [closed.handle.into()]).unwrap();
        reading(gpu, closed.address)
    });
    faults("is not executable", |gpu| {
        gpu.code = gpu.data;
        vec![gpu.launch(0, 1)]
    });
}
