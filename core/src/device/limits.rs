//! OpenCL's limits for a device, from what its backend reports.

use trefoil_pipe::{Caps, DeviceKind};

use super::Version;
use crate::memory;

#[derive(Clone, Debug)]
pub struct Limits {
    pub max_buffer_bytes: u64,
    /// Of buffers' addresses, and so of sub-buffers' origins.
    pub base_align_bytes: u32,
    /// Work-items in a group: in all, and in each dimension.
    pub max_block_items: usize,
    pub max_block: [usize; 3],
    pub local_bytes: u64,
    /// All of a kernel's arguments together.
    pub max_parameter_bytes: usize,
    pub max_constant_args: u32,
    pub printf_buffer_bytes: usize,
    pub cache_line_bytes: u32,
    /// Whether the last group in each dimension may be smaller than the others.
    pub non_uniform_blocks: bool,
    pub out_of_order_queues: bool,
    /// One program-scope variable, whose initial value is part of the program's binary.
    pub max_variable_bytes: usize,
    /// The versions of SPIR-V that programs may be given in.
    pub spirv_versions: &'static [Version],
}

impl Limits {
    pub(super) fn of(caps: &Caps) -> Self {
        // What does not fit into a dispatch is spilled to memory, so this limit is the driver's own.
        let max_parameter_bytes = 4096;
        Self {
            max_buffer_bytes: memory::max_buffer_bytes(caps),
            base_align_bytes: memory::BASE_ALIGN as u32,
            max_block_items: caps.max_block_items as usize,
            max_block: caps.max_block.map(|items| items.min(caps.max_block_items) as usize),
            local_bytes: caps.local_bytes.into(),
            max_parameter_bytes,
            // A `constant` argument is a pointer like any other.
            max_constant_args: (max_parameter_bytes / size_of::<u64>()) as u32,
            printf_buffer_bytes: 1 << 20,
            cache_line_bytes: if caps.kind == DeviceKind::Cpu { 64 } else { 128 },
            non_uniform_blocks: true,
            out_of_order_queues: true,
            max_variable_bytes: 1 << 24,
            spirv_versions: &[
                Version(1, 0, 0),
                Version(1, 1, 0),
                Version(1, 2, 0),
                Version(1, 3, 0),
                Version(1, 4, 0),
                Version(1, 5, 0),
                Version(1, 6, 0),
            ],
        }
    }
}
