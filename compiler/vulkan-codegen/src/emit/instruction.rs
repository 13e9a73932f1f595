//! The instructions and constant expressions that only compute.

use rspirv::spirv::{GlslStd450Op, Op};
use trefoil_llvm::{self as llvm, FastMath, Opcode, space};
use trefoil_protocol::CompileError;

use super::values::{lanewise, member_range, scalar_type, types_of};
use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::arithmetic::IntOp;
use crate::ir::{Ty, Value};
use crate::memory::to_generic;
use crate::source::Callee;

fn int_op(opcode: Opcode) -> Option<IntOp> {
    Some(match opcode {
        Opcode::Add => IntOp::Add,
        Opcode::Sub => IntOp::Sub,
        Opcode::Mul => IntOp::Mul,
        Opcode::UDiv => IntOp::UDiv,
        Opcode::SDiv => IntOp::SDiv,
        Opcode::URem => IntOp::URem,
        Opcode::SRem => IntOp::SRem,
        Opcode::And => IntOp::And,
        Opcode::Or => IntOp::Or,
        Opcode::Xor => IntOp::Xor,
        Opcode::Shl => IntOp::Shl,
        Opcode::LShr => IntOp::LShr,
        Opcode::AShr => IntOp::AShr,
        _ => return None,
    })
}

/// LLVM makes `a * (b + c)` of `a * b + a * c`. Where `a * c` costs nothing, since `c` is 1 or `b` is that product, the
/// sum is one instruction of a GPU and the product two. Gives `a`, `b` and `a * c`.
fn distributed(product: llvm::Value) -> Option<[llvm::Value; 3]> {
    let orders = |value: llvm::Value, opcode| {
        let sides = if value.is_op(opcode) { 0..2 } else { 0..0 };
        sides.map(move |side| (value.operand(side), value.operand(1 - side)))
    };
    let is_one = |value: llvm::Value| value == value.ty().const_int(1);
    let factors = orders(product, Opcode::Mul).filter(|(a, _)| a.ty().scalar().int_bits() == Some(32));
    let mut triples = factors.flat_map(|(a, sum)| orders(sum, Opcode::Add).map(move |(b, c)| (a, b, c)));
    triples.find_map(|(a, b, c)| match is_one(c) {
        true => Some([a, b, a]),
        false => orders(b, Opcode::Mul).any(|factors| factors == (a, c)).then_some([a, b, b]),
    })
}

