// The maths library in single precision.

#define T float
#define PRECISION 24
#include "generic/all.h"

// A device that compares denormals as zeros may pick the wrong one, which is right only once it is flushed.
HELPER float flushed(float x) { return exponent_field(x) == 0 ? with_sign(0, x) : x; }
RAW float __minimum(float a, float b) { return flushed(__builtin_elementwise_minnum(a, b)); }
RAW float __maximum(float a, float b) { return flushed(__builtin_elementwise_maxnum(a, b)); }
