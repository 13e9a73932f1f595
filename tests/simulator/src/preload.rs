//! The functions of the C library that this one stands in for.
//!
//! The variadic ones are declared with their optional argument, which 64-bit Linux passes in the same register.
//! An open render node is an empty memfd, known by its inode, so that `dup` and `close` need no help.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::{kernel, sysfs};

/// The function that would have been called without this library.
macro_rules! next {
    ($name:ident: $signature:ty) => {{
        static ADDRESS: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
        if ADDRESS.load(Relaxed).is_null() {
            ADDRESS.store(libc::dlsym(libc::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast()), Relaxed);
        }
        std::mem::transmute::<*mut c_void, $signature>(ADDRESS.load(Relaxed))
    }};
}

/// Defines functions of one signature. The body gets the C library's own under the name between the bars.
macro_rules! interpose {
    ([$($name:ident),+] $parameters:tt -> $result:ty, |$next:ident| $body:expr) => {
        $(interpose!(@one $name $parameters $result, $next, $body);)+
    };
    (@one $name:ident ($($parameter:ident: $kind:ty),*) $result:ty, $next:ident, $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $kind),*) -> $result {
            // SAFETY: the caller keeps the contract of the C function of this name.
            unsafe {
                let $next = next!($name: unsafe extern "C" fn($($kind),*) -> $result);
                $body
            }
        }
    };
}

type Text = *const c_char;

/// A path as the real system must see it.
struct Redirected {
    given: Text,
    moved: Option<CString>,
    is_node: bool,
}

impl Redirected {
    /// # Safety
    /// `given` is null or a C string.
    unsafe fn new(given: Text) -> Self {
        // SAFETY: as the caller promises.
        let path = (!given.is_null()).then(|| unsafe { CStr::from_ptr(given) });
        Self { given, moved: path.and_then(sysfs::redirect), is_node: path == Some(sysfs::NODE) }
    }

    fn path(&self) -> Text {
        self.moved.as_ref().map_or(self.given, |moved| moved.as_ptr())
    }

    fn open(&self, flags: c_int, otherwise: impl FnOnce(Text) -> c_int) -> c_int {
        if !self.is_node {
            return otherwise(self.path());
        }
        let memfd_flags = if flags & libc::O_CLOEXEC == 0 { 0 } else { libc::MFD_CLOEXEC };
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"renderD128".as_ptr(), memfd_flags) };
        if let Some(status) = real_status(descriptor) {
            kernel::open(status.st_ino, flags & libc::O_ACCMODE == libc::O_RDWR);
            MEMFD_DEVICE.get_or_init(|| status.st_dev);
        }
        descriptor
    }

    /// Passes on the result of `realpath`, without the folder that the path was redirected to.
    ///
    /// # Safety
    /// `resolved` is null or a writable C string.
    unsafe fn restore(&self, resolved: *mut c_char) -> *mut c_char {
        if self.moved.is_some() && !resolved.is_null() {
            // SAFETY: as the caller promises; the tail moves with its terminator.
            unsafe {
                let prefix = sysfs::prefix_length(CStr::from_ptr(resolved)).unwrap_or(0);
                resolved.copy_from(resolved.add(prefix), libc::strlen(resolved) - prefix + 1);
            }
        }
        resolved
    }
}

/// The file system of memfds, once a node has been opened.
static MEMFD_DEVICE: OnceLock<u64> = OnceLock::new();

fn real_status(descriptor: c_int) -> Option<libc::stat> {
    // SAFETY: `stat` is plain data, which the system call fills.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (libc::syscall(libc::SYS_fstat, descriptor, &mut status) == 0).then_some(status)
    }
}

/// The inode behind a descriptor, if it is an open render node.
fn open_node(descriptor: c_int) -> Option<u64> {
    let device = *MEMFD_DEVICE.get().filter(|_| descriptor >= 0)?;
    let status = real_status(descriptor)?;
    (status.st_dev == device && kernel::is_open(status.st_ino)).then_some(status.st_ino)
}

const NODE_MODE: u32 = libc::S_IFCHR | 0o666;

/// Passes on the result of a `stat`, having made the render node a character device.
///
/// # Safety
/// `status` is valid if `result` is 0.
unsafe fn disguise(result: c_int, is_node: bool, status: *mut libc::stat) -> c_int {
    if result == 0 && is_node {
        // SAFETY: as the caller promises.
        let status = unsafe { &mut *status };
        (status.st_mode, status.st_rdev) = (NODE_MODE, libc::makedev(sysfs::MAJOR, sysfs::MINOR));
    }
    result
}

