//! Functions and variables.

use llvm_sys::core::*;
use llvm_sys::{LLVMCallConv, LLVMUnnamedAddr};

use crate::raw::{UNNAMED, text, walk};
use crate::{Block, Linkage, Module, Type, Value, ValueKind, shim};

/// The name within the mangled symbol of an overloaded function.
pub fn unmangled(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    let name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    name.get(..rest[..rest.len() - name.len()].parse().ok()?)
}

/// What functions and variables share.
impl Value {
    /// Also an instruction's or an argument's.
    pub fn module(self) -> Module {
        match self.kind() {
            Some(ValueKind::Instruction | ValueKind::Argument) => self.function().module(),
            _ => Module(ffi!(LLVMGetGlobalParent(self.0))),
        }
    }

    /// The type of the function, or of the variable's contents.
    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    /// False for a body that is yet to be materialised.
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn linkage(self) -> Linkage {
        Linkage::from_raw(ffi!(LLVMGetLinkage(self.0))).unwrap_or(Linkage::External)
    }

    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.0, linkage.into()));
    }
}

/// Variables.
impl Value {
    pub fn initializer(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initializer(self, constant: Value) {
        ffi!(LLVMSetInitializer(self.0, constant.0));
    }

    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        ffi!(LLVMSetGlobalConstant(self.0, read_only.into()));
    }

    /// Lets equal constants be merged.
    pub fn set_unnamed_address(self) {
        ffi!(LLVMSetUnnamedAddress(self.0, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr));
    }
}

/// Functions.
impl Value {
    pub fn param(self, index: u32) -> Value {
        assert!(index < ffi!(LLVMCountParams(self.0)));
        Value(ffi!(LLVMGetParam(self.0, index)))
    }

    pub fn params(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        (0..ffi!(LLVMCountParams(self.0))).map(move |index| self.param(index))
    }

    /// The current one may be erased.
    pub fn blocks(self) -> impl Iterator<Item = Block> {
        walk(self.entry_block(), |block| Block::new(ffi!(LLVMGetNextBasicBlock(block.0))))
    }

    pub fn entry_block(self) -> Option<Block> {
        Block::new(ffi!(LLVMGetFirstBasicBlock(self.0)))
    }

    pub fn append_block(self) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(self.context().0, self.0, UNNAMED)))
    }

    /// Those of all blocks. The current one may be erased; those inserted right after it are skipped.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The calls of this function.
    pub fn calls(self) -> Vec<Value> {
        let is_callee = |user: Value, index| user.callee() == Some(self) && index + 1 == user.operand_count();
        self.uses().into_iter().filter(|it| is_callee(it.user, it.index)).map(|it| it.user).collect()
    }

    /// An intrinsic's name without its types, such as `llvm.fma`.
    pub fn intrinsic_name(self) -> Option<String> {
        let id = ffi!(LLVMGetIntrinsicID(self.0));
        (id != 0).then(|| text(|length| ffi!(shim::trefoil_intrinsic_name(id, length))))
    }

    /// The name without its mangling, or without what follows a dot.
    pub fn plain_name(self) -> String {
        let symbol = self.name();
        unmangled(&symbol).or(symbol.split('.').next()).unwrap_or_default().into()
    }

    pub fn is_kernel(self) -> bool {
        self.calling_convention() == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    /// Also a call's.
    pub fn make_kernel(self) {
        self.set_calling_convention(llvm_sys::LLVMCallConv::LLVMSPIRKERNELCallConv as u32);
    }

    pub fn calling_convention(self) -> u32 {
        match self.is_instruction() {
            true => ffi!(LLVMGetInstructionCallConv(self.0)),
            false => ffi!(LLVMGetFunctionCallConv(self.0)),
        }
    }

    /// Also a call's. A call whose convention differs from its callee's is undefined; 0 is C's.
    pub fn set_calling_convention(self, convention: u32) {
        match self.is_instruction() {
            true => ffi!(LLVMSetInstructionCallConv(self.0, convention)),
            false => ffi!(LLVMSetFunctionCallConv(self.0, convention)),
        }
    }

    /// Reads the body from a lazy module's bitcode. False if that is damaged.
    pub fn materialize(self) -> bool {
        ffi!(shim::trefoil_materialize(self.0))
    }

    /// Leaves a declaration.
    pub fn delete_body(self) {
        ffi!(shim::trefoil_delete_body(self.0));
    }

    /// Appends all blocks to another function. The caller replaces the uses of the parameters.
    pub fn move_body_to(self, other: Value) {
        ffi!(shim::trefoil_move_body(self.0, other.0));
    }

    /// A copy in the same module.
    pub fn clone_function(self) -> Value {
        Value(ffi!(shim::trefoil_clone_function(self.0)))
    }
}
