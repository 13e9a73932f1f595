//! Finds accesses whose addresses lie a constant distance apart, and computes one address from the other.
//!
//! Programs index with 32-bit integers, so each access would otherwise widen, scale and add an index of its own. An
//! offset costs a device nothing, and lets later passes merge the accesses that are equal or adjacent.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{Block, Builder, GepFlags, Module, Opcode, Value, space};
use trefoil_protocol::{ArgFact, Input};

use super::entry::{Entry, Source};

/// How far an index is taken apart, and how far up the dominators a match is looked for.
const MAX_DEPTH: u32 = 8;
const MAX_BLOCKS: usize = 16;

/// How an integer is read when it is widened.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Sign {
    Signed,
    Unsigned,
}

/// An address as a base, multiples of values, and a constant. It relies on flags such as `nsw`, which hold since the
/// address of an access is never poison.
struct Sum<'a> {
    base: Value,
    /// Each value by its number and sign, with its factor.
    terms: Vec<(usize, Sign, i64)>,
    constant: i64,
    /// The sum holds modulo 2 to this power. In memory of under 2 GiB, 32 bits tell all distances.
    bits: u32,
    numbers: &'a mut FxHashMap<Value, usize>,
}

pub fn share(entry: &Entry) {
    let is_small = |source| match source {
        Source::Input(Input::Arg(index), _) => matches!(entry.fact(index), ArgFact::Buffer { small: true, .. }),
        _ => false,
    };
    let small: FxHashSet<_> = entry.parameters().filter(|&(source, _)| is_small(source)).map(|(_, it)| it).collect();
    let (mut numbers, mut kinds, mut first_in_block) =
        (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut accesses = Vec::new();
    for access in entry.function.instructions() {
        let Some(index) = access.address_operand() else { continue };
        let address = access.operand(index);
        let sum = Sum::of(entry.module(), address, &small, &mut numbers);
        if !sum.terms.is_empty() && address.ty().address_space() != Some(space::PRIVATE) {
            let count = kinds.len();
            let kind = *kinds.entry((sum.base, sum.terms)).or_insert(count);
            first_in_block.entry((kind, access.block())).or_insert((access, address, sum.constant));
            accesses.push((access, index, kind, sum.constant, 64 - sum.bits));
        }
    }

    let dominators: FxHashMap<Block, Block> = entry.function.dominators().into_iter().collect();
    for (access, index, kind, constant, spare_bits) in accesses {
        let blocks = std::iter::successors(Some(access.block()), |block| dominators.get(block).copied());
        let earliest = blocks.take(MAX_BLOCKS).filter_map(|block| first_in_block.get(&(kind, block))).last();
        if let Some(&(_, address, start)) = earliest.filter(|(first, ..)| *first != access) {
            let (builder, context) = (Builder::before(access), access.context());
            let distance = context.const_u64((constant.wrapping_sub(start) << spare_bits >> spare_bits) as u64);
            access.set_operand(index, builder.gep(context.int(8), address, &[distance], GepFlags::empty()));
        }
    }
}

impl<'a> Sum<'a> {
    fn of(module: Module, address: Value, small: &FxHashSet<Value>, numbers: &'a mut FxHashMap<Value, usize>) -> Self {
        let (mut base, mut offsets) = (address, Vec::new());
        while let Some(offset) = base.is_op(Opcode::GetElementPtr).then(|| module.gep_offset(base)).flatten() {
            offsets.push(offset);
            base = base.operand(0);
        }
        let bits = if small.contains(&base) || base.ty().address_space() == Some(space::LOCAL) { 32 } else { 64 };
        let mut sum = Self { base, terms: Vec::new(), constant: 0, bits, numbers };
        for offset in offsets {
            sum.constant = sum.constant.wrapping_add(offset.constant);
            offset.terms.into_iter().for_each(|(index, size)| sum.add(index, Sign::Signed, size, MAX_DEPTH));
        }
        sum.terms.sort_unstable();
        sum
    }

    fn add(&mut self, value: Value, sign: Sign, factor: i64, depth: u32) {
        let wraps_harmlessly = value.ty().int_bits().is_some_and(|bits| bits >= self.bits);
        let sign = if wraps_harmlessly { Sign::Signed } else { sign };
        let (read, has_no_wrap): (fn(Value) -> Option<i64>, _) = match sign {
            Sign::Signed => (Value::as_i64, value.has_no_signed_wrap()),
            Sign::Unsigned => (|value| value.as_u64().map(|bits| bits as i64), value.has_no_unsigned_wrap()),
        };
        if let Some(constant) = read(value) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let right = || read(value.operand(1));
        // Each operand by its index, with its sign and factor.
        let parts = match value.opcode().filter(|_| depth > 0 && value.is_instruction()) {
            Some(Opcode::SExt) if sign == Sign::Signed => vec![(0, Sign::Signed, 1)],
            Some(Opcode::ZExt) if value.is_non_negative_zext() => vec![(0, Sign::Signed, 1)],
            Some(Opcode::ZExt) => vec![(0, Sign::Unsigned, 1)],
            Some(Opcode::Or) if value.is_disjoint_or() => vec![(0, sign, 1), (1, sign, 1)],
            _ if !wraps_harmlessly && !has_no_wrap => Vec::new(),
            Some(Opcode::Trunc) => vec![(0, sign, 1)],
            Some(Opcode::Add) => vec![(0, sign, 1), (1, sign, 1)],
            Some(Opcode::Sub) => vec![(0, sign, 1), (1, sign, -1)],
            Some(Opcode::Mul) => Vec::from_iter(right().map(|scale| (0, sign, scale))),
            Some(Opcode::Shl) => Vec::from_iter(right().filter(|by| (0..63).contains(by)).map(|by| (0, sign, 1 << by))),
            _ => Vec::new(),
        };
        for &(operand, sign, scale) in &parts {
            self.add(value.operand(operand), sign, factor.wrapping_mul(scale), depth - 1);
        }
        if parts.is_empty() {
            let count = self.numbers.len();
            self.terms.push((*self.numbers.entry(value).or_insert(count), sign, factor));
        }
    }
}
