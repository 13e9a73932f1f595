//! Conversions between Rust's and the C API's strings and lists.

use std::ffi::{CStr, CString, c_char};

use llvm_sys::core::{LLVMDisposeMemoryBuffer, LLVMDisposeMessage, LLVMGetBufferSize, LLVMGetBufferStart};
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::prelude::LLVMMemoryBufferRef;

/// The name of every value that the builder makes.
pub(crate) const UNNAMED: *const c_char = c"".as_ptr();

/// The text up to its first NUL.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// Bytes that LLVM owns, from a call that returns a pointer and stores a length.
pub(crate) fn bytes<'a>(call: impl FnOnce(&mut usize) -> *const c_char) -> &'a [u8] {
    let mut length = 0;
    let data = call(&mut length);
    if data.is_null() { &[] } else { ffi!(std::slice::from_raw_parts(data.cast(), length)) }
}

pub(crate) fn text(call: impl FnOnce(&mut usize) -> *const c_char) -> String {
    String::from_utf8_lossy(bytes(call)).into_owned()
}

/// Copies and frees a string that LLVM allocated.
pub(crate) fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}

/// Copies and frees a buffer.
pub(crate) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let contents = bytes(|length| {
        *length = ffi!(LLVMGetBufferSize(buffer));
        ffi!(LLVMGetBufferStart(buffer))
    })
    .to_vec();
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    contents
}

/// Consumes an error, of which null is none.
pub(crate) fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    let message = ffi!(LLVMGetErrorMessage(error));
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeErrorMessage(message));
    Err(text)
}

/// A slice of `repr(transparent)` handles as the array that the C API reads.
pub(crate) fn array<Handle, Raw>(handles: &[Handle]) -> *mut Raw {
    handles.as_ptr().cast_mut().cast()
}

/// Walks one of LLVM's linked lists. It fetches each successor early, so the current item may be erased.
pub(crate) fn walk<T: Copy>(first: Option<T>, next: impl Fn(T) -> Option<T>) -> impl Iterator<Item = T> {
    std::iter::successors(first, move |&item| next(item))
}
