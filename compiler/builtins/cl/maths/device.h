// What this folder's functions know of the device, and how they reach its instructions.
#pragma once

#include "../vulkan/maths.h"

// In any other function, src/arithmetic.rs replaces the operations that the device gets wrong. In a RAW one, each
// operator and LLVM intrinsic stays the device's own: it may flush denormals, and division is approximate.
// The attribute is only a mark that survives into the IR.
#define RAW BUILTIN __attribute__((no_builtin("sqrt")))

// Only these conditions stay branches. src/flatten.rs turns the others into selects.
#define RARELY(CONDITION) __builtin_expect((CONDITION), 0)
#define USUALLY(CONDITION) __builtin_expect((CONDITION), 1)

// Division and square root are IEEE 754's, at every width. src/arithmetic.rs has the same fact.
HELPER bool divides_exactly(void) { return __fact_lavapipe(); }

// The program can see single-precision denormals. Where it cannot, each operation may flush them or not.
HELPER bool float_denormals(void) { return __fact_keeps_denormals32() && !__fact_denorms_are_zero(); }

// In single precision, exp2 and sqrt are within 2 ulp over their whole range, and right on zeros, infinities and NaNs.
HELPER bool has_accurate_units(void) { return __fact_nvidia() && !float_denormals(); }

HELPER float device_exp2(float x) { return __builtin_elementwise_exp2(x); }
HELPER float device_log2(float x) { return __builtin_elementwise_log2(x); }

// 1 / x to 21 bits, for a positive x of moderate size. NVIDIA's division wraps its reciprocal in four instructions.
HELPER float guess_reciprocal(float x) {
    float root = device_rsqrt(x);
    return __fact_nvidia() ? root * root : 1 / x;
}
