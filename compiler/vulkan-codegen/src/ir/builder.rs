//! Appends instructions and blocks. Methods take `&self`, so that calls nest as the expressions that they build do.

use std::cell::{Cell, RefCell, RefMut};

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::{Block, BlockId, Exit, Ty, Value, instruction};

type Computation = (Op, Ty, smallvec::SmallVec<[Word; 4]>);

pub struct Builder {
    pub(super) declarations: RefCell<Declarations>,
    blocks: RefCell<Vec<Block>>,
    current: Cell<BlockId>,
    variables: RefCell<Vec<Instruction>>,
    last_id: Cell<Word>,
    /// In the current block.
    computed: RefCell<FxHashMap<Computation, Word>>,
    limbs: RefCell<Vec<Vec<Value>>>,
    /// For a value that was cut out of a larger one, that one and the bit offset.
    pub slices: RefCell<FxHashMap<Value, (Value, u32)>>,
}

/// A function variable for one scalar, or one for each of its limbs.
#[derive(Clone, Debug)]
pub struct Variable {
    ty: Ty,
    ids: smallvec::SmallVec<[Word; 2]>,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            declarations: RefCell::default(),
            blocks: RefCell::new(vec![Block::default()]),
            current: Cell::new(0),
            variables: RefCell::default(),
            last_id: Cell::new(0),
            computed: RefCell::default(),
            limbs: RefCell::default(),
            slices: RefCell::default(),
        }
    }

    /// The module without its function, the global variables' ids, and the function's variables.
    pub fn finish(self) -> (dr::Module, Vec<Word>, Vec<Instruction>) {
        let mut header = dr::ModuleHeader::new(self.new_id());
        header.set_version(1, 5);
        let Declarations { mut module, globals, .. } = self.declarations.into_inner();
        module.header = Some(header);
        (module, globals, self.variables.into_inner())
    }

    pub fn new_id(&self) -> Word {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get()
    }

    /// An instruction with a result of any SPIR-V type.
    pub fn raw(&self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        self.block().code.push(instruction(op, Some(ty), Some(id), operands));
        id
    }

    /// An instruction with no result.
    pub fn effect(&self, op: Op, operands: Vec<Operand>) {
        self.block().code.push(instruction(op, None, None, operands));
    }

    /// An operation with no effect. One that gives an integer is emitted once in a block.
    pub fn op(&self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let emit = || self.raw(op, self.type_id(ty), args.iter().map(|arg| arg.operand()).collect());
        let key = (op, ty, args.iter().map(|arg| arg.id).collect());
        let id = if let Ty::Int(_) = ty { *self.computed.borrow_mut().entry(key).or_insert_with(emit) } else { emit() };
        Value { id, ty }
    }

    pub fn raw_glsl(&self, op: GlslStd450Op, ty: Word, args: impl IntoIterator<Item = Operand>) -> Word {
        let head = [Operand::IdRef(self.glsl_set()), Operand::LiteralExtInstInteger(op as u32)];
        self.raw(Op::ExtInst, ty, head.into_iter().chain(args).collect())
    }

    /// The result has the type of the first argument.
    pub fn glsl(&self, op: GlslStd450Op, args: &[Value]) -> Value {
        let ty = args[0].ty;
        Value { id: self.raw_glsl(op, self.type_id(ty), args.iter().map(|arg| arg.operand())), ty }
    }

    /// A vector of up to four scalars; a single one stays as it is.
    pub fn compose(&self, lanes: &[Value]) -> Word {
        if let [lane] = lanes {
            return lane.id;
        }
        let ty = self.vector_type(lanes[0].ty, lanes.len() as u32);
        let operands = lanes.iter().map(|lane| lane.operand()).collect();
        if lanes.iter().all(|&lane| self.as_constant(lane).is_some()) {
            return self.declare(Op::ConstantComposite, Some(ty), operands);
        }
        self.raw(Op::CompositeConstruct, ty, operands)
    }

    /// The reverse of [`Self::compose`].
    pub fn decompose(&self, vector: Word, ty: Ty, lanes: u32) -> Vec<Value> {
        let extract = |lane: u32| match lanes {
            1 => vector,
            _ => self.raw(Op::CompositeExtract, self.type_id(ty), vec![Operand::IdRef(vector), lane.into()]),
        };
        (0..lanes).map(|lane| Value { id: extract(lane), ty }).collect()
    }

    pub fn access_chain(&self, class: StorageClass, pointee: Word, base: Word, indices: &[Value]) -> Word {
        let operands = [Operand::IdRef(base)].into_iter().chain(indices.iter().map(|index| index.operand()));
        self.raw(Op::AccessChain, self.pointer_type(class, pointee), operands.collect())
    }

    /// A plain load of a scalar.
    pub fn load(&self, ty: Ty, pointer: Word) -> Value {
        Value { id: self.raw(Op::Load, self.type_id(ty), vec![Operand::IdRef(pointer)]), ty }
    }

    /// An integer as 64-bit limbs, the lowest first, with zeros above its width.
    pub fn limbs(&self, value: Value) -> Vec<Value> {
        match value.ty.is_wide() {
            true => self.limbs.borrow()[value.id as usize].clone(),
            false => vec![self.resize(value, Ty::I64)],
        }
    }

    /// The integer with these limbs, truncated or zero-extended.
    pub fn join_limbs(&self, ty: Ty, limbs: impl IntoIterator<Item = Value>) -> Value {
        let count = ty.bits().div_ceil(64) as usize;
        let mut limbs: Vec<_> = limbs.into_iter().take(count).collect();
        limbs.resize(count, self.constant(Ty::I64, 0));
        if !ty.is_wide() {
            return self.resize(limbs[0], ty);
        }
        limbs[count - 1] = self.and(limbs[count - 1], Ty::Int((ty.bits() - 1) % 64 + 1).mask());
        let mut lists = self.limbs.borrow_mut();
        lists.push(limbs);
        Value { id: lists.len() as Word - 1, ty }
    }

    /// A function variable of any SPIR-V type.
    pub fn raw_variable(&self, pointee: Word) -> Word {
        let (id, class) = (self.new_id(), StorageClass::Function);
        let variable = instruction(Op::Variable, Some(self.pointer_type(class, pointee)), Some(id), vec![class.into()]);
        self.variables.borrow_mut().push(variable);
        id
    }

    pub fn variable(&self, ty: Ty) -> Variable {
        Variable { ty, ids: (0..ty.bits().div_ceil(64)).map(|_| self.raw_variable(self.type_id(ty))).collect() }
    }

    pub fn variable_with(&self, value: Value) -> Variable {
        let variable = self.variable(value.ty);
        self.set(&variable, value);
        variable
    }

    pub fn get(&self, variable: &Variable) -> Value {
        match variable.ids[..] {
            [id] => self.load(variable.ty, id),
            _ => self.join_limbs(variable.ty, variable.ids.iter().map(|&id| self.load(Ty::I64, id))),
        }
    }

    pub fn set(&self, variable: &Variable, value: Value) {
        let store = |id, value: Value| self.effect(Op::Store, vec![Operand::IdRef(id), value.operand()]);
        match variable.ids[..] {
            [id] => store(id, value),
            _ => variable.ids.iter().zip(self.limbs(value)).for_each(|(&id, limb)| store(id, limb)),
        }
    }

    pub fn blocks(&self) -> RefMut<'_, Vec<Block>> {
        self.blocks.borrow_mut()
    }

    /// The block that is being appended to.
    pub fn block(&self) -> RefMut<'_, Block> {
        RefMut::map(self.blocks(), |blocks| &mut blocks[self.current.get()])
    }

    /// The declarations of the function's variables.
    pub fn variables(&self) -> RefMut<'_, Vec<Instruction>> {
        self.variables.borrow_mut()
    }

    pub fn new_block(&self) -> BlockId {
        let mut blocks = self.blocks();
        blocks.push(Block::default());
        blocks.len() - 1
    }

    /// Appends to another block from now on. Its exit stays last.
    pub fn enter(&self, block: BlockId) {
        self.current.set(block);
        self.computed.take();
    }

    pub fn jump(&self, target: BlockId) {
        self.block().exit = Exit::Jump(target);
    }

    pub fn branch(&self, condition: Value, then: BlockId, otherwise: BlockId) {
        self.block().exit = match self.as_constant(condition) {
            Some(0) => Exit::Jump(otherwise),
            Some(_) => Exit::Jump(then),
            None => Exit::Branch { condition: condition.id, then, otherwise },
        };
    }

    /// An if and an else that each give values of the same types.
    pub fn choose(
        &self,
        condition: Value,
        then: impl FnOnce() -> Vec<Value>,
        otherwise: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        let (then_block, otherwise_block, join) = (self.new_block(), self.new_block(), self.new_block());
        self.branch(condition, then_block, otherwise_block);
        self.enter(then_block);
        let results: Vec<_> = then().into_iter().map(|value| self.variable_with(value)).collect();
        self.jump(join);
        self.enter(otherwise_block);
        results.iter().zip(otherwise()).for_each(|(result, value)| self.set(result, value));
        self.jump(join);
        self.enter(join);
        results.iter().map(|result| self.get(result)).collect()
    }

    /// Runs `body` until the condition that it gives is true, and returns the value that it gave with that.
    pub fn repeat_until(&self, body: impl FnOnce() -> (Value, Value)) -> Value {
        let (head, after) = (self.new_block(), self.new_block());
        self.jump(head);
        self.enter(head);
        let (done, result) = body();
        self.branch(done, after, head);
        self.enter(after);
        result
    }

    /// Runs `body` with each index below `count`.
    pub fn for_each_index(&self, count: Value, body: impl FnOnce(Value)) {
        let counter = self.variable_with(self.constant(count.ty, 0));
        let (head, after) = (self.new_block(), self.new_block());
        self.branch(self.equal(count, 0), after, head);
        self.enter(head);
        let index = self.get(&counter);
        body(index);
        let next = self.add(index, 1);
        self.set(&counter, next);
        self.branch(self.below(next, count), head, after);
        self.enter(after);
    }
}
