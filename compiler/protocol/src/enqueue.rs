//! The memory through which kernels enqueue others. The built-in library has the same structures.
//!
//! A kernel from the host and all its descendants share one mailbox: a [`MailboxHeader`], then [`EVENTS`] of
//! [`Event`]. A `queue_t` is the address of a buffer with the header of a [`crate::printf`] buffer, and a [`Record`]
//! for each command. A `clk_event_t` is an event's place, counted from 1.

use bytemuck::{Pod, Zeroable};

pub const EVENTS: usize = 4096;

/// The [`Record::block`] of a marker.
pub const MARKER: u32 = u32::MAX;

/// The name of the block whose literal is an address and two times, which it stores there. A program has it if it
/// captures profiling information.
pub const TIMES_BLOCK: &str = "block.times";

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct MailboxHeader {
    pub default_queue: u64,
    pub max_block_items: u32,
    pub max_block: [u32; 3],
    pub local_bytes: u32,
    /// How many events have been asked for. None past so many is in use.
    pub events_tried: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Event {
    /// The program's, one for each mention in a record, and one for `wanted_at`. With none, the event is free.
    pub references: u32,
    /// Positive until it has ended.
    pub status: i32,
    /// Where the program wants the times once there are any, or 0.
    pub wanted_at: u64,
    /// The nanoseconds from the command's start to its end, and to its completion.
    pub times: [u64; 2],
}

/// It is followed by the wait list and the sizes of the `local` arguments, 8 bytes each, and then the block's literal.
/// A marker's has no meaning from `locals` on, nor in `dimensions`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Record {
    /// With all that follows, a multiple of 8.
    pub bytes: u32,
    /// The [`crate::Input::LaunchNumber`] of the kernel that wrote it.
    pub sender: u32,
    /// An index into [`crate::Module::blocks`].
    pub block: u32,
    /// 0 for none.
    pub event: u32,
    pub dimensions: u32,
    pub waits: u32,
    pub locals: u32,
    pub literal_bytes: u32,
    pub offset: [u64; 3],
    pub size: [u64; 3],
    /// It starts with 0 if the driver is to choose.
    pub group: [u64; 3],
}
