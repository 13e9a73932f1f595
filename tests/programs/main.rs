//! Builds, binaries, caches and launches.
