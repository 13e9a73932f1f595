//! `cl_khr_command_buffer`: making, finalising and enqueuing command buffers.

pub mod commands;
pub mod mutable;

use parking_lot::{Mutex, MutexGuard};
use trefoil_core::queue::{CommandList, Step};

use self::mutable::MutableCommand;
use crate::device_queue::has_device_queues;
use crate::prelude::*;

/// `opencl-sys` has another number under this name.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_command_buffer_properties_khr = 0x12B7;

pub struct CommandBuffer {
    queue: Ref<Queue>,
    properties: Vec<cl_command_buffer_properties_khr>,
    is_mutable: bool,
    asserts: cl_mutable_dispatch_asserts_khr,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    list: CommandList,
    state: cl_command_buffer_state_khr,
    /// Those given out so far, which count from 1.
    sync_points: cl_sync_point_khr,
    /// Their handles live as long as the command buffer.
    mutables: Vec<Ref<MutableCommand>>,
}

impl Kind for CommandBuffer {
    const NAME: &str = "cl_command_buffer_khr";
    const INVALID: Code = Code::InvalidCommandBuffer;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.queue.context.core)
    }
}

impl CommandBuffer {
    fn recording(&self) -> Result<MutexGuard<'_, Contents>> {
        let contents = self.contents.lock();
        let is_recording = contents.state == CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
        ensure!(is_recording, InvalidOperation, "the command buffer has been finalised");
        Ok(contents)
    }
}

impl Contents {
    /// Sets the state of a command buffer that has been finalised.
    fn settle(&mut self) {
        let lacks_arguments = |step: &Step| matches!(step, Step::Launch(kernel, _) if kernel.unset_arg().is_some());
        self.state = match self.list.steps().iter().any(lacks_arguments) {
            true => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            false => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
        };
    }
}

pub fn capabilities(device: &Device) -> cl_device_command_buffer_capabilities_khr {
    let nested = if has_device_queues(device) { CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR } else { 0 };
    CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR | nested
}

/// The one queue of a list that may be empty.
fn validate_queue<'call>(queues: &List<Queue>) -> Result<Option<&'call Object<Queue>>> {
    let mut queues = queues.optional()?;
    ensure!(queues.len() <= 1, InvalidValue, "there are {} queues; a command buffer has one", queues.len());
    let queue = queues.next().transpose()?;
    let is_on_device = queue.is_some_and(|queue| queue.is_on_device());
    ensure!(!is_on_device, IncompatibleCommandQueue, "an on-device queue cannot run a command buffer");
    Ok(queue)
}

fn validate_bits(name: &str, bits: cl_bitfield, known: cl_bitfield) -> Result<cl_bitfield> {
    ensure!(bits & !known == 0, InvalidValue, "the {name} {bits:#x} have bits outside {known:#x}");
    Ok(bits)
}

fn validate_asserts(asserts: cl_mutable_dispatch_asserts_khr) -> Result<cl_mutable_dispatch_asserts_khr> {
    validate_bits("asserts", asserts, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR)
}

#[apply(entry_point)]
fn clCreateCommandBufferKHR(
    queues: List<Queue>,
    properties: Properties<cl_command_buffer_properties_khr>,
) -> Result<Ref<CommandBuffer>> {
    let queue = validate_queue(&queues)?.ok_or_else(|| error!(InvalidValue, "the list of queues is empty"))?;
    let (mut flags, mut asserts) = (0, 0);
    for (name, value) in properties.pairs(Code::InvalidValue)? {
        match name {
            CL_COMMAND_BUFFER_FLAGS_KHR => flags = value,
            CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR => asserts = validate_asserts(value)?,
            _ => fail!(InvalidValue, "{name:#x} is not a property of command buffers"),
        }
    }
    // Each run has its own copy of all that may change, so any command buffer may be used simultaneously.
    validate_bits("flags", flags, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR)?;
    Ok(Object::new(CommandBuffer {
        queue: queue.share(),
        properties: properties.as_slice().to_vec(),
        is_mutable: flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0,
        asserts,
        contents: Mutex::default(),
    }))
}

#[apply(entry_point)]
fn clRetainCommandBufferKHR(buffer: &Object<CommandBuffer>) -> Result<()> {
    buffer.retain()
}

#[apply(entry_point)]
fn clReleaseCommandBufferKHR(buffer: Releasing<CommandBuffer>) -> Result<()> {
    buffer.release()
}

#[apply(entry_point)]
fn clFinalizeCommandBufferKHR(buffer: &Object<CommandBuffer>) -> Result<()> {
    buffer.recording().map(|mut contents| contents.settle())
}

#[apply(entry_point)]
fn clEnqueueCommandBufferKHR(queues: List<Queue>, buffer: &Object<CommandBuffer>, events: Events) -> Result<()> {
    let queue = validate_queue(&queues)?.unwrap_or(&buffer.queue);
    ensure!(queue.device == buffer.queue.device, InvalidDevice, "the queue is not on {}", buffer.queue.device.name());
    queue.context.validate_owns(buffer)?;
    events.enqueue_with(queue, CL_COMMAND_COMMAND_BUFFER_KHR, false, |how| {
        let mut contents = buffer.contents.lock();
        let command = match contents.state {
            CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR => contents.list.command(&queue.core)?,
            CL_COMMAND_BUFFER_STATE_RECORDING_KHR => fail!(InvalidOperation, "the command buffer is not finalised"),
            _ => fail!(InvalidOperation, "a kernel in the command buffer has an argument that has not been set"),
        };
        drop(contents);
        queue.core.enqueue(command, how)
    })
}

#[apply(entry_point)]
fn clGetCommandBufferInfoKHR(
    buffer: &Object<CommandBuffer>,
    name: cl_command_buffer_info_khr,
    reply: Reply,
) -> Result<()> {
    match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => reply.value::<cl_uint>(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => reply.value(buffer.queue.handle()),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => reply.value(buffer.references()),
        CL_COMMAND_BUFFER_STATE_KHR => reply.value(buffer.contents.lock().state),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => reply.slice(&buffer.properties),
        CL_COMMAND_BUFFER_CONTEXT_KHR => reply.value(buffer.queue.context.handle()),
        _ => reply.unknown(name),
    }
}
