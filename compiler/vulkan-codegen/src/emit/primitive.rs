//! The `__trefoil_*` functions, through which the compiler and the built-in library reach the device.
//!
//! | Primitive | Gives or does |
//! |---|---|
//! | `input(offset)` | The value of the call's type at that constant offset in the launch block. |
//! | `local_id(d)`, `group_id(d)`, `block_size(d)` | Those of the dispatch, in a constant dimension. |
//! | `sub_group_id()`, `sub_group_local_id()` | Vulkan's `SubgroupId` and `SubgroupLocalInvocationId`. |
//! | `local_base()` | The start of the group's local memory. |
//! | `space_of(pointer)` | The address space that a generic pointer points into. |
//! | `barrier(flags, scope)`, `sub_group_barrier(flags, scope)`, `fence(flags, order, scope)` | As in OpenCL C. |
//! | `image_fetch`, `image_sample`, `image_read`, `image_write` | See [`super::image`]. |

use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, Scope, StorageClass};
use trefoil_llvm as llvm;
use trefoil_protocol::{CompileError, vulkan};

use super::values::types_of;
use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::arithmetic::IntOp;
use crate::ir::{Ty, Value};
use crate::memory::layout::Reach;
use crate::memory::ordering::Atomicity;
use crate::memory::{Access, Address, Pointer, space_of};

/// What a barrier or a fence orders. `None` for other primitives.
pub fn synchronization(call: llvm::Value, name: &str) -> Option<Atomicity> {
    let known = |index| call.operand(index).as_u64();
    match name {
        "barrier" | "sub_group_barrier" => Some(Atomicity::from_c(known(0), None, known(1))),
        "fence" => Some(Atomicity::from_c(known(0), known(1), known(2))),
        _ => None,
    }
}

pub fn constant_argument(call: llvm::Value, index: u32) -> Result<u32> {
    let known = call.operand(index).as_u64().map(|number| number as u32);
    known.ok_or_else(|| CompileError::Internal(format!("operand {index} of {call} is not constant")))
}

impl Emitter<'_> {
    pub(super) fn primitive(&self, call: llvm::Value, name: &str) -> Result<Scalars> {
        let b = self.b;
        if let Some(atomicity) = synchronization(call, name) {
            match name {
                "barrier" => b.barrier(Scope::Workgroup, atomicity),
                "sub_group_barrier" => b.barrier(Scope::Subgroup, atomicity),
                _ => b.fence(atomicity),
            }
            return Ok(Vec::new());
        }
        if let Some(operation) = name.strip_prefix("image_") {
            return self.image_call(call, operation);
        }
        let dimension = || constant_argument(call, 0).map(|dimension| dimension as usize);
        Ok(vec![match name {
            "input" => return Ok(self.input(constant_argument(call, 0)?, &types_of(call.ty())?)),
            "local_base" => return self.scalars(call),
            "local_id" => self.local_id(dimension()?),
            "group_id" => self.b.built_in(BuiltIn::WorkgroupId, 3)[dimension()?],
            "block_size" => self.block_size(dimension()?),
            "sub_group_id" => self.sub_group_built_in(BuiltIn::SubgroupId),
            "sub_group_local_id" => self.sub_group_built_in(BuiltIn::SubgroupLocalInvocationId),
            "space_of" => space_of(b, self.scalar(call.operand(0))?),
            _ => return unsupported(format_args!("the primitive __trefoil_{name}")),
        }])
    }

    fn sub_group_built_in(&self, which: BuiltIn) -> Value {
        self.b.require(Capability::GroupNonUniform);
        self.b.built_in(which, 1)[0]
    }

    fn local_id(&self, dimension: usize) -> Value {
        let b = self.b;
        let (Some(lanes), Some(block)) = (self.memory.tuning.ordered_sub_groups, self.interface.block) else {
            return self.b.built_in(BuiltIn::LocalInvocationId, 3)[dimension];
        };
        let coordinate = |index| {
            let rows = b.int_op(IntOp::UDiv, index, b.u32(block[..dimension].iter().product()));
            let is_outermost = block[dimension + 1..].iter().all(|&size| size == 1);
            if is_outermost { rows } else { b.int_op(IntOp::URem, rows, b.u32(block[dimension])) }
        };
        let first = b.mul(self.sub_group_built_in(BuiltIn::SubgroupId), u64::from(lanes));
        let lane = self.sub_group_built_in(BuiltIn::SubgroupLocalInvocationId);
        match dimension {
            _ if block[0] % lanes != 0 => coordinate(b.add(first, lane)),
            0 => b.add(coordinate(first), lane),
            _ => coordinate(first),
        }
    }

    fn block_size(&self, dimension: usize) -> Value {
        let (b, number) = (self.b, vulkan::BLOCK_IDS[dimension]);
        match self.interface.block {
            Some(block) => b.u32(block[dimension]),
            None => Value { id: b.once("block", [number, 0], || b.specialization_constant(number, 1).id), ty: Ty::I32 },
        }
    }

    pub(super) fn declare_block_size(&self) {
        let sizes = (0..3).map(|dimension| self.block_size(dimension).operand()).collect();
        let size = self.b.declare_distinct(Op::SpecConstantComposite, Some(self.b.vector_type(Ty::I32, 3)), sizes);
        self.b.decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
    }

    /// The address of this invocation's part of the scratch memory, whose own address ends the launch block.
    pub(super) fn own_scratch(&self) -> Value {
        let b = self.b;
        let (group, groups) = (self.b.built_in(BuiltIn::WorkgroupId, 3), self.b.built_in(BuiltIn::NumWorkgroups, 3));
        let number =
            (0..3).rfold(b.u32(0), |outer, dimension| b.add(b.mul(outer, groups[dimension]), group[dimension]));
        let first = (0..3).fold(number, |product, dimension| b.mul(product, self.block_size(dimension)));
        let index = b.resize(b.add(first, self.b.built_in(BuiltIn::LocalInvocationIndex, 1)[0]), Ty::I64);
        let base = self.input(self.interface.input_bytes - 8, &[Ty::I64])[0];
        b.add(base, b.mul(index, u64::from(self.memory.layout.scratch_bytes)))
    }

    fn input(&self, offset: u32, types: &[Ty]) -> Scalars {
        let b = self.b;
        if self.target.isa.vulkan().is_some_and(|vulkan| self.interface.input_bytes <= vulkan.push_constant_bytes) {
            return self.push_constant(self.interface.input_bytes, offset, types);
        }
        let address = Address::new(b, self.push_constant(8, 0, &[Ty::I64])[0]).offset(offset.into());
        let access = Access { align: 16, volatile: false, invariant: true }.at(offset.into());
        self.memory.load(Pointer { address, reach: Reach { global: true, ..Reach::default() } }, types, access)
    }

    fn push_constant(&self, block_bytes: u32, offset: u32, types: &[Ty]) -> Scalars {
        let (b, class, word) = (self.b, StorageClass::PushConstant, self.b.type_id(Ty::I32));
        let block = b.once("push constants", [0; 2], || b.array_block(class, word, 4, b.u32(block_bytes / 4)));
        let end = offset + types.iter().map(|ty| ty.bytes()).sum::<u32>();
        let load = |index| b.load(Ty::I32, b.access_chain(class, word, block, &[b.u32(0), b.u32(index)]));
        let words: Vec<_> = (offset / 4..end.div_ceil(4)).map(load).collect();
        let skipped = vec![Ty::I8; offset as usize % 4];
        b.repack(&words, [&skipped, types].concat()).split_off(skipped.len())
    }
}
