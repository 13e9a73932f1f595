//! LLVM's passes and analyses, set up for a GPU.
//!
//! They know that address spaces do not overlap, that constant memory does not change, and that nothing else
//! reaches the memory behind a parameter with the [`DISTINCT`] attribute.

use std::ffi::{c_char, c_void};

use llvm_sys::error::LLVMErrorRef;
use llvm_sys::prelude::*;

use crate::raw::{array, c_string, check};
use crate::{Block, Module, Value};

/// A string attribute of a pointer parameter: no other parameter points into the same memory.
pub const DISTINCT: &str = "trefoil-distinct";

/// What the passes are told of the device.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Tuning {
    /// Up to how many instructions a loop with a known trip count is unrolled.
    pub unroll: u32,
    /// The same for a loop that indexes local memory.
    pub unroll_local: u32,
    /// The same for a loop that indexes a private array, which can then live in registers.
    pub unroll_private: u32,
    /// Up to how many instructions the body of any other loop is repeated.
    pub unroll_partly: u32,
    /// As how many instructions an access to shared memory, and a barrier, count towards those limits.
    pub access_size: u32,
    pub barrier_size: u32,
    /// A bit for each address space in which neighbouring accesses are merged.
    pub wide_spaces: u32,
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
        tuning: &Tuning,
    ) -> LLVMErrorRef;
    fn trefoil_dominators(
        function: LLVMValueRef,
        post: bool,
        state: *mut c_void,
        report: extern "C" fn(*mut c_void, LLVMBasicBlockRef, LLVMBasicBlockRef),
    );
    fn trefoil_loop_blocks(
        function: LLVMValueRef,
        state: *mut c_void,
        report: extern "C" fn(*mut c_void, LLVMBasicBlockRef, u64, bool),
    );
}

impl Module {
    /// Runs function passes, named in the syntax of `opt -passes`, on each function.
    pub fn run_passes(self, pipeline: &str) -> Result<(), String> {
        run(&Vec::from_iter(self.functions().filter(|it| !it.is_declaration())), pipeline, Tuning::default())
    }
}

fn run(functions: &[Value], pipeline: &str, tuning: Tuning) -> Result<(), String> {
    check(ffi!(trefoil_run_passes(array(functions), functions.len(), c_string(pipeline).as_ptr(), &tuning)))
}

impl Value {
    /// See [`Module::run_passes`].
    pub fn run_passes(self, pipeline: &str) -> Result<(), String> {
        self.run_tuned_passes(pipeline, Tuning::default())
    }

    pub fn run_tuned_passes(self, pipeline: &str, tuning: Tuning) -> Result<(), String> {
        run(&[self], pipeline, tuning)
    }

    /// Each block that has an immediate dominator, with that one.
    pub fn dominators(self) -> Vec<(Block, Block)> {
        self.tree(false)
    }

    /// Each block that has an immediate post-dominator, with that one.
    pub fn post_dominators(self) -> Vec<(Block, Block)> {
        self.tree(true)
    }

    fn tree(self, post: bool) -> Vec<(Block, Block)> {
        extern "C" fn report(found: *mut c_void, block: LLVMBasicBlockRef, parent: LLVMBasicBlockRef) {
            ffi!(&mut *found.cast::<Vec<(Block, Block)>>()).push((Block(block), Block(parent)));
        }
        let mut found = Vec::new();
        ffi!(trefoil_dominators(self.0, post, (&raw mut found).cast(), report));
        found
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
