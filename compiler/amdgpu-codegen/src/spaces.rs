//! Moves a function from SPIR's address spaces to AMDGPU's, after [`crate::layout`].
//!
//! There, local and private pointers have 32 bits, 0 is an address like any other, and NULL is all ones. The program
//! sees none of this: as an integer NULL is 0, and any other such pointer is its address plus [`BIAS`].

use trefoil_llvm::{Builder, IntPredicate, Opcode, Place, Type, TypeKind, Value, space};

use crate::layout::stored;

const FLAT: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const LOCAL: u32 = 3;
pub const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;

/// More than any variable's alignment.
const BIAS: u64 = 1 << 30;

/// Calls that the program has no use for on a GPU, or that stop one that has gone wrong.
const DROPPED: [&str; 6] = ["assume", "lifetime", "prefetch", "trap", "debugtrap", "invariant"];

fn converted(ty: Type, is_spilled: bool) -> Type {
    let Some(space) = ty.scalar().address_space() else { return stored(ty) };
    ty.with_scalar(ty.context().pointer(match space {
        space::PRIVATE if is_spilled => GLOBAL,
        space::PRIVATE => PRIVATE,
        space::GLOBAL => GLOBAL,
        space::CONSTANT => CONSTANT,
        space::LOCAL => LOCAL,
        _ => FLAT,
    }))
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty.scalar().address_space(), Some(LOCAL | PRIVATE))
}

fn word(ty: Type) -> Type {
    ty.with_scalar(ty.context().int(32))
}

/// The calls of primitives are left with other types than their callees have.
pub fn convert(function: Value, is_spilled: bool) {
    let instructions = || function.instructions().collect::<Vec<_>>();
    for call in instructions().into_iter().filter(|it| it.is_op(Opcode::Call)) {
        let name = call.callee().and_then(Value::intrinsic_name).unwrap_or_default();
        if name.split('.').nth(1).is_some_and(|name| DROPPED.contains(&name)) {
            call.erase();
        } else if call.ty().kind() == TypeKind::Target {
            // Nothing reads an image or a sampler.
            call.replace_and_erase(call.ty().zero());
        }
    }
    for instruction in instructions() {
        instruction.mutate_type(converted(instruction.ty(), is_spilled));
        for (operand, index) in instruction.operands().zip(0..) {
            let ty = || converted(operand.ty(), is_spilled);
            if operand.is_undef() && ty() != operand.ty() {
                instruction.set_operand(index, ty().undef());
            } else if operand.is_zero() && is_narrow(ty()) {
                let null = Builder::before(instruction).cast(Opcode::IntToPtr, word(ty()).all_ones(), ty());
                instruction.set_operand(index, null);
            } else if operand.is_zero() {
                instruction.set_operand(index, ty().zero());
            }
        }
    }
    for instruction in instructions() {
        if let Some(replacement) = adapted(&Builder::before(instruction), instruction) {
            instruction.replace_and_erase(replacement);
        }
    }
}

fn adapted(builder: &Builder, instruction: Value) -> Option<Value> {
    use IntPredicate::*;
    let (ty, first) = (instruction.ty(), instruction.operands().next()?);
    match instruction.opcode()? {
        Opcode::AddrSpaceCast if first.ty() == ty => Some(first),
        Opcode::PtrToInt | Opcode::PtrToAddr if is_narrow(first.ty()) => {
            let word = word(ty);
            let address = builder.cast(Opcode::PtrToInt, first, word);
            let is_null = builder.icmp(Eq, address, word.all_ones());
            let integer = builder.select(is_null, word.zero(), builder.add(address, word.const_int(BIAS)));
            Some(builder.resize(integer, ty, false))
        }
        Opcode::IntToPtr if is_narrow(ty) => {
            let word = word(ty);
            let integer = builder.resize(first, word, false);
            let is_null = builder.icmp(Eq, integer, word.zero());
            let address = builder.select(is_null, word.all_ones(), builder.sub(integer, word.const_int(BIAS)));
            Some(builder.cast(Opcode::IntToPtr, address, ty))
        }
        // A loop that walks down an array at address 0 ends with its pointer below that.
        Opcode::ICmp if is_narrow(first.ty()) => {
            let pairs = [(Ult, Slt), (Ule, Sle), (Ugt, Sgt), (Uge, Sge)];
            let (_, signed) = pairs.into_iter().find(|&(unsigned, _)| unsigned == instruction.int_predicate())?;
            let [left, right] = [first, instruction.operand(1)].map(|it| builder.cast(Opcode::PtrToInt, it, word(ty)));
            Some(builder.icmp(signed, left, right))
        }
        Opcode::Call => {
            let name = instruction.callee()?.intrinsic_name().filter(|name| name.starts_with("llvm.mem"))?;
            let args = instruction.args();
            let pointers = if name.starts_with("llvm.memset") { 1 } else { 2 };
            let overloads: Vec<_> = args[..pointers].iter().chain([&args[2]]).map(|arg| arg.ty()).collect();
            let call = builder.intrinsic(&name, &overloads, &args);
            for place in [0, 1].map(Place::Param) {
                instruction.attribute(place, "align").into_iter().for_each(|align| call.add_attribute(place, align));
            }
            Some(call)
        }
        _ => None,
    }
}
