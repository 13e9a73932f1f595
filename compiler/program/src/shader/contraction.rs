//! Decides how each of the program's float operations rounds, before a launch's facts can influence that.
//!
//! An optimiser that is free to fuse and reassociate does so differently in each variant of a kernel, and results
//! would change when the driver switches variants. So the freedom that the program gave is used here, once, and then
//! taken away.

use trefoil_builtins::Arithmetic;
use trefoil_llvm::{Builder, FastMath, Module, Opcode, Value};

/// `llvm.fmuladd` is settled while the built-ins are linked, since they use it too.
pub fn choose(module: Module, arithmetic: Arithmetic) {
    for function in module.functions() {
        for sum in function.instructions().filter(|it| it.fast_math().contains(FastMath::CONTRACT)) {
            if arithmetic.contracts(sum.ty()) {
                fuse(sum);
            }
        }
        for instruction in function.instructions().filter(|instruction| !instruction.fast_math().is_empty()) {
            instruction.set_fast_math(instruction.fast_math() - FastMath::REASSOCIATE - FastMath::CONTRACT);
        }
    }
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
    let result = builder.intrinsic("llvm.fma", &[sum.ty()], &operands);
    result.set_fast_math(sum.fast_math());
    sum.replace_and_erase(result);
}
