//! Local atomics without a lock, for a driver that runs one sub-group of a group at a time.

use rspirv::spirv::{BuiltIn, Capability, Op, Scope};

use super::access::{Access, Memory, Pointer};
use super::layout::Reach;
use crate::ir::{Ty, Value};

impl Memory<'_> {
    /// Each lane loads its word, applies in order the updates of all lanes with the same address, and stores it.
    /// `update` gets the word and one lane's `operands`. Gives the old value, or `None` where this does not apply.
    pub(super) fn update_by_lanes<const N: usize>(
        &self,
        pointer: Pointer,
        operands: [Value; N],
        update: impl Fn(Value, [Value; N]) -> Value,
    ) -> Option<Value> {
        let ty = operands[0].ty;
        let (b, Reach { private: None, local: Some(region), global: false }) = (self.b, pointer.reach) else {
            return None;
        };
        let region = &self.layout.regions[region];
        let has_words = ty.bits() == 32 && region.element.is_none_or(|bytes| bytes == 4);
        let lanes = self.tuning.serial_sub_groups.filter(|&lanes| has_words && lanes <= 32)?;
        b.require(Capability::GroupNonUniformBallot);
        let across = |op, ty, operands: &[Value]| {
            b.raw(
                op,
                ty,
                [b.scope(Scope::Subgroup)].into_iter().chain(operands.iter().map(|it| it.operand())).collect(),
            )
        };
        let ballot = across(Op::GroupNonUniformBallot, b.vector_type(Ty::I32, 4), &[b.constant(Ty::BOOL, 1)]);
        let (active, own_lane) =
            (b.decompose(ballot, Ty::I32, 4)[0], b.built_in(BuiltIn::SubgroupLocalInvocationId, 1)[0]);
        let address = b.resize(pointer.address.value(b), Ty::I32);
        let access = Access { align: 4, volatile: false, invariant: false };
        let mut current = self.load(pointer, &[ty], access)[0];
        let mut old = current;
        for lane in 0..lanes {
            let of_lane = |it: Value| match b.as_constant(it) {
                Some(_) => it,
                None => Value { id: across(Op::GroupNonUniformBroadcast, b.type_id(it.ty), &[it, b.u32(lane)]), ..it },
            };
            let its_address = b.select(b.differs(b.and(active, 1 << lane), 0), of_lane(address), 0);
            old = b.select(b.equal(own_lane, u64::from(lane)), current, old);
            current = b.select(b.equal(its_address, address), update(current, operands.map(of_lane)), current);
        }
        self.store(pointer, &[current], access);
        Some(old)
    }
}
