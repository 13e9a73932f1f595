//! Restores the rule that a value dominates its uses.
//!
//! A guard or a dispatcher joins paths that the program never takes together. A value that must cross such a join is
//! stored where it is defined and loaded where it is used.

use std::mem::take;

use rspirv::dr::{Block, Operand};
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

use crate::ir::{Builder, instruction};

/// Expects only back edges to go backwards.
pub fn run(b: &Builder, blocks: &mut [Block]) {
    let dominance = Dominance::new(blocks);
    // For each id, its block and type.
    let mut definitions = vec![None; b.new_id() as usize];
    let mut variables = FxHashMap::<Word, Word>::default();
    for (index, block) in blocks.iter_mut().enumerate() {
        let mut loaded = FxHashMap::<Word, Word>::default();
        for mut current in take(&mut block.instructions) {
            for id in current.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                let Some((_, ty)) = definitions[*id as usize].filter(|&(home, _)| !dominance.holds(home, index)) else {
                    continue;
                };
                let variable = *variables.entry(*id).or_insert_with(|| b.raw_variable(ty));
                *id = *loaded.entry(*id).or_insert_with(|| {
                    let copy = b.new_id();
                    // Nothing may come between a merge instruction and its branch.
                    let is_merge =
                        block.instructions.last().is_some_and(|last| last.class.opcode == Op::SelectionMerge);
                    let load = instruction(Op::Load, Some(ty), Some(copy), vec![Operand::IdRef(variable)]);
                    block.instructions.insert(block.instructions.len() - usize::from(is_merge), load);
                    copy
                });
            }
            if let (Some(id), Some(ty)) = (current.result_id, current.result_type) {
                definitions[id as usize] = Some((index, ty));
            }
            block.instructions.push(current);
        }
    }
    if variables.is_empty() {
        return;
    }
    for block in blocks {
        for current in take(&mut block.instructions) {
            let store = current.result_id.and_then(|id| Some([*variables.get(&id)?, id].map(Operand::IdRef)));
            block.instructions.push(current);
            block.instructions.extend(store.map(|operands| instruction(Op::Store, None, None, operands.into())));
        }
    }
}

/// The dominator tree, numbered so that each subtree is a range.
struct Dominance {
    start: Vec<usize>,
    size: Vec<usize>,
}

impl Dominance {
    /// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", which takes one pass in this order.
    fn new(blocks: &[Block]) -> Self {
        let indices: FxHashMap<_, _> = blocks.iter().zip(0..).map(|(block, index)| (block.label_id(), index)).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        let mut parents = vec![0; blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            let common = |mut x: usize, mut y: usize| {
                while x != y {
                    if x > y { x = parents[x] } else { y = parents[y] }
                }
                x
            };
            // Latest first, so that a long chain of them is climbed once.
            let parent = predecessors[index].iter().rev().copied().reduce(common);
            parents[index] = parent.unwrap_or(0);
            if index == 0 || parent.is_some() {
                let operands = block.instructions.last().into_iter().flat_map(|exit| &exit.operands);
                for &successor in operands.filter_map(|operand| indices.get(&operand.id_ref_any())) {
                    Vec::push(&mut predecessors[successor], index);
                }
            }
        }
        let mut size = vec![1; blocks.len()];
        for index in (1..blocks.len()).rev() {
            size[parents[index]] += size[index];
        }
        let (mut start, mut used) = (vec![0; blocks.len()], vec![1; blocks.len()]);
        for (index, &parent) in parents.iter().enumerate().skip(1) {
            start[index] = start[parent] + used[parent];
            used[parent] += size[index];
        }
        Self { start, size }
    }

    fn holds(&self, dominator: usize, block: usize) -> bool {
        self.start[block].wrapping_sub(self.start[dominator]) < self.size[dominator]
    }
}
