//! The registers of a wave.

/// Scalar registers, by their numbers in the encoding.
pub const VCC: u8 = 106;
pub const TTMP: u8 = 108;
pub const M0: u8 = 125;
pub const EXEC: u8 = 126;
pub const SCC: u8 = 253;
/// Where results for `null` go.
pub const DISCARD: u8 = 128;

/// The windows of flat addresses, where Linux puts them.
pub const LDS_APERTURE: u64 = 0x2000_0000_0000_0000;
pub const SCRATCH_APERTURE: u64 = 0x1000_0000_0000_0000;

/// What registers and memory hold before they are written: a NaN, and no valid address.
pub const JUNK: u32 = 0x7fda_dbad;

pub const LANES: usize = 32;

/// One vector register of 32 lanes. A wave of 64 has two halves, each with its own rows.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row(pub [u32; LANES]);

impl Row {
    pub const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn set(&mut self, value: impl Fn(usize) -> u32) {
        for (lane, word) in self.0.iter_mut().enumerate() {
            *word = value(lane);
        }
    }

    #[inline(always)]
    pub fn update(&mut self, change: impl Fn(u32) -> u32) {
        for word in &mut self.0 {
            *word = change(*word);
        }
    }

    /// Moves the low 16 bits to the high or low half, and takes the other half from `rest`.
    #[inline(always)]
    pub fn place_half(&mut self, rest: &Self, high: bool) {
        let shift = 16 * u32::from(high);
        for (new, old) in self.0.iter_mut().zip(&rest.0) {
            *new = (old & !(0xffff << shift)) | ((*new & 0xffff) << shift);
        }
    }

    /// Copies the lanes in `mask`.
    #[inline(always)]
    pub fn merge(&mut self, from: &Self, mask: u32) {
        if mask == !0 {
            *self = *from;
        } else {
            for lane in 0..LANES {
                let chosen = ((mask >> lane) & 1).wrapping_neg();
                self.0[lane] ^= (self.0[lane] ^ from.0[lane]) & chosen;
            }
        }
    }
}

/// The numbers of the set bits.
#[inline(always)]
pub fn lanes_of(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The MODE register.
#[derive(Clone, Copy, Default)]
pub struct Mode(pub u32);

impl Mode {
    pub const DX10_CLAMP: u32 = 1 << 8;

    /// Single precision has fields of its own. Half and double precision share the others.
    pub fn rounding(self, single: bool) -> u32 {
        (self.0 >> if single { 0 } else { 2 }) & 3
    }

    pub fn flushes_sources(self, single: bool) -> bool {
        self.0 & if single { 0x10 } else { 0x40 } == 0
    }

    pub fn flushes_results(self, single: bool) -> bool {
        self.0 & if single { 0x20 } else { 0x80 } == 0
    }
}

pub struct Wave {
    scalars: [u32; 256],
    vectors: Box<[Row; 512]>,
    /// How many vector registers the dispatch allocated.
    pub vector_registers: u16,
    pub halves: usize,
    pub mode: Mode,
    pub pc: u64,
    /// Each lane's bytes, one lane after another.
    pub scratch: Vec<u64>,
    /// How many barriers the wave has reached.
    pub barriers: u64,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

impl Wave {
    pub fn new() -> Self {
        Self {
            scalars: [JUNK; 256],
            vectors: Box::new([Row::ZERO; 512]),
            vector_registers: 0,
            halves: 1,
            mode: Mode::default(),
            pc: 0,
            scratch: Vec::new(),
            barriers: 0,
            state: State::Ended,
        }
    }

    /// Sizes the wave for a dispatch, and leaves nothing of the one before in its registers.
    pub fn allocate(&mut self, halves: usize, vector_registers: u16, scratch_bytes: usize) {
        (self.halves, self.vector_registers) = (halves, vector_registers);
        self.scalars.fill(JUNK);
        for half in self.vectors.chunks_mut(256).take(halves) {
            half[..vector_registers.into()].fill(Row([JUNK; LANES]));
        }
        self.scratch.resize(scratch_bytes / 8, join(JUNK, JUNK));
    }

    pub fn lanes(&self) -> usize {
        self.halves * LANES
    }

    #[inline(always)]
    pub fn scalar(&self, register: u8) -> u32 {
        self.scalars[usize::from(register)]
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, register: u8, value: u32) {
        self.scalars[usize::from(register)] = value;
    }

    /// One scalar register, or a pair if `wide`.
    #[inline(always)]
    pub fn scalars(&self, register: u8, wide: bool) -> u64 {
        let high = if wide { self.scalar(register.wrapping_add(1)) } else { 0 };
        join(self.scalar(register), high)
    }

    #[inline(always)]
    pub fn set_scalars(&mut self, register: u8, wide: bool, value: u64) {
        self.set_scalar(register, value as u32);
        if wide {
            self.set_scalar(register.wrapping_add(1), (value >> 32) as u32);
        }
    }

    /// A bit for each lane.
    #[inline(always)]
    pub fn mask(&self, register: u8) -> u64 {
        self.scalars(register, self.halves == 2)
    }

    #[inline(always)]
    pub fn set_mask(&mut self, register: u8, value: u64) {
        self.set_scalars(register, self.halves == 2, value);
    }

    #[inline(always)]
    pub fn active(&self, half: usize) -> u32 {
        self.scalar(EXEC + half as u8)
    }

    #[inline(always)]
    pub fn row(&self, half: usize, register: u16) -> &Row {
        &self.vectors[(half * 256 + usize::from(register)) % 512]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, half: usize, register: u16) -> &mut Row {
        &mut self.vectors[(half * 256 + usize::from(register)) % 512]
    }

    pub fn lane(&self, register: u16, lane: usize) -> u32 {
        self.row(lane / LANES, register).0[lane % LANES]
    }

    pub fn set_lane(&mut self, register: u16, lane: usize, value: u32) {
        self.row_mut(lane / LANES, register).0[lane % LANES] = value;
    }
}

#[inline(always)]
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | (u64::from(high) << 32)
}
