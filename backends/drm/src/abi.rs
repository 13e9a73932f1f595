//! The parts of Linux's `drm.h` and `amdgpu_drm.h` that the backend uses. A test holds each against those headers.

use bytemuck::{Pod, Zeroable};

/// The argument of an ioctl.
pub(crate) trait Request: Pod {
    const NAME: &str;
    const CODE: u32;
}

const WRITES: u32 = 1;
const BOTH: u32 = 3;
/// The first number of a driver's own ioctls.
const AMDGPU: u32 = 0x40;

/// A structure is `whole` or the `start` of its C type. Fields that begin with `_` are padding or are not used.
macro_rules! abi {
    (
        constants { $($constant:ident: $constant_type:ty = $value:expr;)* }
        structures { $($name:ident is $extent:ident $c_type:literal { $($field:ident: $type:ty),* })* }
        requests { $($request:ident = $macro:literal, $direction:expr, $number:expr;)* }
    ) => {
        $(pub(crate) const $constant: $constant_type = $value;)*

        $(
            #[derive(Clone, Copy, Default, Pod, Zeroable)]
            #[repr(C)]
            pub(crate) struct $name { $(pub(crate) $field: $type),* }
        )*

        $(impl Request for $request {
            const NAME: &str = $macro;
            const CODE: u32 = $direction << 30 | (size_of::<Self>() as u32) << 16 | (b'd' as u32) << 8 | $number;
        })*

        /// Conditions in C that hold if all of this agrees with the headers.
        #[cfg(test)]
        fn claims() -> Vec<String> {
            let mut claims = vec![
                $(format!("{} == {}", stringify!($constant), $constant),)*
                $(format!("SAME({}, {}u)", $macro, $request::CODE),)*
            ];
            $(
                let relation = if stringify!($extent) == "whole" { "==" } else { ">=" };
                claims.push(format!("sizeof({}) {relation} {}", $c_type, size_of::<$name>()));
                $(if !stringify!($field).starts_with('_') {
                    let (field, offset) = (stringify!($field), std::mem::offset_of!($name, $field));
                    claims.push(format!("FIELD({}, {field}, {offset}, {})", $c_type, size_of::<$type>()));
                })*
            )*
            claims
        }
    };
}

