//! The geometry of a copy, and copies that the host makes.

use std::ops::Range;

use parking_lot::Mutex;
use trefoil_pipe::{CopyRegion, HostRange};

use super::{host_threads, on_threads};

/// Where one side of a copy has its rows and slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// Bytes in a row, rows in a slice, and slices.
    pub size: [u64; 3],
    pub from: Layout,
    pub to: Layout,
}

impl Layout {
    /// No gaps between rows or slices.
    pub fn packed(offset: u64, size: [u64; 3]) -> Self {
        Self { offset, row_pitch: size[0], slice_pitch: size[0] * size[1] }
    }

    pub(crate) fn at(&self, [byte, row, slice]: [u64; 3]) -> u64 {
        self.offset + byte + row * self.row_pitch + slice * self.slice_pitch
    }

    /// From the first byte to just past the last.
    pub fn extent(&self, size: [u64; 3]) -> Range<u64> {
        self.offset..if size.contains(&0) { self.offset } else { self.at([size[0], size[1] - 1, size[2] - 1]) }
    }
}

impl Rect {
    pub fn linear(from: u64, to: u64, bytes: u64) -> Self {
        let size = [bytes, 1, 1];
        Self { size, from: Layout::packed(from, size), to: Layout::packed(to, size) }
    }

    pub fn bytes(&self) -> u64 {
        self.size.iter().product()
    }

    pub(crate) fn source(&self) -> Range<u64> {
        self.from.extent(self.size)
    }

    pub(crate) fn target(&self) -> Range<u64> {
        self.to.extent(self.size)
    }

    /// The same copy, with each side's offset moved on.
    pub(crate) fn shifted(mut self, from: u64, to: u64) -> Self {
        self.from.offset += from;
        self.to.offset += to;
        self
    }

    /// The same copy in as few rows as possible.
    pub(crate) fn merged(mut self) -> Self {
        for _ in 0..2 {
            let [bytes, rows, slices] = self.size;
            if rows == 1 || (self.from.row_pitch == bytes && self.to.row_pitch == bytes) {
                self.size = [bytes * rows, slices, 1];
                (self.from.row_pitch, self.to.row_pitch) = (self.from.slice_pitch, self.to.slice_pitch);
            }
        }
        self
    }

    pub(crate) fn rows(self) -> impl Iterator<Item = CopyRegion> {
        let [bytes, rows, slices] = self.size;
        let starts = (0..if bytes == 0 { 0 } else { slices }).flat_map(move |z| (0..rows).map(move |y| [0, y, z]));
        starts.map(move |start| CopyRegion { from: self.from.at(start), to: self.to.at(start), bytes })
    }

    /// Cuts the copy into parts of at most `limit` bytes.
    pub(crate) fn pieces(self, limit: u64) -> impl Iterator<Item = Rect> {
        let size = self.size;
        let bytes = size[0].clamp(1, limit);
        let rows = (limit / bytes).min(size[1]).max(1);
        self.tiles([bytes, rows, (limit / (bytes * rows)).max(1)])
    }

    /// Cuts the copy into parts of at most this size.
    pub(crate) fn tiles(self, step: [u64; 3]) -> impl Iterator<Item = Rect> {
        let size = self.size;
        let starts = move |axis: usize| (0..size[axis]).step_by(step[axis] as usize);
        starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z]))).map(move |start| {
            Rect {
                size: [0, 1, 2].map(|axis| step[axis].min(size[axis] - start[axis])),
                from: Layout { offset: self.from.at(start), ..self.from },
                to: Layout { offset: self.to.at(start), ..self.to },
            }
        })
    }

    /// Copies on this thread, or on several if it is large.
    pub(crate) fn copy_on_host(self, from: HostRange, to: HostRange) {
        let threads = host_threads(self.bytes());
        if threads == 1 {
            return self.copy_rows(from, to);
        }
        // The C library bypasses the cache only for very long copies, so each thread gets one.
        let pieces = Mutex::new(self.merged().pieces(self.bytes().div_ceil(threads as u64).next_multiple_of(4096)));
        on_threads(threads, || std::iter::from_fn(|| pieces.lock().next()).for_each(|piece| piece.copy_rows(from, to)));
    }

    pub(crate) fn copy_rows(self, from: HostRange, to: HostRange) {
        self.merged().rows().for_each(|row| to.part(row.to, row.bytes).copy_from(from.part(row.from, row.bytes)));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    use super::*;

    fn pairs(rects: impl IntoIterator<Item = Rect>) -> Vec<(u64, u64)> {
        let rows = rects.into_iter().flat_map(Rect::rows);
        let mut pairs: Vec<_> = rows.flat_map(|row| (0..row.bytes).map(move |i| (row.from + i, row.to + i))).collect();
        pairs.sort_unstable();
        pairs
    }

    #[test]
    fn merging_and_cutting_move_the_same_bytes() {
        let cases = ([1..6u64, 1..5, 1..4], [[0..3u64, 0..2, 0..2], [0..3, 0..2, 0..2]], 1..80u64);
        let check = |(size, gaps, limit): ([u64; 3], [[u64; 3]; 2], u64)| {
            let [from, to] = gaps.map(|[offset, row, slice]| {
                let row_pitch = size[0] + row;
                Layout { offset, row_pitch, slice_pitch: row_pitch * (size[1] + slice) }
            });
            let rect = Rect { size, from, to };
            let wanted = pairs([rect]);
            prop_assert_eq!(wanted.len() as u64, rect.bytes());
            prop_assert_eq!(rect.source(), from.offset..wanted[wanted.len() - 1].0 + 1);
            prop_assert_eq!(&pairs([rect.merged()]), &wanted);
            prop_assert_eq!(&pairs(rect.pieces(limit)), &wanted);
            prop_assert!(rect.pieces(limit).all(|piece| piece.bytes() <= limit));
            Ok(())
        };
        TestRunner::deterministic().run(&cases, check).unwrap();
    }
}
