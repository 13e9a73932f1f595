//! Joins the pieces that can be reached, and indexes their symbols.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use crate::cache::Piece;
use crate::location::{LENGTH_BITS, ORDINAL_BITS};
use crate::{Result, libclc};

#[derive(Default)]
struct Archive {
    bytes: Vec<u8>,
    index: BTreeMap<String, u64>,
}

impl Archive {
    /// Adds a piece, with symbols for its functions as (ordinal, symbol).
    fn add(&mut self, piece: &Piece, symbols: Vec<(usize, String)>) -> Result<()> {
        if symbols.is_empty() {
            return Ok(());
        }
        let bitcode = fs::read(&piece.bitcode)?;
        let place = ((self.bytes.len() << LENGTH_BITS) | bitcode.len()) << ORDINAL_BITS;
        self.bytes.extend(bitcode);
        for (ordinal, symbol) in symbols {
            if self.index.insert(symbol.clone(), (place | ordinal) as u64).is_some() {
                return Err(format!("two files define {symbol}").into());
            }
        }
        Ok(())
    }
}

/// Of libclc, only what we do not define ourselves, or call by its `libclc_` name, is kept.
pub fn write(out: &Path, ours: &[Piece], theirs: &[Piece]) -> Result<()> {
    let mut archive = Archive::default();
    for piece in ours {
        archive.add(piece, piece.defines.iter().cloned().enumerate().collect())?;
    }
    let needed: HashSet<&String> = ours.iter().flat_map(|piece| &piece.needs).collect();
    for piece in theirs {
        let mut symbols = Vec::new();
        for (ordinal, symbol) in piece.defines.iter().enumerate() {
            let public = libclc::public_symbol(symbol).filter(|public| !archive.index.contains_key(public));
            let called = needed.contains(symbol).then(|| symbol.clone());
            symbols.extend(public.into_iter().chain(called).map(|symbol| (ordinal, symbol)));
        }
        archive.add(piece, symbols)?;
    }
    let absent = |symbol: &&String| libclc::public_symbol(symbol).is_some() && !archive.index.contains_key(*symbol);
    if let Some(symbol) = needed.into_iter().find(absent) {
        return Err(format!("libclc has no {symbol}").into());
    }
    fs::write(out.join("pieces.bin"), &archive.bytes)?;
    Ok(fs::write(out.join("index.fst"), fst::Map::from_iter(archive.index)?.as_fst().as_bytes())?)
}
