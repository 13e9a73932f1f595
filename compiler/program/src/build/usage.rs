//! What a function needs and does, its callees included.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{Module, Opcode, Value, space};
use trefoil_protocol::Target;

use crate::data;
use crate::work_item::Query;

/// The instructions that a call into the library is taken to run.
const BUILT_IN_COST: u64 = 20;

#[derive(Clone, Default)]
pub struct Usage {
    pub local_variables: FxHashSet<Value>,
    pub built_in_local_bytes: u64,
    pub private_bytes: u64,
    pub observes_group: bool,
    /// Instructions, once everything is inlined.
    pub size: u64,
    /// Instructions that one call runs; `None` with a loop of unknown length.
    pub cost: Option<u64>,
    /// The conditions on which its own loops end.
    pub loop_exits: FxHashSet<Value>,
}

pub type Usages = FxHashMap<Value, Usage>;

/// `functions` has callees first.
pub fn analyze(module: Module, functions: &[Value], target: &Target) -> Usages {
    let mut usages = Usages::default();
    for &function in functions {
        let usage =
            if function.is_declaration() { of_built_in(function, target) } else { of_body(module, function, &usages) };
        usages.insert(function, usage);
    }
    usages
}

fn of_built_in(function: Value, target: &Target) -> Usage {
    let symbol = function.name();
    let query = Query::of(&symbol);
    Usage {
        built_in_local_bytes: trefoil_builtins::local_bytes(&symbol, target),
        observes_group: query.map_or_else(|| trefoil_builtins::observes_group(&symbol), Query::observes_group),
        cost: Some(if query.is_some() || function.intrinsic_name().is_some() { 0 } else { BUILT_IN_COST }),
        ..Usage::default()
    }
}

fn of_body(module: Module, function: Value, usages: &Usages) -> Usage {
    let mut usage = Usage { cost: Some(0), ..Usage::default() };
    let mut runs = FxHashMap::default();
    for looped in function.loop_blocks() {
        runs.insert(looped.block, looped.runs);
        usage.loop_exits.extend(looped.block.terminator().filter(|_| looped.leaves_loop).and_then(Value::condition));
    }
    let (mut globals, mut deepest_callee) = (Vec::new(), 0);
    for instruction in function.instructions() {
        instruction.operands().for_each(|operand| data::find_globals(operand, &mut globals));
        let mut cost = Some(u64::from(instruction.ty().lanes()));
        usage.size = usage.size.saturating_add(1);
        if instruction.is_op(Opcode::Alloca) {
            usage.private_bytes = usage.private_bytes.saturating_add(module.size_of(instruction.allocated_type()));
        } else if let Some(callee) = instruction.callee().map(|callee| &usages[&callee]) {
            usage.local_variables.extend(&callee.local_variables);
            usage.built_in_local_bytes = usage.built_in_local_bytes.max(callee.built_in_local_bytes);
            usage.observes_group |= callee.observes_group;
            usage.size = usage.size.saturating_add(callee.size);
            deepest_callee = deepest_callee.max(callee.private_bytes);
            cost = callee.cost.map(|cost| cost.saturating_add(1));
        }
        let runs = runs.get(&instruction.block()).copied().unwrap_or(Some(1));
        usage.cost = (|| Some(usage.cost?.saturating_add(cost?.saturating_mul(runs?))))();
    }
    usage.private_bytes = usage.private_bytes.saturating_add(deepest_callee);
    usage.local_variables.extend(globals.into_iter().filter(|&global| data::is_in(global, space::LOCAL)));
    usage.observes_group |= !usage.local_variables.is_empty();
    usage
}
