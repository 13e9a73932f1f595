//! Lets work-items that call sub-group functions share an invocation.
//!
//! A bundle's work-items then lie a whole number of sub-groups apart, so each copy of a sub-group operation finds the
//! work-items of one sub-group in the lanes where they belong.

use trefoil_llvm::{Builder, Opcode};
use trefoil_protocol::Target;

use crate::calls::calls_of;
use crate::shader::entry::{Entry, Source};

/// In a group that is one row, the hardware's sub-group ids follow from the local id, whose variance is known.
pub fn derive_ids(entry: &Entry, target: &Target) {
    let width = target.sub_group_size;
    if !matches!(entry.extent, Some([items, 1, 1]) if items % width == 0) {
        return;
    }
    let id = entry.get(Source::LocalId(0));
    let ids = [
        ("__trefoil_sub_group_id", Opcode::LShr, width.ilog2()),
        ("__trefoil_sub_group_local_id", Opcode::And, width - 1),
    ];
    for (symbol, opcode, operand) in ids {
        for call in calls_of(entry.module(), symbol) {
            call.replace_and_erase(Builder::before(call).binary(opcode, id, id.ty().const_int(operand.into())));
        }
    }
}
