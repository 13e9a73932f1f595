//! Finds accesses whose addresses lie a constant distance apart, and computes one address from the other.
//!
//! Programs index with 32-bit integers, so each access would otherwise widen, scale and add an index of its own. An
//! offset costs a device nothing, and lets later passes merge the accesses that are equal or adjacent.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Block, Builder, GepFlags, Opcode, Value, space};

/// How far an index is taken apart, and how far up the dominators a match is looked for.
const MAX_DEPTH: u32 = 8;
const MAX_BLOCKS: usize = 16;

/// How an integer is read when it is widened.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sign {
    Signed,
    Unsigned,
}

/// A number of bytes, modulo 2^64. It holds where the address is not poison, as that of an access never is.
#[derive(Default)]
struct Sum {
    /// Each value by its number and sign, with its factor.
    terms: Vec<(usize, Sign, i64)>,
    constant: i64,
}

/// Gives values numbers, by which terms are sorted.
#[derive(Default)]
struct Numbers(FxHashMap<Value, usize>);

pub fn share(function: Value) {
    let dominators: FxHashMap<Block, Block> = function.dominators().into_iter().collect();
    let (mut numbers, mut kinds) = (Numbers::default(), FxHashMap::default());
    let mut first_in_block = FxHashMap::default();
    let mut accesses = Vec::new();
    for access in function.instructions() {
        let Some(index) = access.address_operand() else { continue };
        let address = access.operand(index);
        if address.ty().address_space() == Some(space::PRIVATE) {
            continue;
        }
        let (base, sum) = numbers.take_apart(address);
        if !sum.terms.is_empty() {
            let count = kinds.len();
            let kind = *kinds.entry((base, sum.terms)).or_insert(count);
            first_in_block.entry((kind, access.block())).or_insert((access, address, sum.constant));
            accesses.push((access, index, kind, sum.constant));
        }
    }
    for (access, index, kind, constant) in accesses {
        let blocks = std::iter::successors(Some(access.block()), |block| dominators.get(block).copied());
        let earliest = blocks.take(MAX_BLOCKS).filter_map(|block| first_in_block.get(&(kind, block))).last();
        if let Some(&(_, address, start)) = earliest.filter(|(first, ..)| *first != access) {
            let context = access.context();
            let distance = context.const_u64(constant.wrapping_sub(start) as u64);
            access.set_operand(index, Builder::before(access).gep(context.int(8), address, &[distance], GepFlags::empty()));
        }
    }
}

impl Numbers {
    fn take_apart(&mut self, mut address: Value) -> (Value, Sum) {
        let (module, mut sum) = (address.is_instruction().then(|| address.module()), Sum::default());
        while let Some(offset) = module.filter(|_| address.is_op(Opcode::GetElementPtr)).and_then(|it| it.gep_offset(address)) {
            sum.constant = sum.constant.wrapping_add(offset.constant);
            offset.terms.into_iter().for_each(|(index, size)| self.add(&mut sum, index, Sign::Signed, size, MAX_DEPTH));
            address = address.operand(0);
        }
        sum.terms.sort_unstable_by_key(|&(number, sign, _)| (number, sign == Sign::Signed));
        (address, sum)
    }

    fn add(&mut self, sum: &mut Sum, value: Value, sign: Sign, factor: i64, depth: u32) {
        let constant = |value: Value| if sign == Sign::Signed { value.as_i64() } else { value.as_u64().map(|bits| bits as i64) };
        if let Some(constant) = constant(value) {
            return sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor));
        }
        let bits = value.ty().int_bits().unwrap_or(0);
        let is_exact = match sign {
            _ if bits == 64 => true,
            Sign::Signed => value.has_no_signed_wrap(),
            Sign::Unsigned => value.has_no_unsigned_wrap(),
        };
        let right = || constant(value.operand(1));
        let parts = match value.opcode().filter(|_| depth > 0 && bits <= 64 && value.is_instruction()) {
            Some(Opcode::SExt) if sign == Sign::Signed || bits == 64 => vec![(0, Sign::Signed, 1)],
            Some(Opcode::ZExt) if value.is_non_negative_zext() => vec![(0, Sign::Signed, 1)],
            Some(Opcode::ZExt) => vec![(0, Sign::Unsigned, 1)],
            Some(Opcode::Or) if value.is_disjoint_or() => vec![(0, sign, 1), (1, sign, 1)],
            _ if !is_exact => Vec::new(),
            Some(Opcode::Add) => vec![(0, sign, 1), (1, sign, 1)],
            Some(Opcode::Sub) => vec![(0, sign, 1), (1, sign, -1)],
            Some(Opcode::Mul) => Vec::from_iter(right().map(|scale| (0, sign, scale))),
            Some(Opcode::Shl) => Vec::from_iter(right().filter(|by| (0..63).contains(by)).map(|by| (0, sign, 1 << by))),
            _ => Vec::new(),
        };
        for &(operand, sign, scale) in &parts {
            self.add(sum, value.operand(operand), sign, factor.wrapping_mul(scale), depth - 1);
        }
        if parts.is_empty() {
            let count = self.0.len();
            sum.terms.push((*self.0.entry(value).or_insert(count), sign, factor));
        }
    }
}
