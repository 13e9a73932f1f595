//! Starts the waves of a work-group as the hardware does, and runs them in turns.

use crate::code::{Block, Code, Instruction};
use crate::host::vectorised;
use crate::vector::Workspace;
use crate::wave::{EXEC, JUNK, LANES, Mode, Row, SCC, State, TTMP, Wave, join};
use crate::{Dispatch, Generation, Memory, Result};

/// How many blocks a wave runs before the next has its turn, so that one may spin on another.
const TURN: u32 = 1000;
const MAX_WORK_ITEMS: u64 = 1024;
const MAX_LDS: usize = 64 << 10;

fn field(register: u32, low: u32, width: u32) -> u32 {
    (register >> low) & ((1 << width) - 1)
}

/// What the waves of a group reach besides their registers.
pub struct Surroundings<'a> {
    pub generation: Generation,
    pub memory: &'a mut dyn Memory,
    pub lds: &'a mut [u64],
}

pub struct Group {
    generation: Generation,
    waves: Vec<Wave>,
    vector_registers: u16,
    /// Held as words, for the alignment that atomics need.
    lds: Vec<u64>,
    /// The packed ids of the work-items of a group of `size`.
    ids: Vec<Row>,
    size: [u32; 3],
    workspace: Box<Workspace>,
}

impl Group {
    pub fn new(generation: Generation) -> Self {
        let workspace = Box::new(Workspace::new());
        Self { generation, waves: vec![], vector_registers: 0, lds: vec![], ids: vec![], size: [0; 3], workspace }
    }

    pub fn allocate(&mut self, dispatch: &Dispatch) -> Result<()> {
        let Dispatch { rsrc1, rsrc2, group_size, partial_size, .. } = *dispatch;
        let items = group_size.iter().fold(1u64, |items, &size| items.saturating_mul(size.into()));
        if !(1..=MAX_WORK_ITEMS).contains(&items) || (0..3).any(|axis| partial_size[axis] > group_size[axis]) {
            return Err(format!("no group can have the size {group_size:?}, or {partial_size:?} if partial"));
        }
        let lds = field(rsrc2, 15, 9) as usize * 512;
        if lds > MAX_LDS {
            return Err(format!("{lds} bytes of LDS are more than {MAX_LDS}"));
        }
        let (user, loaded) = (field(rsrc2, 1, 5) as usize, dispatch.user_data.len());
        if user > loaded {
            return Err(format!("{user} user registers are more than {loaded}"));
        }
        if field(rsrc1, 26, 1) != 0 {
            return Err("FP16_OVFL is not simulated".into());
        }
        let halves = if dispatch.wave32 { 1 } else { 2 };
        self.vector_registers = ((field(rsrc1, 0, 6) + 1) * 8).min(256 * halves as u32) as u16 / halves as u16;
        let scratch = field(rsrc2, 0, 1) * dispatch.scratch_bytes_per_wave;
        let waves = (items as usize).div_ceil(halves * LANES);
        self.waves.resize_with(waves.max(self.waves.len()), Wave::new);
        for wave in &mut self.waves[..waves] {
            wave.allocate(halves, self.vector_registers, scratch as usize);
        }
        self.lds.clear();
        self.lds.resize(lds / 8, join(JUNK, JUNK));
        self.size = [0; 3];
        Ok(())
    }

