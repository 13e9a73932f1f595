//! Choosing the size of groups. Everything here is a pure function.

use std::cmp::Reverse;

use smallvec::SmallVec;
use trefoil_pipe::{Caps, DeviceKind};

/// A device's limits on groups, and the sizes that suit it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    pub max_block: [usize; 3],
    pub max_items: usize,
    /// The hardware runs work-items in bunches of this many. This and the sizes below are powers of two.
    pub lanes: usize,
    /// The size of a group that keeps the device full, and that of one for a grid too small to do so.
    pub large_block: usize,
    pub small_block: usize,
    /// The work-items that it takes to keep the device full.
    pub full_grid: usize,
    /// How many work-items one invocation of a short kernel runs.
    pub coarsening: usize,
}

impl Tuning {
    pub fn of(caps: &Caps) -> Self {
        let (lanes, units) = (caps.target.sub_group_size as usize, caps.compute_units as usize);
        let (large_block, small_block, full_grid) = match caps.kind {
            // A group is a thread's job, and starting one costs about as much as a few dozen short work-items.
            DeviceKind::Cpu => (256, lanes, units.max(2) * 1024),
            // Where the driver does not count its units, assume a GPU of middling size.
            _ => (256, lanes.max(64), if units > 1 { units } else { 32 } * 1024),
        };
        let max_items = caps.max_block_items as usize;
        let fit = |items: usize| items.min(1 << max_items.min(caps.max_block[0] as usize).ilog2());
        Self {
            max_block: caps.max_block.map(|items| items as usize),
            max_items,
            lanes: fit(lanes),
            large_block: fit(large_block),
            small_block: fit(small_block),
            full_grid,
            coarsening: 4,
        }
    }

    fn wanted_items(&self, size: [usize; 3]) -> usize {
        if volume(size) >= self.full_grid { self.large_block } else { self.small_block }
    }

    /// Higher is better: as many work-items as are wanted, few idle lanes, and then long rows.
    fn rank(&self, wanted: usize, block: [usize; 3]) -> impl Ord + use<> {
        let items = volume(block);
        let useful = if items <= wanted { 2 * items } else { wanted };
        (useful * items * 256 / items.next_multiple_of(self.lanes), Reverse(items), block)
    }
}

pub(crate) fn volume(size: [usize; 3]) -> usize {
    size.into_iter().fold(1, usize::saturating_mul)
}

/// The best block that divides a grid that is not empty.
pub(crate) fn optimal_block_size(size: [usize; 3], tuning: &Tuning) -> [usize; 3] {
    let wanted = tuning.wanted_items(size);
    if size[0] % wanted == 0 {
        return [wanted, 1, 1];
    }
    let [xs, ys, zs] = [0, 1, 2].map(|axis| divisors(size[axis], tuning.max_block[axis].min(tuning.max_items)));
    let within = |so_far: usize| move |next: &&usize| so_far * **next <= tuning.max_items;
    let planes = xs.iter().flat_map(|&x| ys.iter().take_while(within(x)).map(move |&y| (x, y)));
    let blocks = planes.flat_map(|(x, y)| zs.iter().take_while(within(x * y)).map(move |&z| [x, y, z]));
    blocks.max_by_key(|block| tuning.rank(wanted, *block)).unwrap_or([1; 3])
}

/// In ascending order, up to `limit`.
fn divisors(number: usize, limit: usize) -> SmallVec<[usize; 128]> {
    (1..=limit.min(number)).filter(|divisor| number % divisor == 0).collect()
}

/// For a kernel that allows smaller groups at the grid's edges. They are used only where no divisor will do.
pub(crate) fn non_uniform_block_size(size: [usize; 3], tuning: &Tuning) -> [usize; 3] {
    let exact = optimal_block_size(size, tuning);
    if volume(exact) >= tuning.lanes || volume(size) < tuning.full_grid { exact } else { padded_block(size, tuning) }
}

/// A block of powers of two that need not divide the grid. Few different ones come out, so few variants are needed.
fn padded_block(size: [usize; 3], tuning: &Tuning) -> [usize; 3] {
    let wanted = tuning.wanted_items(size);
    if size[1] == 1 && size[2] == 1 {
        return [wanted, 1, 1];
    }
    // Rows as long as a cache line or two come first, then tiles, which suit kernels that read their neighbours.
    let mut block = [1; 3];
    for (axis, most) in [(0, 32), (1, wanted), (2, wanted), (0, wanted)] {
        while volume(block) < wanted
            && 2 * block[axis] <= most.min(tuning.max_block[axis])
            && pads_little(size[axis], 2 * block[axis])
        {
            block[axis] *= 2;
        }
    }
    block
}

