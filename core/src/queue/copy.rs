//! Copies that the device makes, with its copy commands or with its kernel for them.

use smallvec::SmallVec;
use trefoil_pipe::{CopyRegion, Pipeline, Stream, copier};

use crate::memory::{Block, Layout, Rect};

/// Past this many rows, or this many bytes within the device's own memory, the kernel is faster.
const FEW_ROWS: u64 = 4;
pub(super) const KERNEL_BYTES: u64 = 256 << 10;
const REGIONS_PER_COPY: usize = 1024;
/// The groups in each dimension that every device can dispatch.
const MAX_GROUPS: u64 = 65535;

/// Records a copy between two blocks, each with the offset from which the rectangle's are counted.
pub(super) fn copy(stream: &mut dyn Stream, from: (&Block, u64), to: (&Block, u64), rect: Rect) {
    let rect = rect.merged();
    let addressed = rect.shifted(from.0.address() + from.1, to.0.address() + to.1);
    let (unit_bytes, is_local) = (widest_unit(addressed), from.0.host().is_none() && to.0.host().is_none());
    let wants_kernel =
        rect.size[1] * rect.size[2] > FEW_ROWS || (is_local && rect.bytes() >= KERNEL_BYTES && unit_bytes > 1);
    if let Some(kernel) = wants_kernel.then(|| to.0.device().copier(unit_bytes)).flatten() {
        return dispatch(stream, kernel, addressed, unit_bytes);
    }
    let mut rows = rect.shifted(from.0.offset() + from.1, to.0.offset() + to.1).rows();
    loop {
        let regions: SmallVec<[CopyRegion; 4]> = rows.by_ref().take(REGIONS_PER_COPY).collect();
        if regions.is_empty() {
            return;
        }
        stream.copy(from.0.memory(), to.0.memory(), &regions);
    }
}

fn widest_unit(Rect { size, from, to }: Rect) -> u64 {
    let used = |axis: usize, pitch: u64| if size[axis] > 1 { pitch } else { 0 };
    let bits = |side: Layout| side.offset | used(1, side.row_pitch) | used(2, side.slice_pitch);
    [16, 4].into_iter().find(|unit| (size[0] | bits(from) | bits(to)) % unit == 0).unwrap_or(1)
}

/// The rectangle's offsets are addresses.
fn dispatch(stream: &mut dyn Stream, kernel: &dyn Pipeline, rect: Rect, unit_bytes: u64) {
    let items = u64::from(copier::GROUP_ITEMS);
    let group_units = (rect.size[0] / unit_bytes).next_power_of_two().min(items);
    let group = [group_units * unit_bytes, items / group_units, 1];
    for Rect { size, from, to } in rect.tiles(group.map(|extent| extent * MAX_GROUPS)) {
        let [from, to] = [from, to].map(|side| [side.offset, side.row_pitch, side.slice_pitch]);
        let (units_per_row, row_shift) = (size[0] / unit_bytes, group_units.ilog2().into());
        let inputs = copier::Inputs { from, to, units_per_row, rows: size[1], row_shift };
        let groups = [0, 1, 2].map(|axis| size[axis].div_ceil(group[axis]) as u32);
        stream.dispatch(kernel, bytemuck::bytes_of(&inputs), groups);
    }
}
