//! A function: its signature, its control flow, and the means by which the other instructions are written.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op, Word};
use rustc_hash::FxHashMap;
use trefoil_protocol::OptionFlags;

use crate::constants::Constant;
use crate::mangle::{CType, mangle};
use crate::module::{Function, Module, Operands};
use crate::types::{Numeric, Type};
use crate::{Result, list, unsupported};

/// The declarations of the built-ins that are called, by name.
pub type Declarations = BTreeMap<String, String>;

/// An argument of a built-in: its type in OpenCL C, and LLVM's type and value.
pub struct Argument {
    pub c_type: CType,
    pub ty: String,
    pub value: String,
}

impl Argument {
    pub fn new(c_type: CType, ty: impl Display, value: impl Display) -> Self {
        Self { c_type, ty: ty.to_string(), value: value.to_string() }
    }
}

/// What an instruction becomes: the right-hand side of its LLVM instruction, after any that it emitted on the way.
pub type Expression = String;

pub struct Body<'a> {
    pub module: &'a Module,
    pub flags: OptionFlags,
    /// The image and the sampler of each `OpSampledImage`.
    pub sampled_images: FxHashMap<Word, [Word; 2]>,
    declarations: &'a mut Declarations,
    /// How many times one block branches to another. LLVM's phis list each edge.
    edges: FxHashMap<(Word, Word), usize>,
    block: Word,
    /// What goes before the first block.
    prologue: String,
    text: String,
    temporaries: u32,
}

impl<'a> Body<'a> {
    pub fn translate(
        module: &'a Module,
        function: &Function,
        flags: OptionFlags,
        declarations: &'a mut Declarations,
    ) -> Result<String> {
        let id = function.header.id();
        let signature = format!(
            "spir_func {} {}({})",
            module.spell(function.header.ty())?,
            module.global_name(id),
            module.parameter_list(function, function.parameters.iter().map(|it| Ok(format!("%v{}", it.id()))))?
        );
        let Some(first_label) = function.body.first() else { return Ok(format!("declare {signature} convergent\n")) };
        let mut body = Body {
            module,
            flags,
            sampled_images: FxHashMap::default(),
            declarations,
            edges: edges(function)?,
            block: 0,
            prologue: String::new(),
            text: String::new(),
            temporaries: 0,
        };
        let used = function.body.iter().flat_map(|instruction| &instruction.operands).filter_map(Operand::id_ref_any);
        for variable in used.filter(|&id| module.is_built_in_variable(id)).collect::<BTreeSet<_>>() {
            body.copy_built_in_variable(variable)?;
        }
        body.emit(format_args!("br label %b{}", first_label.id()));
        for instruction in &function.body {
            body.instruction(instruction)?;
        }
        Ok(format!(
            "define {} {signature} convergent nounwind {{\n{}{}}}\n",
            module.linkage_keyword(id),
            body.prologue,
            body.text
        ))
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let families = [
            Self::control,
            Self::memory,
            Self::arithmetic,
            Self::composite,
            Self::conversion,
            Self::extended,
            Self::image,
            Self::synchronization,
            Self::group,
            Self::pipe,
            Self::enqueue,
        ];
        for family in families {
            match family(self, instruction)? {
                None => continue,
                Some(expression) if expression.is_empty() => {}
                Some(expression) if self.module.ty(instruction.ty()).is_ok_and(|ty| *ty != Type::Void) => {
                    self.emit(format_args!("%v{} = {expression}", instruction.id()));
                }
                Some(expression) => self.emit(expression),
            }
            return Ok(());
        }
        unsupported(instruction.op())
    }

