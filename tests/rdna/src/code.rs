//! Decoded code, kept in blocks that end at a branch.

use crate::control::Control;
use crate::disassembler::Disassembler;
use crate::lanes::CrossLane;
use crate::memory::{ScalarLoad, Transfer};
use crate::syntax::Statement;
use crate::{Access, Generation, Memory, Result, scalar, vector};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// The longest instruction that compute code has.
const LONGEST: usize = 12;
/// More blocks than this are forgotten between dispatches.
const KEPT_BLOCKS: usize = 20_000;

pub enum Instruction {
    Scalar(scalar::Alu),
    ScalarLoad(ScalarLoad),
    Vector(vector::Alu),
    /// Two operations that read all their sources before either writes.
    Pair(Box<[vector::Alu; 2]>),
    /// An operation of the vector tables on scalar registers.
    Uniform(vector::Alu),
    CrossLane(CrossLane),
    Transfer(Transfer),
    Control(Control),
    /// Fails when it is reached, with this reason.
    Refused(String),
}

/// Hints, waits and cache controls. Here every instruction completes before the next starts, on coherent memory.
const NO_EFFECT: &[&str] = &[
    "s_nop",
    "v_nop",
    "s_wait",
    "s_delay_alu",
    "s_clause",
    "s_setprio",
    "s_sleep",
    "s_version",
    "s_set_inst_prefetch_distance",
    "s_prefetch_",
    "s_buffer_prefetch_",
    "s_dcache_inv",
    "s_icache_inv",
    "s_gl1_inv",
    "buffer_gl0_inv",
    "buffer_gl1_inv",
    "global_inv",
    "global_wb",
];

/// The instruction, unless it has no effect, and how many vector registers it needs.
pub fn decode(text: &str, immediate: u16) -> Result<(Option<Instruction>, u16)> {
    if NO_EFFECT.iter().any(|start| text.starts_with(start)) {
        return Ok((None, 0));
    }
    if let Some((first, second)) = text.split_once(" :: ") {
        let [mut first, mut second] = [first, second].map(|text| Statement::parse(text, immediate));
        let registers = first.vector_registers().max(second.vector_registers());
        let pair = vector::decode_dual(&mut first, &mut second)?;
        return first.finish().and(second.finish()).map(|()| (Some(pair), registers));
    }
    let mut statement = Statement::parse(text, immediate);
    let registers = statement.vector_registers();
    let instruction = if let Some(control) = Control::decode(&mut statement)? {
        Instruction::Control(control)
    } else if let Some(cross_lane) = CrossLane::decode(&mut statement)? {
        Instruction::CrossLane(cross_lane)
    } else if text.starts_with("s_load_") || text.starts_with("s_buffer_load_") {
        Instruction::ScalarLoad(ScalarLoad::decode(&mut statement)?)
    } else if let Some(alu) = scalar::Alu::decode(&statement)? {
        Instruction::Scalar(alu)
    } else if text.starts_with("s_") || text.starts_with("v_") {
        vector::decode(&mut statement)?
    } else {
        Instruction::Transfer(Transfer::decode(&mut statement)?)
    };
    statement.finish().map(|()| (Some(instruction), registers))
}

#[derive(Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    pub instructions: Vec<Instruction>,
    /// Where each instruction starts in `bytes`.
    pub offsets: Vec<usize>,
    pub vector_registers: u16,
    /// The last dispatch in which memory was seen to hold `bytes`.
    checked: u64,
}

impl Block {
    fn decode(address: u64, disassembler: &mut Disassembler, memory: &mut dyn Memory) -> Result<Self> {
        let mut block = Self::default();
        loop {
            let offset = block.bytes.len();
            let at = address + offset as u64;
            let mut bytes = fetch(memory, at, LONGEST).map(<[u8]>::to_vec);
            for shorter in [8, 4] {
                bytes = bytes.or_else(|_| fetch(memory, at, shorter).map(<[u8]>::to_vec));
            }
            let bytes = bytes?;
            let (size, decoded) = match disassembler.instruction(&bytes) {
                Some((text, size)) => (size, decode(&text, u16::from_le_bytes([bytes[0], bytes[1]]))),
                None => (bytes.len(), Err(format!("{bytes:02x?} is no instruction"))),
            };
            block.bytes.extend(&bytes[..size]);
            let (instruction, registers) = decoded.unwrap_or_else(|reason| (Some(Instruction::Refused(reason)), 0));
            let Some(instruction) = instruction else { continue };
            let last = matches!(instruction, Instruction::Control(_) | Instruction::Refused(_));
            block.vector_registers = block.vector_registers.max(registers);
            block.instructions.push(instruction);
            block.offsets.push(offset);
            if last {
                return Ok(block);
            }
        }
    }
}

fn fetch(memory: &mut dyn Memory, address: u64, length: usize) -> Result<&[u8]> {
    let bytes = memory.access(address, length, Access::Fetch)?;
    // SAFETY: `Memory` promises that these bytes can be read.
    Ok(unsafe { std::slice::from_raw_parts(bytes, length) })
}

/// The code of one wave size.
#[derive(Default)]
struct Decoded {
    disassembler: Option<Disassembler>,
    blocks: FxHashMap<u64, Block>,
}

pub struct Code {
    generation: Generation,
    sizes: [Decoded; 2],
    wave32: bool,
    dispatch: u64,
}

impl Code {
    pub fn new(generation: Generation) -> Self {
        Self { generation, sizes: Default::default(), wave32: true, dispatch: 0 }
    }

    pub fn begin_dispatch(&mut self, wave32: bool) {
        self.wave32 = wave32;
        self.dispatch += 1;
        let blocks = &mut self.sizes[usize::from(wave32)].blocks;
        if blocks.len() > KEPT_BLOCKS {
            blocks.clear();
        }
    }

    #[inline]
    pub fn block(&mut self, address: u64, memory: &mut dyn Memory) -> Result<&Block> {
        let Decoded { disassembler, blocks } = &mut self.sizes[usize::from(self.wave32)];
        let block = match blocks.entry(address) {
            Entry::Occupied(known) if known.get().checked == self.dispatch => return Ok(known.into_mut()),
            entry => entry.or_default(),
        };
        if block.bytes.is_empty() || fetch(memory, address, block.bytes.len()).ok() != Some(&block.bytes) {
            let disassembler = match disassembler {
                Some(disassembler) => disassembler,
                None => disassembler.insert(Disassembler::new(self.generation, self.wave32)?),
            };
            *block = Block::decode(address, disassembler, memory)?;
        }
        block.checked = self.dispatch;
        Ok(block)
    }

    /// The text of the instruction at `offset` in the block at `address`.
    pub fn text(&mut self, address: u64, offset: usize) -> Option<String> {
        let Decoded { disassembler, blocks } = &mut self.sizes[usize::from(self.wave32)];
        Some(disassembler.as_mut()?.instruction(blocks.get(&address)?.bytes.get(offset..)?)?.0)
    }
}
