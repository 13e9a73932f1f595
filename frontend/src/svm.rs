//! Shared virtual memory.

use trefoil_core::memory::{Buffer, Grain};
use trefoil_core::queue::{Command, Pattern};
use trefoil_core::{Arg, Kernel as CoreKernel};

use crate::device_address::CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT;
use crate::kernel::Kernel;
use crate::memory::{decode_map_flags, host_range, validate_migration_flags};
use crate::prelude::*;
use crate::transfer::validate_pattern;

pub fn capabilities(device: &trefoil_core::Device) -> cl_device_svm_capabilities {
    let bits = [
        (Grain::Coarse, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        (Grain::Fine, CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
        (Grain::Atomic, CL_DEVICE_SVM_ATOMICS),
    ];
    bits.iter().filter(|(grain, _)| grain.is_offered_by(device)).map(|(_, bit)| bit).sum()
}

fn validate_grain(flags: cl_svm_mem_flags) -> Result<Grain> {
    const ACCESS: cl_svm_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    const ATOMIC: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    ensure!((flags & ACCESS).count_ones() <= 1, InvalidValue, "flags {flags:#x} have more than one kind of access");
    Ok(match flags & !ACCESS {
        0 => Grain::Coarse,
        CL_MEM_SVM_FINE_GRAIN_BUFFER => Grain::Fine,
        ATOMIC => Grain::Atomic,
        _ => fail!(InvalidValue, "flags {flags:#x} have unknown bits, or ask for atomics without fine grain"),
    })
}

/// The allocation that holds these bytes, and their offset in it.
fn validate_shared(queue: &Queue, pointer: *const c_void, size: usize) -> Result<(Arc<Buffer>, u64)> {
    let found = queue.context.shared_memory.find(pointer.addr() as u64, size as u64);
    found.ok_or_else(|| error!(InvalidValue, "{size} bytes at {pointer:p} are not within memory from clSVMAlloc"))
}

/// The values of an array of addresses.
///
/// # Safety
///
/// The array must have `count` entries.
unsafe fn addresses(array: In<u64>, count: usize) -> Vec<u64> {
    // SAFETY: the caller's promise.
    (0..count).map_while(|index| unsafe { array.at(index) }).collect()
}

#[apply(entry_point)]
fn clSVMAlloc(
    context: &Object<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    align: cl_uint,
) -> Result<*mut c_void, Error> {
    let (grain, size, align) = (validate_grain(flags)?, size as u64, u64::from(align.max(1)));
    let limit = context.devices().iter().map(|device| device.limits().max_buffer_bytes).min().unwrap_or(0);
    ensure!((1..=limit).contains(&size), InvalidBufferSize, "the size is {size} bytes; an allocation has 1 to {limit}");
    ensure!(align.is_power_of_two(), InvalidValue, "alignment {align} is not a power of two");
    Ok(context.shared_memory.allocate(&context.core, size, align, grain)?.cast())
}

#[apply(entry_point)]
fn clSVMFree(context: &Object<Context>, pointer: *mut c_void) -> Result<(), Error> {
    let is_known = pointer.is_null() || context.shared_memory.remove(pointer.addr() as u64).is_some();
    ensure!(is_known, InvalidValue, "{pointer:p} is not an allocation of this context");
    Ok(())
}

#[apply(entry_point)]
fn clEnqueueSVMFree(
    queue: &Object<Queue>,
    count: cl_uint,
    pointers: *mut *mut c_void,
    free: Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>,
    user_data: UserData,
    events: Events,
) -> Result<()> {
    ensure!(
        (count == 0) == pointers.is_null(),
        InvalidValue,
        "svm_pointers is {pointers:p} and has {count} entries: both or neither must be 0"
    );
    // SAFETY: the array has `count` pointers.
    let mut addresses = unsafe { addresses(pointers.cast_const().cast::<u64>().into(), count as usize) };
    let owner = queue.share();
    let work = move || {
        match free {
            // SAFETY: the application gave this callback for these arguments.
            Some(free) => unsafe { free(owner.handle(), count, addresses.as_mut_ptr().cast(), user_data.pointer()) },
            None => addresses.iter().for_each(|address| drop(owner.context.shared_memory.remove(*address))),
        }
        Ok(())
    };
    events.enqueue(queue, CL_COMMAND_SVM_FREE, false, Command::Host(Box::new(work)))
}

#[apply(entry_point)]
fn clEnqueueSVMMemcpy(
    queue: &Object<Queue>,
    blocking: bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    // SAFETY: both ranges stay valid until the command has completed.
    let command = unsafe { copy_command(queue, target, source, size) }?;
    events.enqueue(queue, CL_COMMAND_SVM_MEMCPY, blocking, command)
}

/// # Safety
///
/// Both ranges must stay valid for as long as the command may run.
pub unsafe fn copy_command(queue: &Queue, target: *mut c_void, source: *const c_void, size: usize) -> Result<Command> {
    // SAFETY: the caller's promise.
    let (from, to) = unsafe { (host_range(source, size as u64)?, host_range(target, size as u64)?) };
    let distance = source.addr().abs_diff(target.addr());
    ensure!(distance >= size, MemCopyOverlap, "the ranges have {size} bytes, and are {distance} bytes apart");
    Ok(queue.context.shared_memory.copy(from, to))
}

#[apply(entry_point)]
fn clEnqueueSVMMemFill(
    queue: &Object<Queue>,
    pointer: *mut c_void,
    pattern: In<c_void>,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let pattern = validate_pattern(pattern, pattern_size, pointer.addr(), size)?;
    events.enqueue(queue, CL_COMMAND_SVM_MEMFILL, false, fill_command(queue, pointer, pattern, size)?)
}

pub fn fill_command(queue: &Queue, pointer: *mut c_void, pattern: Pattern, size: usize) -> Result<Command> {
    let (buffer, offset) = validate_shared(queue, pointer, size)?;
    let range = offset..offset + size as u64;
    Ok(if size == 0 { Command::Marker } else { Command::Fill { buffer, range, pattern } })
}

#[apply(entry_point)]
fn clEnqueueSVMMap(
    queue: &Object<Queue>,
    blocking: bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    let (buffer, offset) = validate_shared(queue, pointer, size)?;
    ensure!(size > 0, InvalidValue, "the size is 0");
    let (access, _) = decode_map_flags(flags)?;
    events.enqueue_with(queue, CL_COMMAND_SVM_MAP, blocking, |how| {
        let (host, command) = buffer.map(&queue.core, offset..offset + size as u64, access)?;
        queue.core.enqueue(command, how).inspect_err(|_| drop(buffer.unmap(host.as_ptr())))
    })
}

#[apply(entry_point)]
fn clEnqueueSVMUnmap(queue: &Object<Queue>, pointer: *mut c_void, events: Events) -> Result<()> {
    let (buffer, _) = validate_shared(queue, pointer, 1)?;
    // Fine-grained memory need not have been mapped.
    events.enqueue_with(queue, CL_COMMAND_SVM_UNMAP, false, |how| {
        queue.core.enqueue(buffer.unmap(pointer.cast()).unwrap_or_default(), how)
    })
}

#[apply(entry_point)]
fn clEnqueueSVMMigrateMem(
    queue: &Object<Queue>,
    count: cl_uint,
    pointers: *mut *const c_void,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    ensure!(count > 0 && !pointers.is_null(), InvalidValue, "svm_pointers is {pointers:p} and has {count} entries");
    validate_migration_flags(flags)?;
    // SAFETY: each array is NULL or has `count` entries.
    let [starts, sizes] = [pointers.cast_const().cast::<u64>(), sizes.cast()]
        .map(|array| unsafe { addresses(array.into(), count as usize) });
    for (index, start) in starts.into_iter().enumerate() {
        validate_shared(queue, start as *const c_void, sizes.get(index).map_or(0, |size| *size as usize))?;
    }
    // An allocation has one place, which all devices of its context reach.
    events.enqueue(queue, CL_COMMAND_SVM_MIGRATE_MEM, false, Command::Marker)
}

#[apply(entry_point)]
fn clSetKernelArgSVMPointer(kernel: &Object<Kernel>, index: cl_uint, pointer: *const c_void) -> Result<()> {
    set_pointer(&kernel.program.context, &kernel.core, index, pointer)
}

pub fn set_pointer(context: &Context, kernel: &CoreKernel, index: cl_uint, pointer: *const c_void) -> Result<()> {
    let address = pointer.addr() as u64;
    // A pointer just past an allocation's end is valid too, and it is no error to pass one that is never followed.
    let buffer = context.shared_memory.find(address, 0).map(|(buffer, _)| buffer);
    kernel.set_arg(index, Arg::Address(address, buffer.as_slice()))
}

#[apply(entry_point)]
fn clSetKernelExecInfo(
    kernel: &Object<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    set_exec_info(&kernel.program.context, &kernel.core, name, size, value)
}

pub fn set_exec_info(
    context: &Context,
    kernel: &CoreKernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    let pointers = || {
        let is_list = size % size_of::<u64>() == 0 && (size == 0 || !value.is_null());
        ensure!(is_list, InvalidValue, "param_value is NULL, or its {size} bytes are not a list of pointers");
        // SAFETY: the value has `size` bytes.
        Ok(unsafe { addresses(value.cast(), size / size_of::<u64>()) }.into_iter())
    };
    let buffers: Vec<_> = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            pointers()?.filter_map(|address| Some(context.shared_memory.find(address, 0)?.0)).collect()
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            pointers()?.flat_map(|address| context.device_addresses.find(context.devices(), address)).collect()
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(size == size_of::<cl_bool>(), InvalidValue, "param_value_size is {size}, not that of a cl_bool");
            // SAFETY: the value has `size` bytes.
            let wanted = unsafe { value.cast::<cl_bool>() }.require("param_value")?;
            ensure!(wanted == CL_FALSE, InvalidOperation, "no device of the context shares all of the host's memory");
            return Ok(());
        }
        _ => fail!(InvalidValue, "{name:#x} is not a kind of execution information"),
    };
    kernel.set_indirect(name == CL_KERNEL_EXEC_INFO_SVM_PTRS, &buffers);
    Ok(())
}
