//! Writes the tree as SPIR-V blocks, in an order in which only back edges go backwards.

use std::mem::take;

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Op, SelectionControl, Word};

use super::structure::{Node, Tree};
use crate::ir::{Builder, Ty, Variable, instruction};

struct Writer<'a> {
    /// New code goes to a scratch block of the builder, which is emptied as each output block ends.
    b: &'a Builder,
    flags: Vec<Option<Variable>>,
    blocks: Vec<dr::Block>,
    /// The label of the block that is being written, unless control cannot get here.
    open: Option<Word>,
}

/// The labels of the innermost loop.
#[derive(Clone, Copy, Default)]
struct Targets {
    merge: Word,
    latch: Word,
}

pub fn run(b: &Builder, tree: Tree) -> Vec<dr::Block> {
    b.enter(b.new_block());
    let flags = tree.guarded.iter().map(|&guarded| guarded.then(|| b.variable(Ty::BOOL))).collect();
    let mut writer = Writer { b, flags, blocks: Vec::new(), open: Some(b.new_id()) };
    writer.nodes(tree.nodes, Targets::default());
    writer.end(Op::Return, vec![]);
    writer.blocks
}

impl Writer<'_> {
    fn nodes(&mut self, nodes: Vec<Node>, targets: Targets) {
        let b = self.b;
        for node in nodes {
            match node {
                Node::Code(block) => {
                    let mut code: Vec<Instruction> = take(&mut b.blocks()[block].code);
                    b.block().code.append(&mut code);
                }
                Node::SetFlag(block, value) => {
                    if let Some(flag) = &self.flags[block] {
                        b.set(flag, b.constant(Ty::BOOL, value.into()));
                    }
                }
                Node::Guard(block, body) => {
                    let flag = self.flags[block].as_ref().expect("a guarded block has a flag");
                    self.branch(b.get(flag).id, [body, Vec::new()], targets);
                }
                Node::If { condition, then, otherwise } => self.branch(condition, [then, otherwise], targets),
                Node::Switch { selector, arms } => {
                    let (values, bodies): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
                    self.selection(Op::Switch, bodies, targets, |labels| {
                        let cases = values.iter().zip(labels).flat_map(|(values, &label)| {
                            values.iter().flat_map(move |&value| [Operand::LiteralBit32(value), Operand::IdRef(label)])
                        });
                        [selector, labels[0]].map(Operand::IdRef).into_iter().chain(cases).collect()
                    });
                }
                Node::Loop(body, control) => {
                    let [header, first, latch, merge] = [(); 4].map(|()| b.new_id());
                    self.jump(header);
                    self.open = Some(header);
                    b.effect(Op::LoopMerge, vec![Operand::IdRef(merge), Operand::IdRef(latch), control.into()]);
                    self.jump(first);
                    self.open = Some(first);
                    self.nodes(body, Targets { merge, latch });
                    self.end(Op::Unreachable, vec![]);
                    self.open = Some(latch);
                    self.jump(header);
                    self.open = Some(merge);
                }
                Node::Break => self.jump(targets.merge),
                Node::Continue => self.jump(targets.latch),
                Node::Return => self.end(Op::Return, vec![]),
            }
        }
    }

    fn branch(&mut self, condition: Word, arms: [Vec<Node>; 2], targets: Targets) {
        self.selection(Op::BranchConditional, arms.into(), targets, |labels| {
            [condition, labels[0], labels[1]].map(Operand::IdRef).into()
        });
    }

    /// `operands` makes those of the branch from the arms' labels.
    fn selection(
        &mut self,
        op: Op,
        arms: Vec<Vec<Node>>,
        targets: Targets,
        operands: impl FnOnce(&[Word]) -> Vec<Operand>,
    ) {
        let merge = self.b.new_id();
        let is_empty = |arm: &[Node]| {
            arm.iter().all(|node| matches!(*node, Node::SetFlag(block, _) if self.flags[block].is_none()))
        };
        let labels: Vec<_> = arms.iter().map(|arm| if is_empty(arm) { merge } else { self.b.new_id() }).collect();
        if labels.iter().all(|&label| label == merge) {
            return;
        }
        self.b.effect(Op::SelectionMerge, vec![Operand::IdRef(merge), SelectionControl::NONE.into()]);
        self.end(op, operands(&labels));
        for (arm, label) in arms.into_iter().zip(labels).filter(|arm| arm.1 != merge) {
            self.open = Some(label);
            self.nodes(arm, targets);
            self.jump(merge);
        }
        self.open = Some(merge);
    }

    fn jump(&mut self, label: Word) {
        self.end(Op::Branch, vec![Operand::IdRef(label)]);
    }

    fn end(&mut self, op: Op, operands: Vec<Operand>) {
        if let Some(label) = self.open.take() {
            self.b.effect(op, operands);
            let label = Some(instruction(Op::Label, None, Some(label), vec![]));
            self.blocks.push(dr::Block { label, instructions: take(&mut self.b.block().code) });
        }
    }
}
