//! Cutting a grid into dispatches.

/// A box of groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Groups {
    pub first: [usize; 3],
    pub count: [usize; 3],
}

/// The whole groups of a grid, and the smaller ones along each of its edges, each box with its block.
pub(super) fn by_block(size: [usize; 3], block: [usize; 3]) -> impl Iterator<Item = ([usize; 3], Groups)> {
    let whole = [0, 1, 2].map(|axis| size[axis] / block[axis]);
    (0..8).filter_map(move |edges: u8| {
        let (mut block, mut groups) = (block, Groups { first: [0; 3], count: whole });
        for axis in (0..3).filter(|axis| edges & (1 << axis) != 0) {
            block[axis] = size[axis] - whole[axis] * block[axis];
            (groups.first[axis], groups.count[axis]) = (whole[axis], 1);
        }
        (!block.contains(&0) && !groups.count.contains(&0)).then_some((block, groups))
    })
}

impl Groups {
    /// The size of pieces that are within the device's limits and have at most `most` groups, in whole rows and
    /// planes where they can.
    pub fn piece(&self, limits: [u32; 3], mut most: usize) -> [usize; 3] {
        [0, 1, 2].map(|axis| {
            let count = self.count[axis].min(limits[axis] as usize).min(most).max(1);
            most /= count;
            count
        })
    }

    pub fn piece_counts(&self, piece: [usize; 3]) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.count[axis].div_ceil(piece[axis]))
    }

    pub fn pieces(self, piece: [usize; 3]) -> impl Iterator<Item = Self> {
        let [xs, ys, zs] = self.piece_counts(piece);
        (0..xs * ys * zs).map(move |number| {
            let position = [number % xs, number / xs % ys, number / xs / ys];
            let skipped = [0, 1, 2].map(|axis| position[axis] * piece[axis]);
            Self {
                first: [0, 1, 2].map(|axis| self.first[axis] + skipped[axis]),
                count: [0, 1, 2].map(|axis| piece[axis].min(self.count[axis] - skipped[axis])),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::array::uniform3;
    use proptest::prelude::*;

    use super::*;

    fn points([xs, ys, zs]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
        (0..xs).flat_map(move |x| (0..ys).flat_map(move |y| (0..zs).map(move |z| [x, y, z])))
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn every_work_item_runs_exactly_once(
            size in uniform3(1..12usize), block in uniform3(1..5usize), limits in uniform3(1..6u32), most in 1..40usize,
        ) {
            let mut ran = Vec::new();
            for (actual, groups) in by_block(size, block) {
                for piece in groups.pieces(groups.piece(limits, most)) {
                    prop_assert!(piece.count.iter().product::<usize>() <= most);
                    prop_assert!((0..3).all(|axis| piece.count[axis] <= limits[axis] as usize));
                    for group in points(piece.count) {
                        let id = |item: [usize; 3]| [0, 1, 2].map(|a| (piece.first[a] + group[a]) * block[a] + item[a]);
                        ran.extend(points(actual).map(id));
                    }
                }
            }
            ran.sort_unstable();
            prop_assert_eq!(ran, points(size).collect::<Vec<_>>());
        }
    }
}
