//! How a kernel finds and interprets an image. `cl/images/image.h` in the built-in library reads these layouts.

use std::fmt;

use crate::ImageShape;

/// An image argument in the launch block. It carries the size, so that no built-in has to query the texture unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    /// The image's index in the [`Table`] that its storage and the argument's access select.
    pub slot: u16,
    /// The low bytes of `cl_channel_order` and `cl_channel_type`.
    pub format: [u8; 2],
    pub traits: Traits,
    /// The range of the first two coordinates.
    pub size: [u16; 2],
    /// The range of the third coordinate, or for an image [in a buffer](Traits::IN_BUFFER) its row pitch in texels.
    /// A 1D image buffer has its width only here.
    pub depth_or_pitch: u32,
}

impl Handle {
    pub const BYTES: usize = 16;
    /// Which of the four 32-bit words the argument's [`crate::ArgFact::Value`] gives.
    pub const TRAITS_WORD: u32 = 1;

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let [order, channel] = self.format.map(u128::from);
        let [width, height] = self.size.map(u128::from);
        let identity = u128::from(self.slot) | order << 16 | channel << 24;
        let size = u128::from(self.depth_or_pitch) | width << 32 | height << 48;
        (identity | u128::from(self.traits.bits()) << 32 | size << 64).to_le_bytes()
    }
}

bitflags::bitflags! {
    /// All that decides which code reads or writes an image. Most images of a program have the same traits, so a
    /// kernel is specialised for them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// The texels are in a buffer, row after row.
        const IN_BUFFER = 1 << 0;
        /// The hardware reads zeros outside the image, and drops writes there.
        const ROBUST = 1 << 1;
        /// The hardware filters this image.
        const FILTERED = 1 << 2;
        /// The colours are sRGB. The kernel converts them, since hardware can only in some of the ways to read an image,
        /// and all of those must agree.
        const SRGB = 1 << 3;
        /// Written integers saturate to this width.
        const INT8 = 1 << 4;
        const INT16 = 1 << 5;
        /// The channels are signed integers. SPIR-V programs do not say so when they read or write them.
        const SIGNED = 1 << 6;
        /// Written floats become normalised integers, and NaN becomes 0.
        const NORMALIZED = 1 << 7;
        /// See [`Traits::reading`].
        const READ_SWIZZLE = 0xfff << 8;
        /// See [`Traits::writing`].
        const WRITE_SWIZZLE = 0xff << 20;
        /// The channels have 5 bits, and hardware may round them to 8 on the way to a float.
        const NARROW = 1 << 28;
        /// The second of those has 6.
        const WIDER_GREEN = 1 << 29;
    }
}

/// Where a swizzle takes a lane from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    X,
    Y,
    Z,
    W,
    Zero,
    One,
}

impl Traits {
    /// Makes red, green, blue and alpha from the stored channels.
    pub fn reading(swizzle: [Lane; 4]) -> Self {
        Self::swizzle(swizzle, Self::READ_SWIZZLE)
    }

    /// Makes the stored channels from red, green, blue and alpha. No lane is a constant.
    pub fn writing(swizzle: [Lane; 4]) -> Self {
        Self::swizzle(swizzle, Self::WRITE_SWIZZLE)
    }

    fn swizzle(lanes: [Lane; 4], field: Self) -> Self {
        let bits = lanes.iter().rev().fold(0, |bits, &lane| bits << (field.bits().count_ones() / 4) | lane as u32);
        Self::from_bits_retain(bits << field.bits().trailing_zeros())
    }
}

/// An array of descriptors. In Vulkan its number is its binding in set 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    SampledImages,
    StorageImages,
    SampledBuffers,
    StorageBuffers,
}

impl Table {
    pub const ALL: [Self; 4] = [Self::SampledImages, Self::StorageImages, Self::SampledBuffers, Self::StorageBuffers];

    /// Only `read_only` images are sampled.
    pub fn of(in_buffer: bool, read_only: bool) -> Self {
        Self::ALL[usize::from(in_buffer) * 2 + usize::from(!read_only)]
    }
}

/// The binding of the array of [`SAMPLERS`].
pub const SAMPLERS_BINDING: u32 = Table::ALL.len() as u32;

#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
}

/// The device's samplers. The nearest texel is found in the kernel, by OpenCL's own rounding, and the last sampler is
/// only another way to fetch it.
pub const SAMPLERS: [Sampler; 7] = [
    Sampler { normalized: true, addressing: Addressing::ClampToEdge, linear: true },
    Sampler { normalized: true, addressing: Addressing::Clamp, linear: true },
    Sampler { normalized: true, addressing: Addressing::Repeat, linear: true },
    Sampler { normalized: true, addressing: Addressing::MirroredRepeat, linear: true },
    Sampler { normalized: false, addressing: Addressing::ClampToEdge, linear: true },
    Sampler { normalized: false, addressing: Addressing::Clamp, linear: true },
    Sampler { normalized: false, addressing: Addressing::ClampToEdge, linear: false },
];

/// With the values of `CLK_ADDRESS_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

impl Sampler {
    /// A sampler argument: OpenCL C's `CLK_*` bits, as in a sampler that the source declares.
    pub fn bits(self) -> u32 {
        u32::from(self.normalized) | self.addressing as u32 | if self.linear { 0x20 } else { 0x10 }
    }
}

impl ImageShape {
    /// In the order in which the built-in library numbers them.
    pub const ALL: [Self; 6] = [Self::Buffer, Self::D1, Self::D1Array, Self::D2, Self::D2Array, Self::D3];

    /// The coordinates of a texel, an array's layer included.
    pub fn coordinates(self) -> usize {
        match self {
            Self::Buffer | Self::D1 => 1,
            Self::D1Array | Self::D2 => 2,
            Self::D2Array | Self::D3 => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array)
    }

    /// The coordinates without an array's layer.
    pub fn dimensions(self) -> usize {
        self.coordinates() - usize::from(self.is_array())
    }
}

impl fmt::Display for ImageShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if *self == Self::Buffer {
            " buffer"
        } else if self.is_array() {
            " array"
        } else {
            ""
        };
        write!(f, "{}D image{suffix}", self.dimensions())
    }
}
