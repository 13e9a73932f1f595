//! The amdgpu driver of Linux 6.12, as a render node shows it: its objects, and the checks of its ioctls.

/// Returns an error number, with the reason that Linux keeps to itself, unless a condition holds.
macro_rules! require {
    ($condition:expr, $errno:ident, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::kernel::Refusal::new(libc::$errno, format!($($reason)+)));
        }
    };
}

/// Declares structures of the kernel's interface. Their padding must be spelt out.
macro_rules! plain {
    ($($(#[$comment:meta])* struct $name:ident { $($field:ident: $kind:ty,)+ })+) => {$(
        $(#[$comment])*
        #[repr(C)]
        #[derive(Clone, Copy, Default)]
        #[allow(dead_code, reason = "Rust 1.85 does not see that some are made from bytes")]
        struct $name { $($field: $kind,)+ }
        const _: () = assert!(size_of::<$name>() == 0 $(+ size_of::<$kind>())+);
        // SAFETY: the fields are integers and arrays of them.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: and the assertion rules out padding.
        unsafe impl bytemuck::Pod for $name {}
    )+};
}

mod buffers;
mod contexts;
mod info;
mod mappings;
mod scheduler;
mod submit;
mod syncobjs;
mod user;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

pub use self::buffers::{Buffer, mmap};
pub use self::mappings::{AddressSpace, Mapping};
use self::user::Argument;
use crate::chip::monotonic_nanoseconds;
use crate::report::{count, fault, say};
use crate::settings::SETTINGS;

/// Why a call failed.
struct Refusal {
    errno: i32,
    reason: String,
}

impl Refusal {
    fn new(errno: i32, reason: impl Into<String>) -> Self {
        Self { errno, reason: reason.into() }
    }
}

type Result<T = ()> = std::result::Result<T, Refusal>;

/// Objects by number. As in Linux, the lowest free number is used again at once.
struct Handles<T> {
    kind: &'static str,
    objects: Vec<Option<T>>,
}

impl<T> Handles<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, objects: Vec::new() }
    }

    fn insert(&mut self, object: T) -> u32 {
        let index = self.objects.iter().position(Option::is_none).unwrap_or(self.objects.len());
        self.objects.resize_with(self.objects.len().max(index + 1), || None);
        self.objects[index] = Some(object);
        count(self.kind, 1);
        index as u32 + 1
    }

    /// Linux's calls differ in the error that they give for an unknown handle.
    fn get(&mut self, handle: u32, errno: i32) -> Result<&mut T> {
        let object = self.objects.get_mut((handle as usize).wrapping_sub(1)).and_then(Option::as_mut);
        object.ok_or_else(|| Refusal::new(errno, format!("{handle} is not among the {}", self.kind)))
    }

    fn remove(&mut self, handle: u32) -> Result<T> {
        self.get(handle, libc::EINVAL)?;
        count(self.kind, -1);
        Ok(self.objects[handle as usize - 1].take().expect("just found"))
    }

    fn iter(&self) -> impl Iterator<Item = &T> {
        self.objects.iter().flatten()
    }
}

/// What belongs to one `open` of the node.
struct File {
    writable: bool,
    buffers: Handles<Arc<Buffer>>,
    lists: Handles<Vec<Arc<Buffer>>>,
    contexts: Handles<contexts::Context>,
    syncobjs: Handles<Arc<syncobjs::Syncobj>>,
    /// Each job keeps the version that it was submitted with, since Linux unmaps only after earlier jobs.
    space: Arc<AddressSpace>,
}

static FILES: Mutex<BTreeMap<u64, File>> = Mutex::new(BTreeMap::new());
/// Notified, with `FILES` locked, whenever a fence appears or signals.
static PROGRESS: Condvar = Condvar::new();

/// A thread's stay in the kernel.
struct Call {
    files: MutexGuard<'static, BTreeMap<u64, File>>,
    inode: u64,
}

impl Call {
    fn file(&mut self) -> &mut File {
        self.files.get_mut(&self.inode).expect("files are never forgotten")
    }

    /// Sleeps until there is a result, or until a time of the monotonic clock.
    fn wait<T>(&mut self, deadline: u64, mut result: impl FnMut() -> Option<T>) -> Option<T> {
        loop {
            let (result, left) = (result(), deadline.saturating_sub(monotonic_nanoseconds()));
            if result.is_some() || left == 0 {
                return result;
            }
            PROGRESS.wait_for(&mut self.files, Duration::from_nanos(left));
        }
    }
}

pub fn open(inode: u64, writable: bool) {
    let file = File {
        writable,
        buffers: Handles::new("buffers"),
        lists: Handles::new("lists"),
        contexts: Handles::new("contexts"),
        syncobjs: Handles::new("syncobjs"),
        space: Arc::default(),
    };
    FILES.lock().insert(inode, file);
}

pub fn is_open(inode: u64) -> bool {
    FILES.lock().contains_key(&inode)
}

/// The direction bits of a request.
const IN: u32 = 1 << 30;
const OUT: u32 = 1 << 31;

type Handler = fn(&mut Call, &mut Argument) -> Result;

