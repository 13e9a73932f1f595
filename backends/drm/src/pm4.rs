//! PM4, the packets that the command processor of a compute ring reads.

use crate::chip::Generation;

/// The compute registers, by their byte addresses and without the `COMPUTE_` of AMD's names.
pub(crate) mod register {
    pub(crate) const START_X: u32 = 0xb810;
    pub(crate) const NUM_THREAD_X: u32 = 0xb81c;
    pub(crate) const PERFCOUNT_ENABLE: u32 = 0xb82c;
    pub(crate) const PGM_LO: u32 = 0xb830;
    pub(crate) const DISPATCH_PKT_ADDR_LO: u32 = 0xb838;
    pub(crate) const DISPATCH_SCRATCH_BASE_LO: u32 = 0xb840;
    pub(crate) const PGM_RSRC1: u32 = 0xb848;
    pub(crate) const RESOURCE_LIMITS: u32 = 0xb854;
    pub(crate) const STATIC_THREAD_MGMT_SE0: u32 = 0xb858;
    pub(crate) const TMPRING_SIZE: u32 = 0xb860;
    pub(crate) const STATIC_THREAD_MGMT_SE2: u32 = 0xb864;
    pub(crate) const STATIC_THREAD_MGMT_SE8: u32 = 0xb88c;
    pub(crate) const USER_ACCUM_0: u32 = 0xb890;
    pub(crate) const PGM_RSRC3: u32 = 0xb8a0;
    pub(crate) const STATIC_THREAD_MGMT_SE4: u32 = 0xb8ac;
    pub(crate) const DISPATCH_INTERLEAVE: u32 = 0xb8bc;
    pub(crate) const USER_DATA_0: u32 = 0xb900;
    pub(crate) const DISPATCH_TUNNEL: u32 = 0xb9f4;
}

const FIRST_REGISTER: u32 = 0xb000;

#[derive(Clone, Copy)]
enum Opcode {
    Nop = 0x10,
    DispatchDirect = 0x15,
    EventWrite = 0x46,
    ReleaseMem = 0x49,
    DmaData = 0x50,
    AcquireMem = 0x58,
    SetShReg = 0x76,
}

/// In a packet's header.
const FOR_COMPUTE: u32 = 1 << 1;

/// `COMPUTE_DISPATCH_INITIATOR`: enabled, group ids from 0, waves in any order, and 32 lanes.
const INITIATOR: u32 = 1 | 1 << 2 | 1 << 6 | 1 << 15;

/// Events, each with its index.
const CS_PARTIAL_FLUSH: u32 = 0x07 | 4 << 8;
const BOTTOM_OF_PIPE_TS: u32 = 0x28 | 5 << 8;
/// `RELEASE_MEM` writes the GPU's clock to memory, and waits for that to be confirmed.
const WRITE_CLOCK: u32 = 3 << 29 | 3 << 24;

/// `DMA_DATA`'s two ends. On gfx12 "L2" means the cache behind it.
const TO_L2: u32 = 3 << 20;
const FROM_L2: u32 = 3 << 29;
const FROM_WORD: u32 = 2 << 29;
/// The most that Mesa moves with one packet on these generations.
pub(crate) const MAX_DMA_BYTES: u64 = (32 << 10) - 32;

/// The caches that `ACQUIRE_MEM` writes back and empties. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Caches {
    /// The data caches in front of L2.
    Near,
    L2,
    Instructions,
}

impl Caches {
    /// `GCR_CNTL`.
    fn control(self, generation: Generation) -> u32 {
        const GLI_INV: u32 = 1;
        const GLM_WB_INV: u32 = 3 << 4;
        const GLK_GLV_INV: u32 = 3 << 7;
        const GL1_INV: u32 = 1 << 9;
        const GL2_WB_INV: u32 = 3 << 14;
        let if_gfx11 = |bits| if generation == Generation::Gfx11 { bits } else { 0 };
        let from = |level, bits| if self >= level { bits } else { 0 };
        GLK_GLV_INV
            | if_gfx11(GL1_INV)
            | from(Self::L2, GL2_WB_INV | if_gfx11(GLM_WB_INV))
            | from(Self::Instructions, GLI_INV)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Address(u64),
    Word(u32),
}

pub(crate) fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[derive(Default)]
pub(crate) struct Packets {
    pub(crate) words: Vec<u32>,
}

impl Packets {
    fn header(&mut self, opcode: Opcode, flags: u32, body_words: usize) {
        let count = (body_words as u32).wrapping_sub(1) & 0x3fff;
        self.words.push(3 << 30 | count << 16 | (opcode as u32) << 8 | flags);
    }

    fn packet<const N: usize>(&mut self, opcode: Opcode, flags: u32, body: [u32; N]) {
        self.header(opcode, flags, N);
        self.words.extend(body);
    }

    /// Sets consecutive registers, and returns where the first value lies.
    pub(crate) fn set<const N: usize>(&mut self, first: u32, values: [u32; N]) -> usize {
        self.header(Opcode::SetShReg, 0, N + 1);
        self.words.push((first - FIRST_REGISTER) / 4);
        self.words.extend(values);
        self.words.len() - N
    }

    pub(crate) fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        self.packet(Opcode::DispatchDirect, FOR_COMPUTE, [x, y, z, INITIATOR]);
    }

    pub(crate) fn wait_for_waves(&mut self) {
        self.packet(Opcode::EventWrite, 0, [CS_PARTIAL_FLUSH]);
    }

    pub(crate) fn flush(&mut self, caches: Caches, generation: Generation) {
        let ([size_low, size_high], poll_interval) = (halves((1 << 40) - 1), 10);
        self.packet(Opcode::AcquireMem, 0, [0, size_low, size_high, 0, 0, poll_interval, caches.control(generation)]);
    }

    /// Has the clock written once earlier waves have ended, and returns where the address lies.
    pub(crate) fn write_clock(&mut self, address: u64) -> usize {
        let [low, high] = halves(address);
        self.packet(Opcode::ReleaseMem, 0, [BOTTOM_OF_PIPE_TS, WRITE_CLOCK, low, high, 0, 0, 0]);
        self.words.len() - 5
    }

    /// A compute ring goes on to the next packet only when this is done.
    pub(crate) fn dma(&mut self, source: Source, to: u64, bytes: u64) {
        let (kind, [from_low, from_high]) = match source {
            Source::Address(address) => (FROM_L2, halves(address)),
            Source::Word(word) => (FROM_WORD, [word, 0]),
        };
        let [to_low, to_high] = halves(to);
        self.packet(Opcode::DmaData, 0, [kind | TO_L2, from_low, from_high, to_low, to_high, bytes as u32]);
    }

    pub(crate) fn pad_to(&mut self, multiple: usize) {
        let end = self.words.len().next_multiple_of(multiple);
        if let Some(body_words) = (end - self.words.len()).checked_sub(1) {
            self.header(Opcode::Nop, 0, body_words);
            self.words.resize(end, 0);
        }
    }
}
