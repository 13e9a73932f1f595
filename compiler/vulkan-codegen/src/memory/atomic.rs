//! Atomics. Those that Vulkan lacks, on floats or on part of an element, are loops around a compare-and-exchange.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, GlslStd450Op, MemorySemantics, Op, Scope, Word};
use trefoil_llvm::{AtomicOp, IntPredicate, Ordering};

use super::access::{Access, Memory, Piece, Place, Pointer};
use super::address::Address;
use super::layout::Reach;
use super::ordering::Atomicity;
use crate::ir::{Builder, Ty, Value};

/// The word or element that holds an atomic object.
#[derive(Clone, Copy)]
struct Cell {
    pointer: Word,
    ty: Ty,
    /// Where in it the object starts.
    bit: Value,
    atomicity: Atomicity,
}

impl Memory<'_> {
    pub fn atomic_load(&self, pointer: Pointer, ty: Ty, atomicity: Atomicity) -> Value {
        let shared = |cell: Cell| self.b.extract_field(self.read_cell(cell), cell.bit, ty);
        self.atomically(pointer, ty, ty.to_int(), atomicity, &|old| old, &shared)
    }

    pub fn atomic_store(&self, pointer: Pointer, value: Value, atomicity: Atomicity) {
        let b = self.b;
        self.atomically(pointer, value.ty, value.ty.to_int(), atomicity, &|_| value, &|cell| {
            if cell.ty != value.ty.to_int() {
                return self.update_in_loop(cell, value.ty, &|_| value);
            }
            let semantics = b.semantics(atomicity.semantics(false, true));
            let (pointer, scope) = (Operand::IdRef(cell.pointer), b.scope(cell.atomicity.scope));
            b.effect(Op::AtomicStore, vec![pointer, scope, semantics, b.to_bits(value).operand()]);
            value
        });
    }

    /// Gives the old value.
    pub fn atomic_update(&self, pointer: Pointer, op: AtomicOp, value: Value, atomicity: Atomicity) -> Value {
        let by_lanes = || self.update_by_lanes(pointer, [value], |old, [value]| combine(self.b, op, old, value));
        if let Some(old) = (atomicity.order == Ordering::Monotonic).then(by_lanes).flatten() {
            return old;
        }
        let mut float_sums = [Ty::F32, Ty::Float(64)].into_iter().zip(self.float_atomic_add);
        let is_float_sum = op == AtomicOp::FAdd && float_sums.any(|offered| offered == (value.ty, true));
        let (b, update) = (self.b, |old| combine(self.b, op, old, value));
        self.atomically(
            pointer,
            value.ty,
            if is_float_sum { value.ty } else { value.ty.to_int() },
            atomicity,
            &update,
            &|cell| match instruction_for(op) {
                _ if matches!(cell.ty, Ty::Float(_)) => {
                    b.extension("SPV_EXT_shader_atomic_float_add");
                    b.require(if cell.ty == Ty::F32 {
                        Capability::AtomicFloat32AddEXT
                    } else {
                        Capability::AtomicFloat64AddEXT
                    });
                    self.atomic_instruction(Op::AtomicFAddEXT, cell.pointer, cell.atomicity, value)
                }
                Some(op) if cell.ty == value.ty.to_int() => {
                    b.bitcast(self.atomic_instruction(op, cell.pointer, cell.atomicity, b.to_bits(value)), value.ty)
                }
                _ => self.update_in_loop(cell, value.ty, &update),
            },
        )
    }

    /// Gives the old value.
    pub fn compare_exchange(&self, pointer: Pointer, expected: Value, value: Value, atomicity: Atomicity) -> Value {
        let update = |old| self.b.select(self.b.equal(old, expected), value, old);
        self.atomically(pointer, value.ty, value.ty, atomicity, &update, &|cell| match cell.ty == value.ty {
            true => self.swap_cell(cell, expected, value),
            false => self.update_in_loop(cell, value.ty, &update),
        })
    }

    /// Applies `update` to private memory, and runs `shared` on any other, as a `view` where that can be had.
    fn atomically(
        &self,
        pointer: Pointer,
        ty: Ty,
        view: Ty,
        atomicity: Atomicity,
        update: &dyn Fn(Value) -> Value,
        shared: &dyn Fn(Cell) -> Value,
    ) -> Value {
        let b = self.b;
        // Vulkan has no sequential consistency. A fence keeps an earlier store from passing this access.
        if atomicity.order == Ordering::SequentiallyConsistent {
            b.fence(atomicity);
        }
        let own = Piece { ty: view, lanes: 1 };
        let word = if ty.bits() < 32 { Piece { ty: Ty::I32, lanes: 1 } } else { own };
        let results = self.at_each_place(pointer, &[ty], &|place| {
            let (pointer, address, element, scope) = match place {
                Place::Region(region, _) if !self.layout.regions[region].is_local => {
                    let reach = Reach { private: Some(region), local: None, global: false };
                    let access = Access { align: own.bytes(), volatile: false, invariant: false };
                    let old = self.load(Pointer { reach, ..pointer }, &[ty], access);
                    self.store(Pointer { reach, ..pointer }, &[update(old[0])], access);
                    return old;
                }
                Place::Region(region, address) => {
                    let element = self.element_around(region, word);
                    (self.element_pointer(region, address, element), address, element, Scope::Workgroup)
                }
                Place::Global(address) => {
                    let aligned = b.and(address.value(b), if word.ty == own.ty { !0 } else { !3 });
                    (self.global_pointer(aligned, word, false), address, word, atomicity.scope)
                }
            };
            let bit = if element.ty == own.ty { b.u32(0) } else { address.bit_in(b, element.bytes()) };
            if element.ty == Ty::I64 {
                b.require(Capability::Int64Atomics);
            }
            // What a local atomic orders in global memory keeps the scope that the program gave.
            let scope = if atomicity.orders_global() { atomicity.scope } else { scope };
            vec![shared(Cell { pointer, ty: element.ty, bit, atomicity: Atomicity { scope, ..atomicity } })]
        });
        results[0]
    }

    /// Stores a part of a local element. Others may be storing to the rest of it, or to the same part.
    pub(super) fn store_shared_part(&self, region: usize, address: Address, element: Piece, part: Value) {
        let (b, bit) = (self.b, address.bit_in(self.b, element.bytes()));
        let word = Address::new(b, b.u32(self.layout.regions[region].start));
        let word = word.step(b, address.index(b, element.bytes()), element.bytes().into());
        let pointer = Pointer { address: word, reach: Reach { local: Some(region), ..Reach::default() } };
        let kept = b.insert_field(b.all_ones(element.ty), bit, b.constant(part.ty, 0));
        let placed = b.insert_field(b.constant(element.ty, 0), bit, part);
        if self.update_by_lanes(pointer, [kept, placed], |old, [kept, placed]| b.or(b.and(old, kept), placed)).is_none()
        {
            let (pointer, atomicity) =
                (self.element_pointer(region, address, element), Atomicity::relaxed(Scope::Workgroup));
            self.update_in_loop(Cell { pointer, ty: element.ty, bit, atomicity }, part.ty, &|_| part);
        }
    }

    fn atomic_instruction(&self, op: Op, pointer: Word, atomicity: Atomicity, value: Value) -> Value {
        let b = self.b;
        let semantics = b.semantics(atomicity.semantics(true, true));
        let operands = vec![Operand::IdRef(pointer), b.scope(atomicity.scope), semantics, value.operand()];
        Value { id: b.raw(op, b.type_id(value.ty), operands), ty: value.ty }
    }

    fn read_cell(&self, cell: Cell) -> Value {
        let b = self.b;
        let semantics = b.semantics(cell.atomicity.semantics(true, false) | MemorySemantics::VOLATILE);
        let operands = vec![Operand::IdRef(cell.pointer), b.scope(cell.atomicity.scope), semantics];
        Value { id: b.raw(Op::AtomicLoad, b.type_id(cell.ty), operands), ty: cell.ty }
    }

    fn swap_cell(&self, cell: Cell, expected: Value, value: Value) -> Value {
        let b = self.b;
        let [equal, unequal] = [true, false].map(|writes| b.semantics(cell.atomicity.semantics(true, writes)));
        let (pointer, scope) = (Operand::IdRef(cell.pointer), b.scope(cell.atomicity.scope));
        let operands = vec![pointer, scope, equal, unequal, value.operand(), expected.operand()];
        Value { id: b.raw(Op::AtomicCompareExchange, b.type_id(cell.ty), operands), ty: cell.ty }
    }

    fn update_in_loop(&self, cell: Cell, ty: Ty, update: &dyn Fn(Value) -> Value) -> Value {
        let b = self.b;
        let guess =
            b.variable_with(self.read_cell(Cell { atomicity: Atomicity::relaxed(cell.atomicity.scope), ..cell }));
        b.repeat_until(|| {
            let expected = b.get(&guess);
            let old = b.extract_field(expected, cell.bit, ty);
            let found = self.swap_cell(cell, expected, b.insert_field(expected, cell.bit, update(old)));
            b.set(&guess, found);
            (b.equal(found, expected), old)
        })
    }
}

