//! The kernel as the passes read it.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{Block, Module, Place, Value};
use trefoil_protocol::CompileError;

use crate::Result;

pub struct Source {
    pub module: Module,
    /// The reachable ones, each after its dominators.
    pub blocks: Vec<Block>,
    /// Those of `blocks`.
    pub instructions: Vec<Value>,
    /// Without mangling or type suffixes.
    names: FxHashMap<Value, String>,
}

/// A function's name without its prefix.
#[derive(Clone, Copy)]
pub enum Callee<'a> {
    Intrinsic(&'a str),
    Primitive(&'a str),
    Glsl(&'a str),
    Instruction(&'a str),
    Unknown(&'a str),
}

impl Source {
    pub fn new(module: Module) -> Result<Self> {
        let entry = module.function("main").and_then(Value::entry_block);
        let blocks = reverse_postorder(entry.ok_or_else(|| CompileError::Internal("there is no main".into()))?);
        let instructions = blocks.iter().flat_map(|block| block.instructions()).collect();
        let name = |function: Value| function.intrinsic_name().unwrap_or_else(|| function.plain_name());
        let names = module.functions().filter(|function| function.is_used()).map(|it| (it, name(it))).collect();
        Ok(Self { module, blocks, instructions, names })
    }

    /// `None` unless this is a direct call.
    pub fn callee(&self, call: Value) -> Option<Callee<'_>> {
        let name = self.names.get(&call.callee()?)?;
        let known = (name.strip_prefix("llvm.").map(Callee::Intrinsic))
            .or_else(|| name.strip_prefix("__trefoil_").map(Callee::Primitive))
            .or_else(|| name.strip_prefix("__spirv_glsl_").map(Callee::Glsl))
            .or_else(|| name.strip_prefix("__spirv_op_").map(Callee::Instruction));
        Some(known.unwrap_or(Callee::Unknown(name)))
    }

    pub fn argument_alignment(call: Value, index: u32) -> u32 {
        call.attribute(Place::Param(index), "align").map_or(1, |align| align.integer().min(1 << 30) as u32)
    }
}

fn reverse_postorder(entry: Block) -> Vec<Block> {
    let (mut seen, mut order) = (FxHashSet::from_iter([entry]), Vec::new());
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
