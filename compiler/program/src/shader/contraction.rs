//! Decides how each of the program's float operations rounds, before a launch's facts can influence that.
//!
//! An optimiser that is free to fuse and reassociate does so differently in each variant of a kernel, and results
//! would change when the driver switches variants. So the freedom that the program gave is used here, once, and then
//! taken away.

use trefoil_llvm::{Builder, FastMath, Module, Opcode, Type, Value};
use trefoil_protocol::Target;

pub fn choose(module: Module, target: &Target) {
    let fuses = |ty: Type| match ty.scalar().float_bits() {
        Some(16) => target.fp16.is_some_and(|traits| traits.fused_fma),
        Some(64) => target.fp64.is_some_and(|traits| traits.fused_fma),
        _ => target.fp32.fused_fma,
    };
    for function in module.functions() {
        if function.intrinsic_name().as_deref() == Some("llvm.fmuladd") {
            function.calls().into_iter().for_each(|call| settle(call, fuses(call.ty())));
        }
    }
    for function in module.functions() {
        for sum in function.instructions().filter(|it| it.fast_math().contains(FastMath::CONTRACT)) {
            if fuses(sum.ty()) {
                fuse(sum);
            }
        }
        for instruction in function.instructions().filter(|instruction| !instruction.fast_math().is_empty()) {
            instruction.set_fast_math(instruction.fast_math() - FastMath::REASSOCIATE - FastMath::CONTRACT);
        }
    }
}

fn fma(builder: &Builder, operands: [Value; 3]) -> Value {
    builder.intrinsic("llvm.fma", &[operands[0].ty()], &operands)
}

fn settle(call: Value, fused: bool) {
    let builder = Builder::before(call);
    let [a, b, c] = [0, 1, 2].map(|index| call.operand(index));
    let result = match fused {
        true => fma(&builder, [a, b, c]),
        false => builder.binary(Opcode::FAdd, builder.binary(Opcode::FMul, a, b), c),
    };
    result.set_fast_math(call.fast_math());
    call.replace_and_erase(result);
}

/// Fuses a sum or a difference with a product of another statement.
fn fuse(sum: Value) {
    let subtracts = sum.is_op(Opcode::FSub);
    let is_product = |value: Value| value.is_op(Opcode::FMul) && value.fast_math().contains(FastMath::CONTRACT);
    if !subtracts && !sum.is_op(Opcode::FAdd) {
        return;
    }
    let Some(side) = (0..2).find(|&side| is_product(sum.operand(side)) && sum.operand(side).has_one_use()) else {
        return;
    };
    let builder = Builder::before(sum);
    let product = sum.operand(side);
    let mut operands = [product.operand(0), product.operand(1), sum.operand(1 - side)];
    if subtracts {
        let negated = if side == 0 { 2 } else { 0 };
        operands[negated] = builder.fneg(operands[negated]);
    }
    let result = fma(&builder, operands);
    result.set_fast_math(sum.fast_math());
    sum.replace_and_erase(result);
}
