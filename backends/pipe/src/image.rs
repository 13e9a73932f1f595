//! Images as a backend knows them: channels without meaning, which the core gives an order.

use std::any::Any;

use trefoil_protocol::ImageShape;

use crate::Memory;

#[derive(Clone, Debug)]
pub struct ImageCaps {
    /// The most texels along a side of a 1D or 2D image, and of a 3D one.
    pub max_side: u32,
    pub max_side_3d: u32,
    pub max_layers: u32,
    /// The most texels in a view of a buffer, and what the view's offset must be a multiple of.
    pub max_buffer_texels: u32,
    pub buffer_align_bytes: u32,
    /// The length of each of the [tables](trefoil_protocol::image::Table).
    pub slots: u16,
    /// Kernels can read an image through the view that they write it through.
    pub read_write: bool,
    /// Outside an image that is not in a buffer, kernels read zeros and write nothing.
    pub robust: bool,
    pub formats: Vec<(TexelFormat, FormatSupport)>,
}

impl ImageCaps {
    pub fn support(&self, format: TexelFormat) -> FormatSupport {
        self.formats.iter().find(|(known, _)| *known == format).map_or(FormatSupport::empty(), |&(_, support)| support)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FormatSupport: u8 {
        const READ = 1;
        const FILTER = 1 << 1;
        const WRITE = 1 << 2;
        const READ_IN_BUFFER = 1 << 3;
        const WRITE_IN_BUFFER = 1 << 4;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelFormat {
    /// One, two or four channels of 8, 16 or 32 bits each.
    Plain {
        channels: u8,
        bits: u8,
        number: Number,
    },
    /// Three normalised channels in one word, the first in the high bits.
    Packed565,
    Packed555,
    /// The same, with the first in the low bits.
    Packed101010,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

/// Sizes and origins are in texels and in OpenCL's order, in which an array's layer follows the other coordinates.
#[derive(Clone, Copy, Debug)]
pub struct ImageDescription {
    /// Not [`ImageShape::Buffer`].
    pub shape: ImageShape,
    pub format: TexelFormat,
    pub size: [u32; 3],
}

/// Texels in the device's own layout, at first undefined.
pub trait Image: Send + Sync {
    fn as_any(&self) -> &dyn Any;
}

/// What a view shows. It must outlive the view.
#[derive(Clone, Copy)]
pub enum Viewed<'a> {
    Image(&'a dyn Image),
    Buffer { memory: &'a dyn Memory, offset: u64, bytes: u64 },
}

/// An image as kernels see it, either to sample or to write.
pub trait View: Send + Sync {
    /// Puts the view into its table. No batch that has yet to complete uses what was in the slot.
    fn bind(&self, slot: u16);
}

/// One end of [`crate::Stream::copy_texels`].
#[derive(Clone, Copy)]
pub enum Texels<'a> {
    Image {
        image: &'a dyn Image,
        origin: [u32; 3],
    },
    /// The offset is a multiple of the texel's size. A pitch of 0 leaves no gap, and a 1D array's layers are rows.
    Linear {
        memory: &'a dyn Memory,
        offset: u64,
        row_texels: u32,
        slice_rows: u32,
    },
}
