// The image instructions. SHAPE and KIND are constants by the time that code is generated, and `nomerge` keeps them so.
// A texel travels as its bits.
#pragma once

#define IMAGE_PRIMITIVE __attribute__((nomerge))

// Of a read_only image.
IMAGE_PRIMITIVE PURE uint4 __trefoil_image_fetch(int shape, int kind, uint slot, int3 at);
IMAGE_PRIMITIVE PURE uint4 __trefoil_image_sample(int shape, int kind, uint slot, float3 at, uint sampler);
// Of an image that the kernel may write.
IMAGE_PRIMITIVE uint4 __trefoil_image_read(int shape, int kind, uint slot, int3 at);
IMAGE_PRIMITIVE void __trefoil_image_write(int shape, int kind, uint slot, int3 at, uint4 texel);

// An index into the protocol's SAMPLERS.
HELPER uint hardware_sampler(uint addressing, bool normalized) {
    uint mode = addressing == CLK_ADDRESS_NONE ? 0 : addressing / 2 - 1;
    return normalized ? mode : 4 + (mode & 1);
}

// Vulkan has unnormalised coordinates only for plain 1D and 2D images.
HELPER bool samples_unnormalized(int shape) { return shape == SHAPE_1D || shape == SHAPE_2D; }

// Lavapipe samples the middle of a texel in half the time that it takes to fetch it.
HELPER bool fetches_by_sampling(int shape) { return __fact_lavapipe() && samples_unnormalized(shape); }

HELPER uint4 fetch_read_only(int shape, int kind, uint slot, int3 at) {
    enum { NEAREST_SAMPLER = 6 };
    if (!fetches_by_sampling(shape)) return __trefoil_image_fetch(shape, kind, slot, at);
    return __trefoil_image_sample(shape, kind, slot, CAST(float, 3, at) + 0.5f, NEAREST_SAMPLER);
}
