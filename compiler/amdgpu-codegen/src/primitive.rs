//! The functions through which the compiler and the built-in library reach the device: the `__trefoil_*` primitives,
//! and those of SPIR-V's instructions that the library names.

use trefoil_llvm::{Builder, GepFlags, IntPredicate, Opcode, Type, Value, space};
use trefoil_protocol::amdgpu::WAVE_SIZE;
use trefoil_protocol::{CompileError, Interface};

use crate::kernel::INPUT_ALIGNMENT;
use crate::{Result, ordering, spaces, spill, sub_group};

pub fn lower(kernel: Value, interface: &Interface, spilled_bytes: u32) -> Result<()> {
    for function in kernel.module().functions().filter(|it| it.is_declaration()).collect::<Vec<_>>() {
        if function.intrinsic_name().is_some() {
            continue;
        }
        let name = function.plain_name();
        for call in function.calls() {
            let site = Site { builder: Builder::before(call), call, interface: *interface, spilled_bytes };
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
    interface: Interface,
    spilled_bytes: u32,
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
            "__trefoil_input" => self.input(ty, constant()? as u32),
            spill::OWN_MEMORY => self.own_memory(),
            "__trefoil_local_id" => self.id("workitem", constant()?),
            "__trefoil_group_id" => self.id("workgroup", constant()?),
            "__trefoil_block_size" => self.block_size(constant()?),
            "__trefoil_local_base" => context.pointer(spaces::LOCAL).zero(),
            "__trefoil_sub_group_local_id" => sub_group::lanes_below(b, number(u32::MAX)),
            "__trefoil_sub_group_id" => {
                let wave = b.binary(Opcode::UDiv, self.local_index(number(0)), number(WAVE_SIZE));
                b.intrinsic("llvm.amdgcn.readfirstlane", &[ty], &[wave])
            }
            "__trefoil_space_of" => {
                let otherwise = b.select(self.is_private(args[0]), number(space::PRIVATE), number(space::GLOBAL));
                b.select(b.intrinsic("llvm.amdgcn.is.shared", &[], &args), number(space::LOCAL), otherwise)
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

    fn input(&self, ty: Type, offset: u32) -> Value {
        let (b, context) = (&self.builder, self.builder.context());
        let address = b.offset(self.call.function().param(0), context.const_u64(offset.into()));
        let value = b.load(ty, address, 1 << (offset | INPUT_ALIGNMENT).trailing_zeros());
        value.set_metadata("invariant.load", Some(context.metadata_node(&[])));
        value
    }

    fn id(&self, of: &str, dimension: usize) -> Value {
        self.builder.intrinsic(&format!("llvm.amdgcn.{of}.id.{}", ["x", "y", "z"][dimension]), &[], &[])
    }

    /// A field of [`trefoil_protocol::amdgpu::grid_words`], which are where HSA has the dispatch's id.
    fn grid_field(&self, first_bit: usize, bits: u32) -> Value {
        let (b, context) = (&self.builder, self.builder.context());
        let field = b.lshr(b.intrinsic("llvm.amdgcn.dispatch.id", &[], &[]), context.const_u64(first_bit as u64));
        b.and(b.resize(field, context.int(32), false), context.const_u32((1 << bits) - 1))
    }

    fn block_size(&self, dimension: usize) -> Value {
        let number = |value| self.builder.context().const_u32(value);
        match self.interface.block {
            Some(block) => number(block[dimension]),
            None => self.builder.add(self.grid_field(10 * dimension, 10), number(1)),
        }
    }

    /// The linear local id, counted on from so many whole groups.
    fn local_index(&self, groups: Value) -> Value {
        let b = &self.builder;
        (0..3).rfold(groups, |outer, it| b.add(b.mul(outer, self.block_size(it)), self.id("workitem", it)))
    }

    /// The buffer's address ends the launch block.
    fn own_memory(&self) -> Value {
        let (b, context) = (&self.builder, self.builder.context());
        let within = |outer, it| b.add(b.mul(outer, self.grid_field(32 + 16 * it, 16)), self.id("workgroup", it));
        let index = self.local_index((0..2).rfold(self.id("workgroup", 2), within));
        let buffer = self.input(context.pointer(spaces::GLOBAL), self.interface.input_bytes - 8);
        b.gep(context.int(8).array(self.spilled_bytes.into()), buffer, &[index], GepFlags::IN_BOUNDS)
    }

    fn is_private(&self, pointer: Value) -> Value {
        let (b, long) = (&self.builder, self.builder.context().int(64));
        if self.spilled_bytes == 0 {
            return b.intrinsic("llvm.amdgcn.is.private", &[], &[pointer]);
        }
        let [address, start] = [pointer, self.own_memory()].map(|it| b.cast(Opcode::PtrToInt, it, long));
        b.icmp(IntPredicate::Ult, b.sub(address, start), long.const_int(self.spilled_bytes.into()))
    }
}
