//! Making buffers and sub-buffers.

use std::ops::Range;

use trefoil_core::memory::Buffer;

use crate::device_address;
use crate::memory::{Storage, contents, inherit_flags, validate_flags, validate_host_ptr};
use crate::prelude::*;

/// Checks that `size` bytes at `offset` lie in the buffer.
#[inline]
pub fn validate_range(buffer: &Buffer, offset: usize, size: usize) -> Result<Range<u64>> {
    let limit = buffer.size();
    let end = (offset as u64).checked_add(size as u64).filter(|end| *end <= limit);
    let end =
        end.ok_or_else(|| error!(InvalidValue, "{size} bytes at offset {offset} leave a buffer of {limit} bytes"))?;
    Ok(offset as u64..end)
}

#[apply(entry_point)]
fn clCreateBuffer(
    context: &Object<Context>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    create(context, &[], flags, size as u64, host_ptr)
}

#[apply(entry_point)]
fn clCreateBufferWithProperties(
    context: &Object<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    device_address::validate_properties(&properties)?;
    create(context, properties.as_slice(), flags, size as u64, host_ptr)
}

fn create(
    context: &Object<Context>,
    properties: &[cl_mem_properties],
    flags: cl_mem_flags,
    size: u64,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    validate_flags(flags)?;
    let limit = context.devices().iter().map(|device| device.limits().max_buffer_bytes).max().unwrap_or(0);
    ensure!((1..=limit).contains(&size), InvalidBufferSize, "the size is {size} bytes; a buffer has 1 to {limit}");
    validate_host_ptr(flags, host_ptr)?;

    let is_used = flags & CL_MEM_USE_HOST_PTR != 0;
    // SAFETY: memory to copy is valid during the call, and memory to use for as long as the buffer lives.
    let contents = unsafe { contents(flags, host_ptr, size) }?;
    let buffer = match is_used.then(|| context.shared_memory.find(host_ptr.addr() as u64, 1)).flatten() {
        Some((shared, offset)) => {
            let room = shared.size() - offset;
            ensure!(size <= room, InvalidBufferSize, "the size is {size} bytes; the shared memory has {room}");
            shared.alias(offset..offset + size)
        }
        None => Buffer::new(context.core.clone(), size, contents)?,
    };
    if device_address::is_wanted(properties) {
        context.device_addresses.add(&buffer)?;
    }
    Ok(Object::new(Mem {
        storage: Storage::Buffer(buffer),
        context: context.share(),
        parent: None,
        flags,
        host_ptr: if is_used { host_ptr.addr() } else { 0 },
        properties: properties.to_vec(),
    }))
}

#[apply(entry_point)]
fn clCreateSubBuffer(
    parent: &Object<Mem>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
) -> Result<Ref<Mem>> {
    let whole = parent.buffer()?;
    ensure!(parent.parent.is_none(), InvalidMemObject, "{:p} is a sub-buffer itself", parent.handle());
    let flags = inherit_flags(flags, parent)?;
    ensure!(kind == CL_BUFFER_CREATE_TYPE_REGION, InvalidValue, "{kind:#x} is not CL_BUFFER_CREATE_TYPE_REGION");
    let cl_buffer_region { origin, size } =
        In::from(region.cast::<cl_buffer_region>()).require("buffer_create_info")?;
    ensure!(size > 0, InvalidBufferSize, "the region's size is 0");
    let range = validate_range(whole, origin, size)?;
    // All devices have the same alignment, so commands need not check it again.
    let align = parent.context.devices()[0].limits().base_align_bytes as usize;
    ensure!(origin % align == 0, MisalignedSubBufferOffset, "origin {origin} is not a multiple of {align} bytes");

    Ok(Object::new(Mem {
        storage: Storage::Buffer(whole.sub_buffer(range)),
        context: parent.context.clone(),
        parent: Some(parent.share()),
        flags,
        host_ptr: if parent.host_ptr == 0 { 0 } else { parent.host_ptr + origin },
        properties: Vec::new(),
    }))
}
