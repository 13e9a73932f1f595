//! The built-in functions other than floating-point maths.
