//! Code generation: kernel files, and random programs against the host compiler.

mod random;
