//! Which variables a pointer may point into. Pointers that meet, in a phi or through memory, are in one class.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use trefoil_llvm::{Opcode, Type, TypeKind, Value, ValueKind, space};

use crate::source::Source;

pub type Class = usize;

#[derive(Default)]
pub struct Provenance {
    nodes: FxHashMap<Value, usize>,
    classes: UnionFind<usize>,
    /// Each `alloca`, each local variable, and the calls that give the start of local memory.
    pub variables: Vec<Value>,
    /// Generic pointers that may be global ones.
    pub maybe_global: Vec<Value>,
}

/// Whether a value of this type may point into private or local memory.
fn is_traced(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Pointer(space) => space != space::GLOBAL && space != space::CONSTANT,
        TypeKind::Vector(element, _) | TypeKind::Array(element, _) => is_traced(element),
        TypeKind::Struct => ty.fields().into_iter().any(is_traced),
        _ => false,
    }
}

/// Pointers that pass through memory or integers.
#[derive(Default)]
struct Escapes {
    lost: Vec<Value>,
    found: Vec<Value>,
}

pub fn trace(source: &Source) -> Provenance {
    let (mut provenance, mut escapes) = (Provenance::default(), Escapes::default());
    for &instruction in &source.instructions {
        provenance.visit(instruction, &mut escapes);
    }
    if let Some(&first) = escapes.found.first() {
        for other in escapes.lost.into_iter().chain(escapes.found) {
            provenance.join(first, other);
        }
        provenance.maybe_global.push(first);
    }
    provenance
}

impl Provenance {
    /// `None` for a pointer that reaches no variable on any path.
    pub fn class(&self, pointer: Value) -> Option<Class> {
        self.nodes.get(&pointer).map(|&node| self.classes.find(node))
    }

    fn node(&mut self, value: Value) -> usize {
        *self.nodes.entry(value).or_insert_with(|| self.classes.new_set())
    }

    fn join(&mut self, first: Value, second: Value) {
        let (first, second) = (self.node(first), self.node(second));
        self.classes.union(first, second);
    }

    fn visit(&mut self, value: Value, escapes: &mut Escapes) {
        use Opcode::*;
        let opcode = value.opcode();
        let is_pointer = is_traced(value.ty());
        if is_pointer {
            self.node(value);
        }
        if value.is(ValueKind::Global) || opcode == Some(Alloca) || is_local_base(value) {
            self.variables.extend(is_pointer.then_some(value));
            return;
        }
        match opcode {
            Some(Load | IntToPtr | AtomicRMW | AtomicCmpXchg) if is_pointer => escapes.found.push(value),
            Some(AddrSpaceCast) if is_pointer && !is_traced(value.operand(0).ty()) => self.maybe_global.push(value),
            _ => {}
        }
        for (operand, index) in value.operands().zip(0..) {
            use ValueKind::*;
            let kind = operand.kind();
            let is_compound = matches!(kind, Some(Global | Expression | Array | Struct | Vector));
            if is_compound && !self.nodes.contains_key(&operand) {
                self.visit(operand, escapes);
            }
            if !(is_compound || kind == Some(Instruction)) || !is_traced(operand.ty()) {
                continue;
            }
            match opcode {
                _ if value.address_operand() == Some(index) => {}
                Some(Store | PtrToInt | PtrToAddr | AtomicRMW | AtomicCmpXchg) => escapes.lost.push(operand),
                _ if is_pointer => self.join(value, operand),
                _ => {}
            }
        }
    }
}

pub fn is_local_base(value: Value) -> bool {
    value.ty().address_space() == Some(space::LOCAL)
        && value.callee().is_some_and(|callee| callee.name() == "__trefoil_local_base")
}
