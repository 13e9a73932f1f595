//! Turns the short branches of a maths function into selects.
//!
//! Lanes that disagree run both sides anyway, and each branch costs them a divergence and the Vulkan driver time to
//! compile. LLVM leaves most such branches, as it weighs them for a CPU. One with a stated likelihood stays.

use trefoil_llvm::{Block, Builder, Opcode, Place, Value};

pub fn flatten(function: Value) {
    let mut blocks: Vec<_> = function.blocks().collect();
    blocks.reverse();
    while let Some(start) = blocks.pop() {
        if let Some((inner, end)) = region(start) {
            blocks.retain(|block| !inner.contains(block));
            predicate(start, &inner, end);
        }
    }
}

fn plain_branch(block: Block) -> Option<Value> {
    block.terminator().filter(|branch| branch.is_op(Opcode::Br) && branch.metadata("prof").is_none())
}

fn is_harmless(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(Call) => instruction.callee().is_some_and(|callee| {
            let is_instruction = callee.intrinsic_name().is_some() || callee.name().starts_with("__spirv_glsl_");
            is_instruction && !instruction.ty().is_void()
        }),
        Some(UDiv | URem) => instruction.operand(1).as_u64().is_some_and(|divisor| divisor != 0),
        Some(Alloca | Load | Store | Fence | AtomicRMW | AtomicCmpXchg | SDiv | SRem) | None => false,
        Some(_) => true,
    }
}

/// The blocks between a fork and the block where all its paths meet, each after its predecessors, and that block.
fn region(start: Block) -> Option<(Vec<Block>, Block)> {
    plain_branch(start)?.condition()?;
    let (mut inner, mut frontier) = (Vec::new(), start.successors());
    while frontier.len() > 1 {
        let ready = frontier.iter().position(|&block| {
            block != start
                && block.predecessors().iter().all(|from| *from == start || inner.contains(from))
                && plain_branch(block).is_some()
                && block.instructions().all(is_harmless)
        })?;
        let block = frontier.remove(ready);
        inner.push(block);
        for next in block.successors() {
            if !frontier.contains(&next) {
                frontier.push(next);
            }
        }
    }
    Some((inner, frontier[0]))
}

/// An edge of the region, and the condition under which it is taken.
struct Edge {
    from: Block,
    to: Block,
    taken: Value,
}

/// Moves the inner blocks' instructions to the end of `start`, which then leads straight to `end`.
fn predicate(start: Block, inner: &[Block], end: Block) {
    let Some(fork) = start.terminator() else { return };
    let (builder, context) = (Builder::before(fork), fork.context());
    let (yes, no) = (context.const_bool(true), context.const_bool(false));
    let mut edges = Vec::<Edge>::new();
    for &block in [start].iter().chain(inner) {
        // A select, unlike `and` and `or`, ignores the poison that a path not taken may compute.
        let arrivals = edges.iter().filter(|edge| edge.to == block).map(|edge| edge.taken);
        let reached = arrivals.reduce(|any, taken| builder.select(any, yes, taken));
        let Some(branch) = block.terminator() else { continue };
        for instruction in block.instructions().filter(|&it| block != start && it != branch).collect::<Vec<_>>() {
            if instruction.is_op(Opcode::Phi) {
                instruction.replace_and_erase(chosen(&builder, instruction, &edges));
                continue;
            }
            if instruction.is_op(Opcode::Call) {
                instruction.remove_attribute(Place::Return, "noundef");
            }
            builder.take(instruction);
        }
        let conditions = branch.condition().map_or([yes; 2], |condition| [condition, builder.not(condition)]);
        for (to, condition) in block.successors().into_iter().zip(conditions) {
            let taken = reached.map_or(condition, |reached| builder.select(reached, condition, no));
            edges.push(Edge { from: block, to, taken });
        }
    }
    for phi in end.phis().collect::<Vec<_>>() {
        let value = chosen(&builder, phi, &edges);
        for (index, (_, from)) in phi.incoming().into_iter().enumerate().rev() {
            if from == start || inner.contains(&from) {
                phi.remove_incoming(index as u32);
            }
        }
        phi.add_incoming(value, start);
    }
    builder.branch(end);
    fork.erase();
    inner.iter().filter_map(|block| block.terminator()).for_each(Value::erase);
    inner.iter().for_each(|block| block.erase());
}

/// The value that a phi takes from whichever of the edges is taken.
fn chosen(builder: &Builder, phi: Value, edges: &[Edge]) -> Value {
    let edge = |from| edges.iter().find(|edge| edge.from == from && edge.to == phi.block());
    let choices = phi.incoming().into_iter().filter_map(|(value, from)| Some((value, edge(from)?.taken)));
    let last = choices.reduce(|(otherwise, _), (value, taken)| (builder.select(taken, value, otherwise), taken));
    last.map_or_else(|| phi.ty().poison(), |(value, _)| value)
}
