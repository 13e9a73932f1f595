//! `cl_ext_buffer_device_address`: buffers whose device addresses the application may use.

use trefoil_core::Arg;

use crate::kernel::Kernel;
use crate::prelude::*;

const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: cl_mem_properties = 0x5000;
pub const CL_MEM_DEVICE_ADDRESS_EXT: cl_mem_info = 0x5001;
pub const CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT: cl_kernel_exec_info = 0x5002;

/// This extension's property is the only one that buffers have.
pub fn validate_properties(properties: &Properties<cl_mem_properties>) -> Result<()> {
    for (name, value) in properties.pairs(Code::InvalidProperty)? {
        ensure!(name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, InvalidProperty, "{name:#x} is not a property of buffers");
        ensure!(value <= CL_TRUE.into(), InvalidProperty, "property {name:#x} is {value}, not CL_TRUE or CL_FALSE");
    }
    Ok(())
}

pub fn is_wanted(properties: &[cl_mem_properties]) -> bool {
    properties.starts_with(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into()])
}

pub fn addresses(mem: &Object<Mem>) -> Result<Vec<cl_ulong>> {
    let whole = mem.parent.as_deref().unwrap_or(mem);
    match mem.buffer() {
        Ok(buffer) if is_wanted(&whole.properties) => buffer.addresses(),
        _ => fail!(InvalidOperation, "{:p} was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT", mem.handle()),
    }
}

#[apply(entry_point)]
fn clSetKernelArgDevicePointerEXT(kernel: &Object<Kernel>, index: cl_uint, address: cl_ulong) -> Result<()> {
    let is_global = matches!(kernel.core.arg(index)?.kind, trefoil_protocol::ArgKind::Global);
    ensure!(is_global, InvalidArgIndex, "argument {index} of `{}` is not a pointer to global memory", kernel.name());
    let context = &kernel.program.context;
    kernel.core.set_arg(index, Arg::Address(address, &context.device_addresses.find(context.devices(), address)))
}
