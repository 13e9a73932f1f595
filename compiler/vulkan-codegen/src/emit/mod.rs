//! Translates LLVM's instructions to scalar SPIR-V, and its blocks one to one.

mod image;
mod instruction;
mod intrinsic;
mod memory;
mod pointer;
mod primitive;
mod spirv;
mod values;

use std::fmt::Display;

use rspirv::spirv::LoopControl;
use rustc_hash::FxHashMap;
use trefoil_llvm::{self as llvm, Opcode};
use trefoil_protocol::{CompileError, Target};

use crate::ir::{BlockId, Builder, Exit, Ty, Value, Variable};
use crate::memory::layout::Layout;
use crate::memory::{Address, Memory};
use crate::source::Source;
use crate::tuning::Tuning;
use crate::{Interface, Result};

/// The scalars of an LLVM value, in the order of their addresses.
type Scalars = Vec<Value>;

struct Emitter<'a> {
    b: &'a Builder,
    source: &'a Source,
    memory: Memory<'a>,
    target: &'a Target,
    interface: &'a Interface,
    blocks: FxHashMap<llvm::Block, BlockId>,
    values: FxHashMap<llvm::Value, Scalars>,
    /// Of the pointers that `getelementptr` gave.
    addresses: FxHashMap<llvm::Value, Address>,
    phis: FxHashMap<llvm::Value, Vec<Variable>>,
}

fn unsupported<T>(what: impl Display) -> Result<T> {
    Err(CompileError::Unsupported(what.to_string()))
}

pub fn translate(b: &Builder, source: &Source, layout: &Layout, target: &Target, interface: &Interface) -> Result<()> {
    let shares_global = source.instructions.iter().any(|&it| memory::orders_global(source, it));
    let mut emitter = Emitter {
        b,
        source,
        memory: Memory {
            b,
            layout,
            tuning: Tuning::of(target),
            float_atomic_add: target.float_atomic_add,
            shares_global,
            scratch: None,
        },
        target,
        interface,
        blocks: source.blocks.iter().map(|&block| (block, b.new_block())).collect(),
        values: FxHashMap::default(),
        addresses: FxHashMap::default(),
        phis: FxHashMap::default(),
    };
    for phi in source.blocks.iter().flat_map(|block| block.phis()) {
        emitter.phis.insert(phi, values::types_of(phi.ty())?.into_iter().map(|ty| b.variable(ty)).collect());
    }
    if interface.block.is_none() {
        emitter.declare_block_size();
    }
    if layout.scratch_bytes > 0 {
        emitter.memory.scratch = Some(emitter.own_scratch());
    }
    b.jump(emitter.blocks[&source.blocks[0]]);
    source.blocks.iter().try_for_each(|&block| emitter.block(block))
}

impl Emitter<'_> {
    fn block(&mut self, block: llvm::Block) -> Result<()> {
        self.b.enter(self.blocks[&block]);
        for instruction in block.instructions() {
            let scalars = match instruction.opcode() {
                Some(Opcode::Ret | Opcode::Unreachable) => break,
                Some(Opcode::Br | Opcode::Switch) => return self.leave(block, instruction),
                Some(Opcode::Phi) => self.phis[&instruction].iter().map(|variable| self.b.get(variable)).collect(),
                Some(Opcode::GetElementPtr) if !instruction.ty().is_vector() => {
                    let address = self.element_address(instruction)?;
                    self.addresses.insert(instruction, address);
                    vec![address.value(self.b)]
                }
                _ => self.compute(instruction)?,
            };
            self.values.insert(instruction, scalars);
        }
        Ok(())
    }

    fn leave(&self, block: llvm::Block, terminator: llvm::Value) -> Result<()> {
        let b = self.b;
        // A phi's variable is read only as its block starts, so it may be set on the way to another block too.
        let mut successors = terminator.successors();
        // An edge that is never taken would still be an exit from every loop around it.
        let is_possible = |it: &&llvm::Block| !it.first_instruction().is_some_and(|it| it.is_op(Opcode::Unreachable));
        let usual = successors.iter().rfind(is_possible).unwrap_or(&successors[0]);
        let targets: Vec<_> =
            successors.iter().map(|it| self.blocks[Some(it).filter(is_possible).unwrap_or(usual)]).collect();
        successors.sort_by_key(|successor| self.blocks[successor]);
        successors.dedup();
        for phi in successors.into_iter().flat_map(llvm::Block::phis) {
            if let Some((value, _)) = phi.incoming().into_iter().find(|incoming| incoming.1 == block) {
                self.phis[&phi].iter().zip(self.scalars(value)?).for_each(|(variable, value)| b.set(variable, value));
            }
        }
        b.block().loop_control = loop_control(terminator);
        match terminator.condition().map(|condition| self.scalar(condition)).transpose()? {
            None => b.jump(targets[0]),
            Some(condition) if terminator.is_op(Opcode::Br) => b.branch(condition, targets[0], targets[1]),
            Some(selector) => {
                let labels = terminator.cases().into_iter().map(|(label, _)| self.scalar(label));
                self.switch(selector, &labels.collect::<Result<Vec<_>>>()?, &targets);
            }
        }
        Ok(())
    }

    /// The first target is the default.
    fn switch(&self, selector: Value, labels: &[Value], targets: &[BlockId]) {
        let b = self.b;
        let (selector, numbers): (_, Vec<u32>) = if selector.bits() <= 32 {
            (
                b.resize(selector, Ty::I32),
                labels.iter().filter_map(|&label| b.as_constant(label)).map(|it| it as u32).collect(),
            )
        } else {
            let pick = |rest, (&label, number)| b.select(b.equal(selector, label), b.u32(number), rest);
            (labels.iter().zip(1..).fold(b.u32(0), pick), (1..=labels.len() as u32).collect())
        };
        let cases = numbers.into_iter().zip(targets[1..].iter().copied()).collect();
        b.block().exit = Exit::Switch { selector: selector.id, default: targets[0], cases };
    }
}

/// Passes on a request to unroll that LLVM could not meet.
fn loop_control(branch: llvm::Value) -> LoopControl {
    let properties = branch.metadata("llvm.loop").map(llvm::Value::metadata_operands).unwrap_or_default();
    let mut names =
        properties.into_iter().filter_map(|property| property.metadata_operands().first()?.as_metadata_string());
    let control = names.find_map(|name| match name.as_str() {
        "llvm.loop.unroll.enable" | "llvm.loop.unroll.full" => Some(LoopControl::UNROLL),
        "llvm.loop.unroll.disable" => Some(LoopControl::DONT_UNROLL),
        _ => None,
    });
    control.unwrap_or(LoopControl::NONE)
}
