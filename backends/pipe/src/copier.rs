//! The interface of a backend's kernel for copies. Each work-item copies one unit of a box of rows and slices.

/// A group has this many work-items. It covers `1 << row_shift` units of a row, and as many rows as that leaves.
pub const GROUP_ITEMS: u32 = 256;

/// The launch block. Addresses and pitches are in bytes, and multiples of the unit.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Inputs {
    /// Each side's address, row pitch and slice pitch.
    pub from: [u64; 3],
    pub to: [u64; 3],
    pub units_per_row: u64,
    pub rows: u64,
    pub row_shift: u64,
}
