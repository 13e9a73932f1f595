//! Runs a series of small launches of one kernel as one dispatch, since starting each costs more than running it.
//!
//! Launches with no barrier between them run side by side, a group for each of theirs. A chain of launches that each
//! wait for the one before runs in a single group, in turns.

mod code;
mod merger;
mod tables;

use std::sync::Arc;

use self::code::{ID_BYTES, Inputs};
pub(crate) use self::merger::Merger;
use self::tables::TABLE_BYTES;
pub(crate) use self::tables::Tables;
use crate::device::Shared;
use crate::pipeline::Handles;

/// A launch of more groups is not small.
const MAX_GROUPS: u64 = 16;
const MIN_LAUNCHES: usize = 4;

/// The launches that a stream holds back, until it is given something else.
#[derive(Default)]
pub(crate) struct Series {
    merger: Option<Arc<Merger>>,
    launches: Vec<Launch>,
    /// One for each group of each launch.
    records: Vec<u8>,
    input_bytes: usize,
}

#[derive(Clone, Copy)]
struct Launch {
    after_barrier: bool,
    groups: [u32; 3],
}

/// What stands for one launch or several.
pub(crate) struct Dispatch<'a> {
    pub(crate) after_barrier: bool,
    pub(crate) pipeline: Handles,
    pub(crate) inputs: &'a [u8],
    pub(crate) groups: [u32; 3],
}

/// How many launches share a dispatch, and how.
#[derive(Debug, PartialEq)]
enum Run {
    InTurns(usize),
    SideBySide(usize),
}

fn volume(groups: [u32; 3]) -> u64 {
    groups.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Series {
    pub(crate) fn is_empty(&self) -> bool {
        self.launches.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.merger = None;
        self.launches.clear();
        self.records.clear();
    }

    /// Whether such a launch may be in a series at all.
    pub(crate) fn suits(merger: &Merger, groups: [u32; 3]) -> bool {
        let groups = volume(groups);
        (1..=MAX_GROUPS).contains(&groups)
            && groups as usize * merger.record_bytes <= TABLE_BYTES
            && !merger.is_refused()
    }

    pub(crate) fn goes_on_with(&self, merger: &Arc<Merger>, groups: [u32; 3]) -> bool {
        self.merger.as_ref().is_some_and(|ours| Arc::ptr_eq(ours, merger))
            && self.records.len() + volume(groups) as usize * merger.record_bytes <= TABLE_BYTES
    }

    /// The series is empty, or goes on with this launch.
    pub(crate) fn push(&mut self, merger: &Arc<Merger>, inputs: &[u8], groups: [u32; 3], after_barrier: bool) {
        self.merger.get_or_insert_with(|| merger.clone());
        self.launches.push(Launch { after_barrier, groups });
        self.input_bytes = inputs.len();
        let [width, height, _] = groups;
        for group in 0..volume(groups) as u32 {
            let (id, start) = ([group % width, group / width % height, group / width / height, 0], self.records.len());
            self.records.extend_from_slice(bytemuck::bytes_of(&id));
            self.records.extend_from_slice(inputs);
            self.records.resize(start + merger.record_bytes, 0);
        }
    }

    /// Empties the series into dispatches. `before_barrier`: all that follows will wait for it.
    pub(crate) fn drain(
        &mut self,
        shared: &Arc<Shared>,
        tables: &mut Tables,
        before_barrier: bool,
        mut record: impl FnMut(Dispatch<'_>),
    ) {
        let Some(merger) = &self.merger else { return };
        let merged = (self.launches.len() >= MIN_LAUNCHES).then(|| merger.earn(self.launches.len())).flatten();
        let (mut launches, mut records) = (&self.launches[..], &self.records[..]);
        let bytes_of = |launches: &[Launch]| {
            launches.iter().map(|launch| volume(launch.groups) as usize).sum::<usize>() * merger.record_bytes
        };
        while let Some(&Launch { after_barrier, groups }) = launches.first() {
            let together = merged.and_then(|merged| {
                let run = first_run(launches, before_barrier, merged.serial_groups)?;
                let (Run::InTurns(count) | Run::SideBySide(count)) = run;
                let records = &records[..bytes_of(&launches[..count])];
                let all = (records.len() / merger.record_bytes) as u32;
                let (turns, width) = if matches!(run, Run::InTurns(_)) { (all, 1) } else { (1, all) };
                let inputs = Inputs { first_record: tables.store(shared, records)?, turns: turns.into() };
                let (pipeline, inputs) = (merged.pipeline.handles, bytemuck::bytes_of(&inputs));
                record(Dispatch { after_barrier, pipeline, inputs, groups: [width, 1, 1] });
                Some(count)
            });
            let count = together.unwrap_or_else(|| {
                let inputs = &records[ID_BYTES..][..self.input_bytes];
                record(Dispatch { after_barrier, pipeline: merger.single, inputs, groups });
                1
            });
            (launches, records) = (&launches[count..], &records[bytes_of(&launches[..count])..]);
        }
        self.clear();
    }
}

/// A launch in a chain must be alone between its two barriers: the chain neither waits for what runs beside it, nor
/// is waited for.
fn first_run(launches: &[Launch], before_barrier: bool, serial_groups: usize) -> Option<Run> {
    let barriers_after = launches[1..].iter().map(|next| next.after_barrier).chain([before_barrier]);
    let is_link = |(launch, is_parted): &(&Launch, bool)| {
        launch.after_barrier && *is_parted && volume(launch.groups) <= serial_groups as u64
    };
    let chain = launches.iter().zip(barriers_after).take_while(is_link).count();
    let abreast = 1 + launches[1..].iter().take_while(|launch| !launch.after_barrier).count();
    match (chain, abreast) {
        (MIN_LAUNCHES.., _) => Some(Run::InTurns(chain)),
        (_, MIN_LAUNCHES..) => Some(Run::SideBySide(abreast)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A digit is a launch of so many groups, and a bar is a barrier.
    fn run_of(text: &str) -> Option<Run> {
        let launch = |(at, digit): (usize, char)| {
            Some(Launch { after_barrier: text[..at].ends_with('|'), groups: [digit.to_digit(10)?, 1, 1] })
        };
        first_run(&Vec::from_iter(text.char_indices().filter_map(launch)), text.ends_with('|'), 2)
    }

    #[test]
    fn a_chain_holds_only_small_launches_that_are_alone_between_barriers() {
        assert_eq!(run_of("|1|2|1|1|1|"), Some(Run::InTurns(5)));
        assert_eq!(run_of("|1|2|1|1|1"), Some(Run::InTurns(4)));
        assert_eq!(run_of("|1|1|1|1|11|"), Some(Run::InTurns(4)));
        assert_eq!(run_of("|1|1|1|1|3|"), Some(Run::InTurns(4)));
        assert_eq!(run_of("1|1|1|1|1|"), None);
        assert_eq!(run_of("|1|1|1|"), None);
    }

    #[test]
    fn launches_run_side_by_side_up_to_a_barrier() {
        assert_eq!(run_of("|1392|11"), Some(Run::SideBySide(4)));
        assert_eq!(run_of("11111"), Some(Run::SideBySide(5)));
        assert_eq!(run_of("111|1111"), None);
    }
}
