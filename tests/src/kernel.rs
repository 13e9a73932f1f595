//! Kernels, their arguments and their launches.

use bytemuck::Pod;

use crate::*;

/// It is launched on the queue of the [`Cl`] that made it, unless the [`Range`] names another.
#[derive(Debug)]
pub struct Kernel {
    handle: Owned,
    cl: Cl,
}

/// What `clSetKernelArg` takes: numbers, arrays of them (vectors), buffers, [`Owned`] images and samplers, [`Local`],
/// [`Null`] and [`Value`].
pub trait Argument {
    /// The argument's bytes, or the size alone if its pointer is NULL.
    fn bytes(&self) -> Result<Vec<u8>, usize>;
}

/// A `local` argument of so many bytes.
pub struct Local(pub usize);

/// A NULL buffer.
pub struct Null;

/// Any plain data, such as a struct.
pub struct Value<T>(pub T);

macro_rules! plain_arguments {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            fn bytes(&self) -> Result<Vec<u8>, usize> {
                Ok(self.to_ne_bytes().to_vec())
            }
        }
    )*};
}

plain_arguments!(i8, u8, i16, u16, i32, u32, i64, u64, usize, half::f16, f32, f64);

impl<T: Pod, const N: usize> Argument for [T; N] {
    fn bytes(&self) -> Result<Vec<u8>, usize> {
        Ok(bytemuck::cast_slice(self).to_vec())
    }
}

impl<T: Pod> Argument for Value<T> {
    fn bytes(&self) -> Result<Vec<u8>, usize> {
        [self.0].bytes()
    }
}

impl<T: Pod> Argument for Buffer<T> {
    fn bytes(&self) -> Result<Vec<u8>, usize> {
        (self.raw() as usize).bytes()
    }
}

impl Argument for Owned {
    fn bytes(&self) -> Result<Vec<u8>, usize> {
        (self.raw() as usize).bytes()
    }
}

impl Argument for Local {
    fn bytes(&self) -> Result<Vec<u8>, usize> {
        Err(self.0)
    }
}

impl Argument for Null {
    fn bytes(&self) -> Result<Vec<u8>, usize> {
        Err(size_of::<cl_mem>())
    }
}

/// All that a launch can say. An empty slice is passed as NULL: `Range { global: &[8], offset: &[2], ..Range::NONE }`.
#[derive(Clone, Copy)]
pub struct Range<'a> {
    pub global: &'a [usize],
    pub local: &'a [usize],
    pub offset: &'a [usize],
    pub waits: &'a [&'a Event],
    pub on: Option<&'a Cl>,
}

impl Range<'_> {
    pub const NONE: Self = Self { global: &[], local: &[], offset: &[], waits: &[], on: None };
}

impl Cl {
    /// Takes over the reference to a kernel that the test made itself.
    pub fn adopt_kernel(&self, handle: cl_kernel) -> Kernel {
        Kernel { handle: Owned::new(handle, function!(clReleaseKernel)), cl: self.clone() }
    }
}

impl Kernel {
    pub fn raw(&self) -> cl_kernel {
        self.handle.raw()
    }

    pub fn info(&self, name: cl_kernel_info) -> Info {
        info!(clGetKernelInfo(self.raw(), name))
    }

    pub fn group_info(&self, name: cl_kernel_work_group_info) -> Info {
        info!(clGetKernelWorkGroupInfo(self.raw(), self.cl.device(), name))
    }

    pub fn arg_info(&self, index: u32, name: cl_kernel_arg_info) -> Info {
        info!(clGetKernelArgInfo(self.raw(), index, name))
    }

    pub fn try_arg(&self, index: u32, argument: &dyn Argument) -> ClResult<()> {
        check(match argument.bytes() {
            Ok(bytes) => call!(clSetKernelArg(self.raw(), index, bytes.len(), bytes.as_ptr().cast())),
            Err(size) => call!(clSetKernelArg(self.raw(), index, size, null())),
        })
    }

    #[track_caller]
    pub fn arg(&self, index: u32, argument: &dyn Argument) -> &Self {
        self.try_arg(index, argument).expect("clSetKernelArg");
        self
    }

    /// Sets the arguments from the first on.
    #[track_caller]
    pub fn args(&self, arguments: &[&dyn Argument]) -> &Self {
        for (index, argument) in (0..).zip(arguments) {
            self.arg(index, *argument);
        }
        self
    }

    /// Enqueues a launch without a local size or an event. It does not wait; a later read does.
    #[track_caller]
    pub fn run(&self, global: &[usize]) {
        self.run_in_groups(global, &[]);
    }

    #[track_caller]
    pub fn run_in_groups(&self, global: &[usize], local: &[usize]) {
        check(self.enqueue(Range { global, local, ..Range::NONE }, 0, null(), null_mut())).expect("the launch");
    }

    pub fn try_launch(&self, range: Range<'_>) -> ClResult<Event> {
        Event::enqueued(range.waits, |count, list, event| self.enqueue(range, count, list, event))
    }

    #[track_caller]
    pub fn launch(&self, range: Range<'_>) -> Event {
        self.try_launch(range).expect("the launch")
    }

    fn enqueue(&self, range: Range<'_>, count: cl_uint, list: *const cl_event, event: *mut cl_event) -> cl_int {
        let dimensions = range.global.len();
        let [offset, global, local] = [range.offset, range.global, range.local].map(|sizes| {
            assert!(sizes.is_empty() || sizes.len() == dimensions, "{sizes:?} has not {dimensions} dimensions");
            if sizes.is_empty() { null() } else { sizes.as_ptr() }
        });
        let queue = range.on.unwrap_or(&self.cl).queue();
        call!(clEnqueueNDRangeKernel(queue, self.raw(), dimensions as u32, offset, global, local, count, list, event))
    }
}
