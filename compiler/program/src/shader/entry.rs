//! The function that one invocation runs.
//!
//! Until the launch block is laid out, all that the hardware and the launch can tell an invocation is a parameter of
//! this function. LLVM then knows ranges and alignments from attributes, and what it optimises away needs no input.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Attribute, Block, Builder, DISTINCT, Module, Opcode, Place, Type, Value, space};
use trefoil_protocol::{ArgFact, Input, Specialization};

use super::arguments::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A part of a value in the launch block, from this byte on.
    Input(Input, u32),
    LocalId(u8),
    GroupId(u8),
    BlockSize(u8),
    LocalBase,
}

/// More than any device has.
const MAX_BLOCK_SIZE: u64 = 1 << 15;
const SMALL_GRID: u64 = 1 << 31;

struct Parameter {
    source: Source,
    ty: Type,
    attributes: Vec<Attribute>,
}

pub struct Entry<'a> {
    pub function: Value,
    pub specialization: &'a Specialization,
    /// The range of the local ids, if the variant fixes it: the group's work-items, and once coarsened its invocations.
    pub extent: Option<[u32; 3]>,
    /// Those of the kernel's arguments.
    pub shapes: Vec<Shape>,
    parameters: Vec<Parameter>,
    indices: FxHashMap<Source, u32>,
}

impl<'a> Entry<'a> {
    /// A function without a body.
    pub fn new(kernel: Value, specialization: &'a Specialization) -> Self {
        let shapes = (0..kernel.params().len() as u32).map(|index| Shape::of(kernel, index)).collect();
        let items = specialization.reshape.map_or(1, |reshape| reshape.items);
        let extent = specialization.block.map(|[x, y, z]| [x * items, y, z]);
        let mut entry = Self {
            function: kernel,
            specialization,
            extent,
            shapes,
            parameters: Vec::new(),
            indices: FxHashMap::default(),
        };
        entry.add_arguments();
        entry.add_grid();
        let context = kernel.context();
        for (input, space) in
            [(Input::Constants, space::CONSTANT), (Input::Variables, space::GLOBAL), (Input::Printf, space::GLOBAL)]
        {
            entry.add(Source::Input(input, 0), context.pointer(space), Vec::new());
        }
        entry.add(Source::Input(Input::Mailbox, 0), context.pointer(space::GLOBAL), Vec::new());
        entry.add(Source::Input(Input::LaunchNumber, 0), context.int(32), Vec::new());
        entry.add(Source::Input(Input::ArenaStart, 0), context.int(64), Vec::new());
        entry.add(Source::Input(Input::ArenaTable, 0), context.pointer(space::CONSTANT), Vec::new());
        entry.add(Source::LocalBase, context.pointer(space::LOCAL), vec![context.attribute("align", 16)]);
        entry.declare();
        entry
    }

    pub fn module(&self) -> Module {
        self.function.module()
    }

    pub fn get(&self, source: Source) -> Value {
        self.function.param(self.indices[&source])
    }

    pub fn input(&self, input: Input) -> Value {
        self.get(Source::Input(input, 0))
    }

    pub fn parameters(&self) -> impl Iterator<Item = (Source, Value)> {
        self.parameters.iter().map(|parameter| parameter.source).zip(self.function.params())
    }

    pub fn fact(&self, index: u32) -> ArgFact {
        self.specialization.args.get(index as usize).copied().unwrap_or_default()
    }

    /// The type in which ids and sizes are computed.
    pub fn index_type(&self) -> Type {
        self.function.context().int(if self.specialization.small_grid { 32 } else { 64 })
    }

    /// A place for code that runs first. The caller ends it, with a way to the block that was the first.
    pub fn prologue(&self) -> (Builder, Block) {
        let start = self.function.entry_block().expect("the entry has a body");
        let variables: Vec<_> = start.instructions().filter(|it| it.is_op(Opcode::Alloca)).collect();
        let body = start.first_instruction().expect("a block ends in a terminator").split_block();
        start.instructions().for_each(Value::erase);
        // Private variables stay in the first block, where LLVM knows that they are made once.
        let builder = Builder::at_end(start);
        variables.into_iter().for_each(|variable| builder.take(variable));
        (builder, body)
    }

