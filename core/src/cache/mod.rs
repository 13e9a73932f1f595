//! The caches' storage. What is kept under which key is decided by [`crate::program`].

mod disk;
mod recent;

pub use disk::{CacheUsage, DiskCache};
pub(crate) use recent::Recent;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) type Key = blake3::Hash;

/// The key of a compiler's answer: a hash of the question, and of which build of the compiler is asked.
pub(crate) fn key(question: &impl Serialize) -> Key {
    let mut hasher = blake3::Hasher::new_keyed(crate::compiler::identity().as_bytes());
    hasher.update(&postcard::to_stdvec(question).expect("requests hold no sequence of unknown length"));
    hasher.finalize()
}

/// From the disk cache. Someone who asks for dumps needs the compiler to run.
pub(crate) fn load<T: DeserializeOwned>(key: &Key) -> Option<T> {
    DiskCache::get().filter(|_| crate::settings().dump.is_none())?.load(key)
}

pub(crate) fn store(key: &Key, value: &impl Serialize) {
    if let Some(disk) = DiskCache::get() {
        disk.store(key, value);
    }
}
