//! Arithmetic that reports or saturates on overflow.

use super::IntOp;
use crate::ir::{Builder, Ty, Value};

impl Builder {
    /// An addition, a subtraction, a multiplication or a left shift, and whether it overflowed.
    pub fn overflowing(&self, op: IntOp, is_signed: bool, x: Value, y: Value) -> (Value, Value) {
        let result = self.int_op(op, x, y);
        let overflowed = match (op, is_signed) {
            (IntOp::Add, false) => self.below(result, x),
            (IntOp::Sub, false) => self.below(x, y),
            (IntOp::Add, true) => self.less(self.and(self.xor(result, x), self.xor(result, y)), 0),
            (IntOp::Sub, true) => self.less(self.and(self.xor(result, x), self.xor(x, y)), 0),
            (IntOp::Shl, false) => self.differs(self.lshr(result, y), x),
            (IntOp::Shl, true) => self.differs(self.ashr(result, y), x),
            _ => {
                let widen = |value| self.resize_as(is_signed, value, Ty::Int(2 * x.bits()));
                self.differs(self.mul(widen(x), widen(y)), widen(result))
            }
        };
        (result, overflowed)
    }

    /// An addition, a subtraction or a left shift.
    pub fn saturating(&self, op: IntOp, is_signed: bool, x: Value, y: Value) -> Value {
        let (result, overflowed) = self.overflowing(op, is_signed, x, y);
        let limit = match op {
            // Each of these overflows towards the sign of `x`.
            _ if is_signed => self.select(self.less(x, 0), self.sign_bit(x.ty), self.not(self.sign_bit(x.ty))),
            IntOp::Sub => self.constant(x.ty, 0),
            _ => self.all_ones(x.ty),
        };
        self.select(overflowed, limit, result)
    }
}
