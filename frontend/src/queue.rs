//! Command queues, and the commands that only order others.

use trefoil_core::queue::{Command, QueueProperties};
use trefoil_core::trace::Track;

use crate::device::{device_handle, validate_device};
use crate::device_queue::{self, has_device_queues};
use crate::event::Event;
use crate::prelude::*;

pub struct Queue {
    pub core: Arc<trefoil_core::queue::Queue>,
    pub context: Ref<Context>,
    pub device: &'static trefoil_core::Device,
    /// Its row in a trace.
    pub track: Option<Track>,
    pub flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
}

impl Queue {
    pub fn is_on_device(&self) -> bool {
        self.flags & CL_QUEUE_ON_DEVICE != 0
    }

    #[inline]
    pub fn validate_on_host(&self) -> Result<()> {
        ensure!(!self.is_on_device(), InvalidCommandQueue, "only kernels can use an on-device queue");
        Ok(())
    }
}

impl Kind for Queue {
    const NAME: &str = "cl_command_queue";
    const INVALID: Code = Code::InvalidCommandQueue;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.context.core)
    }
}

pub const HOST_FLAGS: cl_command_queue_properties = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const DEVICE_FLAGS: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

pub fn supported_queue_properties(device: &trefoil_core::Device) -> cl_command_queue_properties {
    if device.limits().out_of_order_queues { HOST_FLAGS } else { CL_QUEUE_PROFILING_ENABLE }
}

#[apply(entry_point)]
fn clCreateCommandQueue(
    context: &Object<Context>,
    device: &Object<Device>,
    flags: cl_command_queue_properties,
) -> Result<Ref<Queue>> {
    validate_known(flags, HOST_FLAGS)?;
    create(context, device, flags, None, &[])
}

#[apply(entry_point)]
fn clCreateCommandQueueWithProperties(
    context: &Object<Context>,
    device: &Object<Device>,
    properties: Properties<cl_queue_properties>,
) -> Result<Ref<Queue>> {
    let (mut flags, mut size) = (0, None);
    for (name, value) in properties.pairs(Code::InvalidValue)? {
        match cl_command_queue_info::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => size = Some(value),
            _ => fail!(InvalidValue, "{name:#x} is not a queue property of this platform"),
        }
    }
    validate_known(flags, HOST_FLAGS | DEVICE_FLAGS)?;
    if flags & CL_QUEUE_ON_DEVICE != 0 {
        let out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
        ensure!(out_of_order, InvalidValue, "CL_QUEUE_ON_DEVICE needs CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
    } else {
        ensure!(flags & DEVICE_FLAGS == 0, InvalidValue, "CL_QUEUE_ON_DEVICE_DEFAULT needs CL_QUEUE_ON_DEVICE");
        ensure!(size.is_none(), InvalidValue, "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE");
    }
    let size = (flags & CL_QUEUE_ON_DEVICE != 0).then(|| device_queue::validate_size(size)).transpose()?;
    let create = || create(context, device, flags, size, properties.as_slice());
    if flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0 {
        context.default_queues.retain_or(device.core, create)
    } else {
        create()
    }
}

fn validate_known(flags: cl_command_queue_properties, known: cl_command_queue_properties) -> Result<()> {
    ensure!(flags & !known == 0, InvalidValue, "the queue's properties {flags:#x} have bits outside {known:#x}");
    Ok(())
}

fn create(
    context: &Object<Context>,
    device: &Device,
    flags: cl_command_queue_properties,
    on_device_bytes: Option<cl_uint>,
    properties: &[cl_queue_properties],
) -> Result<Ref<Queue>> {
    let device = validate_device(device, "context", context.devices())?;
    let is_on_device = on_device_bytes.is_some() && has_device_queues(device);
    let supported = if is_on_device { HOST_FLAGS | DEVICE_FLAGS } else { supported_queue_properties(device) };
    ensure!(
        flags & !supported == 0,
        InvalidQueueProperties,
        "the queue's properties are {flags:#x}; {} supports {supported:#x}",
        device.name()
    );
    let track = Track::new(format_args!("queue on {}", device.name()));
    let wanted = QueueProperties {
        // An on-device queue also runs the commands of others, and only those with events are timed.
        profiling: flags & CL_QUEUE_PROFILING_ENABLE != 0 || is_on_device || track.is_some(),
        out_of_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 && !is_on_device,
        on_device_bytes,
    };
    let core = trefoil_core::queue::Queue::new(context.core.clone(), device, wanted)?;
    Ok(Object::new(Queue { core, context: context.share(), device, track, flags, properties: properties.to_vec() }))
}

#[apply(entry_point)]
fn clRetainCommandQueue(queue: &Object<Queue>) -> Result<()> {
    queue.retain()
}

#[apply(entry_point)]
fn clReleaseCommandQueue(queue: Releasing<Queue>) -> Result<()> {
    // A flush that fails has failed the commands' events, and is no reason to keep the queue.
    let _ = queue.share()?.core.flush();
    queue.release()
}

#[apply(entry_point)]
fn clGetCommandQueueInfo(queue: &Object<Queue>, name: cl_command_queue_info, reply: Reply) -> Result<()> {
    match name {
        CL_QUEUE_CONTEXT => reply.value(queue.context.handle()),
        CL_QUEUE_DEVICE => reply.value(device_handle(queue.device)),
        CL_QUEUE_REFERENCE_COUNT => reply.value(queue.references()),
        CL_QUEUE_PROPERTIES => reply.value(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => reply.slice(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => {
            reply.value(queue.context.default_queues.get(queue.device).map_or(std::ptr::null_mut(), |it| it.handle()))
        }
        CL_QUEUE_SIZE => match queue.core.properties().on_device_bytes {
            Some(bytes) => reply.value::<cl_uint>(bytes),
            None => fail!(InvalidCommandQueue, "only an on-device queue has a size"),
        },
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clFlush(queue: &Object<Queue>) -> Result<()> {
    queue.validate_on_host()?;
    queue.core.flush()
}

#[apply(entry_point)]
fn clFinish(queue: &Object<Queue>) -> Result<()> {
    queue.validate_on_host()?;
    // A callback may release the queue while we wait.
    queue.core.clone().finish()
}

#[apply(entry_point)]
fn clEnqueueMarkerWithWaitList(queue: &Object<Queue>, events: Events) -> Result<()> {
    events.enqueue(queue, CL_COMMAND_MARKER, false, Command::Join)
}

#[apply(entry_point)]
fn clEnqueueBarrierWithWaitList(queue: &Object<Queue>, events: Events) -> Result<()> {
    events.enqueue(queue, CL_COMMAND_BARRIER, false, Command::Barrier)
}

#[apply(entry_point)]
fn clEnqueueMarker(queue: &Object<Queue>, event: Out<cl_event>) -> Result<()> {
    Events::new(List::EMPTY, event.require("event")?).enqueue(queue, CL_COMMAND_MARKER, false, Command::Join)
}

#[apply(entry_point)]
fn clEnqueueBarrier(queue: &Object<Queue>) -> Result<()> {
    Events::new(List::EMPTY, Out::NULL).enqueue(queue, CL_COMMAND_BARRIER, false, Command::Barrier)
}

#[apply(entry_point)]
fn clEnqueueWaitForEvents(queue: &Object<Queue>, waits: List<Event>) -> Result<()> {
    // This call has other codes for a bad list than the later ones.
    waits.required()?;
    Events::new(waits, Out::NULL).enqueue(queue, CL_COMMAND_BARRIER, false, Command::Barrier)
}
