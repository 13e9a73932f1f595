//! Replaces the floating-point operations that a device gets wrong with calls of `cl/maths`.
//!
//! | operation | replaced where |
//! |---|---|
//! | division | the device's is approximate, unless the program allows that |
//! | `fma` | the device's rounds twice |
//! | square root, `frem`, and LLVM's other maths intrinsics | always, since the library knows what the device can do |
//! | minimum and maximum | the device compares denormals as zeros |
//! | `pow` and `pown` | the exponent is a small constant, for speed |
//! | any arithmetic or comparison of doubles | the device flushes their denormals |
//!
//! It runs on the program's functions and on the library's, but for those that `cl/maths/device.h` calls `RAW`.

use trefoil_llvm::{Builder, FastMath, FloatPredicate, Module, Opcode, Place, Type, Value};
use trefoil_protocol::{FloatTraits, OptionFlags, Target, Vendor};

/// Clang's attribute for `RAW`. A function that has been through the pass gets it too.
const RAW: &str = "no-builtin-sqrt";

/// The intrinsics that mean the built-in of the same name, and that Vulkan's instructions only approximate.
const APPROXIMATED: [&str; 18] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "log", "log10", "log2", "pow", "sin",
    "sinh", "sqrt", "tan", "tanh",
];

/// What a device's arithmetic does, and what a program's options allow.
#[derive(Clone, Copy)]
pub struct Arithmetic<'a> {
    pub target: &'a Target,
    pub flags: OptionFlags,
}

impl Arithmetic<'_> {
    /// Whether `a * b + c` is fastest as one operation.
    pub fn contracts(self, ty: Type) -> bool {
        // The exact fma of denormals is far longer than a product and a sum.
        self.is_fused(ty) && !self.emulates_denormals(ty)
    }

    fn traits(self, ty: Type) -> Option<FloatTraits> {
        match ty.scalar().float_bits()? {
            16 => self.target.fp16,
            32 => Some(self.target.fp32),
            _ => self.target.fp64,
        }
    }

    fn is_fused(self, ty: Type) -> bool {
        self.traits(ty).is_some_and(|traits| traits.fused_fma)
    }

    fn emulates_denormals(self, ty: Type) -> bool {
        ty.scalar().float_bits() == Some(64)
            && self.traits(ty).is_some_and(|traits| !traits.keeps_denormals)
            && !self.flags.intersects(OptionFlags::DENORMS_ARE_ZERO | OptionFlags::UNSAFE_MATH)
    }

    /// Of two denormal floats, the device's minimum may be either. NVIDIA's is right.
    fn misorders_denormals(self, ty: Type) -> bool {
        ty.scalar().float_bits() == Some(32)
            && !self.target.fp32.keeps_denormals
            && self.target.vendor != Vendor::Nvidia
            && !self.flags.contains(OptionFlags::UNSAFE_MATH)
    }

    fn divides_well(self, ty: Type) -> bool {
        let is_relaxed = ty.scalar().float_bits() != Some(64)
            && self.flags.contains(OptionFlags::UNSAFE_MATH)
            && !self.flags.contains(OptionFlags::CORRECTLY_ROUNDED_DIVIDE_SQRT);
        // LLVM's own division is within the bound that clang attaches to it, which for the library's is 2.5 ulp.
        // That of doubles rounds correctly only if the hardware's estimate is better than its manual promises.
        let is_llvms = self.target.isa.vulkan().is_none()
            && ty.scalar().float_bits() != Some(64)
            && !self.flags.intersects(OptionFlags::UNSAFE_MATH | OptionFlags::CORRECTLY_ROUNDED_DIVIDE_SQRT);
        is_relaxed || is_llvms || (self.target.vendor == Vendor::Lavapipe && !self.emulates_denormals(ty))
    }

    /// Vulkan's bound on a division of floats is OpenCL's, but for the smallest and largest divisors.
    fn divides_well_by(self, divisor: Value) -> bool {
        divisor.ty().scalar().float_bits() == Some(32)
            && !self.flags.contains(OptionFlags::CORRECTLY_ROUNDED_DIVIDE_SQRT)
            && uniform_constant(divisor).is_some_and(|value| (1e-30..1e30).contains(&value.abs()))
    }

    /// Treats the functions that are new since the last call. The module may then need more of the library.
    pub(crate) fn replace(self, module: Module) {
        for function in module.functions().filter(|it| it.intrinsic_name().as_deref() == Some("llvm.fmuladd")) {
            function.calls().into_iter().for_each(|call| self.settle(call));
        }
        for function in module.functions().filter(|&it| !it.is_declaration() && !is_raw(it)) {
            function.add_attribute(Place::Function, module.context().string_attribute(RAW, ""));
            for instruction in function.instructions().collect::<Vec<_>>() {
                self.replace_operation(instruction);
            }
        }
    }

    /// Chooses here whether to fuse, so that every variant of a kernel rounds alike.
    fn settle(self, call: Value) {
        let builder = Builder::before(call);
        let (ty, [a, b, c]) = (call.ty(), [0, 1, 2].map(|index| call.operand(index)));
        if self.emulates_denormals(ty) && !is_raw(call.function()) {
            return call.replace_and_erase(call_on_lanes(call, "__multiply_add", &[a, b, c]));
        }
        let result = if self.is_fused(ty) {
            builder.intrinsic("llvm.fma", &[ty], &[a, b, c])
        } else {
            builder.binary(Opcode::FAdd, builder.binary(Opcode::FMul, a, b), c)
        };
        result.set_fast_math(call.fast_math() - FastMath::CONTRACT - FastMath::REASSOCIATE);
        call.replace_and_erase(result);
    }

    fn replace_operation(self, operation: Value) {
        let ty = operation.ty();
        let operands = || [0, 1].map(|index| operation.operand(index));
        let call = |name, args: &[Value]| operation.replace_and_erase(call_on_lanes(operation, name, args));
        match operation.opcode() {
            Some(Opcode::FAdd) if self.emulates_denormals(ty) => call("__add", &operands()),
            Some(Opcode::FSub) if self.emulates_denormals(ty) => {
                let [a, b] = operands();
                call("__add", &[a, Builder::before(operation).fneg(b)]);
            }
            Some(Opcode::FMul) if self.emulates_denormals(ty) => call("__multiply", &operands()),
            Some(Opcode::FDiv) if !self.divides_well(ty) => match exact_reciprocal(operation.operand(1)) {
                Some(factor) => {
                    let product = Builder::before(operation).binary(Opcode::FMul, operation.operand(0), factor);
                    operation.replace_and_erase(product);
                    self.replace_operation(product);
                }
                None if self.divides_well_by(operation.operand(1)) => {}
                None => call("__divide", &operands()),
            },
            Some(Opcode::FRem) => call("fmod", &operands()),
            Some(Opcode::FCmp) if self.emulates_denormals(operation.operand(0).ty()) => compare_denormals(operation),
            Some(Opcode::Call) => {
                let Some(callee) = operation.callee().filter(|_| ty.scalar().float_bits().is_some()) else { return };
                if let Some(name) = callee.intrinsic_name().and_then(|name| self.intrinsic_replacement(&name, ty)) {
                    call(name, &operation.args());
                } else if let Some(exponent) = small_power(operation, &callee.name()) {
                    self.multiply_out(operation, exponent);
                }
            }
            _ => {}
        }
    }

    fn multiply_out(self, power: Value, exponent: u32) {
        let (builder, base) = (Builder::before(power), power.operand(0));
        let mut products = vec![base];
        for factors in 1..exponent as usize {
            products.push(builder.binary(Opcode::FMul, products[factors - 1], base));
        }
        power.replace_and_erase(products[exponent as usize - 1]);
        products[1..].iter().for_each(|&product| self.replace_operation(product));
    }

    fn intrinsic_replacement(self, intrinsic: &str, ty: Type) -> Option<&'static str> {
        let flushes = self.emulates_denormals(ty);
        Some(match intrinsic.strip_prefix("llvm.")? {
            "fma" if !self.contracts(ty) => "__fma",
            "ceil" if flushes => "__ceil",
            "floor" if flushes => "__floor",
            "ldexp" if flushes => "ldexp",
            "maxnum" | "maximumnum" if flushes || self.misorders_denormals(ty) => "__maximum",
            "minnum" | "minimumnum" if flushes || self.misorders_denormals(ty) => "__minimum",
            other => APPROXIMATED.into_iter().find(|&name| name == other)?,
        })
    }
}

