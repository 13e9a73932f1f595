//! The command processor of a compute queue: it reads IBs, and carries out their packets one at a time.

/// Fails with a reason unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err(format!($($reason)+));
        }
    };
}

mod dispatch;
mod hazards;
mod memory;
mod packets;
mod ranges;
mod registers;

use rdna::{Executor, Generation};

use self::hazards::{Caches, Hazards};
use self::memory::Permission;
pub use self::memory::View;
use self::registers::Registers;
use crate::report::{count, dump, fault};
use crate::settings::SETTINGS;

/// Of an IB's address and of its size, in bytes.
pub const IB_ALIGNMENT: u64 = 32;

type Result<T = ()> = std::result::Result<T, String>;

/// The bits `low..=high` of a word.
fn field(word: u32, low: u32, high: u32) -> u32 {
    word >> low & u32::MAX >> (31 - (high - low))
}

fn bit(word: u32, index: u32) -> bool {
    field(word, index, index) == 1
}

/// A buffer of packets.
pub struct Ib {
    address: u64,
    /// As they were at submission, or why they cannot be read.
    words: Result<Vec<u32>>,
}

impl Ib {
    pub fn new(view: &View, address: u64, dwords: u32) -> Self {
        count("dwords", dwords.into());
        count("cached_ibs", (!view.is_uncached(&memory::span(address, u64::from(dwords) * 4))).into());
        Self { address, words: Self::read(view, address, dwords as usize) }
    }

    fn read(view: &View, address: u64, dwords: usize) -> Result<Vec<u32>> {
        let aligned = dwords > 0 && (address | (dwords as u64 * 4)) % IB_ALIGNMENT == 0;
        ensure!(aligned, "its address and its size of {} bytes must be multiples of {IB_ALIGNMENT}", dwords * 4);
        let mut words = vec![0; dwords];
        view.read(address, bytemuck::cast_slice_mut(&mut words), Permission::Execute)?;
        Ok(words)
    }
}

/// One submission, as the GPU gets it.
pub struct Work {
    /// Its number in the process, and in its queue.
    pub submission: u64,
    pub sequence: u64,
    /// The last job of the queue that is sure to have finished before this one starts.
    pub follows: u64,
    /// Whether the kernel flushes all caches before the IBs.
    pub flushes_first: bool,
    pub ibs: Vec<Ib>,
    pub view: View,
}

/// What outlasts a job.
pub struct Processor {
    generation: Generation,
    executor: Executor,
    hazards: Hazards,
}

/// A job in progress.
struct Run<'a> {
    processor: &'a mut Processor,
    view: &'a View,
    /// Other processes use the queue between two jobs, so each starts with none set.
    registers: Registers,
    /// The IB that the current one chains to.
    next: Option<Ib>,
    runs_waves: bool,
    stop: &'a dyn Fn() -> bool,
}

impl Processor {
    pub fn new() -> Self {
        let chip = SETTINGS.chip;
        let generation = chip.generation().unwrap_or_else(|| fault(format_args!("{} cannot run jobs", chip.name)));
        Self { generation, executor: Executor::new(generation), hazards: Hazards::new(generation) }
    }

    /// Runs a job until it ends, faults, or `stop` says so.
    pub fn run(&mut self, work: &Work, runs_waves: bool, stop: &dyn Fn() -> bool) -> Result {
        dump(|| format!("submission {}\n", work.submission));
        self.hazards.start_job(work.follows);
        if work.flushes_first {
            self.hazards.flush(Caches::ALL);
        }
        let registers = Registers::new(self.generation);
        let mut run = Run { processor: self, view: &work.view, registers, next: None, runs_waves, stop };
        for ib in &work.ibs {
            run.ib(ib)?;
            while let Some(chained) = run.next.take() {
                run.ib(&chained)?;
            }
        }
        self.hazards.end_job(work.sequence);
        Ok(())
    }
}

impl Run<'_> {
    fn ib(&mut self, ib: &Ib) -> Result {
        let address = ib.address;
        let words = ib.words.as_ref().map_err(|reason| format!("the IB at {address:#x}: {reason}"))?;
        dump(|| format!(" IB at {address:#x}, {} dwords\n", words.len()));
        let mut at = 0;
        while at < words.len() {
            ensure!(!(self.stop)(), "stopped");
            ensure!(self.next.is_none(), "the IB at {address:#x} goes on after chaining to another");
            at += self
                .packet(&words[at..])
                .map_err(|reason| format!("dword {at} of the IB at {address:#x}: {reason}"))?;
        }
        ensure!(
            Ib::read(self.view, address, words.len()) == ib.words,
            "the IB at {address:#x} changed before its job ended"
        );
        Ok(())
    }
}
