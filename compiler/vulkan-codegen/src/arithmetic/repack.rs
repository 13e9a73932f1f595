//! Reinterprets a little-endian run of scalars as scalars of other types.

use rspirv::dr::Operand;
use rspirv::spirv::Op;

use crate::ir::{Builder, Ty, Value};

impl Builder {
    /// Between types of one width.
    pub fn bitcast(&self, x: Value, to: Ty) -> Value {
        match self.as_constant(x) {
            _ if x.ty == to => x,
            Some(bits) => self.constant(to, bits),
            None => self.op(Op::Bitcast, to, &[x]),
        }
    }

    pub fn to_bits(&self, x: Value) -> Value {
        self.bitcast(x, x.ty.to_int())
    }

    /// The value of type `ty` that starts at a bit of an integer.
    pub fn extract_field(&self, whole: Value, bit: Value, ty: Ty) -> Value {
        self.bitcast(self.resize(self.lshr(whole, self.resize(bit, whole.ty)), ty.to_int()), ty)
    }

    pub fn insert_field(&self, whole: Value, bit: Value, field: Value) -> Value {
        let place = |value| self.shl(self.resize(value, whole.ty), self.resize(bit, whole.ty));
        self.or(self.and(whole, self.not(place(self.all_ones(field.ty.to_int())))), place(self.to_bits(field)))
    }

    /// Reads values of the given types from the bits of `source`. Bits past its end are zero.
    pub fn repack(&self, source: &[Value], types: impl IntoIterator<Item = Ty>) -> Vec<Value> {
        let mut parts = Vec::with_capacity(source.len());
        let mut position = 0;
        for &value in source {
            if value.ty.is_wide() {
                let cut = |(limb, start): (Value, u32)| self.resize(limb, Ty::Int((value.bits() - start).min(64)));
                let limbs = self.limbs(value).into_iter().zip((0u32..).step_by(64));
                parts.extend(limbs.map(|limb| (position + limb.1, cut(limb))));
            } else {
                parts.push((position, value));
            }
            position += value.bits();
        }
        let mut start = 0;
        let mut read = |ty: Ty| {
            let first = parts.partition_point(|&(at, part)| at + part.bits() <= start);
            let end = parts.partition_point(|&(at, _)| at < start + ty.bits());
            let value = self.gather(&parts[first..end], start, ty);
            start += ty.bits();
            value
        };
        let read_any = |ty: Ty| match ty.is_wide() {
            true => {
                let widths = (0..ty.bits()).step_by(64).map(|start| (ty.bits() - start).min(64));
                self.join_limbs(ty, widths.map(|bits| self.resize(read(Ty::Int(bits)), Ty::I64)))
            }
            false => read(ty),
        };
        types.into_iter().map(read_any).collect()
    }

    /// The value at bit `start`, from the parts that overlap it, each with its position.
    fn gather(&self, parts: &[(u32, Value)], start: u32, ty: Ty) -> Value {
        let is_variable = |part| self.as_constant(part).is_none();
        if let Some(whole) = self.reunited(parts, start, ty) {
            return self.bitcast(whole, ty);
        }
        match *parts {
            [(at, part)] if at == start && part.bits() == ty.bits() => self.bitcast(part, ty),
            // Drivers keep a 64-bit value as two registers, and see through a bitcast better than through shifts.
            [(at, low), (_, high)]
                if at == start && [low.bits(), high.bits(), ty.bits()] == [32, 32, 64] && is_variable(low) =>
            {
                let pair = self.compose(&[self.to_bits(low), self.to_bits(high)]);
                Value { id: self.raw(Op::Bitcast, self.type_id(ty), vec![Operand::IdRef(pair)]), ty }
            }
            _ => {
                let placed = parts.iter().map(|&(at, part)| {
                    let kept = self.lshr(self.to_bits(part), u64::from(start.saturating_sub(at)));
                    self.shl(self.resize(kept, ty.to_int()), u64::from(at.saturating_sub(start)))
                });
                let bits = placed.reduce(|x, y| self.or(x, y)).unwrap_or_else(|| self.constant(ty.to_int(), 0));
                let value = self.bitcast(bits, ty);
                match *parts {
                    [(at, part)] if at <= start && start + ty.bits() <= at + part.bits() && is_variable(part) => {
                        self.slices.borrow_mut().insert(value, (part, start - at));
                    }
                    _ => {}
                }
                value
            }
        }
    }

    /// The value that the parts were cut from, if they are all of it and in order. A copy of narrow vectors thus stays
    /// a copy of words.
    fn reunited(&self, parts: &[(u32, Value)], start: u32, ty: Ty) -> Option<Value> {
        let slices = self.slices.borrow();
        let (whole, _) = *slices.get(&parts.first()?.1)?;
        let in_place = |&(at, part): &(u32, Value)| at >= start && slices.get(&part) == Some(&(whole, at - start));
        let bits: u32 = parts.iter().map(|(_, part)| part.bits()).sum();
        (bits == ty.bits() && whole.bits() == bits && parts.iter().all(in_place)).then_some(whole)
    }
}
