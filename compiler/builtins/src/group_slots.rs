//! The local memory through which the sub-groups of a work-group pass their results. See `cl/work_group.cl`.

use trefoil_llvm::{Linkage, Module, space};
use trefoil_protocol::Target;

const SYMBOL: &str = "__group_slots";
const SLOT_BYTES: u32 = 8;
/// The result's slot, padded so that `local` arguments follow without a gap.
const RESULT_BYTES: u32 = 16;

/// The local memory that a kernel needs if it calls this built-in. All such calls share it.
pub fn local_bytes(symbol: &str, target: &Target) -> u64 {
    const USERS: [&str; 6] = ["all", "any", "broadcast", "reduce_", "reserve_", "scan_"];
    let uses_slots = |(_, rest): (&str, &str)| USERS.iter().any(|user| rest.starts_with(user));
    if symbol.split_once("work_group_").is_some_and(uses_slots) { bytes(target) } else { 0 }
}

fn bytes(target: &Target) -> u64 {
    (RESULT_BYTES + target.max_sub_groups * SLOT_BYTES).into()
}

/// Makes the variable, if the module asks for it.
pub fn define(module: Module, target: &Target) {
    let Some(function) = module.function(SYMBOL) else { return };
    let variable = module.add_global("group_slots", module.context().int(8).array(bytes(target)), space::LOCAL);
    variable.set_initializer(variable.value_type().undef());
    variable.set_linkage(Linkage::Internal);
    variable.set_alignment(SLOT_BYTES);
    function.calls().into_iter().for_each(|call| call.replace_and_erase(variable));
    function.erase();
}
