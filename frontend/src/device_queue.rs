//! What is particular to on-device queues, which only kernels enqueue to.

use std::sync::Weak;

use parking_lot::Mutex;

use crate::device::validate_device;
use crate::prelude::*;

/// About 50,000 launches: programs that enqueue from each work-item seldom check for a full queue.
pub const PREFERRED_BYTES: cl_uint = 8 << 20;
pub const MAX_BYTES: cl_uint = 16 << 20;
/// More are made on request, since one takes memory only while a kernel that can name it runs.
pub const MAX_QUEUES: cl_uint = 16;

pub fn has_device_queues(device: &trefoil_core::Device) -> bool {
    device.has("__opencl_c_device_enqueue")
}

/// A context's default on-device queues. One stops being that when the application releases it.
#[derive(Default)]
pub struct DefaultQueues(Mutex<Vec<Weak<Object<Queue>>>>);

impl DefaultQueues {
    pub fn get(&self, device: &trefoil_core::Device) -> Option<Ref<Queue>> {
        find(&self.0.lock(), device)
    }

    /// The device's default queue with one more reference, or else a new one that becomes the default.
    pub fn retain_or(
        &self,
        device: &trefoil_core::Device,
        create: impl FnOnce() -> Result<Ref<Queue>>,
    ) -> Result<Ref<Queue>> {
        let queues = &mut self.0.lock();
        match find(queues, device) {
            Some(queue) => queue.retain().map(|()| queue),
            None => create().inspect(|queue| replace(queues, queue)),
        }
    }
}

fn find(queues: &[Weak<Object<Queue>>], device: &trefoil_core::Device) -> Option<Ref<Queue>> {
    queues.iter().filter_map(Weak::upgrade).find(|queue| queue.device == device)
}

fn replace(queues: &mut Vec<Weak<Object<Queue>>>, queue: &Ref<Queue>) {
    queues.retain(|old| old.upgrade().is_some_and(|old| old.device != queue.device));
    queues.push(Arc::downgrade(queue));
    queue.context.core.set_default_queue(&queue.core);
}

pub fn validate_size(size: Option<cl_queue_properties>) -> Result<cl_uint> {
    let size = size.unwrap_or(PREFERRED_BYTES.into());
    ensure!(size <= MAX_BYTES.into(), InvalidValue, "CL_QUEUE_SIZE is {size}; the limit is {MAX_BYTES}");
    Ok(size as cl_uint)
}

#[apply(entry_point)]
fn clSetDefaultDeviceCommandQueue(context: &Object<Context>, device: &Object<Device>, queue: Handle) -> Result<()> {
    let device = validate_device(device, "context", context.devices())?;
    ensure!(has_device_queues(device), InvalidOperation, "{} has no on-device queues", device.name());
    let queue = Object::<Queue>::resolve(queue)?;
    ensure!(
        queue.is_on_device() && queue.device == device && context.validate_owns(queue).is_ok(),
        InvalidCommandQueue,
        "{:p} is not an on-device queue of this context and device",
        queue.handle()
    );
    replace(&mut context.default_queues.0.lock(), &queue.share());
    Ok(())
}
