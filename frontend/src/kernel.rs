//! Making kernels and setting their arguments.

use trefoil_core::{Arg, Kernel as CoreKernel};
use trefoil_protocol::ArgKind;

use crate::memory::kernel_access;
use crate::prelude::*;
use crate::program::Program;
use crate::sampler::Sampler;

pub struct Kernel {
    pub core: CoreKernel,
    pub program: Ref<Program>,
}

impl Kind for Kernel {
    const NAME: &str = "cl_kernel";
    const INVALID: Code = Code::InvalidKernel;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.program.context.core)
    }
}

impl Kernel {
    pub fn name(&self) -> &str {
        &self.core.info().name
    }
}

#[apply(entry_point)]
fn clCreateKernel(program: &Object<Program>, name: Option<&CStr>) -> Result<Ref<Kernel>> {
    let name = name.ok_or_else(|| error!(InvalidValue, "kernel_name is NULL"))?;
    Ok(Object::new(Kernel {
        core: program.with_executable(|it| CoreKernel::new(it, name.to_bytes()))?,
        program: program.share(),
    }))
}

#[apply(entry_point)]
fn clCreateKernelsInProgram(program: &Object<Program>, kernels: Listing<cl_kernel>) -> Result<()> {
    let all = program.with_executable(CoreKernel::all)?;
    let count = all.len();
    let room = kernels.room();
    ensure!(
        room.is_none_or(|room| room >= count),
        InvalidValue,
        "there is room for {} of {count} kernels",
        room.unwrap_or(0)
    );
    if room.is_none() || count == 0 {
        kernels.set_count(count);
        return Ok(());
    }
    let publish = |core| Object::new(Kernel { core, program: program.share() }).handle();
    kernels.fill(&all.into_iter().map(publish).collect::<Vec<_>>())
}

#[apply(entry_point)]
fn clCloneKernel(kernel: &Object<Kernel>) -> Result<Ref<Kernel>> {
    Ok(Object::new(Kernel { core: kernel.core.clone(), program: kernel.program.clone() }))
}

#[apply(entry_point)]
fn clRetainKernel(kernel: &Object<Kernel>) -> Result<()> {
    kernel.retain()
}

#[apply(entry_point)]
fn clReleaseKernel(kernel: Releasing<Kernel>) -> Result<()> {
    kernel.release()
}

#[apply(entry_point)]
fn clSetKernelArg(kernel: &Object<Kernel>, index: cl_uint, size: usize, value: In<c_void>) -> Result<()> {
    set_arg(&kernel.program.context, &kernel.core, index, size, value)
}

#[inline]
pub fn set_arg(context: &Context, kernel: &CoreKernel, index: cl_uint, size: usize, value: In<c_void>) -> Result<()> {
    let arg = decode_arg(context, kernel.arg(index)?.kind, size, value).map_err(|error| {
        let (name, reason) = (&kernel.info().name, error.reason());
        trefoil_core::Error::new(error.code(), format_args!("argument {index} of `{name}`: {reason}"))
    })?;
    kernel.set_arg(index, arg)
}

#[inline]
fn decode_arg<'call>(context: &Context, kind: ArgKind, size: usize, value: In<c_void>) -> Result<Arg<'call>> {
    Ok(match kind {
        ArgKind::Value { size: wanted, .. } => {
            validate_size(size, wanted as usize)?;
            // SAFETY: the value has `size` bytes.
            Arg::Value(unsafe { value.bytes(size, "arg_value") }.map_err(|it| it.with_code(Code::InvalidArgValue))?)
        }
        ArgKind::Local { .. } => {
            ensure!(value.is_null(), InvalidArgValue, "it is a local pointer, which takes a size and NULL");
            Arg::Local(size)
        }
        ArgKind::Global | ArgKind::Constant => match handle_in(size, value)? {
            handle if handle.is_null() => Arg::Buffer(None),
            handle => Arg::Buffer(Some(owned::<Mem>(context, handle)?.buffer()?)),
        },
        ArgKind::Image { access, .. } => {
            let mem = owned::<Mem>(context, handle_in(size, value)?)?;
            let image = mem.image()?;
            ensure!(
                kernel_access(mem.flags).intersects(access),
                InvalidArgValue,
                "the image's flags {:#x} forbid what the kernel does with it",
                mem.flags
            );
            Arg::Image(image)
        }
        ArgKind::Sampler => Arg::Sampler(owned::<Sampler>(context, handle_in(size, value)?)?.bits),
        ArgKind::Pipe { .. } => Arg::Buffer(Some(&owned::<Mem>(context, handle_in(size, value)?)?.pipe()?.buffer)),
        ArgKind::Queue => {
            let queue = owned::<Queue>(context, handle_in(size, value)?)
                .map_err(|it| it.with_code(Code::InvalidDeviceQueue))?;
            ensure!(queue.is_on_device(), InvalidDeviceQueue, "{:p} is not an on-device queue", queue.handle());
            Arg::Queue(&queue.core)
        }
    })
}

#[inline]
fn validate_size(size: usize, wanted: usize) -> Result<()> {
    ensure!(size == wanted, InvalidArgSize, "arg_size is {size}, and its type has {wanted} bytes");
    Ok(())
}

/// The handle that an argument points to. A NULL pointer stands for a NULL handle.
#[inline]
fn handle_in(size: usize, value: In<c_void>) -> Result<Handle> {
    validate_size(size, size_of::<Handle>())?;
    // SAFETY: the value is NULL or has a handle's size.
    Ok(unsafe { value.cast::<Handle>() }.get().unwrap_or(std::ptr::null_mut()))
}

#[inline]
fn owned<'call, T: Kind>(context: &Context, handle: Handle) -> Result<&'call Object<T>> {
    let object = Object::resolve(handle)?;
    context.validate_owns(object).map(|()| object)
}
