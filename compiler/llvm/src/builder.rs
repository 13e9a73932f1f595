//! Making instructions. Operations on constants fold, so a result need not be an instruction.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::raw::{UNNAMED, array};
use crate::{AtomicOp, Block, Context, FloatPredicate, GepFlags, IntPredicate, Module, Opcode, Ordering, Type, Value};

/// A position in a block.
pub struct Builder {
    raw: LLVMBuilderRef,
    context: Context,
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}

impl Builder {
    fn new(context: Context) -> Self {
        Self { raw: ffi!(LLVMCreateBuilderInContext(context.0)), context }
    }

    pub fn before(instruction: Value) -> Self {
        let builder = Self::new(instruction.context());
        builder.move_before(instruction);
        builder
    }

    /// The first place where the result of an instruction, or an argument, can be used.
    pub fn after(value: Value) -> Self {
        let next = match value.opcode() {
            None => value.function().entry_block().and_then(Block::first_instruction),
            Some(Opcode::Phi) => value.block().first_non_phi(),
            Some(_) => value.next_instruction(),
        };
        Self::before(next.expect("a block ends in a terminator"))
    }

    pub fn at_end(block: Block) -> Self {
        let builder = Self::new(block.as_value().context());
        builder.move_to_end(block);
        builder
    }

    pub fn move_before(&self, instruction: Value) {
        ffi!(LLVMPositionBuilderBefore(self.raw, instruction.0));
    }

    pub fn move_to_end(&self, block: Block) {
        ffi!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    pub fn context(&self) -> Context {
        self.context
    }

    pub fn block(&self) -> Block {
        Block(ffi!(LLVMGetInsertBlock(self.raw)))
    }

    pub fn module(&self) -> Module {
        self.block().function().module()
    }

    /// Inserts a copy of an instruction.
    pub fn copy(&self, instruction: Value) -> Value {
        let copy = ffi!(LLVMInstructionClone(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.raw, copy));
        Value(copy)
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value) {
        ffi!(LLVMInstructionRemoveFromParent(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.raw, instruction.0));
    }
}

macro_rules! binary_operations {
    ($($name:ident $opcode:ident)*) => {$(
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

/// Arithmetic.
impl Builder {
    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        assert_eq!(left.ty(), right.ty());
        Value(ffi!(LLVMBuildBinOp(self.raw, opcode.into(), left.0, right.0, UNNAMED)))
    }

    binary_operations!(add Add sub Sub mul Mul and And or Or xor Xor shl Shl lshr LShr ashr AShr);

    pub fn not(&self, value: Value) -> Value {
        self.xor(value, value.ty().all_ones())
    }

    pub fn fneg(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFNeg(self.raw, value.0, UNNAMED)))
    }

    pub fn icmp(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        assert_eq!(left.ty(), right.ty());
        Value(ffi!(LLVMBuildICmp(self.raw, predicate.into(), left.0, right.0, UNNAMED)))
    }

    pub fn fcmp(&self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildFCmp(self.raw, predicate.into(), left.0, right.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(ffi!(LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    /// A cast to the value's own type gives the value.
    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.raw, opcode.into(), value.0, ty.0, UNNAMED)))
    }

    pub fn bitcast(&self, value: Value, ty: Type) -> Value {
        self.cast(Opcode::BitCast, value, ty)
    }

    /// Extends or truncates an integer.
    pub fn resize(&self, value: Value, ty: Type, signed: bool) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.raw, value.0, ty.0, signed.into(), UNNAMED)))
    }
}

/// Vectors and aggregates.
impl Builder {
    pub fn extract_element(&self, vector: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildExtractElement(self.raw, vector.0, index.0, UNNAMED)))
    }

    pub fn insert_element(&self, vector: Value, element: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildInsertElement(self.raw, vector.0, element.0, index.0, UNNAMED)))
    }

    /// A vector's element, or a scalar itself.
    pub fn lane(&self, value: Value, index: u32) -> Value {
        if value.ty().is_vector() { self.extract_element(value, self.context.const_u32(index)) } else { value }
    }

    pub fn vector(&self, elements: &[Value]) -> Value {
        let empty = elements[0].ty().vector(elements.len() as u32).poison();
        let insert = |vector, (&element, index)| self.insert_element(vector, element, self.context.const_u32(index));
        elements.iter().zip(0..).fold(empty, insert)
    }

    /// `None` in the mask gives poison.
    pub fn shuffle(&self, left: Value, right: Value, mask: &[Option<u32>]) -> Value {
        let int = self.context.int(32);
        let lanes: Vec<_> = mask.iter().map(|lane| lane.map_or(int.poison(), |it| int.const_int(it.into()))).collect();
        let mask = int.vector(lanes.len() as u32).const_aggregate(&lanes);
        Value(ffi!(LLVMBuildShuffleVector(self.raw, left.0, right.0, mask.0, UNNAMED)))
    }

    pub fn extract_value(&self, aggregate: Value, index: u32) -> Value {
        Value(ffi!(LLVMBuildExtractValue(self.raw, aggregate.0, index, UNNAMED)))
    }

    pub fn insert_value(&self, aggregate: Value, element: Value, index: u32) -> Value {
        Value(ffi!(LLVMBuildInsertValue(self.raw, aggregate.0, element.0, index, UNNAMED)))
    }
}

