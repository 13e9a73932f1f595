//! The caches' storage. What is kept under which key is decided by [`crate::program`].

mod disk;
mod recent;
mod writer;

pub use disk::{CacheUsage, DiskCache};
pub(crate) use recent::Recent;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) type Key = blake3::Hash;

/// The key of a compiler's answer: a hash of the question, and of which build of the compiler is asked.
pub(crate) fn key(question: &impl Serialize) -> Key {
    blake3::keyed_hash(crate::compiler::identity().as_bytes(), &encode(question))
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("messages hold no sequence of unknown length")
}

/// From the disk cache. Someone who asks for dumps needs the compiler to run.
pub(crate) fn load<T: DeserializeOwned>(key: &Key) -> Option<T> {
    postcard::from_bytes(&DiskCache::get().filter(|_| crate::settings().dump.is_none())?.load(key)?).ok()
}

pub(crate) fn store(key: &Key, value: &impl Serialize) {
    if let Some(disk) = DiskCache::get() {
        let (key, content) = (*key, encode(value));
        writer::start(move || disk.store(&key, &content));
    }
}
