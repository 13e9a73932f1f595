//! The values of the facts that `cl/facts.h` declares.

use trefoil_protocol::{FloatTraits, Isa, OptionFlags, Target, Vendor};

/// `None` if the symbol is no fact.
pub fn value(symbol: &str, target: &Target, flags: OptionFlags) -> Option<u64> {
    let fused = |traits: Option<FloatTraits>| traits.is_some_and(|traits| traits.fused_fma);
    let keeps = |traits: Option<FloatTraits>| traits.is_some_and(|traits| traits.keeps_denormals);
    let holds = match symbol.strip_prefix("__fact_")? {
        "vulkan" => matches!(target.isa, Isa::Vulkan(_)),
        "nvidia" => target.vendor == Vendor::Nvidia,
        "amd" => target.vendor == Vendor::Amd,
        "intel" => target.vendor == Vendor::Intel,
        "lavapipe" => target.vendor == Vendor::Lavapipe,
        "sub_group_size" => return Some(target.sub_group_size.into()),

        "fp16" => target.fp16.is_some(),
        "fp64" => target.fp64.is_some(),
        "int64_atomics" => target.int64_atomics,
        "dot_product" => target.dot_product,
        "atomic_add32" => target.float_atomic_add[0],
        "atomic_add64" => target.float_atomic_add[1],
        "fused_fma16" => fused(target.fp16),
        "fused_fma32" => target.fp32.fused_fma,
        "fused_fma64" => fused(target.fp64),
        "keeps_denormals16" => keeps(target.fp16),
        "keeps_denormals32" => target.fp32.keeps_denormals,
        "keeps_denormals64" => keeps(target.fp64),

        "denorms_are_zero" => flags.contains(OptionFlags::DENORMS_ARE_ZERO),
        "correctly_rounded_divide_sqrt" => flags.contains(OptionFlags::CORRECTLY_ROUNDED_DIVIDE_SQRT),
        "mad_enable" => flags.contains(OptionFlags::MAD_ENABLE),
        "no_signed_zeros" => flags.contains(OptionFlags::NO_SIGNED_ZEROS),
        "unsafe_math" => flags.contains(OptionFlags::UNSAFE_MATH),
        "finite_math_only" => flags.contains(OptionFlags::FINITE_MATH_ONLY),
        "fast_relaxed_math" => flags.contains(OptionFlags::FAST_RELAXED_MATH),
        "uniform_groups" => flags.contains(OptionFlags::UNIFORM_WORK_GROUP_SIZE),
        "debug" => flags.contains(OptionFlags::DEBUG),
        _ => return None,
    };
    Some(holds.into())
}
