//! Calls of the C API as it is. The macros hide `unsafe`: their callers answer for the pointers that they pass.

use std::ffi::{CStr, CString, c_void};

use bytemuck::Pod;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_SUCCESS, cl_int, cl_name_version};

use crate::ClResult;

/// The ICD loader's function of this name.
#[macro_export]
macro_rules! function {
    ($function:ident) => {{
        static ADDRESS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| $crate::symbol(stringify!($function)));
        $crate::typed(*ADDRESS, |table| table.$function)
    }};
}

pub fn symbol(name: &str) -> usize {
    let c_name = CString::new(name).expect("a name without NUL");
    // SAFETY: both names are C strings, and the loader is never closed.
    let address = unsafe {
        let loader = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW);
        assert!(!loader.is_null(), "the ICD loader, libOpenCL.so.1, is not installed");
        libc::dlsym(loader, c_name.as_ptr())
    };
    assert!(!address.is_null(), "the ICD loader has no {name}");
    address as usize
}

/// Gives a function's address the type of its slot in the dispatch table.
pub fn typed<F>(address: usize, _slot: fn(&cl_icd_dispatch) -> Option<F>) -> F {
    // SAFETY: a slot has the type of the function of its name.
    unsafe { std::mem::transmute_copy(&address) }
}

/// The function of an extension, with the type that the test declares: `extension!(clThingKHR: fn(cl_mem) -> cl_int)`.
#[macro_export]
macro_rules! extension {
    ($function:ident: fn($($parameter:ty),*) -> $returned:ty) => {{
        static ADDRESS: std::sync::LazyLock<usize> =
            std::sync::LazyLock::new(|| $crate::extension_symbol(stringify!($function)));
        // SAFETY: the test declares the type that the extension's specification gives.
        unsafe { std::mem::transmute::<usize, extern "C" fn($($parameter),*) -> $returned>(*ADDRESS) }
    }};
}

/// Calls a function that returns an error code, and gives that code: `call!(clFlush(queue))`.
#[macro_export]
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::function!($function);
        // These allow for a call among the arguments of another.
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        // SAFETY: the test passes what the function's specification asks for, or what it promises to refuse.
        let result = unsafe { function($($argument),*) };
        result
    }};
}

/// Calls a function whose last parameter is `errcode_ret`, leaving that out. It gives a [`ClResult`] of the pointer.
#[macro_export]
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut code = 1;
        let pointer = $crate::call!($function($($argument,)* &mut code));
        assert_eq!(pointer.is_null(), code != 0, "{} gave {pointer:?} with code {code}", stringify!($function));
        $crate::check(code).map(|()| pointer)
    }};
}

/// Calls an enqueue function, leaving out its last three parameters. It gives a [`ClResult`] of the [`crate::Event`]:
/// `enqueue!(clEnqueueMarkerWithWaitList(queue), &[&earlier])`. The wait list is optional.
#[macro_export]
macro_rules! enqueue {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::enqueue!($function($($argument),*), &[])
    };
    ($function:ident($($argument:expr),* $(,)?), $waits:expr) => {
        $crate::Event::enqueued($waits, |count, list, event| {
            $crate::call!($function($($argument,)* count, list, event))
        })
    };
}

/// Makes a query by its two-call size handshake, leaving out its last three parameters. It gives an [`Info`]:
/// `info!(clGetDeviceInfo(device, CL_DEVICE_NAME)).text()`.
#[macro_export]
macro_rules! info {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::Info::query(|size, value, size_ret| $crate::call!($function($($argument,)* size, value, size_ret)))
    };
}

/// Turns an error code into a `Result`.
pub fn check(code: cl_int) -> ClResult<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(code) }
}

/// The error code of any outcome, for `assert_eq!(outcome.code(), CL_INVALID_VALUE)`.
pub trait Status {
    fn code(&self) -> cl_int;
}

impl Status for cl_int {
    fn code(&self) -> cl_int {
        *self
    }
}

impl<T> Status for ClResult<T> {
    fn code(&self) -> cl_int {
        self.as_ref().err().copied().unwrap_or(CL_SUCCESS)
    }
}

/// The answer to a query. Its accessors panic if the query failed, or if the answer has another size.
pub struct Info(ClResult<Vec<u8>>);

impl Info {
    pub fn query(call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Self {
        let mut size = usize::MAX;
        Self(check(call(0, std::ptr::null_mut(), &mut size)).map(|()| {
            let mut bytes = vec![0xAA; size];
            let mut size_again = usize::MAX;
            assert_eq!(call(size, bytes.as_mut_ptr().cast(), &mut size_again), CL_SUCCESS, "the query's second call");
            assert_eq!(size_again, size, "the size that the query's second call gave");
            bytes
        }))
    }

    #[track_caller]
    pub fn values<T: Pod>(&self) -> Vec<T> {
        let bytes = self.0.as_ref().expect("the query");
        assert_eq!(bytes.len() % size_of::<T>(), 0, "the answer has {} bytes", bytes.len());
        bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    #[track_caller]
    pub fn value<T: Pod>(&self) -> T {
        let values = self.values();
        assert_eq!(values.len(), 1, "the number of values in the answer");
        values[0]
    }

    #[track_caller]
    pub fn handle(&self) -> *mut c_void {
        self.value::<usize>() as *mut c_void
    }

    /// The names in a list of `cl_name_version`.
    #[track_caller]
    pub fn names(&self) -> Vec<String> {
        let name = |entry: &[u8]| CStr::from_bytes_until_nul(&entry[4..]).unwrap().to_string_lossy().into_owned();
        self.values::<u8>().chunks(size_of::<cl_name_version>()).map(name).collect()
    }

    #[track_caller]
    pub fn text(&self) -> String {
        let mut bytes = self.values::<u8>();
        assert_eq!(bytes.pop(), Some(0), "the text's last byte");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Status for Info {
    fn code(&self) -> cl_int {
        self.0.code()
    }
}

/// One reference to an object, which is released on drop: `Owned::new(sampler, function!(clReleaseSampler))`.
#[derive(Debug)]
pub struct Owned {
    handle: *mut c_void,
    release: Release,
}

type Release = unsafe extern "C" fn(*mut c_void) -> cl_int;

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Owned {
    pub fn new(handle: *mut c_void, release: Release) -> Self {
        Self { handle, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this reference is ours, and is released once.
        let code = unsafe { (self.release)(self.handle) };
        assert!(code == CL_SUCCESS || std::thread::panicking(), "a release failed with {code}");
    }
}
