//! An image as a kernel's argument.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use trefoil_pipe::{FormatSupport, ImageCaps, Viewed};
use trefoil_protocol::Access;
use trefoil_protocol::image::{Handle, Table, Traits};

use super::slots::Bound;
use super::{Description, Image, Storage};
use crate::memory::Use;
use crate::{Device, Result, error};

/// For each device of the context, the view to write through and the view to sample. Each is made when first needed.
pub(super) struct Views(SmallVec<[[OnceLock<Arc<Bound>>; 2]; 1]>);

impl Views {
    pub(super) fn new(devices: usize) -> Self {
        Self((0..devices).map(|_| Default::default()).collect())
    }
}

fn caps_of(device: &Device) -> Result<&ImageCaps> {
    device.caps().images.as_ref().ok_or_else(|| error!(InvalidOperation, "{} has no images", device.name()))
}

impl Image {
    /// What decides the code of a kernel that takes the image with this access.
    pub(crate) fn traits(&self, device: &Device, access: Access) -> Result<Traits> {
        let (caps, format) = (caps_of(device)?, self.description.format);
        let mut traits = format.traits(access);
        if self.is_in_buffer() {
            return Ok(traits | Traits::IN_BUFFER);
        }
        // Filtering must come after decoding.
        let is_filtered = access == Access::READ && !traits.contains(Traits::SRGB);
        traits.set(Traits::FILTERED, is_filtered && caps.support(format.texel).contains(FormatSupport::FILTER));
        traits.set(Traits::ROBUST, caps.robust);
        Ok(traits)
    }

    /// The argument for a launch, and what that launch uses for it.
    pub(crate) fn bind(self: Arc<Self>, device: &Device, access: Access) -> Result<(Handle, [Use; 2])> {
        let lease = self.view(device, access)?.lease(caps_of(device)?.slots)?;
        let Description { shape, format, size: [width, height, depth], layout } = self.description;
        let pitch = if shape.dimensions() == 1 { width } else { (layout.row_pitch / format.texel_bytes()) as u32 };
        let handle = Handle {
            slot: lease.0,
            format: format.codes().map(|code| code as u8),
            traits: self.traits(device, access)?,
            size: [width as u16, height as u16],
            depth_or_pitch: if self.is_in_buffer() { pitch } else { depth },
        };
        Ok((handle, [Use::new(lease, Access::empty()), Use::new(self, access)]))
    }

    fn view(&self, device: &Device, access: Access) -> Result<&Arc<Bound>> {
        let (engine, sampled) = (device.engine()?, access == Access::READ);
        let slot = &self.views.0[self.context.position_of_engine(engine)][usize::from(sampled)];
        if let Some(view) = slot.get() {
            return Ok(view);
        }
        self.description.validate_on(device, self.is_in_buffer(), access)?;
        let create = |viewed: Viewed<'_>| engine.device().create_view(viewed, self.description.format.texel, sampled);
        let view = match &self.storage {
            Storage::Texture(texture) => create(Viewed::Image(&*texture.on(engine)?.image)),
            Storage::Buffer(buffer) => {
                let (block, start) = buffer.block(engine)?;
                create(Viewed::Buffer { memory: block.memory(), offset: block.offset() + start, bytes: buffer.size() })
            }
        }?;
        Ok(slot.get_or_init(|| Bound::new(engine.clone(), view, Table::of(self.is_in_buffer(), sampled))))
    }
}
