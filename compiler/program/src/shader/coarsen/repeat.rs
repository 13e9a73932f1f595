//! Runs several consecutive groups, one after the other, in each group that is dispatched.
//!
//! A GPU starts about one group a cycle, however many units it has, which is too slow for groups that do little.

use trefoil_llvm::{Block, Builder, IntPredicate, Opcode, space};
use trefoil_protocol::Input;

use super::variance::Flow;
use crate::shader::entry::{Entry, Source};

/// Beside a work-item of more instructions, the start of its group hardly counts.
const MAX_INSTRUCTIONS: u64 = 300;
const FENCE_LOCAL: u32 = 1;
const SCOPE_GROUP: u32 = 1;

pub struct Repetition {
    has_barriers: bool,
}

pub fn plan(entry: &Entry) -> Option<Repetition> {
    let (function, facts) = (entry.function, entry.specialization);
    // The driver has made groups large where the kernel cannot see them.
    if !facts.long_launch || !facts.small_grid || !facts.uniform || facts.reshape.is_some() {
        return None;
    }
    // In a grid of tiles, neighbours in each direction share cache lines, and should run at about the same time.
    if facts.dimensions != Some(1) {
        return None;
    }
    let work = |block: Block| block.instructions().map(|it| u64::from(it.ty().lanes())).sum::<u64>();
    let loops = function.loop_blocks();
    let mut looped = loops.iter().map(|it| it.runs?.checked_mul(work(it.block)));
    let cost = looped.try_fold(function.blocks().map(work).sum::<u64>(), |sum, cost| sum.checked_add(cost?))?;
    let flow = (cost <= MAX_INSTRUCTIONS).then(|| Flow::new(function, |_| true))??;
    // Programs get away with returning before a barrier, but not once the invocation goes on to another group.
    flow.variance(&[0, 1, 2].map(|dimension| entry.get(Source::LocalId(dimension))))?;
    let shares_memory =
        function.instructions().any(|it| it.operands().any(|it| it.ty().address_space() == Some(space::LOCAL)));
    (flow.has_barriers() || !shares_memory).then_some(Repetition { has_barriers: flow.has_barriers() })
}

impl Repetition {
    pub fn apply(self, entry: &Entry) {
        let (function, context) = (entry.function, entry.function.context());
        let (dispatched, first) = (entry.get(Source::GroupId(0)), entry.input(Input::FirstGroup(0)));
        let (group_uses, first_uses) = (dispatched.uses(), first.uses());
        let (header, latch, done) = (function.append_block(), function.append_block(), function.append_block());
        for exit in Vec::from_iter(function.instructions().filter(|it| it.is_op(Opcode::Ret))) {
            Builder::before(exit).branch(latch);
            exit.erase();
        }

        let (builder, body) = entry.prologue();
        let run = entry.input(Input::GroupRun);
        let start = builder.mul(builder.add(dispatched, first), run);
        let end =
            builder.intrinsic("llvm.umin", &[run.ty()], &[builder.add(start, run), entry.input(Input::GroupCount(0))]);
        let incoming = [(start, builder.block())];
        builder.branch(header);
        builder.move_to_end(header);
        let group = builder.phi(run.ty(), &incoming);
        builder.branch(body);
        group_uses.into_iter().for_each(|operand| operand.user.set_operand(operand.index, group));
        first_uses.into_iter().for_each(|operand| operand.user.set_operand(operand.index, first.ty().zero()));

        builder.move_to_end(latch);
        if self.has_barriers {
            // The next group writes the local memory that this one may still be reading.
            builder.call_named(
                "__trefoil_barrier",
                context.void(),
                &[FENCE_LOCAL, SCOPE_GROUP].map(|it| context.const_u32(it)),
            );
        }
        let next = builder.add(group, context.const_u32(1)).set_no_wrap(true, true);
        group.add_incoming(next, latch);
        builder.branch_if(builder.icmp(IntPredicate::Ult, next, end), header, done).forbid_unrolling();
        Builder::at_end(done).ret(None);
    }
}