    /// Leaves one invocation for every `items` in this dimension, and returns how many those are.
    pub fn divide_block(&mut self, dimension: u8, items: u32) -> u32 {
        let size = &mut self.extent.as_mut().expect("only a known block is divided")[usize::from(dimension)];
        *size /= items;
        let place = Place::Param(self.indices[&Source::LocalId(dimension)]);
        self.function.remove_attribute(place, "range");
        self.function.add_attribute(place, self.function.context().range_attribute(32, 0, (*size).into()));
        *size
    }

    fn declare(&mut self) {
        let context = self.function.context();
        let types: Vec<_> = self.parameters.iter().map(|parameter| parameter.ty).collect();
        self.function = self.module().add_function("entry", context.void().function(&types));
        self.function.add_function_attributes(&["convergent", "nounwind"]);
        self.function.add_attribute(Place::Function, context.string_attribute("denormal-fp-math", "dynamic,dynamic"));
        for (parameter, index) in self.parameters.iter().zip(0..) {
            for &attribute in parameter.attributes.iter().chain([&context.attribute("noundef", 0)]) {
                self.function.add_attribute(Place::Param(index), attribute);
            }
            if let Source::Input(Input::Arg(arg), _) = parameter.source {
                self.function.param(index).set_name(&format!("arg{arg}"));
            }
        }
    }

    fn add(&mut self, source: Source, ty: Type, attributes: Vec<Attribute>) {
        self.indices.insert(source, self.parameters.len() as u32);
        self.parameters.push(Parameter { source, ty, attributes });
    }

    fn add_arguments(&mut self) {
        let context = self.function.context();
        for index in 0..self.shapes.len() as u32 {
            let mut attributes = Vec::new();
            if let ArgFact::Buffer { align, distinct, .. } = self.fact(index) {
                attributes.extend([context.attribute("nonnull", 0), context.attribute("align", align.max(1).into())]);
                attributes.extend(distinct.then(|| context.string_attribute(DISTINCT, "")));
            }
            for (offset, ty) in self.shapes[index as usize].parts(context) {
                self.add(Source::Input(Input::Arg(index), offset), ty, attributes.clone());
            }
        }
    }

    fn add_grid(&mut self) {
        let (context, index) = (self.function.context(), self.index_type());
        let (word, small) = (context.int(32), self.specialization.small_grid);
        let range = |start, end| vec![context.range_attribute(32, start, end)];
        let if_small = |start| if small { range(start, SMALL_GRID) } else { Vec::new() };
        self.add(Source::Input(Input::WorkDim, 0), word, range(1, 4));
        self.add(Source::Input(Input::GroupRun, 0), word, range(1, SMALL_GRID));
        for dimension in 0..3 {
            let block = self.extent.map_or(MAX_BLOCK_SIZE, |block| block[dimension as usize].into());
            self.add(Source::Input(Input::GlobalOffset(dimension), 0), index, if_small(0));
            self.add(Source::Input(Input::GlobalSize(dimension), 0), index, if_small(1));
            self.add(Source::Input(Input::GroupCount(dimension), 0), index, if_small(1));
            self.add(Source::Input(Input::FirstGroup(dimension), 0), index, if_small(0));
            self.add(Source::Input(Input::EnqueuedLocalSize(dimension), 0), word, range(1, MAX_BLOCK_SIZE + 1));
            self.add(Source::LocalId(dimension), word, range(0, block));
            self.add(Source::GroupId(dimension), word, if_small(0));
            self.add(Source::BlockSize(dimension), word, range(1, MAX_BLOCK_SIZE + 1));
        }
    }
}
