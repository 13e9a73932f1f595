//! Turns a switch that only picks one of a few cheap values into selects.
//!
//! LLVM does this for two-way branches alone. Lanes that disagree run every arm anyway, and a small helper that is
//! inlined thousands of times leaves so many blocks that the Vulkan driver takes minutes. So this runs before inlining.

use trefoil_llvm::{Block, Builder, IntPredicate, Module, Opcode, Value};

const MAX_CASES: usize = 8;
/// In all arms together.
const MAX_INSTRUCTIONS: usize = 16;

pub fn flatten(module: Module) {
    for function in module.functions().filter(|it| !it.is_declaration()) {
        for switch in Vec::from_iter(function.blocks().filter_map(Block::terminator)) {
            if let Some(join) = switch.is_op(Opcode::Switch).then(|| join_of(switch)).flatten() {
                select(switch, join);
            }
        }
    }
}

/// The default comes first, unless the cases cover every value.
fn reachable_targets(switch: Value) -> Vec<Block> {
    let is_dead = |target: &Block| target.first_instruction().is_some_and(|it| it.is_op(Opcode::Unreachable));
    switch.successors().into_iter().filter(|target| !is_dead(target)).collect()
}

/// Where an arm leads, if only the switch enters it and all of it may run unasked.
fn end_of_arm(switch: Value, arm: Block) -> Option<Block> {
    use Opcode::*;
    let is_harmless = |it: Value| {
        matches!(it.opcode(), Some(Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | ICmp | Select))
            || matches!(it.opcode(), Some(Trunc | ZExt | SExt | BitCast | FNeg | Br))
    };
    let [next] = arm.terminator()?.successors()[..] else { return None };
    let is_private = arm.predecessors().iter().all(|&from| from == switch.block());
    (is_private && arm.instructions().all(is_harmless)).then_some(next)
}

/// The block in which all arms meet, if the switch can go.
fn join_of(switch: Value) -> Option<Block> {
    let targets = reachable_targets(switch);
    let end = |&target: &Block| end_of_arm(switch, target).unwrap_or(target);
    let join = targets.first().filter(|_| targets.len() <= MAX_CASES + 1).map(end)?;
    let arms = targets.iter().filter(|&&target| target != join);
    let meet = targets.iter().all(|target| *target == join || end(target) == join);
    (meet && arms.map(|arm| arm.instructions().count() - 1).sum::<usize>() <= MAX_INSTRUCTIONS).then_some(join)
}

/// Leaves every arm empty and with the same values, which LLVM then clears away.
fn select(switch: Value, join: Block) {
    let (builder, targets) = (Builder::before(switch), reachable_targets(switch));
    let last_block = |target: Block| if target == join { switch.block() } else { target };
    for arm in targets.iter().filter(|&&target| target != join) {
        let body = Vec::from_iter(arm.instructions().filter(|it| !it.is_op(Opcode::Br)));
        body.into_iter().for_each(|instruction| builder.take(instruction));
    }
    for phi in Vec::from_iter(join.phis()) {
        let value_from = |target| phi.incoming_from(last_block(target));
        let others = switch.cases().into_iter().filter(|(_, target)| *target != targets[0] && targets.contains(target));
        let chosen = others.fold(value_from(targets[0]), |otherwise, (case, target)| {
            builder.select(builder.icmp(IntPredicate::Eq, switch.operand(0), case), value_from(target), otherwise)
        });
        for (index, (_, from)) in (0..).zip(phi.incoming()) {
            if targets.iter().any(|&target| last_block(target) == from) {
                phi.set_operand(index, chosen);
            }
        }
    }
}
