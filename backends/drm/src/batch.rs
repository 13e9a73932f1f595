//! Turns one batch's commands into packets. They gather in plain memory, so recording cannot fail, and go to the
//! device at once, when their size and their need for scratch are known.

use smallvec::SmallVec;
use trefoil_pipe::HostRange;
use trefoil_protocol::amdgpu;

use crate::abi;
use crate::chip::Generation;
use crate::pipeline::Program;
use crate::pm4::{Caches, MAX_DMA_BYTES, Packets, Source, halves, register};
use crate::scratch::Scratch;

/// An indirect buffer starts at a multiple of 256 bytes, is a multiple of 8 words long, and has under 2^20 words.
pub(crate) const START_BYTES: usize = 256;
const LENGTH_WORDS: usize = 8;
const FULL_WORDS: usize = (1 << 20) - 1024;
const INPUT_ALIGN: usize = 16;
/// So many work-items go to one shader engine before the next gets any.
const INTERLEAVE: u32 = 64;

pub(crate) struct Batch {
    generation: Generation,
    packets: Packets,
    preamble: Preamble,
    /// Where each indirect buffer but the first starts.
    cuts: Vec<usize>,
    /// Launch blocks, and room for timestamps.
    data: Vec<u8>,
    /// The words at which the packets hold an offset into the data, which has to become an address.
    references: Vec<usize>,
    /// The offsets of the timestamps.
    pub(crate) timestamps: Vec<u64>,
    pub(crate) scratch_bytes_per_wave: u32,
    program: Option<Program>,
    since_barrier: Work,
    /// What has to be emptied before the next kernel.
    stale: Option<Caches>,
    /// L2 may hold what kernels wrote before a barrier.
    is_l2_ahead: bool,
}

#[derive(Clone, Copy, Default)]
struct Work {
    kernels: bool,
    copies: bool,
}

/// The packets with which each batch starts: their length, and where they describe the scratch ring.
struct Preamble {
    words: usize,
    scratch_address: usize,
    scratch_shape: usize,
}

impl Preamble {
    /// Other processes use the ring between two batches, so each sets every register that a dispatch reads.
    fn write(packets: &mut Packets, generation: Generation, engines: u32) -> Self {
        let units = |engine| if engine < engines { u32::MAX } else { 0 };
        packets.set(register::START_X, [0; 3]);
        packets.set(register::STATIC_THREAD_MGMT_SE0, [0, 1].map(units));
        packets.set(register::STATIC_THREAD_MGMT_SE2, [2, 3].map(units));
        packets.set(register::STATIC_THREAD_MGMT_SE4, [4, 5, 6, 7].map(units));
        if generation == Generation::Gfx12 {
            packets.set(register::STATIC_THREAD_MGMT_SE8, [units(8)]);
            packets.set(register::PERFCOUNT_ENABLE, [0]);
            packets.set(register::DISPATCH_PKT_ADDR_LO, [0; 2]);
        }
        packets.set(register::USER_ACCUM_0, [0; 4]);
        packets.set(register::DISPATCH_INTERLEAVE, [INTERLEAVE]);
        packets.set(register::DISPATCH_TUNNEL, [0]);
        packets.set(register::USER_DATA_0, [0; 16]);
        let scratch_address = packets.set(register::DISPATCH_SCRATCH_BASE_LO, [0; 2]);
        let scratch_shape = packets.set(register::TMPRING_SIZE, [0]);
        packets.flush(Caches::Instructions, generation);
        Self { words: packets.words.len(), scratch_address, scratch_shape }
    }
}

impl Batch {
    pub(crate) fn new(generation: Generation, shader_engines: u32) -> Self {
        let mut packets = Packets::default();
        Self {
            generation,
            preamble: Preamble::write(&mut packets, generation, shader_engines),
            packets,
            cuts: Vec::new(),
            data: Vec::new(),
            references: Vec::new(),
            timestamps: Vec::new(),
            scratch_bytes_per_wave: 0,
            program: None,
            since_barrier: Work::default(),
            stale: None,
            is_l2_ahead: false,
        }
    }

    pub(crate) fn clear(&mut self) {
        self.packets.words.truncate(self.preamble.words);
        self.cuts.clear();
        self.data.clear();
        self.references.clear();
        self.timestamps.clear();
        (self.scratch_bytes_per_wave, self.program) = (0, None);
        (self.since_barrier, self.stale, self.is_l2_ahead) = (Work::default(), None, false);
    }

    /// Starts another indirect buffer if this one is full. Registers keep their values within a submission.
    fn make_room(&mut self) {
        if self.packets.words.len() - self.cuts.last().unwrap_or(&0) >= FULL_WORDS {
            self.packets.pad_to(START_BYTES / 4);
            self.cuts.push(self.packets.words.len());
        }
    }

    fn add_data(&mut self, bytes: &[u8]) -> u64 {
        let offset = self.data.len().next_multiple_of(INPUT_ALIGN);
        self.data.resize(offset, 0);
        self.data.extend_from_slice(bytes);
        offset as u64
    }

    /// On gfx12 the command processor's copies go around L2.
    fn copies_miss_l2(&self) -> bool {
        self.generation == Generation::Gfx12
    }

    pub(crate) fn barrier(&mut self) {
        let Work { kernels, copies } = std::mem::take(&mut self.since_barrier);
        if kernels {
            self.packets.wait_for_waves();
        }
        if kernels || copies {
            let caches = if copies && self.copies_miss_l2() { Caches::L2 } else { Caches::Near };
            self.stale = self.stale.max(Some(caches));
        }
        self.is_l2_ahead |= kernels;
    }

