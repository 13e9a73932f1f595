//! Reads and writes: copies between the application's memory and a device's.
//!
//! Throughout, an [`Access`] of `READ` or `WRITE` is what the transfer does to the device's side.

use std::sync::Arc;

use trefoil_pipe::{HostRange, Placement, Stream};
use trefoil_protocol::Access;

use super::batch::{Stage, Step};
use super::copy::copy;
use super::recorder::Recorder;
use crate::Result;
use crate::engine::Engine;
use crate::image::{Surface, Texture};
use crate::memory::{Block, Buffer, Layout, Rect, Resource, Span};

/// The most that the host reads through a window, where each few bytes take a trip across the bus.
const WINDOW_READ_BYTES: u64 = 128;
/// Past this, the device fetches pinned memory sooner than the host can push it.
const WINDOW_PINNED_BYTES: u64 = 64 << 10;

pub struct Transfer {
    target: Target,
    host: HostRange,
    shape: Shape,
    /// The driver's memory that `host` lies in.
    pinned: Option<Arc<Block>>,
}

enum Target {
    Buffer(Arc<Buffer>),
    Block(Arc<Block>),
    Texture(Arc<Texture>),
}

/// A target on one device.
enum DeviceSide<'a> {
    /// With the offset at which the target starts.
    Block(&'a Block, u64),
    Texture(Surface),
}

enum Shape {
    /// All of the host range, at this offset on the device.
    Linear(u64),
    Rect(Rect),
}

impl Transfer {
    pub fn linear(buffer: Arc<Buffer>, offset: u64, host: HostRange) -> Self {
        Self { target: Target::Buffer(buffer), host, shape: Shape::Linear(offset), pinned: None }
    }

    /// The rectangle goes from the buffer to the host in a read, and the other way in a write.
    pub fn new(buffer: Arc<Buffer>, host: HostRange, rect: Rect) -> Self {
        Self { target: Target::Buffer(buffer), host, shape: Shape::Rect(rect), pinned: None }
    }

    pub(crate) fn of_block(block: Arc<Block>, host: HostRange, rect: Rect) -> Self {
        Self { target: Target::Block(block), host, shape: Shape::Rect(rect), pinned: None }
    }

    pub(crate) fn of_texture(texture: Arc<Texture>, host: HostRange, rect: Rect) -> Self {
        Self { target: Target::Texture(texture), host, shape: Shape::Rect(rect), pinned: None }
    }

    pub(crate) fn within(self, pinned: Option<Arc<Block>>) -> Self {
        Self { pinned, ..self }
    }

    /// The copy as a read has it: from the device to the host.
    pub(super) fn as_read(&self, access: Access) -> Rect {
        match self.shape {
            Shape::Linear(offset) => Rect::linear(offset, 0, self.host.len() as u64),
            Shape::Rect(rect) => directed(rect, access),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.as_read(Access::READ).bytes()
    }

    pub(super) fn host_span(&self, access: Access) -> Span {
        Span::host(self.host).part(self.as_read(access).target())
    }

    fn device_side(&self, engine: &Arc<Engine>) -> Result<DeviceSide<'_>> {
        match &self.target {
            Target::Buffer(buffer) => buffer.block(engine).map(|(block, start)| DeviceSide::Block(block, start)),
            Target::Block(block) => Ok(DeviceSide::Block(block, 0)),
            Target::Texture(texture) => texture.on(engine).map(DeviceSide::Texture),
        }
    }

    fn resource(&self) -> Arc<dyn Resource> {
        match &self.target {
            Target::Buffer(buffer) => buffer.clone(),
            Target::Block(block) => block.clone(),
            Target::Texture(texture) => texture.clone(),
        }
    }

    /// The device's side, if the host can reach it.
    pub(super) fn view(&self, engine: &Arc<Engine>) -> Result<Option<HostRange>> {
        let DeviceSide::Block(block, start) = self.device_side(engine)? else { return Ok(None) };
        Ok(block.host().map(|host| host.part(start, block.size() - start)))
    }

    /// The device's side as the host sees it across the bus, if that beats a submission for a small transfer.
    pub(super) fn window(&self, engine: &Arc<Engine>, access: Access) -> Result<Option<HostRange>> {
        let DeviceSide::Block(block, start) = self.device_side(engine)? else { return Ok(None) };
        let suits = match access {
            Access::READ => self.bytes() <= WINDOW_READ_BYTES,
            _ => self.pinned.is_none() || self.bytes() <= WINDOW_PINNED_BYTES,
        };
        Ok(block.window().filter(|_| suits).map(|window| window.part(start, block.size() - start)))
    }

    /// Both sides are the same bytes, as in a map of shared memory.
    pub(super) fn is_in_place(&self, view: HostRange, access: Access) -> bool {
        let Rect { from, to, size } = self.as_read(access).merged();
        let same_pitches = size[1..] == [1, 1] || (from.row_pitch, from.slice_pitch) == (to.row_pitch, to.slice_pitch);
        same_pitches && view.addresses().start + from.offset == self.host.addresses().start + to.offset
    }

    /// Whether the device can reach the host's side, so that nothing has to be staged.
    pub(super) fn find_pinned(&mut self, engine: &Engine, access: Access) -> bool {
        if self.pinned.is_none() {
            self.pinned = engine.pinned.containing(self.host);
        }
        self.reachable(engine, access).is_some()
    }

