//! Finds the accesses whose result would depend on timing or on a cache's contents.
//!
//! The simulator finishes each dispatch before the next packet, and has no caches, so a missing barrier would go
//! unseen. This keeps the books instead: what could still be running, and what each cache could hold an old copy of.

use std::collections::VecDeque;
use std::ops::Range;

use rdna::Generation;

use super::Result;
use super::memory::View;
use super::ranges::Ranges;
use crate::report::say;
use crate::settings::SETTINGS;

/// What a dispatch touched.
#[derive(Default)]
pub struct Footprint {
    pub fetches: Ranges,
    pub scalar_reads: Ranges,
    pub reads: Ranges,
    pub writes: Ranges,
    pub atomics: Ranges,
}

#[derive(Clone, Copy, PartialEq)]
enum Cache {
    Instruction,
    Scalar,
    Vector,
    L1,
    L2,
}

const INVALIDATIONS: [&str; 5] = ["GLI_INV", "GLK_INV", "GLV_INV", "GL1_INV", "GL2_INV"];

/// What a flush does.
#[derive(Clone, Copy, Default)]
pub struct Caches {
    /// The instruction, scalar, vector, L1 and L2 caches.
    pub invalidate: [bool; 5],
    pub write_back: bool,
}

impl Caches {
    pub const ALL: Self = Self { invalidate: [true; 5], write_back: true };
}

/// What ends a run of dispatches. It takes effect when they finish, and the processor does not wait for that.
enum Marker {
    /// `RELEASE_MEM`, with what it writes.
    Release { flush: Caches, written: Range<u64>, value: u32 },
    /// The kernel's fence after a job.
    Fence(u64),
}

/// Dispatches that may be running side by side.
#[derive(Default)]
struct Batch {
    reads: Ranges,
    writes: Ranges,
    atomics: Ranges,
    /// Scratch rings, each with its size per wave.
    scratch: Vec<(Range<u64>, u32)>,
    end: Option<Marker>,
}

pub struct Hazards {
    /// Gfx12 has no L1, and its command processor goes around the L2.
    gfx12: bool,
    running: VecDeque<Batch>,
    /// For each cache, what has been written behind it since it was invalidated.
    stale: [Ranges; 5],
    /// The caches that this job has invalidated. The host or another queue may have written anything before it.
    fresh: [bool; 5],
    /// Written to the L2, and not yet to memory.
    dirty: Ranges,
    /// Writes of the command processor that it has not waited for.
    unconfirmed: Ranges,
}

/// Fails, or warns if that was asked for.
fn verdict(result: Result) -> Result {
    match result {
        Err(reason) if !SETTINGS.hazards_are_fatal => say(format_args!("hazard: {reason}")),
        result => result.map_err(|reason| format!("hazard: {reason}"))?,
    }
    Ok(())
}

fn apart(accessed: &Ranges, verb: &str, other: &Ranges, why: &str) -> Result {
    accessed.common(other).map_or(Ok(()), |address| Err(format!("it {verb} {address:#x}, which {why}")))
}

impl Hazards {
    pub fn new(generation: Generation) -> Self {
        Self {
            gfx12: generation == Generation::Gfx12,
            running: VecDeque::new(),
            stale: Default::default(),
            fresh: [false; 5],
            dirty: Ranges::default(),
            unconfirmed: Ranges::default(),
        }
    }

    pub fn start_job(&mut self, follows: u64) {
        let finished = |batch: &Batch| matches!(batch.end, Some(Marker::Fence(sequence)) if sequence <= follows);
        self.retire(self.running.iter().rposition(finished).map_or(0, |index| index + 1));
        self.fresh = [false; 5];
    }

    pub fn end_job(&mut self, sequence: u64) {
        self.confirm();
        self.open_batch().end = Some(Marker::Fence(sequence));
    }

    pub fn release(&mut self, flush: Caches, written: Range<u64>, value: u32) {
        self.open_batch().end = Some(Marker::Release { flush, written, value });
    }

    /// The processor has waited for all dispatches.
    pub fn drain(&mut self) {
        self.retire(self.running.len());
    }

    /// The processor has waited for a word to pass a test, which may show that a release has happened.
    pub fn observe(&mut self, address: u64, passes: impl Fn(u32) -> bool) {
        let shows = |batch: &Batch| matches!(&batch.end, Some(Marker::Release { written, value, .. }) if written.contains(&address) && passes(*value));
        self.retire(self.running.iter().position(shows).map_or(0, |index| index + 1));
    }

    pub fn flush(&mut self, caches: Caches) {
        for cache in (0..5).filter(|&cache| caches.invalidate[cache]) {
            (self.stale[cache], self.fresh[cache]) = (Ranges::default(), true);
        }
        if caches.write_back {
            self.dirty = Ranges::default();
        }
    }

    fn open_batch(&mut self) -> &mut Batch {
        if self.running.back().is_none_or(|batch| batch.end.is_some()) {
            self.running.push_back(Batch::default());
        }
        self.running.back_mut().expect("just added")
    }

    fn retire(&mut self, batches: usize) {
        for mut batch in self.running.drain(..batches).collect::<Vec<_>>() {
            batch.writes.add(&batch.atomics);
            self.written(&batch.writes, true);
            match batch.end {
                Some(Marker::Release { flush, written, .. }) => {
                    self.flush(flush);
                    self.written(&Ranges::of(written), !self.gfx12);
                }
                Some(Marker::Fence(_)) => self.dirty = Ranges::default(),
                None => {}
            }
        }
    }

