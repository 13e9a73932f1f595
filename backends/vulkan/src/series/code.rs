//! Rewrites a kernel's SPIR-V so that each group takes its id and its inputs from a record in a table.
//!
//! Group `g` of the new kernel runs records `g`, `g + 1` and so on, for [`Inputs::turns`] turns, with a barrier between.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Instruction, Module, Operand};
use rspirv::spirv::{
    BuiltIn, Decoration, FunctionControl, LoopControl, MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word,
};
use rustc_hash::FxHashSet;

const GLOBAL: StorageClass = StorageClass::PhysicalStorageBuffer;
/// A record has the group's id in so many bytes, and then the inputs.
pub(super) const ID_BYTES: usize = 16;

/// The push constants of the new kernel.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub(super) struct Inputs {
    pub(super) first_record: u64,
    pub(super) turns: u64,
}

pub(super) struct Rewritten {
    pub(super) words: Vec<u32>,
    pub(super) has_loops: bool,
}

/// `None` for a kernel that shares anything within its group, or that can see how it was dispatched.
pub(super) fn rewrite(words: &[u32], record_bytes: usize) -> Option<Rewritten> {
    let mut module = dr::load_words(words).ok()?;
    if module.functions.len() != 1 || !module.all_inst_iter().all(is_allowed) {
        return None;
    }
    let has_loops = module.all_inst_iter().any(|it| it.class.opcode == Op::LoopMerge);
    share_global_memory(&mut module);
    let b = &mut Builder::new_from_module(module);
    let entry = b.module_ref().functions[0].def_id()?;
    let kernel = read_from_record(b)?;
    add_entry(b, entry, kernel, record_bytes as u64).ok()?;
    Some(Rewritten { words: std::mem::take(b).module().assemble(), has_loops })
}

fn is_allowed(instruction: &Instruction) -> bool {
    use StorageClass::{Function, Input, PushConstant};
    match (instruction.class.opcode, &instruction.operands[..]) {
        (Op::Variable, [Operand::StorageClass(class), ..]) => matches!(class, Function | Input | PushConstant),
        (Op::Decorate, [.., Operand::BuiltIn(built_in)]) => {
            !matches!(built_in, BuiltIn::NumWorkgroups | BuiltIn::GlobalInvocationId)
        }
        (Op::ControlBarrier | Op::CopyMemory, _) => false,
        _ => !instruction.class.opname.starts_with("Group"),
    }
}

/// The values that point to global memory.
fn global_pointers(module: &Module) -> FxHashSet<Word> {
    let is_global = |it: &&Instruction| it.class.opcode == Op::TypePointer && it.operands[0] == GLOBAL.into();
    let types: FxHashSet<_> = module.types_global_values.iter().filter(is_global).map(|it| it.result_id).collect();
    module.all_inst_iter().filter(|it| types.contains(&it.result_type)).filter_map(|it| it.result_id).collect()
}

fn global_accesses(module: &mut Module) -> impl Iterator<Item = &mut Instruction> {
    let pointers = global_pointers(module);
    module.functions[0].all_inst_iter_mut().filter(move |it| {
        matches!(it.class.opcode, Op::Load | Op::Store) && pointers.contains(&it.operands[0].unwrap_id_ref())
    })
}

/// One turn may write what another reads, so nothing is read-only any more, and a barrier must cover every access.
fn share_global_memory(module: &mut Module) {
    module.annotations.retain(|it| !it.operands.contains(&Decoration::NonWritable.into()));
    for operand in global_accesses(module).flat_map(|access| &mut access.operands) {
        if let Operand::MemoryAccess(flags) = operand {
            *flags |= MemoryAccess::NON_PRIVATE_POINTER;
        }
    }
}

