// get_image_*.
#include "image.h"

#define SIZE(SHAPE) size_of(__trefoil_words_of(image), SHAPE)

#define COMMON(TYPE, SHAPE, N, ACCESS)                                        \
    BUILTIN int get_image_width(ACCESS TYPE image) { return SIZE(SHAPE).x; }  \
    BUILTIN int get_image_channel_order(ACCESS TYPE image) {                  \
        return (CLK_R & ~0xff) | (__trefoil_words_of(image).x >> 16 & 0xff);  \
    }                                                                         \
    BUILTIN int get_image_channel_data_type(ACCESS TYPE image) {              \
        return (CLK_FLOAT & ~0xff) | __trefoil_words_of(image).x >> 24;       \
    }

#define FLAT(TYPE, ACCESS)                                                       \
    BUILTIN int get_image_height(ACCESS TYPE image) { return SIZE(SHAPE_2D).y; } \
    BUILTIN int2 get_image_dim(ACCESS TYPE image) { return SIZE(SHAPE_2D).xy; }

#define FLAT_ARRAY(TYPE, ACCESS) \
    FLAT(TYPE, ACCESS)           \
    BUILTIN size_t get_image_array_size(ACCESS TYPE image) { return SIZE(SHAPE_2D_ARRAY).z; }

#define QUERIES(ACCESS)                                                                                  \
    FOR_IMAGES(COMMON, ACCESS)                                                                           \
    FLAT(image2d_t, ACCESS)                                                                              \
    FLAT(image2d_depth_t, ACCESS)                                                                        \
    FLAT_ARRAY(image2d_array_t, ACCESS)                                                                  \
    FLAT_ARRAY(image2d_array_depth_t, ACCESS)                                                            \
    BUILTIN size_t get_image_array_size(ACCESS image1d_array_t image) { return SIZE(SHAPE_1D_ARRAY).y; } \
    BUILTIN int get_image_height(ACCESS image3d_t image) { return SIZE(SHAPE_3D).y; }                    \
    BUILTIN int get_image_depth(ACCESS image3d_t image) { return SIZE(SHAPE_3D).z; }                     \
    BUILTIN int4 get_image_dim(ACCESS image3d_t image) { return (int4)(SIZE(SHAPE_3D), 0); }

QUERIES(read_only)
QUERIES(write_only)
QUERIES(read_write)
