//! Loads the link of a list's node before the node's other fields.
//!
//! NVIDIA's Vulkan driver leaves a link that comes last until the other fields have arrived. On a full device the node
//! has left the cache by then, and is fetched twice.

use std::iter::successors;

use rustc_hash::FxHashSet;
use trefoil_llvm::{Builder, Opcode, Ordering, Value};

use super::access::may_be_global;

/// How many instructions are searched, for the way from a link to the next address and for loads to pass.
const REACH: usize = 32;

pub fn load_first(function: Value) {
    Vec::from_iter(function.instructions().filter(|&it| is_plain_load(it) && is_link(it))).into_iter().for_each(hoist);
}

fn is_plain_load(it: Value) -> bool {
    it.is_op(Opcode::Load) && may_be_global(it.operand(0)) && !it.is_volatile() && it.ordering() == Ordering::NotAtomic
}

/// Whether the load's address comes from its own result in an earlier turn, as a pointer or as an index.
fn is_link(load: Value) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![load.operand(0)]);
    while let Some(value) = pending.pop().filter(|_| seen.len() < REACH) {
        if value == load {
            return true;
        } else if value.is_instruction() && (value.is_op(Opcode::Phi) || value.is_pure()) && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    false
}

/// Moves the link and its address ahead of the loads directly before it, but for those that the address needs.
fn hoist(link: Value) {
    let (mut needed, mut moved, mut place) = (FxHashSet::from_iter([link.operand(0)]), vec![link], None);
    for earlier in successors(link.previous_instruction(), |it| it.previous_instruction()).take(REACH) {
        if is_plain_load(earlier) && !needed.contains(&earlier) {
            place = Some((earlier, moved.len()));
        } else if earlier.is_op(Opcode::Phi) || !earlier.is_pure() {
            break;
        } else if needed.contains(&earlier) {
            needed.extend(earlier.operands());
            moved.push(earlier);
        }
    }
    if let Some((first_load, count)) = place {
        let builder = Builder::before(first_load);
        moved[..count].iter().rev().for_each(|&instruction| builder.take(instruction));
    }
}
