//! Validates and parses a module, and indexes what the translation looks up.

use rspirv::binary::{Assemble, Consumer, ParseAction};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{AddressingModel, Decoration, ExecutionModel, MemoryModel, Op, Word};
use rustc_hash::FxHashMap;
use spirv_tools::val::Validator;

use crate::constants::Constants;
use crate::types::Types;
use crate::{Result, invalid, unsupported, words};

pub type Overrides<'a> = FxHashMap<u32, &'a [u8]>;

/// Checked access to an instruction's operands.
pub trait Operands {
    fn op(&self) -> Op;
    fn id(&self) -> Word;
    fn ty(&self) -> Word;
    /// An id, a literal or an enumerant.
    fn literal(&self, index: usize) -> Result<u64>;
    fn word(&self, index: usize) -> Result<Word>;
    fn words(&self, first: usize) -> Result<Vec<Word>>;
    fn string(&self, index: usize) -> Result<&str>;
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn id(&self) -> Word {
        self.result_id.unwrap_or(0)
    }

    fn ty(&self) -> Word {
        self.result_type.unwrap_or(0)
    }

    fn literal(&self, index: usize) -> Result<u64> {
        match self.operands.get(index) {
            Some(&Operand::LiteralBit64(value)) => Ok(value),
            Some(&Operand::IdRef(id)) => Ok(id.into()),
            Some(operand) => Ok(operand.assemble()[0].into()),
            None => invalid(format_args!("Op{} lacks operand {index}", self.class.opname)),
        }
    }

    fn word(&self, index: usize) -> Result<Word> {
        Ok(self.literal(index)? as Word)
    }

    fn words(&self, first: usize) -> Result<Vec<Word>> {
        (first..self.operands.len()).map(|index| self.word(index)).collect()
    }

    fn string(&self, index: usize) -> Result<&str> {
        match self.operands.get(index) {
            Some(Operand::LiteralString(text)) => Ok(text),
            _ => invalid(format_args!("operand {index} of Op{} is no string", self.class.opname)),
        }
    }
}

pub struct Function {
    pub header: Instruction,
    pub parameters: Vec<Instruction>,
    /// Empty in a declaration.
    pub body: Vec<Instruction>,
}

#[derive(Default)]
pub struct Module {
    pub entry_points: Vec<Instruction>,
    pub execution_modes: FxHashMap<Word, Vec<Instruction>>,
    pub variables: Vec<Instruction>,
    pub functions: Vec<Function>,
    pub function_index: FxHashMap<Word, usize>,
    pub instruction_sets: FxHashMap<Word, String>,
    pub kernel_names: rustc_hash::FxHashSet<String>,
    pub types: Types,
    pub constants: Constants,
    /// The type of each value.
    pub value_types: FxHashMap<Word, Word>,
    /// `OpDecorate` instructions, by target.
    decorations: FxHashMap<Word, Vec<Instruction>>,
}

impl Module {
    pub fn read(bytes: &[u8], overrides: &Overrides) -> Result<Self> {
        let words = words::without_remarks(&words::from_bytes(bytes)?)?;
        let validator = spirv_tools::val::create(Some(spirv_tools::TargetEnv::Universal_1_6));
        if let Err(error) = validator.validate(&words, None) {
            return invalid(error.diagnostic.as_ref().map_or_else(|| error.to_string(), |it| it.message.clone()));
        }
        let mut parsed = Parsed(Vec::new());
        rspirv::binary::parse_words(words::unwrap_constant_operations(&words)?, &mut parsed).or_else(invalid)?;
        let mut module = Self::default();
        let mut function = None;
        for instruction in parsed.0 {
            module.value_types.extend(instruction.result_id.zip(instruction.result_type));
            match (instruction.op(), &mut function) {
                (Op::Function, _) => {
                    module.function_index.insert(instruction.id(), module.functions.len());
                    function = Some(Function { header: instruction, parameters: Vec::new(), body: Vec::new() });
                }
                (Op::FunctionEnd, _) => module.functions.extend(function.take()),
                (Op::FunctionParameter, Some(function)) => function.parameters.push(instruction),
                (_, Some(function)) => function.body.push(instruction),
                (_, None) => module.declare(instruction, overrides)?,
            }
        }
        Ok(module)
    }

    fn declare(&mut self, instruction: Instruction, overrides: &Overrides) -> Result<()> {
        match instruction.op() {
            Op::MemoryModel => {
                let model = (instruction.word(0)?, instruction.word(1)?);
                if model != (AddressingModel::Physical64 as Word, MemoryModel::OpenCL as Word) {
                    return invalid(format_args!("the model is {:?}, not Physical64 OpenCL", instruction.operands));
                }
            }
            Op::EntryPoint if instruction.word(0)? != ExecutionModel::Kernel as Word => {
                return unsupported(&instruction.operands[0]);
            }
            Op::EntryPoint => {
                self.kernel_names.insert(instruction.string(2)?.to_owned());
                self.entry_points.push(instruction);
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.execution_modes.entry(instruction.word(0)?).or_default().push(instruction);
            }
            Op::ExtInstImport => {
                self.instruction_sets.insert(instruction.id(), instruction.string(0)?.to_owned());
            }
            Op::Decorate | Op::DecorateId => {
                self.decorations.entry(instruction.word(0)?).or_default().push(instruction)
            }
            Op::GroupDecorate => {
                let group = self.decorations.get(&instruction.word(0)?).cloned().unwrap_or_default();
                for target in instruction.words(1)? {
                    self.decorations.entry(target).or_default().extend_from_slice(&group);
                }
            }
            Op::Variable => {
                self.declare_address(&instruction)?;
                self.variables.push(instruction);
            }
            Op::TypeForwardPointer => {}
            op if op.is_type() => self.declare_type(&instruction)?,
            _ if instruction.result_type.is_some() => self.declare_constant(&instruction, overrides)?,
            _ => {}
        }
        Ok(())
    }

    /// The decorations of one kind on an id. Their own operands start at 2.
    pub fn decorations(&self, id: Word, kind: Decoration) -> impl Iterator<Item = &Instruction> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter(move |decoration| decoration.operands.get(1) == Some(&Operand::Decoration(kind)))
    }

    pub fn is_decorated(&self, id: Word, kind: Decoration) -> bool {
        self.decorations(id, kind).next().is_some()
    }

    /// The first operand of a decoration.
    pub fn decoration(&self, id: Word, kind: Decoration) -> Option<Word> {
        self.decorations(id, kind).next()?.word(2).ok()
    }

    pub fn function(&self, id: Word) -> Result<&Function> {
        self.function_index
            .get(&id)
            .map_or_else(|| invalid(format_args!("%{id} is no function")), |&at| Ok(&self.functions[at]))
    }
}

/// Instructions in their order. rspirv's own loader refuses some that are valid outside functions.
struct Parsed(Vec<Instruction>);

impl Consumer for Parsed {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}
