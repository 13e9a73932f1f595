//! The queries of kernels, their arguments, their work-groups and their sub-groups.

use trefoil_protocol::{Access, ArgKind};

use crate::device::validate_device;
use crate::kernel::Kernel;
use crate::prelude::*;

#[apply(entry_point)]
fn clGetKernelInfo(kernel: &Object<Kernel>, name: cl_kernel_info, reply: Reply) -> Result<()> {
    let info = kernel.core.info();
    match name {
        CL_KERNEL_FUNCTION_NAME => reply.text(&info.name),
        CL_KERNEL_NUM_ARGS => reply.value(info.args.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => reply.value(kernel.references()),
        CL_KERNEL_CONTEXT => reply.value(kernel.program.context.handle()),
        CL_KERNEL_PROGRAM => reply.value(kernel.program.handle()),
        // Only a kernel that was built from source has them.
        CL_KERNEL_ATTRIBUTES => reply.text(if kernel.program.core.il().is_empty() { &info.attributes } else { "" }),
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clGetKernelArgInfo(kernel: &Object<Kernel>, index: cl_uint, name: cl_kernel_arg_info, reply: Reply) -> Result<()> {
    let (kind, declaration) = (kernel.core.arg(index)?.kind, kernel.core.arg_declaration(index)?);
    match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => reply.value(match kind {
            ArgKind::Global | ArgKind::Image { .. } | ArgKind::Pipe { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgKind::Value { .. } | ArgKind::Sampler | ArgKind::Queue => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => reply.value(match kind {
            ArgKind::Image { access: Access::READ, .. } | ArgKind::Pipe { access: Access::READ } => {
                CL_KERNEL_ARG_ACCESS_READ_ONLY
            }
            ArgKind::Image { access: Access::WRITE, .. } | ArgKind::Pipe { .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgKind::Image { .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (declaration.is_const || kind == ArgKind::Constant, CL_KERNEL_ARG_TYPE_CONST),
                (declaration.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (declaration.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                (matches!(kind, ArgKind::Pipe { .. }), CL_KERNEL_ARG_TYPE_PIPE),
            ];
            let bits = qualifiers.into_iter().filter_map(|(holds, bit)| holds.then_some(bit));
            // `opencl-sys` gives these bits a type that is too narrow.
            reply.value(bits.map(cl_bitfield::from).sum::<cl_bitfield>())
        }
        CL_KERNEL_ARG_TYPE_NAME => reply.text(&declaration.type_name),
        CL_KERNEL_ARG_NAME => reply.text(&declaration.name),
        _ => reply.unknown(name),
    }
}

/// The device of a query, which may be left out if the kernel has only one.
fn validate_query_device(kernel: &Kernel, device: Option<&Object<Device>>) -> Result<&'static trefoil_core::Device> {
    let devices = kernel.program.core.devices();
    let device = match (device, devices) {
        (Some(device), _) => validate_device(device, "kernel", devices)?,
        (None, [only]) => only,
        (None, _) => fail!(InvalidDevice, "the device is NULL, and the kernel has {} devices", devices.len()),
    };
    kernel.core.on(device).map_err(|error| error.with_code(Code::InvalidDevice))?;
    Ok(device)
}

#[apply(entry_point)]
fn clGetKernelWorkGroupInfo(
    kernel: &Object<Kernel>,
    device: Option<&Object<Device>>,
    name: cl_kernel_work_group_info,
    reply: Reply,
) -> Result<()> {
    let device = validate_query_device(kernel, device)?;
    let built = kernel.core.on(device)?;
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => reply.value::<usize>(built.max_block_items()),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            reply.value(built.info().required_block.unwrap_or_default().map(|items| items as usize))
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.value::<usize>(built.preferred_block_multiple()),
        CL_KERNEL_LOCAL_MEM_SIZE => reply.value::<cl_ulong>(kernel.core.local_bytes(device)?),
        CL_KERNEL_PRIVATE_MEM_SIZE => reply.value::<cl_ulong>(built.info().private_bytes),
        CL_KERNEL_GLOBAL_WORK_SIZE => fail!(InvalidValue, "only a built-in kernel has a CL_KERNEL_GLOBAL_WORK_SIZE"),
        _ => reply.unknown(name),
    }
}

/// Sub-groups are cut from a work-group in the order of its linear ids, and only the last may be short.
#[apply(entry_point)]
fn clGetKernelSubGroupInfo(
    kernel: &Object<Kernel>,
    device: Option<&Object<Device>>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<c_void>,
    reply: Reply,
) -> Result<()> {
    let device = validate_query_device(kernel, device)?;
    ensure!(device.has_sub_groups(), InvalidOperation, "{} has no sub-groups", device.name());
    let built = kernel.core.on(device)?;
    let width = device.target().sub_group_size as usize;
    // The input is a block or a count: the product of up to `most` sizes.
    let input_product = |most| {
        let count = count_of_sizes("input_value_size", input_size, most)?;
        // SAFETY: the input is NULL or has `input_size` bytes.
        let sizes = (0..count).map(|index| unsafe { input.cast::<usize>().at(index) }).collect::<Option<Vec<_>>>();
        let sizes = sizes.ok_or_else(|| error!(InvalidValue, "input_value is NULL"))?;
        Ok::<_, trefoil_core::Error>(sizes.into_iter().fold(1, usize::saturating_mul))
    };
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => input_product(3).and_then(|_| reply.value(width)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => reply.value(input_product(3)?.div_ceil(width)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = input_product(1)?.saturating_mul(width);
            let dimensions = match reply.room() {
                0 => 3,
                room => count_of_sizes("param_value_size", room, 3)?,
            };
            let block = built.info().required_block.map_or([items, 1, 1], |block| block.map(|it| it as usize));
            let exists = (1..=built.max_block_items()).contains(&items)
                && block[0] <= device.limits().max_block[0]
                && block[..dimensions].iter().product::<usize>() == items;
            reply.slice(&(if exists { block } else { [0; 3] })[..dimensions])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => reply.value(built.max_block_items().div_ceil(width)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => reply.value::<usize>(0),
        _ => reply.unknown(name),
    }
}

fn count_of_sizes(parameter: &str, bytes: usize, most: usize) -> Result<usize> {
    let count = bytes / size_of::<usize>();
    let is_whole = bytes % size_of::<usize>() == 0 && (1..=most).contains(&count);
    ensure!(is_whole, InvalidValue, "{parameter} is {bytes}, not the size of 1 to {most} size_t values");
    Ok(count)
}
