//! Executes RDNA3 and RDNA4 compute code on the host, for the simulated device.
//!
//! LLVM's disassembler turns each instruction into text, `syntax` splits the text into operands and modifiers, and
//! the module of the instruction's unit looks its meaning up in a table. `code` keeps the result.

mod code;
mod control;
mod disassembler;
mod dispatch;
mod float;
mod group;
mod host;
mod lanes;
mod memory;
mod scalar;
mod syntax;
mod vector;
mod wave;

pub use dispatch::{Access, Dispatch, Fault, Generation, Memory};

/// Errors are reasons. The wave and the instruction are added when one becomes a [`Fault`].
type Result<T, E = String> = std::result::Result<T, E>;

/// Runs dispatches, and keeps their decoded code.
pub struct Executor {
    code: code::Code,
    group: group::Group,
}

impl Executor {
    pub fn new(generation: Generation) -> Self {
        Self { code: code::Code::new(generation), group: group::Group::new(generation) }
    }

    /// Runs every work-group to its end.
    pub fn run(&mut self, dispatch: &Dispatch, memory: &mut dyn Memory) -> Result<(), Fault> {
        host::check().map_err(Fault)?;
        let _floats = host::FloatMode::enter(host::NEAREST);
        self.code.begin_dispatch(dispatch.wave32);
        self.group.allocate(dispatch).map_err(Fault)?;
        let ids = |axis: usize| dispatch.first_group[axis]..dispatch.end_group[axis];
        for z in ids(2) {
            for y in ids(1) {
                for x in ids(0) {
                    let ended = self.group.run(dispatch, [x, y, z], &mut self.code, memory);
                    ended.map_err(|reason| Fault(format!("{reason} of group ({x}, {y}, {z})")))?;
                }
            }
        }
        Ok(())
    }
}

/// Whether an instruction, as LLVM's disassembler prints it, can be executed, and if not why.
pub fn knows(text: &str) -> Result<()> {
    code::decode(text, 0).map(drop)
}
