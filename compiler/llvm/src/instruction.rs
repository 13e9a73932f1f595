//! Reading and changing instructions.

use std::ffi::c_void;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use crate::raw::text;
use crate::{
    AtomicOp, Block, Builder, FastMath, FloatPredicate, GepFlags, IntPredicate, Module, Opcode, Ordering, Place, Type,
    Value, ValueKind, shim,
};

/// The bytes that a `getelementptr` adds: `constant`, plus each sign-extended index times its stride.
#[derive(Clone, Debug, Default)]
pub struct GepOffset {
    pub constant: i64,
    pub terms: Vec<(Value, i64)>,
}

impl Module {
    /// Of a scalar `getelementptr`, an instruction or a constant.
    pub fn gep_offset(self, gep: Value) -> Option<GepOffset> {
        extern "C" fn add_term(terms: *mut c_void, index: LLVMValueRef, stride: i64) {
            ffi!(&mut *terms.cast::<Vec<(Value, i64)>>()).push((Value(index), stride));
        }
        let GepOffset { mut constant, mut terms } = GepOffset::default();
        ffi!(shim::trefoil_gep_offset(self.0, gep.0, &mut constant, (&raw mut terms).cast(), add_term))
            .then_some(GepOffset { constant, terms })
    }
}

/// Any instruction.
impl Value {
    /// `None` unless this is an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind()? {
            ValueKind::Instruction => Opcode::from_raw(ffi!(LLVMGetInstructionOpcode(self.0))),
            ValueKind::Expression => Opcode::from_raw(ffi!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    pub fn is_op(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }

    /// Also an argument's.
    pub fn function(self) -> Value {
        if self.is(ValueKind::Argument) { Value(ffi!(LLVMGetParamParent(self.0))) } else { self.block().function() }
    }

    pub fn next_instruction(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetNextInstruction(self.0)))
    }

    pub fn previous_instruction(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetPreviousInstruction(self.0)))
    }

    /// Moves this instruction and those after it to a new block, to which the old one branches.
    pub fn split_block(self) -> Block {
        Block(ffi!(shim::trefoil_split_block(self.0)))
    }

    /// Empty for instructions that cannot have such flags.
    pub fn fast_math(self) -> FastMath {
        match ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            true => FastMath::from_bits_truncate(ffi!(LLVMGetFastMathFlags(self.0))),
            false => FastMath::empty(),
        }
    }

    /// Replaces the flags. It does nothing to values that cannot have them.
    pub fn set_fast_math(self, flags: FastMath) {
        if self.is_instruction() && ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            ffi!(shim::trefoil_replace_fast_math(self.0, flags.bits()));
        }
    }
}

/// Arithmetic and comparisons.
impl Value {
    fn may_wrap(self) -> bool {
        use Opcode::*;
        self.is_instruction() && matches!(self.opcode(), Some(Add | Sub | Mul | Shl | Trunc))
    }

    pub fn has_no_signed_wrap(self) -> bool {
        self.may_wrap() && ffi!(LLVMGetNSW(self.0)) != 0
    }

    pub fn has_no_unsigned_wrap(self) -> bool {
        self.may_wrap() && ffi!(LLVMGetNUW(self.0)) != 0
    }

    /// It does nothing to values that cannot have these flags.
    pub fn set_no_wrap(self, signed: bool, unsigned: bool) -> Value {
        if self.may_wrap() {
            ffi!(LLVMSetNSW(self.0, signed.into()));
            ffi!(LLVMSetNUW(self.0, unsigned.into()));
        }
        self
    }

    /// An `or` whose operands share no bit, which is thus an `add`.
    pub fn is_disjoint_or(self) -> bool {
        self.is_instruction() && self.is_op(Opcode::Or) && ffi!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// A `zext` of a value that is not negative, which is thus also a `sext`.
    pub fn is_non_negative_zext(self) -> bool {
        self.is_op(Opcode::ZExt) && ffi!(LLVMGetNNeg(self.0)) != 0
    }

    /// An `icmp`'s.
    pub fn int_predicate(self) -> IntPredicate {
        assert!(self.is_op(Opcode::ICmp));
        IntPredicate::from_raw(ffi!(LLVMGetICmpPredicate(self.0))).expect("all are mirrored")
    }

    /// An `fcmp`'s.
    pub fn float_predicate(self) -> FloatPredicate {
        assert!(self.is_op(Opcode::FCmp));
        FloatPredicate::from_raw(ffi!(LLVMGetFCmpPredicate(self.0))).expect("all are mirrored")
    }

    /// A `shufflevector`'s, with `None` for poison.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        (0..ffi!(LLVMGetNumMaskElements(self.0))).map(|i| ffi!(LLVMGetMaskValue(self.0, i)).try_into().ok()).collect()
    }

    /// An `extractvalue`'s or an `insertvalue`'s.
    pub fn indices(self) -> Vec<u32> {
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize)).to_vec()
    }
}

