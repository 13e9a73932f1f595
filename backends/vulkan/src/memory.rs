//! Device memory: one Vulkan buffer over an allocation, or over imported host pages.

use std::any::Any;
use std::sync::Arc;

use ash::{ext, vk};
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use trefoil_pipe::{Error, HostRange, MAX_WINDOW_BYTES, Memory, Placement, Reservation, Result};

use crate::device::Shared;
use crate::error::During;
use crate::properties::{CACHED, MAPPED};
use crate::same_address;

const HOST_PAGES: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

pub(crate) struct VulkanMemory {
    pub(crate) buffer: vk::Buffer,
    shared: Arc<Shared>,
    backing: Option<Backing>,
    bytes: u64,
    is_imported: bool,
    address: u64,
    pub(crate) host: Option<HostRange>,
    window: Option<HostRange>,
    pub(crate) mirror: Option<Reservation>,
}

enum Backing {
    Allocated(Allocation),
    Whole(vk::DeviceMemory),
}

impl Backing {
    fn place(&self) -> (vk::DeviceMemory, u64) {
        match self {
            // SAFETY: the handle is only bound, never freed or mapped.
            Self::Allocated(allocation) => (unsafe { allocation.memory() }, allocation.offset()),
            Self::Whole(memory) => (*memory, 0),
        }
    }
}

impl VulkanMemory {
    pub(crate) fn of(memory: &dyn Memory) -> &Self {
        memory.as_any().downcast_ref().expect("the memory belongs to another backend")
    }

    pub(crate) fn allocate(shared: &Arc<Shared>, bytes: u64, placement: Placement) -> Result<Self> {
        let physical = &shared.physical;
        let has_window = bytes <= MAX_WINDOW_BYTES && physical.has_windows;
        let best_first: &[_] = match placement {
            Placement::Device if has_window => {
                &[MAPPED | vk::MemoryPropertyFlags::DEVICE_LOCAL, physical.device_memory_flags()]
            }
            Placement::Device => &[physical.device_memory_flags()],
            Placement::Upload => &[MAPPED | vk::MemoryPropertyFlags::DEVICE_LOCAL, MAPPED],
            Placement::Host => &[CACHED, MAPPED],
            Placement::Mirrored | Placement::Unified => return same_address::allocate(shared, bytes, placement),
        };
        let (mut memory, requirements) = Self::unbound(shared, bytes, &vk::BufferCreateInfo::default())?;
        let mut allocation = Err(Error::Failed(format!("the device has no memory type for {placement:?} buffers")));
        for &flags in best_first {
            let Some(index) = physical.properties.memory_type(requirements.memory_type_bits, flags) else { continue };
            let description = AllocationCreateDesc {
                name: "",
                requirements: requirements.memory_type_bits(1 << index),
                location: MemoryLocation::Unknown,
                linear: true,
                allocation_scheme: AllocationScheme::GpuAllocatorManaged,
            };
            allocation = shared.allocator.lock().allocate(&description).during("allocating memory");
            if allocation.is_ok() {
                break;
            }
        }
        let allocation = allocation?;
        // SAFETY: the allocation stays mapped until this object is dropped.
        let view =
            allocation.mapped_ptr().map(|start| unsafe { HostRange::new(start.cast().as_ptr(), bytes as usize) });
        if placement != Placement::Device || physical.shares_memory {
            memory.host = view;
        } else if has_window {
            memory.window = view.filter(|_| allocation.memory_properties().contains(MAPPED));
        }
        memory.bind(Backing::Allocated(allocation))
    }

    /// Unmapped memory with an allocation of its own, which is also returned, with its size.
    pub(crate) fn whole(
        shared: &Arc<Shared>,
        bytes: u64,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<(Self, vk::DeviceMemory, u64)> {
        let (memory, requirements) = Self::unbound(shared, bytes, &vk::BufferCreateInfo::default())?;
        let index = shared.physical.properties.memory_type(requirements.memory_type_bits, flags);
        let index = index.ok_or_else(|| Error::Failed(format!("the device has no memory type with {flags:?}")))?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size).memory_type_index(index);
        let raw = allocate_addressable(shared, info)?;
        Ok((memory.bind(Backing::Whole(raw))?, raw, requirements.size))
    }