    /// Sets the registers of the waves, and returns how many there are.
    fn start(&mut self, dispatch: &Dispatch, id: [u32; 3]) -> usize {
        let Dispatch { rsrc1, rsrc2, .. } = *dispatch;
        let size = [0, 1, 2].map(|axis| match dispatch.partial_size[axis] {
            partial @ 1.. if id[axis] + 1 == dispatch.end_group[axis] => partial,
            _ => dispatch.group_size[axis],
        });
        let items = size.iter().product::<u32>() as usize;
        if self.size != size {
            self.size = size;
            let enabled = (1 << (10 * (field(rsrc2, 11, 2).min(2) + 1))) - 1;
            let [width, height, _] = size;
            self.ids.clear();
            self.ids.resize(items.next_multiple_of(2 * LANES) / LANES, Row([JUNK; LANES]));
            for (packed, item) in self.ids.iter_mut().flat_map(|row| &mut row.0).zip(0..items as u32) {
                *packed =
                    ((item % width) | ((item / width % height) << 10) | ((item / width / height) << 20)) & enabled;
            }
        }
        let lanes = self.waves[0].lanes();
        let count = items.div_ceil(lanes);
        let has_id = |axis: usize| field(rsrc2, 7 + axis as u32, 1) != 0;
        for (index, wave) in self.waves[..count].iter_mut().enumerate() {
            (wave.pc, wave.state, wave.barriers) = (dispatch.entry, State::Running, 0);
            wave.vector_registers = self.vector_registers;
            wave.set_scalar(SCC, 0);
            wave.set_scalars(EXEC, true, u64::MAX >> (64 - (items - index * lanes).min(lanes)));
            for half in 0..wave.halves {
                *wave.row_mut(half, 0) = self.ids[index * wave.halves + half];
            }
            let mut next = 0;
            let mut push = |wave: &mut Wave, value| {
                wave.set_scalar(next, value);
                next += 1;
            };
            dispatch.user_data[..field(rsrc2, 1, 5) as usize].iter().for_each(|&value| push(wave, value));
            let clamps = match self.generation {
                Generation::Gfx11 => {
                    (0..3).filter(|&axis| has_id(axis)).for_each(|axis| push(wave, id[axis]));
                    field(rsrc1, 21, 1)
                }
                Generation::Gfx12 => {
                    wave.set_scalar(TTMP + 9, id[0]);
                    wave.set_scalar(TTMP + 8, (index as u32) << 25);
                    if has_id(1) || has_id(2) {
                        wave.set_scalar(TTMP + 7, (id[1] & 0xffff) | if has_id(2) { id[2] << 16 } else { 0 });
                    }
                    1
                }
            };
            wave.mode = Mode(field(rsrc1, 12, 8) | (clamps * Mode::DX10_CLAMP));
            if field(rsrc2, 10, 1) != 0 {
                push(wave, (u32::from(index == 0) << 31) | ((index as u32) << 20) | count as u32);
            }
        }
        count
    }

    pub fn run(&mut self, dispatch: &Dispatch, id: [u32; 3], code: &mut Code, memory: &mut dyn Memory) -> Result<()> {
        let count = self.start(dispatch, id);
        let waves = &mut self.waves[..count];
        let mut around = Surroundings { generation: self.generation, memory, lds: &mut self.lds };
        // A barrier opens when every wave that has not ended has reached it.
        while let Some(open) = waves.iter().filter(|wave| wave.state != State::Ended).map(|wave| wave.barriers).min() {
            if around.memory.cancelled() {
                return Err("cancelled, in the waves".into());
            }
            for (index, wave) in waves.iter_mut().enumerate() {
                if wave.state == State::AtBarrier && wave.barriers == open {
                    wave.state = State::Running;
                }
                let turn = take_turn(wave, code, &mut around, &mut self.workspace);
                turn.map_err(|reason| format!("{reason}, in wave {index}"))?;
            }
        }
        Ok(())
    }
}

fn take_turn(wave: &mut Wave, code: &mut Code, around: &mut Surroundings, workspace: &mut Workspace) -> Result<()> {
    for _ in 0..TURN {
        if wave.state != State::Running {
            break;
        }
        let address = wave.pc;
        let block = code.block(address, around.memory).map_err(|reason| format!("{reason}: code at {address:#x}"))?;
        if block.vector_registers > wave.vector_registers {
            let (used, allocated) = (block.vector_registers, wave.vector_registers);
            return Err(format!("the code at {address:#x} uses {used} vector registers of {allocated} allocated"));
        }
        wave.pc += block.bytes.len() as u64;
        // SAFETY: `Executor::run` has checked the host.
        if let Err((index, reason)) = unsafe { execute(block, wave, around, workspace) } {
            let offset = block.offsets[index];
            let text = code.text(address, offset).unwrap_or_default();
            return Err(format!("{reason}: `{text}` at {:#x}", address + offset as u64));
        }
    }
    Ok(())
}

vectorised! {
    /// An error holds the index of the instruction.
    fn execute(
        block: &Block,
        wave: &mut Wave,
        around: &mut Surroundings,
        workspace: &mut Workspace,
    ) -> Result<(), (usize, String)> {
        for (index, instruction) in block.instructions.iter().enumerate() {
            let failed = |reason| (index, reason);
            // SAFETY: the caller's promise about the host is all that these need.
            unsafe {
                match instruction {
                    Instruction::Scalar(alu) => alu.execute(wave),
                    Instruction::ScalarLoad(load) => load.execute(wave, around.memory).map_err(failed)?,
                    Instruction::Vector(alu) => alu.execute(wave, workspace),
                    Instruction::Pair(pair) => pair[0].execute_with(&pair[1], wave, workspace),
                    Instruction::Uniform(alu) => alu.execute_uniform(wave, workspace),
                    Instruction::CrossLane(moves) => moves.execute(wave, around).map_err(failed)?,
                    Instruction::Transfer(transfer) => transfer.execute(wave, around).map_err(failed)?,
                    Instruction::Control(control) => control.execute(wave),
                    Instruction::Refused(reason) => return Err(failed(reason.clone())),
                }
            }
        }
        Ok(())
    }
}
