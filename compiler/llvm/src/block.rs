//! Basic blocks.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::raw::walk;
use crate::{Opcode, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(crate) LLVMBasicBlockRef);

impl Block {
    pub(crate) fn new(raw: LLVMBasicBlockRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn as_value(self) -> Value {
        Value(ffi!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn function(self) -> Value {
        Value(ffi!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn first_instruction(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetFirstInstruction(self.0)))
    }

    /// The current one may be erased; those inserted right after it are skipped.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        walk(self.first_instruction(), Value::next_instruction)
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|instruction| instruction.is_op(Opcode::Phi))
    }

    pub fn first_non_phi(self) -> Option<Value> {
        self.instructions().find(|instruction| !instruction.is_op(Opcode::Phi))
    }

    pub fn terminator(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// One for each edge.
    pub fn successors(self) -> Vec<Block> {
        self.terminator().map(Value::successors).unwrap_or_default()
    }

    /// One for each edge.
    pub fn predecessors(self) -> Vec<Block> {
        self.as_value().users().into_iter().filter(|user| user.is_instruction()).map(Value::block).collect()
    }

    /// Makes each edge to `old` lead to `new`. The caller updates the phis.
    pub fn retarget(self, old: Block, new: Block) {
        let Some(branch) = self.terminator() else { return };
        for (_, index) in branch.successors().into_iter().zip(0..).filter(|&(to, _)| to == old) {
            branch.set_successor(index, new);
        }
    }

    pub fn move_after(self, other: Block) {
        ffi!(LLVMMoveBasicBlockAfter(self.0, other.0));
    }

    /// Frees a block that nothing branches to.
    pub fn erase(self) {
        self.instructions().for_each(Value::erase);
        ffi!(LLVMDeleteBasicBlock(self.0));
    }
}