    fn written(&mut self, ranges: &Ranges, through_l2: bool) {
        let bypassed = if through_l2 { Cache::L2 as usize } else { self.stale.len() };
        self.stale[..bypassed].iter_mut().for_each(|stale| stale.add(ranges));
        if through_l2 {
            self.dirty.add(ranges);
        }
    }

    fn confirm(&mut self) {
        self.unconfirmed = Ranges::default();
    }

    fn check_running(&self, reads: &Ranges, writes: &Ranges, atomics: &Ranges) -> Result {
        const WRITES: &str = "an earlier dispatch writes, with no wait between them";
        const READS: &str = "an earlier dispatch reads, with no wait between them";
        for batch in &self.running {
            for (ranges, verb) in [(reads, "reads"), (writes, "writes")] {
                apart(ranges, verb, &batch.writes, WRITES)?;
                apart(ranges, verb, &batch.atomics, WRITES)?;
            }
            apart(writes, "writes", &batch.reads, READS)?;
            apart(atomics, "updates", &batch.writes, WRITES)?;
            apart(atomics, "updates", &batch.reads, READS)?;
        }
        Ok(())
    }

    fn check_read(&self, view: &View, reads: &Ranges, path: &[Cache]) -> Result {
        for &cache in path.iter().filter(|&&cache| !(self.gfx12 && cache == Cache::L1)) {
            let (stale, name) = (&self.stale[cache as usize], INVALIDATIONS[cache as usize]);
            if self.fresh[cache as usize] && reads.common(stale).is_none() {
                continue;
            }
            for range in reads.iter().filter(|range| cache != Cache::L2 || !view.is_uncached(range)) {
                ensure!(
                    self.fresh[cache as usize],
                    "it reads {:#x}, with no {name} since the submission began",
                    range.start
                );
                if let Some(address) = stale.first_in(range) {
                    return Err(format!("it reads {address:#x}, with no {name} since that was written"));
                }
            }
        }
        Ok(())
    }

    /// Memory behind the L2 is old where the L2 is dirty, and is overwritten when that is written back.
    fn check_bypass(&self, view: &View, range: &Range<u64>) -> Result {
        let dirty = self.dirty.first_in(range).filter(|_| !view.is_uncached(range));
        dirty.map_or(Ok(()), |address| {
            Err(format!("it goes around the L2 to {address:#x}, with no GL2_WB since that was written"))
        })
    }

    /// Checks a dispatch against what came before it, and counts it as running.
    pub fn dispatch(&mut self, view: &View, footprint: Footprint, scratch: Option<(Range<u64>, u32)>) -> Result {
        let Footprint { fetches, scalar_reads, reads: vector_reads, writes, atomics } = footprint;
        let mut reads = vector_reads.clone();
        reads.add(&scalar_reads);
        reads.add(&fetches);
        let check = || {
            self.check_running(&reads, &writes, &atomics)?;
            for ranges in [&reads, &writes, &atomics] {
                apart(ranges, "touches", &self.unconfirmed, "a packet writes without waiting for confirmation")?;
            }
            self.check_read(view, &fetches, &[Cache::Instruction, Cache::L1, Cache::L2])?;
            self.check_read(view, &scalar_reads, &[Cache::Scalar, Cache::L1, Cache::L2])?;
            self.check_read(view, &vector_reads, &[Cache::Vector, Cache::L1, Cache::L2])?;
            self.check_read(view, &atomics, &[Cache::L2])?;
            let Some((ring, size)) = &scratch else { return Ok(()) };
            for (other, other_size) in self.running.iter().flat_map(|batch| &batch.scratch) {
                let agree = (other.start, other_size) == (ring.start, size)
                    || other.end <= ring.start
                    || ring.end <= other.start;
                ensure!(
                    agree,
                    "its scratch has {size} bytes a wave, and an earlier dispatch's {other_size}, with no wait between them"
                );
            }
            Ok(())
        };
        verdict(check())?;
        let batch = self.open_batch();
        batch.reads.add(&reads);
        batch.writes.add(&writes);
        batch.atomics.add(&atomics);
        batch.scratch.extend(scratch);
        batch.scratch.dedup();
        Ok(())
    }

    /// A read by the command processor, which asks for the L2 or not.
    pub fn read(&self, view: &View, range: Range<u64>, through_l2: bool) -> Result {
        let (ranges, none) = (Ranges::of(range.clone()), Ranges::default());
        verdict(self.check_running(&ranges, &none, &none).and_then(|()| {
            if through_l2 && !self.gfx12 {
                self.check_read(view, &ranges, &[Cache::L2])
            } else {
                self.check_bypass(view, &range)
            }
        }))
    }

    /// A write by the command processor. Confirming it confirms the earlier ones too.
    pub fn write(&mut self, view: &View, range: Range<u64>, through_l2: bool, confirmed: bool) -> Result {
        let (ranges, none) = (Ranges::of(range.clone()), Ranges::default());
        let through_l2 = through_l2 && !self.gfx12;
        verdict(self.check_running(&none, &ranges, &none))?;
        if !through_l2 {
            verdict(self.check_bypass(view, &range))?;
        }
        self.written(&ranges, through_l2);
        if confirmed {
            self.confirm();
        } else {
            self.unconfirmed.add(&ranges);
        }
        Ok(())
    }
}
