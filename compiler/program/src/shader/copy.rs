//! A copy of some instructions and blocks, in which they refer to one another's copies.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Block, Builder, Opcode, Value};

#[derive(Default)]
pub struct Copy {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
    made: Vec<Value>,
}

impl Copy {
    /// The copy uses the second value of each pair in place of the first.
    pub fn replacing(pairs: impl IntoIterator<Item = (Value, Value)>) -> Self {
        Self { values: pairs.into_iter().collect(), ..Self::default() }
    }

    pub fn instruction(&mut self, builder: &Builder, original: Value) {
        let copy = builder.copy(original);
        self.values.insert(original, copy);
        self.made.push(copy);
    }

    pub fn blocks(&mut self, originals: &[Block]) {
        for &original in originals {
            let copy = original.function().append_block();
            self.blocks.insert(original, copy);
            self.values.insert(original.as_value(), copy.as_value());
            let builder = Builder::at_end(copy);
            original.instructions().for_each(|instruction| self.instruction(&builder, instruction));
        }
    }

    /// Once everything is copied: replaces the operands that have copies.
    pub fn connect(&self) {
        for &copy in &self.made {
            copy.operands().zip(0..).for_each(|(operand, index)| copy.set_operand(index, self.value(operand)));
            if copy.is_op(Opcode::Phi) {
                for ((_, from), index) in copy.incoming().into_iter().zip(0..) {
                    copy.set_incoming_block(index, self.block(from));
                }
            }
        }
    }

    /// What stands for a value in the copy: the value itself if it was not copied.
    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }
}
