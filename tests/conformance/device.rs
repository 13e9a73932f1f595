//! The name of the device that the suites will pick, whichever driver it belongs to.

use std::ffi::CStr;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use opencl_sys::{
    CL_DEVICE_NAME, CL_DEVICE_TYPE_DEFAULT, CL_SUCCESS, clGetDeviceIDs, clGetDeviceInfo, clGetPlatformIDs,
};

pub fn name() -> Result<String> {
    let (mut platform, mut device, mut name) = (null_mut(), null_mut(), [0; 1024]);
    // SAFETY: each call writes at most the count or size that it is given, and uses a handle from the call before.
    let found = unsafe {
        clGetPlatformIDs(1, &mut platform, null_mut()) == CL_SUCCESS
            && clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut()) == CL_SUCCESS
            && clGetDeviceInfo(device, CL_DEVICE_NAME, name.len(), name.as_mut_ptr().cast(), null_mut()) == CL_SUCCESS
    };
    ensure!(found, "there is no OpenCL device");
    Ok(CStr::from_bytes_until_nul(&name)?.to_string_lossy().into_owned())
}
