//! Texels in a device's own layout, and their contents on each device of a context.
//!
//! To transfers and hazards a texture looks like rows of bytes that lie far apart, so they treat it like a rectangle
//! in a buffer. Only [`Surface`] turns those offsets back into coordinates.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use smallvec::SmallVec;
use trefoil_pipe::{HostRange, ImageDescription, Stream, Texels};
use trefoil_protocol::Access;

use crate::engine::Engine;
use crate::memory::{Block, Layout, Rect, Resource, Span};
use crate::queue::{Command, Transfer};
use crate::{Context, Destructors, Result};

/// Longer than any row and any slice, so that no copy takes two of them for one.
const ROW_PITCH: u64 = 1 << 20;
const SLICE_PITCH: u64 = ROW_PITCH << 16;

/// The fields drop in the same order as a buffer's.
pub(crate) struct Texture {
    store: Arc<Store>,
    pub(super) destructors: Destructors,
    _parent: Option<Arc<Texture>>,
    context: Arc<Context>,
}

/// The texels that an image shares with the images made from it.
struct Store {
    span: Span,
    description: ImageDescription,
    texel_bytes: u64,
    /// One for each device of the context, made when that device first needs it.
    images: SmallVec<[OnceLock<Arc<dyn trefoil_pipe::Image>>; 1]>,
    /// A bit for each device that has the current contents.
    holders: Mutex<u64>,
}

/// A texture on one device.
#[derive(Clone)]
pub(crate) struct Surface {
    pub(super) image: Arc<dyn trefoil_pipe::Image>,
    texel_bytes: u64,
}

impl Texture {
    pub(super) fn new(context: Arc<Context>, description: ImageDescription, texel_bytes: u64) -> Arc<Self> {
        let images = context.devices().iter().map(|_| OnceLock::new()).collect();
        let store = Store { span: Span::unique(), description, texel_bytes, images, holders: Mutex::new(0) };
        Arc::new(Self { store: Arc::new(store), destructors: Destructors::default(), _parent: None, context })
    }

    /// The same texels, with destructors of its own.
    pub(super) fn share(&self, parent: Option<Arc<Self>>) -> Arc<Self> {
        let (store, context) = (self.store.clone(), self.context.clone());
        Arc::new(Self { store, destructors: Destructors::default(), _parent: parent, context })
    }

    pub(super) const LAYOUT: Layout = Layout { offset: 0, row_pitch: ROW_PITCH, slice_pitch: SLICE_PITCH };

    /// The first call for a device may wait for its queues, so no lock of theirs may be held.
    pub(crate) fn on(&self, engine: &Arc<Engine>) -> Result<Surface> {
        let slot = &self.store.images[self.context.position_of_engine(engine)];
        let image = match slot.get() {
            Some(image) => image,
            None => {
                let create = || engine.device().create_image(&self.store.description);
                let image = create().or_else(|_| {
                    engine.drain_queues();
                    engine.trim();
                    create()
                })?;
                slot.get_or_init(|| image.into())
            }
        };
        Ok(Surface { image: image.clone(), texel_bytes: self.store.texel_bytes })
    }

    /// Whether the device can copy straight between the texture and memory with this layout.
    pub(crate) fn suits(&self, layout: Layout, [_, _, slices]: [u64; 3]) -> bool {
        let Layout { offset, row_pitch, slice_pitch } = layout;
        (offset | row_pitch) % self.store.texel_bytes == 0
            && row_pitch <= i32::MAX as u64
            && (slices == 1 || (slice_pitch % row_pitch == 0 && slice_pitch <= i32::MAX as u64))
    }

    /// Gives a new texture its contents on one device, and waits for that.
    pub(super) fn initialize(&self, engine: &Arc<Engine>, host: HostRange, layout: Layout) -> Result<()> {
        self.migrate(engine, Access::WRITE, false)?;
        self.upload(engine, host, layout)
    }

    fn upload(&self, engine: &Arc<Engine>, host: HostRange, layout: Layout) -> Result<()> {
        let rect = Rect { size: self.size(), from: layout, to: Self::LAYOUT };
        engine.perform(Command::Write(Transfer::of_texture(self.share(None), host, rect)))
    }

    fn size(&self) -> [u64; 3] {
        let [width, height, depth] = self.store.description.size.map(u64::from);
        [width * self.store.texel_bytes, height, depth]
    }

    fn copy_between(&self, from: &Arc<Engine>, to: &Arc<Engine>) -> Result<()> {
        let rect = Rect { size: self.size(), from: Self::LAYOUT, to: Layout::packed(0, self.size()) };
        let mut bounce = vec![0u8; rect.bytes() as usize];
        // SAFETY: the vector outlives both commands, which block.
        let host = unsafe { HostRange::new(bounce.as_mut_ptr(), bounce.len()) };
        from.perform(Command::Read(Transfer::of_texture(self.share(None), host, rect)))?;
        self.upload(to, host, rect.to)
    }
}

impl Resource for Texture {
    fn span(&self) -> Span {
        self.store.span
    }

    fn migrate(&self, engine: &Arc<Engine>, access: Access, keep_contents: bool) -> Result<()> {
        self.on(engine)?;
        let (mut holders, here) = (self.store.holders.lock(), 1 << self.context.position_of_engine(engine));
        if keep_contents && *holders != 0 && *holders & here == 0 {
            self.copy_between(self.context.devices()[holders.trailing_zeros() as usize].engine()?, engine)?;
        }
        *holders = if access.contains(Access::WRITE) || !keep_contents { here } else { *holders | here };
        Ok(())
    }
}

impl Surface {
    fn at(&self, offset: u64) -> Texels<'_> {
        let origin = [offset % ROW_PITCH / self.texel_bytes, offset % SLICE_PITCH / ROW_PITCH, offset / SLICE_PITCH];
        Texels::Image { image: &*self.image, origin: origin.map(|it| it as u32) }
    }

    fn in_texels(&self, [bytes, rows, slices]: [u64; 3]) -> [u32; 3] {
        [bytes / self.texel_bytes, rows, slices].map(|it| it as u32)
    }

    /// Records a read or a write of the texture. Either way, `read` is the copy from the texture to the block, whose
    /// layout [suits](Texture::suits) it.
    pub(crate) fn copy(&self, stream: &mut dyn Stream, (block, start): (&Block, u64), read: Rect, access: Access) {
        let Rect { mut size, from, mut to } = read;
        // A merged copy has slices of one row as its rows.
        if from.row_pitch == SLICE_PITCH {
            (size, to.slice_pitch) = ([size[0], 1, size[1]], to.row_pitch);
        }
        let linear = Texels::Linear {
            memory: block.memory(),
            offset: block.offset() + start + to.offset,
            row_texels: if size[1..] == [1, 1] { 0 } else { (to.row_pitch / self.texel_bytes) as u32 },
            slice_rows: if size[2] == 1 { 0 } else { (to.slice_pitch / to.row_pitch) as u32 },
        };
        let (from, to) =
            if access == Access::READ { (self.at(from.offset), linear) } else { (linear, self.at(from.offset)) };
        stream.copy_texels(from, to, self.in_texels(size));
    }

    /// Records a copy to a texture of the same format and number of dimensions.
    pub(super) fn copy_to(&self, stream: &mut dyn Stream, target: &Self, rect: Rect) {
        stream.copy_texels(self.at(rect.from.offset), target.at(rect.to.offset), self.in_texels(rect.size));
    }
}
