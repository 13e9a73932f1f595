//! Moves the private memory of a kernel that has very much of it to a buffer that the queue lends.
//!
//! The hardware's scratch memory has a limit for each wave, and is allocated for as many waves as may run at once.

use trefoil_llvm::{Builder, Opcode, Value, space};
use trefoil_protocol::CompileError;

use crate::Result;

/// The primitive that gives the start of this invocation's part of the buffer.
pub const OWN_MEMORY: &str = "__trefoil_own_memory";

/// The most that stays in the hardware's scratch memory.
const KEPT_BYTES: u64 = 64 << 10;
const BUFFER_ALIGNMENT: u64 = 128;

/// Moves all variables or none, and returns how many bytes of the buffer an invocation needs.
pub fn private_memory(function: Value) -> Result<u32> {
    let (module, context) = (function.module(), function.context());
    let variables: Vec<_> = function.instructions().filter(|it| it.is_op(Opcode::Alloca)).collect();
    // The buffer may be less aligned than a variable, which then needs room to move up.
    let room = |&variable: &Value| module.size_of(variable.allocated_type()) + u64::from(variable.alignment());
    let bytes = variables.iter().map(room).fold(0, u64::saturating_add);
    if bytes <= KEPT_BYTES {
        return Ok(0);
    }
    let too_large = || CompileError::Limit(format!("private variables take {bytes} bytes; the limit is {}", u32::MAX));
    let total = bytes.checked_next_multiple_of(BUFFER_ALIGNMENT).and_then(|it| u32::try_from(it).ok());
    let total = total.ok_or_else(too_large)?;

    let builder = Builder::before(function.instructions().next().expect("a block ends in a terminator"));
    let own = builder.call_named(OWN_MEMORY, context.pointer(space::PRIVATE), &[]);
    let start = builder.cast(Opcode::PtrToInt, own, context.int(64));
    let mut offset = 0;
    for variable in &variables {
        let first = context.const_u64(offset);
        let to_aligned = builder.sub(context.const_u64(0), builder.add(start, first));
        let padding = builder.and(to_aligned, context.const_u64(u64::from(variable.alignment()) - 1));
        variable.replace_uses_with(builder.offset(own, builder.add(first, padding)));
        offset += room(variable);
    }
    variables.into_iter().for_each(Value::erase);
    Ok(total)
}