fn instruction_for(op: AtomicOp) -> Option<Op> {
    Some(match op {
        AtomicOp::Xchg => Op::AtomicExchange,
        AtomicOp::Add => Op::AtomicIAdd,
        AtomicOp::Sub => Op::AtomicISub,
        AtomicOp::And => Op::AtomicAnd,
        AtomicOp::Or => Op::AtomicOr,
        AtomicOp::Xor => Op::AtomicXor,
        AtomicOp::Max => Op::AtomicSMax,
        AtomicOp::Min => Op::AtomicSMin,
        AtomicOp::UMax => Op::AtomicUMax,
        AtomicOp::UMin => Op::AtomicUMin,
        AtomicOp::Nand | AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::FMax | AtomicOp::FMin => return None,
    })
}

fn combine(b: &Builder, op: AtomicOp, old: Value, value: Value) -> Value {
    match op {
        AtomicOp::Xchg => value,
        AtomicOp::Add => b.add(old, value),
        AtomicOp::Sub => b.sub(old, value),
        AtomicOp::And => b.and(old, value),
        AtomicOp::Nand => b.not(b.and(old, value)),
        AtomicOp::Or => b.or(old, value),
        AtomicOp::Xor => b.xor(old, value),
        AtomicOp::Max => b.extreme(IntPredicate::Sgt, old, value),
        AtomicOp::Min => b.extreme(IntPredicate::Slt, old, value),
        AtomicOp::UMax => b.extreme(IntPredicate::Ugt, old, value),
        AtomicOp::UMin => b.extreme(IntPredicate::Ult, old, value),
        AtomicOp::FAdd => b.exact_op(Op::FAdd, old, value),
        AtomicOp::FSub => b.exact_op(Op::FSub, old, value),
        AtomicOp::FMax => b.glsl(GlslStd450Op::NMax, &[old, value]),
        AtomicOp::FMin => b.glsl(GlslStd450Op::NMin, &[old, value]),
    }
}
