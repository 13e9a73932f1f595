//! From the compute registers to a grid of waves.

use std::array::from_fn;
use std::ops::Range;

use rdna::{Dispatch, Generation};

use super::memory::{Permission, WaveMemory, span};
use super::registers::{
    NUM_THREAD, PGM_LO, RESOURCE_LIMITS, RSRC1, RSRC2, RSRC3, SCRATCH_BASE_LO, START, TMPRING_SIZE, UNIT_MASKS,
    USER_DATA,
};
use super::{Result, Run, bit, field};
use crate::report::count;
use crate::settings::SETTINGS;

// The bits of `COMPUTE_DISPATCH_INITIATOR`.
const SHADER_ENABLE: u32 = 1;
const PARTIAL_GROUPS: u32 = 1 << 1;
const START_AT_ZERO: u32 = 1 << 2;
const SIZE_IN_THREADS: u32 = 1 << 5;
const WAVE32: u32 = 1 << 15;
/// `ORDER_MODE`, `TUNNEL_ENABLE` and `DISABLE_DISP_PREMPT_EN` only affect scheduling.
const SCHEDULING: u32 = 1 << 6 | 1 << 13 | 1 << 17;

/// No address has this upper half, so a wave that follows it faults.
const NEVER_SET: u32 = 0xdead_dead;

