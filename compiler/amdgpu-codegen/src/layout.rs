//! Makes memory independent of the size of pointers.
//!
//! The source was compiled with 64-bit pointers, and may have seen their size and their place in a structure. So in
//! memory and in aggregates a pointer becomes a 64-bit integer, and only a value on its own remains a pointer.

use rustc_hash::FxHashMap;
use trefoil_llvm::{Builder, GepFlags, Linkage, Opcode, Type, TypeKind, Value, ValueKind, space};

/// The type with the same layout that holds no pointer. An event or a sampler takes a pointer's room.
pub fn stored(ty: Type) -> Type {
    match ty.kind() {
        TypeKind::Pointer(_) | TypeKind::Target => ty.context().int(64),
        TypeKind::Vector(element, lanes) => stored(element).vector(lanes),
        TypeKind::Array(element, length) => stored(element).array(length),
        TypeKind::Struct => {
            let fields: Vec<_> = ty.fields().into_iter().map(stored).collect();
            if fields == ty.fields() { ty } else { ty.context().structure(&fields, ty.is_packed()) }
        }
        _ => ty,
    }
}

/// Afterwards no constant operand holds an address, but for the variables themselves. The types of aggregates and of
/// opaque values are left for [`crate::spaces`] to change.
pub fn fix(function: Value) {
    let module = function.module();
    for old in module.globals().filter(|it| it.ty().address_space() == Some(space::LOCAL)).collect::<Vec<_>>() {
        let new = module.add_global(&old.name(), stored(old.value_type()), space::LOCAL);
        new.set_initializer(new.value_type().poison());
        new.set_linkage(Linkage::Internal);
        new.set_alignment(old.alignment());
        old.replace_and_erase(new);
    }
    expand_constants(function);
    function.instructions().collect::<Vec<_>>().into_iter().for_each(fix_instruction);
}

fn is_pointer(value: Value) -> bool {
    value.ty().scalar().address_space().is_some()
}

fn fix_instruction(instruction: Value) {
    use Opcode::*;
    let (builder, ty) = (Builder::before(instruction), instruction.ty());
    let as_integer = |pointer: Value| builder.cast(PtrToInt, pointer, stored(pointer.ty()));
    match instruction.opcode() {
        Some(Alloca) => {
            instruction.replace_and_erase(builder.alloca(stored(instruction.allocated_type()), instruction.alignment()))
        }
        Some(GetElementPtr) if stored(instruction.gep_source_type()) != instruction.gep_source_type() => {
            let (source, operands) = (stored(instruction.gep_source_type()), Vec::from_iter(instruction.operands()));
            instruction.replace_and_erase(builder.gep(source, operands[0], &operands[1..], instruction.gep_flags()));
        }
        Some(Call) if instruction.callee().and_then(Value::intrinsic_name).as_deref() == Some("llvm.ptrmask") => {
            let masked = builder.and(as_integer(instruction.operand(0)), instruction.operand(1));
            instruction.replace_and_erase(builder.cast(IntToPtr, masked, ty));
        }
        Some(Load | Store | AtomicRMW | AtomicCmpXchg | InsertValue | ExtractValue) => {
            for (operand, index) in instruction.operands().zip(0..) {
                if is_pointer(operand) && instruction.address_operand() != Some(index) {
                    instruction.set_operand(index, as_integer(operand));
                }
            }
            if is_pointer(instruction) {
                let integer = builder.copy(instruction);
                integer.mutate_type(stored(ty));
                for promise in ["nonnull", "align", "dereferenceable", "dereferenceable_or_null"] {
                    integer.set_metadata(promise, None);
                }
                instruction.replace_and_erase(builder.cast(IntToPtr, integer, ty));
            }
        }
        _ => {}
    }
}

/// Computes constant addresses with instructions, at the function's start.
fn expand_constants(function: Value) {
    let instructions: Vec<_> = function.instructions().collect();
    let (builder, mut known) = (Builder::before(instructions[0]), FxHashMap::default());
    for instruction in instructions {
        for (operand, index) in instruction.operands().zip(0..).filter(|(operand, _)| operand.is_constant()) {
            instruction.set_operand(index, *known.entry(operand).or_insert_with(|| expand(&builder, operand)));
        }
    }
}

/// A `freeze` keeps the builder from folding the result into a constant again.
fn expand(builder: &Builder, constant: Value) -> Value {
    let ty = constant.ty();
    let parts = || constant.operands().map(|part| expand(builder, part)).collect::<Vec<_>>();
    match (constant.kind(), constant.opcode()) {
        (Some(ValueKind::Global), _) => builder.freeze(constant),
        (_, Some(opcode)) => {
            let parts = parts();
            let first = builder.freeze(parts[0]);
            match (opcode, &parts[1..]) {
                (Opcode::GetElementPtr, indices) => {
                    builder.gep(constant.gep_source_type(), first, indices, GepFlags::empty())
                }
                (_, &[second]) => builder.binary(opcode, first, second),
                _ => builder.cast(opcode, first, ty),
            }
        }
        (Some(ValueKind::Array | ValueKind::Struct | ValueKind::Vector), _) => {
            let parts = parts();
            if stored(ty) == ty && parts.iter().all(|part| part.is_constant()) {
                return constant;
            }
            let insert = |whole, (part, index)| match ty.is_vector() {
                true => builder.insert_element(whole, part, builder.context().const_u32(index)),
                false => builder.insert_value(whole, part, index),
            };
            parts.into_iter().zip(0..).fold(builder.freeze(ty.poison()), insert)
        }
        _ => constant,
    }
}
