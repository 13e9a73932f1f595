// Reading a colour. Each routine takes a shape, a kind and, nearly always, traits and a sampler that become constants.
#pragma once

#include "image.h"

// Without a sampler; SAMPLED says that the image is read_only.
OVERLOAD uint4 __read_texel(Image image, int shape, int kind, int3 at, bool sampled);
OVERLOAD uint4 __read_sampled(Image image, int shape, int kind, int3 at, uint sampler);
OVERLOAD uint4 __read_sampled(Image image, int shape, int kind, float3 at, uint sampler);
