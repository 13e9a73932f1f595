//! The functions of shim/ir.cpp.

use std::ffi::{c_char, c_void};

use llvm_sys::prelude::*;

unsafe extern "C" {
    pub fn trefoil_intrinsic_name(id: u32, length: &mut usize) -> *const c_char;
    pub fn trefoil_sync_scope_name(context: LLVMContextRef, id: u32, length: &mut usize) -> *const c_char;
    pub fn trefoil_operand_number(operand: LLVMUseRef) -> u32;
    pub fn trefoil_constant_data(value: LLVMValueRef, length: &mut usize) -> *const c_char;
    pub fn trefoil_replace_fast_math(instruction: LLVMValueRef, flags: u32);
    pub fn trefoil_metadata(value: LLVMValueRef, kind: u32) -> LLVMValueRef;
    pub fn trefoil_constant_word(value: LLVMValueRef, index: u32) -> u64;
    pub fn trefoil_gep_offset(
        module: LLVMModuleRef,
        gep: LLVMValueRef,
        constant: &mut i64,
        terms: *mut c_void,
        add_term: extern "C" fn(*mut c_void, LLVMValueRef, i64),
    ) -> bool;
    pub fn trefoil_known_bits(module: LLVMModuleRef, value: LLVMValueRef, zeros: &mut u64, ones: &mut u64);
    pub fn trefoil_fold_load(
        module: LLVMModuleRef,
        constant: LLVMValueRef,
        ty: LLVMTypeRef,
        offset: u64,
    ) -> LLVMValueRef;
    pub fn trefoil_expand_constant_users(constant: LLVMValueRef);
    pub fn trefoil_remove_dead_constant_users(constant: LLVMValueRef);
    pub fn trefoil_materialize(global: LLVMValueRef) -> bool;
    pub fn trefoil_inline_call(call: LLVMValueRef) -> bool;
    pub fn trefoil_clone_function(function: LLVMValueRef) -> LLVMValueRef;
    pub fn trefoil_delete_body(function: LLVMValueRef);
    pub fn trefoil_move_body(from: LLVMValueRef, to: LLVMValueRef);
    pub fn trefoil_mutate_type(value: LLVMValueRef, ty: LLVMTypeRef);
    pub fn trefoil_split_block(first: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn trefoil_set_incoming_block(phi: LLVMValueRef, index: u32, block: LLVMBasicBlockRef);
    pub fn trefoil_remove_incoming(phi: LLVMValueRef, index: u32);
}
