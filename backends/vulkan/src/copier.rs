//! The kernel of [`trefoil_pipe::copier`]. A discrete GPU's copy engine moves a fraction of what its memory can, and
//! takes microseconds for each row. The kernel is written here so that a copy never waits for the compiler.

use std::sync::Arc;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, MemoryAccess,
    MemoryModel, SelectionControl, StorageClass, Word,
};
use trefoil_pipe::copier::{GROUP_ITEMS, Inputs};
use trefoil_pipe::{Error, PipelineSource, Result};
use trefoil_protocol::vulkan::ENTRY_POINT;

use crate::device::Shared;
use crate::pipeline::VulkanPipeline;

/// [`Inputs`] is so many 64-bit words.
const INPUTS: usize = size_of::<Inputs>() / 8;

type Built<T> = std::result::Result<T, dr::Error>;

pub(crate) fn pipeline(shared: &Arc<Shared>, unit_bytes: u64) -> Result<VulkanPipeline> {
    let words = code(unit_bytes as u32).map_err(|error| Error::Failed(error.to_string()))?;
    let source = PipelineSource {
        code: bytemuck::cast_slice(&words),
        block: [GROUP_ITEMS, 1, 1],
        local_bytes: 0,
        input_bytes: size_of::<Inputs>() as u32,
        uses_images: false,
        may_merge: false,
    };
    VulkanPipeline::new(shared, &source, &mut Vec::new())
}

fn code(unit_bytes: u32) -> Built<Vec<u32>> {
    let b = &mut Builder::new();
    b.set_version(1, 5);
    for capability in [Capability::Shader, Capability::Int64, Capability::PhysicalStorageBufferAddresses] {
        b.capability(capability);
    }
    b.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
    let (void, boolean, int, long) = (b.type_void(), b.type_bool(), b.type_int(32, 0), b.type_int(64, 0));
    let unit = match unit_bytes {
        1 => {
            b.capability(Capability::Int8);
            b.capability(Capability::StorageBuffer8BitAccess);
            b.type_int(8, 0)
        }
        4 => int,
        _ => b.type_vector(int, 4),
    };
    let signature = b.type_function(void, []);
    let (triple, block) = (b.type_vector(int, 3), b.type_struct([long; INPUTS]));
    b.decorate(block, Decoration::Block, []);
    (0..INPUTS as u32).for_each(|index| b.member_decorate(block, index, Decoration::Offset, [(8 * index).into()]));
    let declared = [(block, StorageClass::PushConstant), (triple, StorageClass::Input), (int, StorageClass::Input)];
    let variables = declared.map(|(content, class)| {
        let pointer = b.type_pointer(None, class, content);
        b.variable(pointer, None, class, None)
    });
    b.decorate(variables[1], Decoration::BuiltIn, [BuiltIn::WorkgroupId.into()]);
    b.decorate(variables[2], Decoration::BuiltIn, [BuiltIn::LocalInvocationIndex.into()]);

    let main = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.begin_block(None)?;
    let inputs = b.load(block, None, variables[0], None, [])?;
    let inputs: Vec<_> =
        (0..INPUTS as u32).map(|index| b.composite_extract(long, None, inputs, [index])).collect::<Built<_>>()?;
    let (group, item) = (b.load(triple, None, variables[1], None, [])?, b.load(int, None, variables[2], None, [])?);
    let row_shift = b.u_convert(int, None, inputs[8])?;
    let mut place = place(b, group, item, row_shift)?;
    for coordinate in &mut place {
        *coordinate = b.u_convert(long, None, *coordinate)?;
    }

    let in_row = b.u_less_than(boolean, None, place[0], inputs[6])?;
    let in_slice = b.u_less_than(boolean, None, place[1], inputs[7])?;
    let (is_inside, copy, end) = (b.logical_and(boolean, None, in_row, in_slice)?, b.id(), b.id());
    b.selection_merge(end, SelectionControl::NONE)?;
    b.branch_conditional(is_inside, copy, end, [])?;
    b.begin_block(Some(copy))?;
    let unit_pitch = b.constant_bit64(long, unit_bytes.into());
    let pointer = b.type_pointer(None, StorageClass::PhysicalStorageBuffer, unit);
    let mut locate = |side: &[Word]| {
        let mut address = side[0];
        for (coordinate, pitch) in place.into_iter().zip([unit_pitch, side[1], side[2]]) {
            let distance = b.i_mul(long, None, coordinate, pitch)?;
            address = b.i_add(long, None, address, distance)?;
        }
        b.convert_u_to_ptr(pointer, None, address)
    };
    let (from, to, align) = (locate(&inputs[..3])?, locate(&inputs[3..6])?, [Operand::LiteralBit32(unit_bytes)]);
    let value = b.load(unit, None, from, Some(MemoryAccess::ALIGNED), align.clone())?;
    b.store(to, value, Some(MemoryAccess::ALIGNED), align)?;
    b.branch(end)?;
    b.begin_block(Some(end))?;
    b.ret()?;
    b.end_function()?;
    b.entry_point(ExecutionModel::GLCompute, main, ENTRY_POINT.to_string_lossy(), variables);
    b.execution_mode(main, ExecutionMode::LocalSize, [GROUP_ITEMS, 1, 1]);
    Ok(std::mem::take(b).module().assemble())
}

/// A work-item's unit, row and slice.
fn place(b: &mut Builder, group: Word, item: Word, row_shift: Word) -> Built<[Word; 3]> {
    let int = b.type_int(32, 0);
    let [group_x, group_y, slice] = [0, 1, 2].map(|axis| b.composite_extract(int, None, group, [axis]));
    let (zero, items) = (b.constant_bit32(int, 0), b.constant_bit32(int, GROUP_ITEMS));
    let first_unit = b.shift_left_logical(int, None, group_x?, row_shift)?;
    let own_unit = b.bit_field_u_extract(int, None, item, zero, row_shift)?;
    let group_rows = b.shift_right_logical(int, None, items, row_shift)?;
    let first_row = b.i_mul(int, None, group_y?, group_rows)?;
    let own_row = b.shift_right_logical(int, None, item, row_shift)?;
    Ok([b.i_add(int, None, first_unit, own_unit)?, b.i_add(int, None, first_row, own_row)?, slice?])
}