    fn reachable(&self, engine: &Engine, access: Access) -> Option<(&Block, u64)> {
        let block = self.pinned.as_deref().filter(|block| block.is_on(engine.device()))?;
        let start = self.host.addresses().start - block.host()?.addresses().start;
        let Target::Texture(texture) = &self.target else { return Some((block, start)) };
        let Rect { size, to, .. } = self.as_read(access);
        texture.suits(Layout { offset: start + to.offset, ..to }, size).then_some((block, start))
    }

    pub(super) fn migrate(&self, engine: &Arc<Engine>, access: Access) -> Result<()> {
        let Target::Buffer(buffer) = &self.target else { return self.resource().migrate(engine, access, true) };
        let rect = self.as_read(access);
        let has_gaps = rect.source().end - rect.from.offset > rect.bytes();
        buffer.migrate_range(engine, rect.source(), access, access == Access::READ || has_gaps)
    }

    pub(super) fn run_on_host(&self, view: HostRange, access: Access) {
        if !self.is_in_place(view, access) {
            let (from, to) = if access == Access::READ { (view, self.host) } else { (self.host, view) };
            directed(self.as_read(access), access).copy_on_host(from, to);
        }
    }

    /// Records the device's half of one piece, which is given as a read.
    pub(super) fn record_piece(
        &self,
        recorder: &mut Recorder,
        piece: Rect,
        staging: &Arc<Block>,
        access: Access,
    ) -> Result<()> {
        let device = self.access_device(recorder, piece, access)?;
        recorder.keep(staging.clone());
        copy_staged(&mut *recorder.stream, device, Stage::of(staging, 0, piece.bytes())?, piece, access);
        Ok(())
    }

    /// The host's half of some staged bytes, which are given as a read from the staging memory.
    pub(super) fn copy_staged_on_host(&self, read: Rect, staged: HostRange, access: Access) {
        let (from, to) = if access == Access::READ { (staged, self.host) } else { (self.host, staged) };
        directed(read, access).copy_rows(from, to);
    }

    /// Tells the recorder of the device's side of one piece, and returns its block.
    fn access_device(&self, recorder: &mut Recorder, piece: Rect, access: Access) -> Result<DeviceSide<'_>> {
        let resource = self.resource();
        recorder.access(&[(resource.span().part(piece.source()), access)], Access::empty())?;
        recorder.keep(resource);
        recorder.expect_bytes(piece.bytes());
        self.device_side(&recorder.engine)
    }
}

/// Turns a copy around if it is for a write.
fn directed(rect: Rect, access: Access) -> Rect {
    if access == Access::READ { rect } else { Rect { from: rect.to, to: rect.from, ..rect } }
}

/// The second half of a read that passes through packed staging memory.
pub(super) fn from_stage(read: Rect) -> Rect {
    Rect { from: Layout::packed(0, read.size), ..read }
}

fn copy_staged(stream: &mut dyn Stream, device: DeviceSide<'_>, stage: Stage<'_>, read: Rect, access: Access) {
    let to_stage = Rect { to: Layout::packed(0, read.size), ..read };
    copy_directed(stream, device, (stage.block, stage.offset), to_stage, access);
}

fn copy_directed(stream: &mut dyn Stream, device: DeviceSide<'_>, host: (&Block, u64), read: Rect, access: Access) {
    let device = match device {
        DeviceSide::Block(block, start) => (block, start),
        DeviceSide::Texture(surface) => return surface.copy(stream, host, read, access),
    };
    let (from, to) = if access == Access::READ { (device, host) } else { (host, device) };
    copy(stream, from, to, directed(read, access));
}

impl Recorder {
    /// Records a transfer that is small or needs no staging. No earlier batch has yet to write a write's host side.
    pub(super) fn transfer(&mut self, transfer: &Transfer, access: Access) -> Result<()> {
        let (rect, host_span) = (transfer.as_read(access), transfer.host_span(access));
        if transfer.view(&self.engine)?.is_some_and(|view| transfer.is_in_place(view, access)) {
            self.keep(transfer.resource());
        } else if let Some(host) = transfer.reachable(&self.engine, access) {
            let device = transfer.device_side(&self.engine)?;
            let resource = transfer.resource();
            let accesses = [(resource.span().part(rect.source()), access), (host_span, access.complement())];
            self.access(&accesses, Access::empty())?;
            self.keep(resource);
            self.expect_bytes(rect.bytes());
            copy_directed(&mut *self.stream, device, host, rect, access);
        } else {
            let device = transfer.access_device(self, rect, access)?;
            let placement = if access == Access::READ { Placement::Host } else { Placement::Upload };
            let stage = self.open.stage(&self.engine, rect.bytes(), placement)?;
            copy_staged(&mut *self.stream, device, stage, rect, access);
            let staged = stage.host;
            if access == Access::READ {
                self.open.steps.push(Step::Copy { from: staged, to: transfer.host, rect: from_stage(rect) });
            } else {
                transfer.copy_staged_on_host(from_stage(rect), staged, access);
            }
        }
        if let Some(pinned) = &transfer.pinned {
            self.keep(pinned.clone());
        }
        if access == Access::READ {
            self.promise_host(host_span);
        }
        Ok(())
    }
}
