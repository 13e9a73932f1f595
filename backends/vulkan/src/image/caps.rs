//! The formats that images can have, and the device's limits for them.

use ash::vk::{self, Format as F, FormatFeatureFlags as Feature};
use trefoil_pipe::{FormatSupport, ImageCaps, Number, TexelFormat};

use crate::adapter::Physical;
use crate::caps::all;

/// The formats with one, two and four channels of each width.
const PLAIN: [(u8, Number, [F; 3]); 12] = [
    (8, Number::Unorm, [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM]),
    (8, Number::Snorm, [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM]),
    (8, Number::Uint, [F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT]),
    (8, Number::Sint, [F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT]),
    (16, Number::Unorm, [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM]),
    (16, Number::Snorm, [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM]),
    (16, Number::Uint, [F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT]),
    (16, Number::Sint, [F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT]),
    (16, Number::Float, [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT]),
    (32, Number::Uint, [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT]),
    (32, Number::Sint, [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT]),
    (32, Number::Float, [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT]),
];

/// Vulkan 1.2 does not promise that a shader can write these without naming the format, which ours never does.
const READ_ONLY: [(TexelFormat, F); 2] =
    [(TexelFormat::Packed565, F::R5G6B5_UNORM_PACK16), (TexelFormat::Packed555, F::A1R5G5B5_UNORM_PACK16)];

const COARSE: [F; 5] =
    [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM, F::R5G6B5_UNORM_PACK16, F::A1R5G5B5_UNORM_PACK16];

fn formats() -> impl Iterator<Item = (TexelFormat, F)> {
    let plain = PLAIN.into_iter().flat_map(|(bits, number, formats)| {
        [1, 2, 4].map(|channels| TexelFormat::Plain { channels, bits, number }).into_iter().zip(formats)
    });
    plain.chain([(TexelFormat::Packed101010, F::A2B10G10R10_UNORM_PACK32)]).chain(READ_ONLY)
}

pub(super) fn vulkan_format(format: TexelFormat) -> F {
    formats().find(|&(known, _)| known == format).map_or(F::UNDEFINED, |(_, vulkan)| vulkan)
}

impl Physical {
    pub(crate) fn image_caps(&self) -> Option<ImageCaps> {
        let (core, v12, limits) = (&self.features.core, &self.features.v12, &self.properties.core.limits);
        let usable = all(&[
            core.shader_sampled_image_array_dynamic_indexing,
            core.shader_storage_image_array_dynamic_indexing,
            core.shader_storage_image_write_without_format,
            v12.descriptor_binding_partially_bound,
            v12.descriptor_binding_sampled_image_update_after_bind,
            v12.descriptor_binding_storage_image_update_after_bind,
            v12.descriptor_binding_storage_texel_buffer_update_after_bind,
            v12.descriptor_binding_uniform_texel_buffer_update_after_bind,
            v12.descriptor_binding_update_unused_while_pending,
            v12.runtime_descriptor_array,
            v12.shader_sampled_image_array_non_uniform_indexing,
            v12.shader_storage_image_array_non_uniform_indexing,
            v12.shader_storage_texel_buffer_array_dynamic_indexing,
            v12.shader_storage_texel_buffer_array_non_uniform_indexing,
            v12.shader_uniform_texel_buffer_array_dynamic_indexing,
            v12.shader_uniform_texel_buffer_array_non_uniform_indexing,
        ]);
        usable.then(|| ImageCaps {
            max_side: limits.max_image_dimension1_d.min(limits.max_image_dimension2_d),
            max_side_3d: limits.max_image_dimension3_d,
            max_layers: limits.max_image_array_layers,
            max_buffer_texels: limits.max_texel_buffer_elements,
            buffer_align_bytes: limits.min_texel_buffer_offset_alignment as u32,
            slots: self.image_slots(),
            read_write: all(&[core.shader_storage_image_read_without_format]),
            robust: all(&[self.features.robustness2.robust_image_access2]),
            formats: formats().map(|(format, vulkan)| (format, self.format_support(vulkan))).collect(),
        })
    }

    /// Far below the 500,000 descriptors of each kind that Vulkan promises along with the features above. Lavapipe
    /// clears 256 bytes for every descriptor in a set, whether or not it is used.
    pub(super) fn image_slots(&self) -> u16 {
        if self.properties.core.device_type == vk::PhysicalDeviceType::CPU { 4096 } else { 16384 }
    }

    pub(super) fn format_support(&self, format: F) -> FormatSupport {
        // SAFETY: the device belongs to this instance.
        let offered = unsafe { self.instance.raw.get_physical_device_format_properties(self.raw, format) };
        let (tiled, in_buffer) = (offered.optimal_tiling_features, offered.buffer_features);
        if !tiled.contains(Feature::SAMPLED_IMAGE | Feature::TRANSFER_SRC | Feature::TRANSFER_DST) {
            return FormatSupport::empty();
        }
        let writable = READ_ONLY.iter().all(|&(_, read_only)| read_only != format);
        let mut support = FormatSupport::READ;
        let is_accurate = !(self.quirks.filters_coarsely && COARSE.contains(&format));
        support.set(FormatSupport::FILTER, is_accurate && tiled.contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR));
        support.set(FormatSupport::WRITE, writable && tiled.contains(Feature::STORAGE_IMAGE));
        support.set(FormatSupport::READ_IN_BUFFER, in_buffer.contains(Feature::UNIFORM_TEXEL_BUFFER));
        support.set(FormatSupport::WRITE_IN_BUFFER, writable && in_buffer.contains(Feature::STORAGE_TEXEL_BUFFER));
        support
    }
}
