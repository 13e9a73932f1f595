//! Buffers of typed elements.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::*;

/// Its reads and writes block, on the queue of the [`Cl`] that made it.
#[derive(Debug)]
pub struct Buffer<T> {
    handle: Owned,
    cl: Cl,
    len: usize,
    element: PhantomData<T>,
}

impl Cl {
    /// A buffer that holds a copy of `data`.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        self.buffer_with(CL_MEM_READ_WRITE, data)
    }

    /// The same, with more flags than `CL_MEM_COPY_HOST_PTR`.
    #[track_caller]
    pub fn buffer_with<T: Pod>(&self, flags: cl_mem_flags, data: &[T]) -> Buffer<T> {
        let (flags, pointer) = (flags | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
        let handle = create!(clCreateBuffer(self.context(), flags, size_of_val(data), pointer));
        self.adopt_buffer(handle.expect("clCreateBuffer"))
    }

    #[track_caller]
    pub fn zeros<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.buffer(&vec![T::zeroed(); len])
    }

    /// Takes over the reference to a buffer that the test made itself.
    #[track_caller]
    pub fn adopt_buffer<T: Pod>(&self, handle: cl_mem) -> Buffer<T> {
        let len = info!(clGetMemObjectInfo(handle, CL_MEM_SIZE)).value::<usize>() / size_of::<T>();
        Buffer {
            handle: Owned::new(handle, function!(clReleaseMemObject)),
            cl: self.clone(),
            len,
            element: PhantomData,
        }
    }
}

impl<T: Pod> Buffer<T> {
    pub fn raw(&self) -> cl_mem {
        self.handle.raw()
    }

    pub fn info(&self, name: cl_mem_info) -> Info {
        info!(clGetMemObjectInfo(self.raw(), name))
    }

    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        self.read_on(&self.cl)
    }

    #[track_caller]
    pub fn read_on(&self, cl: &Cl) -> Vec<T> {
        let mut data = vec![T::zeroed(); self.len];
        let (size, pointer) = (size_of_val(&data[..]), data.as_mut_ptr().cast());
        let code = call!(clEnqueueReadBuffer(cl.queue(), self.raw(), CL_TRUE, 0, size, pointer, 0, null(), null_mut()));
        check(code).expect("clEnqueueReadBuffer");
        data
    }

    /// Writes `data` from element `start` on.
    #[track_caller]
    pub fn write(&self, start: usize, data: &[T]) {
        let (queue, offset, size) = (self.cl.queue(), start * size_of::<T>(), size_of_val(data));
        let pointer = data.as_ptr().cast();
        let code =
            call!(clEnqueueWriteBuffer(queue, self.raw(), CL_TRUE, offset, size, pointer, 0, null(), null_mut()));
        check(code).expect("clEnqueueWriteBuffer");
    }

    /// A sub-buffer of these elements.
    pub fn try_part(&self, flags: cl_mem_flags, elements: std::ops::Range<usize>) -> ClResult<Self> {
        let region = [elements.start, elements.len()].map(|count| count * size_of::<T>());
        create!(clCreateSubBuffer(self.raw(), flags, CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast()))
            .map(|handle| self.cl.adopt_buffer(handle))
    }

    #[track_caller]
    pub fn part(&self, elements: std::ops::Range<usize>) -> Self {
        self.try_part(0, elements).expect("clCreateSubBuffer")
    }
}