    pub(crate) fn import(shared: &Arc<Shared>, range: HostRange) -> Option<Self> {
        let physical = &shared.physical;
        let page = physical.properties.host_import.min_imported_host_pointer_alignment as usize;
        if !physical.extensions.has(ext::external_memory_host::NAME) {
            return None;
        }
        let lead = range.as_ptr().addr() % page;
        let (start, bytes) = (range.as_ptr().wrapping_sub(lead), (lead + range.len()).next_multiple_of(page));

        let functions = ext::external_memory_host::Device::new(shared.instance(), &shared.raw);
        let mut importable = vk::MemoryHostPointerPropertiesEXT::default();
        let query = functions.fp().get_memory_host_pointer_properties_ext;
        // SAFETY: the extension is enabled, and `start` is an aligned address in mapped memory.
        unsafe { query(shared.raw.handle(), HOST_PAGES, start.cast(), &mut importable) }.result().ok()?;

        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_PAGES);
        let (mut memory, requirements) =
            Self::unbound(shared, bytes as u64, &vk::BufferCreateInfo::default().push_next(&mut external)).ok()?;
        if requirements.size > bytes as u64 {
            return None;
        }
        let index =
            physical.properties.memory_type(importable.memory_type_bits & requirements.memory_type_bits, MAPPED)?;
        let mut pages =
            vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HOST_PAGES).host_pointer(start.cast());
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(bytes as u64)
            .memory_type_index(index)
            .push_next(&mut pages);
        let imported = allocate_addressable(shared, info).ok()?;
        // SAFETY: the pages around a valid range are mapped, and the range's maker keeps them so.
        memory.host = Some(unsafe { HostRange::new(start, bytes) });
        memory.is_imported = true;
        memory.bind(Backing::Whole(imported)).ok()
    }

    fn unbound(
        shared: &Arc<Shared>,
        bytes: u64,
        info: &vk::BufferCreateInfo<'_>,
    ) -> Result<(Self, vk::MemoryRequirements)> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST
            | vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER
            | vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER
            | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        // SAFETY: the description is valid, and the core keeps the size within the device's limit.
        let buffer =
            unsafe { shared.raw.create_buffer(&info.size(bytes).usage(usage), None) }.during("vkCreateBuffer")?;
        // SAFETY: the buffer was just made.
        let requirements = unsafe { shared.raw.get_buffer_memory_requirements(buffer) };
        Ok((
            Self {
                buffer,
                shared: shared.clone(),
                backing: None,
                bytes,
                is_imported: false,
                address: 0,
                host: None,
                window: None,
                mirror: None,
            },
            requirements,
        ))
    }

    /// Another buffer over the same bytes, which must not outlive this one. A view's format has to support every use
    /// of its buffer, so a format that cannot be written needs this.
    pub(crate) fn alias_for_sampling(&self) -> Result<vk::Buffer> {
        let (device, backing) = (&self.shared.raw, self.backing.as_ref().expect("the memory is bound"));
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_PAGES);
        let info = vk::BufferCreateInfo::default().size(self.bytes).usage(vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER);
        let info = if self.is_imported { info.push_next(&mut external) } else { info };
        let (memory, offset) = backing.place();
        // SAFETY: a buffer with fewer uses needs no more of its memory.
        unsafe {
            let alias = device.create_buffer(&info, None).during("vkCreateBuffer")?;
            let bound = device.bind_buffer_memory(alias, memory, offset).during("vkBindBufferMemory");
            bound.map(|()| alias).inspect_err(|_| device.destroy_buffer(alias, None))
        }
    }

    fn bind(mut self, backing: Backing) -> Result<Self> {
        let device = &self.shared.raw;
        // SAFETY: the backing meets the buffer's requirements, and lives as long as the buffer.
        unsafe {
            let (memory, offset) = self.backing.insert(backing).place();
            device.bind_buffer_memory(self.buffer, memory, offset).during("vkBindBufferMemory")?;
            self.address =
                device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(self.buffer));
        }
        Ok(self)
    }
}

fn allocate_addressable(shared: &Shared, info: vk::MemoryAllocateInfo<'_>) -> Result<vk::DeviceMemory> {
    let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    // SAFETY: the description is valid, and buffer device addresses are enabled.
    unsafe { shared.raw.allocate_memory(&info.push_next(&mut flags), None) }.during("vkAllocateMemory")
}

impl Memory for VulkanMemory {
    fn address(&self) -> u64 {
        self.address
    }

    fn host(&self) -> Option<HostRange> {
        self.host
    }

    fn window(&self) -> Option<HostRange> {
        self.window
    }

    fn mirror(&self) -> Option<HostRange> {
        self.mirror.as_ref().map(Reservation::range)
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}

impl Drop for VulkanMemory {
    fn drop(&mut self) {
        // SAFETY: the core drops memory only when the batches that use it have completed.
        unsafe { self.shared.raw.destroy_buffer(self.buffer, None) };
        match self.backing.take() {
            // Freeing fails only for an allocation of another allocator.
            Some(Backing::Allocated(allocation)) => drop(self.shared.allocator.lock().free(allocation)),
            // SAFETY: its only buffer is gone.
            Some(Backing::Whole(memory)) => unsafe { self.shared.raw.free_memory(memory, None) },
            None => {}
        }
    }
}
