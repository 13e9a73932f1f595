// The functions of float and double. Later files use the helpers of earlier ones.

#include "../real.h"

#include "arithmetic.h"
#include "parts.h"
#include "exponent.h"
#include "remainder.h"
#include "exponential.h"
#include "logarithm.h"
#include "power.h"
#include "trigonometric.h"
#include "inverse_trigonometric.h"
#include "special.h"
#include "geometric.h"
#include "forms.h"
