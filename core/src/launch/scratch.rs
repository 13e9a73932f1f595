//! Device memory for private variables that are too large for the device's own private memory.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use smallvec::smallvec;
use trefoil_pipe::Placement;
use trefoil_protocol::Input;

use super::block::volume;
use super::plan::Plan;
use crate::kernel::group_extent;
use crate::memory::Block;
use crate::queue::{Command, Launch};
use crate::{Device, Result};

/// A grid that would need more runs in slices, one after the other.
const MAX_BYTES: u64 = 1 << 30;
const PART_OF_LARGEST_BUFFER: u64 = 16;

/// A queue's launches share one block for as long as any of them is unfinished. They write it, so they never overlap.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Weak<Block>>);

impl Scratch {
    /// The memory, and how many groups fit into it. `None` if the code needs none.
    pub(super) fn take(&self, plan: &Plan, device: &Device) -> Result<Option<(Arc<Block>, usize)>> {
        let wanted = |(input, _): &(Input, u32)| if let Input::Scratch(bytes) = *input { Some(bytes) } else { None };
        let Some(item_bytes) = plan.variant.shader.inputs.iter().find_map(wanted) else { return Ok(None) };
        let group_bytes =
            u64::from(item_bytes) * volume(group_extent(&plan.variant.assumes).unwrap_or(plan.block)) as u64;
        let budget = MAX_BYTES.min(device.limits().max_buffer_bytes / PART_OF_LARGEST_BUFFER);
        let groups = (budget / group_bytes).clamp(1, volume(plan.group_count) as u64);
        let mut shared = self.0.lock();
        let block = match shared.upgrade().filter(|block| block.size() >= groups * group_bytes) {
            Some(block) => block,
            None => Arc::new(device.engine()?.allocate(groups * group_bytes, Placement::Device)?),
        };
        *shared = Arc::downgrade(&block);
        Ok(Some((block, groups as usize)))
    }
}

/// Makes each dispatch a launch of its own, which waits for the one before it to be done with the memory.
/// A command buffer never replays a sequence, so each of its runs takes the memory of the queue that it runs on.
pub(super) fn one_by_one(mut launch: Launch) -> Command {
    let count = launch.dispatches.len();
    let slices = launch.dispatches.into_iter().zip(1..).map(|(dispatch, number)| {
        let (uses, other_access) = (launch.uses.clone(), launch.other_access);
        let after = launch.after.take_if(|_| number == count);
        let timer = launch.timer.take_if(|_| count == 1);
        Command::Launch(Launch { dispatches: smallvec![dispatch], uses, other_access, after, timer })
    });
    Command::Sequence(slices.collect())
}
