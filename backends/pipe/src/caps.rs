//! A device's identity and limits, known before it is opened.

use trefoil_protocol::Target;

use crate::ImageCaps;

#[derive(Clone, Debug)]
pub struct Caps {
    pub name: String,
    pub kind: DeviceKind,
    pub vendor_name: String,
    pub vendor_id: u32,
    pub device_id: u32,
    /// The name and version of the driver underneath.
    pub driver: String,
    pub uuid: [u8; 16],
    pub driver_uuid: [u8; 16],
    pub pci: Option<PciAddress>,
    /// At least 1, which is also the answer where the device does not tell.
    pub compute_units: u32,

    pub memory_bytes: u64,
    /// The most that one [`crate::Device::allocate`] can give.
    pub max_allocation_bytes: u64,
    /// The host reads and writes [`crate::Placement::Device`] memory as fast as its own.
    pub shares_memory: bool,
    /// [`crate::Device::import`] takes any whole pages of anonymous memory.
    pub imports_memory: bool,
    pub shared_addresses: SharedAddresses,
    pub local_bytes: u32,

    /// Work-items in a group: in all, and in each dimension.
    pub max_block_items: u32,
    pub max_block: [u32; 3],
    /// Groups in one dispatch.
    pub max_groups: [u32; 3],
    /// A longer launch block goes into memory, and the dispatch gets its address.
    pub inline_input_bytes: u32,
    pub sub_group_operations: SubGroupOperations,
    /// The clocks that kernels can read.
    pub has_sub_group_clock: bool,
    pub has_device_clock: bool,
    pub timer_resolution_ns: u32,
    pub images: Option<ImageCaps>,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    DiscreteGpu,
    IntegratedGpu,
    Cpu,
}

/// How far an address can mean the same to the host and the device. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SharedAddresses {
    /// Kernels translate the host's pointers.
    #[default]
    None,
    /// There is [`crate::Placement::Mirrored`] memory.
    Mirrored,
    /// There is [`crate::Placement::Unified`] memory.
    Unified,
    /// The device runs in the host's address space: imported memory keeps its address, and both share their atomics.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SubGroupOperations: u16 {
        const BASIC = 1;
        const VOTE = 1 << 1;
        const ARITHMETIC = 1 << 2;
        const BALLOT = 1 << 3;
        const SHUFFLE = 1 << 4;
        const SHUFFLE_RELATIVE = 1 << 5;
        const CLUSTERED = 1 << 6;
        /// The others also take 8-, 16- and 64-bit types.
        const EXTENDED_TYPES = 1 << 7;
    }
}
