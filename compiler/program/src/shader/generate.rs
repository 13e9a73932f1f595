//! Hands the final module to the target's code generator.

use trefoil_llvm::Module;
use trefoil_protocol::{Input, Interface, Isa, Target};

use crate::Result;
use crate::trace::Trace;

pub struct Generated {
    pub code: Vec<u8>,
    pub local_bytes: u32,
    /// An input that the code adds to the launch block, with its offset.
    pub scratch: Option<(Input, u32)>,
}

pub fn code(module: Module, target: &Target, interface: &mut Interface, trace: &mut Trace) -> Result<Generated> {
    match &target.isa {
        Isa::Vulkan(_) => spirv(module, target, interface, trace),
        Isa::Amdgpu { processor } => machine_code(module, processor, interface, trace),
    }
}

fn spirv(module: Module, target: &Target, interface: &mut Interface, trace: &mut Trace) -> Result<Generated> {
    let trefoil_vulkan_codegen::Code { words, local_bytes, scratch } =
        trefoil_vulkan_codegen::generate(&module, target, interface)?;
    let code: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    trace.time("codegen");
    trace.save("code.spv", || code.clone());
    Ok(Generated { code, local_bytes, scratch })
}

fn machine_code(module: Module, processor: &str, interface: &mut Interface, trace: &mut Trace) -> Result<Generated> {
    let kernel = trefoil_amdgpu_codegen::lower(module, processor, interface)?;
    let scratch = kernel.scratch;
    trace.stage("retarget", module)?;
    kernel.simplify()?;
    // If there is none, generating the code tells why.
    trace.show("assembly", "s", || kernel.assembly().unwrap_or_default());
    let trefoil_amdgpu_codegen::Generated { code, local_bytes, object } = kernel.generate()?;
    trace.time("codegen");
    trace.save("code.o", || object);
    Ok(Generated { code: code.to_bytes(), local_bytes, scratch })
}
