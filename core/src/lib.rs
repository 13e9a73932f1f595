//! OpenCL's objects, the scheduler and the caches, independent of any backend.