/// Whether the `*at` call with these arguments is about the render node.
///
/// # Safety
/// The path is null or a C string.
unsafe fn is_node_at(folder: c_int, path: &Redirected) -> bool {
    // SAFETY: as the caller promises.
    path.is_node || ((path.given.is_null() || unsafe { *path.given } == 0) && open_node(folder).is_some())
}

fn fail<T>(errno: c_int, result: T) -> T {
    // SAFETY: every thread has an errno.
    unsafe { *libc::__errno_location() = errno };
    result
}

interpose!([open, open64] (path: Text, flags: c_int, mode: c_uint) -> c_int, |next| {
    Redirected::new(path).open(flags, |path| next(path, flags, mode))
});
interpose!([__open_2, __open64_2] (path: Text, flags: c_int) -> c_int, |next| {
    Redirected::new(path).open(flags, |path| next(path, flags))
});
interpose!([openat, openat64] (folder: c_int, path: Text, flags: c_int, mode: c_uint) -> c_int, |next| {
    Redirected::new(path).open(flags, |path| next(folder, path, flags, mode))
});
interpose!([fopen, fopen64] (path: Text, mode: Text) -> *mut c_void, |next| next(Redirected::new(path).path(), mode));
interpose!([opendir] (path: Text) -> *mut c_void, |next| next(Redirected::new(path).path()));
interpose!([access] (path: Text, mode: c_int) -> c_int, |next| next(Redirected::new(path).path(), mode));
interpose!([readlink] (path: Text, target: *mut c_char, size: usize) -> isize, |next| {
    next(Redirected::new(path).path(), target, size)
});
interpose!([realpath] (path: Text, resolved: *mut c_char) -> *mut c_char, |next| {
    let path = Redirected::new(path);
    path.restore(next(path.path(), resolved))
});
interpose!([__realpath_chk] (path: Text, resolved: *mut c_char, size: usize) -> *mut c_char, |next| {
    let path = Redirected::new(path);
    path.restore(next(path.path(), resolved, size))
});
interpose!([stat, stat64, lstat, lstat64] (path: Text, status: *mut libc::stat) -> c_int, |next| {
    let path = Redirected::new(path);
    disguise(next(path.path(), status), path.is_node, status)
});
interpose!([fstat, fstat64] (descriptor: c_int, status: *mut libc::stat) -> c_int, |next| {
    disguise(next(descriptor, status), open_node(descriptor).is_some(), status)
});
interpose!([fstatat, fstatat64] (folder: c_int, path: Text, status: *mut libc::stat, flags: c_int) -> c_int, |next| {
    let path = Redirected::new(path);
    disguise(next(folder, path.path(), status, flags), is_node_at(folder, &path), status)
});
interpose!([statx] (folder: c_int, path: Text, flags: c_int, mask: c_uint, status: *mut libc::statx) -> c_int, |next| {
    let path = Redirected::new(path);
    let result = next(folder, path.path(), flags, mask, status);
    if result == 0 && is_node_at(folder, &path) {
        let status = &mut *status;
        (status.stx_mode, status.stx_rdev_major, status.stx_rdev_minor) = (NODE_MODE as u16, sysfs::MAJOR, sysfs::MINOR);
    }
    result
});
interpose!([ioctl] (descriptor: c_int, request: c_ulong, argument: u64) -> c_int, |next| {
    match open_node(descriptor) {
        Some(file) => kernel::ioctl(file, request as u32, argument).map_or_else(|errno| fail(errno, -1), |()| 0),
        None => next(descriptor, request, argument),
    }
});

/// Allocators call this before `dlsym` can run, so it goes straight to the system.
#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    at: usize,
    length: usize,
    protection: c_int,
    flags: c_int,
    file: c_int,
    offset: u64,
) -> isize {
    match open_node(file).filter(|_| flags & libc::MAP_ANONYMOUS == 0) {
        // SAFETY: the caller gives up whatever a fixed mapping replaces.
        Some(file) => unsafe { kernel::mmap(file, at, length, protection, flags, offset) }
            .map_or_else(|errno| fail(errno, -1), |address| address as isize),
        // SAFETY: the call that the caller meant.
        None => unsafe { libc::syscall(libc::SYS_mmap, at, length, protection, flags, file, offset) as isize },
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mmap64(
    at: usize,
    length: usize,
    protection: c_int,
    flags: c_int,
    file: c_int,
    offset: u64,
) -> isize {
    // SAFETY: the same function on a 64-bit system.
    unsafe { mmap(at, length, protection, flags, file, offset) }
}
