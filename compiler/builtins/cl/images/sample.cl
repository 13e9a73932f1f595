// Addressing and filtering, by the formulas of the specification's "Image Addressing and Filtering".
//
// The nearest texel is always found here and fetched, since a sampler may round its coordinates first. Linear
// filtering is the hardware's wherever it can filter the image.
#include "sample.h"

#define FLOOR __builtin_elementwise_floor
#define RINT __builtin_elementwise_roundeven

HELPER uint addressing_of(uint sampler) { return sampler & 0xe; }
HELPER bool is_normalized(uint sampler) { return (sampler & CLK_NORMALIZED_COORDS_TRUE) != 0; }

// All ones in the lane that is an array's layer.
HELPER int3 layer_lane(int shape) { return -(int3)(0, shape == SHAPE_1D_ARRAY, shape == SHAPE_2D_ARRAY); }
HELPER int dimensions_of(int shape) { return shape == SHAPE_3D ? 3 : shape >= SHAPE_2D ? 2 : 1; }

HELPER int3 clamp_to_edge(Image image, int shape, int3 at) { return MIN(MAX(at, (int3)0), size_of(image, shape) - 1); }

HELPER float3 from_srgb(float3 c) {
    return c <= 0.04045f ? c * (1.0f / 12.92f) : rough_power((c + 0.055f) * (1.0f / 1.055f), 2.4f);
}

// The nearest colour that a NARROW image can hold.
HELPER float3 narrowed(Image image, float3 c) {
    bool wider = has(image, WIDER_GREEN);
    return RINT(c * (float3)(31, wider ? 63 : 31, 31)) * (float3)(1.0f / 31, wider ? 1.0f / 63 : 1.0f / 31, 1.0f / 31);
}

// The stored channels of a texel. Unless the image is ROBUST, the texel must be inside it.
HELPER uint4 fetch(Image image, int shape, int kind, int3 at, bool sampled) {
    uint4 texel = sampled ? ON_VIEW(fetch_read_only) : ON_VIEW(__trefoil_image_read);
    if (kind == KIND_FLOAT && has(image, SRGB)) texel.xyz = as_uint3(from_srgb(as_float3(texel.xyz)));
    if (kind == KIND_FLOAT && has(image, NARROW)) texel.xyz = as_uint3(narrowed(image, as_float3(texel.xyz)));
    return texel;
}

// The stored channels at any coordinates. The border is all zeros here: the swizzle gives it an alpha of 1 where the
// format has none.
HELPER uint4 fetch_addressed(Image image, int shape, int kind, int3 at, uint addressing) {
    int3 edge = clamp_to_edge(image, shape, at);
    at = layer_lane(shape) ? edge : at;
    bool as_given = has(image, ROBUST) && (addressing == CLK_ADDRESS_NONE ||
                                           (addressing == CLK_ADDRESS_CLAMP && !fetches_by_sampling(shape)));
    uint4 texel = fetch(image, shape, kind, as_given ? at : edge, true);
    return !as_given && addressing == CLK_ADDRESS_CLAMP && !is_inside(image, shape, at) ? (uint4)0 : texel;
}

