// Facts of the target and of the build options. Each call becomes a constant while the library is linked, and what
// only a dead branch calls is never linked. src/facts.rs gives the values.
#pragma once

PURE bool __fact_vulkan(void);
PURE bool __fact_nvidia(void);
PURE bool __fact_amd(void);
PURE bool __fact_intel(void);
PURE bool __fact_lavapipe(void);
PURE uint __fact_sub_group_size(void);

PURE bool __fact_fp16(void);
PURE bool __fact_fp64(void);
PURE bool __fact_int64_atomics(void);
PURE bool __fact_dot_product(void);
PURE bool __fact_atomic_add32(void);
PURE bool __fact_atomic_add64(void);
PURE bool __fact_fused_fma16(void);
PURE bool __fact_fused_fma32(void);
PURE bool __fact_fused_fma64(void);
PURE bool __fact_keeps_denormals16(void);
PURE bool __fact_keeps_denormals32(void);
PURE bool __fact_keeps_denormals64(void);

PURE bool __fact_denorms_are_zero(void);
PURE bool __fact_correctly_rounded_divide_sqrt(void);
PURE bool __fact_mad_enable(void);
PURE bool __fact_no_signed_zeros(void);
PURE bool __fact_unsafe_math(void);
PURE bool __fact_finite_math_only(void);
PURE bool __fact_fast_relaxed_math(void);
PURE bool __fact_uniform_groups(void);
PURE bool __fact_debug(void);
