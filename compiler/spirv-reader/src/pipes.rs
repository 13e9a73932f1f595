//! Pipes, as the functions that clang calls for them. Those take the instructions' operands in the same order.

use rspirv::dr::Instruction;
use rspirv::spirv::Op;

use crate::Result;
use crate::function::{Body, Expression};
use crate::module::Operands;
use crate::types::Type;

impl Body<'_> {
    pub fn pipe(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let (name, is_collective) = match instruction.op() {
            Op::ReadPipe => ("read_pipe_2", false),
            Op::WritePipe => ("write_pipe_2", false),
            Op::ReservedReadPipe => ("read_pipe_4", false),
            Op::ReservedWritePipe => ("write_pipe_4", false),
            Op::ReserveReadPipePackets => ("reserve_read_pipe", false),
            Op::ReserveWritePipePackets => ("reserve_write_pipe", false),
            Op::CommitReadPipe => ("commit_read_pipe", false),
            Op::CommitWritePipe => ("commit_write_pipe", false),
            Op::GroupReserveReadPipePackets => ("reserve_read_pipe", true),
            Op::GroupReserveWritePipePackets => ("reserve_write_pipe", true),
            Op::GroupCommitReadPipe => ("commit_read_pipe", true),
            Op::GroupCommitWritePipe => ("commit_write_pipe", true),
            Op::GetNumPipePackets => ("get_pipe_num_packets", false),
            Op::GetMaxPipePackets => ("get_pipe_max_packets", false),
            Op::IsValidReserveId => return self.plain_call("_Z19is_valid_reserve_id13ocl_reserveid", instruction, 0),
            _ => return Ok(None),
        };
        let symbol = if is_collective {
            format!("__{}_{name}", self.group_prefix(instruction.word(0)?)?)
        } else if name.starts_with("get_") {
            let is_read = *self.module.ty(self.module.type_of(instruction.word(0)?)?)? == Type::Pipe { access: 0 };
            format!("__{name}_{}", if is_read { "ro" } else { "wo" })
        } else {
            format!("__{name}")
        };
        self.plain_call(&symbol, instruction, is_collective.into())
    }

    /// Calls a function on the operands from `first` on, as they are.
    pub fn plain_call(&mut self, symbol: &str, instruction: &Instruction, first: usize) -> Result<Option<Expression>> {
        let mut arguments = Vec::new();
        for id in instruction.words(first)? {
            arguments.push((self.module.spell(self.module.type_of(id)?)?, self.value(id)?));
        }
        let result = if instruction.result_type.is_some() { self.result_type(instruction)? } else { "void".to_owned() };
        let arguments: Vec<_> = arguments.iter().map(|(ty, value)| (&**ty, &**value)).collect();
        Ok(Some(self.call(symbol, result, &arguments)))
    }
}