abi! {
    constants {
        AMDGPU_INFO_HW_IP_INFO: u32 = 0x02;
        AMDGPU_INFO_TIMESTAMP: u32 = 0x05;
        AMDGPU_INFO_DEV_INFO: u32 = 0x16;
        AMDGPU_INFO_MEMORY: u32 = 0x19;
        AMDGPU_IDS_FLAGS_FUSION: u64 = 1;
        AMDGPU_HW_IP_COMPUTE: u32 = 1;
        AMDGPU_GEM_DOMAIN_GTT: u64 = 2;
        AMDGPU_GEM_DOMAIN_VRAM: u64 = 4;
        AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED: u64 = 1;
        AMDGPU_GEM_CREATE_NO_CPU_ACCESS: u64 = 1 << 1;
        AMDGPU_GEM_CREATE_CPU_GTT_USWC: u64 = 1 << 2;
        AMDGPU_GEM_CREATE_VM_ALWAYS_VALID: u64 = 1 << 6;
        AMDGPU_VA_OP_MAP: u32 = 1;
        AMDGPU_VM_PAGE_READABLE: u32 = 1 << 1;
        AMDGPU_VM_PAGE_WRITEABLE: u32 = 1 << 2;
        AMDGPU_VM_PAGE_EXECUTABLE: u32 = 1 << 3;
        AMDGPU_VM_MTYPE_UC: u32 = 4 << 5;
        AMDGPU_CTX_OP_ALLOC_CTX: u32 = 1;
        AMDGPU_CTX_OP_FREE_CTX: u32 = 2;
        AMDGPU_CTX_OP_QUERY_STATE2: u32 = 4;
        AMDGPU_CTX_QUERY2_FLAGS_VRAMLOST: u64 = 1 << 1;
        AMDGPU_CHUNK_ID_IB: u32 = 1;
        AMDGPU_CHUNK_ID_FENCE: u32 = 2;
        AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT: u32 = 8;
        AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL: u32 = 9;
    }
    structures {
        Version is whole "struct drm_version" {
            version_major: i32, version_minor: i32, version_patchlevel: i32, _pad: u32, name_len: u64, name: u64,
            date_len: u64, date: u64, desc_len: u64, desc: u64
        }
        Info is whole "struct drm_amdgpu_info" { return_pointer: u64, return_size: u32, query: u32, _about: [u32; 4] }
        DeviceInfo is start "struct drm_amdgpu_info_device" {
            device_id: u32, _revisions_and_family: [u32; 4], num_shader_engines: u32, _arrays: u32,
            gpu_counter_freq: u32, _clocks: [u64; 2], cu_active_number: u32, _units: [u32; 21], ids_flags: u64,
            virtual_address_offset: u64, virtual_address_max: u64, virtual_address_alignment: u32, _fragment: u32
        }
        RingInfo is start "struct drm_amdgpu_info_hw_ip" {
            hw_ip_version_major: u32, hw_ip_version_minor: u32, _capabilities: u64, _alignments: [u32; 2],
            available_rings: u32, ip_discovery_version: u32
        }
        Heap is whole "struct drm_amdgpu_heap_info" { total_heap_size: u64, _use: [u64; 2], max_allocation: u64 }
        Heaps is whole "struct drm_amdgpu_memory_info" { vram: Heap, cpu_accessible_vram: Heap, gtt: Heap }

        Create is whole "struct drm_amdgpu_gem_create_in" {
            bo_size: u64, alignment: u64, domains: u64, domain_flags: u64
        }
        Created is start "struct drm_amdgpu_gem_create_out" { handle: u32 }
        Close is whole "struct drm_gem_close" { handle: u32, _pad: u32 }
        FindOffset is whole "struct drm_amdgpu_gem_mmap_in" { handle: u32, _pad: u32 }
        FoundOffset is whole "struct drm_amdgpu_gem_mmap_out" { addr_ptr: u64 }
        Bind is start "struct drm_amdgpu_gem_va" {
            handle: u32, _pad: u32, operation: u32, flags: u32, va_address: u64, offset_in_bo: u64, map_size: u64
        }

        OnContext is whole "struct drm_amdgpu_ctx_in" { op: u32, flags: u32, ctx_id: u32, priority: i32 }
        NewContext is start "__typeof__(((union drm_amdgpu_ctx_out *)0)->alloc)" { ctx_id: u32 }
        ContextState is start "__typeof__(((union drm_amdgpu_ctx_out *)0)->state)" { flags: u64 }
        Submit is whole "struct drm_amdgpu_cs_in" {
            ctx_id: u32, bo_list_handle: u32, num_chunks: u32, _flags: u32, chunks: u64
        }
        Chunk is whole "struct drm_amdgpu_cs_chunk" { chunk_id: u32, length_dw: u32, chunk_data: u64 }
        IndirectBuffer is whole "struct drm_amdgpu_cs_chunk_ib" {
            _pad: u32, flags: u32, va_start: u64, ib_bytes: u32, ip_type: u32, ip_instance: u32, ring: u32
        }
        UserFence is whole "struct drm_amdgpu_cs_chunk_fence" { handle: u32, offset: u32 }
        Point is whole "struct drm_amdgpu_cs_chunk_syncobj" { handle: u32, flags: u32, point: u64 }
        Check is whole "struct drm_amdgpu_wait_cs_in" {
            handle: u64, timeout: u64, ip_type: u32, ip_instance: u32, ring: u32, ctx_id: u32
        }
        Checked is whole "struct drm_amdgpu_wait_cs_out" { status: u64 }

        CreateSyncobj is whole "struct drm_syncobj_create" { handle: u32, flags: u32 }
        DestroySyncobj is whole "struct drm_syncobj_destroy" { handle: u32, _pad: u32 }
        WaitForPoints is start "struct drm_syncobj_timeline_wait" {
            handles: u64, points: u64, timeout_nsec: i64, count_handles: u32, flags: u32, _first_signaled: [u32; 2]
        }
    }
    requests {
        Version = "DRM_IOCTL_VERSION", BOTH, 0x00;
        Close = "DRM_IOCTL_GEM_CLOSE", WRITES, 0x09;
        CreateSyncobj = "DRM_IOCTL_SYNCOBJ_CREATE", BOTH, 0xbf;
        DestroySyncobj = "DRM_IOCTL_SYNCOBJ_DESTROY", BOTH, 0xc0;
        WaitForPoints = "DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT", BOTH, 0xca;
        Create = "DRM_IOCTL_AMDGPU_GEM_CREATE", BOTH, AMDGPU;
        FindOffset = "DRM_IOCTL_AMDGPU_GEM_MMAP", BOTH, AMDGPU + 1;
        OnContext = "DRM_IOCTL_AMDGPU_CTX", BOTH, AMDGPU + 2;
        Submit = "DRM_IOCTL_AMDGPU_CS", BOTH, AMDGPU + 4;
        Info = "DRM_IOCTL_AMDGPU_INFO", WRITES, AMDGPU + 5;
        Bind = "DRM_IOCTL_AMDGPU_GEM_VA", WRITES, AMDGPU + 8;
        Check = "DRM_IOCTL_AMDGPU_WAIT_CS", BOTH, AMDGPU + 9;
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    const HEADER: &str = "/usr/include/libdrm/amdgpu_drm.h";

    /// Linux lets a request's structure grow at its end, and fills what an older program leaves out with zeros.
    const PRELUDE: &str = "
        #include <stddef.h>
        #include <sys/ioctl.h>
        #define FIELD(type, name, offset, size) (offsetof(type, name) == offset && sizeof(((type *)0)->name) == size)
        #define SAME(theirs, ours) (((theirs ^ ours) & ~IOCSIZE_MASK) == 0 && _IOC_SIZE(ours) <= _IOC_SIZE(theirs))
    ";

    #[test]
    fn everything_agrees_with_the_systems_headers() {
        let header = std::fs::read_to_string(HEADER).expect("libdrm-dev is installed");
        let mut source = format!("#include \"{HEADER}\"\n{PRELUDE}");
        if !header.contains("ip_discovery_version") {
            source += "#define ip_discovery_version _pad\n";
        }
        for claim in super::claims() {
            source += &format!("_Static_assert({claim}, \"{claim}\");\n");
        }
        let mut compiler =
            Command::new("cc").args(["-fsyntax-only", "-x", "c", "-"]).stdin(Stdio::piped()).spawn().unwrap();
        compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        assert!(compiler.wait().unwrap().success());
    }
}
