//! LLVM's intrinsics. `sqrt`, `fma` and the transcendental ones are the hardware's, with its accuracy.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};
use trefoil_llvm::{self as llvm, IntPredicate};

use super::values::{lanewise, scalar_type};
use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::arithmetic::IntOp;
use crate::ir::{Builder, Ty, Value};

/// They only inform the optimiser, or stop a program that has gone wrong.
const IGNORED: [&str; 9] = [
    "assume",
    "lifetime",
    "dbg",
    "experimental.noalias",
    "donothing",
    "sideeffect",
    "prefetch",
    "trap",
    "invariant.end",
];

/// The operation of a name such as `sadd`, and whether it is signed.
fn signed_op(name: &str) -> Option<(IntOp, bool)> {
    let (sign, op) = name.split_at_checked(1)?;
    let op = match op {
        "add" => IntOp::Add,
        "sub" => IntOp::Sub,
        "mul" => IntOp::Mul,
        "shl" => IntOp::Shl,
        _ => return None,
    };
    Some((op, sign == "s"))
}

impl Emitter<'_> {
    pub(super) fn intrinsic(&self, call: llvm::Value, name: &str) -> Result<Scalars> {
        let b = self.b;
        if IGNORED.iter().any(|prefix| name.starts_with(prefix)) {
            return Ok(Vec::new());
        }
        if ["memcpy", "memmove", "memset"].iter().any(|prefix| name.starts_with(prefix)) {
            return self.memory_intrinsic(call, name).map(|()| Vec::new());
        }
        let args = self.arguments(call)?;
        let pairs = |op: &dyn Fn(&[Value]) -> (Value, Value)| {
            let (first, second): (Scalars, Scalars) = lanewise(&args, op).into_iter().unzip();
            Some([first, second].concat())
        };
        let results = if let Some((op, is_signed)) = name.strip_suffix(".with.overflow").and_then(signed_op) {
            pairs(&|x| b.overflowing(op, is_signed, x[0], x[1]))
        } else if name == "frexp" {
            let exponent_type = scalar_type(call.ty().fields()[1])?;
            pairs(&|x| {
                let (fraction, exponent) = b.frexp(x[0]);
                (fraction, b.sign_resize(exponent, exponent_type))
            })
        } else if let Some(op) = name.strip_prefix("vector.reduce.") {
            let lanes = args.concat();
            lanes[1..].iter().try_fold(lanes[0], |sum, &lane| self.reduction(call, op, sum, lane)).map(|sum| vec![sum])
        } else if call.ty().is_void() || args.is_empty() {
            None
        } else {
            let to = scalar_type(call.ty())?;
            lanewise(&args, |x| self.integer_intrinsic(name, x, to).or_else(|| self.float_intrinsic(call, name, x, to)))
                .into_iter()
                .collect()
        };
        results.map_or_else(|| unsupported(format_args!("the intrinsic llvm.{name}")), Ok)
    }

    fn reduction(&self, call: llvm::Value, op: &str, x: Value, y: Value) -> Option<Value> {
        let b = self.b;
        Some(match op {
            "add" => b.add(x, y),
            "mul" => b.mul(x, y),
            "and" => b.and(x, y),
            "or" => b.or(x, y),
            "xor" => b.xor(x, y),
            "fadd" => b.exact_op(Op::FAdd, x, y),
            "fmul" => b.exact_op(Op::FMul, x, y),
            "fmin" | "fmax" => return self.float_intrinsic(call, &format!("{}num", &op[1..]), &[x, y], x.ty),
            "fminimum" | "fmaximum" => return self.float_intrinsic(call, &op[1..], &[x, y], x.ty),
            _ => return self.integer_intrinsic(op, &[x, y], x.ty),
        })
    }

    fn integer_intrinsic(&self, name: &str, x: &[Value], to: Ty) -> Option<Value> {
        let b = self.b;
        let order = |predicate| {
            b.sub(b.resize(b.compare(predicate, x[1], x[0]), to), b.resize(b.compare(predicate, x[0], x[1]), to))
        };
        Some(match name {
            "expect" | "expect.with.probability" | "arithmetic.fence" | "annotation" => x[0],
            "is.constant" => b.constant(to, 0),
            "ptrmask" => b.and(x[0], b.resize(x[1], to)),
            "abs" => b.abs(x[0]),
            "smin" => b.extreme(IntPredicate::Slt, x[0], x[1]),
            "smax" => b.extreme(IntPredicate::Sgt, x[0], x[1]),
            "umin" => b.extreme(IntPredicate::Ult, x[0], x[1]),
            "umax" => b.extreme(IntPredicate::Ugt, x[0], x[1]),
            "scmp" => order(IntPredicate::Slt),
            "ucmp" => order(IntPredicate::Ult),
            "ctpop" => b.count_ones(x[0]),
            "ctlz" => b.leading_zeros(x[0]),
            "cttz" => b.trailing_zeros(x[0]),
            "bitreverse" => b.reverse_bits(x[0]),
            "bswap" => b.swap_bytes(x[0]),
            "fshl" | "fshr" => {
                let direction = if name == "fshl" { IntOp::Shl } else { IntOp::LShr };
                let shift = if self.memory.tuning.shifts_word_pairs {
                    Builder::funnel_shift_by_words
                } else {
                    Builder::funnel_shift
                };
                shift(b, direction, x[0], x[1], x[2])
            }
            _ => {
                let (op, is_signed) = signed_op(name.strip_suffix(".sat")?)?;
                b.saturating(op, is_signed, x[0], x[1])
            }
        })
    }

    fn float_intrinsic(&self, call: llvm::Value, name: &str, x: &[Value], to: Ty) -> Option<Value> {
        let b = self.b;
        let hardware = |op| self.rounded(call, b.glsl(op, x));
        Some(match name {
            "fabs" => hardware(Glsl::FAbs),
            "floor" => hardware(Glsl::Floor),
            "ceil" => hardware(Glsl::Ceil),
            "trunc" => hardware(Glsl::Trunc),
            "rint" | "nearbyint" | "roundeven" => hardware(Glsl::RoundEven),
            "minnum" | "minimumnum" => hardware(Glsl::NMin),
            "maxnum" | "maximumnum" => hardware(Glsl::NMax),
            "fma" => hardware(Glsl::Fma),
            "sqrt" => hardware(Glsl::Sqrt),
            "exp" => hardware(Glsl::Exp),
            "exp2" => hardware(Glsl::Exp2),
            "log" => hardware(Glsl::Log),
            "log2" => hardware(Glsl::Log2),
            "sin" => hardware(Glsl::Sin),
            "cos" => hardware(Glsl::Cos),
            "tan" => hardware(Glsl::Tan),
            "pow" => hardware(Glsl::Pow),
            "exp10" => b.glsl(Glsl::Exp2, &[b.scaled(x[0], std::f32::consts::LOG2_10)]),
            "log10" => b.scaled(hardware(Glsl::Log2), std::f32::consts::LOG10_2),
            "fmuladd" => self.multiply_add(call, x),
            "canonicalize" => b.exact_op(Op::FMul, x[0], b.power_of_two(to, 0)),
            "copysign" => b.copy_sign(x[0], x[1]),
            "round" => b.round(x[0]),
            "minimum" => b.float_extreme(Glsl::NMin, x[0], x[1]),
            "maximum" => b.float_extreme(Glsl::NMax, x[0], x[1]),
            "ldexp" => b.ldexp(x[0], x[1]),
            "is.fpclass" => b.is_in_classes(x[0], b.as_constant(x[1])?),
            "fptosi.sat" => b.float_to_int_saturating(true, x[0], to),
            "fptoui.sat" => b.float_to_int_saturating(false, x[0], to),
            _ => return None,
        })
    }
}
