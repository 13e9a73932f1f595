//! The functions through which the compiler and the built-in library reach the device: the `__trefoil_*` primitives,
//! and those of SPIR-V's instructions that the library names.

use trefoil_llvm::{Builder, Opcode, Value};
use trefoil_protocol::amdgpu::WAVE_SIZE;
use trefoil_protocol::{CompileError, Interface};

use crate::kernel::INPUT_ALIGNMENT;
use crate::{Result, ordering, spaces, sub_group};

pub fn lower(kernel: Value, interface: &Interface) -> Result<()> {
    for function in kernel.module().functions().filter(|it| it.is_declaration()).collect::<Vec<_>>() {
        if function.intrinsic_name().is_some() {
            continue;
        }
        let name = function.plain_name();
        for call in function.calls() {
            let site = Site { builder: Builder::before(call), call, block: interface.block };
            if site.synchronize(&name) {
                call.erase();
            } else {
                let unsupported = || CompileError::Unsupported(format!("{name} on AMDGPU"));
                call.replace_and_erase(site.value(&name).ok_or_else(unsupported)?);
            }
        }
        function.erase();
    }
    Ok(())
}

struct Site {
    builder: Builder,
    call: Value,
    block: Option<[u32; 3]>,
}

impl Site {
    /// False if the primitive is no barrier or fence.
    fn synchronize(&self, name: &str) -> bool {
        let b = &self.builder;
        match (name, &self.call.args()[..]) {
            ("__trefoil_barrier", &[flags, scope]) => ordering::barrier(b, "llvm.amdgcn.s.barrier", flags, scope),
            ("__trefoil_sub_group_barrier", &[flags, scope]) => {
                ordering::barrier(b, "llvm.amdgcn.wave.barrier", flags, scope)
            }
            ("__trefoil_fence", &[flags, order, scope]) => ordering::fence(b, flags, order, scope),
            _ => return false,
        }
        true
    }

    fn value(&self, name: &str) -> Option<Value> {
        let (b, args, ty) = (&self.builder, self.call.args(), self.call.ty());
        let context = b.context();
        let number = |value| context.const_u32(value);
        let constant = || Some(args[0].as_u64()? as usize);
        let (no, yes) = (context.const_bool(false), context.const_bool(true));
        let signed_dot = |second_is_signed| {
            b.intrinsic("llvm.amdgcn.sudot4", &[], &[yes, args[0], second_is_signed, args[1], number(0), no])
        };
        Some(match name {
            "__trefoil_input" => self.input(constant()? as u32),
            "__trefoil_local_id" => self.id("workitem", constant()?),
            "__trefoil_group_id" => self.id("workgroup", constant()?),
            "__trefoil_block_size" => self.block_size(constant()?),
            "__trefoil_local_base" => context.pointer(spaces::LOCAL).zero(),
            "__trefoil_sub_group_local_id" => sub_group::lanes_below(b, number(u32::MAX)),
            "__trefoil_sub_group_id" => {
                let linear = (0..3).rfold(number(0), |outer, dimension| {
                    b.add(b.mul(outer, self.block_size(dimension)), self.id("workitem", dimension))
                });
                b.intrinsic("llvm.amdgcn.readfirstlane", &[ty], &[b.binary(Opcode::UDiv, linear, number(WAVE_SIZE))])
            }
            "__trefoil_space_of" => {
                use trefoil_llvm::space::{GLOBAL, LOCAL, PRIVATE};
                let is_in = |test| b.intrinsic(test, &[], &args);
                let otherwise = b.select(is_in("llvm.amdgcn.is.private"), number(PRIVATE), number(GLOBAL));
                b.select(is_in("llvm.amdgcn.is.shared"), number(LOCAL), otherwise)
            }
            "__spirv_glsl_InverseSqrt" => b.intrinsic("llvm.amdgcn.rsq", &[ty], &args),
            // A wave's own counter has only 20 bits on gfx11, so the device's serves every scope.
            "__spirv_op_ReadClockKHR" => b.intrinsic("llvm.readsteadycounter", &[], &[]),
            "__spirv_op_UDot" => b.intrinsic("llvm.amdgcn.udot4", &[], &[args[0], args[1], number(0), no]),
            "__spirv_op_SDot" => signed_dot(yes),
            "__spirv_op_SUDot" => signed_dot(no),
            _ => sub_group::operation(b, name.strip_prefix("__spirv_op_GroupNonUniform")?, &args[1..])?,
        })
    }

    fn input(&self, offset: u32) -> Value {
        let (b, context) = (&self.builder, self.builder.context());
        let address = b.offset(self.call.function().param(0), context.const_u64(offset.into()));
        let value = b.load(self.call.ty(), address, 1 << (offset | INPUT_ALIGNMENT).trailing_zeros());
        value.set_metadata("invariant.load", Some(context.metadata_node(&[])));
        value
    }

    fn id(&self, of: &str, dimension: usize) -> Value {
        self.builder.intrinsic(&format!("llvm.amdgcn.{of}.id.{}", ["x", "y", "z"][dimension]), &[], &[])
    }

    /// The backend passes it where HSA has the dispatch's id.
    fn block_size(&self, dimension: usize) -> Value {
        let (b, context) = (&self.builder, self.builder.context());
        if let Some(block) = self.block {
            return context.const_u32(block[dimension]);
        }
        let sizes = b.bitcast(b.intrinsic("llvm.amdgcn.dispatch.id", &[], &[]), context.int(16).vector(4));
        b.resize(b.lane(sizes, dimension as u32), context.int(32), false)
    }
}
