//! Lowers one optimised, fully inlined kernel to machine code for AMD's gfx11 and gfx12.
//!
//! The input is the spir64 module that the Vulkan code generator takes, with the same primitives. It is rewritten in
//! place until LLVM's AMDGPU target accepts it. [`trefoil_protocol::amdgpu`] describes the result.
//!
//! | Pass | What it does |
//! |---|---|
//! | `layout` | Keeps pointers in memory as 64-bit integers, so that every type has the size that the source saw. |
//! | `spill` | Moves very large private memory to a buffer. |
//! | `spaces` | Moves pointers to AMDGPU's address spaces, in two of which they have 32 bits. |
//! | `kernel` | Makes the entry point, whose only argument is the launch block. |
//! | `primitive`, `sub_group`, `ordering` | Turn the primitives and the scopes of atomics into the target's own. |
//! | `halves`, `flow` | Shield conversions to `half`, and cycles with several entries, from faults of LLVM. |
//! | `code_object` | Takes the code and the kernel descriptor from LLVM's ELF file. |

mod code_object;
mod flow;
mod halves;
mod kernel;
mod layout;
mod ordering;
mod primitive;
mod spaces;
mod spill;
mod sub_group;

use trefoil_llvm::{AmdgpuMachine, Module, Value};
use trefoil_protocol::{CompileError, Input, Interface, amdgpu};

type Result<T> = std::result::Result<T, CompileError>;

/// A kernel in the IR of LLVM's AMDGPU target.
pub struct Lowered {
    kernel: Value,
    machine: AmdgpuMachine,
    block: Option<[u32; 3]>,
    /// An input that the code adds to the launch block, with its offset.
    pub scratch: Option<(Input, u32)>,
}

pub struct Generated {
    pub code: amdgpu::Code,
    /// The local memory that the kernel's own variables take, a multiple of 16.
    pub local_bytes: u32,
    /// The ELF file that both were read from.
    pub object: Vec<u8>,
}

pub fn lower(module: Module, processor: &str, interface: &mut Interface) -> Result<Lowered> {
    let main = module.function("main").ok_or_else(|| CompileError::Internal("there is no main".into()))?;
    let machine = AmdgpuMachine::new(processor).map_err(CompileError::Internal)?;
    layout::fix(main);
    let spilled_bytes = spill::private_memory(main)?;
    let scratch = interface.add_scratch(spilled_bytes);
    machine.adopt(module);
    spaces::convert(main, scratch.is_some());
    let kernel = kernel::make(main, interface);
    ordering::rename_scopes(kernel);
    primitive::lower(kernel, interface, spilled_bytes)?;
    halves::convert_apart(kernel);
    Ok(Lowered { kernel, machine, block: interface.block, scratch })
}

impl Lowered {
    /// Folds what lowering has left of constants and conversions, and readies the control flow.
    pub fn simplify(&self) -> Result<()> {
        let passes = ["early-cse", "instcombine<no-verify-fixpoint>"].iter().chain(flow::repairs(self.kernel));
        let pipeline = format!("function({})", passes.copied().collect::<Vec<_>>().join(","));
        self.machine.run_passes(self.kernel.module(), &pipeline).map_err(CompileError::Internal)
    }

    pub fn assembly(&self) -> Result<String> {
        self.machine.assembly(self.kernel.module().duplicate()).map_err(CompileError::Limit)
    }

    pub fn generate(self) -> Result<Generated> {
        // LLVM refuses valid IR only when it needs more private or local memory than the hardware has.
        code_object::read(self.machine.object(self.kernel.module()).map_err(CompileError::Limit)?, self.block)
    }
}
