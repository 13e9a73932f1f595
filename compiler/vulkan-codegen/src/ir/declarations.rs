//! Everything outside the function: capabilities, types, constants, decorations and global variables.

use rspirv::dr::{self, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::{Builder, Ty, Value, instruction};

#[derive(Default)]
pub(super) struct Declarations {
    pub module: dr::Module,
    /// The entry point's interface.
    pub globals: Vec<Word>,
    capabilities: Vec<Capability>,
    declared: FxHashMap<(Op, Option<Word>, Vec<Operand>), Word>,
    scalars: FxHashMap<Ty, Word>,
    constants: FxHashMap<(Ty, u64), Word>,
    constant_bits: FxHashMap<Word, u64>,
    named: FxHashMap<(&'static str, [u32; 2]), Word>,
}

impl Builder {
    pub fn require(&self, capability: Capability) {
        if !self.requires(capability) {
            let mut declarations = self.declarations.borrow_mut();
            declarations.capabilities.push(capability);
            declarations.module.capabilities.push(instruction(Op::Capability, None, None, vec![capability.into()]));
        }
    }

    pub fn requires(&self, capability: Capability) -> bool {
        self.declarations.borrow().capabilities.contains(&capability)
    }

    pub fn extension(&self, name: &str) {
        let extension = instruction(Op::Extension, None, None, vec![name.into()]);
        let extensions = &mut self.declarations.borrow_mut().module.extensions;
        if !extensions.contains(&extension) {
            extensions.push(extension);
        }
    }

    /// What `make` returned when this name and key were first asked for.
    pub fn once(&self, name: &'static str, key: [u32; 2], make: impl FnOnce() -> Word) -> Word {
        let known = self.declarations.borrow().named.get(&(name, key)).copied();
        known.unwrap_or_else(|| {
            let id = make();
            self.declarations.borrow_mut().named.insert((name, key), id);
            id
        })
    }

    pub(super) fn glsl_set(&self) -> Word {
        self.once("GLSL", [0; 2], || {
            let id = self.new_id();
            let import = instruction(Op::ExtInstImport, None, Some(id), vec!["GLSL.std.450".into()]);
            self.declarations.borrow_mut().module.ext_inst_imports.push(import);
            id
        })
    }

    /// A type or a constant, shared with any equal one.
    pub fn declare(&self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (op, ty, operands);
        let known = self.declarations.borrow().declared.get(&key).copied();
        known.unwrap_or_else(|| {
            let id = self.declare_distinct(op, ty, key.2.clone());
            self.declarations.borrow_mut().declared.insert(key, id);
            id
        })
    }

    /// A declaration that is not shared, and so can be decorated.
    pub fn declare_distinct(&self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        self.declarations.borrow_mut().module.types_global_values.push(instruction(op, ty, Some(id), operands));
        id
    }

    pub fn decorate(&self, id: Word, decoration: Decoration, literals: &[u32]) {
        self.annotate(Op::Decorate, vec![Operand::IdRef(id), decoration.into()], literals);
    }

    /// Decorates a struct's only member.
    pub fn decorate_member(&self, id: Word, decoration: Decoration, literals: &[u32]) {
        self.annotate(Op::MemberDecorate, vec![Operand::IdRef(id), 0u32.into(), decoration.into()], literals);
    }

    fn annotate(&self, op: Op, mut operands: Vec<Operand>, literals: &[u32]) {
        operands.extend(literals.iter().copied().map(Operand::LiteralBit32));
        self.declarations.borrow_mut().module.annotations.push(instruction(op, None, None, operands));
    }

    /// That of the type's container.
    pub fn type_id(&self, ty: Ty) -> Word {
        let ty = ty.container();
        if let Some(&id) = self.declarations.borrow().scalars.get(&ty) {
            return id;
        }
        match ty {
            Ty::Int(8) => self.require(Capability::Int8),
            Ty::Int(16) => self.require(Capability::Int16),
            Ty::Int(64) => self.require(Capability::Int64),
            Ty::Float(16) => self.require(Capability::Float16),
            Ty::Float(64) => self.require(Capability::Float64),
            _ => {}
        }
        let id = match ty {
            Ty::BOOL => self.declare(Op::TypeBool, None, vec![]),
            Ty::Int(bits) => self.declare(Op::TypeInt, None, vec![bits.into(), 0u32.into()]),
            Ty::Float(bits) => self.declare(Op::TypeFloat, None, vec![bits.into()]),
        };
        self.declarations.borrow_mut().scalars.insert(ty, id);
        id
    }

    /// With one lane, the scalar type.
    pub fn vector_type(&self, ty: Ty, lanes: u32) -> Word {
        match lanes {
            1 => self.type_id(ty),
            _ => self.declare(Op::TypeVector, None, vec![Operand::IdRef(self.type_id(ty)), lanes.into()]),
        }
    }

    pub fn pointer_type(&self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    /// An array with no explicit layout.
    pub fn array_type(&self, element: Word, length: Value) -> Word {
        self.declare(Op::TypeArray, None, vec![Operand::IdRef(element), length.operand()])
    }

    /// A new `Block` struct whose only member is at offset 0.
    pub fn block_type(&self, member: Word) -> Word {
        let block = self.declare_distinct(Op::TypeStruct, None, vec![Operand::IdRef(member)]);
        self.decorate(block, Decoration::Block, &[]);
        self.decorate_member(block, Decoration::Offset, &[0]);
        block
    }

    /// A new variable that is a block around one array.
    pub fn array_block(&self, class: StorageClass, element: Word, stride: u32, length: Value) -> Word {
        let array = self.declare_distinct(Op::TypeArray, None, vec![Operand::IdRef(element), length.operand()]);
        self.decorate(array, Decoration::ArrayStride, &[stride]);
        self.global(class, self.block_type(array))
    }

    /// A new variable in the entry point's interface.
    pub fn global(&self, class: StorageClass, pointee: Word) -> Word {
        let id = self.declare_distinct(Op::Variable, Some(self.pointer_type(class, pointee)), vec![class.into()]);
        self.declarations.borrow_mut().globals.push(id);
        id
    }

    /// Loads an input of so many 32-bit integers.
    pub fn built_in(&self, which: BuiltIn, lanes: u32) -> Vec<Value> {
        let ty = self.vector_type(Ty::I32, lanes);
        let variable = self.once("built-in", [which as u32, 0], || {
            let variable = self.global(StorageClass::Input, ty);
            self.decorate(variable, Decoration::BuiltIn, &[which as u32]);
            variable
        });
        self.decompose(self.raw(Op::Load, ty, vec![Operand::IdRef(variable)]), Ty::I32, lanes)
    }

    /// A new specialisation constant.
    pub fn specialization_constant(&self, number: u32, default: u32) -> Value {
        let id = self.declare_distinct(Op::SpecConstant, Some(self.type_id(Ty::I32)), vec![default.into()]);
        self.decorate(id, Decoration::SpecId, &[number]);
        Value { id, ty: Ty::I32 }
    }

    /// The integer or float with these bits, truncated or zero-extended.
    pub fn constant(&self, ty: Ty, bits: u64) -> Value {
        if ty.is_wide() {
            return self.join_limbs(ty, [self.constant(Ty::I64, bits)]);
        }
        let key = (ty.container(), bits & ty.mask());
        if let Some(&id) = self.declarations.borrow().constants.get(&key) {
            return Value { id, ty };
        }
        let (op, operands) = match key {
            (Ty::BOOL, 0) => (Op::ConstantFalse, vec![]),
            (Ty::BOOL, _) => (Op::ConstantTrue, vec![]),
            (ty, bits) if ty.bits() == 64 => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
            (_, bits) => (Op::Constant, vec![Operand::LiteralBit32(bits as u32)]),
        };
        let id = self.declare_distinct(op, Some(self.type_id(ty)), operands);
        let mut declarations = self.declarations.borrow_mut();
        declarations.constants.insert(key, id);
        declarations.constant_bits.insert(id, key.1);
        Value { id, ty }
    }

    pub fn u32(&self, value: u32) -> Value {
        self.constant(Ty::I32, value.into())
    }

    /// The bits of a constant that fits 64 of them.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if value.ty.is_wide() {
            let limbs = self.limbs(value);
            let fits = limbs[1..].iter().all(|&limb| self.as_constant(limb) == Some(0));
            return self.as_constant(limbs[0]).filter(|_| fits);
        }
        self.declarations.borrow().constant_bits.get(&value.id).copied()
    }
}
