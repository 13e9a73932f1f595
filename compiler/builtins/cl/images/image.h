// What a kernel knows of an image: the four words of the protocol's image::Handle.
#pragma once

enum { SHAPE_BUFFER, SHAPE_1D, SHAPE_1D_ARRAY, SHAPE_2D, SHAPE_2D_ARRAY, SHAPE_3D };
enum { KIND_FLOAT, KIND_INT, KIND_UINT };
enum { IN_BUFFER = 1, ROBUST = 2, FILTERED = 4, SRGB = 8, INT8 = 16, INT16 = 32, SIGNED_INTEGERS = 64, NORMALIZED = 128 };
enum { NARROW = 1 << 28, WIDER_GREEN = 1 << 29 };
enum { READ_SWIZZLE = 8, WRITE_SWIZZLE = 20 };

#include "vulkan/images.h"

typedef uint4 Image;

// M(TYPE, SHAPE, N, ...) for each image type, whose coordinates have N lanes.
#define FOR_SAMPLED_COLOUR_IMAGES(M, ...)                                                      \
    M(image1d_t, SHAPE_1D, , __VA_ARGS__) M(image1d_array_t, SHAPE_1D_ARRAY, 2, __VA_ARGS__)   \
    M(image2d_t, SHAPE_2D, 2, __VA_ARGS__) M(image2d_array_t, SHAPE_2D_ARRAY, 4, __VA_ARGS__)  \
    M(image3d_t, SHAPE_3D, 4, __VA_ARGS__)
#define FOR_COLOUR_IMAGES(M, ...) \
    FOR_SAMPLED_COLOUR_IMAGES(M, __VA_ARGS__) M(image1d_buffer_t, SHAPE_BUFFER, , __VA_ARGS__)
#define FOR_DEPTH_IMAGES(M, ...) \
    M(image2d_depth_t, SHAPE_2D, 2, __VA_ARGS__) M(image2d_array_depth_t, SHAPE_2D_ARRAY, 4, __VA_ARGS__)
#define FOR_IMAGES(M, ...) FOR_COLOUR_IMAGES(M, __VA_ARGS__) FOR_DEPTH_IMAGES(M, __VA_ARGS__)

// The compiler replaces these calls by the argument or the constant that the opaque value came from.
#define DECLARE_WORDS_OF(TYPE, SHAPE, N, ACCESS) OVERLOAD PURE Image __trefoil_words_of(ACCESS TYPE image);
FOR_IMAGES(DECLARE_WORDS_OF, read_only)
FOR_IMAGES(DECLARE_WORDS_OF, write_only)
FOR_IMAGES(DECLARE_WORDS_OF, read_write)
OVERLOAD PURE uint __trefoil_words_of(sampler_t sampler);

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
// NaN gives LOW.
#define CLAMP_FLOAT(X, LOW, HIGH) __builtin_elementwise_minnum(__builtin_elementwise_maxnum(X, LOW), HIGH)

HELPER uint slot_of(Image image) { return image.x & 0xffff; }
HELPER bool has(Image image, uint trait) { return (image.y & trait) != 0; }

// Whether the image is a 2D one whose rows lie in a buffer.
HELPER bool is_pitched(Image image, int shape) { return shape == SHAPE_2D && has(image, IN_BUFFER); }

// The range of each coordinate, 1 for those that the shape lacks.
HELPER int3 size_of(Image image, int shape) {
    return (int3)(shape == SHAPE_BUFFER ? image.z : image.w & 0xffff, shape >= SHAPE_1D_ARRAY ? image.w >> 16 : 1,
                  shape >= SHAPE_2D_ARRAY ? image.z : 1);
}

// Three coordinates, 0 for those that the shape lacks.
#define COORDINATES(T)                                         \
    HELPER T##3 coordinates(T at) { return (T##3)(at, 0, 0); } \
    HELPER T##3 coordinates(T##2 at) { return (T##3)(at, 0); } \
    HELPER T##3 coordinates(T##4 at) { return at.xyz; }
COORDINATES(int)
COORDINATES(float)

HELPER bool is_inside(Image image, int shape, int3 at) {
    int3 inside = as_uint3(at) < as_uint3(size_of(image, shape));
    return (inside.x & inside.y & inside.z) != 0;
}

HELPER int3 in_rows(Image image, int3 at) { return (int3)(at.y * image.z + at.x, 0, 0); }

// Calls a primitive at `at`, with the shape and the kind that the view of `image` has.
#define ON_VIEW(PRIMITIVE, ...)                                                                      \
    (is_pitched(image, shape) ? ON_VIEW_OF(PRIMITIVE, SHAPE_BUFFER, in_rows(image, at), __VA_ARGS__) \
                              : ON_VIEW_OF(PRIMITIVE, shape, at, __VA_ARGS__))
#define ON_VIEW_OF(PRIMITIVE, SHAPE, AT, ...)                                                                   \
    (kind == KIND_FLOAT            ? PRIMITIVE(SHAPE, KIND_FLOAT, slot_of(image), AT __VA_OPT__(, ) __VA_ARGS__) \
     : has(image, SIGNED_INTEGERS) ? PRIMITIVE(SHAPE, KIND_INT, slot_of(image), AT __VA_OPT__(, ) __VA_ARGS__)   \
                                   : PRIMITIVE(SHAPE, KIND_UINT, slot_of(image), AT __VA_OPT__(, ) __VA_ARGS__))

HELPER uint lane(uint4 texel, uint one, uint selector) {
    uint low = selector & 1 ? texel.y : texel.x;
    uint high = selector & 1 ? texel.w : texel.z;
    return selector & 4 ? (selector & 1 ? one : 0) : selector & 2 ? high : low;
}

// FIELD is READ_SWIZZLE or WRITE_SWIZZLE.
HELPER uint4 swizzle(Image image, int field, int kind, uint4 texel) {
    uint one = kind == KIND_FLOAT ? as_uint(1.0f) : 1;
    uint bits = field == READ_SWIZZLE ? 3 : 2;
    uint4 from = (uint4)image.y >> (field + (uint4)(0, 1, 2, 3) * bits) & ((1 << bits) - 1);
    return (uint4)(lane(texel, one, from.x), lane(texel, one, from.y), lane(texel, one, from.z),
                   lane(texel, one, from.w));
}

// For positive X, and well within what eight bits of sRGB resolve.
HELPER float3 rough_power(float3 x, float exponent) {
    return __builtin_elementwise_exp2(__builtin_elementwise_log2(x) * exponent);
}
