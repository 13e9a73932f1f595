//! What a device's images can be, and whether that is enough to offer them.

use trefoil_pipe::{Caps, FormatSupport, Number, TexelFormat};
use trefoil_protocol::ImageShape;

use crate::Device;
use crate::memory::BASE_ALIGN;

/// A side must fit the 16 bits that a kernel is given for it.
const MAX_SIDE: u32 = 1 << 15;

/// All are 0 on a device without images.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageLimits {
    pub max_side: u32,
    pub max_side_3d: u32,
    pub max_layers: u32,
    pub max_buffer_texels: u32,
    /// Images of one access, or samplers, among a kernel's arguments.
    pub max_arguments: u32,
}

impl ImageLimits {
    pub fn of(device: &Device) -> Self {
        let caps = device.caps().images.as_ref().filter(|_| device.has_images());
        caps.map_or_else(Self::default, |caps| Self {
            max_side: caps.max_side.min(MAX_SIDE),
            max_side_3d: caps.max_side_3d.min(MAX_SIDE),
            max_layers: caps.max_layers.min(MAX_SIDE),
            max_buffer_texels: caps.max_buffer_texels.min(i32::MAX as u32),
            max_arguments: 128,
        })
    }

    pub fn max_size(&self, shape: ImageShape) -> [u32; 3] {
        match shape {
            ImageShape::Buffer => [self.max_buffer_texels, 1, 1],
            ImageShape::D1 => [self.max_side, 1, 1],
            ImageShape::D1Array => [self.max_side, self.max_layers, 1],
            ImageShape::D2 => [self.max_side, self.max_side, 1],
            ImageShape::D2Array => [self.max_side, self.max_side, self.max_layers],
            ImageShape::D3 => [self.max_side_3d; 3],
        }
    }
}

/// Whether a device has the sizes and formats that OpenCL's full profile asks of one with images.
pub fn meets_full_profile(caps: &Caps) -> bool {
    let Some(images) = &caps.images else { return false };
    let has = |&(format, support): &(TexelFormat, FormatSupport)| match format {
        TexelFormat::Plain { channels: 1 | 4, number, .. } if number != Number::Snorm => {
            support.contains(FormatSupport::all() - FormatSupport::FILTER)
        }
        _ => true,
    };
    images.max_side >= 16384
        && images.max_side_3d.min(images.max_layers) >= 2048
        && u64::from(images.buffer_align_bytes) <= BASE_ALIGN
        && images.formats.iter().all(has)
}
