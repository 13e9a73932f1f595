//! Vulkan's and the allocator's errors, as the core knows them.

use ash::vk;
use gpu_allocator::AllocationError;
use trefoil_pipe::{Error, Result};

pub(crate) trait During<T> {
    /// Converts the error, and names the call that gave it.
    fn during(self, call: &str) -> Result<T>;
}

impl<T> During<T> for std::result::Result<T, vk::Result> {
    fn during(self, call: &str) -> Result<T> {
        self.map_err(|code| match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_TOO_MANY_OBJECTS => Error::OutOfDeviceMemory,
            vk::Result::ERROR_OUT_OF_HOST_MEMORY => Error::OutOfHostMemory,
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
            _ => Error::Failed(format!("{call} gave {code:?}")),
        })
    }
}

impl<T> During<T> for gpu_allocator::Result<T> {
    fn during(self, call: &str) -> Result<T> {
        self.map_err(|error| match error {
            AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => Error::OutOfDeviceMemory,
            _ => Error::Failed(format!("{call}: {error}")),
        })
    }
}