/// Memory.
impl Value {
    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }

    pub fn gep_source_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    pub fn gep_flags(self) -> GepFlags {
        GepFlags::from_bits_truncate(ffi!(LLVMGEPGetNoWrapFlags(self.0)))
    }

    /// Which operand is the address, if this is a load, a store or an atomic.
    pub fn address_operand(self) -> Option<u32> {
        match self.opcode()? {
            Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => Some(0),
            Opcode::Store => Some(1),
            _ => None,
        }
    }

    /// Whether an instruction neither reads nor changes memory.
    pub fn is_pure(self) -> bool {
        match self.callee() {
            Some(callee) => callee.attribute(Place::Function, "memory").is_some_and(|memory| memory.integer() == 0),
            None => self.address_operand().is_none() && !self.is_op(Opcode::Fence),
        }
    }

    /// False unless this is a load, a store or an atomic.
    pub fn is_volatile(self) -> bool {
        self.address_operand().is_some() && ffi!(LLVMGetVolatile(self.0)) != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        ffi!(LLVMSetVolatile(self.0, volatile.into()));
    }

    /// A load's, a store's, a fence's or an atomic's; a `cmpxchg`'s on success.
    pub fn ordering(self) -> Ordering {
        let raw = match self.is_op(Opcode::AtomicCmpXchg) {
            true => ffi!(LLVMGetCmpXchgSuccessOrdering(self.0)),
            false => ffi!(LLVMGetOrdering(self.0)),
        };
        Ordering::from_raw(raw).expect("all are mirrored")
    }

    /// A `cmpxchg`'s.
    pub fn failure_ordering(self) -> Ordering {
        Ordering::from_raw(ffi!(LLVMGetCmpXchgFailureOrdering(self.0))).expect("all are mirrored")
    }

    /// Makes a load or a store atomic.
    pub fn set_atomic(self, ordering: Ordering, scope: &str) {
        ffi!(LLVMSetOrdering(self.0, ordering.into()));
        self.set_sync_scope(scope);
    }

    pub fn set_sync_scope(self, scope: &str) {
        ffi!(LLVMSetAtomicSyncScopeID(self.0, self.context().sync_scope(scope)));
    }

    /// An atomic instruction's `syncscope`; empty for the whole system.
    pub fn sync_scope(self) -> String {
        let id = ffi!(LLVMGetAtomicSyncScopeID(self.0));
        text(|length| ffi!(shim::trefoil_sync_scope_name(self.context().0, id, length)))
    }

    /// An `atomicrmw`'s, or `None` for one that OpenCL lacks.
    pub fn atomic_op(self) -> Option<AtomicOp> {
        AtomicOp::from_raw(ffi!(LLVMGetAtomicRMWBinOp(self.0)))
    }
}

/// Calls.
impl Value {
    /// `None` unless this is a direct call.
    pub fn callee(self) -> Option<Value> {
        let callee = self.is_op(Opcode::Call).then(|| Value(ffi!(LLVMGetCalledValue(self.0))))?;
        callee.is(ValueKind::Function).then_some(callee)
    }

    /// The function type that a call assumes.
    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn args(self) -> Vec<Value> {
        self.operands().take(ffi!(LLVMGetNumArgOperands(self.0)) as usize).collect()
    }

    /// Replaces a call with its callee's body. False if that cannot be done.
    pub fn inline_call(self) -> bool {
        ffi!(shim::trefoil_inline_call(self.0))
    }
}

/// Control flow.
impl Value {
    /// A terminator's, one for each edge: true before false, a switch's default first.
    pub fn successors(self) -> Vec<Block> {
        (0..ffi!(LLVMGetNumSuccessors(self.0))).map(|index| Block(ffi!(LLVMGetSuccessor(self.0, index)))).collect()
    }

    pub fn set_successor(self, index: u32, block: Block) {
        ffi!(LLVMSetSuccessor(self.0, index, block.0));
    }

    /// What a conditional branch or a switch tests.
    pub fn condition(self) -> Option<Value> {
        match self.opcode()? {
            Opcode::Br if ffi!(LLVMIsConditional(self.0)) != 0 => Some(Value(ffi!(LLVMGetCondition(self.0)))),
            Opcode::Switch => Some(self.operand(0)),
            _ => None,
        }
    }

    /// A switch's, without its default.
    pub fn cases(self) -> Vec<(Value, Block)> {
        let value = |index| Value(ffi!(LLVMGetSwitchCaseValue(self.0, index)));
        self.successors().into_iter().zip(0..).skip(1).map(|(block, index)| (value(index), block)).collect()
    }

    /// A phi's.
    pub fn incoming(self) -> Vec<(Value, Block)> {
        self.operands().zip(0..).map(|(value, i)| (value, Block(ffi!(LLVMGetIncomingBlock(self.0, i))))).collect()
    }

    pub fn incoming_from(self, block: Block) -> Value {
        self.incoming().into_iter().find(|&(_, from)| from == block).expect("a phi has every edge").0
    }

    /// For edges that now pass through the builder's block: moves their values to a new phi there, and returns that.
    pub fn move_incoming(self, builder: &Builder, passes: impl Fn(Block) -> bool) -> Value {
        let moved = builder.phi(self.ty(), &[]);
        for (index, (value, from)) in self.incoming().into_iter().enumerate().rev() {
            if passes(from) {
                moved.add_incoming(value, from);
                self.remove_incoming(index as u32);
            }
        }
        self.add_incoming(moved, builder.block());
        moved
    }

    pub fn add_incoming(self, mut value: Value, mut block: Block) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut block.0, 1));
    }

    pub fn set_incoming_block(self, index: u32, block: Block) {
        ffi!(shim::trefoil_set_incoming_block(self.0, index, block.0));
    }

    /// It may reorder the entries that follow.
    pub fn remove_incoming(self, index: u32) {
        ffi!(shim::trefoil_remove_incoming(self.0, index));
    }
}
