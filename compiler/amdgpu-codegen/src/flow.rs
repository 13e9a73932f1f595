//! Gives each cycle a single entry, before the target does that itself.
//!
//! Where one branch within a cycle leads to two of its entries, LLVM 22's `fix-irreducible` moves one edge but the phis'
//! values of both, and so loses some. Once critical edges are split there is no such branch.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{Block, Value};

/// The passes that a function needs last.
pub fn repairs(function: Value) -> &'static [&'static str] {
    if is_reducible(function) { &[] } else { &["lower-switch", "break-crit-edges", "fix-irreducible"] }
}

/// Whether each edge that a depth-first walk finds leading back goes to a dominator.
fn is_reducible(function: Value) -> bool {
    let parents: FxHashMap<Block, Block> = function.dominators().into_iter().collect();
    let dominates =
        |upper, lower| std::iter::successors(Some(lower), |it| parents.get(it).copied()).any(|it| it == upper);
    let mut path: Vec<_> = function.entry_block().into_iter().map(|entry| (entry, entry.successors())).collect();
    let (mut entered, mut left) = (FxHashSet::default(), FxHashSet::default());
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if entered.insert(next) => path.push((next, next.successors())),
            Some(next) if !left.contains(&next) && !dominates(next, *block) => return false,
            Some(_) => {}
            None => left.extend(path.pop().map(|(block, _)| block)),
        }
    }
    true
}