    /// Each family of instructions returns `None` for one that is not its own, and an empty expression for one that
    /// leaves nothing more to write.
    fn control(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let word = |index| instruction.word(index);
        Ok(Some(match instruction.op() {
            Op::Label => {
                self.block = instruction.id();
                format!("b{}:", self.block)
            }
            Op::Branch => format!("br label %b{}", word(0)?),
            Op::BranchConditional => {
                format!("br {}, label %b{}, label %b{}", self.typed(word(0)?)?, word(1)?, word(2)?)
            }
            Op::Switch => {
                let ty = self.module.numeric_of(word(0)?)?;
                let case = |at| Ok(format!("{ty} {}, label %b{} ", instruction.literal(at)?, word(at + 1)?));
                let cases: String = (2..instruction.operands.len()).step_by(2).map(case).collect::<Result<_>>()?;
                format!("switch {}, label %b{} [ {cases}]", self.typed(word(0)?)?, word(1)?)
            }
            Op::Return => "ret void".to_owned(),
            Op::ReturnValue => format!("ret {}", self.typed(word(0)?)?),
            Op::Unreachable => "unreachable".to_owned(),
            Op::Phi => {
                let mut incoming = Vec::new();
                for pair in instruction.words(0)?.chunks_exact(2) {
                    let entry = format!("[{}, %b{}]", self.value(pair[0])?, pair[1]);
                    incoming.extend(vec![entry; self.edges.get(&(pair[1], self.block)).copied().unwrap_or(0)]);
                }
                format!("phi {} {}", self.result_type(instruction)?, incoming.join(", "))
            }
            Op::FunctionCall => {
                let (module, values) = (self.module, instruction.words(1)?.into_iter().map(|id| self.value(id)));
                let arguments = module.parameter_list(module.function(word(0)?)?, values)?;
                format!(
                    "call spir_func {} {}({arguments})",
                    self.result_type(instruction)?,
                    self.module.global_name(word(0)?)
                )
            }
            // Hints.
            Op::LoopMerge | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR | Op::Nop => {
                String::new()
            }
            _ => return Ok(None),
        }))
    }

    pub fn emit(&mut self, line: impl Display) {
        self.text += &format!("  {line}\n");
    }

    fn fresh_name(&mut self) -> String {
        self.temporaries += 1;
        format!("%x{}", self.temporaries)
    }

    /// Emits an intermediate step, and returns its name.
    pub fn step(&mut self, expression: impl Display) -> String {
        let name = self.fresh_name();
        self.emit(format_args!("{name} = {expression}"));
        name
    }

    /// Like [`Self::step`], once at the function's start.
    pub fn hoisted(&mut self, expression: impl Display) -> String {
        let name = self.fresh_name();
        self.prologue += &format!("  {name} = {expression}\n");
        name
    }

    pub fn value(&mut self, id: Word) -> Result<String> {
        match self.module.constants.get(&id) {
            None => Ok(format!("%v{id}")),
            Some(Constant::Sampler(bits)) => {
                let ty = self.module.spell(self.module.type_of(id)?)?;
                let call = self.call("__translate_sampler_initializer", ty, &[("i32", &bits.to_string())]);
                Ok(self.hoisted(call))
            }
            Some(constant) => self.module.spell_constant(constant, self.module.type_of(id)?),
        }
    }

    /// The type and the value.
    pub fn typed(&mut self, id: Word) -> Result<String> {
        Ok(format!("{} {}", self.module.spell(self.module.type_of(id)?)?, self.value(id)?))
    }

    pub fn result_type(&self, instruction: &Instruction) -> Result<String> {
        self.module.spell(instruction.ty())
    }

    /// An integer value at another width.
    pub fn resized(&mut self, id: Word, bits: u32) -> Result<String> {
        let (from, value) = (self.module.numeric_of(id)?, self.value(id)?);
        Ok(self.step(resize(&value, from, bits, false)))
    }

    /// A value as an argument. SPIR-V's integers have no sign, so the caller chooses the overload.
    pub fn argument(&mut self, id: Word, signed: bool) -> Result<Argument> {
        self.qualified_argument(id, signed, "")
    }

    /// Like [`Self::argument`], with qualifiers for what a pointer points to.
    pub fn qualified_argument(&mut self, id: Word, signed: bool, qualifiers: &'static str) -> Result<Argument> {
        let module = self.module;
        let plain = |ty| match *module.ty(ty)? {
            Type::Numeric(ty) => Ok(CType::number(ty, signed)),
            Type::Image(image) => Ok(CType::Image(image)),
            Type::Sampler => Ok(CType::Named("ocl_sampler")),
            Type::Event => Ok(CType::Named("ocl_event")),
            ref other => unsupported(format_args!("{other:?} as the argument of a built-in")),
        };
        let ty = module.type_of(id)?;
        let c_type = match *module.ty(ty)? {
            Type::Pointer { space, pointee } => plain(pointee)?.pointer(space, qualifiers),
            _ => plain(ty)?,
        };
        Ok(Argument::new(c_type, module.spell(ty)?, self.value(id)?))
    }

