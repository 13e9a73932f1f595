//! Programs from their source to their launches: builds, binaries, caches, the compiler process, variants and printf.

mod binaries;
mod builds;
mod caches;
mod command;
mod compiler;
mod files;
mod grids;
mod printf;
mod support;
mod variants;