// The position in texels, wrapped or mirrored, and near enough to the image to fit an int. A layer is rounded.
HELPER float3 position(Image image, int shape, float3 at, uint sampler) {
    float3 size = CAST(float, 3, size_of(image, shape));
    float3 folded = at;
    if (addressing_of(sampler) == CLK_ADDRESS_REPEAT) {
        folded = at - FLOOR(at);
    } else if (addressing_of(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) {
        folded = __builtin_elementwise_abs(at - 2.0f * RINT(0.5f * at));
    }
    float3 texels = layer_lane(shape) ? RINT(at) : is_normalized(sampler) ? folded * size : folded;
    return CLAMP_FLOAT(texels, (float3)-1.0f, (float3)0x1p20f);
}

// Brings a texel that is one past an edge back in from the other side.
HELPER int3 wrap(Image image, int shape, int3 at, uint sampler) {
    if (addressing_of(sampler) != CLK_ADDRESS_REPEAT) return at;
    int3 size = size_of(image, shape);
    return layer_lane(shape) ? at : at < 0 ? at + size : at >= size ? at - size : at;
}

// Only the lanes that the shape has, so that the others stay constants.
HELPER int3 to_texel(int shape, float3 whole) {
    return CAST(int, 3, whole) & -(int3)(1, shape >= SHAPE_1D_ARRAY, shape >= SHAPE_2D_ARRAY);
}

HELPER uint4 filter_in_hardware(Image image, int shape, float3 at, uint sampler) {
    bool normalize = !is_normalized(sampler) && !samples_unnormalized(shape);
    float3 scaled = normalize ? at * (1.0f / CAST(float, 3, size_of(image, shape))) : at;
    uint index = hardware_sampler(addressing_of(sampler), is_normalized(sampler) || normalize);
    // The hardware clamps the layer, but may round its halves either way.
    return __trefoil_image_sample(shape, KIND_FLOAT, slot_of(image), layer_lane(shape) ? RINT(at) : scaled, index);
}

HELPER uint4 filter_in_code(Image image, int shape, float3 at, uint sampler) {
    float3 texels = position(image, shape, at, sampler);
    texels = layer_lane(shape) ? texels : texels - 0.5f;
    float3 low = FLOOR(texels);
    float3 fraction = texels - low;
    // Filtering at the very edge is defined without addressing too, as if clamped to it.
    uint addressing = addressing_of(sampler) == CLK_ADDRESS_CLAMP ? CLK_ADDRESS_CLAMP : CLK_ADDRESS_CLAMP_TO_EDGE;
    int dimensions = dimensions_of(shape);
    float4 sum = 0.0f;
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int3 step = (int3)(corner, corner >> 1, corner >> 2) & 1;
        float3 weights = step != 0 ? fraction : 1.0f - fraction;
        float weight = weights.x * (dimensions > 1 ? weights.y : 1.0f) * (dimensions > 2 ? weights.z : 1.0f);
        int3 texel = wrap(image, shape, to_texel(shape, low) + step, sampler);
        sum += weight * as_float4(fetch_addressed(image, shape, KIND_FLOAT, texel, addressing));
    }
    return as_uint4(sum);
}

BUILTIN uint4 __read_texel(Image image, int shape, int kind, int3 at, bool sampled) {
    if (!has(image, ROBUST)) at = as_int3(MIN(as_uint3(at), as_uint3(size_of(image, shape) - 1)));
    return swizzle(image, READ_SWIZZLE, kind, fetch(image, shape, kind, at, sampled));
}

// Integer coordinates are defined only when they are neither normalised, filtered nor repeated.
BUILTIN uint4 __read_sampled(Image image, int shape, int kind, int3 at, uint sampler) {
    return swizzle(image, READ_SWIZZLE, kind, fetch_addressed(image, shape, kind, at, addressing_of(sampler)));
}

BUILTIN uint4 __read_sampled(Image image, int shape, int kind, float3 at, uint sampler) {
    if (kind == KIND_FLOAT && (sampler & CLK_FILTER_LINEAR)) {
        uint4 texel = has(image, FILTERED) ? filter_in_hardware(image, shape, at, sampler)
                                           : filter_in_code(image, shape, at, sampler);
        return swizzle(image, READ_SWIZZLE, kind, texel);
    }
    int3 nearest = wrap(image, shape, to_texel(shape, FLOOR(position(image, shape, at, sampler))), sampler);
    // A normalised 1.0 is one past the last texel, and programs that ask for no addressing do read there.
    bool border = addressing_of(sampler) == CLK_ADDRESS_CLAMP;
    return __read_sampled(image, shape, kind, nearest, (uint)(border ? CLK_ADDRESS_CLAMP : CLK_ADDRESS_CLAMP_TO_EDGE));
}
