//! Reading, writing, copying and filling images.

use std::sync::Arc;

use trefoil_pipe::{HostRange, Stream};
use trefoil_protocol::Access;

use super::{Image, Region, Storage, Texture};
use crate::Result;
use crate::engine::Engine;
use crate::memory::{Buffer, Contents, Layout, Rect, Use};
use crate::queue::{Command, DeviceWork, Transfer};

/// A fill lays out at most so much of its colour, and copies that over and over.
const FILL_TILE_BYTES: u64 = 4 << 20;

/// One end of a copy.
#[derive(Clone)]
struct End {
    storage: Storage,
    layout: Layout,
}

impl End {
    fn packed(buffer: Arc<Buffer>, offset: u64, size: [u64; 3]) -> Self {
        Self { storage: Storage::Buffer(buffer), layout: Layout::packed(offset, size) }
    }
}

struct Work<F>(F);

impl<F: Fn(&mut dyn Stream) + Send> DeviceWork for Work<F> {
    fn record(&self, stream: &mut dyn Stream) {
        self.0(stream);
    }
}

impl Image {
    fn end(&self, origin: [u32; 3]) -> End {
        End { storage: self.storage.clone(), layout: self.layout_at(origin) }
    }

    fn scratch(&self, bytes: u64) -> Result<Arc<Buffer>> {
        Buffer::new(self.context.clone(), bytes, Contents::Undefined)
    }

    /// A read of the region into host memory with this layout, or a write from there.
    pub fn transfer(&self, region: Region, host: HostRange, layout: Layout, access: Access) -> Transfer {
        let (size, own) = (self.description.format.in_bytes(region.size), self.layout_at(region.origin));
        let (from, to) = if access == Access::READ { (own, layout) } else { (layout, own) };
        match &self.storage {
            Storage::Buffer(buffer) => Transfer::new(buffer.clone(), host, Rect { size, from, to }),
            Storage::Texture(texture) => Transfer::of_texture(texture.clone(), host, Rect { size, from, to }),
        }
    }

    /// A copy to an image of the same format.
    pub fn copy_to(&self, engine: &Arc<Engine>, region: Region, target: &Self, origin: [u32; 3]) -> Result<Command> {
        let (from, to, size) =
            (self.end(region.origin), target.end(origin), self.description.format.in_bytes(region.size));
        let (Storage::Texture(source), Storage::Texture(written)) = (&self.storage, &target.storage) else {
            return self.copy(engine, from, to, size);
        };
        if self.description.shape.dimensions() != target.description.shape.dimensions() {
            return self.copy_through_scratch(engine, from, to, size);
        }
        let uses = vec![Use::new(source.clone(), Access::READ), Use::new(written.clone(), Access::WRITE)];
        let (source, written) = (source.on(engine)?, written.on(engine)?);
        let rect = Rect { size, from: from.layout, to: to.layout };
        let work = move |stream: &mut dyn Stream| source.copy_to(stream, &written, rect);
        Ok(Command::Device { uses, work: Box::new(Work(work)) })
    }

    /// A read of the region into packed rows in a buffer, or a write from there.
    pub fn copy_with_buffer(
        &self,
        engine: &Arc<Engine>,
        region: Region,
        (buffer, offset): (&Arc<Buffer>, u64),
        access: Access,
    ) -> Result<Command> {
        let size = self.description.format.in_bytes(region.size);
        let (own, other) = (self.end(region.origin), End::packed(buffer.clone(), offset, size));
        if access == Access::READ { self.copy(engine, own, other, size) } else { self.copy(engine, other, own, size) }
    }

    /// At least one end is a buffer.
    fn copy(&self, engine: &Arc<Engine>, from: End, to: End, size: [u64; 3]) -> Result<Command> {
        let rect = Rect { size, from: from.layout, to: to.layout };
        match (&from.storage, &to.storage) {
            (Storage::Buffer(from), Storage::Buffer(to)) => {
                Ok(Command::Copy { from: from.clone(), to: to.clone(), rect })
            }
            (Storage::Texture(texture), Storage::Buffer(buffer)) if texture.suits(rect.to, size) => {
                copy_texels(engine, texture, buffer, vec![rect], Access::READ)
            }
            (Storage::Buffer(buffer), Storage::Texture(texture)) if texture.suits(rect.from, size) => {
                copy_texels(engine, texture, buffer, vec![Rect { size, from: rect.to, to: rect.from }], Access::WRITE)
            }
            _ => self.copy_through_scratch(engine, from, to, size),
        }
    }

    /// For what the device cannot copy in one step.
    fn copy_through_scratch(&self, engine: &Arc<Engine>, from: End, to: End, size: [u64; 3]) -> Result<Command> {
        let scratch = End::packed(self.scratch(size.iter().product())?, 0, size);
        let halves = vec![self.copy(engine, from, scratch.clone(), size)?, self.copy(engine, scratch, to, size)?];
        Ok(Command::Sequence(halves))
    }

    /// The colour is the bits of four floats, or of four integers if the format has such.
    pub fn fill(&self, engine: &Arc<Engine>, region: Region, colour: [u32; 4]) -> Result<Command> {
        let pattern = self.description.format.encode(colour);
        let (size, own) = (self.description.format.in_bytes(region.size), self.layout_at(region.origin));
        let whole = Rect { size, from: own, to: Layout::packed(0, size) };
        let (tile, copy) = match &self.storage {
            Storage::Buffer(buffer) if whole.source().end - own.offset == whole.bytes() => {
                return Ok(Command::Fill { buffer: buffer.clone(), range: whole.source(), pattern });
            }
            Storage::Buffer(buffer) => {
                let (row, from) = (self.scratch(size[0])?, Layout { offset: 0, row_pitch: 0, slice_pitch: 0 });
                (row.clone(), Command::Copy { from: row, to: buffer.clone(), rect: Rect { size, from, to: own } })
            }
            Storage::Texture(texture) => {
                let tile = self.scratch(whole.bytes().min(FILL_TILE_BYTES))?;
                let pieces = whole.pieces(FILL_TILE_BYTES).map(|it| Rect { to: Layout::packed(0, it.size), ..it });
                (tile.clone(), copy_texels(engine, texture, &tile, pieces.collect(), Access::WRITE)?)
            }
        };
        Ok(Command::Sequence(vec![Command::Fill { range: 0..tile.size(), buffer: tile, pattern }, copy]))
    }
}

/// Reads or writes a texture. Either way, each rectangle is the copy from the texture to the buffer.
fn copy_texels(
    engine: &Arc<Engine>,
    texture: &Arc<Texture>,
    buffer: &Arc<Buffer>,
    reads: Vec<Rect>,
    access: Access,
) -> Result<Command> {
    let uses = vec![Use::new(texture.clone(), access), Use::new(buffer.clone(), access.complement())];
    let (surface, engine, buffer) = (texture.on(engine)?, engine.clone(), buffer.clone());
    buffer.block(&engine)?;
    let work = move |stream: &mut dyn Stream| {
        let block = buffer.block(&engine).expect("a buffer keeps the block that it has been given");
        reads.iter().for_each(|&read| surface.copy(stream, block, read, access));
    };
    Ok(Command::Device { uses, work: Box::new(Work(work)) })
}
