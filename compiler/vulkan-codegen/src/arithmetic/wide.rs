//! Integers of more than 64 bits, limb by limb. LLVM makes them from unions, from trip counts and from `long long`.

use trefoil_llvm::IntPredicate;

use super::IntOp;
use crate::ir::{Builder, Ty, Value};

impl Builder {
    pub(super) fn wide_op(&self, op: IntOp, x: Value, y: Value) -> Value {
        match op {
            IntOp::And | IntOp::Or | IntOp::Xor => self.limbwise(x, y, |x, y| self.int_op(op, x, y)),
            IntOp::Add => self.add_with_carry(x, y, false),
            IntOp::Sub => self.add_with_carry(x, self.not(y), true),
            IntOp::Mul => self.wide_multiply(x, y),
            IntOp::Shl | IntOp::LShr | IntOp::AShr => match self.as_constant(y) {
                Some(count) => self.shift_limbs(op, x, count.min(x.bits().into()) as u32),
                None => (0..=x.bits().ilog2()).fold(x, |x, bit| {
                    let is_set = self.differs(self.and(self.resize(y, Ty::I32), 1 << bit), 0);
                    self.select(is_set, self.shift_limbs(op, x, 1 << bit), x)
                }),
            },
            IntOp::UDiv => self.long_division(x, y).0,
            IntOp::URem => self.long_division(x, y).1,
            IntOp::SDiv | IntOp::SRem => {
                let (quotient, remainder) = self.long_division(self.abs(x), self.abs(y));
                let (result, sign) = if op == IntOp::SDiv { (quotient, self.xor(x, y)) } else { (remainder, x) };
                self.select(self.less(sign, 0), self.negate(result), result)
            }
        }
    }

    pub(super) fn limbwise(&self, x: Value, y: Value, op: impl Fn(Value, Value) -> Value) -> Value {
        self.join_limbs(x.ty, self.limbs(x).into_iter().zip(self.limbs(y)).map(|(x, y)| op(x, y)))
    }

    /// The limbs of `x`, sign-extended without end.
    pub(super) fn signed_limbs(&self, x: Value) -> impl Iterator<Item = Value> + use<> {
        let mut limbs = self.limbs(x);
        let unused = u64::from(limbs.len() as u32 * 64 - x.bits());
        let top = limbs.last_mut().expect("an integer has a limb");
        *top = self.ashr(self.shl(*top, unused), unused);
        let sign = self.ashr(*top, 63);
        limbs.into_iter().chain(std::iter::repeat(sign))
    }

    fn add_with_carry(&self, x: Value, y: Value, carry: bool) -> Value {
        let carry = std::cell::Cell::new(self.constant(Ty::BOOL, carry.into()));
        self.limbwise(x, y, |x, y| {
            let partial = self.add(x, y);
            let sum = self.add(partial, self.resize(carry.get(), Ty::I64));
            let wrapped = |sum: Value, part: Value| match sum == part {
                true => self.constant(Ty::BOOL, 0),
                false => self.below(sum, part),
            };
            carry.set(self.or(wrapped(partial, y), wrapped(sum, partial)));
            sum
        })
    }

    fn wide_multiply(&self, x: Value, y: Value) -> Value {
        let (left, right, zero) = (self.limbs(x), self.limbs(y), self.constant(Ty::I64, 0));
        let mut product = self.constant(x.ty, 0);
        for (i, &x) in left.iter().enumerate() {
            for (j, &y) in right[..left.len() - i].iter().enumerate().filter(|(_, y)| x != zero && **y != zero) {
                let mut limbs = vec![zero; i + j];
                limbs.push(self.mul(x, y));
                if limbs.len() < left.len() {
                    limbs.push(self.multiply_high(x, y));
                }
                product = self.add(self.join_limbs(product.ty, limbs), product);
            }
        }
        product
    }

    /// The upper half of a 64-bit product, from the widening 32-bit products that GPUs have.
    fn multiply_high(&self, x: Value, y: Value) -> Value {
        let low = |value| self.and(value, 0xffff_ffff);
        let high = |value| self.lshr(value, 32);
        let (x0, x1, y0, y1) = (low(x), high(x), low(y), high(y));
        let first = self.add(self.mul(x1, y0), high(self.mul(x0, y0)));
        let second = self.add(self.mul(x0, y1), low(first));
        self.add(self.add(self.mul(x1, y1), high(first)), high(second))
    }

    fn shift_limbs(&self, op: IntOp, x: Value, count: u32) -> Value {
        let (zero, length) = (self.constant(Ty::I64, 0), x.bits().div_ceil(64) as usize);
        let padding = std::iter::repeat(zero);
        // Each shift is a window on the limbs, with zeros below them or zeros or signs above.
        let (source, start): (Vec<_>, _) = match op {
            IntOp::Shl => {
                (padding.take(length).chain(self.limbs(x)).chain([zero]).collect(), length * 64 - count as usize)
            }
            IntOp::LShr => (self.limbs(x).into_iter().chain(padding).take(2 * length + 1).collect(), count as usize),
            _ => (self.signed_limbs(x).take(2 * length + 1).collect(), count as usize),
        };
        let limbs = source[start / 64..].windows(2).map(|pair| match start as u64 % 64 {
            0 => pair[0],
            bit => self.or(self.lshr(pair[0], bit), self.shl(pair[1], 64 - bit)),
        });
        self.join_limbs(x.ty, limbs)
    }

    /// The unsigned quotient and remainder, a bit at a time.
    fn long_division(&self, x: Value, y: Value) -> (Value, Value) {
        // Dividend bits leave `quotient` at the top as quotient bits enter at the bottom.
        let (quotient, remainder) = (self.variable_with(x), self.variable_with(self.constant(x.ty, 0)));
        let top = u64::from(x.bits() - 1);
        self.for_each_index(self.u32(x.bits()), |_| {
            let (bits, rest) = (self.get(&quotient), self.get(&remainder));
            let doubled = self.or(self.shl(rest, 1), self.lshr(bits, top));
            let fits = self.or(self.less(rest, 0), self.not(self.below(doubled, y)));
            self.set(&remainder, self.select(fits, self.sub(doubled, y), doubled));
            self.set(&quotient, self.or(self.shl(bits, 1), self.resize(fits, x.ty)));
        });
        (self.get(&quotient), self.get(&remainder))
    }

    pub(super) fn wide_compare(&self, predicate: IntPredicate, x: Value, y: Value) -> Value {
        use IntPredicate::*;
        let pairs = || self.limbs(x).into_iter().zip(self.limbs(y));
        let no = self.constant(Ty::BOOL, 0);
        match predicate {
            Ne => pairs().fold(no, |any, (x, y)| self.or(any, self.differs(x, y))),
            Ult => pairs().fold(no, |lower, (x, y)| self.select(self.equal(x, y), lower, self.below(x, y))),
            Slt => self.below(self.xor(x, self.sign_bit(x.ty)), self.xor(y, self.sign_bit(x.ty))),
            Eq => self.not(self.differs(x, y)),
            Ugt => self.below(y, x),
            Uge => self.not(self.below(x, y)),
            Ule => self.not(self.below(y, x)),
            Sgt => self.less(y, x),
            Sge => self.not(self.less(x, y)),
            Sle => self.not(self.less(y, x)),
        }
    }
}
