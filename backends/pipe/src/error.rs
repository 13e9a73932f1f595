//! How a backend fails.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the device is out of memory")]
    OutOfDeviceMemory,
    #[error("the host is out of memory")]
    OutOfHostMemory,
    /// Nothing more will run on this device.
    #[error("the device was lost")]
    DeviceLost,
    #[error("{0}")]
    Failed(String),
}
