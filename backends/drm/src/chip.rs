//! What the kernel tells of a GPU, and its description to the core.

use trefoil_pipe::{Caps, DeviceKind, Error, PciAddress, Result, SharedAddresses, SubGroupOperations};
use trefoil_protocol::amdgpu;

use crate::abi;
use crate::node::Node;

/// The versions of the graphics and compute block, and LLVM's names for them.
const PROCESSORS: &[([u8; 3], &str)] = &[
    ([11, 0, 0], "gfx1100"),
    ([11, 0, 1], "gfx1103"),
    ([11, 0, 2], "gfx1102"),
    ([11, 0, 3], "gfx1101"),
    ([11, 0, 4], "gfx1103"),
    ([11, 5, 0], "gfx1150"),
    ([11, 5, 1], "gfx1151"),
    ([11, 5, 2], "gfx1152"),
    ([11, 5, 3], "gfx1153"),
    ([12, 0, 0], "gfx1200"),
    ([12, 0, 1], "gfx1201"),
];

/// The first interface that gives those versions, that of Linux 6.0.
const OLDEST_INTERFACE: [i32; 2] = [3, 48];
const AMD: u32 = 0x1002;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generation {
    Gfx11,
    Gfx12,
}

#[derive(Clone)]
pub(crate) struct Chip {
    pub(crate) generation: Generation,
    pub(crate) info: abi::DeviceInfo,
    pub(crate) shares_memory: bool,
    /// The memory is not shared, but the host can map all of it across the bus.
    pub(crate) has_windows: bool,
    processor: &'static str,
    interface: [i32; 2],
    heap: abi::Heap,
    is_integrated: bool,
}

impl Chip {
    /// The error says why the device cannot be offered.
    pub(crate) fn examine(node: &Node, as_discrete: bool) -> Result<Self> {
        let refuse = |reason: String| Err(Error::Failed(reason));
        let (driver, interface @ [major, minor]) = node.driver()?;
        if driver != "amdgpu" {
            return refuse(format!("its kernel driver is {driver}, and the DRM backend needs amdgpu"));
        }
        if major != OLDEST_INTERFACE[0] || interface < OLDEST_INTERFACE {
            let [needed_major, needed_minor] = OLDEST_INTERFACE;
            return refuse(format!("amdgpu has version {major}.{minor}, and {needed_major}.{needed_minor} is needed"));
        }
        let rings: abi::RingInfo = node.info(abi::AMDGPU_INFO_HW_IP_INFO)?;
        let [_, version @ ..] = rings.ip_discovery_version.to_be_bytes();
        let Some(&(_, processor)) = PROCESSORS.iter().find(|(known, _)| *known == version) else {
            // Chips before gfx9 have only the coarser version.
            let coarse = [rings.hw_ip_version_major, rings.hw_ip_version_minor, 0];
            let [major, minor, revision] = if version[0] == 0 { coarse } else { version.map(u32::from) };
            return refuse(format!(
                "its graphics block has version {major}.{minor}.{revision}, \
                 and the DRM backend knows those of gfx11 and gfx12 (RDNA3 and RDNA4)"
            ));
        };
        if rings.available_rings == 0 {
            return refuse("it has no compute ring".into());
        }
        let info: abi::DeviceInfo = node.info(abi::AMDGPU_INFO_DEV_INFO)?;
        // The stack lies above all that `mmap` gives.
        let (highest, limit) = ((&raw const info).addr() as u64, info.virtual_address_max);
        if highest >= limit {
            return refuse(format!("its addresses end at {limit:#x}, and the process has {highest:#x}"));
        }
        let heaps: abi::Heaps = node.info(abi::AMDGPU_INFO_MEMORY)?;
        let is_integrated = info.ids_flags & abi::AMDGPU_IDS_FLAGS_FUSION != 0;
        Ok(Self {
            generation: if version[0] == 11 { Generation::Gfx11 } else { Generation::Gfx12 },
            info,
            shares_memory: is_integrated && !as_discrete,
            has_windows: !is_integrated && heaps.cpu_accessible_vram.total_heap_size >= heaps.vram.total_heap_size,
            processor,
            interface,
            heap: if is_integrated { heaps.gtt } else { heaps.vram },
            is_integrated,
        })
    }

    /// Where kernels' memory lies. An integrated GPU's own is only a small reserve.
    pub(crate) fn own_domain(&self) -> u64 {
        if self.is_integrated { abi::AMDGPU_GEM_DOMAIN_GTT } else { abi::AMDGPU_GEM_DOMAIN_VRAM }
    }

    pub(crate) fn tick_ns(&self) -> f64 {
        1e6 / f64::from(self.info.gpu_counter_freq.max(1))
    }

    pub(crate) fn caps(&self, product: Option<&str>, pci: Option<PciAddress>) -> Caps {
        let driver = format!("amdgpu {}.{}", self.interface[0], self.interface[1]);
        let place = pci.map_or([0; 4], |it| [it.domain, it.bus, it.device, it.function]);
        Caps {
            name: format!("{} ({})", product.unwrap_or("AMD Radeon"), self.processor),
            kind: if self.is_integrated { DeviceKind::IntegratedGpu } else { DeviceKind::DiscreteGpu },
            vendor_name: "Advanced Micro Devices, Inc.".into(),
            vendor_id: AMD,
            device_id: self.info.device_id,
            // The same as Mesa's drivers give, so that programs can tell that it is one device.
            uuid: bytemuck::cast(place),
            driver_uuid: *b"Trefoil's amdgpu",
            driver,
            pci,
            compute_units: self.info.cu_active_number.max(1),
            memory_bytes: self.heap.total_heap_size,
            max_allocation_bytes: self.heap.max_allocation,
            shares_memory: self.shares_memory,
            imports_memory: false,
            shared_addresses: SharedAddresses::Unified,
            local_bytes: 64 << 10,
            max_block_items: amdgpu::MAX_BLOCK_ITEMS,
            max_block: [amdgpu::MAX_BLOCK_ITEMS; 3],
            max_groups: [i32::MAX as u32, u16::MAX.into(), u16::MAX.into()],
            // Each launch block travels beside its batch's commands.
            inline_input_bytes: u32::MAX,
            sub_group_operations: SubGroupOperations::all(),
            has_sub_group_clock: true,
            has_device_clock: true,
            timer_resolution_ns: self.tick_ns().ceil() as u32,
            images: None,
            target: amdgpu::target(self.processor),
        }
    }
}
