//! The queries of programs and their builds.

use trefoil_core::BuildStatus;
use trefoil_protocol::ModuleKind;

use crate::device::{device_handles, validate_device};
use crate::prelude::*;
use crate::program::Program;

#[apply(entry_point)]
fn clGetProgramInfo(program: &Object<Program>, name: cl_program_info, reply: Reply) -> Result<()> {
    let core = &program.core;
    let devices = core.devices();
    match name {
        CL_PROGRAM_REFERENCE_COUNT => reply.value(program.references()),
        CL_PROGRAM_CONTEXT => reply.value(program.context.handle()),
        CL_PROGRAM_NUM_DEVICES => reply.value(devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => reply.slice(&device_handles(devices)),
        CL_PROGRAM_SOURCE => reply.text(core.source()),
        CL_PROGRAM_IL => reply.slice(core.il()),
        CL_PROGRAM_BINARY_SIZES => reply.slice(&devices.iter().map(|it| core.binary(it).len()).collect::<Vec<_>>()),
        CL_PROGRAM_BINARIES => {
            for (device, target) in devices.iter().zip(reply.pointers(devices.len())?.unwrap_or_default()) {
                // SAFETY: each pointer is NULL or has room for the size that CL_PROGRAM_BINARY_SIZES gives.
                unsafe { target.set_all(&core.binary(device)) };
            }
            Ok(())
        }
        CL_PROGRAM_NUM_KERNELS => reply.value::<usize>(core.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => reply.text(core.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            core.kernel_names().and_then(|_| reply.flag(false))
        }
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clGetProgramBuildInfo(
    program: &Object<Program>,
    device: &Object<Device>,
    name: cl_program_build_info,
    reply: Reply,
) -> Result<()> {
    let build = program.core.build_info(validate_device(device, "program", program.core.devices())?);
    match name {
        CL_PROGRAM_BUILD_STATUS => reply.value(match build.status {
            BuildStatus::None => CL_BUILD_NONE,
            BuildStatus::InProgress => CL_BUILD_IN_PROGRESS,
            BuildStatus::Success => CL_BUILD_SUCCESS,
            BuildStatus::Error => CL_BUILD_ERROR,
        }),
        CL_PROGRAM_BUILD_OPTIONS => reply.text(build.options),
        CL_PROGRAM_BUILD_LOG => reply.text(build.log),
        CL_PROGRAM_BINARY_TYPE => reply.value(match build.kind {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(ModuleKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(ModuleKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(ModuleKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let has_variables = device.has("__opencl_c_program_scope_global_variables");
            reply.value::<usize>(if has_variables { build.variable_bytes } else { 0 })
        }
        _ => reply.unknown(name),
    }
}
