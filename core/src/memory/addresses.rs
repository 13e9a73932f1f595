//! The buffers of a context whose device addresses the application knows, so that a pointer leads back to its buffer.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Buffer;
use crate::{Device, Result};

/// A device's index, and an address there.
type Place = (usize, u64);

#[derive(Clone, Default)]
pub struct DeviceAddresses(Arc<Mutex<BTreeMap<Place, Weak<Buffer>>>>);

impl Buffer {
    /// The buffer's address on each device of its context.
    pub fn addresses(&self) -> Result<Vec<u64>> {
        self.context().devices().iter().map(|device| self.address(device.engine()?)).collect()
    }
}

impl DeviceAddresses {
    pub fn add(&self, buffer: &Arc<Buffer>) -> Result<()> {
        buffer.expose();
        let keys: Vec<_> = buffer.context().devices().iter().map(|it| it.index()).zip(buffer.addresses()?).collect();
        self.0.lock().extend(keys.iter().map(|key| (*key, Arc::downgrade(buffer))));
        let all = self.0.clone();
        buffer.on_destroy(Box::new(move || {
            let mut all = all.lock();
            // A newer buffer may have the address by now.
            for key in keys {
                if all.get(&key).is_some_and(|buffer| buffer.strong_count() == 0) {
                    all.remove(&key);
                }
            }
        }));
        Ok(())
    }

    /// The buffers that hold this address on any of the devices.
    pub fn find(&self, devices: &[&Device], address: u64) -> SmallVec<[Arc<Buffer>; 1]> {
        let nearest = |device: &&Device| {
            let all = self.0.lock();
            let mut below = all.range((device.index(), 0)..=(device.index(), address)).rev();
            below.find_map(|(&(_, start), buffer)| Some((start, buffer.upgrade()?)))
        };
        let holders = devices.iter().filter_map(nearest).filter(|(start, buffer)| address - start <= buffer.size());
        holders.map(|(_, buffer)| buffer).collect()
    }
}
