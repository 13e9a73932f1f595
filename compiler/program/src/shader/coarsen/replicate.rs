//! Gives each work-item of a bundle its own copy of what varies. The copies of an instruction stand side by side, and
//! those of a region follow one another.

use rustc_hash::FxHashSet;
use trefoil_llvm::{Block, Builder, Value};

use super::variance::{Region, Variance};
use crate::shader::copy::Copy;

/// `ids` has each work-item's id, and the code uses the first. Returns the copy of each of the others.
pub fn apply(function: Value, variance: &Variance, ids: &[Value]) -> Vec<Copy> {
    let mut copies: Vec<_> = ids[1..].iter().map(|&id| Copy::replacing([(ids[0], id)])).collect();
    let regions: Vec<_> = variance.regions.iter().map(isolate).collect();
    let inner: FxHashSet<_> = regions.iter().flatten().collect();

    let mut links = Vec::new();
    for blocks in &regions {
        let last = blocks[blocks.len() - 1];
        let (exit, mut previous) = (last.successors()[0], last);
        for copy in &mut copies {
            copy.blocks(blocks);
            links.push((previous, copy.block(blocks[0])));
            previous = copy.block(last);
        }
        for phi in exit.phis() {
            let index = phi.incoming().iter().position(|&(_, from)| from == last).expect("a phi has every edge");
            phi.set_incoming_block(index as u32, previous);
        }
    }
    let is_outer = |it: &Value| variance.varying.contains(it) && !inner.contains(&it.block());
    let outer: Vec<_> = function.instructions().filter(is_outer).collect();
    for &instruction in &outer {
        let builder = Builder::before(instruction.next_instruction().expect("only regions have varying terminators"));
        copies.iter_mut().for_each(|copy| copy.instruction(&builder, instruction));
    }
    copies.iter().for_each(Copy::connect);
    for (from, to) in links {
        from.terminator().expect("it branches to the exit").set_successor(0, to);
    }
    copies
}

/// Gives a region a first and a last block of its own, so that one edge enters it and one leaves. Returns all its
/// blocks.
fn isolate(region: &Region) -> Vec<Block> {
    let first = region.entry.terminator().expect("a block ends in one").split_block();
    let mut blocks = [&[first], &region.blocks[..]].concat();
    let last = first.function().append_block();
    let builder = Builder::at_end(last);
    for phi in region.exit.phis() {
        phi.move_incoming(&builder, |from| blocks.contains(&from));
    }
    builder.branch(region.exit);
    blocks.iter().for_each(|block| block.retarget(region.exit, last));
    blocks.push(last);
    blocks
}
