//! A fill's colour as a texel, by the specification's "Conversion Rules".

use half::f16;
use trefoil_pipe::{Number, TexelFormat};
use trefoil_protocol::image::Lane;

use super::Format;
use crate::queue::Pattern;

impl Format {
    /// The colour is the bits of four floats, or of four integers if the format has such.
    pub(super) fn encode(self, colour: [u32; 4]) -> Pattern {
        let channels = self.stored().iter().map(|&lane| match colour[lane as usize] {
            part if self.is_srgb() && lane != Lane::W => to_srgb(f32::from_bits(part)).to_bits(),
            part => part,
        });
        let (widths, number) = match self.texel {
            TexelFormat::Plain { bits, number, .. } => ([bits; 4], number),
            TexelFormat::Packed565 => ([5, 6, 5, 0], Number::Unorm),
            TexelFormat::Packed555 => ([5, 5, 5, 0], Number::Unorm),
            TexelFormat::Packed101010 => ([10, 10, 10, 0], Number::Unorm),
        };
        let append = |word: u128, (part, bits): (u32, u8)| (word << bits) | u128::from(channel(part, bits, number));
        let texel = match self.texel {
            TexelFormat::Packed565 | TexelFormat::Packed555 => channels.zip(widths).fold(0, append),
            _ => channels.zip(widths).rev().fold(0, append),
        };
        Pattern::from_slice(&texel.to_le_bytes()[..self.texel_bytes() as usize])
    }
}

fn channel(part: u32, bits: u8, number: Number) -> u32 {
    let (mask, float) = (u32::MAX >> (32 - bits), f32::from_bits(part));
    let most_signed = (mask / 2) as i32;
    // A cast saturates, and turns NaN into 0.
    let scaled = |most: u32| (float * most as f32).round_ties_even() as i32;
    mask & match number {
        Number::Unorm => scaled(mask).clamp(0, mask as i32) as u32,
        Number::Snorm => scaled(mask / 2).clamp(!most_signed, most_signed) as u32,
        Number::Uint => part.min(mask),
        Number::Sint => (part as i32).clamp(!most_signed, most_signed) as u32,
        Number::Float if bits == 16 => f16::from_f32(float).to_bits().into(),
        Number::Float => part,
    }
}

fn to_srgb(linear: f32) -> f32 {
    if linear < 0.0031308 { linear * 12.92 } else { linear.powf(1.0 / 2.4) * 1.055 - 0.055 }
}
