//! OpenCL's image formats. Each is stored as plain channels, and the kernel puts those in order.

use std::fmt;

use trefoil_pipe::{FormatSupport, ImageCaps, Number, TexelFormat};
use trefoil_protocol::image::Lane::{self, One, W, X, Y, Z, Zero};
use trefoil_protocol::image::Traits;
use trefoil_protocol::{Access, ImageShape};

use crate::{Result, ensure, error};

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    order: &'static Order,
    data_type: &'static DataType,
    pub(super) texel: TexelFormat,
}

#[derive(PartialEq)]
struct Order {
    code: u32,
    name: &'static str,
    /// The part of a colour that each stored channel holds.
    stored: &'static [Lane],
    /// The stored channel that each part of a colour comes from.
    read: [Lane; 4],
    offered_with: Types,
}

/// Which data types an order is offered with.
#[derive(Clone, Copy, PartialEq)]
enum Types {
    Plain,
    Bytes,
    /// Those that are read as floats.
    Fractions,
    Depth,
    Srgb,
    Packed,
    None,
}

#[derive(PartialEq)]
struct DataType {
    code: u32,
    name: &'static str,
    encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Plain(u8, Number),
    /// All channels in one word, which goes with one order alone, or that order's padded form.
    Packed(&'static str, Option<TexelFormat>),
}

const fn order(code: u32, name: &'static str, stored: &'static [Lane], read: [Lane; 4], offered_with: Types) -> Order {
    Order { code, name, stored, read, offered_with }
}

const RGBA: [Lane; 4] = [X, Y, Z, W];
const BGRA: [Lane; 4] = [Z, Y, X, W];

/// The orders that end in `x` differ from the others in the border's alpha alone, which no swizzle can express.
static ORDERS: [Order; 19] = [
    order(0x10B5, "RGBA", &RGBA, RGBA, Types::Plain),
    order(0x10B0, "R", &[X], [X, Zero, Zero, One], Types::Plain),
    order(0x10B2, "RG", &[X, Y], [X, Y, Zero, One], Types::Plain),
    order(0x10B1, "A", &[W], [Zero, Zero, Zero, X], Types::Plain),
    order(0x10B3, "RA", &[X, W], [X, Zero, Zero, Y], Types::Plain),
    order(0x10B6, "BGRA", &BGRA, BGRA, Types::Bytes),
    order(0x10B7, "ARGB", &[W, X, Y, Z], [Y, Z, W, X], Types::Bytes),
    order(0x10C3, "ABGR", &[W, Z, Y, X], [W, Z, Y, X], Types::Bytes),
    order(0x10B8, "INTENSITY", &[X], [X, X, X, X], Types::Fractions),
    order(0x10B9, "LUMINANCE", &[X], [X, X, X, One], Types::Fractions),
    order(0x10BD, "DEPTH", &[X], [X, Zero, Zero, One], Types::Depth),
    order(0x10C1, "sRGBA", &RGBA, RGBA, Types::Srgb),
    order(0x10C2, "sBGRA", &BGRA, BGRA, Types::Srgb),
    order(0x10B4, "RGB", &[X, Y, Z], [X, Y, Z, One], Types::Packed),
    order(0x10BA, "Rx", &[], RGBA, Types::None),
    order(0x10BB, "RGx", &[], RGBA, Types::None),
    order(0x10BC, "RGBx", &[], RGBA, Types::None),
    order(0x10BF, "sRGB", &[], RGBA, Types::None),
    order(0x10C0, "sRGBx", &[], RGBA, Types::None),
];

const fn plain(code: u32, name: &'static str, bits: u8, number: Number) -> DataType {
    DataType { code, name, encoding: Encoding::Plain(bits, number) }
}

const fn packed(code: u32, name: &'static str, order: &'static str, texel: Option<TexelFormat>) -> DataType {
    DataType { code, name, encoding: Encoding::Packed(order, texel) }
}

static DATA_TYPES: [DataType; 16] = [
    plain(0x10D2, "UNORM_INT8", 8, Number::Unorm),
    plain(0x10D3, "UNORM_INT16", 16, Number::Unorm),
    plain(0x10D0, "SNORM_INT8", 8, Number::Snorm),
    plain(0x10D1, "SNORM_INT16", 16, Number::Snorm),
    plain(0x10D7, "SIGNED_INT8", 8, Number::Sint),
    plain(0x10D8, "SIGNED_INT16", 16, Number::Sint),
    plain(0x10D9, "SIGNED_INT32", 32, Number::Sint),
    plain(0x10DA, "UNSIGNED_INT8", 8, Number::Uint),
    plain(0x10DB, "UNSIGNED_INT16", 16, Number::Uint),
    plain(0x10DC, "UNSIGNED_INT32", 32, Number::Uint),
    plain(0x10DD, "HALF_FLOAT", 16, Number::Float),
    plain(0x10DE, "FLOAT", 32, Number::Float),
    packed(0x10D4, "UNORM_SHORT_565", "RGB", Some(TexelFormat::Packed565)),
    packed(0x10D5, "UNORM_SHORT_555", "RGB", Some(TexelFormat::Packed555)),
    packed(0x10D6, "UNORM_INT_101010", "RGB", Some(TexelFormat::Packed101010)),
    packed(0x10E0, "UNORM_INT_101010_2", "RGBA", None),
];

impl Format {
    /// From a `cl_channel_order` and a `cl_channel_type`.
    pub fn new(order: u32, data_type: u32) -> Result<Self> {
        let unknown = |code: u32, what| error!(InvalidImageFormatDescriptor, "{code:#x} is not a channel {what}");
        let order = ORDERS.iter().find(|it| it.code == order).ok_or_else(|| unknown(order, "order"))?;
        let data_type = DATA_TYPES.iter().find(|it| it.code == data_type).ok_or_else(|| unknown(data_type, "type"))?;
        let is_valid = match data_type.encoding {
            Encoding::Plain(..) => order.offered_with != Types::Packed,
            Encoding::Packed(wanted, _) => order.name.trim_end_matches('x') == wanted,
        };
        ensure!(is_valid, InvalidImageFormatDescriptor, "CL_{} cannot have CL_{}", order.name, data_type.name);
        Self::of(order, data_type).ok_or_else(|| {
            error!(ImageFormatNotSupported, "no device has CL_{} with CL_{}", order.name, data_type.name)
        })
    }

