//! Lets a small private array live in registers although a few of its accesses have an index that is not constant.
//!
//! Each of those becomes a choice among all the places that it may mean, and SROA then takes the array apart.

use trefoil_llvm::{Builder, GepOffset, IntPredicate, Opcode, Ordering, Value};

use super::runs::Runs;

const MAX_BYTES: u64 = 128;
/// An access to private memory takes about as long as this many choices.
const ACCESS_COST: u64 = 4;

struct Access {
    instruction: Value,
    offset: GepOffset,
}

/// Whether it changed any array.
pub fn choose_places(function: Value) -> bool {
    let is_small = |it: &Value| it.is_op(Opcode::Alloca) && function.module().size_of(it.allocated_type()) <= MAX_BYTES;
    let arrays: Vec<_> = function.instructions().filter(is_small).collect();
    let runs = if arrays.is_empty() { Runs::default() } else { Runs::of(function) };
    let mut changed = false;
    for array in arrays {
        let Some(mut accesses) = accesses(array) else { continue };
        let runs = |access: &Access| runs.get(access.instruction.block());
        let in_memory = accesses.iter().map(runs).sum::<f64>() * ACCESS_COST as f64;
        accesses.retain(|access| !access.offset.terms.is_empty());
        let in_registers: f64 = accesses.iter().map(|access| runs(access) * access.places(array).count() as f64).sum();
        if in_registers <= in_memory {
            // One access may be another's index, so none is replaced before all are expanded.
            let values: Vec<_> = accesses.iter().map(|access| access.expand(array)).collect();
            for (access, value) in accesses.iter().zip(values) {
                value.into_iter().for_each(|value| access.instruction.replace_uses_with(value));
                access.instruction.erase();
            }
            changed |= !accesses.is_empty();
        }
    }
    changed
}

/// `None` if the array is used in any other way than by plain loads and stores of numbers.
fn accesses(array: Value) -> Option<Vec<Access>> {
    let (mut found, mut pending) = (Vec::new(), vec![(array, GepOffset::default())]);
    while let Some((address, offset)) = pending.pop() {
        for operand in address.uses() {
            let user = operand.user;
            match user.opcode()? {
                Opcode::GetElementPtr if !user.ty().is_vector() => {
                    let step = array.module().gep_offset(user)?;
                    let (constant, terms) =
                        (offset.constant.wrapping_add(step.constant), [&offset.terms[..], &step.terms].concat());
                    pending.push((user, GepOffset { constant, terms }));
                }
                Opcode::Load | Opcode::Store if user.address_operand() == Some(operand.index) => {
                    let access = Access { instruction: user, offset: offset.clone() };
                    let is_plain = !user.is_volatile() && user.ordering() == Ordering::NotAtomic;
                    (is_plain && !access.data().ty().is_aggregate()).then(|| found.push(access))?;
                }
                _ => user.callee()?.intrinsic_name()?.starts_with("llvm.lifetime").then_some(())?,
            }
        }
    }
    Some(found)
}

impl Access {
    fn data(&self) -> Value {
        if self.instruction.is_op(Opcode::Store) { self.instruction.operand(0) } else { self.instruction }
    }

    /// The byte offsets that it may have within the array.
    fn places(&self, array: Value) -> impl Iterator<Item = u64> {
        let module = array.module();
        let (whole, own) = (module.size_of(array.allocated_type()), module.store_size_of(self.data().ty()));
        let step =
            1 << self.offset.terms.iter().map(|(_, stride)| stride.trailing_zeros()).fold(MAX_BYTES.ilog2(), u32::min);
        (self.offset.constant as u64 % step..(whole + 1).saturating_sub(own)).step_by(step as usize)
    }

    /// Returns what a load gives.
    fn expand(&self, array: Value) -> Option<Value> {
        let (builder, data) = (Builder::before(self.instruction), self.data());
        let word = |number: i64| builder.context().const_u32(number as u32);
        let offset = self.offset.terms.iter().fold(word(self.offset.constant), |sum, &(index, stride)| {
            builder.add(sum, builder.mul(builder.resize(index, sum.ty(), true), word(stride)))
        });
        let mut chosen = None;
        for place in self.places(array) {
            let address = builder.offset(array, builder.context().const_u64(place));
            let (is_meant, held) =
                (builder.icmp(IntPredicate::Eq, offset, word(place as i64)), builder.load(data.ty(), address, 1));
            if data == self.instruction {
                chosen = Some(chosen.map_or(held, |other| builder.select(is_meant, held, other)));
            } else {
                builder.store(builder.select(is_meant, data, held), address, 1);
            }
        }
        chosen
    }
}