    /// An integer of any width as an unsigned argument of that one.
    pub fn unsigned_argument(&mut self, id: Word, bits: u32) -> Result<Argument> {
        Ok(Argument::new(CType::number(Numeric::int(bits), false), Numeric::int(bits), self.resized(id, bits)?))
    }

    pub fn built_in(&mut self, name: &str, result: impl Display, arguments: &[Argument]) -> Expression {
        let symbol = mangle(name, arguments.iter().map(|argument| &argument.c_type));
        let arguments: Vec<_> = arguments.iter().map(|argument| (&*argument.ty, &*argument.value)).collect();
        self.call(&symbol, result, &arguments)
    }

    /// Calls an external function or an LLVM intrinsic, with each argument's type and value.
    pub fn call(&mut self, symbol: &str, result: impl Display, arguments: &[(&str, &str)]) -> Expression {
        let values = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect::<Vec<_>>().join(", ");
        if symbol.starts_with("llvm.") {
            return format!("call {result} @{symbol}({values})");
        }
        let types = arguments.iter().map(|&(ty, _)| ty).collect::<Vec<_>>().join(", ");
        self.declare(symbol, &result, &types);
        format!("call spir_func {result} @{symbol}({values})")
    }

    pub fn declare(&mut self, symbol: &str, result: impl Display, parameters: &str) {
        let declaration = || format!("declare spir_func {result} @{symbol}({parameters}) convergent nounwind\n");
        self.declarations.entry(symbol.to_owned()).or_insert_with(declaration);
    }
}

/// LLVM has no instruction that copies a value of any type, and this one folds away.
pub fn copy(typed_value: &str) -> Expression {
    format!("select i1 true, {typed_value}, {typed_value}")
}

pub fn resize(value: &str, from: Numeric, bits: u32, signed: bool) -> Expression {
    let operation = match bits.cmp(&from.bits) {
        std::cmp::Ordering::Less => "trunc",
        std::cmp::Ordering::Equal => "bitcast",
        std::cmp::Ordering::Greater if signed => "sext",
        std::cmp::Ordering::Greater => "zext",
    };
    format!("{operation} {from} {value} to {}", from.ints(bits))
}

fn edges(function: &Function) -> Result<FxHashMap<(Word, Word), usize>> {
    let (mut edges, mut block) = (FxHashMap::default(), 0);
    for instruction in &function.body {
        let targets = match instruction.op() {
            Op::Label => {
                block = instruction.id();
                continue;
            }
            Op::Branch => (0..1).step_by(1),
            Op::BranchConditional => (1..3).step_by(1),
            Op::Switch => (1..instruction.operands.len()).step_by(2),
            _ => continue,
        };
        for target in targets {
            *edges.entry((block, instruction.word(target)?)).or_default() += 1;
        }
    }
    Ok(edges)
}

impl Module {
    pub fn has_attribute(&self, parameter: Word, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(parameter, Decoration::FuncParamAttr)
            .any(|it| it.word(2).is_ok_and(|it| it == attribute as Word))
    }

    /// A function's parameter types and attributes, each with one of `values`: a signature, or a call's arguments.
    pub fn parameter_list(&self, function: &Function, values: impl Iterator<Item = Result<String>>) -> Result<String> {
        list(function.parameters.iter().zip(values).map(|(parameter, value)| {
            let id = parameter.id();
            let attribute = if self.has_attribute(id, FunctionParameterAttribute::ByVal) {
                format!("byval({})", self.spell(self.pointer_of(id)?.1)?)
            } else if self.has_attribute(id, FunctionParameterAttribute::NoAlias) && self.pointer_of(id).is_ok() {
                "noalias".to_owned()
            } else {
                String::new()
            };
            Ok(format!("{} {attribute} {}", self.spell(parameter.ty())?, value?))
        }))
    }
}
