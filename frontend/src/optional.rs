//! The entry points of optional features that no device has. They answer as the specification's appendix on optional
//! features says.

use crate::prelude::*;
use crate::program::Program;

fn absent<T>(feature: &str) -> Result<T> {
    fail!(InvalidOperation, "no device of the context has {feature}")
}

#[apply(entry_point)]
fn clCreateSubDevices(
    device: &Object<Device>,
    _properties: *const cl_device_partition_property,
    _devices: Listing<cl_device_id>,
) -> Result<()> {
    fail!(InvalidValue, "{} cannot be partitioned", device.name())
}

#[apply(entry_point)]
fn clSetCommandQueueProperty(
    _queue: &Object<Queue>,
    _flags: cl_command_queue_properties,
    _enable: bool,
    _old_flags: Out<cl_command_queue_properties>,
) -> Result<()> {
    absent("OpenCL 1.0's queues, whose properties can change")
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
