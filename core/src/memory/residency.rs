//! Which devices of a context hold the current contents of each byte of a buffer.

use std::ops::Range;

/// A bit for each device. None is set while the contents are undefined.
pub(super) type Devices = u64;

/// Runs of bytes, each given by its start. Devices may write to different sub-buffers at the same time, so one answer
/// for the whole buffer would lose data.
pub(super) struct Residency(Vec<(u64, Devices)>);

impl Residency {
    pub(super) fn new(holders: Devices) -> Self {
        Self(vec![(0, holders)])
    }

    /// Replaces the holders of each run in `range` by what `change` gives.
    pub(super) fn update<E>(
        &mut self,
        range: Range<u64>,
        mut change: impl FnMut(Range<u64>, Devices) -> Result<Devices, E>,
    ) -> Result<(), E> {
        for index in self.split_at(range.start)..self.split_at(range.end) {
            self.0[index].1 = change(self.0[index].0..self.0[index + 1].0, self.0[index].1)?;
        }
        self.0.dedup_by_key(|run| run.1);
        Ok(())
    }

    /// Makes a run start at this byte, and returns its index.
    fn split_at(&mut self, byte: u64) -> usize {
        self.0.binary_search_by_key(&byte, |run| run.0).unwrap_or_else(|index| {
            self.0.insert(index, (byte, self.0[index - 1].1));
            index
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn runs_agree_with_a_mask_for_each_byte() {
        let check = |updates: Vec<(u64, u64, Devices)>| {
            let (mut residency, mut model) = (Residency::new(1), [1; 32]);
            for (start, len, flip) in updates {
                let mut seen = Vec::new();
                residency.update(start..start + len, |run, holders| {
                    seen.extend(run.map(|_| holders));
                    Ok::<_, TestCaseError>(holders ^ flip)
                })?;
                let bytes = &mut model[start as usize..][..len as usize];
                prop_assert_eq!(&seen[..], &*bytes);
                bytes.iter_mut().for_each(|holders| *holders ^= flip);
            }
            Ok(())
        };
        TestRunner::deterministic().run(&prop::collection::vec((0..16u64, 0..16u64, 0..4u64), 0..20), check).unwrap();
    }
}
