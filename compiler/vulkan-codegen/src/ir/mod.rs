//! SPIR-V under construction: rspirv's instructions, in blocks whose control flow need not be structured yet.

mod block;
mod builder;
mod declarations;

use std::sync::LazyLock;

use rspirv::dr::{Instruction, Operand};
use rspirv::grammar;
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

pub use block::{Block, BlockId, Exit};
pub use builder::{Builder, Variable};

/// A scalar type, with its width in bits. An integer may have any width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Int(u32),
    Float(u32),
}

impl Ty {
    pub const BOOL: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const F32: Self = Self::Float(32);

    pub fn bits(self) -> u32 {
        let (Self::Int(bits) | Self::Float(bits)) = self;
        bits
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The integer of the same width.
    pub fn to_int(self) -> Self {
        Self::Int(self.bits())
    }

    /// Too wide for one SPIR-V value, and so kept as 64-bit limbs.
    pub fn is_wide(self) -> bool {
        self.bits() > 64
    }

    /// The SPIR-V type that holds a value or a limb. The bits above an odd width are zero.
    pub fn container(self) -> Self {
        match self {
            Self::Int(1 | 8 | 16) | Self::Float(_) => self,
            Self::Int(..=32) => Self::I32,
            Self::Int(_) => Self::I64,
        }
    }

    /// Ones in the type's bits, of which at most 64 count.
    pub fn mask(self) -> u64 {
        u64::MAX >> 64u32.saturating_sub(self.bits())
    }
}

/// A scalar. A wide integer's `id` is no SPIR-V id, but an index into the builder's lists of limbs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub id: Word,
    pub ty: Ty,
}

impl Value {
    pub fn bits(self) -> u32 {
        self.ty.bits()
    }

    pub fn operand(self) -> Operand {
        Operand::IdRef(self.id)
    }
}

/// [`Instruction::new`] without its linear search of the grammar.
pub fn instruction(op: Op, result_type: Option<Word>, result_id: Option<Word>, operands: Vec<Operand>) -> Instruction {
    static CLASSES: LazyLock<FxHashMap<Op, &grammar::Instruction>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|class| (class.opcode, class)).collect());
    Instruction { class: CLASSES[&op], result_type, result_id, operands }
}
