//! Attributes of functions, calls and their parameters.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::raw::text;
use crate::{Context, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute(LLVMAttributeRef);

/// Where on a function or a call an attribute sits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Function,
    Return,
    Param(u32),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Self::Return => llvm_sys::LLVMAttributeReturnIndex,
            Self::Param(index) => index + 1,
        }
    }
}

/// The id of one of LLVM's own attributes. Any other name is a string attribute's.
fn kind(name: &str) -> Option<u32> {
    Some(ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))).filter(|&kind| kind != 0)
}

impl Context {
    /// One of LLVM's own, such as `convergent` with 0, `align` with 16, or `memory` with 0 for `memory(none)`.
    pub fn attribute(self, name: &str, value: u64) -> Attribute {
        Attribute(ffi!(LLVMCreateEnumAttribute(self.0, kind(name).expect("an attribute of LLVM's"), value)))
    }

    /// One of LLVM's own that names a type, such as `byval`.
    pub fn type_attribute(self, name: &str, ty: Type) -> Attribute {
        Attribute(ffi!(LLVMCreateTypeAttribute(self.0, kind(name).expect("an attribute of LLVM's"), ty.0)))
    }

    pub fn string_attribute(self, key: &str, value: &str) -> Attribute {
        let (key_length, length) = (key.len() as u32, value.len() as u32);
        Attribute(ffi!(LLVMCreateStringAttribute(
            self.0,
            key.as_ptr().cast(),
            key_length,
            value.as_ptr().cast(),
            length
        )))
    }

    /// An integer of at most 64 bits is in `start..end`.
    pub fn range_attribute(self, bits: u32, start: u64, end: u64) -> Attribute {
        assert!(bits <= 64);
        let kind = kind("range").expect("an attribute of LLVM's");
        Attribute(ffi!(LLVMCreateConstantRangeAttribute(self.0, kind, bits, &start, &end)))
    }
}

impl Attribute {
    /// That of `align` and its like.
    pub fn integer(self) -> u64 {
        ffi!(LLVMGetEnumAttributeValue(self.0))
    }

    /// That of `byval` or `sret`.
    pub fn ty(self) -> Type {
        Type(ffi!(LLVMGetTypeAttributeValue(self.0)))
    }

    /// That of a string attribute.
    pub fn string(self) -> String {
        text(|length| {
            let mut count = 0;
            let data = ffi!(LLVMGetStringAttributeValue(self.0, &mut count));
            *length = count as usize;
            data
        })
    }
}

/// Functions and calls.
impl Value {
    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let (index, key, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        let raw = match (kind(name), self.is_instruction()) {
            (Some(kind), true) => ffi!(LLVMGetCallSiteEnumAttribute(self.0, index, kind)),
            (Some(kind), false) => ffi!(LLVMGetEnumAttributeAtIndex(self.0, index, kind)),
            (None, true) => ffi!(LLVMGetCallSiteStringAttribute(self.0, index, key, length)),
            (None, false) => ffi!(LLVMGetStringAttributeAtIndex(self.0, index, key, length)),
        };
        (!raw.is_null()).then_some(Attribute(raw))
    }

    pub fn add_attribute(self, place: Place, attribute: Attribute) {
        match self.is_instruction() {
            true => ffi!(LLVMAddCallSiteAttribute(self.0, place.index(), attribute.0)),
            false => ffi!(LLVMAddAttributeAtIndex(self.0, place.index(), attribute.0)),
        }
    }

    /// Adds function attributes whose value is 0, such as `nounwind`, or `memory` for `memory(none)`.
    pub fn add_function_attributes(self, names: &[&str]) {
        for name in names {
            self.add_attribute(Place::Function, self.context().attribute(name, 0));
        }
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        let (index, key, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        match (kind(name), self.is_instruction()) {
            (Some(kind), true) => ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, index, kind)),
            (Some(kind), false) => ffi!(LLVMRemoveEnumAttributeAtIndex(self.0, index, kind)),
            (None, true) => ffi!(LLVMRemoveCallSiteStringAttribute(self.0, index, key, length)),
            (None, false) => ffi!(LLVMRemoveStringAttributeAtIndex(self.0, index, key, length)),
        }
    }
}
