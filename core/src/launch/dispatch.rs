//! A launch's dispatches: one, unless the device's limits or its watchdog ask for more.

use std::time::Duration;

use trefoil_pipe::DeviceKind;
use trefoil_protocol::Input;

use super::Grid;
use super::block::volume;
use super::capture::{Inputs, put_u64};
use super::cut::Groups;
use super::plan::Plan;
use crate::queue::{Dispatch, Launch};
use crate::{Device, Result, ensure};

/// A desktop's watchdog times each submission, so a GPU gets a long grid in slices that take about this long.
const SLICE_TIME: Duration = Duration::from_millis(50);
/// Smaller slices would leave a GPU's units idle.
const LEAST_SLICE_ITEMS: usize = 1 << 18;
/// A kernel with a loop may take any time, so its first launch is cut into this many slices.
const CAUTIOUS_SLICES: u32 = 16;
const MAX_DISPATCHES: usize = 1 << 20;

/// The time to plan for when nothing tells how long a launch will take.
pub(super) fn feared(guess: Duration, grid: &Grid) -> Duration {
    if volume(grid.size) > LEAST_SLICE_ITEMS { guess.max(SLICE_TIME * CAUTIOUS_SLICES) } else { guess }
}

/// Adds dispatches that are within the device's limits, and on a GPU short enough for its watchdog. Each
/// has at most `room` groups.
pub(super) fn dispatch(
    plan: &Plan,
    device: &Device,
    grid: &Grid,
    inputs: Inputs,
    time: Duration,
    room: usize,
    launch: &mut Launch,
) -> Result<()> {
    let limits = device.caps().max_groups;
    let is_long = time > 2 * SLICE_TIME && device.caps().kind != DeviceKind::Cpu;
    if let ([(pipeline, Groups { first: [0, 0, 0], count })], false) = (&plan.parts[..], is_long) {
        if (0..3).all(|axis| count[axis] <= limits[axis] as usize) && volume(*count) <= room {
            let groups = count.map(|count| count as u32);
            launch.dispatches.push(Dispatch { pipeline: pipeline.clone(), groups, inputs, expected: time });
            return Ok(());
        }
    }

    let all_groups = volume(plan.group_count) as f64 / plan.group_run as f64;
    let share = SLICE_TIME.div_duration_f64(time).max(LEAST_SLICE_ITEMS as f64 / volume(grid.size) as f64);
    let most_groups = if is_long { (all_groups * share.max(2.0 / MAX_DISPATCHES as f64)) as usize } else { usize::MAX };
    for (pipeline, groups) in &plan.parts {
        let piece = groups.piece(limits, most_groups.min(room));
        let count = volume(groups.piece_counts(piece));
        ensure!(
            count <= MAX_DISPATCHES,
            OutOfResources,
            "the grid takes {count} dispatches; the limit is {MAX_DISPATCHES}"
        );
        for Groups { first, count } in groups.pieces(piece) {
            let mut inputs = inputs.clone();
            for &(input, offset) in &plan.variant.shader.inputs {
                if let Input::FirstGroup(axis) = input {
                    put_u64(&mut inputs[offset as usize..], first[axis as usize] as u64);
                }
            }
            let (groups, expected) = (count.map(|count| count as u32), time.mul_f64(volume(count) as f64 / all_groups));
            launch.dispatches.push(Dispatch { pipeline: pipeline.clone(), groups, inputs, expected });
        }
    }
    Ok(())
}