/// Each ioctl's number, name, directions and handler.
const IOCTLS: &[(u8, &str, u32, Handler)] = &[
    (0x00, "VERSION", IN | OUT, info::version),
    (0x09, "GEM_CLOSE", IN, buffers::close),
    (0x0c, "GET_CAP", IN | OUT, info::capability),
    (0x40, "GEM_CREATE", IN | OUT, buffers::create),
    (0x41, "GEM_MMAP", IN | OUT, buffers::mmap_offset),
    (0x42, "CTX", IN | OUT, contexts::operate),
    (0x43, "BO_LIST", IN | OUT, submit::operate_on_list),
    (0x44, "CS", IN | OUT, submit::submit),
    (0x45, "INFO", IN, info::query),
    (0x46, "GEM_METADATA", IN | OUT, buffers::set_metadata),
    (0x48, "GEM_VA", IN, mappings::operate),
    (0x49, "WAIT_CS", IN | OUT, contexts::wait),
    (0x51, "GEM_USERPTR", IN | OUT, buffers::wrap),
    (0xbf, "SYNCOBJ_CREATE", IN | OUT, syncobjs::create),
    (0xc0, "SYNCOBJ_DESTROY", IN | OUT, syncobjs::destroy),
    (0xc3, "SYNCOBJ_WAIT", IN | OUT, syncobjs::wait),
    (0xc4, "SYNCOBJ_RESET", IN | OUT, syncobjs::reset),
    (0xc5, "SYNCOBJ_SIGNAL", IN | OUT, syncobjs::signal),
    (0xca, "SYNCOBJ_TIMELINE_WAIT", IN | OUT, syncobjs::wait_for_points),
    (0xcb, "SYNCOBJ_QUERY", IN | OUT, syncobjs::query),
    (0xcc, "SYNCOBJ_TRANSFER", IN | OUT, syncobjs::transfer),
    (0xcd, "SYNCOBJ_TIMELINE_SIGNAL", IN | OUT, syncobjs::signal_points),
];

/// Error numbers, and whether each means that the caller made a mistake.
const ERRNOS: &[(i32, &str, bool)] = &[
    (libc::EACCES, "EACCES", true),
    (libc::EAGAIN, "EAGAIN", false),
    (libc::EBUSY, "EBUSY", false),
    (libc::ECANCELED, "ECANCELED", false),
    (libc::EFAULT, "EFAULT", true),
    (libc::EINTR, "EINTR", false),
    (libc::EINVAL, "EINVAL", true),
    (libc::EIO, "EIO", false),
    (libc::ENODATA, "ENODATA", false),
    (libc::ENODEV, "ENODEV", false),
    (libc::ENOENT, "ENOENT", true),
    (libc::ENOMEM, "ENOMEM", false),
    (libc::ENOSPC, "ENOSPC", false),
    (libc::EPERM, "EPERM", true),
    (libc::ETIME, "ETIME", false),
];

pub fn errno_named(name: &str) -> Option<i32> {
    ERRNOS.iter().find(|errno| errno.1 == name).map(|errno| errno.0)
}

pub fn is_call(name: &str) -> bool {
    name == "MMAP" || IOCTLS.iter().any(|ioctl| ioctl.1 == name)
}

pub fn ioctl(inode: u64, request: u32, address: u64) -> std::result::Result<(), i32> {
    let [number, kind, ..] = request.to_le_bytes();
    if kind != b'd' {
        return Err(libc::ENOTTY);
    }
    let Some(&(_, name, directions, handler)) = IOCTLS.iter().find(|ioctl| ioctl.0 == number) else {
        fault(format_args!("the ioctl {request:#x} is not simulated"))
    };
    // Linux trusts the request's size, and copies only in the directions that it and the caller agree on.
    let size = |direction| if request & directions & direction == 0 { 0 } else { (request >> 16 & 0x3fff) as usize };
    enter(inode, name, Some(count("ioctls", 1)), |call| {
        let mut argument = Argument::new(user::read(address, size(IN))?);
        let result = handler(call, &mut argument);
        user::write(address, argument.bytes(size(OUT))).and(result)
    })
}

/// Counts a call, and runs it unless it is to fail. An ioctl comes with its number among all ioctls.
fn enter<T>(
    inode: u64,
    name: &'static str,
    among_ioctls: Option<u64>,
    body: impl FnOnce(&mut Call) -> Result<T>,
) -> std::result::Result<T, i32> {
    let among_its_kind = count(name, 1);
    for failure in &SETTINGS.failures {
        let number = failure.call.as_ref().map_or(among_ioctls, |call| (call == name).then_some(among_its_kind));
        if number.is_some_and(|number| failure.is_due(number)) {
            count("injected", 1);
            return Err(failure.errno);
        }
    }
    body(&mut Call { files: FILES.lock(), inode }).map_err(|Refusal { errno, reason }| {
        if let Some((_, errno, true)) = ERRNOS.iter().find(|known| known.0 == errno) {
            say(format_args!("{name} fails with {errno}: {reason}"));
        }
        errno
    })
}
