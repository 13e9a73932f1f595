// read_image*: every overload, on the routines of sample.cl.
#include "sample.h"

HELPER half4 as_halves(uint4 texel) { return CAST(half, 4, as_float4(texel)); }
HELPER float as_depth(uint4 texel) { return as_float(texel.x); }

#define READ(TYPE, SHAPE, N, ACCESS, SAMPLED, NAME, KIND, COLOUR, CONVERT)                              \
    BUILTIN COLOUR NAME(ACCESS TYPE image, int##N at) {                                                 \
        return CONVERT(__read_texel(__trefoil_words_of(image), SHAPE, KIND, coordinates(at), SAMPLED)); \
    }

#define SAMPLE(TYPE, SHAPE, N, T, NAME, KIND, COLOUR, CONVERT)                                          \
    BUILTIN COLOUR NAME(read_only TYPE image, sampler_t sampler, T##N at) {                             \
        Image words = __trefoil_words_of(image);                                                        \
        return CONVERT(__read_sampled(words, SHAPE, KIND, coordinates(at), __trefoil_words_of(sampler))); \
    }

#define READS(FOR_TYPES, FOR_SAMPLED_TYPES, ...)     \
    FOR_TYPES(READ, read_only, true, __VA_ARGS__)    \
    FOR_TYPES(READ, read_write, false, __VA_ARGS__)  \
    FOR_SAMPLED_TYPES(SAMPLE, int, __VA_ARGS__)      \
    FOR_SAMPLED_TYPES(SAMPLE, float, __VA_ARGS__)

READS(FOR_COLOUR_IMAGES, FOR_SAMPLED_COLOUR_IMAGES, read_imagef, KIND_FLOAT, float4, as_float4)
READS(FOR_COLOUR_IMAGES, FOR_SAMPLED_COLOUR_IMAGES, read_imageh, KIND_FLOAT, half4, as_halves)
READS(FOR_COLOUR_IMAGES, FOR_SAMPLED_COLOUR_IMAGES, read_imagei, KIND_INT, int4, as_int4)
READS(FOR_COLOUR_IMAGES, FOR_SAMPLED_COLOUR_IMAGES, read_imageui, KIND_UINT, uint4, as_uint4)
READS(FOR_DEPTH_IMAGES, FOR_DEPTH_IMAGES, read_imagef, KIND_FLOAT, float, as_depth)
