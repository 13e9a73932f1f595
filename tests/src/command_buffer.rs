//! Command buffers of `cl_khr_command_buffer`.

use std::ffi::c_void;

use crate::*;

type Handle = *mut c_void;

#[derive(Debug)]
pub struct CommandBuffer(Owned);

impl Cl {
    /// `properties` ends with 0.
    pub fn try_command_buffer(&self, properties: &[u64]) -> ClResult<CommandBuffer> {
        let create = extension!(clCreateCommandBufferKHR: fn(u32, *const Handle, *const u64, *mut cl_int) -> Handle);
        let mut code = 1;
        let handle = create(1, &self.queue(), properties.as_ptr(), &mut code);
        check(code)
            .map(|()| CommandBuffer(Owned::new(handle, extension!(clReleaseCommandBufferKHR: fn(Handle) -> cl_int))))
    }

    #[track_caller]
    pub fn command_buffer(&self, properties: &[u64]) -> CommandBuffer {
        self.try_command_buffer(properties).expect("clCreateCommandBufferKHR")
    }
}

impl CommandBuffer {
    pub fn raw(&self) -> Handle {
        self.0.raw()
    }

    /// Records a launch, and gives its mutable handle. `properties` ends with 0.
    pub fn try_launch(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: &[usize],
        properties: &[u64],
    ) -> ClResult<Handle> {
        let mut handle = null_mut();
        self.record(kernel, global, local, properties.as_ptr(), &mut handle).map(|()| handle)
    }

    #[track_caller]
    pub fn launch(&self, kernel: &Kernel, global: &[usize]) {
        self.record(kernel, global, &[], null(), null_mut()).expect("clCommandNDRangeKernelKHR");
    }

    fn record(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: &[usize],
        properties: *const u64,
        handle: *mut Handle,
    ) -> ClResult<()> {
        let record = extension!(clCommandNDRangeKernelKHR: fn(Handle, Handle, *const u64, Handle, u32, *const usize,
            *const usize, *const usize, u32, *const u32, *mut u32, *mut Handle) -> cl_int);
        let (dimensions, global, local) =
            (global.len() as u32, global.as_ptr(), local.first().map_or(null(), |_| local.as_ptr()));
        let (list, kernel) = (self.raw(), kernel.raw());
        check(record(
            list,
            null_mut(),
            properties,
            kernel,
            dimensions,
            null(),
            global,
            local,
            0,
            null(),
            null_mut(),
            handle,
        ))
    }

    #[track_caller]
    pub fn finalise(&self) {
        let finalise = extension!(clFinalizeCommandBufferKHR: fn(Handle) -> cl_int);
        check(finalise(self.raw())).expect("clFinalizeCommandBufferKHR");
    }

    pub fn try_enqueue(&self, on: &Cl, waits: &[&Event]) -> ClResult<Event> {
        let enqueue = extension!(clEnqueueCommandBufferKHR:
            fn(u32, *const Handle, Handle, u32, *const Handle, *mut Handle) -> cl_int);
        Event::enqueued(waits, |count, list, event| enqueue(1, &on.queue(), self.raw(), count, list, event))
    }
}
