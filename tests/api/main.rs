//! The C API: queries, and one test for each rule that it checks.
