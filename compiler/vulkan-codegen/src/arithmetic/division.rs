//! Division, which no GPU has an instruction for. Drivers make poor code of signed and of 64-bit ones.
//!
//! A constant divisor becomes a multiplication, as in Granlund and Montgomery, "Division by invariant integers using
//! multiplication" (1994).

use rspirv::spirv::Op;

use crate::ir::{Builder, Ty, Value};

impl Builder {
    /// Of at most 64 bits.
    pub(super) fn quotient(&self, is_signed: bool, x: Value, y: Value) -> Value {
        let (ty, word) = (x.ty, if x.bits() <= 32 { Ty::I32 } else { Ty::I64 });
        let [x, y] = [x, y].map(|value| self.resize_as(is_signed, value, word));
        let op = if is_signed { Op::SDiv } else { Op::UDiv };
        let quotient = match self.as_constant(self.resize_as(is_signed, y, Ty::I64)) {
            Some(0 | 1) => x,
            Some(divisor) if is_signed => self.signed_by_constant(x, divisor as i64),
            Some(divisor) => self.unsigned_by_constant(x, divisor),
            None if word == Ty::I32 => self.op(op, word, &[x, y]),
            // Most 64-bit divisions are of ids and sizes that would fit 32 bits.
            None => {
                let low = |value| self.resize(value, Ty::I32);
                let short = || vec![self.resize(self.op(Op::UDiv, Ty::I32, &[low(x), low(y)]), word)];
                let is_short = self.equal(low(self.lshr(self.or(x, y), 32)), 0);
                self.choose(is_short, short, || vec![self.op(op, word, &[x, y])])[0]
            }
        };
        self.resize(quotient, ty)
    }

    pub(super) fn remainder(&self, is_signed: bool, x: Value, y: Value) -> Value {
        match self.as_constant(y) {
            Some(divisor) if !is_signed && divisor.is_power_of_two() => self.and(x, divisor - 1),
            // Vulkan leaves `OpSRem` of a negative operand undefined, and the quotient is often needed anyway.
            _ => self.sub(x, self.mul(self.quotient(is_signed, x, y), y)),
        }
    }

    /// The upper half of a product.
    fn scaled_down(&self, is_signed: bool, x: Value, factor: u128) -> Value {
        let widen = |value| self.resize_as(is_signed, value, Ty::Int(2 * x.bits()));
        let product = self.mul(widen(x), widen(self.constant(x.ty, factor as u64)));
        self.resize(self.lshr(product, u64::from(x.bits())), x.ty)
    }

    fn unsigned_by_constant(&self, x: Value, divisor: u64) -> Value {
        let (bits, shift, wide) = (x.bits(), divisor.ilog2(), u128::from(divisor));
        if divisor.is_power_of_two() {
            return self.lshr(x, u64::from(shift));
        }
        let scale = 1u128 << (bits + shift);
        let factor = scale.div_ceil(wide);
        if factor * wide - scale <= 1 << shift {
            return self.lshr(self.scaled_down(false, x, factor), u64::from(shift));
        }
        // The factor needs one bit more than the word has.
        let part = self.scaled_down(false, x, (((2 << shift) - wide) << bits) / wide + 1);
        self.lshr(self.add(part, self.lshr(self.sub(x, part), 1)), u64::from(shift))
    }

    fn signed_by_constant(&self, x: Value, divisor: i64) -> Value {
        let (bits, magnitude) = (x.bits(), u128::from(divisor.unsigned_abs()));
        let shift = (magnitude - 1).max(1).ilog2();
        let factor = (1u128 << (bits + shift)) / magnitude + 1;
        let floor = self.ashr(self.add(x, self.scaled_down(true, x, factor)), u64::from(shift));
        let quotient = self.sub(floor, self.ashr(x, u64::from(bits - 1)));
        if divisor < 0 { self.negate(quotient) } else { quotient }
    }
}
