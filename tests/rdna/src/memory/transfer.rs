//! Executes the vector memory instructions: finds each lane's bytes on the host, then moves them.

use super::atomic::{self, Update};
use super::buffer::Descriptor;
use crate::group::Surroundings;
use crate::host::vectorised;
use crate::scalar::Source;
use crate::wave::{LANES, LDS_APERTURE, Row, SCRATCH_APERTURE, Wave, join, lanes_of};
use crate::{Access, Memory, Result};

#[derive(Clone, Copy)]
pub enum Space {
    Global,
    Flat,
    Scratch,
    Lds,
    /// The vector address holds an index, an offset, or both in that order.
    Buffer {
        descriptor: u8,
        indexed: bool,
        offset: bool,
    },
}

/// The sum of a vector and a scalar part.
pub struct Address {
    pub vector: Option<u16>,
    pub wide: bool,
    pub uniform: Source,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// With `half`, only the high or the low 16 bits of the register change.
    Load {
        signed: bool,
        half: Option<bool>,
    },
    Store {
        high: bool,
    },
    Atomic {
        update: Update,
        second_data: u16,
        result: Option<u16>,
    },
}

/// One access of each lane.
pub struct Piece {
    pub offset: i64,
    pub register: u16,
}

pub struct Transfer {
    pub space: Space,
    pub address: Address,
    pub action: Action,
    /// The bytes of a piece.
    pub size: usize,
    pub pieces: Box<[Piece]>,
}

type Addresses = [u64; LANES];
/// Where each active lane's bytes are on the host.
type Places = [*mut u8; LANES];

/// Makes one request for each run of lanes whose bytes touch.
#[inline(always)]
fn locate_global(
    memory: &mut dyn Memory,
    addresses: &Addresses,
    mut lanes: u32,
    (size, access): (usize, Access),
    places: &mut Places,
) -> Result<()> {
    let gaps =
        (0..LANES).fold(0, |gaps, lane| gaps | (addresses[lane] ^ addresses[0].wrapping_add((lane * size) as u64)));
    if lanes == !0 && gaps == 0 {
        if let Ok(start) = memory.access(addresses[0], LANES * size, access) {
            *places = std::array::from_fn(|lane| start.wrapping_add(lane * size));
            return Ok(());
        }
    }
    while lanes != 0 {
        let start = addresses[lanes.trailing_zeros() as usize];
        let (mut run, mut length) = (0u32, 0);
        for lane in lanes_of(lanes) {
            let offset = addresses[lane].wrapping_sub(start) as usize;
            if offset > length {
                break;
            }
            (run, length) = (run | (1 << lane), length.max(offset + size));
        }
        let whole = memory.access(start, length, access);
        for lane in lanes_of(run) {
            places[lane] = match whole {
                Ok(place) => place.wrapping_add(addresses[lane].wrapping_sub(start) as usize),
                Err(_) => memory.access(addresses[lane], size, access)?,
            };
        }
        lanes &= !run;
    }
    Ok(())
}

/// For memory of which each lane has `limit` bytes, `stride` after those of the lane before.
#[inline(always)]
fn locate_within(
    (name, start, limit, stride): (&str, *mut u8, usize, usize),
    addresses: &Addresses,
    lanes: u32,
    size: usize,
    places: &mut Places,
) -> Result<()> {
    let mut outside = 0;
    for lane in 0..LANES {
        let offset = addresses[lane] as u32 as usize;
        outside |= u32::from(offset + size > limit) << lane;
        if (lanes >> lane) & 1 != 0 {
            places[lane] = start.wrapping_add(lane * stride + offset);
        }
    }
    match lanes_of(outside & lanes).next() {
        Some(lane) => Err(format!("{size} bytes at {:#x} are outside the {limit} of {name}", addresses[lane] as u32)),
        None => Ok(()),
    }
}

impl Transfer {
    vectorised! {
        pub fn execute(&self, wave: &mut Wave, around: &mut Surroundings) -> Result<()> {
            for half in 0..wave.halves {
                if wave.active(half) == 0 {
                    continue;
                }
                // A load may overwrite its own address.
                let row = |word| self.address.vector.map_or(Row::ZERO, |register| *wave.row(half, register + word));
                let rows = [row(0), if self.address.wide { row(1) } else { Row::ZERO }];
                for piece in &self.pieces {
                    let mut places = [std::ptr::null_mut(); LANES];
                    let lanes = self.locate(wave, half, &rows, piece.offset, around, &mut places)?;
                    // SAFETY: `locate` has found `size` bytes for each of these lanes.
                    unsafe { self.move_data(wave, half, piece.register, lanes, &places) };
                }
            }
            Ok(())
        }
    }

