//! What the bytes of a texel mean, by the specification's tables.

// OpenCL spells it `CL_sRGBA`.
#![allow(non_upper_case_globals)]

use half::f16;
use trefoil_tests::*;

use crate::image::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(pub cl_channel_order, pub cl_channel_type);

pub const RGBA8: Format = Format(CL_RGBA, CL_UNORM_INT8);
pub const RGBA_FLOAT: Format = Format(CL_RGBA, CL_FLOAT);
pub const R_UINT: Format = Format(CL_R, CL_UNSIGNED_INT32);

pub type Colour = [f64; 4];

pub fn supported(cl: &Cl, flags: cl_mem_flags, shape: Shape) -> Vec<Format> {
    let (mut formats, mut count) = ([Format(0, 0).to_c(); 256], 0);
    check(call!(clGetSupportedImageFormats(cl.context(), flags, shape.code(), 256, formats.as_mut_ptr(), &mut count)))
        .expect("clGetSupportedImageFormats");
    formats[..count as usize].iter().map(|it| Format(it.image_channel_order, it.image_channel_data_type)).collect()
}

pub fn to_srgb(linear: f64) -> f64 {
    if linear < 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn from_srgb(stored: f64) -> f64 {
    if stored <= 0.04045 { stored / 12.92 } else { ((stored + 0.055) / 1.055).powf(2.4) }
}

impl Format {
    pub fn to_c(self) -> cl_image_format {
        cl_image_format { image_channel_order: self.0, image_channel_data_type: self.1 }
    }

    /// For each channel, the parts of a colour that it gives. A write stores the first of them.
    pub fn channels(self) -> &'static [&'static [usize]] {
        match self.0 {
            CL_R | CL_DEPTH => &[&[0]],
            CL_A => &[&[3]],
            CL_LUMINANCE => &[&[0, 1, 2]],
            CL_INTENSITY => &[&[0, 1, 2, 3]],
            CL_RG => &[&[0], &[1]],
            CL_RA => &[&[0], &[3]],
            // Packed channels are counted from the low bits.
            CL_RGB => &[&[2], &[1], &[0]],
            CL_RGBA | CL_sRGBA => &[&[0], &[1], &[2], &[3]],
            CL_BGRA | CL_sBGRA => &[&[2], &[1], &[0], &[3]],
            CL_ARGB => &[&[3], &[0], &[1], &[2]],
            CL_ABGR => &[&[3], &[2], &[1], &[0]],
            _ => panic!("the tests do not know {self:x?}"),
        }
    }

    /// The bits of the channel that gives this part of a colour.
    fn bits(self, part: usize) -> usize {
        match self.1 {
            CL_UNORM_SHORT_565 if part == 1 => 6,
            CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => 5,
            CL_UNORM_INT_101010 => 10,
            CL_UNORM_INT8 | CL_SNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 8,
            CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 32,
            _ => 16,
        }
    }

    pub fn bytes(self) -> usize {
        self.channels().iter().map(|parts| self.bits(parts[0])).sum::<usize>().div_ceil(8)
    }

    pub fn is_srgb(self) -> bool {
        matches!(self.0, CL_sRGBA | CL_sBGRA)
    }

    /// The type that kernels read and write, and the suffix of their functions.
    pub fn kind(self) -> (&'static str, &'static str) {
        match self.1 {
            CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32 => ("int", "i"),
            CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 | CL_UNSIGNED_INT32 => ("uint", "ui"),
            _ => ("float", "f"),
        }
    }

    /// A kernel's colour, from its bits.
    pub fn colour(self, bits: [u32; 4]) -> Colour {
        bits.map(|bits| match self.kind().0 {
            "int" => (bits as i32).into(),
            "uint" => bits.into(),
            _ => f32::from_bits(bits).into(),
        })
    }

    /// The least and the greatest value of a part, and the distance between two values. That is 0 for a float.
    pub fn range(self, part: usize) -> (f64, f64, f64) {
        let count = 2f64.powi(self.bits(part) as i32);
        match (self.1, self.kind().0) {
            (CL_FLOAT | CL_HALF_FLOAT, _) => (f64::NEG_INFINITY, f64::INFINITY, 0.0),
            (CL_SNORM_INT8 | CL_SNORM_INT16, _) => (-1.0, 1.0, 1.0 / (count / 2.0 - 1.0)),
            (_, "int") => (-count / 2.0, count / 2.0 - 1.0, 1.0),
            (_, "uint") => (0.0, count - 1.0, 1.0),
            _ => (0.0, 1.0, 1.0 / (count - 1.0)),
        }
    }

    /// A texel's colour, in which sRGB is left as it is stored.
    pub fn stored(self, texel: &[u8]) -> Colour {
        let mut rest = texel.iter().rev().fold(0u128, |word, &byte| (word << 8) | u128::from(byte));
        let mut colour = [0.0, 0.0, 0.0, 1.0];
        for parts in self.channels() {
            let (bits, (least, _, step)) = (self.bits(parts[0]), self.range(parts[0]));
            let raw = (rest % (1 << bits)) as i64;
            let value = match self.1 {
                CL_FLOAT => f32::from_bits(raw as u32).into(),
                CL_HALF_FLOAT => f16::from_bits(raw as u16).into(),
                _ if least < 0.0 => (((raw << (64 - bits)) >> (64 - bits)) as f64 * step).max(least),
                _ => raw as f64 * step,
            };
            parts.iter().for_each(|&part| colour[part] = value);
            rest >>= bits;
        }
        colour
    }

    /// The colour that a kernel reads.
    pub fn decode(self, texel: &[u8]) -> Colour {
        let [red, green, blue, alpha] = self.stored(texel);
        let [red, green, blue] = [red, green, blue].map(|part| if self.is_srgb() { from_srgb(part) } else { part });
        [red, green, blue, alpha]
    }

    /// Texels of any value, but for floats, which are normal and of moderate size.
    pub fn random(self, random: &mut fastrand::Rng, texels: usize) -> Vec<u8> {
        let channels = 0..texels * self.channels().len();
        let mut float = || (random.f32() + 0.01) * if random.bool() { 1.0 } else { -1.0 };
        match self.1 {
            CL_FLOAT => channels.flat_map(|_| float().to_le_bytes()).collect(),
            CL_HALF_FLOAT => channels.flat_map(|_| f16::from_f32(float()).to_le_bytes()).collect(),
            _ => crate::image::random_bytes(random, texels * self.bytes()),
        }
    }
}
