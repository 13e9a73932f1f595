//! Modules: their contents, data layout, linking and serialisation.

use std::fmt;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

use crate::raw::{array, c_string, take_buffer, take_message, walk};
use crate::{Context, Type, Value, shim};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Module(pub(crate) LLVMModuleRef);

impl Module {
    pub fn context(self) -> Context {
        Context(ffi!(LLVMGetModuleContext(self.0)))
    }

    pub fn set_target(self, triple: &str, layout: &str) {
        ffi!(LLVMSetTarget(self.0, c_string(triple).as_ptr()));
        ffi!(LLVMSetDataLayout(self.0, c_string(layout).as_ptr()));
    }

    /// Definitions and declarations. The current one may be erased.
    pub fn functions(self) -> impl Iterator<Item = Value> {
        walk(Value::new(ffi!(LLVMGetFirstFunction(self.0))), |item| Value::new(ffi!(LLVMGetNextFunction(item.0))))
    }

    /// Variables. The current one may be erased.
    pub fn globals(self) -> impl Iterator<Item = Value> {
        walk(Value::new(ffi!(LLVMGetFirstGlobal(self.0))), |item| Value::new(ffi!(LLVMGetNextGlobal(item.0))))
    }

    pub fn function(self, name: &str) -> Option<Value> {
        Value::new(ffi!(LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len())))
    }

    pub fn global(self, name: &str) -> Option<Value> {
        Value::new(ffi!(LLVMGetNamedGlobalWithLength(self.0, name.as_ptr().cast(), name.len())))
    }

    /// A new function. It gets another name if this one is taken.
    pub fn add_function(self, name: &str, ty: Type) -> Value {
        Value(ffi!(LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0)))
    }

    /// The function of this name, declared if there is none.
    pub fn declare(self, name: &str, ty: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    /// Declares an intrinsic, such as `llvm.fma`, for the types that it is overloaded on.
    pub fn intrinsic(self, name: &str, overloads: &[Type]) -> Value {
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "{name} is no intrinsic");
        Value(ffi!(LLVMGetIntrinsicDeclaration(self.0, id, array(overloads), overloads.len())))
    }

    pub fn add_global(self, name: &str, ty: Type, space: u32) -> Value {
        Value(ffi!(LLVMAddGlobalInAddressSpace(self.0, ty.0, c_string(name).as_ptr(), space)))
    }

    /// The distance between array elements of this type.
    pub fn size_of(self, ty: Type) -> u64 {
        ffi!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    /// The bytes that a store of this type writes.
    pub fn store_size_of(self, ty: Type) -> u64 {
        ffi!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    pub fn align_of(self, ty: Type) -> u32 {
        ffi!(LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    pub fn field_offset(self, structure: Type, index: u32) -> u64 {
        ffi!(LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), structure.0, index))
    }

    /// The bits of an integer or a pointer that are known to be zero, and those known to be one.
    pub fn known_bits(self, value: Value) -> (u64, u64) {
        let (mut zeros, mut ones) = (0, 0);
        ffi!(shim::trefoil_known_bits(self.0, value.0, &mut zeros, &mut ones));
        (zeros, ones)
    }

    /// What a load of `ty` at this byte offset into a constant gives.
    pub fn fold_load(self, constant: Value, ty: Type, offset: u64) -> Option<Value> {
        Value::new(ffi!(shim::trefoil_fold_load(self.0, constant.0, ty.0, offset)))
    }

    /// Moves `other` into this module and frees it, also on failure. Of its `linkonce`, `available_externally` and
    /// internal functions, only those that are needed move. Declarations that get a definition are replaced.
    pub fn link(self, other: Module) -> Result<(), String> {
        if ffi!(LLVMLinkModules2(self.0, other.0)) != 0 { Err(self.context().take_errors()) } else { Ok(()) }
    }

    pub fn verify(self) -> Result<(), String> {
        let mut message = null_mut();
        let failed = ffi!(LLVMVerifyModule(self.0, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let message = take_message(message);
        if failed != 0 { Err(message) } else { Ok(()) }
    }

    pub fn to_bitcode(self) -> Vec<u8> {
        take_buffer(ffi!(LLVMWriteBitcodeToMemoryBuffer(self.0)))
    }

    pub fn duplicate(self) -> Module {
        Module(ffi!(LLVMCloneModule(self.0)))
    }

    /// Frees the module before its context does.
    pub fn dispose(self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&take_message(ffi!(LLVMPrintModuleToString(self.0))))
    }
}