impl Run<'_> {
    pub(super) fn dispatch(&mut self, size: [u32; 3], initiator: u32) -> Result {
        let unknown =
            initiator & !(SHADER_ENABLE | PARTIAL_GROUPS | START_AT_ZERO | SIZE_IN_THREADS | WAVE32 | SCHEDULING);
        ensure!(unknown == 0, "the initiator's bits {unknown:#x} are reserved or not simulated");
        ensure!(initiator & SHADER_ENABLE != 0, "the initiator lacks COMPUTE_SHADER_EN");
        count("dispatches", 1);

        let mut dispatch = self.grid(size, initiator)?;
        self.program(&mut dispatch)?;
        self.check_fit(&dispatch)?;
        let scratch = bit(dispatch.rsrc2, 0).then(|| self.scratch()).transpose()?;
        dispatch.scratch_bytes_per_wave = scratch.as_ref().map_or(0, |(_, size)| *size);

        let mut memory = WaveMemory::new(self.view, self.stop);
        let ran = if self.runs_waves { self.processor.executor.run(&dispatch, &mut memory) } else { Ok(()) };
        ran.map_err(|fault| fault.0)?;
        let footprint = memory.footprint();
        footprint.fetches.iter().try_for_each(|code| self.check_read_ahead(code))?;
        self.processor.hazards.dispatch(self.view, footprint, scratch)
    }

    /// A wave fetches three lines of 64 bytes past its instruction's, and faults on them as on any other.
    fn check_read_ahead(&self, code: &Range<u64>) -> Result {
        // The executor's own reading ahead is less than 32 bytes.
        let line = (code.end - 32).max(code.start) / 64 * 64;
        let lines = self.view.check(line, 4 * 64, Permission::Execute);
        lines.map_err(|reason| format!("instructions are fetched ahead of {line:#x}: {reason}"))
    }

    fn grid(&self, size: [u32; 3], initiator: u32) -> Result<Dispatch> {
        let threads = self.registers.triple(NUM_THREAD)?;
        let group_size = threads.map(|word| field(word, 0, 15));
        let items: u64 = group_size.iter().map(|&size| u64::from(size)).product();
        ensure!((1..=1024).contains(&items), "a group of {group_size:?} is not between 1 and 1024 threads");
        let first_group = if initiator & START_AT_ZERO != 0 { [0; 3] } else { self.registers.triple(START)? };
        let (end_group, partial_size) = if initiator & SIZE_IN_THREADS != 0 {
            (from_fn(|axis| size[axis].div_ceil(group_size[axis])), from_fn(|axis| size[axis] % group_size[axis]))
        } else if initiator & PARTIAL_GROUPS != 0 {
            let partial = threads.map(|word| field(word, 16, 31));
            let valid = (0..3).all(|axis| (1..=group_size[axis]).contains(&partial[axis]));
            ensure!(valid, "a partial group of {partial:?} is empty or larger than the full one of {group_size:?}");
            (size, from_fn(|axis| partial[axis] % group_size[axis]))
        } else {
            (size, [0; 3])
        };
        ensure!(
            (0..3).all(|axis| first_group[axis] <= end_group[axis]),
            "the groups run from {first_group:?} to {end_group:?}"
        );
        // Gfx12 gives a wave these two ids in one register.
        let packed = self.processor.generation == Generation::Gfx12;
        ensure!(
            !packed || end_group[1].max(end_group[2]) <= 1 << 16,
            "the ids of {end_group:?} groups exceed 16 bits in y or z"
        );
        Ok(Dispatch {
            wave32: initiator & WAVE32 != 0,
            first_group,
            end_group,
            group_size,
            partial_size,
            ..Dispatch::default()
        })
    }

    fn program(&self, dispatch: &mut Dispatch) -> Result {
        let registers = &self.registers;
        let [rsrc1, rsrc2, rsrc3] = [registers.get(RSRC1)?, registers.get(RSRC2)?, registers.get(RSRC3)?];
        ensure!(!bit(rsrc1, 20), "RSRC1 asks for privilege");
        ensure!(
            !bit(rsrc2, 6) && field(rsrc2, 13, 14) | field(rsrc2, 24, 30) == 0,
            "RSRC2 asks for traps, which have no handler"
        );
        let user_registers = field(rsrc2, 1, 5);
        ensure!(user_registers <= 16, "RSRC2 asks for {user_registers} user registers, and there are 16");
        for index in 0..user_registers {
            // RADV reserves the first two for an address, and sets them only if the shader uses it.
            let value = registers.get(USER_DATA + 4 * index);
            dispatch.user_data[index as usize] = if index < 2 { value.unwrap_or(NEVER_SET) } else { value? };
        }
        let entry = registers.address(PGM_LO)?;
        let prefetched = 128 * field(rsrc3, 4, if self.processor.generation == Generation::Gfx12 { 11 } else { 9 });
        let code = self.view.check(entry, prefetched.max(4).into(), Permission::Execute);
        code.map_err(|reason| format!("the code at {entry:#x}, of which {prefetched} bytes are prefetched: {reason}"))?;
        // The program counter has 64 bits.
        dispatch.entry = ((entry << 16) as i64 >> 16) as u64;
        (dispatch.rsrc1, dispatch.rsrc2) = (rsrc1, rsrc2);
        Ok(())
    }

    /// A group that fits on no compute unit is never launched, and hangs the queue.
    fn check_fit(&self, dispatch: &Dispatch) -> Result {
        let chip = SETTINGS.chip;
        let masks = UNIT_MASKS[..chip.engines as usize].iter().map(|&mask| self.registers.get(mask));
        let present = ((1 << chip.units_per_array) - 1) * 0x1_0001;
        ensure!(
            masks.collect::<Result<Vec<_>>>()?.iter().any(|mask| mask & present != 0),
            "no compute unit is enabled"
        );

        let local_bytes = 512 * field(dispatch.rsrc2, 15, 23);
        ensure!(local_bytes <= 64 << 10, "a group asks for {local_bytes} bytes of LDS, and the limit is 65536");
        let waves = dispatch.group_size.iter().product::<u32>().div_ceil(if dispatch.wave32 { 32 } else { 64 });
        let allowed = field(self.registers.get(RESOURCE_LIMITS)?, 0, 9);
        ensure!(allowed == 0 || waves <= allowed, "a group has {waves} waves, and WAVES_PER_SH is {allowed}");
        // A wave of 64 has half as many registers for the same field, each twice as wide.
        let wanted = 8 * (field(dispatch.rsrc1, 0, 5) + 1);
        ensure!(!dispatch.wave32 || wanted <= 256, "a wave asks for {wanted} vector registers, and the limit is 256");
        let simds = if bit(dispatch.rsrc1, 29) { 4 } else { 2 };
        let needed = waves.div_ceil(simds) * wanted.next_multiple_of(chip.vector_registers / 64);
        ensure!(
            needed <= chip.vector_registers,
            "a group needs {needed} vector registers of a SIMD, which has {}",
            chip.vector_registers
        );
        Ok(())
    }

    /// The ring, and its bytes for each wave.
    fn scratch(&self) -> Result<(Range<u64>, u32)> {
        let (base, size) = (self.registers.address(SCRATCH_BASE_LO)?, self.registers.get(TMPRING_SIZE)?);
        let (waves, bytes) = (field(size, 0, 11) * SETTINGS.chip.engines, 256 * field(size, 12, 29));
        ensure!(waves > 0 && bytes > 0, "scratch is enabled, with a ring of {waves} waves of {bytes} bytes");
        let length = u64::from(waves) * u64::from(bytes);
        for permission in [Permission::Read, Permission::Write] {
            let ring = self.view.check(base, length, permission);
            ring.map_err(|reason| format!("the scratch ring of {waves} waves of {bytes} bytes: {reason}"))?;
        }
        Ok((span(base, length), bytes))
    }
}
