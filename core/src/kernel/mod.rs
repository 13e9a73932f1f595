//! Kernel objects: a function of a built program, and the arguments that are set for it.

mod args;
mod code;
mod facts;
mod part;
mod policy;

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use trefoil_protocol::{ArgDeclaration, ArgInfo, ArgKind, KernelInfo};

pub use self::args::Arg;
pub(crate) use self::args::{Args, Slot};
pub(crate) use self::code::{KernelCode, Variant};
pub(crate) use self::facts::group_extent;
pub(crate) use self::part::Part;
use crate::launch::Planner;
use crate::memory::Buffer;
use crate::program::Executable;
use crate::{Context, Device, Program, Result, ensure, error, fail};

pub struct Kernel {
    program: Arc<Program>,
    /// One for each device that the program was built for; never empty.
    devices: Arc<[DeviceKernel]>,
    pub(crate) state: Mutex<State>,
}

pub(crate) struct State {
    pub args: Args,
    pub planner: Planner,
}

/// A kernel as it was built for one device.
pub struct DeviceKernel {
    pub(crate) code: Arc<KernelCode>,
    pub(crate) executable: Executable,
}

impl DeviceKernel {
    pub fn info(&self) -> &KernelInfo {
        &self.code.info
    }

    /// Other code of the same executable. It does not count as a kernel object of the program.
    pub(crate) fn sibling(&self, code: Arc<KernelCode>) -> Self {
        Self { code, executable: self.executable.detached() }
    }

    pub fn max_block_items(&self) -> usize {
        let required = self.info().required_block.map(|block| block.map(|size| size as usize));
        let required = required.map_or(usize::MAX, |block| block.into_iter().fold(1, usize::saturating_mul));
        required.min(self.code.device.limits().max_block_items)
    }

    pub fn preferred_block_multiple(&self) -> usize {
        (self.code.device.target().sub_group_size as usize).min(self.max_block_items())
    }
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &[u8]) -> Result<Self> {
        let name = String::from_utf8_lossy(name);
        let executables = program.executables()?;
        let built_for = executables.len();
        let on_device =
            |executable: Executable| Some(DeviceKernel { code: executable.built.kernel(&name)?.clone(), executable });
        let devices: Arc<[_]> = executables.into_iter().filter_map(on_device).collect();
        let Some(first) = devices.first() else { fail!(InvalidKernelName, "the program has no kernel `{name}`") };
        let agree = devices.len() == built_for && devices.iter().all(|it| same_signature(it.info(), first.info()));
        ensure!(agree, InvalidKernelDefinition, "kernel `{name}` is not the same on all of the program's devices");
        let state = State { args: Args::new(first.info().args.len()), planner: Planner::default() };
        Ok(Self { program: program.clone(), devices, state: Mutex::new(state) })
    }

    /// Every kernel that is the same on all of the program's devices.
    pub fn all(program: &Arc<Program>) -> Result<Vec<Self>> {
        Ok(program.kernel_names()?.iter().flat_map(|name| Self::new(program, name.as_bytes())).collect())
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn context(&self) -> &Arc<Context> {
        self.program.context()
    }

    pub fn info(&self) -> &KernelInfo {
        self.devices[0].info()
    }

    pub fn on(&self, device: &Device) -> Result<&DeviceKernel> {
        self.devices.iter().find(|kernel| kernel.code.device == device).ok_or_else(|| {
            error!(InvalidProgramExecutable, "kernel `{}` is not built for {}", self.info().name, device.name())
        })
    }

    pub fn arg(&self, index: u32) -> Result<&ArgInfo> {
        let KernelInfo { name, args, .. } = self.info();
        let missing = || error!(InvalidArgIndex, "kernel `{name}` has {} arguments; the index is {index}", args.len());
        args.get(index as usize).ok_or_else(missing)
    }

    pub fn arg_declaration(&self, index: u32) -> Result<&ArgDeclaration> {
        let declaration = self.arg(index)?.declaration.as_ref().filter(|_| !self.program.is_from_binaries());
        declaration.ok_or_else(|| {
            error!(KernelArgInfoNotAvailable, "the kernel was not compiled from source with -cl-kernel-arg-info")
        })
    }

    pub fn set_arg(&self, index: u32, arg: Arg<'_>) -> Result<()> {
        let kind = self.arg(index)?.kind;
        self.state.lock().args.set(index as usize, kind, arg).map_err(|why| {
            crate::Error::new(why.code(), format_args!("argument {index} of `{}` {}", self.info().name, why.reason()))
        })
    }

    /// Replaces those of the buffers that the kernel reaches other than through its arguments that are of one kind:
    /// shared virtual memory, or not.
    pub fn set_indirect(&self, is_shared: bool, buffers: &[Arc<Buffer>]) {
        let others = self.state.lock().args.indirect.clone();
        let is_other =
            |buffer: &Weak<Buffer>| buffer.upgrade().is_some_and(|it| it.is_shared_virtual_memory() != is_shared);
        let all = others.into_iter().filter(is_other).chain(buffers.iter().map(Arc::downgrade)).collect();
        self.state.lock().args.indirect = all;
    }

    /// The first argument that has not been set.
    pub fn unset_arg(&self) -> Option<u32> {
        self.state.lock().args.first_unset().map(|index| index as u32)
    }

    /// The local memory that a launch would take, with the `local` arguments as they are set now.
    pub fn local_bytes(&self, device: &Device) -> Result<u64> {
        let info = self.on(device)?.info();
        Ok(self.state.lock().args.local_bytes(info))
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        let state = State { args: self.state.lock().args.clone(), planner: Planner::default() };
        Self { program: self.program.clone(), devices: self.devices.clone(), state: Mutex::new(state) }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.state.get_mut().planner.retire(&self.devices);
    }
}

fn same_signature(one: &KernelInfo, other: &KernelInfo) -> bool {
    let declared = |arg: &ArgInfo| match arg.kind {
        ArgKind::Value { size, .. } => ArgKind::Value { size, shapes_code: false },
        kind => kind,
    };
    one.args.iter().map(declared).eq(other.args.iter().map(declared))
}
