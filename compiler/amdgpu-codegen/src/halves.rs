//! Keeps a conversion from `float` to `half` an instruction of its own.
//!
//! LLVM 22 would merge it with a product into `v_fma_mixlo_f16` with an addend of +0, which loses the sign of -0.

use trefoil_llvm::{Builder, Opcode, Value};

pub fn convert_apart(function: Value) {
    let is_from_float = |it: &Value| it.is_op(Opcode::FPTrunc) && it.operand(0).ty().scalar().float_bits() == Some(32);
    for conversion in function.instructions().filter(is_from_float) {
        let (builder, source, ty) = (Builder::before(conversion), conversion.operand(0), conversion.ty());
        let (types, mode) = ([ty.scalar(), source.ty().scalar()], ty.context().metadata_string("round.tonearest"));
        let convert = |lane| builder.intrinsic("llvm.fptrunc.round", &types, &[builder.lane(source, lane), mode]);
        let lanes: Vec<_> = (0..ty.lanes()).map(convert).collect();
        conversion.replace_and_erase(if ty.is_vector() { builder.vector(&lanes) } else { lanes[0] });
    }
}
