// Reading, sampling, writing and querying images.
//
// Every image is taken as three-dimensional, with an array's layers along z. Where no address mode says what lies
// outside, a read there gives the border colour and a write is dropped, and both are faults.
#include "pixel.h"

enum { ADDRESS_MODE = 0xe };

#define INLINE ND_HELPER __attribute__((always_inline))

typedef struct {
    global uchar *pixels;
    ulong row_pitch, slice_pitch;
    uint order, type;
    int3 size;
    int dimensions; // without the layers
} view;

INLINE bool is_inside(const private view *image, int3 at) {
    return all(as_uint3(at) < as_uint3(image->size));
}

INLINE global uchar *pixel_at(const private view *image, int3 at) {
    return image->pixels + at.z * image->slice_pitch + at.y * image->row_pitch +
           (ulong)at.x * pixel_bytes(image->order, image->type);
}

// Touches the byte before the pixels, which the bounds check refuses and reports.
INLINE void fault(const private view *image, bool writes) {
    volatile global uchar *outside = image->pixels - 1;
    if (__nd_checks_bounds() && writes)
        *outside = 0;
    else if (__nd_checks_bounds())
        (void)*outside;
}

// Fields of zeros decode to the border colour.
INLINE uint4 fetch(const private view *image, int3 at, uint sampler) {
    bool has_border = (sampler & ADDRESS_MODE) == CLK_ADDRESS_NONE || (sampler & ADDRESS_MODE) == CLK_ADDRESS_CLAMP;
    if (has_border && !is_inside(image, at)) {
        // A filter's window reaches past the edge even from a point inside.
        if ((sampler & ADDRESS_MODE) == CLK_ADDRESS_NONE && !(sampler & CLK_FILTER_LINEAR))
            fault(image, false);
        return 0;
    }
    return load_fields(pixel_at(image, at), image->order, image->type);
}

INLINE int3 is_layer_or_absent(const private view *image) {
    return (int3)(0, 1, 2) >= image->dimensions;
}

// Applies the address mode. Under the repeating modes, `at` is at most one pixel outside.
INLINE int3 address(const private view *image, int3 at, uint sampler) {
    int3 size = image->size, edge = clamp(at, 0, size - 1);
    switch (sampler & ADDRESS_MODE) {
    case CLK_ADDRESS_NONE:
    case CLK_ADDRESS_CLAMP:
        return is_layer_or_absent(image) ? edge : at;
    case CLK_ADDRESS_REPEAT:
        return (is_layer_or_absent(image) | (at == edge)) ? edge : size - 1 - edge;
    default:
        return edge;
    }
}

// To units of pixels, in which rounding down gives the nearest pixel or layer.
INLINE float3 unnormalise(const private view *image, float3 coordinate, uint sampler) {
    float3 u = coordinate;
    if ((sampler & ADDRESS_MODE) == CLK_ADDRESS_REPEAT)
        u -= __builtin_elementwise_floor(u);
    if ((sampler & ADDRESS_MODE) == CLK_ADDRESS_MIRRORED_REPEAT)
        u = __builtin_elementwise_abs(u - 2 * __builtin_elementwise_roundeven(0.5f * u));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        u *= convert_float3(image->size);
    return is_layer_or_absent(image) ? __builtin_elementwise_roundeven(coordinate) : u;
}

INLINE uint4 nearest(const private view *image, int3 at, uint sampler) {
    return fetch(image, address(image, at, sampler), sampler);
}

INLINE uint4 nearest(const private view *image, float3 coordinate, uint sampler) {
    return nearest(image, convert_int3_rtn(unnormalise(image, coordinate, sampler)), sampler);
}

INLINE float4 sample_floats(const private view *image, int3 at, uint sampler) {
    return decode_floats(nearest(image, at, sampler), image->order, image->type);
}

// One loop serves both filters, so that a read holds one copy of the formats' code until the sampler is known.
INLINE float4 sample_floats(const private view *image, float3 coordinate, uint sampler) {
    bool is_linear = sampler & CLK_FILTER_LINEAR;
    float3 u = unnormalise(image, coordinate, sampler);
    if (is_linear)
        u = is_layer_or_absent(image) ? u : u - 0.5f;
    float3 whole = __builtin_elementwise_floor(u), fraction = u - whole;
    int3 first = convert_int3(whole);

    float4 colour = 0;
    int corners = is_linear ? 1 << image->dimensions : 1;
    for (int corner = 0; corner < corners; corner++) {
        int3 step = (int3)corner >> (int3)(0, 1, 2) & 1;
        float3 weights = step != 0 ? fraction : 1 - fraction;
        float4 pixel = sample_floats(image, first + step, sampler);
        colour = is_linear ? colour + weights.x * weights.y * weights.z * pixel : pixel;
    }
    return colour;
}

