//! The Vulkan backend, treated as a discrete GPU, behind a wrapper that logs launches and injects faults.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use trefoil_core::{Context, Platform};
use trefoil_pipe::*;

#[derive(Default)]
pub struct Watch {
    /// The call that finds this at 1 fails.
    pub calls_until_fault: AtomicI64,
    /// The fault is the loss of the device. Otherwise one call runs out of memory.
    pub loses_device: AtomicBool,
    is_lost: AtomicBool,
    /// While this is locked for writing, no batch is seen to complete.
    pub stall: RwLock<()>,
    /// For each batch, the dispatches between its barriers.
    pub batches: Mutex<Vec<Vec<u32>>>,
}

/// A pipeline whose dispatches are logged and not run.
pub struct Logged;

impl Pipeline for Logged {
    fn as_any(&self) -> &dyn Any {
        self
    }
}

/// A context on a device of its own.
pub fn context() -> (Arc<Context>, Arc<Watch>) {
    static REAL: LazyLock<(Caps, Arc<dyn Device>)> = LazyLock::new(|| {
        let options =
            trefoil_vulkan::Options { masked_extensions: vec!["all".into(), "windows".into()], as_discrete: true };
        let adapter = trefoil_vulkan::enumerate(&options).adapters.into_iter().next().expect("a Vulkan device");
        (adapter.caps().clone(), adapter.open().unwrap())
    });
    let watch = Arc::<Watch>::default();
    let adapter = Box::new(Watched { inner: &*REAL, watch: watch.clone() });
    let platform = Platform::new(Enumeration { adapters: vec![adapter], rejected: Vec::new() });
    (Context::new(platform.devices().iter().collect(), None), watch)
}

struct Watched<T> {
    inner: T,
    watch: Arc<Watch>,
}

impl<T> Watched<T> {
    fn wrap<U>(&self, inner: U) -> Watched<U> {
        Watched { inner, watch: self.watch.clone() }
    }

    fn call(&self) -> Result<()> {
        if self.watch.calls_until_fault.fetch_sub(1, SeqCst) == 1 {
            if !self.watch.loses_device.load(SeqCst) {
                return Err(Error::OutOfDeviceMemory);
            }
            self.watch.is_lost.store(true, SeqCst);
        }
        if self.watch.is_lost.load(SeqCst) { Err(Error::DeviceLost) } else { Ok(()) }
    }
}

impl Adapter for Watched<&'static (Caps, Arc<dyn Device>)> {
    fn caps(&self) -> &Caps {
        &self.inner.0
    }

    fn open(&self) -> Result<Arc<dyn Device>> {
        Ok(Arc::new(self.wrap(&*self.inner.1)))
    }
}

impl Device for Watched<&'static dyn Device> {
    fn allocate(&self, bytes: u64, placement: Placement) -> Result<Box<dyn Memory>> {
        self.call().and_then(|()| self.inner.allocate(bytes, placement))
    }

    fn import(&self, range: HostRange) -> Option<Box<dyn Memory>> {
        self.inner.import(range)
    }

    fn create_pipeline(&self, source: &PipelineSource<'_>, saved: &mut Vec<u8>) -> Result<Arc<dyn Pipeline>> {
        self.inner.create_pipeline(source, saved)
    }

    fn create_image(&self, description: &ImageDescription) -> Result<Box<dyn Image>> {
        self.inner.create_image(description)
    }

    fn create_view(&self, viewed: Viewed<'_>, format: TexelFormat, sampled: bool) -> Result<Box<dyn View>> {
        self.inner.create_view(viewed, format, sampled)
    }

    fn create_recording(&self, dispatches: &[RecordedDispatch<'_>]) -> Result<Box<dyn Recording>> {
        self.inner.create_recording(dispatches)
    }

    /// As if it could not be made.
    fn copier(&self, _unit_bytes: u64) -> Option<&dyn Pipeline> {
        None
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        self.call()?;
        let inner = self.inner.create_stream()?;
        Ok(Box::new(self.wrap(Open { inner, runs: vec![0] })))
    }
}

struct Open {
    inner: Box<dyn Stream>,
    runs: Vec<u32>,
}

impl Stream for Watched<Open> {
    fn timeline(&self) -> Arc<dyn Timeline> {
        Arc::new(self.wrap(self.inner.inner.timeline()))
    }

    fn begin(&mut self) -> Result<()> {
        self.call().and_then(|()| self.inner.inner.begin())
    }

    fn wait_for(&mut self, timeline: &Arc<dyn Timeline>, serial: Serial) {
        self.inner.inner.wait_for(timeline, serial);
    }

    fn barrier(&mut self) {
        self.inner.runs.push(0);
        self.inner.inner.barrier();
    }

    fn dispatch(&mut self, _pipeline: &dyn Pipeline, _inputs: &[u8], _groups: [u32; 3]) {
        *self.inner.runs.last_mut().unwrap() += 1;
    }

    fn replay(&mut self, recording: &dyn Recording) {
        self.inner.inner.replay(recording);
    }

    fn copy(&mut self, from: &dyn Memory, to: &dyn Memory, regions: &[CopyRegion]) {
        self.inner.inner.copy(from, to, regions);
    }

    fn fill(&mut self, memory: &dyn Memory, offset: u64, bytes: u64, word: u32) {
        self.inner.inner.fill(memory, offset, bytes, word);
    }

    fn copy_texels(&mut self, from: Texels<'_>, to: Texels<'_>, size: [u32; 3]) {
        self.inner.inner.copy_texels(from, to, size);
    }

    fn timestamp(&mut self) -> Result<()> {
        self.call().and_then(|()| self.inner.inner.timestamp())
    }

    fn submit(&mut self) -> Result<()> {
        self.watch.batches.lock().push(std::mem::replace(&mut self.inner.runs, vec![0]));
        self.call().and_then(|()| self.inner.inner.submit())
    }

    fn take_timestamps(&mut self, serial: Serial, times: &mut Vec<u64>) -> Result<()> {
        self.call().and_then(|()| self.inner.inner.take_timestamps(serial, times))
    }
}

impl Timeline for Watched<Arc<dyn Timeline>> {
    fn completed(&self) -> Serial {
        if self.watch.stall.is_locked_exclusive() { 0 } else { self.inner.completed() }
    }

    /// A device that is really lost has stopped, so this one is let finish before it is reported.
    fn wait(&self, serial: Serial, timeout: Duration) -> Result<bool> {
        drop(self.watch.stall.read());
        let result = self.inner.wait(serial, timeout);
        if self.watch.is_lost.load(SeqCst) { Err(Error::DeviceLost) } else { result }
    }

    fn as_any(&self) -> &dyn Any {
        self.inner.as_any()
    }
}
