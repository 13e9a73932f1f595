//! Runs each queue's jobs in order on a thread of its own, and recovers from the jobs that hang.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use super::syncobjs::Fences;
use super::{Buffer, FILES, PROGRESS};
use crate::gpu::{Processor, Work};
use crate::report::fault;
use crate::settings::{Mishap, SETTINGS};

/// How long an injected mishap holds up its queue.
const STALL: Duration = Duration::from_millis(100);

static RESETS: AtomicU32 = AtomicU32::new(0);
static VRAM_LOSSES: AtomicU32 = AtomicU32::new(0);

pub fn resets() -> u32 {
    RESETS.load(SeqCst)
}

pub fn vram_losses() -> u32 {
    VRAM_LOSSES.load(SeqCst)
}

pub struct Fence {
    /// The job's number in its queue.
    pub sequence: u64,
    /// Set when the fence signals, with the job's error.
    outcome: OnceLock<Option<i32>>,
}

impl Fence {
    pub fn new(sequence: u64) -> Self {
        Self { sequence, outcome: OnceLock::new() }
    }

    pub fn is_signalled(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub fn error(&self) -> Option<i32> {
        *self.outcome.get()?
    }
}

pub(super) struct Job {
    pub work: Work,
    pub dependencies: Fences,
    pub fence: Arc<Fence>,
    /// Where the GPU writes the job's number at its end.
    pub user_fence: Option<(Arc<Buffer>, usize)>,
    /// Of the job's context.
    pub guilty: Arc<AtomicBool>,
    pub vram_losses: u32,
}

/// Its thread ends once this is dropped and the jobs are done.
pub(super) struct Ring(mpsc::Sender<Job>);

impl Ring {
    pub fn start() -> Self {
        let (sender, jobs) = mpsc::channel();
        let serve = move || {
            let mut processor = Processor::new();
            jobs.into_iter().fold(None, |error, job: Job| job.run(&mut processor, error));
        };
        let guarded = move || {
            let served = std::panic::catch_unwind(std::panic::AssertUnwindSafe(serve));
            served.unwrap_or_else(|_| fault("a ring has panicked"));
        };
        let spawned = std::thread::Builder::new().name("simulated ring".into()).spawn(guarded);
        spawned.unwrap_or_else(|error| fault(format_args!("cannot start a ring: {error}")));
        Self(sender)
    }

    pub fn push(&self, job: Job) {
        self.0.send(job).expect("the thread outlives its sender");
    }
}

impl Job {
    /// Returns the job's error. It is skipped if the one before it had one.
    fn run(self, processor: &mut Processor, earlier_error: Option<i32>) -> Option<i32> {
        let pending = |_: &mut _| !self.dependencies.iter().all(|fence| fence.is_signalled());
        PROGRESS.wait_while(&mut FILES.lock(), pending);
        std::thread::sleep(SETTINGS.delay);

        let mishap = if earlier_error.is_some() || self.is_lost() { None } else { self.execute(processor) };
        let files = FILES.lock();
        let error = match mishap {
            Some(Mishap::Soft) => Some(libc::ENODATA),
            Some(Mishap::Timeout | Mishap::Hang) => Some(libc::ETIME),
            Some(Mishap::Reset) => Some(libc::ECANCELED),
            None if self.is_lost() => Some(libc::ECANCELED),
            None => earlier_error,
        };
        RESETS.fetch_add(mishap.is_some().into(), SeqCst);
        self.guilty.fetch_or(mishap == Some(Mishap::Hang), SeqCst);
        if let Some(Mishap::Hang | Mishap::Reset) = mishap {
            VRAM_LOSSES.fetch_add(1, SeqCst);
            files.values().flat_map(|file| file.buffers.iter()).for_each(|buffer| buffer.lose_vram());
        }
        // The job's hold on memory ends before anyone can learn that it has finished.
        drop(self.work);
        if let Some((buffer, offset)) = self.user_fence.filter(|_| error.is_none() || mishap == Some(Mishap::Soft)) {
            // SAFETY: the submission checked that the offset is aligned and inside the buffer.
            unsafe { AtomicU64::from_ptr((buffer.host + offset) as *mut u64) }.store(self.fence.sequence, SeqCst);
        }
        self.fence.outcome.get_or_init(|| error);
        PROGRESS.notify_all();
        error
    }

    fn is_lost(&self) -> bool {
        self.vram_losses != vram_losses()
    }

    fn execute(&self, processor: &mut Processor) -> Option<Mishap> {
        let injected = SETTINGS.mishap.filter(|&(_, submission)| submission == self.work.submission);
        let injected = injected.map(|(mishap, _)| mishap);
        if injected.is_some() {
            std::thread::sleep(STALL);
        }
        if injected.is_some_and(|mishap| mishap != Mishap::Soft) {
            return injected;
        }
        let start = Instant::now();
        let timed_out = || SETTINGS.timeout.is_some_and(|timeout| start.elapsed() > timeout);
        let stop = || self.is_lost() || timed_out();
        match processor.run(&self.work, SETTINGS.execute && injected.is_none(), &stop) {
            Ok(()) => injected,
            Err(_) if self.is_lost() => None,
            Err(_) if timed_out() => Some(Mishap::Hang),
            Err(reason) => fault(format_args!("submission {}: {reason}", self.work.submission)),
        }
    }
}
