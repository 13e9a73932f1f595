//! The OpenCL ICD: C entry points, handles, argument checks and info queries.
