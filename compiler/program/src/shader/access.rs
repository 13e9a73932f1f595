//! Finds which buffers a kernel may read and write. The driver leaves out barriers on the strength of this, so an
//! access whose origin is unclear counts against all memory.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{Opcode, Ordering, Use, Value, ValueKind, space};
use trefoil_protocol::{Access, ArgFact, Input};

use super::arguments::Shape;
use super::entry::{Entry, Source};
use crate::data;

pub struct Accesses {
    pub args: Vec<Access>,
    pub other: Access,
    /// Loads from memory that nothing writes during the launch.
    invariant_loads: Vec<Value>,
}

/// Where an address comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Arg(usize),
    /// Memory that no argument reaches, and that needs no tracking.
    Own,
    Variable,
    Unknown,
}

pub fn analyze(entry: &Entry) -> Accesses {
    let mut args = vec![Access::empty(); entry.shapes.len()];
    let (mut unknown, mut variables) = (Access::empty(), Access::empty());
    let mut loads: FxHashMap<Value, Vec<Origin>> = FxHashMap::default();
    for (origin, uses) in origins(entry) {
        let mut access = Access::empty();
        for operand in final_uses(uses) {
            access |= access_of(operand);
            if operand.user.is_op(Opcode::Load) {
                loads.entry(operand.user).or_default().push(origin);
            }
        }
        match origin {
            Origin::Arg(index) => args[index] |= access,
            Origin::Variable => variables |= access,
            Origin::Unknown => unknown |= access,
            Origin::Own => {}
        }
    }
    for (access, shape) in args.iter_mut().zip(&entry.shapes) {
        match shape {
            Shape::Buffer(_) => *access |= unknown,
            Shape::Image(declared) => *access = *declared,
            _ => {}
        }
    }
    let is_distinct = |index: usize| matches!(entry.fact(index as u32), ArgFact::Buffer { distinct: true, .. });
    let is_written = |index: usize| args[index].contains(Access::WRITE);
    let is_plain = |load: Value| !load.is_volatile() && load.ordering() == Ordering::NotAtomic;
    // The host may write shared virtual memory while the kernel waits for its word.
    let may_wait = loads.keys().any(|&load| !is_plain(load));
    let shared_is_written = may_wait || (0..args.len()).any(|index| is_written(index) && !is_distinct(index));
    let is_steady = |origin: &Origin| match *origin {
        Origin::Arg(index) => !is_written(index) && (is_distinct(index) || !shared_is_written),
        _ => false,
    };
    loads.retain(|&load, origins| is_plain(load) && origins.iter().all(is_steady));
    Accesses { args, other: unknown | variables, invariant_loads: loads.into_keys().collect() }
}

impl Accesses {
    pub fn mark_invariant_loads(&self) {
        for load in &self.invariant_loads {
            load.set_metadata("invariant.load", Some(load.context().metadata_node(&[])));
        }
    }
}

pub fn may_be_global(value: Value) -> bool {
    matches!(value.ty().scalar().address_space(), Some(space::GLOBAL | space::CONSTANT | space::GENERIC))
}

/// Whether an instruction's result points where one of its operands does.
pub fn derives_address(value: Value) -> bool {
    use Opcode::*;
    matches!(value.opcode(), Some(GetElementPtr | Phi | Select | AddrSpaceCast | BitCast | Freeze))
}

/// The uses of every pointer that is not derived from another.
fn origins(entry: &Entry) -> Vec<(Origin, Vec<Use>)> {
    let mut origins = Vec::new();
    for (source, parameter) in entry.parameters().filter(|(_, parameter)| may_be_global(*parameter)) {
        let origin =
            if let Source::Input(Input::Arg(index), _) = source { Origin::Arg(index as usize) } else { Origin::Own };
        origins.push((origin, parameter.uses()));
    }
    let (mut own, mut variable, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    for user in entry.function.instructions() {
        if may_be_global(user) && !derives_address(user) {
            unknown.extend(user.uses());
        } else if user.is_op(Opcode::AddrSpaceCast) && !may_be_global(user.operand(0)) {
            own.extend(user.uses());
        }
        for (constant, index) in user.operands().zip(0..).filter(|(it, _)| may_be_global(*it) && it.is_constant()) {
            let mut globals = Vec::new();
            data::find_globals(constant, &mut globals);
            let list = match globals.first() {
                Some(&global) if data::is_in(global, space::GLOBAL) => &mut variable,
                None if constant.is(ValueKind::Expression) => &mut unknown,
                _ => &mut own,
            };
            list.push(Use { user, index });
        }
    }
    origins.extend([(Origin::Own, own), (Origin::Variable, variable), (Origin::Unknown, unknown)]);
    origins
}

/// Follows uses through the instructions that only derive another address.
fn final_uses(mut pending: Vec<Use>) -> Vec<Use> {
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(operand) = pending.pop() {
        if !derives_address(operand.user) {
            found.push(operand);
        } else if may_be_global(operand.user) && seen.insert(operand.user) {
            pending.extend(operand.user.uses());
        }
    }
    found
}

/// A pointer that is stored or turned into a number is not accessed here. It comes back as one of unknown origin.
pub fn access_of(Use { user, index }: Use) -> Access {
    if let Some(callee) = user.callee() {
        return match callee.intrinsic_name().unwrap_or_else(|| callee.name()).as_str() {
            "llvm.memcpy" | "llvm.memmove" | "llvm.memset" => [Access::WRITE, Access::READ][index as usize],
            "llvm.assume" | "llvm.ptrmask" | "__trefoil_space_of" => Access::empty(),
            _ => Access::all(),
        };
    }
    match user.opcode() {
        _ if user.address_operand() != Some(index) => Access::empty(),
        Some(Opcode::Load) => Access::READ,
        Some(Opcode::Store) => Access::WRITE,
        _ => Access::all(),
    }
}
