//! Sets of addresses.

use std::ops::Range;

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
        if !other.0.is_empty() {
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

/// Collects the accesses of a dispatch, most of which continue a recent one.
#[derive(Default)]
pub struct Recorder {
    ranges: Vec<Range<u64>>,
    /// How many were left by the last merge.
    merged: usize,
}

impl Recorder {
    pub fn record(&mut self, range: Range<u64>) {
        if self.ranges.iter_mut().rev().take(4).any(|recent| absorb(recent, &range)) {
            return;
        }
        self.ranges.push(range);
        if self.ranges.len() > 2 * self.merged + 4096 {
            self.ranges = Ranges::sorted(std::mem::take(&mut self.ranges)).0;
            self.merged = self.ranges.len();
        }
    }

    pub fn finish(self) -> Ranges {
        Ranges::sorted(self.ranges)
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
                let range = start..start + random.u64(1..8);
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