    fn flush(&mut self, caches: Caches) {
        self.packets.flush(caches, self.generation);
        self.is_l2_ahead &= caches < Caches::L2;
        self.stale = None;
    }

    pub(crate) fn dispatch(&mut self, program: &Program, inputs: &[u8], groups: [u32; 3]) {
        self.make_room();
        if let Some(caches) = self.stale {
            self.flush(caches);
        }
        if self.program.as_ref() != Some(program) {
            let [first, second, third] = program.resources;
            self.packets.set(register::PGM_LO, halves(program.address >> 8));
            self.packets.set(register::PGM_RSRC1, [first, second]);
            self.packets.set(register::PGM_RSRC3, [third]);
            self.packets.set(register::RESOURCE_LIMITS, [program.limits]);
            self.packets.set(register::NUM_THREAD_X, program.block);
            self.scratch_bytes_per_wave = self.scratch_bytes_per_wave.max(program.scratch_bytes_per_wave);
            self.program = Some(*program);
        }
        let offset = self.add_data(inputs);
        let ([low, high], [block, counts]) = (halves(offset), amdgpu::grid_words(program.block, groups));
        self.references.push(self.packets.set(register::USER_DATA_0, [low, high, block, counts]));
        self.packets.dispatch(groups);
        self.since_barrier.kernels = true;
    }

    pub(crate) fn copy(&mut self, source: Source, to: u64, bytes: u64) {
        if self.copies_miss_l2() && self.is_l2_ahead {
            self.flush(Caches::L2);
        }
        for done in (0..bytes).step_by(MAX_DMA_BYTES as usize) {
            self.make_room();
            let source = if let Source::Address(from) = source { Source::Address(from + done) } else { source };
            self.packets.dma(source, to + done, MAX_DMA_BYTES.min(bytes - done));
        }
        self.since_barrier.copies = true;
    }

    pub(crate) fn timestamp(&mut self) {
        self.make_room();
        let offset = self.add_data(&[0; 8]);
        self.references.push(self.packets.write_clock(offset));
        self.timestamps.push(offset);
    }

    /// Ends the batch, and returns the bytes that it takes. The kernel follows it with a fence that writes L2 back,
    /// but that does not hold up the next batch.
    pub(crate) fn end(&mut self) -> u64 {
        if self.since_barrier.kernels {
            self.packets.wait_for_waves();
        }
        self.packets.pad_to(LENGTH_WORDS);
        (self.packets_offset() + size_of_val(&self.packets.words[..])) as u64
    }

    fn packets_offset(&self) -> usize {
        self.data.len().next_multiple_of(START_BYTES)
    }

    /// Writes the data and then the packets, to memory that has the same address on the device.
    pub(crate) fn write(&mut self, to: HostRange, scratch: Option<&Scratch>) -> SmallVec<[abi::IndirectBuffer; 1]> {
        let (offset, words) = (self.packets_offset() as u64, &mut self.packets.words);
        for &at in &self.references {
            let address = to.addresses().start + (u64::from(words[at]) | u64::from(words[at + 1]) << 32);
            words[at..][..2].copy_from_slice(&halves(address));
        }
        words[self.preamble.scratch_address..][..2].copy_from_slice(&halves(scratch.map_or(0, Scratch::address) >> 8));
        words[self.preamble.scratch_shape] = scratch.map_or(0, Scratch::shape);
        to.write(0, &self.data);
        to.write(offset, bytemuck::cast_slice(words));

        let (starts, ends) = ([&0].into_iter().chain(&self.cuts), self.cuts.iter().copied().chain([words.len()]));
        let buffer = |(&start, end): (&usize, usize)| abi::IndirectBuffer {
            va_start: to.addresses().start + offset + 4 * start as u64,
            ib_bytes: 4 * (end - start) as u32,
            ip_type: abi::AMDGPU_HW_IP_COMPUTE,
            ..Default::default()
        };
        starts.zip(ends).map(buffer).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_batch_is_cut_between_packets_into_buffers_that_the_kernel_takes() {
        const BYTES: u64 = 10 << 30;
        let mut batch = Batch::new(Generation::Gfx11, 6);
        batch.timestamp();
        batch.copy(Source::Word(7), 1 << 40, BYTES);
        let mut memory = vec![0u32; batch.end() as usize / 4];
        // SAFETY: the vector outlives the call.
        let range = unsafe { HostRange::new(memory.as_mut_ptr().cast(), size_of_val(&memory[..])) };
        let (buffers, mut filled) = (batch.write(range, None), 0);
        assert_eq!(buffers.len(), 3);
        for buffer in buffers {
            let (start, length) =
                ((buffer.va_start - range.addresses().start) as usize / 4, buffer.ib_bytes as usize / 4);
            assert!(start % 64 == 0 && length % 8 == 0 && length < 1 << 20);
            let mut words = &memory[start..][..length];
            while let Some(header) = words.first() {
                let packet;
                (packet, words) = words.split_at(((header >> 16) as usize + 2) & 0x3fff);
                assert_eq!(header >> 30, 3);
                filled += if (header >> 8) as u8 == 0x50 { u64::from(packet[6]) } else { 0 };
            }
        }
        assert_eq!(filled, BYTES);
    }
}
