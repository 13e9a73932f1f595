//! The files that clang sees: the source, the embedded headers and the prelude in memory, and the rest on disk.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::hash::BuildHasher;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use rustc_hash::FxBuildHasher;
use serde_bytes::ByteBuf;
use trefoil_llvm::clang::{self, File};

/// The directory of the source and its embedded headers.
pub const EMBEDDED: &str = "<program>";
pub const PRELUDE: &str = "/<trefoil>/opencl-c.h";

const MAX_HEADER_BYTES: u64 = 256 << 20;

static PRELUDE_TEXT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    [b"#pragma clang system_header\n", clang::BASE_HEADER, trefoil_builtins::HEADER.as_bytes()].concat()
});

pub fn source_path() -> PathBuf {
    Path::new(EMBEDDED).join("<source>")
}

pub struct Files<'a> {
    source: &'a [u8],
    headers: &'a [(OsString, ByteBuf)],
    directory: &'a Path,
    /// The contents and the identity of each file on disk that was asked for.
    tried: BTreeMap<OsString, Option<(Vec<u8>, u64)>>,
}

impl<'a> Files<'a> {
    pub fn new(source: &'a [u8], headers: &'a [(OsString, ByteBuf)], directory: &'a Path) -> Self {
        Self { source, headers, directory, tried: BTreeMap::new() }
    }

    pub fn tried(self) -> Vec<(OsString, Option<blake3::Hash>)> {
        self.tried.into_iter().map(|(path, file)| (path, file.map(|(bytes, _)| blake3::hash(&bytes)))).collect()
    }

    fn in_memory(&self, path: &Path) -> Option<&'a [u8]> {
        if path == Path::new(PRELUDE) {
            return Some(&PRELUDE_TEXT);
        }
        if path == source_path() {
            return Some(self.source);
        }
        let name = normalized(path.strip_prefix(EMBEDDED).unwrap_or(path));
        let header = self.headers.iter().find(|(candidate, _)| normalized(candidate.as_ref()) == name);
        header.map(|(_, text)| text.as_slice())
    }
}

/// Embedded headers have no real directories, so their names are compared without `.` and `..`.
fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components().filter(|component| *component != Component::CurDir) {
        if component == Component::ParentDir && result.file_name().is_some() {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}

/// Only regular files are read: opening a pipe or reading a device could take for ever.
fn read_regular(path: &Path) -> Option<(Vec<u8>, u64)> {
    let mut file = fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let status = file.metadata().ok().filter(|status| status.is_file() && status.len() <= MAX_HEADER_BYTES)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some((bytes, FxBuildHasher.hash_one((status.dev(), status.ino()))))
}

impl clang::Files for Files<'_> {
    fn read(&mut self, path: &Path) -> Option<File<'_>> {
        let is_embedded = path.starts_with(EMBEDDED);
        if let Some(bytes) = (is_embedded || path.is_absolute()).then(|| self.in_memory(path)).flatten() {
            return Some(File { bytes, identity: FxBuildHasher.hash_one(normalized(path)) });
        }
        if is_embedded {
            return None;
        }
        let file = self.tried.entry(path.into()).or_insert_with(|| read_regular(&self.directory.join(path)));
        file.as_ref().map(|(bytes, identity)| File { bytes, identity: *identity })
    }
}
