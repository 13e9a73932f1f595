//! Addresses. Private and local ones have 32 bits; a generic one is a global one, or one of those under a tag.

use trefoil_llvm::space;

use crate::ir::{Builder, Ty, Value};

/// The top two bits of a generic pointer. Both 0 and 3 mean global memory, since devices do hand out high addresses.
const PRIVATE_TAG: u64 = 1;
const LOCAL_TAG: u64 = 2;
const TAG_SHIFT: u64 = 62;

/// `(variable << shift) + constant`. Kept apart, the parts give an array's index without a division, and constant
/// offsets that a driver can put in its load instructions.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    variable: Value,
    shift: u32,
    constant: i64,
}

impl Address {
    pub fn new(b: &Builder, value: Value) -> Self {
        match b.as_constant(value) {
            Some(bits) => Self { variable: b.constant(value.ty, 0), shift: 30, constant: bits as i64 },
            None => Self { variable: value, shift: 0, constant: 0 },
        }
    }

    pub fn ty(self) -> Ty {
        self.variable.ty
    }

    pub fn offset(self, bytes: i64) -> Self {
        Self { constant: self.constant.wrapping_add(bytes), ..self }
    }

    /// `index` has the address's type.
    pub fn step(self, b: &Builder, index: Value, stride: i64) -> Self {
        if let Some(known) = b.as_constant(b.sign_resize(index, Ty::I64)) {
            return self.offset(stride.wrapping_mul(known as i64));
        }
        let shift = self.shift.min(stride.trailing_zeros());
        let variable =
            b.add(b.shl(self.variable, u64::from(self.shift - shift)), b.mul(index, (stride >> shift) as u64));
        Self { variable, shift, ..self }
    }

    /// Takes this 32-bit address as a distance from a device address.
    pub fn counted_from(self, b: &Builder, base: Value) -> Self {
        Self::new(b, b.add(base, b.resize(self.value(b), Ty::I64)))
    }

    pub fn value(self, b: &Builder) -> Value {
        b.add(b.shl(self.variable, u64::from(self.shift)), self.constant as u64)
    }

    /// What the parts show of it.
    pub fn alignment(self) -> u32 {
        1 << self.shift.min(self.constant.trailing_zeros())
    }

    /// Whether the address may lie in the element of this size that starts at `start`.
    pub fn may_be_in(self, start: u32, element: u32) -> bool {
        (self.constant - i64::from(start)).rem_euclid(1 << self.shift) < i64::from(element)
    }

    /// The address divided by a power of two.
    pub fn index(self, b: &Builder, element: u32) -> Value {
        let bits = element.ilog2();
        let whole = match self.shift.checked_sub(bits) {
            Some(excess) => b.shl(self.variable, u64::from(excess)),
            None => b.ashr(Self { constant: self.constant & i64::from(element - 1), ..self }.value(b), u64::from(bits)),
        };
        b.add(whole, (self.constant >> bits) as u64)
    }

    /// How many bits into its element the address is.
    pub fn bit_in(self, b: &Builder, element: u32) -> Value {
        let low =
            if self.shift >= element.ilog2() { b.u32(self.constant as u32) } else { b.resize(self.value(b), Ty::I32) };
        b.shl(b.and(low, u64::from(element - 1)), 3)
    }
}

/// NULL stays NULL.
pub fn to_generic(b: &Builder, pointer: Value, from: u32) -> Value {
    let tag = match from {
        space::PRIVATE => PRIVATE_TAG,
        space::LOCAL => LOCAL_TAG,
        _ => return pointer,
    };
    let high = b.select(b.differs(pointer, 0), b.u32((tag << (TAG_SHIFT - 32)) as u32), 0);
    b.repack(&[pointer, high], [Ty::I64])[0]
}

/// Whether a generic pointer is into private or into local memory.
pub(super) fn points_into(b: &Builder, pointer: Value, space: u32) -> Value {
    b.equal(b.resize(b.lshr(pointer, TAG_SHIFT), Ty::I32), if space == space::LOCAL { LOCAL_TAG } else { PRIVATE_TAG })
}

pub fn space_of(b: &Builder, pointer: Value) -> Value {
    [space::PRIVATE, space::LOCAL].into_iter().fold(b.u32(space::GLOBAL), |otherwise, space| {
        b.select(points_into(b, pointer, space), b.u32(space), otherwise)
    })
}
