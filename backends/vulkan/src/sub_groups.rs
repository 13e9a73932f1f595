//! The width of sub-groups. Kernels are compiled for the one that the device reports, but a driver with several widths
//! may otherwise run a narrower one, and leave the other lanes idle.

use ash::vk;
use rspirv::spirv::{Capability, Op};

use crate::adapter::Physical;

const HEADER_WORDS: usize = 5;

impl Physical {
    /// `None` if the code has no sub-group operation, or the driver cannot be told.
    pub(crate) fn required_sub_group_size(&self, code: &[u32], block: [u32; 3]) -> Option<u32> {
        let (control, size) = (&self.properties.sub_group_sizes, self.properties.v11.subgroup_size);
        let can_require = self.features.sub_group_sizes.subgroup_size_control == vk::TRUE
            && control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && block.iter().product::<u32>().div_ceil(size) <= control.max_compute_workgroup_subgroups;
        (can_require && uses_sub_groups(code)).then_some(size)
    }
}

/// A module's first instructions declare its capabilities.
fn uses_sub_groups(code: &[u32]) -> bool {
    let wanted = Capability::GroupNonUniform as u32..=Capability::GroupNonUniformQuad as u32;
    let pairs = code[HEADER_WORDS..].chunks_exact(2);
    pairs.take_while(|pair| pair[0] & 0xffff == Op::Capability as u32).any(|pair| wanted.contains(&pair[1]))
}
