//! Metadata, handled as values: a node's operands are strings, constants or other nodes.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};

use crate::raw::{c_string, text};
use crate::{Context, Module, Value, shim};

impl Context {
    pub fn metadata_string(self, text: &str) -> Value {
        Value(ffi!(LLVMMetadataAsValue(self.0, LLVMMDStringInContext2(self.0, text.as_ptr().cast(), text.len()))))
    }

    pub fn metadata_node(self, operands: &[Value]) -> Value {
        let mut operands: Vec<_> = operands.iter().map(|operand| ffi!(LLVMValueAsMetadata(operand.0))).collect();
        Value(ffi!(LLVMMetadataAsValue(self.0, LLVMMDNodeInContext2(self.0, operands.as_mut_ptr(), operands.len()))))
    }

    /// A node for `llvm.loop` with one hint.
    fn loop_hint(self, name: &str) -> Value {
        let itself = ffi!(LLVMTemporaryMDNode(self.0, null_mut(), 0));
        let hint = self.metadata_node(&[self.metadata_string(name)]);
        let node = ffi!(LLVMMDNodeInContext2(self.0, [itself, LLVMValueAsMetadata(hint.0)].as_mut_ptr(), 2));
        ffi!(LLVMMetadataReplaceAllUsesWith(itself, node));
        Value(ffi!(LLVMMetadataAsValue(self.0, node)))
    }

    fn metadata_kind(self, name: &str) -> u32 {
        ffi!(LLVMGetMDKindIDInContext(self.0, name.as_ptr().cast(), name.len() as u32))
    }
}

impl Module {
    /// The nodes under a name such as `opencl.ocl.version`.
    pub fn named_metadata(self, name: &str) -> Vec<Value> {
        let name = c_string(name);
        let mut nodes = vec![null_mut(); ffi!(LLVMGetNamedMetadataNumOperands(self.0, name.as_ptr())) as usize];
        ffi!(LLVMGetNamedMetadataOperands(self.0, name.as_ptr(), nodes.as_mut_ptr()));
        nodes.into_iter().map(Value).collect()
    }

    pub fn add_named_metadata(self, name: &str, node: Value) {
        ffi!(LLVMAddNamedMetadataOperand(self.0, c_string(name).as_ptr(), node.0));
    }
}

impl Value {
    /// The node attached to an instruction, a function or a variable.
    pub fn metadata(self, name: &str) -> Option<Value> {
        Value::new(ffi!(shim::trefoil_metadata(self.0, self.context().metadata_kind(name))))
    }

    /// Attaches a node to an instruction, a function or a variable, or removes it.
    pub fn set_metadata(self, name: &str, node: Option<Value>) {
        let kind = self.context().metadata_kind(name);
        match (self.is_instruction(), node) {
            (true, _) => ffi!(LLVMSetMetadata(self.0, kind, node.map_or(null_mut(), |node| node.0))),
            (false, Some(node)) => ffi!(LLVMGlobalSetMetadata(self.0, kind, LLVMValueAsMetadata(node.0))),
            (false, None) => ffi!(LLVMGlobalEraseMetadata(self.0, kind)),
        }
    }

    /// Of the branch that repeats a loop.
    pub fn forbid_unrolling(self) {
        self.set_metadata("llvm.loop", Some(self.context().loop_hint("llvm.loop.unroll.disable")));
    }

    /// A node's operands, less the null ones; empty for any other value.
    pub fn metadata_operands(self) -> Vec<Value> {
        if ffi!(LLVMIsAMDNode(self.0)).is_null() {
            return Vec::new();
        }
        (0..self.operand_count()).filter_map(|index| Value::new(ffi!(LLVMGetOperand(self.0, index)))).collect()
    }

    pub fn as_metadata_string(self) -> Option<String> {
        let mut count = 0;
        let data = ffi!(LLVMGetMDString(self.0, &mut count));
        (!data.is_null()).then(|| {
            text(|length| {
                *length = count as usize;
                data
            })
        })
    }
}
