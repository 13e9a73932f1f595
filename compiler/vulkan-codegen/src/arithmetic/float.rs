//! Floating-point operations. What Vulkan leaves undefined for infinities, NaNs or denormals is done on the bits.

use rspirv::spirv::{Decoration, GlslStd450Op, Op};
use trefoil_llvm::{FloatPredicate, IntPredicate, Opcode};

use crate::ir::{Builder, Ty, Value};

/// An IEEE 754 format.
#[derive(Clone, Copy)]
pub(super) struct Format {
    /// The fraction's width, without the leading one.
    pub fraction: u64,
    pub bias: u64,
}

impl Format {
    pub fn of(ty: Ty) -> Self {
        match ty.bits() {
            16 => Self { fraction: 10, bias: 15 },
            32 => Self { fraction: 23, bias: 127 },
            _ => Self { fraction: 52, bias: 1023 },
        }
    }

    pub fn smallest_normal(self) -> u64 {
        1 << self.fraction
    }

    pub fn infinity(self) -> u64 {
        (2 * self.bias + 1) << self.fraction
    }

    /// The bits of a power of two in or above the normal range.
    pub fn power(self, exponent: i64) -> u64 {
        (self.bias.saturating_add_signed(exponent)).min(2 * self.bias + 1) << self.fraction
    }
}

impl Builder {
    /// Forbids the driver to fuse or reassociate the operation that gave this value.
    pub fn exact(&self, value: Value) -> Value {
        self.decorate(value.id, Decoration::NoContraction, &[]);
        value
    }

    pub fn exact_op(&self, op: Op, x: Value, y: Value) -> Value {
        self.exact(self.op(op, x.ty, &[x, y]))
    }

    pub fn scaled(&self, x: Value, factor: f32) -> Value {
        let factor = self.constant(Ty::F32, factor.to_bits().into());
        self.exact_op(Op::FMul, x, if x.ty == Ty::F32 { factor } else { self.resize_float(factor, x.ty) })
    }

    pub fn is_nan(&self, x: Value) -> Value {
        self.op(Op::IsNan, Ty::BOOL, &[x])
    }

    pub fn float_compare(&self, predicate: FloatPredicate, x: Value, y: Value) -> Value {
        use FloatPredicate::*;
        let op = match predicate {
            False | True => return self.constant(Ty::BOOL, (predicate == True).into()),
            Uno => return self.or(self.is_nan(x), self.is_nan(y)),
            Ord => return self.not(self.float_compare(Uno, x, y)),
            Oeq => Op::FOrdEqual,
            Ogt => Op::FOrdGreaterThan,
            Oge => Op::FOrdGreaterThanEqual,
            Olt => Op::FOrdLessThan,
            Ole => Op::FOrdLessThanEqual,
            One => Op::FOrdNotEqual,
            Ueq => Op::FUnordEqual,
            Ugt => Op::FUnordGreaterThan,
            Uge => Op::FUnordGreaterThanEqual,
            Ult => Op::FUnordLessThan,
            Ule => Op::FUnordLessThanEqual,
            Une => Op::FUnordNotEqual,
        };
        self.op(op, Ty::BOOL, &[x, y])
    }

    /// The bits of `x` without its sign.
    pub(super) fn magnitude(&self, x: Value) -> Value {
        self.and(self.to_bits(x), x.ty.mask() >> 1)
    }

    fn sign(&self, x: Value) -> Value {
        self.and(self.to_bits(x), self.sign_bit(x.ty.to_int()))
    }

    pub fn flip_sign(&self, x: Value) -> Value {
        self.bitcast(self.xor(self.to_bits(x), self.sign_bit(x.ty.to_int())), x.ty)
    }

    pub fn copy_sign(&self, x: Value, sign: Value) -> Value {
        self.bitcast(self.or(self.magnitude(x), self.sign(sign)), x.ty)
    }

    /// The operation in other terms, if it has an operand +0. Lavapipe folds those as it would integers.
    pub fn with_constant_zero(&self, opcode: Opcode, operands: &[Value]) -> Option<Value> {
        let (Opcode::FAdd | Opcode::FSub | Opcode::FDiv, &[x, y]) = (opcode, operands) else { return None };
        let side = operands.iter().position(|&operand| self.as_constant(operand) == Some(0))?;
        let negative_zero = self.constant(x.ty, x.ty.mask() ^ (x.ty.mask() >> 1));
        let plus_zero = |x| self.select(self.differs(self.magnitude(x), 0), x, operands[side]);
        match (opcode, side) {
            (Opcode::FAdd, _) => Some(plus_zero(operands[1 - side])),
            (Opcode::FSub, 0) => Some(plus_zero(self.flip_sign(y))),
            (Opcode::FDiv, 0) => Some(self.exact_op(Op::FDiv, negative_zero, self.flip_sign(y))),
            (Opcode::FDiv, _) => Some(self.exact_op(Op::FDiv, self.flip_sign(x), negative_zero)),
            _ => None,
        }
    }

