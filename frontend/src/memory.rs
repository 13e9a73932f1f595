//! What buffers and images have in common.

use std::ptr;

use trefoil_core::image::Image;
use trefoil_core::memory::{Buffer, Contents, MapAccess, Use};
use trefoil_core::queue::Command;
use trefoil_pipe::HostRange;
use trefoil_protocol::Access;

use crate::device_address::{self, CL_MEM_DEVICE_ADDRESS_EXT};
use crate::image::Pitches;
use crate::image_info::type_and_size;
use crate::pipe::Pipe;
use crate::prelude::*;

pub struct Mem {
    pub storage: Storage,
    pub context: Ref<Context>,
    pub parent: Option<Ref<Mem>>,
    /// As given, with those that are inherited.
    pub flags: cl_mem_flags,
    /// The address for `CL_MEM_USE_HOST_PTR`, or 0.
    pub host_ptr: usize,
    pub properties: Vec<cl_mem_properties>,
}

pub enum Storage {
    Buffer(Arc<Buffer>),
    Image(Arc<Image>, Pitches),
    Pipe(Pipe),
}

impl Kind for Mem {
    const NAME: &str = "cl_mem";
    const INVALID: Code = Code::InvalidMemObject;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.context.core)
    }
}

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

impl Mem {
    #[inline]
    pub fn buffer(&self) -> Result<&Arc<Buffer>> {
        match &self.storage {
            Storage::Buffer(buffer) => Ok(buffer),
            _ => fail!(InvalidMemObject, "the memory object is not a buffer"),
        }
    }

    pub fn image(&self) -> Result<&Arc<Image>> {
        match &self.storage {
            Storage::Image(image, _) => Ok(image),
            _ => fail!(InvalidMemObject, "the memory object is not an image"),
        }
    }

    #[inline]
    pub fn validate_host_access(&self, wanted: Access) -> Result<()> {
        let allowed = host_access(self.flags);
        ensure!(
            allowed.contains(wanted),
            InvalidOperation,
            "the memory's flags {:#x} do not let the host {} it",
            self.flags,
            if (wanted - allowed).contains(Access::READ) { "read" } else { "write" }
        );
        Ok(())
    }

    fn as_use(&self, access: Access) -> Use {
        match &self.storage {
            Storage::Buffer(buffer) | Storage::Pipe(Pipe { buffer, .. }) => Use::new(buffer.clone(), access),
            Storage::Image(image, _) => Use::new(image.clone(), access),
        }
    }
}

pub fn kernel_access(flags: cl_mem_flags) -> Access {
    match flags & KERNEL_ACCESS {
        CL_MEM_READ_ONLY => Access::READ,
        CL_MEM_WRITE_ONLY => Access::WRITE,
        _ => Access::all(),
    }
}

fn host_access(flags: cl_mem_flags) -> Access {
    match flags & HOST_ACCESS {
        CL_MEM_HOST_READ_ONLY => Access::READ,
        CL_MEM_HOST_WRITE_ONLY => Access::WRITE,
        CL_MEM_HOST_NO_ACCESS => Access::empty(),
        _ => Access::all(),
    }
}

pub fn validate_flags(flags: cl_mem_flags) -> Result<cl_mem_flags> {
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER);
    ensure!(unknown == 0, InvalidValue, "flags {flags:#x} have the unknown bits {unknown:#x}");
    let exclusive = [
        (KERNEL_ACCESS, "CL_MEM_READ_WRITE, CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY"),
        (HOST_ACCESS, "CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY and CL_MEM_HOST_NO_ACCESS"),
        (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, "CL_MEM_USE_HOST_PTR and CL_MEM_ALLOC_HOST_PTR"),
        (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, "CL_MEM_USE_HOST_PTR and CL_MEM_COPY_HOST_PTR"),
    ];
    for (group, names) in exclusive {
        ensure!((flags & group).count_ones() <= 1, InvalidValue, "flags {flags:#x} have more than one of {names}");
    }
    Ok(flags)
}

