//! Queues, events and memory.