    pub fn power_of_two(&self, ty: Ty, exponent: i64) -> Value {
        self.constant(ty, Format::of(ty).power(exponent))
    }

    /// To the nearest integer, with halves away from zero.
    pub fn round(&self, x: Value) -> Value {
        let whole = self.glsl(GlslStd450Op::Trunc, &[x]);
        let rest = self.glsl(GlslStd450Op::FAbs, &[self.exact_op(Op::FSub, x, whole)]);
        let is_half = self.float_compare(FloatPredicate::Oge, rest, self.power_of_two(x.ty, -1));
        let step = self.copy_sign(self.power_of_two(x.ty, 0), x);
        self.select(is_half, self.exact_op(Op::FAdd, whole, step), whole)
    }

    /// IEEE 754's `minimum` or `maximum`: a NaN wins, and -0 is below +0.
    pub fn float_extreme(&self, op: GlslStd450Op, x: Value, y: Value) -> Value {
        let (left, right) = (self.to_bits(x), self.to_bits(y));
        let tie = if op == GlslStd450Op::NMin { self.or(left, right) } else { self.and(left, right) };
        let is_tie = self.float_compare(FloatPredicate::Oeq, x, y);
        let ordered = self.select(is_tie, self.bitcast(tie, x.ty), self.glsl(op, &[x, y]));
        self.select(self.float_compare(FloatPredicate::Uno, x, y), self.exact_op(Op::FAdd, x, y), ordered)
    }

    /// `llvm.is.fpclass`.
    pub fn is_in_classes(&self, x: Value, classes: u64) -> Value {
        let format = Format::of(x.ty);
        let (normal, infinity) = (format.smallest_normal(), format.infinity());
        let quiet = infinity + normal / 2;
        // The magnitudes of each class, and its bits in the mask for a positive and a negative sign.
        let ranges = [
            (0..1, 6, 5),
            (1..normal, 7, 4),
            (normal..infinity, 8, 3),
            (infinity..infinity + 1, 9, 2),
            (infinity + 1..quiet, 0, 0),
            (quiet..infinity + normal, 1, 1),
        ];
        let mut runs: Vec<(std::ops::Range<u64>, [bool; 2])> = Vec::new();
        for (range, positive, negative) in ranges {
            let signs = [positive, negative].map(|bit| classes >> bit & 1 == 1);
            match runs.last_mut() {
                Some((run, run_signs)) if *run_signs == signs => run.end = range.end,
                _ => runs.push((range, signs)),
            }
        }
        runs.into_iter().fold(self.constant(Ty::BOOL, 0), |any, (run, signs)| {
            let bits = match signs {
                [false, false] => return any,
                [true, true] => self.magnitude(x),
                [true, false] => self.to_bits(x),
                [false, true] => self.xor(self.to_bits(x), self.sign_bit(x.ty.to_int())),
            };
            self.or(any, self.below(self.sub(bits, run.start), run.end - run.start))
        })
    }

    pub fn ldexp(&self, x: Value, exponent: Value) -> Value {
        if x.bits() == 16 {
            return self.resize_float(self.ldexp(self.resize_float(x, Ty::F32), exponent), x.ty);
        }
        let Format { fraction, bias } = Format::of(x.ty);
        let (min, max) = (self.constant(Ty::I32, 1u64.wrapping_sub(bias)), self.constant(Ty::I32, bias));
        let scale = |x: Value, exponent| {
            let bits = self.shl(self.resize(self.add(exponent, bias), x.ty.to_int()), fraction);
            self.exact_op(Op::FMul, x, self.bitcast(bits, x.ty))
        };
        let (mut x, mut rest) = (x, self.sign_resize(exponent, Ty::I32));
        // Steps down stop short of the denormals, so that only the last step rounds.
        for _ in 0..2 {
            let down = self.select(self.less(rest, min), self.add(min, fraction + 1), 0);
            let step = self.select(self.less(max, rest), max, down);
            (x, rest) = (scale(x, step), self.sub(rest, step));
        }
        scale(x, self.extreme(IntPredicate::Slt, self.extreme(IntPredicate::Sgt, rest, min), max))
    }

    /// The fraction and the 32-bit exponent.
    pub fn frexp(&self, x: Value) -> (Value, Value) {
        let format = Format::of(x.ty);
        let magnitude = self.magnitude(x);
        let to_normal = self.sub(self.leading_zeros(magnitude), u64::from(x.bits()) - 1 - format.fraction);
        let shift = self.select(self.below(magnitude, format.smallest_normal()), to_normal, 0);
        let normal = self.shl(magnitude, shift);
        let field = self.sub(self.resize(self.lshr(normal, format.fraction), Ty::I32), self.resize(shift, Ty::I32));
        let fraction = self.or(self.and(normal, format.smallest_normal() - 1), format.power(-1));
        let is_ordinary = self.below(self.sub(magnitude, 1), format.infinity() - 1);
        (
            self.select(is_ordinary, self.bitcast(self.or(fraction, self.sign(x)), x.ty), x),
            self.select(is_ordinary, self.sub(field, format.bias - 1), 0),
        )
    }
}
