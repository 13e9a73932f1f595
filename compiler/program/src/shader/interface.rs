//! Ties the optimised entry to the launch: where its tables are, and which inputs it reads from where.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use trefoil_llvm::{Builder, Opcode, Value, space};
use trefoil_protocol::{DataSegment, Input};

use super::arguments::Shape;
use super::entry::{Entry, Source};
use crate::Result;
use crate::calls::calls_of;
use crate::data::{self, Layout};

/// The library's names for values in the launch block.
const LIBRARY_INPUTS: [(&str, Input); 3] = [
    ("__trefoil_printf_buffer", Input::Printf),
    ("__trefoil_mailbox", Input::Mailbox),
    ("__trefoil_launch_number", Input::LaunchNumber),
];

pub fn lower_library_inputs(entry: &Entry) {
    for (symbol, input) in LIBRARY_INPUTS {
        calls_of(entry.module(), symbol).into_iter().for_each(|call| call.replace_and_erase(entry.input(input)));
    }
}

/// Replaces variables and constants by addresses in their segments, and returns the segment of the constants.
pub fn place_globals(entry: &Entry, variables: &Layout) -> Result<DataSegment> {
    let module = entry.module();
    let mut used = Vec::new();
    for global in module.globals().filter(|&global| !data::is_in(global, space::LOCAL) && global.is_used()) {
        global.expand_constant_users();
        let uses: Vec<_> = global.uses().into_iter().filter(|operand| operand.user.is_instruction()).collect();
        if !uses.is_empty() {
            used.push((global, uses));
        }
    }
    let constants = used.iter().map(|(global, _)| *global).filter(|&global| variables.offset(global).is_none());
    let constants = Layout::new(module, constants)?;
    for (global, uses) in used {
        let (base, offset) = match variables.offset(global) {
            Some(offset) => (entry.input(Input::Variables), offset),
            None => (entry.input(Input::Constants), constants.offset(global).unwrap_or_default()),
        };
        let builder = Builder::after(base);
        let address = builder.offset(base, module.context().const_u64(offset));
        let address = builder.cast(Opcode::AddrSpaceCast, address, global.ty());
        uses.into_iter().for_each(|operand| operand.user.set_operand(operand.index, address));
    }
    constants.segment()
}

/// Turns the entry into `void main()`. Returns the launch block's layout and size.
pub fn finish(entry: Entry) -> (Vec<(Input, u32)>, u32) {
    let used: Vec<_> = entry.parameters().filter(|(_, parameter)| parameter.is_used()).collect();
    let (inputs, bytes) = lay_out(&entry, &used);
    let offsets: FxHashMap<_, _> = inputs.iter().copied().collect();

    let (module, context) = (entry.module(), entry.function.context());
    let builder = Builder::after(entry.function.param(0));
    for (source, parameter) in used {
        let read = |name: &str, operand: u32| builder.call_named(name, parameter.ty(), &[context.const_u32(operand)]);
        parameter.replace_uses_with(match source {
            Source::Input(input, part) => {
                let ty = parameter.ty().to_string().replace(|c: char| !c.is_alphanumeric(), "");
                read(&format!("__trefoil_input.{ty}"), offsets[&input] + part)
            }
            Source::LocalId(dimension) => read("__trefoil_local_id", dimension.into()),
            Source::GroupId(dimension) => read("__trefoil_group_id", dimension.into()),
            Source::BlockSize(dimension) => read("__trefoil_block_size", dimension.into()),
            Source::LocalBase => builder.call_named("__trefoil_local_base", parameter.ty(), &[]),
        });
    }
    let main = module.add_function("main", context.void().function(&[]));
    entry.function.move_body_to(main);
    entry.function.erase();
    module.globals().for_each(Value::remove_dead_constant_users);
    module.functions().chain(module.globals()).filter(|&it| it != main && !it.is_used()).for_each(Value::erase);
    (inputs, bytes)
}

/// The most aligned come first, which needs no padding.
fn lay_out(entry: &Entry, used: &[(Source, Value)]) -> (Vec<(Input, u32)>, u32) {
    let mut inputs = Vec::new();
    for &(source, parameter) in used {
        if let Source::Input(input, _) = source {
            inputs.push((input, size_of(entry, input, parameter)));
        }
    }
    inputs.dedup();
    inputs.sort_by_key(|(_, size)| Reverse(size.trailing_zeros().min(4)));
    let mut end = 0;
    for (_, size_then_offset) in &mut inputs {
        end += std::mem::replace(size_then_offset, end);
    }
    (inputs, end.next_multiple_of(4))
}

/// The bytes that the driver writes, of which the code may read only some.
fn size_of(entry: &Entry, input: Input, parameter: Value) -> u32 {
    match input {
        Input::Arg(index) => match entry.shapes[index as usize] {
            Shape::Struct { bytes, .. } => bytes,
            _ => entry.module().size_of(parameter.ty()) as u32,
        },
        Input::WorkDim | Input::GroupRun | Input::EnqueuedLocalSize(_) | Input::LaunchNumber => 4,
        _ => 8,
    }
}
