//! Floating-point maths and conversions, against the error bounds of the specification.
