//! Conversions to, from and between floating-point types.

use rspirv::spirv::{GlslStd450Op, Op};
use trefoil_llvm::FloatPredicate;

use super::float::Format;
use crate::ir::{Builder, Ty, Value};

/// Conversions go through 32 or 64 bits, which is what hardware has.
fn convertible(ty: Ty) -> Ty {
    if ty.bits() <= 32 { Ty::I32 } else { Ty::I64 }
}

impl Builder {
    pub fn resize_float(&self, x: Value, to: Ty) -> Value {
        match (x.bits(), to.bits()) {
            (16, 64) => self.resize_float(self.resize_float(x, Ty::F32), to),
            (64, 16) => self.resize_float(self.round_to_odd(x), to),
            (32, 16) => {
                // NVIDIA's compiler cancels this conversion against a later one back, unless the bits change between.
                let sign = self.resize(self.lshr(self.and(self.to_bits(x), 1 << 31), 16), to.to_int());
                self.bitcast(self.or(self.to_bits(self.exact(self.op(Op::FConvert, to, &[x]))), sign), to)
            }
            _ => self.exact(self.op(Op::FConvert, to, &[x])),
        }
    }

    /// A double as a float that a second rounding treats as it would the double.
    fn round_to_odd(&self, x: Value) -> Value {
        let nearest = self.resize_float(x, Ty::F32);
        let back = self.resize_float(nearest, x.ty);
        let is_above = self.below(self.magnitude(x), self.magnitude(back));
        let odd = self.or(self.sub(self.to_bits(nearest), self.resize(is_above, Ty::I32)), 1);
        self.select(self.float_compare(FloatPredicate::One, back, x), self.bitcast(odd, Ty::F32), nearest)
    }

    pub fn int_to_float(&self, is_signed: bool, x: Value, to: Ty) -> Value {
        if to.bits() == 16 {
            // An integer that a float cannot hold is far past the largest half, so nothing is rounded twice.
            return self.resize_float(self.int_to_float(is_signed, x, Ty::F32), to);
        }
        if !x.ty.is_wide() {
            let op = if is_signed { Op::ConvertSToF } else { Op::ConvertUToF };
            return self.exact(self.op(op, to, &[self.resize_as(is_signed, x, convertible(x.ty))]));
        }
        if is_signed {
            let magnitude = self.int_to_float(false, self.abs(x), to);
            return self.select(self.less(x, 0), self.flip_sign(magnitude), magnitude);
        }
        // The top 64 bits decide, with the lowest of them standing for all that were dropped.
        let dropped = self.sub(self.constant(x.ty, u64::from(x.bits() - 64)), self.leading_zeros(x));
        let dropped = self.select(self.less(dropped, 0), self.constant(x.ty, 0), dropped);
        let top = self.lshr(x, dropped);
        let sticky = self.resize(self.differs(self.shl(top, dropped), x), Ty::I64);
        self.ldexp(self.int_to_float(false, self.or(self.resize(top, Ty::I64), sticky), to), dropped)
    }

    pub fn float_to_int(&self, is_signed: bool, x: Value, to: Ty) -> Value {
        if !to.is_wide() {
            let op = if is_signed { Op::ConvertFToS } else { Op::ConvertFToU };
            return self.resize(self.exact(self.op(op, convertible(to), &[x])), to);
        }
        let format = Format::of(x.ty);
        let bits = self.resize(self.magnitude(self.glsl(GlslStd450Op::Trunc, &[x])), to);
        let significand = self.or(self.and(bits, format.smallest_normal() - 1), format.smallest_normal());
        let up = self.sub(self.lshr(bits, format.fraction), format.bias + format.fraction);
        let scaled = self.select(self.less(up, 0), self.lshr(significand, self.negate(up)), self.shl(significand, up));
        let magnitude = self.select(self.differs(bits, 0), scaled, 0);
        self.select(self.less(self.to_bits(x), 0), self.negate(magnitude), magnitude)
    }

    /// A NaN gives 0.
    pub fn float_to_int_saturating(&self, is_signed: bool, x: Value, to: Ty) -> Value {
        let limit = self.power_of_two(x.ty, i64::from(to.bits()) - i64::from(is_signed));
        let (floor, min) = match is_signed {
            true => (self.flip_sign(limit), self.sign_bit(to)),
            false => (self.constant(x.ty, 0), self.constant(to, 0)),
        };
        let converted = self.select(self.not(self.is_nan(x)), self.float_to_int(is_signed, x, to), 0);
        let converted = self.select(self.float_compare(FloatPredicate::Ole, x, floor), min, converted);
        self.select(self.float_compare(FloatPredicate::Oge, x, limit), self.not(min), converted)
    }
}
