//! OpenCL C's built-in functions, as bitcode that is linked on demand.
