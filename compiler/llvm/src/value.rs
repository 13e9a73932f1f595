//! What all values have: a type, a name, operands and uses.

use std::fmt;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::raw::{take_message, text, walk};
use crate::{Context, Type, ValueKind, shim};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(crate) LLVMValueRef);

/// One operand of one user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: Value,
    pub index: u32,
}

impl Value {
    pub(crate) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    /// `None` for kinds that OpenCL never produces.
    pub fn kind(self) -> Option<ValueKind> {
        ValueKind::from_raw(ffi!(LLVMGetValueKind(self.0)))
    }

    pub fn is(self, kind: ValueKind) -> bool {
        ffi!(LLVMGetValueKind(self.0)) == kind.into()
    }

    pub fn is_instruction(self) -> bool {
        self.is(ValueKind::Instruction)
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    pub fn context(self) -> Context {
        self.ty().context()
    }

    pub fn name(self) -> String {
        text(|length| ffi!(LLVMGetValueName2(self.0, length)))
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// An instruction's, a constant's or a metadata node's.
    pub fn operand_count(self) -> u32 {
        ffi!(LLVMGetNumOperands(self.0)) as u32
    }

    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count(), "no operand {index} in {self}");
        Value(ffi!(LLVMGetOperand(self.0, index)))
    }

    /// A call's last operand is its callee, and a branch has its blocks among them.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        (0..self.operand_count()).map(move |index| Value(ffi!(LLVMGetOperand(self.0, index))))
    }

    /// An instruction's.
    pub fn set_operand(self, index: u32, value: Value) {
        ffi!(LLVMSetOperand(self.0, index, value.0));
    }

    /// LLVM keeps none for plain constant data.
    pub fn uses(self) -> Vec<Use> {
        let some = |raw: LLVMUseRef| (!raw.is_null()).then_some(raw);
        walk(some(ffi!(LLVMGetFirstUse(self.0))), |raw| some(ffi!(LLVMGetNextUse(raw))))
            .map(|raw| Use { user: Value(ffi!(LLVMGetUser(raw))), index: ffi!(shim::trefoil_operand_number(raw)) })
            .collect()
    }

    /// A user comes once for each of its uses.
    pub fn users(self) -> Vec<Value> {
        self.uses().into_iter().map(|operand| operand.user).collect()
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn has_one_use(self) -> bool {
        self.is_used() && ffi!(LLVMGetNextUse(LLVMGetFirstUse(self.0))).is_null()
    }

    pub fn replace_uses_with(self, other: Value) {
        assert_eq!(self.ty(), other.ty());
        ffi!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    /// Changes an instruction's or an argument's type in place. The caller makes its users agree.
    pub fn mutate_type(self, ty: Type) {
        ffi!(shim::trefoil_mutate_type(self.0, ty.0));
    }

    /// Frees an instruction, a function or a variable. Any use that is left becomes poison.
    pub fn erase(self) {
        if self.is_used() {
            self.replace_uses_with(self.ty().poison());
        }
        match self.kind() {
            Some(ValueKind::Instruction) => ffi!(LLVMInstructionEraseFromParent(self.0)),
            Some(ValueKind::Function) => ffi!(LLVMDeleteFunction(self.0)),
            Some(ValueKind::Global) => ffi!(LLVMDeleteGlobal(self.0)),
            _ => panic!("cannot erase {self}"),
        }
    }

    pub fn replace_and_erase(self, other: Value) {
        self.replace_uses_with(other);
        self.erase();
    }

    /// A load's, a store's, an atomic's, an `alloca`'s or a variable's. A variable may have 0, for its type's.
    pub fn alignment(self) -> u32 {
        ffi!(LLVMGetAlignment(self.0))
    }

    pub fn set_alignment(self, bytes: u32) {
        ffi!(LLVMSetAlignment(self.0, bytes));
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(take_message(ffi!(LLVMPrintValueToString(self.0))).trim_start())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
