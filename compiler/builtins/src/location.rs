//! The values of the library's index. The build script includes this file too.

/// The bits of an index value, lowest first: which function of its piece a symbol is, the piece's length in bytes,
/// and the piece's offset in the archive.
pub const ORDINAL_BITS: u32 = 8;
pub const LENGTH_BITS: u32 = 24;
