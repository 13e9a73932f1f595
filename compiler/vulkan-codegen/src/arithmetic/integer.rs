//! Integer arithmetic, comparison and resizing, with constant folding.

use rspirv::spirv::{GlslStd450Op, Op};
use trefoil_llvm::IntPredicate;

use crate::ir::{Builder, Ty, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

/// A value, or a number that takes the type of the other operand.
pub trait IntoValue: Copy {
    fn into_value(self, b: &Builder, ty: Ty) -> Value;
}

impl IntoValue for Value {
    fn into_value(self, _: &Builder, _: Ty) -> Value {
        self
    }
}

impl IntoValue for u64 {
    fn into_value(self, b: &Builder, ty: Ty) -> Value {
        b.constant(ty, self)
    }
}

macro_rules! shorthands {
    ($method:ident, $kind:ident: $($name:ident = $variant:ident),*) => {
        $(pub fn $name(&self, x: Value, y: impl IntoValue) -> Value {
            self.$method($kind::$variant, x, y.into_value(self, x.ty))
        })*
    };
}

fn signed(bits: u64, ty: Ty) -> i64 {
    let unused = 64 - ty.bits();
    (bits << unused) as i64 >> unused
}

fn fold(op: IntOp, x: u64, y: u64, ty: Ty) -> Option<u64> {
    let count = u32::try_from(y).ok();
    match op {
        IntOp::Add => Some(x.wrapping_add(y)),
        IntOp::Sub => Some(x.wrapping_sub(y)),
        IntOp::Mul => Some(x.wrapping_mul(y)),
        IntOp::And => Some(x & y),
        IntOp::Or => Some(x | y),
        IntOp::Xor => Some(x ^ y),
        IntOp::Shl => x.checked_shl(count?),
        IntOp::LShr => x.checked_shr(count?),
        IntOp::AShr => signed(x, ty).checked_shr(count?).map(|result| result as u64),
        IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem => None,
    }
}

impl Builder {
    shorthands!(int_op, IntOp: add = Add, sub = Sub, mul = Mul, and = And, or = Or, xor = Xor);
    shorthands!(int_op, IntOp: shl = Shl, lshr = LShr, ashr = AShr);
    shorthands!(compare, IntPredicate: equal = Eq, differs = Ne, below = Ult, less = Slt);

    pub fn int_op(&self, op: IntOp, x: Value, y: Value) -> Value {
        use IntOp::*;
        let ty = x.ty;
        if ty.is_wide() {
            return self.wide_op(op, x, y);
        }
        match (op, self.as_constant(x), self.as_constant(y)) {
            (_, Some(x), Some(y)) if fold(op, x, y, ty).is_some() => {
                self.constant(ty, fold(op, x, y, ty).unwrap_or_default())
            }
            (Add | Mul | And | Or | Xor, Some(_), None) => self.int_op(op, y, x),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul | UDiv, _, Some(1)) => x,
            (Shl | LShr | AShr, Some(0), _) => x,
            (Mul | And, _, Some(0)) => y,
            (And, _, Some(mask)) if mask == ty.mask() => x,
            (Or, _, Some(mask)) if mask == ty.mask() => y,
            _ if ty == Ty::BOOL => match op {
                And | Mul => self.op(Op::LogicalAnd, ty, &[x, y]),
                Or => self.op(Op::LogicalOr, ty, &[x, y]),
                Xor if self.as_constant(y).is_some() => self.op(Op::LogicalNot, ty, &[x]),
                Xor | Add | Sub => self.op(Op::LogicalNotEqual, ty, &[x, y]),
                // Only a division by 1 and a shift by 0 are defined.
                UDiv | SDiv | Shl | LShr | AShr => x,
                URem | SRem => self.constant(ty, 0),
            },
            _ => self.native_op(op, x, y),
        }
    }

    fn native_op(&self, op: IntOp, x: Value, y: Value) -> Value {
        let (ty, container) = (x.ty, x.ty.container());
        let wrapping = |op, x, y| self.resize(self.op(op, container, &[x, y]), ty);
        let extend = |value| self.sign_resize(value, container);
        match op {
            IntOp::Add => wrapping(Op::IAdd, x, y),
            IntOp::Sub => wrapping(Op::ISub, x, y),
            IntOp::Mul => wrapping(Op::IMul, x, y),
            IntOp::Shl => wrapping(Op::ShiftLeftLogical, x, y),
            IntOp::AShr => wrapping(Op::ShiftRightArithmetic, extend(x), y),
            IntOp::UDiv | IntOp::SDiv => self.quotient(op == IntOp::SDiv, x, y),
            IntOp::URem | IntOp::SRem => self.remainder(op == IntOp::SRem, x, y),
            IntOp::And => self.op(Op::BitwiseAnd, ty, &[x, y]),
            IntOp::Or => self.op(Op::BitwiseOr, ty, &[x, y]),
            IntOp::Xor => self.op(Op::BitwiseXor, ty, &[x, y]),
            IntOp::LShr => self.op(Op::ShiftRightLogical, ty, &[x, y]),
        }
    }

    pub fn all_ones(&self, ty: Ty) -> Value {
        match ty.is_wide() {
            true => self.join_limbs(ty, std::iter::repeat(self.all_ones(Ty::I64))),
            false => self.constant(ty, u64::MAX),
        }
    }

    /// The most negative integer.
    pub fn sign_bit(&self, ty: Ty) -> Value {
        self.shl(self.constant(ty, 1), u64::from(ty.bits() - 1))
    }

    pub fn not(&self, x: Value) -> Value {
        self.xor(x, self.all_ones(x.ty))
    }

    pub fn negate(&self, x: Value) -> Value {
        self.sub(self.constant(x.ty, 0), x)
    }

    pub fn compare(&self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        use IntPredicate::*;
        if x.ty.is_wide() {
            return self.wide_compare(predicate, x, y);
        }
        if let (Some(left), Some(right)) = (self.as_constant(x), self.as_constant(y)) {
            let order = match predicate {
                Sgt | Sge | Slt | Sle => signed(left, x.ty).cmp(&signed(right, x.ty)),
                _ => left.cmp(&right),
            };
            let holds = match predicate {
                Eq => order.is_eq(),
                Ne => order.is_ne(),
                Ugt | Sgt => order.is_gt(),
                Uge | Sge => order.is_ge(),
                Ult | Slt => order.is_lt(),
                Ule | Sle => order.is_le(),
            };
            return self.constant(Ty::BOOL, holds.into());
        }
        let container = if x.ty == Ty::BOOL { Ty::I32 } else { x.ty.container() };
        let is_signed = matches!(predicate, Sgt | Sge | Slt | Sle);
        let op = match predicate {
            Eq => Op::IEqual,
            Ne => Op::INotEqual,
            Ugt => Op::UGreaterThan,
            Uge => Op::UGreaterThanEqual,
            Ult => Op::ULessThan,
            Ule => Op::ULessThanEqual,
            Sgt => Op::SGreaterThan,
            Sge => Op::SGreaterThanEqual,
            Slt => Op::SLessThan,
            Sle => Op::SLessThanEqual,
        };
        self.op(op, Ty::BOOL, &[x, y].map(|value| self.resize_as(is_signed, value, container)))
    }

    /// Of any type.
    pub fn select(&self, condition: Value, then: Value, otherwise: impl IntoValue) -> Value {
        let (ty, otherwise) = (then.ty, otherwise.into_value(self, then.ty));
        match self.as_constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None if ty.is_wide() => self.limbwise(then, otherwise, |x, y| self.select(condition, x, y)),
            None => self.op(Op::Select, ty, &[condition, then, otherwise]),
        }
    }

    /// `x` if it compares so to `y`, else `y`: a minimum or a maximum.
    pub fn extreme(&self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        let is_constant = self.as_constant(x).and(self.as_constant(y)).is_some();
        let op = match predicate {
            _ if x.ty != Ty::I32 || is_constant => return self.select(self.compare(predicate, x, y), x, y),
            IntPredicate::Ult => GlslStd450Op::UMin,
            IntPredicate::Ugt => GlslStd450Op::UMax,
            IntPredicate::Slt => GlslStd450Op::SMin,
            _ => GlslStd450Op::SMax,
        };
        self.glsl(op, &[x, y])
    }

    pub fn abs(&self, x: Value) -> Value {
        match x.ty {
            Ty::I32 => self.glsl(GlslStd450Op::SAbs, &[x]),
            _ => self.select(self.less(x, 0), self.negate(x), x),
        }
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, x: Value, to: Ty) -> Value {
        if x.ty == to {
            return x;
        }
        if x.ty.is_wide() || to.is_wide() {
            return self.join_limbs(to, self.limbs(x));
        }
        if let Some(bits) = self.as_constant(x) {
            return self.constant(to, bits);
        }
        if x.ty == Ty::BOOL {
            return self.select(x, self.constant(to, 1), 0);
        }
        if to == Ty::BOOL {
            return self.differs(self.and(x, 1), 0);
        }
        let container = to.container();
        let mut result = match x.ty.container() == container {
            true => Value { id: x.id, ty: container },
            false => self.op(Op::UConvert, container, &[x]),
        };
        if to.bits() < x.bits() && to != container {
            result = self.and(result, to.mask());
        }
        Value { id: result.id, ty: to }
    }

    /// Truncates or sign-extends.
    pub fn sign_resize(&self, x: Value, to: Ty) -> Value {
        if to.bits() <= x.bits() {
            return self.resize(x, to);
        }
        if x.ty == Ty::BOOL {
            return self.select(x, self.all_ones(to), 0);
        }
        if to.is_wide() {
            return self.join_limbs(to, self.signed_limbs(x));
        }
        if let Some(bits) = self.as_constant(x) {
            return self.constant(to, signed(bits, x.ty) as u64);
        }
        let held = self.resize(x, x.ty.container());
        let unused = u64::from(held.bits() - x.bits());
        let held = self.ashr(self.shl(held, unused), unused);
        match held.bits() < to.bits() {
            true => self.resize(self.op(Op::SConvert, to.container(), &[held]), to),
            false => self.resize(held, to),
        }
    }

    pub fn resize_as(&self, is_signed: bool, x: Value, to: Ty) -> Value {
        if is_signed { self.sign_resize(x, to) } else { self.resize(x, to) }
    }
}