fn is_raw(function: Value) -> bool {
    function.attribute(Place::Function, RAW).is_some()
}

/// The constant exponent of a `pow` or `pown`, if so few products are within the bound of every type.
fn small_power(call: Value, symbol: &str) -> Option<u32> {
    if !symbol.starts_with("_Z3pow") && !symbol.starts_with("_Z4pown") || call.args().len() != 2 {
        return None;
    }
    let exponent = uniform_constant(call.operand(1))?;
    (1..=4).find(|&whole| f64::from(whole) == exponent)
}

/// The number that a constant has in all its lanes.
fn uniform_constant(value: Value) -> Option<f64> {
    let number = |lane: Value| lane.as_f64().or_else(|| Some(lane.as_i64()? as f64));
    if !value.ty().is_vector() {
        return number(value);
    }
    let first = value.element(0)?;
    (1..value.ty().lanes()).all(|lane| value.element(lane) == Some(first)).then(|| number(first))?
}

/// The reciprocal of a power of two that is normal in every format.
fn exact_reciprocal(divisor: Value) -> Option<Value> {
    let value = uniform_constant(divisor)?;
    let is_power = (-14..=14).any(|exponent| value.abs() == 2f64.powi(exponent));
    is_power.then(|| divisor.ty().const_float(value.recip()))
}

fn compare_denormals(comparison: Value) {
    let [a, b] = [0, 1].map(|index| comparison.operand(index));
    let is_normal = |value: Value| value.as_f64().is_some_and(f64::is_normal);
    if !is_normal(a)
        && !is_normal(b)
        && !matches!(comparison.float_predicate(), FloatPredicate::Ord | FloatPredicate::Uno)
    {
        comparison.set_operand(0, call_on_lanes(comparison, "__comparable", &[a, b]));
        comparison.set_operand(1, call_on_lanes(comparison, "__comparable", &[b, a]));
    }
}

/// Calls the library's scalar overload on each lane. The result has the first argument's type.
fn call_on_lanes(place: Value, name: &str, args: &[Value]) -> Value {
    let code = |arg: &Value| match arg.ty().scalar().float_bits() {
        Some(16) => "Dh",
        Some(32) => "f",
        Some(_) => "d",
        None => "i",
    };
    let symbol = format!("_Z{}{name}{}", name.len(), args.iter().map(code).collect::<String>());
    let (builder, ty) = (Builder::before(place), args[0].ty());
    let call = |lane| {
        let args: Vec<_> = args.iter().map(|&arg| builder.lane(arg, lane)).collect();
        builder.call_named(&symbol, ty.scalar(), &args)
    };
    if ty.is_vector() { builder.vector(&(0..ty.lanes()).map(call).collect::<Vec<_>>()) } else { call(0) }
}