    /// Every format that some device may have.
    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.iter().flat_map(|order| DATA_TYPES.iter().filter_map(move |data_type| Self::of(order, data_type)))
    }

    fn of(order: &'static Order, data_type: &'static DataType) -> Option<Self> {
        let texel = match data_type.encoding {
            Encoding::Packed(_, texel) => texel.filter(|_| order.offered_with == Types::Packed),
            Encoding::Plain(bits, number) => match order.offered_with {
                Types::Plain => true,
                Types::Bytes => bits == 8,
                Types::Fractions => !matches!(number, Number::Sint | Number::Uint),
                Types::Depth => matches!((bits, number), (16, Number::Unorm) | (32, Number::Float)),
                Types::Srgb => (bits, number) == (8, Number::Unorm),
                Types::Packed | Types::None => false,
            }
            .then_some(TexelFormat::Plain { channels: order.stored.len() as u8, bits, number }),
        };
        texel.map(|texel| Self { order, data_type, texel })
    }

    /// The `cl_channel_order` and the `cl_channel_type`.
    pub fn codes(self) -> [u32; 2] {
        [self.order.code, self.data_type.code]
    }

    pub fn texel_bytes(self) -> u64 {
        match self.texel {
            TexelFormat::Plain { channels, bits, .. } => u64::from(channels) * u64::from(bits / 8),
            TexelFormat::Packed565 | TexelFormat::Packed555 => 2,
            TexelFormat::Packed101010 => 4,
        }
    }

    /// A box of this size as bytes in a row, rows and slices.
    pub fn in_bytes(self, [width, height, depth]: [u32; 3]) -> [u64; 3] {
        [u64::from(width) * self.texel_bytes(), height.into(), depth.into()]
    }

    pub fn is_depth(self) -> bool {
        self.order.offered_with == Types::Depth
    }

    pub(super) fn is_srgb(self) -> bool {
        self.order.offered_with == Types::Srgb
    }

    /// Whether an image of this format can share its texels with one of the other, as they are.
    pub fn can_view(self, other: Self) -> bool {
        self.data_type == other.data_type && self.order.stored == other.order.stored && self.read() == other.read()
    }

    /// Whether a device's kernels can use such an image in these ways.
    pub fn is_offered(self, caps: &ImageCaps, shape: ImageShape, in_buffer: bool, access: Access) -> bool {
        let (read, write) = match in_buffer || shape == ImageShape::Buffer {
            true => (FormatSupport::READ_IN_BUFFER, FormatSupport::WRITE_IN_BUFFER),
            false => (FormatSupport::READ, FormatSupport::WRITE),
        };
        let needed = if access.contains(Access::WRITE) { read | write } else { read };
        caps.support(self.texel).contains(needed) && (!self.is_depth() || shape.dimensions() == 2)
    }

    /// The part of a colour that each stored channel holds.
    pub(super) fn stored(self) -> &'static [Lane] {
        if self.texel == TexelFormat::Packed101010 { &[Z, Y, X] } else { self.order.stored }
    }

    fn read(self) -> [Lane; 4] {
        if self.texel == TexelFormat::Packed101010 { [Z, Y, X, One] } else { self.order.read }
    }

    /// Only what this access needs, so that more formats share a kernel's code.
    pub(super) fn traits(self, access: Access) -> Traits {
        let (bits, number) = match self.texel {
            TexelFormat::Plain { bits, number, .. } => (bits, number),
            _ => (0, Number::Unorm),
        };
        let mut traits = if number == Number::Sint { Traits::SIGNED } else { Traits::empty() };
        traits.set(Traits::SRGB, self.is_srgb());
        if access.contains(Access::READ) {
            traits |= Traits::reading(self.read());
            traits.set(Traits::NARROW, matches!(self.texel, TexelFormat::Packed565 | TexelFormat::Packed555));
            traits.set(Traits::WIDER_GREEN, self.texel == TexelFormat::Packed565);
        }
        if access.contains(Access::WRITE) {
            let mut lanes = RGBA;
            lanes[..self.stored().len()].copy_from_slice(self.stored());
            traits |= Traits::writing(lanes);
            let is_integer = matches!(number, Number::Sint | Number::Uint);
            traits.set(Traits::NORMALIZED, matches!(number, Number::Unorm | Number::Snorm));
            traits.set(Traits::INT8, is_integer && bits == 8);
            traits.set(Traits::INT16, is_integer && bits == 16);
        }
        traits
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CL_{} with CL_{}", self.order.name, self.data_type.name)
    }
}
