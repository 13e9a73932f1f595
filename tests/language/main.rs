//! OpenCL C as programs write it, and the launch-time optimisations.
