//! Makes an integer division by zero harmless.
//!
//! In OpenCL its result is unspecified and nothing else happens. To LLVM it is undefined behaviour, so code that comes
//! to know the divisor would lose a vector's other lanes, and whatever follows a branch on the result.

use trefoil_llvm::{Builder, IntPredicate, Module, Opcode, Value};

pub fn avoid_zero(module: Module) {
    use Opcode::*;
    let divides = |it: &Value| matches!(it.opcode(), Some(UDiv | SDiv | URem | SRem));
    for division in module.functions().flat_map(Value::instructions).filter(divides) {
        let (builder, divisor) = (Builder::before(division), division.operand(1));
        let is_zero = builder.icmp(IntPredicate::Eq, divisor, divisor.ty().zero());
        division.set_operand(1, builder.select(is_zero, divisor.ty().const_int(1), divisor));
    }
}