/// The flags of a sub-buffer, or of an image over a buffer. It may narrow its parent's access, and inherits the rest.
pub fn inherit_flags(flags: cl_mem_flags, parent: &Mem) -> Result<cl_mem_flags> {
    validate_flags(flags)?;
    ensure!(
        flags & HOST_POINTER == 0,
        InvalidValue,
        "flags {flags:#x} name a host pointer, which is the parent's affair"
    );
    let own_or_inherited = |group| if flags & group != 0 { flags & group } else { parent.flags & group };
    let merged = own_or_inherited(KERNEL_ACCESS) | own_or_inherited(HOST_ACCESS) | own_or_inherited(HOST_POINTER);
    ensure!(
        [kernel_access, host_access].iter().all(|access| access(parent.flags).contains(access(merged))),
        InvalidValue,
        "flags {flags:#x} allow access that the parent's flags {:#x} forbid",
        parent.flags
    );
    Ok(merged)
}

pub fn validate_host_ptr(flags: cl_mem_flags, host_ptr: *mut c_void) -> Result<()> {
    ensure!(
        (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0) == host_ptr.is_null(),
        InvalidHostPtr,
        "host_ptr is {host_ptr:p} and flags are {flags:#x}: a pointer goes with CL_MEM_{{USE,COPY}}_HOST_PTR"
    );
    Ok(())
}

pub fn validate_no_properties(properties: &Properties<cl_mem_properties>) -> Result<()> {
    match properties.as_slice() {
        [name, _, ..] => fail!(InvalidProperty, "{name:#x} is not a memory property of this platform"),
        _ => Ok(()),
    }
}

pub fn validate_map_flags(mem: &Mem, flags: cl_map_flags) -> Result<MapAccess> {
    let (access, needed) = decode_map_flags(flags)?;
    mem.validate_host_access(needed)?;
    Ok(access)
}

/// The kind of map, and the access that the host needs for it.
pub fn decode_map_flags(flags: cl_map_flags) -> Result<(MapAccess, Access)> {
    const READ_WRITE: cl_map_flags = CL_MAP_READ | CL_MAP_WRITE;
    Ok(match flags {
        CL_MAP_READ => (MapAccess::Read, Access::READ),
        CL_MAP_WRITE => (MapAccess::Write, Access::WRITE),
        READ_WRITE => (MapAccess::Write, Access::all()),
        CL_MAP_WRITE_INVALIDATE_REGION => (MapAccess::Overwrite, Access::WRITE),
        // Other drivers take no flags to mean both ways.
        0 => (MapAccess::Write, Access::empty()),
        _ => {
            fail!(InvalidValue, "map flags {flags:#x} are not CL_MAP_READ, CL_MAP_WRITE, both, or only the third flag")
        }
    })
}

pub fn validate_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, InvalidValue, "migration flags {flags:#x} have bits outside {known:#x}");
    Ok(())
}

/// The application's memory that a command or a memory object works on.
///
/// # Safety
///
/// The specification must make the application keep `bytes` bytes at `pointer` valid for as long as they are used.
#[inline]
pub unsafe fn host_range(pointer: *const c_void, bytes: u64) -> Result<HostRange> {
    ensure!(!pointer.is_null(), InvalidValue, "ptr is NULL");
    ensure!(
        isize::try_from(bytes).is_ok_and(|bytes| pointer.addr().checked_add_signed(bytes).is_some()),
        InvalidValue,
        "{bytes} bytes at {pointer:p} leave the address space"
    );
    // SAFETY: the caller's promise.
    Ok(unsafe { HostRange::new(pointer.cast_mut().cast(), bytes as usize) })
}

/// What a new memory object holds.
///
/// # Safety
///
/// As for [`host_range`], unless the pointer is NULL.
pub unsafe fn contents(flags: cl_mem_flags, host_ptr: *mut c_void, bytes: u64) -> Result<Contents> {
    // SAFETY: the caller's promise.
    Ok(match (!host_ptr.is_null()).then(|| unsafe { host_range(host_ptr, bytes) }).transpose()? {
        None => Contents::Undefined,
        Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => Contents::Use(host),
        Some(host) => Contents::Copy(host),
    })
}

