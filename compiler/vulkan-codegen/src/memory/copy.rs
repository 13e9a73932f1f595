//! `memcpy`, `memmove` and `memset`.

use super::access::{Access, MAX_PIECE, Memory, Pointer};
use crate::ir::{Ty, Value};

/// A longer run becomes a loop. A private array that only has constant indices can stay in registers.
const MAX_UNROLLED_BYTES: u64 = 256;
const MAX_UNROLLED_PIECES: u64 = 64;

/// A pointer, and how it is accessed.
pub type Side = (Pointer, Access);

/// Words, and then bytes.
fn types_of(bytes: u64) -> Vec<Ty> {
    [vec![Ty::I32; bytes as usize / 4], vec![Ty::I8; bytes as usize % 4]].concat()
}

impl Memory<'_> {
    /// With `may_overlap`, bytes are read before they are overwritten.
    pub fn copy(&self, to: Side, from: Side, length: Value, may_overlap: bool) {
        let b = self.b;
        let run = |backwards| {
            self.for_each_run(length, to.1.align.min(from.1.align), backwards, &|advance, bytes| {
                let (to, from) = (advance(to), advance(from));
                self.store(to.0, &self.load(from.0, &types_of(bytes), from.1), to.1);
            });
            Vec::new()
        };
        if !may_overlap || is_short(b.as_constant(length), to.1.align.min(from.1.align)) {
            run(false);
        } else {
            // Pointers into one private or local object agree in their upper halves, if they have any.
            let ty = if to.0.address.ty() == from.0.address.ty() { to.0.address.ty() } else { Ty::I32 };
            let [to, from] = [to, from].map(|side| b.resize(side.0.address.value(b), ty));
            b.choose(b.below(from, to), || run(true), || run(false));
        }
    }

    pub fn fill(&self, to: Side, byte: Value, length: Value) {
        let b = self.b;
        let word = b.mul(b.resize(byte, Ty::I32), 0x0101_0101);
        self.for_each_run(length, to.1.align, false, &|advance, bytes| {
            let values: Vec<_> = types_of(bytes).into_iter().map(|ty| b.resize(word, ty)).collect();
            let (pointer, access) = advance(to);
            self.store(pointer, &values, access);
        });
    }

    /// Cuts `length` bytes into runs. `action` gets a function that moves a side to the run, and the run's bytes.
    fn for_each_run(&self, length: Value, align: u32, backwards: bool, action: &Action<'_>) {
        let b = self.b;
        let known = b.as_constant(length);
        if let Some(bytes) = known.filter(|_| is_short(known, align)) {
            return if bytes > 0 {
                action(&|side| side, bytes)
            };
        }
        let length = if known.is_some_and(|bytes| bytes < 1 << 31) { b.resize(length, Ty::I32) } else { length };
        let chunk = u64::from(MAX_PIECE.min(4 * align));
        let chunks = b.lshr(length, u64::from(chunk.ilog2()));
        let moved = |(pointer, access): Side, index: Value, stride: u64| {
            let address = pointer.address.step(b, b.resize(index, pointer.address.ty()), stride as i64);
            (Pointer { address, ..pointer }, access.at(stride))
        };
        let repeat = |count: Value, body: &dyn Fn(Value)| {
            b.for_each_index(count, |index| body(if backwards { b.add(count, b.not(index)) } else { index }));
        };
        let body = || repeat(chunks, &|index| action(&|side| moved(side, index, chunk), chunk));
        let tail = || match known.map(|bytes| bytes % chunk) {
            Some(0) => {}
            Some(rest) => action(&|side| moved(side, chunks, chunk), rest),
            None => repeat(b.and(length, chunk - 1), &|index| {
                action(&|side| moved(moved(side, chunks, chunk), index, 1), 1)
            }),
        };
        let parts: [&dyn Fn(); 2] = if backwards { [&tail, &body] } else { [&body, &tail] };
        parts.into_iter().for_each(|part| part());
    }
}

type Action<'a> = dyn Fn(&dyn Fn(Side) -> Side, u64) + 'a;

fn is_short(bytes: Option<u64>, align: u32) -> bool {
    bytes.is_some_and(|bytes| bytes <= MAX_UNROLLED_BYTES.min(MAX_UNROLLED_PIECES * u64::from(align)))
}
