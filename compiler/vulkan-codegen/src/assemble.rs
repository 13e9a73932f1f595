//! Wraps the finished blocks in a function, adds the entry point with its execution modes, and encodes the module.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, Op, Word,
};
use rustc_hash::FxHashSet;
use trefoil_protocol::{VulkanTarget, vulkan};

use crate::Interface;
use crate::ir::{Builder, instruction};

pub fn run(b: Builder, mut blocks: Vec<dr::Block>, target: &VulkanTarget, interface: &Interface) -> Vec<u32> {
    for capability in [
        Capability::Shader,
        Capability::VulkanMemoryModel,
        Capability::VulkanMemoryModelDeviceScope,
        Capability::PhysicalStorageBufferAddresses,
    ] {
        b.require(capability);
    }
    let main = b.new_id();
    let void = b.declare(Op::TypeVoid, None, vec![]);
    let signature = b.declare(Op::TypeFunction, None, vec![Operand::IdRef(void)]);
    let execution_modes = execution_modes(&b, main, target, interface);
    let (mut module, globals, variables) = b.finish();

    let model = vec![AddressingModel::PhysicalStorageBuffer64.into(), MemoryModel::Vulkan.into()];
    module.memory_model = Some(instruction(Op::MemoryModel, None, None, model));
    let name = vulkan::ENTRY_POINT.to_string_lossy();
    let mut entry = vec![ExecutionModel::GLCompute.into(), Operand::IdRef(main), name.as_ref().into()];
    entry.extend(globals.into_iter().map(Operand::IdRef));
    module.entry_points.push(instruction(Op::EntryPoint, None, None, entry));
    module.execution_modes = execution_modes;

    blocks[0].instructions.splice(0..0, variables);
    let instructions = blocks.iter().flat_map(|block| &block.instructions).chain(&module.types_global_values);
    let defined: FxHashSet<_> = instructions.map(|instruction| instruction.result_id).collect();
    module.annotations.retain(|annotation| defined.contains(&annotation.operands[0].id_ref_any()));
    let header = vec![FunctionControl::NONE.into(), Operand::IdRef(signature)];
    module.functions.push(dr::Function {
        def: Some(instruction(Op::Function, Some(void), Some(main), header)),
        end: Some(instruction(Op::FunctionEnd, None, None, vec![])),
        parameters: Vec::new(),
        blocks,
    });
    module.assemble()
}

fn execution_modes(b: &Builder, main: Word, target: &VulkanTarget, interface: &Interface) -> Vec<dr::Instruction> {
    let mut modes = Vec::new();
    let mut add = |mode: ExecutionMode, literals: &[u32]| {
        let mut operands = vec![Operand::IdRef(main), mode.into()];
        operands.extend(literals.iter().copied().map(Operand::LiteralBit32));
        modes.push(instruction(Op::ExecutionMode, None, None, operands));
    };
    // A `WorkgroupSize` constant takes precedence over this.
    add(ExecutionMode::LocalSize, &interface.block.unwrap_or([1; 3]));
    if target.maximal_reconvergence
        && b.blocks().iter().any(|block| block.convergent)
        && b.requires(Capability::GroupNonUniform)
    {
        b.extension("SPV_KHR_maximal_reconvergence");
        add(ExecutionMode::MaximallyReconvergesKHR, &[]);
    }
    // Some devices want one setting for all widths, so widths that the kernel does not use are set too.
    for (bits, controls) in [16, 32, 64].into_iter().zip(target.float_controls) {
        let preserve = controls.denorm_preserve && !(bits == 32 && interface.flush_denormals);
        for (wanted, mode, capability) in [
            (preserve, ExecutionMode::DenormPreserve, Capability::DenormPreserve),
            (controls.round_to_nearest_even, ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE),
            (
                controls.signed_zero_inf_nan_preserve,
                ExecutionMode::SignedZeroInfNanPreserve,
                Capability::SignedZeroInfNanPreserve,
            ),
        ] {
            if wanted {
                b.require(capability);
                add(mode, &[bits]);
            }
        }
    }
    modes
}
