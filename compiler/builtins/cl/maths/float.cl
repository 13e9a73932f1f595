// The maths library in single precision.

#define T float
#define PRECISION 24
#include "generic/all.h"
