//! Clang's frontend, over files that the caller provides.

use std::ffi::{CString, OsStr, OsString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;

use llvm_sys::prelude::*;

use crate::{Context, Module};

/// The types and macros that clang's built-in declarations of OpenCL C rely on.
pub const BASE_HEADER: &[u8] = include_bytes!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"));

/// All that clang can read.
pub trait Files {
    /// `None` if there is no such file.
    fn read(&mut self, path: &Path) -> Option<File<'_>>;
}

pub struct File<'a> {
    pub bytes: &'a [u8],
    /// Equal for two paths to one file, which `#pragma once` needs to know.
    pub identity: u64,
}

pub struct Compilation {
    pub module: Option<Module>,
    pub log: String,
    /// The source expanded `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
    pub reads_clock: bool,
}

#[repr(C)]
struct Contents(*const u8, usize, u64);

#[repr(C)]
struct Host {
    state: *mut c_void,
    read: extern "C" fn(*mut c_void, *const u8, usize, *mut Contents) -> bool,
    log: extern "C" fn(*mut c_void, *const u8, usize),
    reads_clock: bool,
}

struct State<'a> {
    files: &'a mut dyn Files,
    log: String,
}

unsafe extern "C" {
    fn trefoil_compile(
        context: LLVMContextRef,
        args: *const *const c_char,
        count: usize,
        host: &mut Host,
    ) -> LLVMModuleRef;
}

extern "C" fn read(state: *mut c_void, path: *const u8, length: usize, contents: *mut Contents) -> bool {
    let (state, path) = ffi!((&mut *state.cast::<State>(), slice::from_raw_parts(path, length)));
    let Some(file) = state.files.read(Path::new(OsStr::from_bytes(path))) else { return false };
    ffi!(contents.write(Contents(file.bytes.as_ptr(), file.bytes.len(), file.identity)));
    true
}

extern "C" fn log(state: *mut c_void, text: *const u8, length: usize) {
    let (state, text) = ffi!((&mut *state.cast::<State>(), slice::from_raw_parts(text, length)));
    state.log += &String::from_utf8_lossy(text);
}

/// Runs `clang -cc1` with these arguments, up to unoptimised IR.
pub fn compile(context: Context, arguments: &[OsString], files: &mut dyn Files) -> Compilation {
    let arguments: Vec<_> = arguments.iter().map(|it| CString::new(it.as_bytes()).unwrap_or_default()).collect();
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut state = State { files, log: String::new() };
    let mut host = Host { state: (&raw mut state).cast(), read, log, reads_clock: false };
    let module = ffi!(trefoil_compile(context.0, pointers.as_ptr(), pointers.len(), &mut host));
    Compilation { module: (!module.is_null()).then_some(Module(module)), log: state.log, reads_clock: host.reads_clock }
}
