//! Arithmetic, bit operations and comparisons.

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, FPFastMathMode, Op};
use trefoil_protocol::OptionFlags;

use crate::Result;
use crate::function::{Argument, Body, Expression, resize};
use crate::mangle::CType;
use crate::module::Operands;
use crate::types::Numeric;

/// The operations that are one LLVM instruction on two operands of the same type.
fn binary(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::FDiv => "fdiv",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        Op::IEqual | Op::LogicalEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual => "icmp ne",
        Op::UGreaterThan => "icmp ugt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::ULessThan => "icmp ult",
        Op::ULessThanEqual => "icmp ule",
        Op::SGreaterThan => "icmp sgt",
        Op::SGreaterThanEqual => "icmp sge",
        Op::SLessThan => "icmp slt",
        Op::SLessThanEqual => "icmp sle",
        Op::FOrdEqual => "fcmp oeq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FOrdLessThan => "fcmp olt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FUnordEqual => "fcmp ueq",
        Op::FUnordNotEqual => "fcmp une",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::FUnordLessThan => "fcmp ult",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

/// The masks of `llvm.is.fpclass`.
fn float_class(op: Op) -> Option<u32> {
    Some(match op {
        Op::IsNan => 0x003,
        Op::IsInf => 0x204,
        Op::IsFinite => 0x1f8,
        Op::IsNormal => 0x108,
        _ => return None,
    })
}

impl Body<'_> {
    pub fn arithmetic(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let (op, word) = (instruction.op(), |index| instruction.word(index));
        let Ok(ty) = word(0).and_then(|first| self.module.numeric_of(first)) else { return Ok(None) };
        let a = self.value(word(0)?)?;
        if let Some(name) = binary(op) {
            let (flags, b) = (self.operation_flags(instruction, ty), self.value(word(1)?)?);
            let may_round =
                op == Op::FDiv && ty.bits == 32 && !self.flags.contains(OptionFlags::CORRECTLY_ROUNDED_DIVIDE_SQRT);
            let (name, predicate) = name.split_once(' ').unwrap_or((name, ""));
            let accuracy = if may_round { ", !fpmath !{float 2.5}" } else { "" };
            return Ok(Some(format!("{name} {flags} {predicate} {ty} {a}, {b}{accuracy}")));
        }
        if let Some(mask) = float_class(op) {
            return Ok(Some(format!("call {} @llvm.is.fpclass.{}({ty} {a}, i32 {mask})", ty.ints(1), ty.suffix())));
        }
        let intrinsic = |name: &str, result: Numeric| format!("call {result} @llvm.{name}.{}({ty} {a})", ty.suffix());
        Ok(Some(match op {
            Op::SNegate => format!("sub {ty} zeroinitializer, {a}"),
            Op::FNegate => format!("fneg {ty} {a}"),
            Op::Not | Op::LogicalNot => format!("xor {ty} {a}, {}", ty.splat(-1)),
            Op::ShiftLeftLogical => format!("shl {ty} {a}, {}", self.resized(word(1)?, ty.bits)?),
            Op::ShiftRightLogical => format!("lshr {ty} {a}, {}", self.resized(word(1)?, ty.bits)?),
            Op::ShiftRightArithmetic => format!("ashr {ty} {a}, {}", self.resized(word(1)?, ty.bits)?),
            Op::Dot | Op::FRem => {
                let arguments = [self.argument(word(0)?, true)?, self.argument(word(1)?, true)?];
                self.built_in(if op == Op::Dot { "dot" } else { "fmod" }, self.result_type(instruction)?, &arguments)
            }
            Op::SMod | Op::FMod => self.modulo(instruction, ty)?,
            Op::VectorTimesScalar => {
                let scalar = self.typed(word(1)?)?;
                let first = self.step(format_args!("insertelement {ty} poison, {scalar}, i32 0"));
                let all =
                    self.step(format_args!("shufflevector {ty} {first}, {ty} poison, {} zeroinitializer", ty.ints(32)));
                format!("fmul {ty} {a}, {all}")
            }
            Op::SignBitSet => {
                let bits = self.step(format_args!("bitcast {ty} {a} to {}", ty.ints(ty.bits)));
                format!("icmp slt {} {bits}, zeroinitializer", ty.ints(ty.bits))
            }
            Op::Any => intrinsic("vector.reduce.or", Numeric::int(1)),
            Op::All => intrinsic("vector.reduce.and", Numeric::int(1)),
            Op::BitReverse => intrinsic("bitreverse", ty),
            Op::BitCount => {
                resize(&self.step(intrinsic("ctpop", ty)), ty, self.module.numeric(instruction.ty())?.bits, false)
            }
            Op::BitFieldInsert => self.bit_field("bitfield_insert", instruction, 2, false)?,
            Op::BitFieldSExtract => self.bit_field("bitfield_extract_signed", instruction, 1, true)?,
            Op::BitFieldUExtract => self.bit_field("bitfield_extract_unsigned", instruction, 1, false)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.two_halves(instruction, ty)?,
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(instruction, ty)?
            }
            _ => return Ok(None),
        }))
    }

    fn operation_flags(&self, instruction: &Instruction, ty: Numeric) -> String {
        let (module, id) = (self.module, instruction.id());
        let mode = FPFastMathMode::from_bits_truncate(module.decoration(id, Decoration::FPFastMathMode).unwrap_or(0));
        let allows =
            |bit, option| ty.is_float && (mode.intersects(bit | FPFastMathMode::FAST) || self.flags.contains(option));
        let can_wrap = matches!(instruction.op(), Op::IAdd | Op::ISub | Op::IMul);
        let flags = [
            ("nsw", can_wrap && module.is_decorated(id, Decoration::NoSignedWrap)),
            ("nuw", can_wrap && module.is_decorated(id, Decoration::NoUnsignedWrap)),
            ("nnan", allows(FPFastMathMode::NOT_NAN, OptionFlags::FINITE_MATH_ONLY)),
            ("ninf", allows(FPFastMathMode::NOT_INF, OptionFlags::FINITE_MATH_ONLY)),
            ("nsz", allows(FPFastMathMode::NSZ, OptionFlags::NO_SIGNED_ZEROS)),
            ("arcp", allows(FPFastMathMode::ALLOW_RECIP, OptionFlags::UNSAFE_MATH)),
        ];
        flags.iter().filter(|&&(_, is_set)| is_set).map(|&(name, _)| name).collect::<Vec<_>>().join(" ")
    }

    /// The remainder that takes the divisor's sign.
    fn modulo(&mut self, instruction: &Instruction, ty: Numeric) -> Result<Expression> {
        let arguments = [self.argument(instruction.word(0)?, true)?, self.argument(instruction.word(1)?, true)?];
        let (a, b, test) = (&arguments[0].value, &arguments[1].value, ty.ints(1));
        let (remainder, less, differs, add) = match ty.is_float {
            true => (self.built_in("fmod", ty, &arguments), "fcmp olt", "fcmp one", "fadd"),
            false => (format!("srem {ty} {a}, {b}"), "icmp slt", "icmp ne", "add"),
        };
        let remainder = self.step(remainder);
        let [first, second] =
            [&remainder, b].map(|value| self.step(format_args!("{less} {ty} {value}, zeroinitializer")));
        let opposed = self.step(format_args!("xor {test} {first}, {second}"));
        let nonzero = self.step(format_args!("{differs} {ty} {remainder}, zeroinitializer"));
        let wraps = self.step(format_args!("and {test} {opposed}, {nonzero}"));
        let wrapped = self.step(format_args!("{add} {ty} {remainder}, {b}"));
        Ok(format!("select {test} {wraps}, {ty} {wrapped}, {ty} {remainder}"))
    }

    /// The first `values` operands are followed by an offset and a count.
    fn bit_field(&mut self, name: &str, instruction: &Instruction, values: usize, signed: bool) -> Result<Expression> {
        let argument =
            |(index, id)| if index < values { self.argument(id, signed) } else { self.unsigned_argument(id, 32) };
        let arguments: Vec<_> = instruction.words(0)?.into_iter().enumerate().map(argument).collect::<Result<_>>()?;
        Ok(self.built_in(name, self.result_type(instruction)?, &arguments))
    }

    /// The operations that give a low half, and a high half or a carry.
    fn two_halves(&mut self, instruction: &Instruction, ty: Numeric) -> Result<Expression> {
        let signed = instruction.op() == Op::SMulExtended;
        let arguments = [self.argument(instruction.word(0)?, signed)?, self.argument(instruction.word(1)?, signed)?];
        let (a, b) = (&arguments[0].value, &arguments[1].value);
        let mut carried = |name: &str, limit: Option<&String>| {
            let low = self.step(format_args!("{name} {ty} {a}, {b}"));
            let carry = self.step(format_args!("icmp ult {ty} {}, {b}", limit.unwrap_or(&low)));
            (low, resize(&carry, ty.ints(1), ty.bits, false))
        };
        let (low, high) = match instruction.op() {
            Op::IAddCarry => carried("add", None),
            Op::ISubBorrow => carried("sub", Some(a)),
            _ => (self.step(format_args!("mul {ty} {a}, {b}")), self.built_in("mul_hi", ty, &arguments)),
        };
        let (pair, high) = (self.result_type(instruction)?, self.step(high));
        let first = self.step(format_args!("insertvalue {pair} poison, {ty} {low}, 0"));
        Ok(format!("insertvalue {pair} {first}, {ty} {high}, 1"))
    }

    /// Vectors of four bytes, or the same packed into an integer.
    fn integer_dot(&mut self, instruction: &Instruction, ty: Numeric) -> Result<Expression> {
        let (op, bytes) = (instruction.op(), Numeric::int(8).with_lanes(4));
        let signs = [!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat)];
        let mut arguments = Vec::new();
        for (index, signed) in signs.into_iter().enumerate() {
            let value = self.value(instruction.word(index)?)?;
            let vector = self.step(format_args!("bitcast {ty} {value} to {bytes}"));
            arguments.push(Argument::new(CType::number(bytes, signed), bytes, vector));
        }
        let (result, word) = (self.module.numeric(instruction.ty())?, Numeric::int(32));
        let accumulates = matches!(op, Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat);
        let start = accumulates.then(|| self.argument(instruction.word(2)?, signs[0])).transpose()?;
        if result == word {
            arguments.extend(start);
            return Ok(self.built_in(if accumulates { "dot_acc_sat" } else { "dot" }, word, &arguments));
        }
        // OpenCL C has only the 32-bit forms, in which the product is exact.
        let call = self.built_in("dot", word, &arguments);
        let product = resize(&self.step(call), word, result.bits, signs[0]);
        let Some(start) = start else { return Ok(product) };
        let product = Argument::new(CType::number(result, signs[0]), result, self.step(product));
        Ok(self.built_in("add_sat", result, &[product, start]))
    }
}