fn pads_little(size: usize, extent: usize) -> bool {
    (extent - size % extent) % extent <= size / 4
}

/// For a kernel that cannot see its group: the block, and how many work-items each invocation runs. The
/// application's own block is kept if it suits the device, since its shape may follow the kernel's accesses.
pub(crate) fn free_shape(
    size: [usize; 3],
    given: Option<[usize; 3]>,
    is_short: bool,
    tuning: &Tuning,
) -> ([usize; 3], usize) {
    let least = if volume(size) >= tuning.full_grid { tuning.large_block / 2 } else { tuning.lanes };
    let suits = |block: &[usize; 3]| {
        volume(*block) >= least && volume(*block) % tuning.lanes == 0 && (0..3).all(|axis| block[axis] <= size[axis])
    };
    let block = given.filter(suits).unwrap_or_else(|| padded_block(size, tuning));
    let is_large = volume(size) >= 4 * tuning.coarsening * tuning.full_grid;
    let coarsen = is_short && is_large && pads_little(size[0], block[0] * tuning.coarsening);
    (block, if coarsen { tuning.coarsening } else { 1 })
}

/// How many consecutive groups each dispatched one runs, for a kernel that can. Enough are left to fill the device
/// several times over.
pub(crate) fn group_run(groups: [usize; 3], tuning: &Tuning) -> usize {
    const MOST: usize = 8;
    (volume(groups) / (tuning.full_grid / 8).max(1)).clamp(1, MOST.min(groups[0]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const GPU: Tuning = Tuning {
        max_block: [256, 256, 16],
        max_items: 256,
        lanes: 32,
        large_block: 128,
        small_block: 64,
        full_grid: 16384,
        coarsening: 4,
    };

    fn is_within_limits(block: [usize; 3]) -> bool {
        volume(block) <= GPU.max_items && (0..3).all(|axis| (1..=GPU.max_block[axis]).contains(&block[axis]))
    }

    fn sizes() -> impl Strategy<Value = [usize; 3]> {
        prop::array::uniform3(prop_oneof![Just(1usize), 1..20usize, 1..3000usize, (1..500usize).prop_map(|n| n * 24)])
    }

    #[test]
    fn known_grids_get_the_blocks_that_one_would_choose() {
        assert_eq!(optimal_block_size([1 << 20, 1, 1], &GPU), [128, 1, 1]);
        assert_eq!(optimal_block_size([1_000_000, 1, 1], &GPU), [125, 1, 1]);
        assert_eq!(optimal_block_size([1021, 1024, 1], &GPU), [1, 128, 1]);
        assert_eq!(optimal_block_size([251, 1, 1], &GPU), [251, 1, 1]);
        assert_eq!(optimal_block_size([1_048_583, 1, 1], &GPU), [1, 1, 1]);
        assert_eq!(non_uniform_block_size([1_048_583, 1, 1], &GPU), [128, 1, 1]);
        assert_eq!(free_shape([1_048_583, 1, 1], None, true, &GPU), ([128, 1, 1], 4));
        assert_eq!(free_shape([1 << 20, 1, 1], Some([1, 1, 1]), false, &GPU), ([128, 1, 1], 1));
        assert_eq!(free_shape([1024, 1024, 1], Some([16, 16, 1]), false, &GPU), ([16, 16, 1], 1));
        assert_eq!(free_shape([1021, 1019, 1], None, false, &GPU), ([32, 4, 1], 1));
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn the_optimal_block_matches_brute_force(size in sizes()) {
            let all = (1..=256).flat_map(|x| (1..=256 / x).flat_map(move |y| (1..=16).map(move |z| [x, y, z])));
            let valid = all.filter(|block| is_within_limits(*block) && (0..3).all(|axis| size[axis] % block[axis] == 0));
            let best = valid.max_by_key(|block| GPU.rank(GPU.wanted_items(size), *block));
            prop_assert_eq!(Some(optimal_block_size(size, &GPU)), best);
        }

        #[test]
        fn a_large_grid_of_any_size_gets_full_groups_and_little_padding(size in sizes()) {
            let (block, items) = free_shape(size, None, true, &GPU);
            prop_assert!(is_within_limits(block) && is_within_limits(non_uniform_block_size(size, &GPU)));
            if volume(size) >= GPU.full_grid {
                let extent = [block[0] * items, block[1], block[2]];
                let covered = volume([0, 1, 2].map(|axis| size[axis].next_multiple_of(extent[axis])));
                prop_assert!(volume(block) >= GPU.lanes && covered <= 2 * volume(size), "{block:?} x {items}");
            }
        }
    }
}
