// write_image*.
#include "image.h"

// The hardware keeps an integer's low bits, where OpenCL saturates.
HELPER uint4 saturate(Image image, uint4 colour) {
    if (!has(image, INT8 | INT16)) return colour;
    uint most = has(image, INT8) ? UCHAR_MAX : USHRT_MAX;
    if (!has(image, SIGNED_INTEGERS)) return MIN(colour, (uint4)most);
    int4 most_signed = most / 2;
    return as_uint4(MIN(MAX(as_int4(colour), ~most_signed), most_signed));
}

// Already rounded to eight bits: alpha must go to the nearest even value, and NVIDIA's store is not exact near a tie.
HELPER float4 to_srgb(float4 colour) {
    float3 linear = colour.xyz;
    colour.xyz = linear <= 0.0031308f ? linear * 12.92f : rough_power(linear, 1.0f / 2.4f) * 1.055f - 0.055f;
    return __builtin_elementwise_rint(colour * 255) * (1.0f / 255);
}

BUILTIN void __write_texel(Image image, int shape, int kind, int3 at, uint4 colour) {
    if (!has(image, ROBUST) && !is_inside(image, shape, at)) return;
    if (kind != KIND_FLOAT) {
        colour = saturate(image, colour);
    } else if (has(image, NORMALIZED)) {
        colour = as_float4(colour) == as_float4(colour) ? colour : 0;
        if (has(image, SRGB)) colour = as_uint4(to_srgb(as_float4(colour)));
    }
    uint4 texel = swizzle(image, WRITE_SWIZZLE, kind, colour);
    ON_VIEW(__trefoil_image_write, texel);
}

#define WRITE(TYPE, SHAPE, N, ACCESS, NAME, KIND, COLOUR, WIDENED)                                 \
    BUILTIN void NAME(ACCESS TYPE image, int##N at, COLOUR colour) {                               \
        __write_texel(__trefoil_words_of(image), SHAPE, KIND, coordinates(at), as_uint4(WIDENED)); \
    }

#define WRITES(ACCESS)                                                                          \
    FOR_COLOUR_IMAGES(WRITE, ACCESS, write_imagef, KIND_FLOAT, float4, colour)                  \
    FOR_COLOUR_IMAGES(WRITE, ACCESS, write_imageh, KIND_FLOAT, half4, CAST(float, 4, colour))   \
    FOR_COLOUR_IMAGES(WRITE, ACCESS, write_imagei, KIND_INT, int4, colour)                      \
    FOR_COLOUR_IMAGES(WRITE, ACCESS, write_imageui, KIND_UINT, uint4, colour)                   \
    FOR_DEPTH_IMAGES(WRITE, ACCESS, write_imagef, KIND_FLOAT, float, (float4)colour)

WRITES(write_only)
WRITES(read_write)
