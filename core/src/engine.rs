//! An opened device: its memory pools, its queues' schedulers, and the driver's own work on it.

use std::sync::{Arc, Once, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use trefoil_pipe::{Adapter, Caps, HostRange, Placement};

use crate::image::Slots;
use crate::memory::{Block, PinnedRanges, Pool, Rect};
use crate::queue::{Command, DeviceWork, SMALL_BYTES, Scheduler, Transfer, callbacks};
use crate::{Result, process};

static ENGINES: Mutex<Vec<Arc<Engine>>> = Mutex::new(Vec::new());

/// Waits until no queue has anything that it could run and the callbacks have returned, or the time is up.
pub(crate) fn wait_until_quiet(deadline: Instant) {
    let engines = ENGINES.lock().clone();
    let is_quiet = || engines.iter().flat_map(|engine| engine.schedulers()).all(|scheduler| scheduler.is_quiet());
    while !(is_quiet() && callbacks::are_quiet()) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A device that is opened when it is first needed.
pub struct LazyEngine {
    adapter: Box<dyn Adapter>,
    engine: OnceLock<Result<Arc<Engine>>>,
    prefetched: Once,
}

impl LazyEngine {
    pub fn new(adapter: Box<dyn Adapter>) -> Self {
        Self { adapter, engine: OnceLock::new(), prefetched: Once::new() }
    }

    pub fn caps(&self) -> &Caps {
        self.adapter.caps()
    }

    pub fn get(&self) -> Result<&Arc<Engine>> {
        let open = || {
            let engine = Engine::new(self.adapter.open()?, self.caps().clone());
            ENGINES.lock().push(engine.clone());
            process::watch_exit();
            Ok(engine)
        };
        self.engine.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// Opens the device in the background. Without a thread for that, its first user opens it.
    ///
    /// A backend adds exit handlers as it opens, and only the end of a thread that is watched comes before those. So
    /// this is left to the main thread, which is the one that exits in nearly every program.
    pub fn prefetch(&'static self) {
        process::watch_thread_end();
        if !trefoil_system::is_main_thread() {
            return;
        }
        self.prefetched.call_once(|| {
            process::watch_exit();
            if let Some(busy) = process::Busy::begin() {
                drop(process::spawn("trefoil-open", move || drop((self.get(), busy))));
            }
        });
    }
}

pub struct Engine {
    device: Arc<dyn trefoil_pipe::Device>,
    caps: Caps,
    /// The application's buffers share no allocation with the driver's data, which a stray write would corrupt.
    buffers: Arc<Pool>,
    /// One for each [`Placement`].
    own: [Arc<Pool>; 5],
    pub(crate) pinned: PinnedRanges,
    pub(crate) image_slots: Slots,
    /// Those of the application's queues.
    schedulers: Mutex<Vec<Weak<Scheduler>>>,
    /// Runs the driver's own commands, one at a time.
    service: Mutex<Option<Arc<Scheduler>>>,
}

impl Engine {
    pub(crate) fn new(device: Arc<dyn trefoil_pipe::Device>, caps: Caps) -> Arc<Self> {
        let pool = |placement| Pool::new(device.clone(), placement, &caps);
        Arc::new(Self {
            buffers: pool(Placement::Device),
            own: [Placement::Device, Placement::Upload, Placement::Host, Placement::Mirrored, Placement::Unified]
                .map(pool),
            pinned: PinnedRanges::default(),
            image_slots: Slots::default(),
            schedulers: Mutex::default(),
            service: Mutex::default(),
            device,
            caps,
        })
    }

    pub fn caps(&self) -> &Caps {
        &self.caps
    }

    pub fn device(&self) -> &Arc<dyn trefoil_pipe::Device> {
        &self.device
    }

    /// Memory for the driver's own data, or shared virtual memory.
    pub fn allocate(&self, bytes: u64, placement: Placement) -> Result<Block> {
        self.allocate_from(&self.own[placement as usize], bytes)
    }

    /// Memory for one of the application's buffers. This may wait for queues, so no lock of theirs may be held.
    pub(crate) fn allocate_buffer(&self, bytes: u64) -> Result<Block> {
        // Released buffers live on while commands use them, and a device that shares memory never says that it is full.
        let is_tight = self.caps.shares_memory && self.buffers.would_grow_past(bytes, self.caps.memory_bytes / 2);
        if is_tight {
            self.drain_queues();
        }
        self.allocate_from(&self.buffers, bytes).or_else(|_| {
            self.drain_queues();
            self.allocate_from(&self.buffers, bytes)
        })
    }

    fn allocate_from(&self, pool: &Arc<Pool>, bytes: u64) -> Result<Block> {
        let retry = |_| {
            self.trim();
            pool.allocate(bytes)
        };
        Ok(pool.allocate(bytes).or_else(retry)?)
    }

    /// Gives the memory that the pools keep for later back to the device.
    pub(crate) fn trim(&self) {
        self.own.iter().chain([&self.buffers]).for_each(|pool| pool.trim());
    }

    /// Adds a queue's scheduler, and returns the others.
    pub(crate) fn register(&self, scheduler: &Arc<Scheduler>) -> Vec<Arc<Scheduler>> {
        let mut schedulers = self.schedulers.lock();
        schedulers.retain(|other| other.strong_count() > 0);
        let others = schedulers.iter().filter_map(Weak::upgrade).collect();
        schedulers.push(Arc::downgrade(scheduler));
        others
    }

    /// Removes the scheduler of a queue that has gone and has nothing left to do, and returns the others.
    pub(crate) fn unregister(&self, scheduler: &Scheduler) -> Vec<Arc<Scheduler>> {
        self.schedulers.lock().retain(|other| !std::ptr::eq(other.as_ptr(), scheduler));
        self.schedulers()
    }

    pub(crate) fn queue_count(&self) -> usize {
        self.schedulers.lock().len()
    }

    fn schedulers(&self) -> Vec<Arc<Scheduler>> {
        self.schedulers.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Waits for every command that is not held back, which frees what only they kept alive.
    pub(crate) fn drain_queues(&self) {
        // A queue that has failed reports that to its own users.
        self.schedulers().iter().for_each(|scheduler| drop(scheduler.drain()));
    }

    pub fn write(self: &Arc<Self>, block: &Arc<Block>, offset: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the slice outlives the blocking command, which only reads it.
        self.upload(block, offset, unsafe { HostRange::new(bytes.as_ptr().cast_mut(), bytes.len()) })
    }

    pub fn read(self: &Arc<Self>, block: &Arc<Block>, offset: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the slice outlives the blocking command.
        let host = unsafe { HostRange::new(bytes.as_mut_ptr(), bytes.len()) };
        self.perform(Command::Read(Transfer::of_block(block.clone(), host, Rect::linear(offset, 0, host.len() as u64))))
    }

    pub(crate) fn upload(self: &Arc<Self>, block: &Arc<Block>, offset: u64, host: HostRange) -> Result<()> {
        let rect = Rect::linear(0, offset, host.len() as u64);
        match block.host().or(block.window().filter(|_| rect.bytes() <= SMALL_BYTES)) {
            Some(target) => {
                rect.copy_on_host(host, target);
                Ok(())
            }
            None => self.perform(Command::Write(Transfer::of_block(block.clone(), host, rect))),
        }
    }

    /// Runs work outside any queue, and waits for it.
    pub fn run(self: &Arc<Self>, work: Box<dyn DeviceWork>) -> Result<()> {
        self.perform(Command::Device { uses: Vec::new(), work })
    }

    /// Runs a command outside any queue, and waits for it.
    pub(crate) fn perform(self: &Arc<Self>, command: Command) -> Result<()> {
        let mut service = self.service.lock();
        let scheduler = match &mut *service {
            Some(scheduler) => scheduler,
            none => none.insert(Scheduler::new(self)?),
        };
        scheduler.perform_now(command)
    }
}