    /// Fills `places`, and returns the lanes that have one: those that are active and within their buffer.
    #[inline(always)]
    fn locate(
        &self,
        wave: &mut Wave,
        half: usize,
        [low, high]: &[Row; 2],
        offset: i64,
        around: &mut Surroundings,
        places: &mut Places,
    ) -> Result<u32> {
        let (uniform, size, mut lanes) = (self.address.uniform.read(wave), self.size, wave.active(half));
        let mut addresses = [0; LANES];
        for (lane, address) in addresses.iter_mut().enumerate() {
            *address = join(low.0[lane], high.0[lane]).wrapping_add(uniform).wrapping_add_signed(offset);
        }
        let (mut in_lds, mut in_scratch) = (0, 0);
        match self.space {
            Space::Global => {}
            Space::Lds => in_lds = lanes,
            Space::Scratch => in_scratch = lanes,
            // The window is chosen before the offset is added.
            Space::Flat => {
                for lane in lanes_of(lanes) {
                    in_lds |= u32::from(join(0, high.0[lane]) == LDS_APERTURE) << lane;
                    in_scratch |= u32::from(join(0, high.0[lane]) == SCRATCH_APERTURE) << lane;
                }
            }
            Space::Buffer { descriptor, indexed, offset: has_offset } => {
                let descriptor = Descriptor::read(wave, descriptor, indexed)?;
                let (indices, offsets) = if indexed { (low, high) } else { (&Row::ZERO, low) };
                for lane in lanes_of(lanes) {
                    let within = if has_offset { offsets.0[lane] } else { 0 }.wrapping_add(offset as u32);
                    match descriptor.address(indices.0[lane], within, uniform, size) {
                        Some(address) => addresses[lane] = address,
                        None => lanes &= !(1 << lane),
                    }
                }
            }
        }
        let access = match self.action {
            Action::Load { .. } => Access::Read,
            Action::Store { .. } => Access::Write,
            Action::Atomic { .. } => Access::Atomic,
        };
        if access == Access::Atomic {
            if let Some(lane) = lanes_of(lanes).find(|&lane| addresses[lane] & (size as u64 - 1) != 0) {
                return Err(format!("an atomic of {size} bytes at {:#x} is misaligned", addresses[lane]));
            }
        }
        let in_memory = lanes & !in_lds & !in_scratch;
        if in_memory != 0 {
            locate_global(around.memory, &addresses, in_memory, (size, access), places)?;
        }
        if in_lds != 0 {
            let lds = ("LDS", around.lds.as_mut_ptr().cast(), size_of_val(around.lds), 0);
            locate_within(lds, &addresses, in_lds, size, places)?;
        }
        if in_scratch != 0 {
            let each = size_of_val(&wave.scratch[..]) / wave.lanes();
            let start = wave.scratch.as_mut_ptr().cast::<u8>().wrapping_add(half * LANES * each);
            locate_within(("scratch", start, each, each), &addresses, in_scratch, size, places)?;
        }
        Ok(lanes)
    }

    /// # Safety
    /// The place of each of `lanes` must be valid for the action, for `size` bytes.
    #[inline(always)]
    unsafe fn move_data(&self, wave: &mut Wave, half: usize, register: u16, lanes: u32, places: &Places) {
        let (active, size) = (wave.active(half), self.size);
        let words = (0..size.div_ceil(4)).map(|word| (register + word as u16, 4 * word));
        // SAFETY: the caller's promise. `locate` has checked the alignment of atomics.
        unsafe {
            match self.action {
                Action::Load { signed, half: part } => {
                    for (register, offset) in words {
                        let mut row = Row::ZERO;
                        let at = |lane: usize| places[lane].add(offset);
                        match size {
                            1 => for_each(lanes, |lane| row.0[lane] = at(lane).read().into()),
                            2 => for_each(lanes, |lane| row.0[lane] = at(lane).cast::<u16>().read_unaligned().into()),
                            _ => for_each(lanes, |lane| row.0[lane] = at(lane).cast::<u32>().read_unaligned()),
                        }
                        if signed {
                            let unused = 32 - 8 * size;
                            row.update(|value| (((value as i32) << unused) >> unused) as u32);
                        }
                        let target = wave.row_mut(half, register);
                        if let Some(high) = part {
                            row.place_half(target, high);
                        }
                        target.merge(&row, active);
                    }
                }
                Action::Store { high } => {
                    for (register, offset) in words {
                        let row = wave.row(half, register);
                        let value = |lane: usize| row.0[lane] >> (16 * u32::from(high));
                        let place = |lane: usize| places[lane].add(offset);
                        match size {
                            1 => for_each(lanes, |lane| place(lane).write(value(lane) as u8)),
                            2 => for_each(lanes, |lane| place(lane).cast::<u16>().write_unaligned(value(lane) as u16)),
                            _ => for_each(lanes, |lane| place(lane).cast::<u32>().write_unaligned(row.0[lane])),
                        }
                    }
                }
                Action::Atomic { update, second_data, result } => {
                    let wide = size == 8;
                    for lane in lanes_of(active) {
                        let word = |register| wave.row(half, register).0[lane];
                        let data = |register| join(word(register), if wide { word(register + 1) } else { 0 });
                        let (a, b, is_inside) = (data(register), data(second_data), (lanes >> lane) & 1 != 0);
                        let old =
                            if is_inside { atomic::apply(places[lane], wide, |old| update(old, a, b)) } else { 0 };
                        for (register, word) in result.into_iter().flat_map(|first| first..).zip(0..size / 4) {
                            wave.row_mut(half, register).0[lane] = (old >> (32 * word)) as u32;
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn for_each(lanes: u32, mut action: impl FnMut(usize)) {
    if lanes == !0 {
        (0..LANES).for_each(action);
    } else {
        lanes_of(lanes).for_each(|lane| action(lane % LANES));
    }
}
