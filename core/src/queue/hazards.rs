//! What the commands since the last barrier read and write, which tells whether the next one needs a barrier.

use trefoil_protocol::Access;

use crate::memory::Span;

#[derive(Default)]
pub(super) struct Hazards {
    read: SpanSet,
    written: SpanSet,
    /// What was done to memory that no span describes, and so perhaps to any.
    anywhere: Access,
    /// What was done at all.
    somewhere: Access,
}

fn conflict(first: Access, second: Access) -> bool {
    !first.is_empty() && !second.is_empty() && (first | second).contains(Access::WRITE)
}

impl Hazards {
    pub(super) fn conflict(&self, accesses: &[(Span, Access)], anywhere: Access) -> bool {
        conflict(anywhere, self.somewhere)
            || accesses.iter().any(|&(span, access)| {
                conflict(access, self.anywhere)
                    || (!access.is_empty() && self.written.overlaps(span))
                    || (access.contains(Access::WRITE) && self.read.overlaps(span))
            })
    }

    pub(super) fn add(&mut self, accesses: &[(Span, Access)], anywhere: Access) {
        self.anywhere |= anywhere;
        self.somewhere |= anywhere;
        for &(span, access) in accesses {
            self.somewhere |= access;
            if access.contains(Access::WRITE) {
                self.written.insert(span);
            } else if access.contains(Access::READ) {
                self.read.insert(span);
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.read.0.clear();
        self.written.0.clear();
        (self.anywhere, self.somewhere) = (Access::empty(), Access::empty());
    }
}

/// Sorted spans, none of which touches another.
#[derive(Default)]
struct SpanSet(Vec<Span>);

impl SpanSet {
    fn overlaps(&self, span: Span) -> bool {
        self.0.get(self.0.partition_point(|other| other.end <= span.start)).is_some_and(|other| other.overlaps(span))
    }

    fn insert(&mut self, span: Span) {
        let first = self.0.partition_point(|other| other.end < span.start);
        let touching = self.0[first..].iter().take_while(|other| other.start <= span.end).count();
        if touching == 0 {
            return self.0.insert(first, span);
        }
        let last = first + touching - 1;
        self.0[first] = Span { start: span.start.min(self.0[first].start), end: span.end.max(self.0[last].end) };
        self.0.drain(first + 1..=last);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn a_barrier_is_asked_for_exactly_where_two_commands_conflict() {
        let objects = [Span::unique(), Span::unique()];
        let access = || (0..4u8).prop_map(Access::from_bits_truncate);
        let span = (0..2usize, 0..60u64, 1..6u64).prop_map(move |(i, start, len)| objects[i].part(start..start + len));
        let anywhere = prop_oneof![12 => Just(Access::empty()), 1 => access()];
        let commands = prop::collection::vec((prop::collection::vec((span, access()), 0..3), anywhere), 0..60);
        let check = |commands: Vec<(Vec<(Span, Access)>, Access)>| {
            let (mut hazards, mut earlier) = (Hazards::default(), Vec::<(Span, Access)>::new());
            for (accesses, anywhere) in commands {
                let all = || accesses.iter().copied().chain([(Span { start: 0, end: u128::MAX }, anywhere)]);
                let wanted = all().any(|new| earlier.iter().any(|old| old.0.overlaps(new.0) && conflict(old.1, new.1)));
                prop_assert_eq!(hazards.conflict(&accesses, anywhere), wanted);
                if wanted {
                    hazards.clear();
                    earlier.clear();
                }
                hazards.add(&accesses, anywhere);
                earlier.extend(all());
            }
            Ok(())
        };
        TestRunner::deterministic().run(&commands, check).unwrap();
    }
}
