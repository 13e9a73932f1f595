//! Runs several turns of a short loop at once, so that their loads wait for memory together.
//!
//! LLVM unrolls only loops whose turns it can count, and the usual walk through a buffer in steps of the grid's size is
//! not one of them. Here a test before each batch computes whether the next turns will all go on. The loop itself
//! stays, for the last turns.

use rustc_hash::FxHashSet;
use trefoil_llvm::{Block, Builder, IntPredicate, Opcode, Value, space};

use super::copy::Copy;

const MAX_INSTRUCTIONS: usize = 40;
/// A batch has four turns, or eight if they come to no more instructions than this.
const WIDE_BATCH_INSTRUCTIONS: u32 = 120;

pub fn loops(function: Value, size_of: impl Fn(Value) -> u32) {
    for block in Vec::from_iter(function.blocks().filter(|&block| is_short_loop(block))) {
        if let Some(steps) = exit_test(block) {
            let is_tiny = 8 * block.instructions().map(&size_of).sum::<u32>() <= WIDE_BATCH_INSTRUCTIONS;
            batch(block, &steps, if is_tiny { 8 } else { 4 });
        }
    }
}

/// Keeps from being unrolled the loops that end on a value from memory. Lanes leave those at different times, so a
/// sub-group would run both the longest batches and the longest remainder.
pub fn spare_ragged_loops(function: Value) {
    let mut loaded = FxHashSet::default();
    let mut pending: Vec<_> = function.instructions().filter(|it| it.address_operand().is_some()).collect();
    while let Some(value) = pending.pop() {
        if loaded.insert(value) {
            pending.extend(value.users());
        }
    }
    let exits = function.loop_blocks().into_iter().filter(|it| it.leaves_loop).filter_map(|it| it.block.terminator());
    exits.filter(|branch| loaded.contains(branch)).for_each(Value::forbid_unrolling);
}

fn is_short_loop(block: Block) -> bool {
    let Some(branch) = block.terminator().filter(|branch| branch.is_op(Opcode::Br)) else { return false };
    let reads_buffer = |it: Value| {
        it.is_op(Opcode::Load) && matches!(it.operand(0).ty().address_space(), Some(space::GLOBAL | space::CONSTANT))
    };
    let may_be_copied = |it: Value| it.callee().is_none_or(|callee| callee.intrinsic_name().is_some());
    // The program has said how to unroll it, or LLVM has done so.
    let hints = branch.metadata("llvm.loop").map(Value::metadata_operands).unwrap_or_default();
    let mut names = hints.into_iter().flat_map(Value::metadata_operands).filter_map(Value::as_metadata_string);
    branch.successors().iter().filter(|&&to| to == block).count() == 1
        && branch.condition().is_some()
        && block.instructions().nth(MAX_INSTRUCTIONS).is_none()
        && block.instructions().any(reads_buffer)
        && block.instructions().all(may_be_copied)
        && !names.any(|name| name.contains("unroll"))
}

/// The instructions on which it depends, over all turns, whether the loop goes on. `None` unless they can be run early.
fn exit_test(block: Block) -> Option<FxHashSet<Value>> {
    use Opcode::*;
    let (mut found, mut pending) = (FxHashSet::default(), vec![block.terminator()?.condition()?]);
    while let Some(value) = pending.pop() {
        if value.is_instruction() && value.block() == block && found.insert(value) {
            let is_cheap = matches!(value.opcode()?, Phi | Add | Sub | Or | ICmp | Trunc | ZExt | SExt | GetElementPtr);
            is_cheap.then(|| pending.extend(value.operands()))?;
        }
    }
    Some(found)
}

fn batch(body: Block, steps: &FxHashSet<Value>, count: u32) {
    let branch = body.terminator().expect("a block ends in one");
    let (function, context) = (body.function(), branch.context());
    let (test, wide) = (function.append_block(), function.append_block());
    let (builder, phis) = (Builder::at_end(test), Vec::from_iter(body.phis()));
    for from in body.predecessors().into_iter().filter(|&from| from != body) {
        from.retarget(body, test);
    }
    let starts: Vec<_> = phis.iter().map(|&phi| phi.move_incoming(&builder, |from| from != body)).collect();
    let repeated: Vec<_> = phis.iter().map(|phi| phi.incoming_from(body)).collect();

    // Copies the chosen instructions for each turn, and returns the copies and the values after the last turn.
    let turns = |is_chosen: &dyn Fn(Value) -> bool| {
        let mut values = starts.clone();
        let copies: Vec<_> = (0..count)
            .map(|_| {
                let mut copy = Copy::replacing(phis.iter().copied().zip(values.iter().copied()));
                let chosen = body.instructions().skip(phis.len()).filter(|&it| it != branch && is_chosen(it));
                chosen.for_each(|instruction| copy.instruction(&builder, instruction));
                copy.connect();
                values = repeated.iter().map(|&value| copy.value(value)).collect();
                copy
            })
            .collect();
        (copies, values)
    };

    // A turn's condition may be poison once an earlier one has ended the loop, and a `select` does not look at it then.
    let goes_on = context.const_bool(branch.successors()[0] == body);
    let conditions = turns(&|it| steps.contains(&it)).0.into_iter().map(|copy| copy.value(branch.operand(0)));
    let all = conditions.fold(context.const_bool(true), |all, condition| {
        builder.select(all, builder.icmp(IntPredicate::Eq, condition, goes_on), context.const_bool(false))
    });
    builder.branch_if(all, wide, body);

    builder.move_to_end(wide);
    let (_, ends) = turns(&|_| true);
    issue_loads_first(&builder);
    builder.branch(test);
    starts.iter().zip(ends).for_each(|(start, end)| start.add_incoming(end, wide));
}

/// Moves behind the loads of unchanging memory whatever they do not need. The Vulkan driver may not dare to.
fn issue_loads_first(builder: &Builder) {
    let (mut late, mut order) = (FxHashSet::default(), Vec::new());
    for instruction in builder.block().instructions() {
        let is_free = instruction.is_pure() || instruction.metadata("invariant.load").is_some();
        if !is_free || instruction.operands().any(|operand| late.contains(&operand)) {
            late.insert(instruction);
            order.push(instruction);
        }
    }
    order.into_iter().for_each(|instruction| builder.take(instruction));
}
