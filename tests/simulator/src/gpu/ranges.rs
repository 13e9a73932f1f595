//! Sets of addresses.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// Sorted ranges that do not touch.
#[derive(Clone, Default)]
pub struct Ranges(Vec<Range<u64>>);

impl Ranges {
    pub fn of(range: Range<u64>) -> Self {
        Self(std::iter::once(range).filter(|range| !range.is_empty()).collect())
    }

    fn sorted(mut ranges: Vec<Range<u64>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| absorb(last, next));
        Self(ranges)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Range<u64>> {
        self.0.iter()
    }

    pub fn add(&mut self, other: &Self) {
        if self.0.is_empty() {
            self.0.clone_from(&other.0);
        } else if !other.0.is_empty() {
            self.0.extend_from_slice(&other.0);
            *self = Self::sorted(std::mem::take(&mut self.0));
        }
    }

    /// The lowest address in both sets.
    pub fn common(&self, other: &Self) -> Option<u64> {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.iter().find_map(|range| many.first_in(range))
    }

    pub fn first_in(&self, range: &Range<u64>) -> Option<u64> {
        let next = self.0.get(self.0.partition_point(|candidate| candidate.end <= range.start))?;
        Some(next.start.max(range.start)).filter(|&first| first < range.end)
    }
}

/// Grows a range by another, if they touch.
fn absorb(range: &mut Range<u64>, other: &Range<u64>) -> bool {
    let touch = other.start <= range.end && range.start <= other.end;
    if touch {
        *range = range.start.min(other.start)..range.end.max(other.end);
    }
    touch
}

const PAGE: u64 = 4096;

/// Collects the accesses of a dispatch, most of which continue a recent one.
#[derive(Default)]
pub struct Recorder {
    recent: [Range<u64>; 4],
    oldest: usize,
    /// The rest, as a bit for each byte, which takes scattered accesses in any order without sorting.
    pages: FxHashMap<u64, Box<[u64; PAGE as usize / 64]>>,
}

impl Recorder {
    pub fn record(&mut self, range: Range<u64>) {
        if self.recent.iter_mut().any(|recent| absorb(recent, &range)) {
            return;
        }
        self.oldest = (self.oldest + 1) % self.recent.len();
        let Range { mut start, end } = std::mem::replace(&mut self.recent[self.oldest], range);
        while start < end {
            let words = self.pages.entry(start / PAGE).or_insert_with(|| Box::new([0; PAGE as usize / 64]));
            let page_end = end.min((start / PAGE + 1) * PAGE);
            while start < page_end {
                let count = (page_end - start).min(64 - start % 64);
                words[(start % PAGE / 64) as usize] |= (u64::MAX >> (64 - count)) << (start % 64);
                start += count;
            }
        }
    }

    pub fn finish(self) -> Ranges {
        let mut pages: Vec<_> = self.pages.into_iter().collect();
        pages.sort_unstable_by_key(|&(page, _)| page);
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (page, words) in pages {
            for (mut bits, address) in words.into_iter().zip((page * PAGE..).step_by(64)) {
                while bits != 0 {
                    let first = bits.trailing_zeros();
                    let end = first + (bits >> first).trailing_ones();
                    bits &= u64::MAX.checked_shl(end).unwrap_or(0);
                    let run = address + u64::from(first)..address + u64::from(end);
                    if !ranges.last_mut().is_some_and(|last| absorb(last, &run)) {
                        ranges.push(run);
                    }
                }
            }
        }
        ranges.extend(self.recent.into_iter().filter(|range| !range.is_empty()));
        Ranges::sorted(ranges)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn ranges_agree_with_sets_of_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut sample = |count, span| {
            let (mut recorder, mut bytes) = (Recorder::default(), BTreeSet::new());
            for _ in 0..random.usize(..count) {
                let start = random.u64(..span);
                let range = start..start + random.u64(1..if span > 1000 && start % 1000 == 0 { 9000 } else { 8 });
                bytes.extend(range.clone());
                recorder.record(range);
            }
            (recorder.finish(), bytes)
        };
        for (count, span) in [(8, 100); 500].into_iter().chain([(20_000, 200_000); 3]) {
            let ((mut left, left_bytes), (right, right_bytes)) = (sample(count, span), sample(count, span));
            assert_eq!(left.common(&right), left_bytes.intersection(&right_bytes).next().copied());
            left.add(&right);
            assert!(left.iter().cloned().flatten().eq(left_bytes.union(&right_bytes).copied()));
        }
    }
}
