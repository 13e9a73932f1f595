//! The objects that a rule's test needs, each made on first use.

use std::cell::OnceCell;
use std::ffi::c_void;

use trefoil_tests::*;

/// Makes a test of each line: with the [`Scene`] under the given name, the call must give that code.
macro_rules! rules {
    ($scene:ident; $($name:ident: $call:expr => $code:expr;)*) => {$(
        #[test]
        fn $name() {
            let $scene = &crate::scene::Scene::default();
            let _ = $scene;
            assert_eq!($call.code(), $code);
        }
    )*};
}

pub const SOURCE: &str = "
kernel void fill(global int *out, int value) { out[get_global_id(0)] = value; }

kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int *out) {
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_local_size(0) * 10 + get_local_size(1);
}

kernel void reverse(global int *restrict out, constant int *in, volatile local int *room) {
    room[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = room[get_local_size(0) - 1 - get_local_id(0)];
}";

/// The size of [`Scene::buffer`].
pub const BYTES: usize = 1024;

#[derive(Default)]
pub struct Scene {
    pub cl: Cl,
    other: OnceCell<Box<Scene>>,
    buffer: OnceCell<Buffer<u8>>,
    program: OnceCell<Program>,
    fill: OnceCell<Kernel>,
    host: OnceCell<Box<[std::cell::Cell<u8>]>>,
}

impl Scene {
    pub fn context(&self) -> cl_context {
        self.cl.context()
    }

    pub fn queue(&self) -> cl_command_queue {
        self.cl.queue()
    }

    pub fn device(&self) -> cl_device_id {
        self.cl.device()
    }

    /// The same objects in another context.
    pub fn other(&self) -> &Scene {
        self.other.get_or_init(Box::default)
    }

    pub fn buffer(&self) -> &Buffer<u8> {
        self.buffer.get_or_init(|| self.buffer_with(0))
    }

    pub fn mem(&self) -> cl_mem {
        self.buffer().raw()
    }

    pub fn buffer_with(&self, flags: cl_mem_flags) -> Buffer<u8> {
        self.cl.buffer_with(flags, &[0; BYTES])
    }

    /// Host memory of the buffer's size.
    pub fn host(&self) -> *mut c_void {
        self.host.get_or_init(|| vec![Default::default(); BYTES].into()).as_ptr().cast_mut().cast()
    }

    pub fn program(&self) -> &Program {
        self.program.get_or_init(|| self.cl.build(SOURCE, "-cl-kernel-arg-info"))
    }

    /// A new kernel with no argument set.
    pub fn kernel(&self, name: &str) -> Kernel {
        self.program().kernel(name)
    }

    /// A kernel that is ready to be launched.
    pub fn fill(&self) -> &Kernel {
        self.fill.get_or_init(|| {
            let kernel = self.kernel("fill");
            kernel.args(&[self.buffer(), &7]);
            kernel
        })
    }

    pub fn failed_event(&self) -> Event {
        let event = self.cl.user_event();
        event.set_status(-1);
        event
    }

    /// A handle that the loader passes on to the driver, and that is none of those that a call wants.
    pub fn impostor(&self) -> *mut c_void {
        static IMPOSTOR: std::sync::OnceLock<[usize; 8]> = std::sync::OnceLock::new();
        // SAFETY: the first word of any handle is the address of its driver's dispatch table.
        let words = IMPOSTOR.get_or_init(|| [unsafe { platform().cast::<usize>().read() }; 8]);
        words.as_ptr().cast_mut().cast()
    }
}

/// A pointer that is not NULL and must not be used.
pub fn dangling<T>() -> *mut T {
    std::ptr::dangling_mut()
}
