//! LLVM's passes and analyses, set up for a GPU.
//!
//! They know that address spaces do not overlap, that constant memory does not change, and that nothing else
//! reaches the memory behind a parameter with the [`DISTINCT`] attribute.

use std::ffi::{CStr, c_char, c_void};

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::prelude::*;

use crate::raw::{array, c_string};
use crate::{Block, Module, Value};

/// A string attribute of a pointer parameter: no other parameter points into the same memory.
pub const DISTINCT: &str = "trefoil-distinct";

/// Up to how many instructions a loop with a known trip count is unrolled.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Unrolling {
    pub plain: u32,
    /// For a loop that indexes local memory.
    pub local: u32,
    /// For a loop that indexes a private array, which can then live in registers.
    pub private_array: u32,
}

/// A block within a loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopBlock {
    pub block: Block,
    /// How often it runs for each call of its function, at most.
    pub runs: Option<u64>,
    pub leaves_loop: bool,
}

unsafe extern "C" {
    fn trefoil_run_passes(
        functions: *mut LLVMValueRef,
        count: usize,
        pipeline: *const c_char,
        unrolling: &Unrolling,
    ) -> LLVMErrorRef;
    fn trefoil_loop_blocks(
        function: LLVMValueRef,
        state: *mut c_void,
        report: extern "C" fn(*mut c_void, LLVMBasicBlockRef, u64, bool),
    );
}

impl Module {
    /// Runs function passes, named in the syntax of `opt -passes`, on each function.
    pub fn run_passes(self, pipeline: &str) -> Result<(), String> {
        run(&Vec::from_iter(self.functions().filter(|it| !it.is_declaration())), pipeline, Unrolling::default())
    }
}

fn run(functions: &[Value], pipeline: &str, unrolling: Unrolling) -> Result<(), String> {
    let error = ffi!(trefoil_run_passes(array(functions), functions.len(), c_string(pipeline).as_ptr(), &unrolling));
    if error.is_null() {
        return Ok(());
    }
    let message = ffi!(LLVMGetErrorMessage(error));
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeErrorMessage(message));
    Err(text)
}

impl Value {
    /// See [`Module::run_passes`].
    pub fn run_passes(self, pipeline: &str) -> Result<(), String> {
        self.run_passes_unrolling(pipeline, Unrolling::default())
    }

    pub fn run_passes_unrolling(self, pipeline: &str, unrolling: Unrolling) -> Result<(), String> {
        run(&[self], pipeline, unrolling)
    }

    /// Those of a function with a body.
    pub fn loop_blocks(self) -> Vec<LoopBlock> {
        extern "C" fn report(found: *mut c_void, block: LLVMBasicBlockRef, runs: u64, leaves_loop: bool) {
            let block = LoopBlock { block: Block(block), runs: (runs != 0).then_some(runs), leaves_loop };
            ffi!(&mut *found.cast::<Vec<LoopBlock>>()).push(block);
        }
        let mut found = Vec::new();
        if self.blocks().nth(1).is_some() {
            ffi!(trefoil_loop_blocks(self.0, (&raw mut found).cast(), report));
        }
        found
    }
}