// M(image type, coordinate's width, dimensions, field that counts along z, coordinate c as three, ...)
#define IMAGE_1D(M, image_t, ...) M(image_t, , 1, ND_IMAGE_DEPTH, (c, 0, 0), __VA_ARGS__)
#define IMAGE_1D_ARRAY(M, image_t, ...) M(image_t, 2, 1, ND_IMAGE_ARRAY_SIZE, (c.x, 0, c.y), __VA_ARGS__)
#define IMAGE_2D(M, image_t, ...) M(image_t, 2, 2, ND_IMAGE_DEPTH, (c, 0), __VA_ARGS__)
#define IMAGE_2D_ARRAY(M, image_t, ...) M(image_t, 4, 2, ND_IMAGE_ARRAY_SIZE, (c.xyz), __VA_ARGS__)
#define IMAGE_3D(M, image_t, ...) M(image_t, 4, 3, ND_IMAGE_DEPTH, (c.xyz), __VA_ARGS__)

#define SAMPLED_COLOUR_IMAGES(M, access, ...)                                                                          \
    IMAGE_1D(M, access image1d_t, __VA_ARGS__)                                                                         \
    IMAGE_1D_ARRAY(M, access image1d_array_t, __VA_ARGS__)                                                             \
    IMAGE_2D(M, access image2d_t, __VA_ARGS__)                                                                         \
    IMAGE_2D_ARRAY(M, access image2d_array_t, __VA_ARGS__)                                                             \
    IMAGE_3D(M, access image3d_t, __VA_ARGS__)
#define COLOUR_IMAGES(M, access, ...)                                                                                  \
    SAMPLED_COLOUR_IMAGES(M, access, __VA_ARGS__) IMAGE_1D(M, access image1d_buffer_t, __VA_ARGS__)
#define DEPTH_IMAGES(M, access, ...)                                                                                   \
    IMAGE_2D(M, access image2d_depth_t, __VA_ARGS__) IMAGE_2D_ARRAY(M, access image2d_array_depth_t, __VA_ARGS__)

#define DEFINE_QUERY(Result, name, image_t, field)                                                                     \
    ND_BUILTIN Result get_image_##name(image_t image) {                                                                \
        return __nd_image_field(image, field);                                                                         \
    }

#define DEFINE_COMMON(image_t, n, dimension_count, z_field, as_three, ...)                                             \
    ND_IMAGE_PRIMITIVES(image_t)                                                                                       \
    DEFINE_QUERY(int, width, image_t, ND_IMAGE_WIDTH)                                                                  \
    DEFINE_QUERY(int, channel_order, image_t, ND_IMAGE_CHANNEL_ORDER)                                                  \
    DEFINE_QUERY(int, channel_data_type, image_t, ND_IMAGE_CHANNEL_TYPE)                                               \
    INLINE view view_of(image_t image) {                                                                               \
        bool is_flat = dimension_count < 3 && z_field == ND_IMAGE_DEPTH;                                               \
        return (view){__nd_image_pixels(image),                                                                        \
                      __nd_image_field(image, ND_IMAGE_ROW_PITCH),                                                     \
                      __nd_image_field(image, ND_IMAGE_SLICE_PITCH),                                                   \
                      get_image_channel_order(image),                                                                  \
                      get_image_channel_data_type(image),                                                              \
                      (int3)(get_image_width(image),                                                                   \
                             dimension_count == 1 ? 1 : __nd_image_field(image, ND_IMAGE_HEIGHT),                      \
                             is_flat ? 1 : __nd_image_field(image, z_field)),                                          \
                      dimension_count};                                                                                \
    }

#define DEFINE_FLAT_QUERIES(image_t)                                                                                   \
    DEFINE_QUERY(int, height, image_t, ND_IMAGE_HEIGHT)                                                                \
    ND_BUILTIN int2 get_image_dim(image_t image) {                                                                     \
        return (int2)(get_image_width(image), get_image_height(image));                                                \
    }

#define DEFINE_QUERIES(access)                                                                                         \
    COLOUR_IMAGES(DEFINE_COMMON, access)                                                                               \
    DEPTH_IMAGES(DEFINE_COMMON, access)                                                                                \
    DEFINE_FLAT_QUERIES(access image2d_t)                                                                              \
    DEFINE_FLAT_QUERIES(access image2d_depth_t)                                                                        \
    DEFINE_FLAT_QUERIES(access image2d_array_t)                                                                        \
    DEFINE_FLAT_QUERIES(access image2d_array_depth_t)                                                                  \
    DEFINE_QUERY(size_t, array_size, access image1d_array_t, ND_IMAGE_ARRAY_SIZE)                                      \
    DEFINE_QUERY(size_t, array_size, access image2d_array_t, ND_IMAGE_ARRAY_SIZE)                                      \
    DEFINE_QUERY(size_t, array_size, access image2d_array_depth_t, ND_IMAGE_ARRAY_SIZE)                                \
    DEFINE_QUERY(int, height, access image3d_t, ND_IMAGE_HEIGHT)                                                       \
    DEFINE_QUERY(int, depth, access image3d_t, ND_IMAGE_DEPTH)                                                         \
    ND_BUILTIN int4 get_image_dim(access image3d_t image) {                                                            \
        return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0);                     \
    }

