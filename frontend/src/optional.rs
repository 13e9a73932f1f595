//! The entry points of optional features that no device has. They answer as the specification's appendix on optional
//! features says.

use crate::kernel::Kernel;
use crate::prelude::*;
use crate::program::Program;

fn absent<T>(feature: &str) -> Result<T> {
    fail!(InvalidOperation, "no device of the context has {feature}")
}

const SVM: &str = "shared virtual memory";

#[apply(entry_point)]
fn clCreateSubDevices(
    device: &Object<Device>,
    _properties: *const cl_device_partition_property,
    _devices: Listing<cl_device_id>,
) -> Result<()> {
    fail!(InvalidValue, "{} cannot be partitioned", device.name())
}

#[apply(entry_point)]
fn clSetProgramReleaseCallback(
    _program: &Object<Program>,
    _notify: Option<unsafe extern "C" fn(cl_program, *mut c_void)>,
    _user_data: UserData,
) -> Result<()> {
    absent("destructors of program-scope variables")
}

#[apply(entry_point)]
fn clEnqueueNativeKernel(
    _queue: &Object<Queue>,
    _function: Option<unsafe extern "C" fn(*mut c_void)>,
    _args: *mut c_void,
    _args_size: usize,
    _mems: List<Mem>,
    _mem_places: *mut *const c_void,
    _events: Events,
) -> Result<()> {
    absent("native kernels")
}

#[apply(entry_point)]
fn clSVMAlloc(
    _context: &Object<Context>,
    _flags: cl_svm_mem_flags,
    _size: usize,
    _align: cl_uint,
) -> Result<*mut c_void, Error> {
    absent(SVM)
}

#[apply(entry_point)]
fn clSVMFree(_context: &Object<Context>, _pointer: *mut c_void) -> Result<(), Error> {
    Ok(())
}

#[apply(entry_point)]
fn clEnqueueSVMFree(
    _queue: &Object<Queue>,
    _count: cl_uint,
    _pointers: *mut *mut c_void,
    _free: Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>,
    _user_data: UserData,
    _events: Events,
) -> Result<()> {
    absent(SVM)
}

#[apply(entry_point)]
fn clEnqueueSVMMemcpy(
    _queue: &Object<Queue>,
    _blocking: bool,
    _target: *mut c_void,
    _source: *const c_void,
    _size: usize,
    _events: Events,
) -> Result<()> {
    absent(SVM)
}

#[apply(entry_point)]
fn clEnqueueSVMMemFill(
    _queue: &Object<Queue>,
    _pointer: *mut c_void,
    _pattern: *const c_void,
    _pattern_size: usize,
    _size: usize,
    _events: Events,
) -> Result<()> {
    absent(SVM)
}

#[apply(entry_point)]
fn clEnqueueSVMMap(
    _queue: &Object<Queue>,
    _blocking: bool,
    _flags: cl_map_flags,
    _pointer: *mut c_void,
    _size: usize,
    _events: Events,
) -> Result<()> {
    absent(SVM)
}

#[apply(entry_point)]
fn clEnqueueSVMUnmap(_queue: &Object<Queue>, _pointer: *mut c_void, _events: Events) -> Result<()> {
    absent(SVM)
}

#[apply(entry_point)]
fn clEnqueueSVMMigrateMem(
    _queue: &Object<Queue>,
    _count: cl_uint,
    _pointers: *mut *const c_void,
    _sizes: *const usize,
    _flags: cl_mem_migration_flags,
    _events: Events,
) -> Result<()> {
    absent(SVM)
}

#[apply(entry_point)]
fn clSetKernelArgSVMPointer(_kernel: &Object<Kernel>, _index: cl_uint, _pointer: *const c_void) -> Result<()> {
    absent(SVM)
}

#[apply(entry_point)]
fn clSetKernelExecInfo(
    _kernel: &Object<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => absent(SVM),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(size == size_of::<cl_bool>(), InvalidValue, "param_value_size is {size}, not that of a cl_bool");
            // SAFETY: the value has the size of a cl_bool.
            let value = unsafe { value.cast::<cl_bool>() };
            if value.require("param_value")? == CL_FALSE { Ok(()) } else { absent("system-wide shared memory") }
        }
        _ => fail!(InvalidValue, "{name:#x} is not a kind of execution information"),
    }
}
