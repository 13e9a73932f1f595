//! The API as the specification gives it: its rules, its queries, and what the library promises to its host process.

#[macro_use]
mod scene;

mod bad_calls;
mod buffers;
mod command_buffers;
mod contexts;
mod devices;
mod events;
mod handles;
mod kernels;
mod launches;
mod library;
mod programs;
mod queues;
mod reasons;
mod scenarios;
mod several_devices;
mod trace;
mod transfers;
