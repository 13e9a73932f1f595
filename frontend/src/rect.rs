//! Checks on rectangles of bytes.

use trefoil_core::memory::Layout;

use crate::prelude::*;

/// Rows of bytes in slices of rows, whose end is known not to overflow.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub size: [u64; 3],
    pub layout: Layout,
    /// The offset after the last byte.
    pub end: u64,
}

pub fn validate_region(region: Triple) -> Result<[u64; 3]> {
    let region = region.require("region")?;
    ensure!(!region.contains(&0), InvalidValue, "region {region:?} is empty");
    Ok(region.map(|length| length as u64))
}

impl Footprint {
    /// Resolves the pitches, where 0 means tightly packed. `side` is the prefix of the parameters' names.
    pub fn validate(side: &str, origin: Triple, size: [u64; 3], row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        let origin = origin.require(format_args!("{side}_origin"))?;
        let overflow = || error!(InvalidValue, "region {size:?} at {side}_origin {origin:?} leaves the address space");
        let [width, height, _] = size;
        let row = if row_pitch == 0 { width } else { row_pitch as u64 };
        ensure!(row >= width, InvalidValue, "{side}_row_pitch {row} is less than the region's width, {width}");
        let packed = row.checked_mul(height).ok_or_else(overflow)?;
        let slice = if slice_pitch == 0 { packed } else { slice_pitch as u64 };
        ensure!(slice >= packed, InvalidValue, "{side}_slice_pitch {slice} is less than {height} rows of {row} bytes");
        ensure!(slice % row == 0, InvalidValue, "{side}_slice_pitch {slice} is not a multiple of the row pitch, {row}");

        let offset_of = |[x, y, z]: [u64; 3]| x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?);
        let offset = offset_of(origin.map(|index| index as u64)).ok_or_else(overflow)?;
        let length = offset_of([width, height - 1, size[2] - 1]);
        let end = length.and_then(|length| offset.checked_add(length)).ok_or_else(overflow)?;
        Ok(Self { size, layout: Layout { offset, row_pitch: row, slice_pitch: slice }, end })
    }

    pub fn validate_inside(self, buffer_bytes: u64) -> Result<Self> {
        let Self { size, end, .. } = self;
        ensure!(end <= buffer_bytes, InvalidValue, "region {size:?} ends at byte {end} of a buffer of {buffer_bytes}");
        Ok(self)
    }

    /// The same bytes, counted from `distance` bytes earlier.
    pub fn shifted(self, distance: u64) -> Self {
        Self {
            layout: Layout { offset: self.layout.offset + distance, ..self.layout },
            end: self.end + distance,
            ..self
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let Layout { offset, row_pitch, slice_pitch } = self.layout;
        let [width, height, depth] = self.size;
        let mut rows = (0..depth).flat_map(|z| (0..height).map(move |y| offset + z * slice_pitch + y * row_pitch));
        let near = offset < other.end && other.layout.offset < self.end;
        near && rows.any(|row| other.first_byte_from(row).is_some_and(|byte| byte < row + width))
    }

    fn first_byte_from(&self, position: u64) -> Option<u64> {
        let Layout { offset, row_pitch, slice_pitch } = self.layout;
        if position >= self.end {
            return None;
        }
        let inside = position.saturating_sub(offset);
        let (z, y, x) = (inside / slice_pitch, inside % slice_pitch / row_pitch, inside % slice_pitch % row_pitch);
        let [width, height, _] = self.size;
        Some(match offset + z * slice_pitch {
            _ if y < height && x < width => offset + inside,
            slice if y + 1 < height => slice + (y + 1) * row_pitch,
            slice => slice + slice_pitch,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every small footprint, with the set of its bytes.
    fn footprints() -> Vec<(Footprint, u128)> {
        let shapes = (0..648u64).map(|n| [n % 3 + 1, n / 3 % 3 + 1, n / 9 % 2 + 1, n / 18 % 3, n / 54 % 2, n / 108]);
        let footprint = |[width, height, depth, row_gap, slice_gap, offset]: [u64; 6]| {
            let (row_pitch, slice_pitch) = (width + row_gap, (width + row_gap) * (height + slice_gap));
            let byte = |n| offset + n % width + n / width % height * row_pitch + n / width / height * slice_pitch;
            let bytes = (0..width * height * depth).fold(0u128, |set, n| set | 1 << byte(n));
            let (layout, end) = (Layout { offset, row_pitch, slice_pitch }, u64::from(bytes.ilog2() + 1));
            (Footprint { size: [width, height, depth], layout, end }, bytes)
        };
        shapes.map(footprint).collect()
    }

    #[test]
    fn overlap_agrees_with_brute_force() {
        let all = footprints();
        for (a, a_bytes) in &all {
            for (b, b_bytes) in &all {
                assert_eq!(a.overlaps(b), a_bytes & b_bytes != 0, "{a:?} and {b:?}");
            }
        }
    }
}
