//! Executes RDNA3 and RDNA4 compute code on the host, for the simulated device.

mod dispatch;

pub use dispatch::{Access, Dispatch, Fault, Generation, Memory};

/// Runs dispatches, and keeps their decoded code.
pub struct Executor {
    generation: Generation,
}

impl Executor {
    pub fn new(generation: Generation) -> Self {
        Self { generation }
    }

    /// Runs every work-group to its end.
    pub fn run(&mut self, dispatch: &Dispatch, _memory: &mut dyn Memory) -> Result<(), Fault> {
        Err(Fault(format!("no {:?} instruction is known, at {:#x}", self.generation, dispatch.entry)))
    }
}
