//! Making and reading constants.

use llvm_sys::core::*;

use crate::raw::{array, bytes};
use crate::{Context, Type, TypeKind, Value, ValueKind, shim};

impl Context {
    pub fn const_bool(self, value: bool) -> Value {
        self.int(1).const_int(value.into())
    }

    pub fn const_u32(self, value: u32) -> Value {
        self.int(32).const_int(value.into())
    }

    pub fn const_u64(self, value: u64) -> Value {
        self.int(64).const_int(value)
    }

    /// An array of `i8`, with no NUL added.
    pub fn const_bytes(self, bytes: &[u8]) -> Value {
        Value(ffi!(LLVMConstStringInContext2(self.0, bytes.as_ptr().cast(), bytes.len(), 1)))
    }
}

impl Type {
    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    pub fn all_ones(self) -> Value {
        Value(ffi!(LLVMConstAllOnes(self.0)))
    }

    pub fn undef(self) -> Value {
        Value(ffi!(LLVMGetUndef(self.0)))
    }

    pub fn poison(self) -> Value {
        Value(ffi!(LLVMGetPoison(self.0)))
    }

    /// An integer, or a vector with it in each lane. The value is truncated or zero-extended.
    pub fn const_int(self, value: u64) -> Value {
        self.const_bits(value.into())
    }

    /// A float, or a vector with it in each lane.
    pub fn const_float(self, value: f64) -> Value {
        Value(ffi!(LLVMConstReal(self.0, value)))
    }

    /// An integer or a float with these bits, or a vector with it in each lane.
    pub fn const_bits(self, bits: u128) -> Value {
        let words = [bits as u64, (bits >> 64) as u64];
        match self.kind() {
            TypeKind::Vector(element, lanes) => self.const_aggregate(&vec![element.const_bits(bits); lanes as usize]),
            TypeKind::Int(_) => Value(ffi!(LLVMConstIntOfArbitraryPrecision(self.0, 2, words.as_ptr()))),
            TypeKind::Float(_) => Value(ffi!(LLVMConstFPFromBits(self.0, words.as_ptr()))),
            _ => panic!("{self} is no number"),
        }
    }

    /// A vector, an array or a struct of constants.
    pub fn const_aggregate(self, elements: &[Value]) -> Value {
        let count = elements.len() as u32;
        Value(match self.kind() {
            TypeKind::Vector(..) => ffi!(LLVMConstVector(array(elements), count)),
            TypeKind::Array(element, _) => ffi!(LLVMConstArray2(element.0, array(elements), count.into())),
            TypeKind::Struct => ffi!(LLVMConstNamedStruct(self.0, array(elements), count)),
            _ => panic!("{self} has no elements"),
        })
    }
}

impl Value {
    /// Functions and variables are constants too.
    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.0)) != 0
    }

    /// Undef or poison.
    pub fn is_undef(self) -> bool {
        ffi!(LLVMIsUndef(self.0)) != 0
    }

    /// A constant whose bits are all zero.
    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.0)) != 0
    }

    /// 64 bits of a scalar integer or float constant, counted from the lowest.
    pub fn word(self, index: u32) -> u64 {
        ffi!(shim::trefoil_constant_word(self.0, index))
    }

    /// The low 128 bits of a scalar integer or float constant.
    pub fn as_bits(self) -> Option<u128> {
        let word = |index| u128::from(self.word(index));
        let is_number = self.is(ValueKind::Int) || self.is(ValueKind::Float);
        (is_number && !self.ty().is_vector()).then(|| word(0) | word(1) << 64)
    }

    /// A scalar integer constant of at most 64 bits, zero-extended.
    pub fn as_u64(self) -> Option<u64> {
        (self.is(ValueKind::Int) && self.ty().int_bits()? <= 64).then(|| ffi!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// A scalar integer constant of at most 64 bits, sign-extended.
    pub fn as_i64(self) -> Option<i64> {
        self.as_u64().map(|_| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// A scalar float constant.
    pub fn as_f64(self) -> Option<f64> {
        (self.is(ValueKind::Float) && !self.ty().is_vector()).then(|| ffi!(LLVMConstRealGetDouble(self.0, &mut 0)))
    }

    /// An element of a constant vector, array or struct, however that is stored.
    pub fn element(self, index: u32) -> Option<Value> {
        self.is_constant().then(|| Value::new(ffi!(LLVMGetAggregateElement(self.0, index)))).flatten()
    }

    /// The packed elements of a [`ValueKind::DataArray`] or a [`ValueKind::DataVector`].
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        (self.is(ValueKind::DataArray) || self.is(ValueKind::DataVector))
            .then(|| bytes(|length| ffi!(shim::trefoil_constant_data(self.0, length))).to_vec())
    }

    /// Turns the constant expressions and aggregates through which instructions use this constant into instructions.
    pub fn expand_constant_users(self) {
        ffi!(shim::trefoil_expand_constant_users(self.0));
    }

    /// Forgets the constant expressions over this constant that nothing uses.
    pub fn remove_dead_constant_users(self) {
        ffi!(shim::trefoil_remove_dead_constant_users(self.0));
    }
}
