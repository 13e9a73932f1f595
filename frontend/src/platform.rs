//! The platform, and the functions by which the ICD loader finds it.

use std::sync::LazyLock;

use trefoil_core::{Feature, Platform as CorePlatform, Version};

use crate::dispatch::extension_function;
use crate::prelude::*;

/// Making it touches no device, so a program that uses another driver pays nothing for ours.
pub struct Platform;

impl Kind for Platform {
    const NAME: &str = "cl_platform_id";
    const INVALID: Code = Code::InvalidPlatform;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        None
    }
}

pub fn platform_handle() -> cl_platform_id {
    static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| Object::new(Platform));
    PLATFORM.handle()
}

pub const PROFILE: &str = "FULL_PROFILE";

pub fn version_text(version: Version) -> String {
    format!("OpenCL {version} {} {}", CorePlatform::NAME, CorePlatform::DRIVER_VERSION)
}

pub fn packed(Version(major, minor, patch): Version) -> cl_version {
    make_version(major.into(), minor.into(), patch.into())
}

pub fn name_version(name: &str, version: Version) -> cl_name_version {
    let mut entry = cl_name_version { version: packed(version), name: [0; CL_NAME_VERSION_MAX_NAME_SIZE] };
    entry.name[..name.len()].copy_from_slice(name.as_bytes());
    entry
}

pub fn reply_names(reply: Reply, features: impl Iterator<Item = &'static Feature>) -> Result<()> {
    reply.text(features.map(|feature| feature.name).collect::<Vec<_>>().join(" "))
}

pub fn reply_versions(reply: Reply, features: impl Iterator<Item = &'static Feature>) -> Result<()> {
    reply.slice(&features.map(|feature| name_version(feature.name, feature.version)).collect::<Vec<_>>())
}

#[apply(entry_point)]
fn clGetPlatformIDs(platforms: Listing<cl_platform_id>) -> Result<()> {
    platforms.validate_wants_something()?;
    platforms.fill(&[platform_handle()])
}

#[apply(entry_point)]
fn clGetPlatformInfo(_platform: Option<&Object<Platform>>, name: cl_platform_info, reply: Reply) -> Result<()> {
    match name {
        CL_PLATFORM_PROFILE => reply.text(PROFILE),
        CL_PLATFORM_VERSION => reply.text(version_text(CorePlatform::OPENCL_VERSION)),
        CL_PLATFORM_NUMERIC_VERSION => reply.value(packed(CorePlatform::OPENCL_VERSION)),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => reply.text(CorePlatform::NAME),
        CL_PLATFORM_EXTENSIONS => reply_names(reply, CorePlatform::extensions()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => reply_versions(reply, CorePlatform::extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.value::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => reply.text("TREFOIL"),
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clGetExtensionFunctionAddress(name: Option<&CStr>) -> Result<*mut c_void, Error> {
    Ok(extension_function(name))
}

#[apply(entry_point)]
fn clGetExtensionFunctionAddressForPlatform(
    _platform: &Object<Platform>,
    name: Option<&CStr>,
) -> Result<*mut c_void, Error> {
    Ok(extension_function(name))
}

#[apply(entry_point)]
fn clUnloadPlatformCompiler(_platform: &Object<Platform>) -> Result<()> {
    trefoil_core::unload_compiler();
    Ok(())
}

#[apply(entry_point)]
fn clUnloadCompiler() -> Result<()> {
    trefoil_core::unload_compiler();
    Ok(())
}

/// The library's only exports. The dispatch table holds the functions behind them: the dynamic linker would bind these
/// names to the loader's own functions, which would call the table again.
macro_rules! export {
    ($($name:ident = $function:ident($($parameter:ident: $type:ty),*) -> $returned:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $returned {
            // SAFETY: both functions ask the same of their caller.
            unsafe { super::$function($($parameter),*) }
        }
    )*};
}

mod exports {
    use crate::prelude::*;

    export! {
        clIcdGetPlatformIDsKHR = clGetPlatformIDs(room: cl_uint, list: *mut Handle, count: *mut cl_uint) -> cl_int;
        clGetPlatformInfo = clGetPlatformInfo(
            platform: Handle, name: cl_uint, room: usize, answer: *mut c_void, size: *mut usize) -> cl_int;
        clGetExtensionFunctionAddress = clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
    }
}