impl Emitter<'_> {
    pub(super) fn compute(&self, value: llvm::Value) -> Result<Scalars> {
        use Opcode::*;
        if let Some(terms) = distributed(value) {
            let terms = terms.into_iter().map(|term| self.scalars(term)).collect::<Result<Vec<_>>>()?;
            return Ok(lanewise(&terms, |x| self.b.add(self.b.mul(x[0], x[1]), x[2])));
        }
        let Some(opcode) = value.opcode() else { return unsupported(value) };
        match opcode {
            Alloca => self.scalars(value),
            Load | Store | AtomicRMW | AtomicCmpXchg | Fence => self.memory_instruction(value, opcode),
            GetElementPtr => self.element_addresses(value),
            Call => match self.source.callee(value) {
                Some(Callee::Intrinsic(name)) => self.intrinsic(value, name),
                Some(Callee::Primitive(name)) => self.primitive(value, name),
                Some(Callee::Glsl(name)) => self.glsl_call(value, name),
                Some(Callee::Instruction(name)) => self.instruction_call(value, name),
                Some(Callee::Unknown(name)) => {
                    Err(CompileError::Invalid(format!("the function '{name}' is not defined")))
                }
                None => unsupported("inline assembly, or a call through a pointer"),
            },
            IndirectBr | VAArg => unsupported(value),
            _ => {
                let operands = value.operands().map(|operand| self.scalars(operand)).collect::<Result<Vec<_>>>()?;
                match opcode {
                    Freeze | BitCast | Select | ExtractElement | InsertElement | ShuffleVector | ExtractValue
                    | InsertValue => self.rearrange(value, opcode, operands),
                    _ => {
                        let to = scalar_type(value.ty())?;
                        lanewise(&operands, |x| self.arithmetic(value, opcode, x, to)).into_iter().collect()
                    }
                }
            }
        }
    }

    fn rearrange(&self, value: llvm::Value, opcode: Opcode, mut operands: Vec<Scalars>) -> Result<Scalars> {
        let b = self.b;
        let is_lane = |index: Value, lane: usize| b.equal(b.resize(index, Ty::I32), lane as u64);
        Ok(match opcode {
            Opcode::BitCast => b.repack(&operands[0], types_of(value.ty())?),
            Opcode::Select if operands[1].is_empty() => Vec::new(),
            Opcode::Select => lanewise(&operands, |x| b.select(x[0], x[1], x[2])),
            Opcode::ExtractElement => {
                let pick = |rest, (lane, &it)| b.select(is_lane(operands[1][0], lane), it, rest);
                vec![operands[0].iter().enumerate().skip(1).fold(operands[0][0], pick)]
            }
            Opcode::InsertElement => {
                let lanes = operands[0].iter().enumerate();
                lanes.map(|(lane, &old)| b.select(is_lane(operands[2][0], lane), operands[1][0], old)).collect()
            }
            Opcode::ShuffleVector => {
                let lanes = operands.concat();
                let pick = |lane: Option<u32>| lane.map_or_else(|| b.constant(lanes[0].ty, 0), |it| lanes[it as usize]);
                value.shuffle_mask().into_iter().map(pick).collect()
            }
            Opcode::ExtractValue => operands[0][member_range(value.operand(0).ty(), &value.indices())?].to_vec(),
            Opcode::InsertValue => {
                let mut whole = std::mem::take(&mut operands[0]);
                whole[member_range(value.ty(), &value.indices())?].copy_from_slice(&operands[1]);
                whole
            }
            _ => operands.swap_remove(0),
        })
    }

    /// One lane.
    fn arithmetic(&self, value: llvm::Value, opcode: Opcode, x: &[Value], to: Ty) -> Result<Value> {
        use Opcode::*;
        let b = self.b;
        let float = |op| self.rounded(value, b.op(op, to, x));
        if let Some(result) = b.with_constant_zero(opcode, x) {
            return Ok(result);
        }
        let space = |value: llvm::Value| value.ty().scalar().address_space().unwrap_or_default();
        Ok(match opcode {
            // NVIDIA spends an addition on a negation, and its doubles are slower than its integers.
            FNeg if to.bits() == 64 => b.flip_sign(x[0]),
            FNeg => b.op(Op::FNegate, to, x),
            FAdd => float(Op::FAdd),
            FSub => float(Op::FSub),
            FMul => float(Op::FMul),
            FDiv if self.memory.tuning.refines_division && to == Ty::F32 => b.op(Op::FDiv, to, x),
            FDiv => float(Op::FDiv),
            FRem => float(Op::FRem),
            ICmp => b.compare(value.int_predicate(), x[0], x[1]),
            FCmp => b.float_compare(value.float_predicate(), x[0], x[1]),
            AddrSpaceCast if space(value) == space::GENERIC => to_generic(b, x[0], space(value.operand(0))),
            Trunc | ZExt | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => b.resize(x[0], to),
            SExt => b.sign_resize(x[0], to),
            FPToUI | FPToSI => b.float_to_int(opcode == FPToSI, x[0], to),
            UIToFP | SIToFP => b.int_to_float(opcode == SIToFP, x[0], to),
            FPTrunc | FPExt => b.resize_float(x[0], to),
            _ => match int_op(opcode) {
                Some(op) => b.int_op(op, x[0], x[1]),
                None => return unsupported(value),
            },
        })
    }

    /// Keeps the driver from fusing or reassociating an operation, unless `instruction` allows that.
    pub(super) fn rounded(&self, instruction: llvm::Value, result: Value) -> Value {
        let is_free = instruction.fast_math().contains(FastMath::CONTRACT | FastMath::REASSOCIATE);
        if is_free { result } else { self.b.exact(result) }
    }

    /// A fused operation where the device has one.
    pub(super) fn multiply_add(&self, call: llvm::Value, x: &[Value]) -> Value {
        let traits = match x[0].bits() {
            16 => self.target.fp16,
            32 => Some(self.target.fp32),
            _ => self.target.fp64,
        };
        if traits.is_some_and(|traits| traits.fused_fma) {
            return self.rounded(call, self.b.glsl(GlslStd450Op::Fma, x));
        }
        let product = self.rounded(call, self.b.op(Op::FMul, x[0].ty, &x[..2]));
        self.rounded(call, self.b.op(Op::FAdd, product.ty, &[product, x[2]]))
    }
}
