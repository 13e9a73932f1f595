//! A context: some devices, and where their errors are reported.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::engine::Engine;
use crate::queue::Queue;
use crate::{Destructors, Device, Error, debug};

pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    devices: Vec<&'static Device>,
    on_error: Option<ErrorCallback>,
    /// The default on-device queue of each device.
    default_queues: Mutex<Vec<Weak<Queue>>>,
    /// It has had shared virtual memory whose pointers kernels must translate.
    translates: AtomicBool,
    destructors: Destructors,
}

impl Context {
    /// `devices` is not empty and holds none twice. They are opened in the background, beside the first build.
    pub fn new(devices: Vec<&'static Device>, on_error: Option<ErrorCallback>) -> Arc<Self> {
        devices.iter().for_each(|device| device.start_opening());
        crate::compiler::start_if_needed();
        let default_queues = Mutex::new(devices.iter().map(|_| Weak::new()).collect());
        Arc::new(Self {
            devices,
            on_error,
            default_queues,
            translates: AtomicBool::new(false),
            destructors: Destructors::default(),
        })
    }

    pub fn devices(&self) -> &[&'static Device] {
        &self.devices
    }

    pub(crate) fn translates(&self) -> bool {
        self.translates.load(Ordering::Relaxed)
    }

    pub(crate) fn start_translating(&self) {
        self.translates.store(true, Ordering::Relaxed);
    }

    pub fn position(&self, device: &Device) -> Option<usize> {
        self.devices.iter().position(|own| *own == device)
    }

    pub(crate) fn position_of_engine(&self, engine: &Arc<Engine>) -> usize {
        match self.devices() {
            [_] => 0,
            devices => devices
                .iter()
                .position(|device| device.engine().is_ok_and(|own| Arc::ptr_eq(own, engine)))
                .expect("memory is used only on the devices of its context"),
        }
    }

    /// A memory object's destructor callback may be put off, and must still come before the context's.
    pub(crate) fn outliving(self: &Arc<Self>, callback: Box<dyn FnOnce() + Send>) -> Box<dyn FnOnce() + Send> {
        let context = self.clone();
        Box::new(move || {
            callback();
            drop(context);
        })
    }

    pub(crate) fn default_queue(&self, device: &Device) -> Option<Arc<Queue>> {
        self.default_queues.lock()[self.position(device)?].upgrade()
    }

    pub fn set_default_queue(&self, queue: &Arc<Queue>) {
        if let Some(position) = self.position(queue.device()) {
            self.default_queues.lock()[position] = Arc::downgrade(queue);
        }
    }

    /// Tells the application of an error that no call returns. No lock may be held: its callback may call us.
    pub fn report(&self, error: &Error) {
        debug!(API, "{error}");
        self.notify(&error.to_string());
    }

    /// Passes a message to the application's callback.
    pub fn notify(&self, message: &str) {
        if let Some(on_error) = &self.on_error {
            on_error(message);
        }
    }

    pub fn on_destroy(&self, callback: Box<dyn FnOnce() + Send>) {
        self.destructors.push(callback);
    }
}
