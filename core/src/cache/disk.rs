//! The disk cache: one file for each entry, shared between processes without a lock.
//!
//! An entry is written under a temporary name and renamed, so readers see all of it or none. Its checksum covers its
//! key too, so a damaged or misplaced file is a miss. A failure to read or write never fails a build.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::Key;
use crate::{debug, settings};

/// Only files that end so are ever removed, since the user may name a folder that holds others.
const ENTRY_SUFFIX: &str = ".trefoil";
/// A file whose length is the number of blocks in use. Appending is atomic, so processes can count together.
const LEDGER_NAME: &str = "trefoil-ledger";
const BLOCK_BYTES: u64 = 4096;

pub struct DiskCache {
    folder: PathBuf,
    limit_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheUsage {
    pub entries: usize,
    pub bytes: u64,
}

struct Entry {
    last_use: (i64, i64),
    blocks: u64,
    path: PathBuf,
}

impl DiskCache {
    /// The cache that the settings name. `None` if it is turned off, or the user has no home.
    pub fn get() -> Option<&'static Self> {
        static CACHE: LazyLock<Option<DiskCache>> = LazyLock::new(|| {
            let absolute = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
            let folder = match &settings().cache_dir {
                Some(folder) => std::path::absolute(folder).ok()?,
                None => absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("trefoil"),
            };
            let limit_bytes = settings().cache_mib.saturating_mul(1 << 20);
            (limit_bytes > 0).then_some(DiskCache { folder, limit_bytes })
        });
        CACHE.as_ref()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn limit_bytes(&self) -> u64 {
        self.limit_bytes
    }

    pub fn usage(&self) -> io::Result<CacheUsage> {
        let entries = self.entries()?;
        Ok(CacheUsage { entries: entries.len(), bytes: entries.iter().map(|entry| entry.blocks * BLOCK_BYTES).sum() })
    }

    pub fn clear(&self) -> io::Result<()> {
        self.trim(0)
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.folder.join(LEDGER_NAME).metadata().is_ok_and(|ledger| ledger.len() > 0)
    }

    pub(super) fn load(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = open(&self.path(key), OpenOptions::new().read(true)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, content) = bytes.split_first_chunk()?;
        (blake3::keyed_hash(key.as_bytes(), content) == *checksum).then(|| content.to_vec())
    }

    pub(super) fn store(&self, key: &Key, content: &[u8]) {
        if let Err(error) = self.write(key, content) {
            debug!(BUILD, "cannot write to the cache in {:?}: {error}", self.folder);
        }
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{key}{ENTRY_SUFFIX}"))
    }

    fn ledger(&self) -> io::Result<File> {
        open(&self.folder.join(LEDGER_NAME), OpenOptions::new().append(true).create(true))
    }

    fn write(&self, key: &Key, content: &[u8]) -> io::Result<()> {
        let bytes = [blake3::keyed_hash(key.as_bytes(), content).as_bytes(), content].concat();
        if bytes.len() as u64 > self.limit_bytes / 4 {
            return Err(io::Error::other(format!("{} bytes are over a quarter of its size", bytes.len())));
        }

        let mut ledger = self.ledger().or_else(|_| {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            self.ledger()
        })?;
        // Counted first and named like an entry, so that what a killed writer leaves is trimmed in its turn.
        ledger.write_all(&vec![0; bytes.len().div_ceil(BLOCK_BYTES as usize)])?;
        let mut file = tempfile::Builder::new().suffix(ENTRY_SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(&bytes)?;
        file.persist(self.path(key))?;
        if ledger.metadata()?.len() * BLOCK_BYTES > self.limit_bytes {
            self.trim(self.limit_bytes / 8 * 7)?;
        }
        Ok(())
    }

    fn entries(&self) -> io::Result<Vec<Entry>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let entry = |found: fs::DirEntry| {
            found.file_name().to_str()?.strip_suffix(ENTRY_SUFFIX)?;
            let file = found.metadata().ok().filter(fs::Metadata::is_file)?;
            let last_use = (file.atime(), file.atime_nsec()).max((file.mtime(), file.mtime_nsec()));
            Some(Entry { last_use, blocks: file.len().div_ceil(BLOCK_BYTES).max(1), path: found.path() })
        };
        Ok(listing.flatten().filter_map(entry).collect())
    }

    /// Removes the entries that were used longest ago, and sets the ledger right.
    fn trim(&self, bytes: u64) -> io::Result<()> {
        let mut entries = self.entries()?;
        if entries.is_empty() {
            return Ok(());
        }
        entries.sort_unstable_by_key(|entry| entry.last_use);
        let mut blocks: u64 = entries.iter().map(|entry| entry.blocks).sum();
        for entry in entries {
            if blocks * BLOCK_BYTES <= bytes {
                break;
            }
            match fs::remove_file(&entry.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => blocks -= entry.blocks,
            }
        }
        self.ledger()?.set_len(blocks)
    }
}

/// Entries are code that the process will run, so only a plain file that no other user can have written is used.
fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let file = options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other(format!("{path:?} is not private to this user")));
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn cache(limit_bytes: u64) -> (tempfile::TempDir, DiskCache) {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("not yet/made");
        (parent, DiskCache { folder, limit_bytes })
    }

    fn key(number: u32) -> Key {
        blake3::hash(&number.to_le_bytes())
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss() {
        let (_parent, cache) = cache(1 << 20);
        cache.store(&key(1), b"value");
        assert_eq!(cache.load(&key(1)).unwrap(), b"value");
        let good = fs::read(cache.path(&key(1))).unwrap();
        fs::copy(cache.path(&key(1)), cache.path(&key(2))).unwrap();
        assert_eq!(cache.load(&key(2)), None);
        for position in 0..good.len() {
            let mut flipped = good.clone();
            flipped[position] ^= 1;
            for bad in [&flipped, &good[..position]] {
                fs::write(cache.path(&key(1)), bad).unwrap();
                assert_eq!(cache.load(&key(1)), None);
            }
        }
    }

    #[test]
    fn entries_are_private() {
        let (_parent, cache) = cache(1 << 20);
        cache.store(&key(1), &[7]);
        for path in [cache.folder.clone(), cache.path(&key(1))] {
            assert_eq!(path.metadata().unwrap().mode() & 0o077, 0);
        }
        fs::set_permissions(cache.path(&key(1)), fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(cache.load(&key(1)), None);
    }

    #[test]
    fn the_size_is_bounded_and_other_files_stay() {
        let (_parent, cache) = cache(32 * BLOCK_BYTES);
        cache.store(&key(0), &[0]);
        fs::write(cache.folder.join("notes.txt"), "mine").unwrap();
        for number in 1..100 {
            cache.store(&key(number), &vec![1u8; number as usize * 100]);
            assert!(cache.usage().unwrap().bytes <= cache.limit_bytes);
        }
        assert!(cache.usage().unwrap().bytes > cache.limit_bytes / 2);
        cache.clear().unwrap();
        assert_eq!(cache.usage().unwrap(), CacheUsage::default());
        assert!(cache.folder.join("notes.txt").exists());
    }
}
