//! Barriers, fences, atomics and clocks, as OpenCL C's functions. Scopes and semantics are ids, which
//! need not be constant, so they are converted by instructions that fold away where they are.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Scope, Word};

use crate::Result;
use crate::function::{Argument, Body, Expression};
use crate::mangle::CType;
use crate::module::Operands;
use crate::types::{Numeric, Space};

/// `memory_scope` for CrossDevice, Device, Workgroup, Subgroup and Invocation, a hexadecimal digit each from the right.
const SCOPES: u32 = 0x04123;

/// The function between `atomic_` and `_explicit`, and whether it compares with a sign.
fn atomic_function(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::AtomicLoad => ("load", false),
        Op::AtomicStore | Op::AtomicFlagClear => ("store", false),
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => ("exchange", false),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => ("compare_exchange_strong", false),
        Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => ("fetch_add", false),
        Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", false),
        Op::AtomicSMin => ("fetch_min", true),
        Op::AtomicUMin | Op::AtomicFMinEXT => ("fetch_min", false),
        Op::AtomicSMax => ("fetch_max", true),
        Op::AtomicUMax | Op::AtomicFMaxEXT => ("fetch_max", false),
        Op::AtomicAnd => ("fetch_and", false),
        Op::AtomicOr => ("fetch_or", false),
        Op::AtomicXor => ("fetch_xor", false),
        _ => return None,
    })
}

impl Body<'_> {
    pub fn synchronization(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let word = |index| instruction.word(index);
        Ok(Some(match instruction.op() {
            Op::ControlBarrier => {
                let arguments = [self.fence_flags(word(2)?)?, self.scope(word(1)?)?];
                self.built_in(&format!("{}_barrier", self.group_prefix(word(0)?)?), "void", &arguments)
            }
            Op::MemoryBarrier => {
                let arguments = [self.fence_flags(word(1)?)?, self.order(word(1)?)?, self.scope(word(0)?)?];
                self.built_in("atomic_work_item_fence", "void", &arguments)
            }
            Op::ReadClockKHR => {
                let scope = match Scope::from_u32(self.module.scalar(word(0)?)? as Word) {
                    Some(Scope::Device) => "device",
                    _ => self.group_prefix(word(0)?)?,
                };
                let call = self.built_in(&format!("clock_read_{scope}"), "i64", &[]);
                format!("bitcast i64 {} to {}", self.step(call), self.result_type(instruction)?)
            }
            op => match atomic_function(op) {
                Some((name, signed)) => self.atomic(instruction, name, signed)?,
                None => return Ok(None),
            },
        }))
    }

    fn atomic(&mut self, instruction: &Instruction, name: &str, signed: bool) -> Result<Expression> {
        let (op, word) = (instruction.op(), |index| instruction.word(index));
        let (mut space, pointee) = self.module.pointer_of(word(0)?)?;
        let (ty, mut pointer) = (self.module.numeric(pointee)?, self.value(word(0)?)?);
        if space == Space::Private {
            space = Space::Generic;
            pointer = self.step(format_args!("addrspacecast ptr {pointer} to {space}"));
        }
        let (name, c_type) = (format!("atomic_{name}_explicit"), CType::number(ty, signed));
        let object = Argument::new(CType::Atomic(Box::new(c_type.clone())).pointer(space, "V"), space, pointer);
        let (order, scope) = (self.order(word(2)?)?, self.scope(word(1)?)?);
        let operand = match op {
            Op::AtomicLoad => return Ok(self.built_in(&name, ty, &[object, order, scope])),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let (slot, comparator) = (self.hoisted(format_args!("alloca {ty}")), self.typed(word(5)?)?);
                self.emit(format_args!("store {comparator}, ptr {slot}"));
                let expected = self.expected_argument(&slot, c_type, space);
                let arguments =
                    [object, expected, self.argument(word(4)?, signed)?, order, self.order(word(3)?)?, scope];
                let call = self.built_in(&name, Numeric::int(1), &arguments);
                self.step(call);
                return Ok(format!("load {ty}, ptr {slot}"));
            }
            Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet => Argument::new(c_type, ty, 1),
            Op::AtomicFlagClear => Argument::new(c_type, ty, 0),
            _ => self.argument(word(3)?, signed)?,
        };
        let result = if instruction.result_type.is_some() { ty.to_string() } else { "void".to_owned() };
        let call = self.built_in(&name, result, &[object, operand, order, scope]);
        Ok(if op == Op::AtomicFlagTestAndSet { format!("icmp ne {ty} {}, 0", self.step(call)) } else { call })
    }

    /// The overloads for a generic object take a generic pointer to the expected value too.
    fn expected_argument(&mut self, slot: &str, c_type: CType, object: Space) -> Argument {
        let (space, pointer) = match object {
            Space::Generic => (object, self.step(format_args!("addrspacecast ptr {slot} to {object}"))),
            _ => (Space::Private, slot.to_owned()),
        };
        Argument::new(c_type.pointer(space, ""), space, pointer)
    }

    fn scope(&mut self, id: Word) -> Result<Argument> {
        let scope = self.typed(id)?;
        let place = self.step(format_args!("shl {scope}, 2"));
        let digits = self.step(format_args!("lshr i32 {SCOPES}, {place}"));
        Ok(Argument::new(CType::Named("memory_scope"), "i32", self.step(format_args!("and i32 {digits}, 15"))))
    }

    /// Bits 1 to 4 are acquire, release, both, and sequential consistency, whose `memory_order` values are 2 to 5.
    fn order(&mut self, semantics: Word) -> Result<Argument> {
        let semantics = self.typed(semantics)?;
        let bits = self.step(format_args!("and {semantics}, 30"));
        let zeros = self.step(format_args!("call i32 @llvm.ctlz.i32(i32 {bits}, i1 false)"));
        Ok(Argument::new(CType::Named("memory_order"), "i32", self.step(format_args!("sub i32 32, {zeros}"))))
    }

    /// Bits 8, 9 and 11 are local, global and image memory, whose `CLK_*_MEM_FENCE` flags are bits 0 to 2.
    fn fence_flags(&mut self, semantics: Word) -> Result<Argument> {
        let semantics = self.typed(semantics)?;
        let [buffers, images] = [(8, 3), (9, 4)].map(|(shift, mask)| {
            let shifted = self.step(format_args!("lshr {semantics}, {shift}"));
            self.step(format_args!("and i32 {shifted}, {mask}"))
        });
        Ok(Argument::new(CType::UINT, "i32", self.step(format_args!("or i32 {buffers}, {images}"))))
    }
}