fn aligned(instruction: LLVMValueRef, align: u32) -> Value {
    Value(instruction).set_alignment(align);
    Value(instruction)
}

/// Memory. A scope is a `syncscope`'s name.
impl Builder {
    pub fn alloca(&self, ty: Type, align: u32) -> Value {
        aligned(ffi!(LLVMBuildAlloca(self.raw, ty.0, UNNAMED)), align)
    }

    pub fn load(&self, ty: Type, address: Value, align: u32) -> Value {
        aligned(ffi!(LLVMBuildLoad2(self.raw, ty.0, address.0, UNNAMED)), align)
    }

    pub fn store(&self, value: Value, address: Value, align: u32) -> Value {
        aligned(ffi!(LLVMBuildStore(self.raw, value.0, address.0)), align)
    }

    pub fn gep(&self, ty: Type, base: Value, indices: &[Value], flags: GepFlags) -> Value {
        let count = indices.len() as u32;
        Value(ffi!(LLVMBuildGEPWithNoWrapFlags(self.raw, ty.0, base.0, array(indices), count, UNNAMED, flags.bits())))
    }

    /// `base` plus a number of bytes, within the same object.
    pub fn offset(&self, base: Value, bytes: Value) -> Value {
        self.gep(self.context.int(8), base, &[bytes], GepFlags::IN_BOUNDS)
    }

    pub fn memcpy(&self, to: Value, to_align: u32, from: Value, from_align: u32, bytes: Value) -> Value {
        Value(ffi!(LLVMBuildMemCpy(self.raw, to.0, to_align, from.0, from_align, bytes.0)))
    }

    pub fn atomic_rmw(&self, op: AtomicOp, address: Value, value: Value, ordering: Ordering, scope: &str) -> Value {
        let scope = self.context.sync_scope(scope);
        Value(ffi!(LLVMBuildAtomicRMWSyncScope(self.raw, op.into(), address.0, value.0, ordering.into(), scope)))
    }

    /// The orderings are those on success and on failure.
    pub fn cmpxchg(&self, address: Value, expected: Value, new: Value, orderings: [Ordering; 2], scope: &str) -> Value {
        let ([success, failure], scope) = (orderings.map(Into::into), self.context.sync_scope(scope));
        Value(ffi!(LLVMBuildAtomicCmpXchgSyncScope(self.raw, address.0, expected.0, new.0, success, failure, scope)))
    }

    pub fn fence(&self, ordering: Ordering, scope: &str) -> Value {
        Value(ffi!(LLVMBuildFenceSyncScope(self.raw, ordering.into(), self.context.sync_scope(scope), UNNAMED)))
    }
}

/// Calls and control flow.
impl Builder {
    pub fn call(&self, function: Value, args: &[Value]) -> Value {
        let ty = function.value_type();
        let call = Value(ffi!(LLVMBuildCall2(self.raw, ty.0, function.0, array(args), args.len() as u32, UNNAMED)));
        call.set_calling_convention(function.calling_convention());
        call
    }

    /// Calls a function by name, and declares it if need be.
    pub fn call_named(&self, name: &str, result: Type, args: &[Value]) -> Value {
        let params: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        self.call(self.module().declare(name, result.function(&params)), args)
    }

    /// See [`Module::intrinsic`].
    pub fn intrinsic(&self, name: &str, overloads: &[Type], args: &[Value]) -> Value {
        self.call(self.module().intrinsic(name, overloads), args)
    }

    pub fn phi(&self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = Value(ffi!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)));
        for &(value, block) in incoming {
            phi.add_incoming(value, block);
        }
        phi
    }

    pub fn branch(&self, target: Block) -> Value {
        Value(ffi!(LLVMBuildBr(self.raw, target.0)))
    }

    pub fn branch_if(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(ffi!(LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0)))
    }

    pub fn switch(&self, value: Value, default: Block, cases: &[(Value, Block)]) -> Value {
        let switch = ffi!(LLVMBuildSwitch(self.raw, value.0, default.0, cases.len() as u32));
        for (case, block) in cases {
            ffi!(LLVMAddCase(switch, case.0, block.0));
        }
        Value(switch)
    }

    pub fn ret(&self, value: Option<Value>) -> Value {
        Value(match value {
            Some(value) => ffi!(LLVMBuildRet(self.raw, value.0)),
            None => ffi!(LLVMBuildRetVoid(self.raw)),
        })
    }

    pub fn unreachable(&self) -> Value {
        Value(ffi!(LLVMBuildUnreachable(self.raw)))
    }
}