/// Makes the kernel a function of a record's address, and returns its new id.
fn read_from_record(b: &mut Builder) -> Option<Word> {
    let (void, int, long) = (b.type_void(), b.type_int(32, 0), b.type_int(64, 0));
    let (triple, signature) = (b.type_vector(int, 3), b.type_function(void, [long]));
    let (id_pointer, id_bytes) = (b.type_pointer(None, GLOBAL, triple), b.constant_bit64(long, ID_BYTES as u64));
    let (kernel, record, inputs_address) = (b.id(), b.id(), b.id());

    // The ids of the two variables become those of pointers into the record.
    let module = b.module_mut();
    let make = |op, ty, id, operands: &[Word]| {
        Instruction::new(op, ty, Some(id), operands.iter().copied().map(Operand::IdRef).collect())
    };
    let mut prologue = vec![make(Op::IAdd, Some(long), inputs_address, &[record, id_bytes])];
    let group_id = module.annotations.iter().find(|it| it.operands.contains(&BuiltIn::WorkgroupId.into()));
    if let Some(variable) = group_id.map(|it| it.operands[0].unwrap_id_ref()) {
        prologue.push(make(Op::ConvertUToPtr, Some(id_pointer), variable, &[record]));
    }
    for global in &mut module.types_global_values {
        if global.operands.first() == Some(&StorageClass::PushConstant.into()) {
            global.operands[0] = GLOBAL.into();
            if global.class.opcode == Op::Variable {
                prologue.push(make(Op::ConvertUToPtr, global.result_type, global.result_id?, &[inputs_address]));
            }
        }
    }
    for replaced in prologue.iter().filter_map(|it| it.result_id) {
        module.types_global_values.retain(|it| it.result_id != Some(replaced));
        module.annotations.retain(|it| it.operands[0] != Operand::IdRef(replaced));
        module.entry_points[0].operands.retain(|it| *it != Operand::IdRef(replaced));
    }

    let function = &mut module.functions[0];
    let definition = function.def.as_mut()?;
    (definition.result_id, definition.operands[1]) = (Some(kernel), Operand::IdRef(signature));
    function.parameters.push(make(Op::FunctionParameter, Some(long), record, &[]));
    let first = &mut function.blocks.first_mut()?.instructions;
    let variables = first.iter().take_while(|it| it.class.opcode == Op::Variable).count();
    first.splice(variables..variables, prologue);
    for load in global_accesses(module).filter(|it| it.operands.len() == 1) {
        load.operands.extend([MemoryAccess::ALIGNED.into(), Operand::LiteralBit32(4)]);
    }
    Some(kernel)
}

fn add_entry(b: &mut Builder, entry: Word, kernel: Word, record_bytes: u64) -> Result<(), dr::Error> {
    let (void, boolean, int, long) = (b.type_void(), b.type_bool(), b.type_int(32, 0), b.type_int(64, 0));
    let (triple, signature, block) = (b.type_vector(int, 3), b.type_function(void, []), b.id());
    b.type_struct_id(Some(block), [long; 2]);
    b.decorate(block, Decoration::Block, []);
    (0..2u32).for_each(|index| b.member_decorate(block, index, Decoration::Offset, [(8 * index).into()]));
    let [inputs, group] = [(block, StorageClass::PushConstant), (triple, StorageClass::Input)].map(|(ty, class)| {
        let pointer = b.type_pointer(None, class, ty);
        b.variable(pointer, None, class, None)
    });
    b.decorate(group, Decoration::BuiltIn, [BuiltIn::WorkgroupId.into()]);
    b.module_mut().entry_points[0].operands.extend([inputs, group].map(Operand::IdRef));
    let semantics = MemorySemantics::ACQUIRE_RELEASE
        | MemorySemantics::UNIFORM_MEMORY
        | MemorySemantics::MAKE_AVAILABLE
        | MemorySemantics::MAKE_VISIBLE;
    let [zero, one, scope, semantics] =
        [0, 1, Scope::Workgroup as u32, semantics.bits()].map(|value| b.constant_bit32(int, value));
    let record_bytes = b.constant_bit64(long, record_bytes);
    let [start, header, body, between, latch, done, next] = [(); 7].map(|()| b.id());

    b.begin_function(void, Some(entry), FunctionControl::NONE, signature)?;
    b.begin_block(Some(start))?;
    let (inputs, group) = (b.load(block, None, inputs, None, [])?, b.load(triple, None, group, None, [])?);
    let [first_record, turns] = [0, 1].map(|index| b.composite_extract(long, None, inputs, [index]));
    let (turns, group) = (b.u_convert(int, None, turns?)?, b.composite_extract(int, None, group, [0])?);
    b.branch(header)?;

    b.begin_block(Some(header))?;
    let turn = b.phi(int, None, [(zero, start), (next, latch)])?;
    b.loop_merge(done, latch, LoopControl::DONT_UNROLL, [])?;
    b.branch(body)?;

    b.begin_block(Some(body))?;
    let index = b.i_add(int, None, group, turn)?;
    let index = b.u_convert(long, None, index)?;
    let offset = b.i_mul(long, None, index, record_bytes)?;
    let record = b.i_add(long, None, first_record?, offset)?;
    b.function_call(void, None, kernel, [record])?;
    b.i_add(int, Some(next), turn, one)?;
    let goes_on = b.u_less_than(boolean, None, next, turns)?;
    b.branch_conditional(goes_on, between, done, [])?;

    b.begin_block(Some(between))?;
    b.control_barrier(scope, scope, semantics)?;
    b.branch(latch)?;
    b.begin_block(Some(latch))?;
    b.branch(header)?;
    b.begin_block(Some(done))?;
    b.ret()?;
    b.end_function()
}
