//! The kernel of [`trefoil_pipe::copier`], which the build script has compiled. The command processor's own copies
//! take one row at a time, at a fraction of the memory's speed.

use std::sync::Arc;

use trefoil_pipe::Result;
use trefoil_pipe::copier::GROUP_ITEMS;
use trefoil_protocol::amdgpu::Code;

use crate::device::Shared;
use crate::pipeline::DrmPipeline;

macro_rules! kernels {
    ($generation:literal) => {
        [kernels!($generation, "uchar"), kernels!($generation, "uint"), kernels!($generation, "uint4")]
    };
    ($generation:literal, $unit:literal) => {
        (
            include_bytes!(concat!(env!("OUT_DIR"), "/", $generation, "-", $unit, ".kd")),
            include_bytes!(concat!(env!("OUT_DIR"), "/", $generation, "-", $unit, ".text")),
        )
    };
}

/// The kernel descriptor and the code, by generation and by the logarithm of the unit.
const KERNELS: [[(&[u8; 64], &[u8]); 3]; 2] = [kernels!("gfx11"), kernels!("gfx12")];

/// The descriptor's words that hold `COMPUTE_PGM_RSRC1` to `3`.
const RESOURCES: [usize; 3] = [12, 13, 11];

pub(crate) fn pipeline(shared: &Arc<Shared>, unit_bytes: u64) -> Result<DrmPipeline> {
    let (descriptor, text) = KERNELS[shared.chip.generation as usize][unit_bytes.ilog(4) as usize];
    let words: [u32; 16] = bytemuck::cast(*descriptor);
    let code =
        Code { text: text.to_vec().into(), resources: RESOURCES.map(|at| words[at]), scratch_bytes: 0, block: None };
    DrmPipeline::new(shared, &code, [GROUP_ITEMS, 1, 1], 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_ask_for_nothing_but_their_launch_block() {
        const KERNARG_POINTER: u32 = 1 << 3;
        const WAVE32: u32 = 1 << 10;
        for (descriptor, _) in KERNELS.as_flattened() {
            let [local_bytes, scratch_bytes, input_bytes, .., properties, _]: [u32; 16] = bytemuck::cast(**descriptor);
            assert_eq!([local_bytes, scratch_bytes, properties], [0, 0, KERNARG_POINTER | WAVE32]);
            assert_eq!(input_bytes as usize, size_of::<trefoil_pipe::copier::Inputs>());
        }
    }
}
