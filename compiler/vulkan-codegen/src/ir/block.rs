//! Basic blocks before they are structured.

use rspirv::dr::Instruction;
use rspirv::spirv::{LoopControl, Word};
use smallvec::SmallVec;

/// An index into the function's blocks. The entry is 0.
pub type BlockId = usize;

#[derive(Debug)]
pub struct Block {
    pub code: Vec<Instruction>,
    pub exit: Exit,
    /// It holds a barrier or a sub-group operation.
    pub convergent: bool,
    /// For the loop whose back edge starts here.
    pub loop_control: LoopControl,
}

#[derive(Debug)]
pub enum Exit {
    Return,
    Jump(BlockId),
    Branch { condition: Word, then: BlockId, otherwise: BlockId },
    Switch { selector: Word, default: BlockId, cases: Vec<(u32, BlockId)> },
}

impl Default for Block {
    fn default() -> Self {
        Self { code: Vec::new(), exit: Exit::Return, convergent: false, loop_control: LoopControl::NONE }
    }
}

impl Exit {
    /// Each one once.
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        let mut successors: SmallVec<_> = match self {
            Self::Return => SmallVec::new(),
            Self::Jump(target) => [*target].into_iter().collect(),
            Self::Branch { then, otherwise, .. } => [*then, *otherwise].into(),
            Self::Switch { default, cases, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
        };
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    pub fn redirect(&mut self, from: BlockId, to: BlockId) {
        let targets = match self {
            Self::Return => Vec::new(),
            Self::Jump(target) => vec![target],
            Self::Branch { then, otherwise, .. } => vec![then, otherwise],
            Self::Switch { default, cases, .. } => cases.iter_mut().map(|case| &mut case.1).chain([default]).collect(),
        };
        targets.into_iter().filter(|target| **target == from).for_each(|target| *target = to);
    }
}
