//! Fills, with patterns of any length at any alignment.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_pipe::{HostRange, Placement};
use trefoil_protocol::Access;

use super::copy::{KERNEL_BYTES, copy};
use super::recorder::Recorder;
use crate::Result;
use crate::memory::{Block, Buffer, Layout, Rect, Resource, host_threads, on_threads};

/// So much of a pattern is laid out on the host, and then copied over and over.
const TILE_BYTES: u64 = 16 << 10;
/// How many times a copy command repeats what it has filled before it waits for that and takes it as the new tile.
const REPEATS_PER_ROUND: u64 = 15;

/// The shortest pattern that gives the same bytes.
fn shortest(mut pattern: &[u8]) -> &[u8] {
    while pattern.len() % 2 == 0 && pattern[..pattern.len() / 2] == pattern[pattern.len() / 2..] {
        pattern = &pattern[..pattern.len() / 2];
    }
    pattern
}

/// Whole patterns, as many as fit into the fill and into a tile.
fn tile(pattern: &[u8], bytes: u64) -> Vec<u8> {
    pattern.repeat(bytes.min(TILE_BYTES) as usize / pattern.len())
}

pub(super) fn fill_on_host(target: HostRange, pattern: &[u8]) {
    let bytes = target.len() as u64;
    let tile = tile(pattern, bytes);
    let share = 64 * tile.len().max(1);
    let starts = Mutex::new((0..target.len()).step_by(share));
    on_threads(host_threads(bytes), || {
        for start in std::iter::from_fn(|| starts.lock().next()) {
            for offset in (start..target.len().min(start + share)).step_by(tile.len()) {
                target.write(offset as u64, &tile[..tile.len().min(target.len() - offset)]);
            }
        }
    });
}

impl Recorder {
    pub(super) fn fill(&mut self, buffer: &Arc<Buffer>, range: Range<u64>, pattern: &[u8]) -> Result<()> {
        let (block, start) = buffer.block(&self.engine)?;
        self.access(&[(buffer.span().part(range.clone()), Access::WRITE)], Access::empty())?;
        self.keep(buffer.clone());
        self.expect_bytes(range.end - range.start);
        let (pattern, range) = (shortest(pattern), start + range.start..start + range.end);
        let words = range.start.next_multiple_of(4)..range.end / 4 * 4;
        let has_kernel = range.end - range.start >= 16 * KERNEL_BYTES && block.device().copier(16).is_some();
        if 4 % pattern.len() != 0 || words.is_empty() || has_kernel {
            return self.fill_by_copies(block, range, pattern, if has_kernel { u64::MAX } else { REPEATS_PER_ROUND });
        }
        // The device fills whole words. The bytes before and after them are copied.
        let at = |byte: u64| pattern[(byte - range.start) as usize % pattern.len()];
        let word = [0, 1, 2, 3].map(|byte| at(words.start + byte));
        self.stream.fill(
            block.memory(),
            block.offset() + words.start,
            words.end - words.start,
            u32::from_le_bytes(word),
        );
        self.upload(block, range.start, &word[4 - (words.start - range.start) as usize..])?;
        self.upload(block, words.end, &word[..(range.end - words.end) as usize])
    }

    fn fill_by_copies(&mut self, block: &Block, range: Range<u64>, pattern: &[u8], repeats: u64) -> Result<()> {
        let bytes = range.end - range.start;
        // What the copies repeat starts at an aligned address, where the pattern's length allows that.
        let lead = (range.start.wrapping_neg() % 16).min(bytes) / pattern.len() as u64 * pattern.len() as u64;
        let (target, bytes, tile) = ((block, range.start + lead), bytes - lead, tile(pattern, bytes));
        self.upload(block, range.start, &tile[..lead as usize])?;
        let mut filled = bytes.min(tile.len() as u64);
        self.upload(block, target.1, &tile[..filled as usize])?;
        while filled < bytes {
            self.stream.barrier();
            let size = [filled.min(bytes - filled), ((bytes - filled) / filled).clamp(1, repeats), 1];
            let from = Layout { offset: 0, row_pitch: 0, slice_pitch: 0 };
            copy(&mut *self.stream, target, target, Rect { size, from, to: Layout::packed(filled, size) });
            filled += size[0] * size[1];
        }
        Ok(())
    }

    fn upload(&mut self, block: &Block, offset: u64, bytes: &[u8]) -> Result<()> {
        if !bytes.is_empty() {
            let stage = self.open.stage(&self.engine, bytes.len() as u64, Placement::Upload)?;
            stage.host.write(0, bytes);
            copy(
                &mut *self.stream,
                (stage.block, stage.offset),
                (block, offset),
                Rect::linear(0, 0, bytes.len() as u64),
            );
        }
        Ok(())
    }
}
