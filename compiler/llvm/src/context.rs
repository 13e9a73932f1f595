//! The context, which owns all IR, and the ways to read a module into it.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::null_mut;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::*;

use crate::raw::{UNNAMED, c_string, take_message};
use crate::{Module, SPIR_LAYOUT, SPIR_TRIPLE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(pub(crate) LLVMContextRef);

/// Dropping it frees every module, type and value that was made in it.
pub struct OwnedContext {
    context: Context,
    /// LLVM's error messages since the last failure. Left to itself, LLVM would print them and exit.
    _errors: Box<RefCell<String>>,
}

extern "C" fn record_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    if ffi!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
        let mut errors = ffi!(&*errors.cast::<RefCell<String>>()).borrow_mut();
        if !errors.is_empty() {
            errors.push('\n');
        }
        errors.push_str(&take_message(ffi!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl OwnedContext {
    pub fn new() -> Self {
        let context = ffi!(LLVMContextCreate());
        let errors = Box::<RefCell<String>>::default();
        ffi!(LLVMContextSetDiagnosticHandler(context, Some(record_error), (&raw const *errors).cast_mut().cast()));
        Self { context: Context(context), _errors: errors }
    }
}

impl Default for OwnedContext {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for OwnedContext {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Drop for OwnedContext {
    fn drop(&mut self) {
        ffi!(LLVMContextDispose(self.context.0));
    }
}

fn copy_to_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), UNNAMED))
}

impl Context {
    /// An empty spir64 module.
    pub fn new_module(self, name: &str) -> Module {
        let module = Module(ffi!(LLVMModuleCreateWithNameInContext(c_string(name).as_ptr(), self.0)));
        module.set_target(SPIR_TRIPLE, SPIR_LAYOUT);
        module
    }

    pub fn parse_text(self, text: &str) -> Result<Module, String> {
        let buffer = copy_to_buffer(text.as_bytes());
        let (mut module, mut message) = (null_mut(), null_mut());
        let failed = ffi!(LLVMParseIRInContext2(self.0, buffer, &mut module, &mut message)) != 0;
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        if failed { Err(take_message(message)) } else { Ok(Module(module)) }
    }

    pub fn parse_bitcode(self, bytes: &[u8]) -> Result<Module, String> {
        let buffer = copy_to_buffer(bytes);
        let mut module = null_mut();
        let failed = ffi!(LLVMParseBitcodeInContext2(self.0, buffer, &mut module)) != 0;
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        if failed { Err(self.take_errors()) } else { Ok(Module(module)) }
    }

    /// Reads a function's body only when it is linked or [materialised](crate::Value::materialize).
    pub fn lazy_bitcode(self, bytes: &[u8]) -> Result<Module, String> {
        self.lazy_module(copy_to_buffer(bytes))
    }

    /// [`Self::lazy_bitcode`] without a copy.
    pub fn lazy_static_bitcode(self, bytes: &'static [u8]) -> Result<Module, String> {
        self.lazy_module(ffi!(LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), UNNAMED, 0)))
    }

    fn lazy_module(self, buffer: LLVMMemoryBufferRef) -> Result<Module, String> {
        let mut module = null_mut();
        if ffi!(LLVMGetBitcodeModuleInContext2(self.0, buffer, &mut module)) != 0 {
            ffi!(LLVMDisposeMemoryBuffer(buffer));
            return Err(self.take_errors());
        }
        Ok(Module(module))
    }

    /// Saves the time that naming instructions and blocks takes. IR text cannot be parsed while this is on.
    pub fn discard_value_names(self, discard: bool) {
        ffi!(LLVMContextSetDiscardValueNames(self.0, discard.into()));
    }

    pub(crate) fn take_errors(self) -> String {
        ffi!(&*LLVMContextGetDiagnosticContext(self.0).cast::<RefCell<String>>()).take()
    }

    pub(crate) fn sync_scope(self, name: &str) -> u32 {
        ffi!(LLVMGetSyncScopeID(self.0, name.as_ptr().cast(), name.len()))
    }
}
