//! Lowers `to_global` and its like, and the null pointers that clang casts through it.

use trefoil_llvm::{Builder, IntPredicate, Module, Opcode, Value, ValueKind, space};

use crate::calls::calls_of;
use crate::work_item::SPACE_CASTS;

pub fn lower(module: Module) {
    for (symbol, wanted) in SPACE_CASTS {
        for call in calls_of(module, symbol) {
            let (builder, pointer) = (Builder::before(call), call.operand(0));
            let cast = builder.cast(Opcode::AddrSpaceCast, pointer, call.ty());
            call.replace_and_erase(builder.select(points_into(&builder, pointer, wanted), cast, call.ty().zero()));
        }
    }
    fold_null_casts(module);
}

fn points_into(builder: &Builder, pointer: Value, space: u32) -> Value {
    let context = builder.context();
    let actual = builder.call_named("__trefoil_space_of", context.int(32), &[pointer]);
    builder.icmp(IntPredicate::Eq, actual, context.const_u32(space))
}

/// LLVM does not know that NULL is 0 in every space.
fn fold_null_casts(module: Module) {
    let Some(block) = module.functions().find_map(Value::entry_block) else { return };
    let (builder, context) = (Builder::at_end(block), module.context());
    for named in [space::PRIVATE, space::GLOBAL, space::CONSTANT, space::LOCAL].map(|space| context.pointer(space)) {
        let generic = context.pointer(space::GENERIC);
        for (from, to) in [(generic, named), (named, generic)] {
            let cast = builder.cast(Opcode::AddrSpaceCast, from.zero(), to);
            if cast.is(ValueKind::Expression) {
                cast.replace_uses_with(to.zero());
            }
        }
    }
}
