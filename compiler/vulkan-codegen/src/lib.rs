//! Lowers one optimised, fully inlined kernel from LLVM IR to Vulkan's SPIR-V.
//!
//! # Input
//!
//! A spir64 module with one function, `void main()`. Global and constant pointers are device addresses, and the only
//! global variables are in local memory. `main` calls only LLVM's intrinsics and the primitives that
//! `emit::primitive` lists. The module is read, never changed.
//!
//! # Pipeline
//!
//! | Pass | What it does |
//! |---|---|
//! | `memory::provenance` | Groups private and local variables into regions, so that each pointer has one region. |
//! | `memory::layout` | Picks each region's element type from its accesses, and places it. |
//! | `emit` | Translates instructions to scalar SPIR-V, in blocks whose control flow is still LLVM's. |
//! | `bit_selects` | Shields from a fault of LLVM the results that lavapipe would get wrong. |
//! | `flow::loops` | Finds the loops, and gives each a single entry. |
//! | `flow::structure` | Arranges the blocks as a tree of loops, ifs and switches. No block is duplicated. |
//! | `flow::linearize` | Writes that tree as blocks with merge instructions. |
//! | `prune` | Removes unused instructions. |
//! | `flow::repair` | Passes through variables the values that no longer dominate their uses. |
//! | `assemble` | Adds the entry point and its execution modes. |
//! | `validate` | Runs spirv-val, in debug builds and on small kernels. |
//!
//! # Representation
//!
//! Vectors and aggregates are lists of scalars, and come together only to be loaded or stored. Phis are function
//! variables, as in the code that drivers get from GLSL, so the control-flow passes move edges freely. `arithmetic`
//! gives every integer width and every intrinsic in terms of what Vulkan has.

mod arithmetic;
mod assemble;
mod bit_selects;
mod emit;
mod flow;
mod ir;
mod memory;
mod prune;
mod source;
mod tuning;
mod validate;

use trefoil_llvm::Module;
use trefoil_protocol::{CompileError, Input, Interface, Target};

type Result<T> = std::result::Result<T, CompileError>;

#[derive(Clone, Debug)]
pub struct Code {
    pub words: Vec<u32>,
    /// The local memory that the kernel's own variables take, a multiple of 16.
    pub local_bytes: u32,
    /// An input that the code adds to the launch block, with its offset.
    pub scratch: Option<(Input, u32)>,
}

pub fn generate(module: &Module, target: &Target, interface: &mut Interface) -> Result<Code> {
    let vulkan = target.isa.vulkan().ok_or_else(|| CompileError::Internal("the target is not Vulkan".into()))?;
    let source = source::Source::new(*module)?;
    let provenance = memory::provenance::trace(&source);
    let layout = memory::layout::plan(&source, provenance, vulkan.explicit_workgroup_layout)?;
    let scratch = interface.add_scratch(layout.scratch_bytes);
    let builder = ir::Builder::new();
    emit::translate(&builder, &source, &layout, target, interface)?;
    if vulkan.miscompiles_bit_selects {
        bit_selects::shield(&builder);
    }
    let loops = flow::loops::find(&builder);
    let tree = flow::structure::build(&builder.blocks(), &loops);
    let mut blocks = flow::linearize::run(&builder, tree);
    prune::run(&builder, &mut blocks);
    flow::repair::run(&builder, &mut blocks);
    let mut vulkan = vulkan.clone();
    vulkan.float_controls[1].round_to_nearest_even &= !tuning::Tuning::of(target).refines_division;
    let words = assemble::run(builder, blocks, &vulkan, interface);
    validate::run(&words)?;
    Ok(Code { words, local_bytes: layout.local_bytes, scratch })
}
