//! Large transfers, through a ring of staging blocks. The device copies whole pieces, since each submission costs it
//! time, while the host's threads share the other pieces in slices.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use trefoil_pipe::{Placement, Serial};
use trefoil_protocol::Access;

use super::batch::Stage;
use super::transfer::from_stage;
use super::{Scheduler, Transfer};
use crate::memory::{Block, Rect, host_threads, on_threads};
use crate::{Error, Result};

const RING_BLOCKS: usize = 4;
/// A piece is about a sixteenth of the transfer, within these bounds.
const PIECE_BYTES: Range<u64> = 4 << 20..8 << 20;
const SLICE_BYTES: u64 = 256 << 10;

struct Ring<'a> {
    scheduler: &'a Scheduler,
    transfer: &'a Transfer,
    access: Access,
    /// Each is given as a read.
    pieces: Vec<Rect>,
    blocks: Vec<Arc<Block>>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// For each piece, the bytes that the host has yet to copy, and its batch once that has been submitted.
    left: Vec<u64>,
    serials: Vec<Option<Serial>>,
    failure: Option<Error>,
}

/// A write's last pieces are still in flight at the end.
pub(super) fn run(scheduler: &Scheduler, transfer: &Transfer, access: Access) -> Result<()> {
    let whole = transfer.as_read(access).merged();
    let piece_bytes = (whole.bytes() / 16).next_power_of_two().clamp(PIECE_BYTES.start, PIECE_BYTES.end);
    let piece_bytes = piece_bytes.min(whole.bytes().next_power_of_two());
    let pieces: Vec<_> = whole.pieces(piece_bytes).collect();
    let allocate = |_| scheduler.engine.allocate(piece_bytes, Placement::Host).map(Arc::new);
    let blocks = (0..pieces.len().min(RING_BLOCKS)).map(allocate).collect::<Result<_>>()?;
    let left = pieces.iter().map(Rect::bytes).collect();
    let state = Mutex::new(State { left, serials: vec![None; pieces.len()], failure: None });
    let ring = Ring { scheduler, transfer, access, pieces, blocks, state, changed: Condvar::new() };

    // All queues share the helpers, so none of those is left to wait for this queue's earlier work.
    let earlier = scheduler.state.lock().recorder.last_serial();
    if access == Access::READ {
        (0..ring.blocks.len()).try_for_each(|piece| ring.submit(piece))?;
    }
    if access == Access::READ || ring.pieces.len() > RING_BLOCKS {
        scheduler.wait(earlier)?;
    }
    let slices_of = |(index, piece): (usize, &Rect)| from_stage(*piece).pieces(SLICE_BYTES).map(move |it| (index, it));
    let slices = Mutex::new(ring.pieces.iter().enumerate().flat_map(slices_of));
    on_threads(host_threads(whole.bytes()), || {
        let mut share = std::iter::from_fn(|| slices.lock().next());
        if let Err(error) = share.try_for_each(|(piece, slice)| ring.copy(piece, slice)) {
            ring.state.lock().failure.get_or_insert(error);
            ring.changed.notify_all();
        }
    });
    ring.state.lock().failure.take().map_or(Ok(()), Err)
}

impl Ring<'_> {
    fn block(&self, piece: usize) -> &Arc<Block> {
        &self.blocks[piece % RING_BLOCKS]
    }

    /// Copies one slice on the host. Whoever copies a piece's last gives its block to the device.
    fn copy(&self, piece: usize, slice: Rect) -> Result<()> {
        let (before, after) = match self.access {
            Access::READ => (Some(piece), piece + RING_BLOCKS),
            _ => (piece.checked_sub(RING_BLOCKS), piece),
        };
        before.map_or(Ok(()), |before| self.wait(before))?;
        let staged = Stage::of(self.block(piece), 0, self.pieces[piece].bytes())?.host;
        self.transfer.copy_staged_on_host(slice, staged, self.access);
        let mut state = self.state.lock();
        state.left[piece] -= slice.bytes();
        let is_last = state.left[piece] == 0;
        drop(state);
        if is_last && after < self.pieces.len() { self.submit(after) } else { Ok(()) }
    }

    fn submit(&self, piece: usize) -> Result<()> {
        let (rect, block) = (self.pieces[piece], self.block(piece));
        let serial =
            self.scheduler.submit_alone(|recorder| self.transfer.record_piece(recorder, rect, block, self.access))?;
        self.state.lock().serials[piece] = Some(serial);
        self.changed.notify_all();
        Ok(())
    }

    /// Waits until the device has copied a piece.
    fn wait(&self, piece: usize) -> Result<()> {
        let mut state = self.state.lock();
        loop {
            match (&state.failure, state.serials[piece]) {
                (Some(error), _) => return Err(error.clone()),
                (None, Some(serial)) => {
                    drop(state);
                    return self.scheduler.wait(serial);
                }
                (None, None) => self.changed.wait(&mut state),
            }
        }
    }
}
