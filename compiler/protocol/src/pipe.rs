//! A pipe's memory: a header, and a ring of packets whose length is a power of two.
//!
//! The header's 32-bit words count the packets written and read so far, modulo 2^32, and then give the most packets
//! that the pipe holds, a packet's bytes, and the ring's length less one.

/// Packets start here, aligned for any type.
const HEADER_BYTES: u64 = 128;

/// Leaves the counters room for the additions that kernels take back.
pub const MAX_PACKETS: u32 = 1 << 30;

pub fn bytes(packet_bytes: u32, max_packets: u32) -> u64 {
    HEADER_BYTES + u64::from(packet_bytes) * u64::from(max_packets).next_power_of_two()
}

/// The header of an empty pipe of at most [`MAX_PACKETS`].
pub fn header(packet_bytes: u32, max_packets: u32) -> [u32; 5] {
    [0, 0, max_packets, packet_bytes, max_packets.next_power_of_two() - 1]
}
