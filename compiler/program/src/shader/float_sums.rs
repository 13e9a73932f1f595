//! Turns the loop by which programs add floats atomically into the device's own atomic addition.
//!
//! OpenCL long had no such addition, so programs repeat a compare-and-exchange until no one else has come between.
//! When many work-items add to one place, each then needs about as many turns as there are work-items.

use trefoil_llvm::{AtomicOp, Block, Builder, IntPredicate, Opcode, Ordering, Type, Value};
use trefoil_protocol::{Target, Vendor};

/// `do expected = *address; while (!exchange(address, expected, expected + addend))`, in one block.
struct Sum {
    exchange: Value,
    /// The load or the phi that gives the expected value.
    expected: Value,
    addition: Value,
    addend: Value,
    exit: Block,
}

pub fn replace(function: Value, target: &Target) {
    let exchanges: Vec<_> = function.instructions().filter(|it| it.is_op(Opcode::AtomicCmpXchg)).collect();
    for sum in exchanges.into_iter().filter_map(Sum::around).filter(|sum| adds_alike(target, sum.addend.ty())) {
        sum.rewrite();
    }
}

/// Whether the device has an atomic addition that treats denormals as well as its ordinary one must.
fn adds_alike(target: &Target, ty: Type) -> bool {
    match (ty.float_bits(), target.vendor) {
        (Some(32), vendor) => {
            target.float_atomic_add[0] && (vendor == Vendor::Lavapipe || !target.fp32.keeps_denormals)
        }
        (Some(64), Vendor::Nvidia | Vendor::Lavapipe) => target.float_atomic_add[1],
        _ => false,
    }
}

fn uncast(value: Value) -> Value {
    if value.is_op(Opcode::BitCast) { uncast(value.operand(0)) } else { value }
}

impl Sum {
    fn around(exchange: Value) -> Option<Self> {
        let (block, address) = (exchange.block(), exchange.operand(0));
        let (expected, addition) = (uncast(exchange.operand(1)), uncast(exchange.operand(2)));
        let is_outside = |value: Value| !value.is_instruction() || value.block() != block;
        let is_part = |value: Value, part| {
            value.is_op(Opcode::ExtractValue) && value.operand(0) == exchange && value.indices() == [part]
        };
        let is_read = |value: Value| value.is_op(Opcode::Load) && value.operand(0) == address && !is_outside(value);

        let side = match addition.opcode()? {
            Opcode::FAdd => (0..2).find(|&side| uncast(addition.operand(side)) == expected)?,
            Opcode::FSub if uncast(addition.operand(0)) == expected => 0,
            _ => return None,
        };
        let addend = addition.operand(1 - side);

        let branch = block.terminator().filter(|branch| branch.is_op(Opcode::Br))?;
        let condition = branch.condition()?;
        let compares = |first| is_part(condition.operand(first), 0) && uncast(condition.operand(1 - first)) == expected;
        let on_success = match condition.opcode()? {
            Opcode::ExtractValue if is_part(condition, 1) => 0,
            Opcode::ICmp if (0..2).any(compares) => {
                [IntPredicate::Eq, IntPredicate::Ne].iter().position(|&it| it == condition.int_predicate())?
            }
            _ => return None,
        };
        let (exit, retry) = (branch.successors()[on_success], branch.successors()[1 - on_success]);

        let is_current = |(value, from): (Value, Block)| from != block || is_part(uncast(value), 0);
        let is_renewed = is_read(expected)
            || expected.is_op(Opcode::Phi) && !is_outside(expected) && expected.incoming().into_iter().all(is_current);
        let only_computes = |it: Value| {
            use Opcode::*;
            [exchange, expected, addition, branch].contains(&it)
                || matches!(it.opcode(), Some(BitCast | ExtractValue | ICmp))
        };
        let is_plain = exchange.ordering() == Ordering::Monotonic && block.instructions().all(only_computes);
        let is_loop = retry == block && exit != block && is_outside(address) && is_outside(addend);
        (is_loop && is_renewed && is_plain).then_some(Self { exchange, expected, addition, addend, exit })
    }

    /// Leaves the block's values as they would be in the turn that succeeds.
    fn rewrite(self) {
        let Self { exchange, expected, addition, addend, exit } = self;
        let (block, context) = (exchange.block(), exchange.context());
        let builder = Builder::before(block.first_non_phi().expect("the exchange is in the block"));
        let addend = if addition.is_op(Opcode::FSub) { builder.fneg(addend) } else { addend };
        let old = builder.atomic_rmw(
            AtomicOp::FAdd,
            exchange.operand(0),
            addend,
            Ordering::Monotonic,
            &exchange.sync_scope(),
        );
        let pair = builder.insert_value(exchange.ty().poison(), builder.bitcast(old, exchange.operand(1).ty()), 0);
        let pair = builder.insert_value(pair, context.const_bool(true), 1);
        expected.replace_and_erase(builder.bitcast(old, expected.ty()));
        exchange.replace_and_erase(pair);
        block.terminator().into_iter().for_each(Value::erase);
        Builder::at_end(block).branch(exit);
    }
}
