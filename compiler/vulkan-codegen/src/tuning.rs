//! Choices between equivalent forms of code, by what a driver makes of them.

use trefoil_protocol::{Target, Vendor};

#[derive(Clone, Copy)]
pub struct Tuning {
    /// Sub-groups have this many work-items and fill the group in order, so local ids can come from sub-group ids.
    /// Lavapipe divides once for each lane to get a local id, and cannot see that a sub-group shares a row.
    pub ordered_sub_groups: Option<u32>,
    /// Each scalar of an access is one gather or scatter, which costs the same for 32 and 64 bits. There is no gather
    /// of narrower scalars, but a branch for each lane.
    pub gathers: bool,
    /// One thread runs a whole group, and changes between its sub-groups, of this size, only at barriers. A local atomic
    /// then has only its own sub-group to fear. Lavapipe's takes a bus lock for each lane.
    pub serial_sub_groups: Option<u32>,
    /// Half of a 64-bit shift is one instruction, which the driver does not find in a rotation's shifts and `or`.
    pub shifts_word_pairs: bool,
    /// Asked for exact arithmetic, the driver rounds a division of floats correctly, which takes six times as long.
    /// Its floats round to the nearest without being asked.
    pub refines_division: bool,
    /// A private array of up to this many elements is indexed with selects. NVIDIA's driver does that itself.
    pub selected_elements: u32,
}

impl Tuning {
    pub fn of(target: &Target) -> Self {
        let is_lavapipe = target.vendor == Vendor::Lavapipe;
        Self {
            ordered_sub_groups: is_lavapipe.then_some(target.sub_group_size),
            gathers: is_lavapipe,
            serial_sub_groups: is_lavapipe.then_some(target.sub_group_size),
            shifts_word_pairs: target.vendor == Vendor::Nvidia,
            refines_division: target.vendor == Vendor::Nvidia,
            selected_elements: if target.vendor == Vendor::Nvidia { 0 } else { 16 },
        }
    }
}
