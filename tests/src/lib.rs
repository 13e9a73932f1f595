//! Tests through the public C API, and the runner of outside suites.
