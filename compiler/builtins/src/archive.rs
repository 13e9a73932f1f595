//! The pieces that the build script made, and their index.

use std::sync::LazyLock;

use crate::location::{LENGTH_BITS, ORDINAL_BITS};

static PIECES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pieces.bin"));
static INDEX: LazyLock<fst::Map<&[u8]>> = LazyLock::new(|| {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/index.fst"));
    fst::Map::new(&bytes[..]).expect("the build script wrote an index")
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece {
    offset: usize,
    length: usize,
}

impl Piece {
    pub fn bitcode(self) -> &'static [u8] {
        &PIECES[self.offset..][..self.length]
    }
}

/// The piece that defines a symbol, and which of its functions that is.
pub fn find(symbol: &str) -> Option<(Piece, usize)> {
    let value = INDEX.get(symbol)? as usize;
    let (place, ordinal) = (value >> ORDINAL_BITS, value % (1 << ORDINAL_BITS));
    Some((Piece { offset: place >> LENGTH_BITS, length: place % (1 << LENGTH_BITS) }, ordinal))
}