#[apply(entry_point)]
fn clRetainMemObject(mem: &Object<Mem>) -> Result<()> {
    mem.retain()
}

#[apply(entry_point)]
fn clReleaseMemObject(mem: Releasing<Mem>) -> Result<()> {
    mem.release()
}

#[apply(entry_point)]
fn clSetMemObjectDestructorCallback(
    mem: &Object<Mem>,
    notify: Option<unsafe extern "C" fn(cl_mem, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    let callback = user_data.bind(notify, mem.handle())?;
    match &mem.storage {
        Storage::Buffer(buffer) | Storage::Pipe(Pipe { buffer, .. }) => buffer.on_destroy(callback),
        Storage::Image(image, _) => image.on_destroy(callback),
    }
    Ok(())
}

#[apply(entry_point)]
fn clGetMemObjectInfo(mem: &Object<Mem>, name: cl_mem_info, reply: Reply) -> Result<()> {
    let (kind, size, offset, map_count) = match &mem.storage {
        Storage::Buffer(buffer) => (CL_MEM_OBJECT_BUFFER, buffer.size(), buffer.offset(), buffer.map_count()),
        Storage::Image(image, pitches) => {
            let (kind, size) = type_and_size(image.description(), *pitches);
            (kind, size, 0, image.map_count())
        }
        Storage::Pipe(pipe) => (CL_MEM_OBJECT_PIPE, pipe.bytes(), 0, 0),
    };
    match name {
        CL_MEM_TYPE => reply.value(kind),
        CL_MEM_FLAGS => reply.value(mem.flags),
        CL_MEM_SIZE => reply.value(size as usize),
        CL_MEM_HOST_PTR => reply.value(mem.host_ptr),
        CL_MEM_MAP_COUNT => reply.value(map_count as cl_uint),
        CL_MEM_REFERENCE_COUNT => reply.value(mem.references()),
        CL_MEM_CONTEXT => reply.value(mem.context.handle()),
        CL_MEM_ASSOCIATED_MEMOBJECT => reply.value(mem.parent.as_ref().map_or(ptr::null_mut(), |it| it.handle())),
        CL_MEM_OFFSET => reply.value(offset as usize),
        CL_MEM_USES_SVM_POINTER => reply.flag(mem.buffer().is_ok_and(|buffer| buffer.is_shared_virtual_memory())),
        CL_MEM_DEVICE_ADDRESS_EXT => reply.slice(&device_address::addresses(mem)?),
        CL_MEM_PROPERTIES => reply.slice(&mem.properties),
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clEnqueueUnmapMemObject(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    mapped: *mut c_void,
    events: Events,
) -> Result<()> {
    queue.context.validate_owns(mem)?;
    events.enqueue_with(queue, CL_COMMAND_UNMAP_MEM_OBJECT, false, |how| {
        let command = match &mem.storage {
            Storage::Buffer(buffer) => buffer.unmap(mapped.cast()),
            Storage::Image(image, _) => image.unmap(mapped.cast()),
            Storage::Pipe(_) => None,
        };
        let command =
            command.ok_or_else(|| error!(InvalidValue, "{mapped:p} is not a mapping of this memory object"))?;
        queue.core.enqueue(command, how)
    })
}

#[apply(entry_point)]
fn clEnqueueMigrateMemObjects(
    queue: &Object<Queue>,
    mems: List<Mem>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let mems = mems.required()?;
    mems.iter().try_for_each(|mem| queue.context.validate_owns(mem))?;
    validate_migration_flags(flags)?;

    // The host reaches memory wherever it is, so nothing is gained by moving it there.
    let command = if flags & CL_MIGRATE_MEM_OBJECT_HOST != 0 {
        Command::Marker
    } else {
        let uses = mems.iter().map(|mem| mem.as_use(Access::all())).collect();
        Command::Migrate { uses, keep_contents: flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED == 0 }
    };
    events.enqueue(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, false, command)
}
