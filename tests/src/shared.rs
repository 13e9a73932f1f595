//! Allocations of shared virtual memory.

use std::ffi::c_void;

use crate::*;

pub struct Shared<T> {
    cl: Cl,
    pub start: *mut T,
    pub count: usize,
}

impl<T> Shared<T> {
    pub fn new(cl: &Cl, flags: cl_svm_mem_flags, count: usize) -> Self {
        let start = call!(clSVMAlloc(cl.context(), flags, count * size_of::<T>(), 0));
        assert!(!start.is_null() && start.addr() % 128 == 0, "clSVMAlloc gave {start:p}");
        Self { cl: cl.clone(), start: start.cast(), count }
    }

    pub fn at(&self, index: usize) -> *mut c_void {
        self.start.wrapping_add(index).cast()
    }

    pub fn mapped<R>(&self, action: impl FnOnce(&mut [T]) -> R) -> R {
        let (queue, size) = (self.cl.queue(), self.count * size_of::<T>());
        enqueue!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, self.at(0), size)).unwrap();
        // SAFETY: the allocation is mapped, and any bytes are valid elements.
        let result = action(unsafe { std::slice::from_raw_parts_mut(self.start, self.count) });
        enqueue!(clEnqueueSVMUnmap(queue, self.at(0))).unwrap();
        result
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        self.cl.finish();
        call!(clSVMFree(self.cl.context(), self.at(0)));
    }
}

impl Kernel {
    #[track_caller]
    pub fn set_pointer(&self, index: u32, pointer: *const c_void) {
        check(call!(clSetKernelArgSVMPointer(self.raw(), index, pointer))).expect("clSetKernelArgSVMPointer");
    }
}
