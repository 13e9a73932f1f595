// The maths library in double precision.

#define T double
#define PRECISION 53
#include "generic/all.h"
#include "generic/denormals.h"