DEFINE_QUERIES(read_only)
DEFINE_QUERIES(write_only)
DEFINE_QUERIES(read_write)

// `...` are the parameters after the image, and `flags` and `at` are expressions in them.
#define DEFINE_FLOAT_READ(Result, components, image_t, flags, at, ...)                                                 \
    ND_BUILTIN Result read_imagef(image_t image, __VA_ARGS__) {                                                        \
        view v = view_of(image);                                                                                       \
        return sample_floats(&v, at, flags).components;                                                                \
    }
#define DEFINE_INTEGER_READ(Result, suffix, image_t, flags, at, ...)                                                   \
    ND_BUILTIN Result read_image##suffix(image_t image, __VA_ARGS__) {                                                 \
        view v = view_of(image);                                                                                       \
        return as_##Result(to_colour(nearest(&v, at, flags), v.order, 1));                                             \
    }
#define DEFINE_COLOUR_READS(image_t, flags, at, ...)                                                                   \
    DEFINE_FLOAT_READ(float4, xyzw, image_t, flags, at, __VA_ARGS__)                                                   \
    DEFINE_INTEGER_READ(int4, i, image_t, flags, at, __VA_ARGS__)                                                      \
    DEFINE_INTEGER_READ(uint4, ui, image_t, flags, at, __VA_ARGS__)                                                    \
    ND_BUILTIN half4 read_imageh(image_t image, __VA_ARGS__) {                                                         \
        view v = view_of(image);                                                                                       \
        return convert_half4(sample_floats(&v, at, flags));                                                            \
    }
#define DEFINE_DEPTH_READS(...) DEFINE_FLOAT_READ(float, x, __VA_ARGS__)

#define WITH_SAMPLER(DEFINE, image_t, n, as_three)                                                                     \
    DEFINE(image_t, __nd_sampler_flags(sampler), (int3)as_three, sampler_t sampler, int##n c)                          \
    DEFINE(image_t, __nd_sampler_flags(sampler), (float3)as_three, sampler_t sampler, float##n c)
#define WITHOUT_SAMPLER(DEFINE, image_t, n, as_three) DEFINE(image_t, CLK_ADDRESS_NONE, (int3)as_three, int##n c)
#define DEFINE_READS(image_t, n, dimensions, z_field, as_three, FORM, DEFINE) FORM(DEFINE, image_t, n, as_three)

SAMPLED_COLOUR_IMAGES(DEFINE_READS, read_only, WITH_SAMPLER, DEFINE_COLOUR_READS)
COLOUR_IMAGES(DEFINE_READS, read_only, WITHOUT_SAMPLER, DEFINE_COLOUR_READS)
COLOUR_IMAGES(DEFINE_READS, read_write, WITHOUT_SAMPLER, DEFINE_COLOUR_READS)
DEPTH_IMAGES(DEFINE_READS, read_only, WITH_SAMPLER, DEFINE_DEPTH_READS)
DEPTH_IMAGES(DEFINE_READS, read_only, WITHOUT_SAMPLER, DEFINE_DEPTH_READS)
DEPTH_IMAGES(DEFINE_READS, read_write, WITHOUT_SAMPLER, DEFINE_DEPTH_READS)

// `values` is `colour` as one of the types that can be encoded.
#define DEFINE_WRITE(image_t, n, dimensions, z_field, as_three, suffix, Colour, values)                                \
    ND_BUILTIN void write_image##suffix(image_t image, int##n c, Colour colour) {                                      \
        view v = view_of(image);                                                                                       \
        uint4 fields = from_colour(encode(values, v.type), v.order);                                                   \
        if (is_inside(&v, (int3)as_three))                                                                             \
            store_fields(pixel_at(&v, (int3)as_three), v.order, v.type, fields);                                       \
        else                                                                                                           \
            fault(&v, true);                                                                                           \
    }
#define DEFINE_WRITES(access)                                                                                          \
    COLOUR_IMAGES(DEFINE_WRITE, access, f, float4, colour)                                                             \
    COLOUR_IMAGES(DEFINE_WRITE, access, h, half4, convert_float4(colour))                                              \
    COLOUR_IMAGES(DEFINE_WRITE, access, i, int4, colour)                                                               \
    COLOUR_IMAGES(DEFINE_WRITE, access, ui, uint4, colour)                                                             \
    DEPTH_IMAGES(DEFINE_WRITE, access, f, float, (float4)colour)

DEFINE_WRITES(write_only)
DEFINE_WRITES(read_write)
