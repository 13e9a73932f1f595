//! Counting and moving bits. Vulkan's own instructions for this take 32-bit words only.

use std::iter::repeat_n;

use rspirv::spirv::{GlslStd450Op, Op};

use super::IntOp;
use crate::ir::{Builder, Ty, Value};

impl Builder {
    fn words(&self, x: Value) -> Vec<Value> {
        self.repack(&[x], repeat_n(Ty::I32, x.bits().div_ceil(32) as usize))
    }

    pub fn count_ones(&self, x: Value) -> Value {
        let add_word = |sum, word| self.add(sum, self.op(Op::BitCount, Ty::I32, &[word]));
        self.resize(self.words(x).into_iter().fold(self.u32(0), add_word), x.ty)
    }

    pub fn leading_zeros(&self, x: Value) -> Value {
        let mut words = self.words(x).into_iter().zip((0..).step_by(32));
        // `FindUMsb` of 0 is -1, which makes the count the width.
        let highest = |word, start: u64| self.add(self.glsl(GlslStd450Op::FindUMsb, &[word]), start);
        let lowest = words.next().map(|(word, start)| highest(word, start)).expect("an integer has a word");
        let position =
            words.fold(lowest, |lower, (word, start)| self.select(self.equal(word, 0), lower, highest(word, start)));
        self.resize(self.sub(self.u32(x.bits() - 1), position), x.ty)
    }

    pub fn trailing_zeros(&self, x: Value) -> Value {
        let count = self.words(x).into_iter().enumerate().rfold(self.u32(x.bits()), |higher, (index, word)| {
            let lowest = self.add(self.glsl(GlslStd450Op::FindILsb, &[word]), index as u64 * 32);
            self.select(self.equal(word, 0), higher, lowest)
        });
        self.resize(count, x.ty)
    }

    pub fn reverse_bits(&self, x: Value) -> Value {
        self.reverse_words(x, |word| self.op(Op::BitReverse, Ty::I32, &[word]))
    }

    pub fn swap_bytes(&self, x: Value) -> Value {
        self.reverse_words(x, |word| {
            let rotated = |count| self.funnel_shift(IntOp::Shl, word, word, self.u32(count));
            self.or(self.and(rotated(8), 0x00ff_00ff), self.and(rotated(24), 0xff00_ff00))
        })
    }

    fn reverse_words(&self, x: Value, reverse: impl Fn(Value) -> Value) -> Value {
        let words: Vec<_> = self.words(x).into_iter().rev().map(reverse).collect();
        let padded = self.repack(&words, [Ty::Int(words.len() as u32 * 32)])[0];
        self.resize(self.lshr(padded, u64::from(padded.bits() - x.bits())), x.ty)
    }

    /// [`Self::funnel_shift`] of 32 bits, or of 64 by a constant, with each word as one half of a 64-bit shift.
    pub fn funnel_shift_by_words(&self, direction: IntOp, high: Value, low: Value, count: Value) -> Value {
        let (ty, is_left) = (high.ty, direction == IntOp::Shl);
        let window = |words: &[Value], count| {
            let shifted = self.int_op(direction, self.repack(words, [Ty::I64])[0], self.resize(count, Ty::I64));
            self.halves(shifted)[usize::from(is_left)]
        };
        match self.as_constant(count) {
            _ if ty == Ty::I32 => window(&[low, high], self.and(count, 31)),
            Some(count) if ty == Ty::I64 => {
                let words = [self.halves(low), self.halves(high)].concat();
                let skipped = usize::from(is_left != (count & 32 != 0));
                let result = |at: usize| match count % 32 {
                    0 => words[at + usize::from(is_left)],
                    bits => window(&words[at..at + 2], self.u32(bits as u32)),
                };
                self.repack(&[result(skipped), result(skipped + 1)], [ty])[0]
            }
            _ => self.funnel_shift(direction, high, low, count),
        }
    }

    /// The low and the high word of 64 bits.
    fn halves(&self, x: Value) -> Vec<Value> {
        self.decompose(self.raw(Op::Bitcast, self.vector_type(Ty::I32, 2), vec![x.operand()]), Ty::I32, 2)
    }

    /// The upper half of `high:low` shifted left, or its lower half shifted right, by `count` modulo the width.
    pub fn funnel_shift(&self, direction: IntOp, high: Value, low: Value, count: Value) -> Value {
        let (ty, bits) = (high.ty, u64::from(high.bits()));
        let (near, far, back) =
            if direction == IntOp::Shl { (high, low, IntOp::LShr) } else { (low, high, IntOp::Shl) };
        let count = match self.as_constant(count) {
            Some(count) => self.constant(ty, count % bits),
            None if bits.is_power_of_two() => self.and(count, bits - 1),
            None => self.int_op(IntOp::URem, count, self.constant(ty, bits)),
        };
        let entering = match self.as_constant(count) {
            Some(0) => return near,
            Some(count) => self.int_op(back, far, self.constant(ty, bits - count)),
            None if high == low && bits.is_power_of_two() => {
                self.int_op(back, far, self.and(self.negate(count), bits - 1))
            }
            // Two steps, since a shift by the whole width is undefined.
            None => {
                let rest = self.sub(self.constant(ty, bits - 1), count);
                self.int_op(back, self.int_op(back, far, self.constant(ty, 1)), rest)
            }
        };
        self.or(self.int_op(direction, near, count), entering)
    }
}
