//! Types.

use std::ffi::CStr;
use std::fmt;
use std::ptr::null_mut;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::Context;
use crate::raw::{array, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(crate) LLVMTypeRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    /// With its width in bits.
    Int(u32),
    /// With its width in bits: 16, 32 or 64.
    Float(u32),
    /// With its address space.
    Pointer(u32),
    Vector(Type, u32),
    Array(Type, u64),
    Struct,
    Function,
    /// A target extension type: an image, a sampler or an event as clang makes it.
    Target,
    Other,
}

impl Context {
    pub fn void(self) -> Type {
        Type(ffi!(LLVMVoidTypeInContext(self.0)))
    }

    pub fn int(self, bits: u32) -> Type {
        Type(ffi!(LLVMIntTypeInContext(self.0, bits)))
    }

    pub fn float(self, bits: u32) -> Type {
        Type(match bits {
            16 => ffi!(LLVMHalfTypeInContext(self.0)),
            32 => ffi!(LLVMFloatTypeInContext(self.0)),
            64 => ffi!(LLVMDoubleTypeInContext(self.0)),
            _ => panic!("no float has {bits} bits"),
        })
    }

    pub fn pointer(self, space: u32) -> Type {
        Type(ffi!(LLVMPointerTypeInContext(self.0, space)))
    }

    pub fn structure(self, fields: &[Type], packed: bool) -> Type {
        Type(ffi!(LLVMStructTypeInContext(self.0, array(fields), fields.len() as u32, packed.into())))
    }
}

impl Type {
    pub fn context(self) -> Context {
        Context(ffi!(LLVMGetTypeContext(self.0)))
    }

    pub fn kind(self) -> TypeKind {
        let element = || Type(ffi!(LLVMGetElementType(self.0)));
        match ffi!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Int(ffi!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => TypeKind::Float(16),
            LLVMFloatTypeKind => TypeKind::Float(32),
            LLVMDoubleTypeKind => TypeKind::Float(64),
            LLVMPointerTypeKind => TypeKind::Pointer(ffi!(LLVMGetPointerAddressSpace(self.0))),
            LLVMVectorTypeKind => TypeKind::Vector(element(), ffi!(LLVMGetVectorSize(self.0))),
            LLVMArrayTypeKind => TypeKind::Array(element(), ffi!(LLVMGetArrayLength2(self.0))),
            LLVMStructTypeKind => TypeKind::Struct,
            LLVMFunctionTypeKind => TypeKind::Function,
            LLVMTargetExtTypeKind => TypeKind::Target,
            _ => TypeKind::Other,
        }
    }

    pub fn vector(self, lanes: u32) -> Type {
        Type(ffi!(LLVMVectorType(self.0, lanes)))
    }

    pub fn array(self, length: u64) -> Type {
        Type(ffi!(LLVMArrayType2(self.0, length)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, params: &[Type]) -> Type {
        Type(ffi!(LLVMFunctionType(self.0, array(params), params.len() as u32, 0)))
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self) -> Type {
        if let TypeKind::Vector(element, _) = self.kind() { element } else { self }
    }

    /// A vector's length, or else 1.
    pub fn lanes(self) -> u32 {
        if let TypeKind::Vector(_, lanes) = self.kind() { lanes } else { 1 }
    }

    /// The same shape, scalar or vector, of another element.
    pub fn with_scalar(self, scalar: Type) -> Type {
        if let TypeKind::Vector(_, lanes) = self.kind() { scalar.vector(lanes) } else { scalar }
    }

    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::Void
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector(..))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Array(..) | TypeKind::Struct)
    }

    pub fn is_sized(self) -> bool {
        ffi!(LLVMTypeIsSized(self.0)) != 0
    }

    /// `None` unless this is a scalar integer.
    pub fn int_bits(self) -> Option<u32> {
        if let TypeKind::Int(bits) = self.kind() { Some(bits) } else { None }
    }

    /// `None` unless this is a scalar float.
    pub fn float_bits(self) -> Option<u32> {
        if let TypeKind::Float(bits) = self.kind() { Some(bits) } else { None }
    }

    /// `None` unless this is a scalar pointer.
    pub fn address_space(self) -> Option<u32> {
        if let TypeKind::Pointer(space) = self.kind() { Some(space) } else { None }
    }

    /// A struct's.
    pub fn fields(self) -> Vec<Type> {
        let count = ffi!(LLVMCountStructElementTypes(self.0));
        (0..count).map(|index| Type(ffi!(LLVMStructGetTypeAtIndex(self.0, index)))).collect()
    }

    /// A struct's.
    pub fn is_packed(self) -> bool {
        ffi!(LLVMIsPackedStruct(self.0)) != 0
    }

    /// A function type's.
    pub fn return_type(self) -> Type {
        Type(ffi!(LLVMGetReturnType(self.0)))
    }

    /// A function type's.
    pub fn params(self) -> Vec<Type> {
        let mut params = vec![null_mut(); ffi!(LLVMCountParamTypes(self.0)) as usize];
        ffi!(LLVMGetParamTypes(self.0, params.as_mut_ptr()));
        params.into_iter().map(Type).collect()
    }

    /// A function type's.
    pub fn is_variadic(self) -> bool {
        ffi!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    /// A target type's, such as `spirv.Image`.
    pub fn target_name(self) -> String {
        ffi!(CStr::from_ptr(LLVMGetTargetExtTypeName(self.0))).to_string_lossy().into_owned()
    }

    /// A target type's.
    pub fn target_integers(self) -> Vec<u32> {
        let count = ffi!(LLVMGetTargetExtTypeNumIntParams(self.0));
        (0..count).map(|index| ffi!(LLVMGetTargetExtTypeIntParam(self.0, index))).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&take_message(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
