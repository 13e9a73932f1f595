//! The program binary format. Users keep these files for years, so the layout is written by hand and owes nothing to
//! a serialisation library.
//!
//! | bytes | content |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | the format's version |
//! | 32 | the BLAKE3 hash of all that follows |
//! | 4 | the kind: 1 object, 2 library, 3 executable |
//! | 8 + n | the build options, as the application gave them |
//! | 8 + n | spir64 bitcode |
//! | 8 + n | the disposable part |
//!
//! Numbers are little-endian, and each of the last three parts starts with its length. The disposable part describes
//! the bitcode's kernels. It starts with a stamp of whoever wrote it, and is ignored by everyone else, who ask their
//! compiler instead.

use std::sync::Arc;

use serde_bytes::ByteBuf;

use crate::{Bitcode, Module, ModuleKind};

const MAGIC: &[u8; 8] = b"TREFOIL\0";
const VERSION: u32 = 1;
const KINDS: [(u32, ModuleKind); 3] = [(1, ModuleKind::Object), (2, ModuleKind::Library), (3, ModuleKind::Executable)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProgramBinary {
    pub kind: ModuleKind,
    pub options: Vec<u8>,
    pub bitcode: Bitcode,
    disposable: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("this is not a Trefoil program binary")]
    Foreign,
    #[error("the binary has format version {0}; this driver reads version {VERSION}")]
    Version(u32),
    #[error("the binary is damaged or cut short")]
    Damaged,
}

impl ProgramBinary {
    /// `stamp` stands for everything beside the bitcode that the module's description depends on.
    pub fn new(module: &Module, options: &[u8], stamp: &blake3::Hash) -> Self {
        let description = (&module.kernels, &module.blocks, &module.variables);
        Self {
            kind: module.kind,
            options: options.to_vec(),
            bitcode: module.bitcode.clone(),
            disposable: postcard::to_extend(&description, stamp.as_bytes().to_vec()).unwrap_or_default(),
        }
    }

    /// The module, if the binary was made with this stamp.
    pub fn module(&self, stamp: &blake3::Hash) -> Option<Module> {
        let (kernels, blocks, variables) =
            postcard::from_bytes(self.disposable.strip_prefix(stamp.as_bytes())?).ok()?;
        Some(Module { kind: self.kind, bitcode: self.bitcode.clone(), kernels, blocks, variables })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let kind = KINDS.iter().find(|(_, kind)| *kind == self.kind).map_or(0, |(code, _)| *code);
        let mut body = kind.to_le_bytes().to_vec();
        for part in [&self.options[..], &self.bitcode[..], &self.disposable[..]] {
            body.extend((part.len() as u64).to_le_bytes());
            body.extend(part);
        }
        [&MAGIC[..], &VERSION.to_le_bytes(), blake3::hash(&body).as_bytes(), &body].concat()
    }

    /// Bytes after the end are ignored: applications often load a file with a terminator added.
    pub fn parse(bytes: &[u8]) -> Result<Self, BinaryError> {
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?;
        let version = u32::from_le_bytes(take(&mut rest)?);
        if version != VERSION {
            return Err(BinaryError::Version(version));
        }
        let checksum: [u8; 32] = take(&mut rest)?;
        let body = rest;
        let code = u32::from_le_bytes(take(&mut rest)?);
        let (options, bitcode, disposable) = (take_part(&mut rest)?, take_part(&mut rest)?, take_part(&mut rest)?);
        if blake3::hash(&body[..body.len() - rest.len()]) != checksum {
            return Err(BinaryError::Damaged);
        }
        Ok(Self {
            kind: KINDS.iter().find(|(known, _)| *known == code).ok_or(BinaryError::Damaged)?.1,
            options: options.to_vec(),
            bitcode: Arc::new(ByteBuf::from(bitcode)),
            disposable: disposable.to_vec(),
        })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], BinaryError> {
    let (first, rest) = bytes.split_first_chunk().ok_or(BinaryError::Damaged)?;
    *bytes = rest;
    Ok(*first)
}

fn take_part<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], BinaryError> {
    let length = usize::try_from(u64::from_le_bytes(take(bytes)?)).map_err(|_| BinaryError::Damaged)?;
    let (part, rest) = bytes.split_at_checked(length).ok_or(BinaryError::Damaged)?;
    *bytes = rest;
    Ok(part)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DataSegment;

    fn sample() -> ProgramBinary {
        let variables = DataSegment { bytes: ByteBuf::from([1, 2, 3]), relocations: vec![] };
        let bitcode = Arc::new(ByteBuf::from(*b"BC\xc0\xde"));
        let module = Module { kind: ModuleKind::Library, bitcode, kernels: vec![], blocks: vec![], variables };
        ProgramBinary::new(&module, b"-w", &blake3::hash(b"this release"))
    }

    #[test]
    fn version_1_has_this_layout() {
        let body = b"\x02\0\0\0\x02\0\0\0\0\0\0\0-w\x04\0\0\0\0\0\0\0BC\xc0\xde\x03\0\0\0\0\0\0\0old";
        let bytes = [&b"TREFOIL\0\x01\0\0\0"[..], blake3::hash(body).as_bytes(), body].concat();
        let binary = ProgramBinary::parse(&bytes).unwrap();
        assert_eq!(binary, ProgramBinary { disposable: b"old".to_vec(), ..sample() });
        assert_eq!(binary.to_bytes(), bytes);
    }

    #[test]
    fn only_the_writer_trusts_the_disposable_part() {
        let binary = ProgramBinary::parse(&sample().to_bytes()).unwrap();
        assert_eq!(binary.module(&blake3::hash(b"this release")).unwrap().variables.bytes, [1, 2, 3]);
        assert!(binary.module(&blake3::hash(b"another release")).is_none());
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let good = sample().to_bytes();
        for length in 0..good.len() {
            assert!(ProgramBinary::parse(&good[..length]).is_err(), "cut to {length} bytes");
        }
        for bit in 0..good.len() * 8 {
            let mut bad = good.clone();
            bad[bit / 8] ^= 1 << (bit % 8);
            assert!(ProgramBinary::parse(&bad).is_err(), "bit {bit}");
        }
    }

    #[test]
    fn a_future_version_is_named_and_a_terminator_is_harmless() {
        let mut bytes = sample().to_bytes();
        bytes.push(0);
        assert_eq!(ProgramBinary::parse(&bytes), Ok(sample()));
        bytes[8] = 2;
        assert_eq!(ProgramBinary::parse(&bytes), Err(BinaryError::Version(2)));
    }
}
