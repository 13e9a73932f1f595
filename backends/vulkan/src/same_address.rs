//! Memory that has the same address on the host and the device. Vulkan chooses the device's, so the host follows.

use std::sync::Arc;

use ash::{khr, vk};
use trefoil_pipe::{Error, HostRange, Memory, Placement, Reservation, Result, SharedAddresses};

use crate::device::Shared;
use crate::error::During;
use crate::memory::VulkanMemory;
use crate::properties::CACHED;

/// Where the host has something at the device's address, allocations of this size, then twice that and so on, move
/// the next attempt past it.
const FIRST_SPACER_BYTES: u64 = 4 << 20;
const ATTEMPTS: u32 = 10;

pub(crate) fn allocate(shared: &Arc<Shared>, bytes: u64, placement: Placement) -> Result<VulkanMemory> {
    let physical = &shared.physical;
    if physical.quirks.shared_addresses == SharedAddresses::Host {
        return VulkanMemory::allocate(shared, bytes, Placement::Host);
    }
    let flags = if placement == Placement::Unified { CACHED } else { vk::MemoryPropertyFlags::DEVICE_LOCAL };
    let mut in_the_way = Vec::new();
    for attempt in 0..ATTEMPTS {
        let (mut memory, raw, whole_bytes) = VulkanMemory::whole(shared, bytes, flags)?;
        let align = physical.properties.placed_maps.min_placed_memory_map_alignment.max(1);
        match Reservation::at(memory.address(), whole_bytes).filter(|_| memory.address() % align == 0) {
            Some(reservation) if placement == Placement::Unified => memory.host = Some(map(shared, raw, reservation)?),
            Some(reservation) => memory.mirror = Some(reservation),
            None => {
                in_the_way.push(memory);
                in_the_way.extend(VulkanMemory::whole(shared, FIRST_SPACER_BYTES << attempt, flags).map(|it| it.0));
                continue;
            }
        }
        return Ok(memory);
    }
    Err(Error::Failed(format!("the host's addresses were taken at each of {ATTEMPTS} places that the device chose")))
}

/// Maps the memory in place of the reservation. Freeing it unmaps it.
fn map(shared: &Shared, memory: vk::DeviceMemory, reservation: Reservation) -> Result<HostRange> {
    let range = reservation.range();
    let mut place = vk::MemoryMapPlacedInfoEXT::default().placed_address(range.as_ptr().cast());
    let info = vk::MemoryMapInfoKHR::default()
        .flags(vk::MemoryMapFlags::PLACED_EXT)
        .memory(memory)
        .size(vk::WHOLE_SIZE)
        .push_next(&mut place);
    let functions = khr::map_memory2::Device::new(shared.instance(), &shared.raw);
    let mut start = std::ptr::null_mut();
    // SAFETY: placed maps are enabled, and the range is aligned, as long as the memory, and ours to replace.
    unsafe { (functions.fp().map_memory2_khr)(shared.raw.handle(), &info, &mut start) }
        .result()
        .during("vkMapMemory2KHR")?;
    std::mem::forget(reservation);
    Ok(range)
}
