#include "core/pixel.h"

#include "base/numbers.h"

#include <CL/cl_half.h>
#include <math.h>
#include <string.h>

// Lists the channels in the order of memory, each as its index in a colour. Padding stores alpha.
static const char *channels_of(cl_channel_order order) {
    switch (order) {
    case CL_R:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return "0";
    case CL_A:
        return "3";
    case CL_RG:
        return "01";
    case CL_RA:
    case CL_Rx:
        return "03";
    case CL_RGx:
        return "013";
    case CL_RGB:
    case CL_sRGB:
        return "012";
    case CL_RGBA:
    case CL_RGBx:
    case CL_sRGBA:
    case CL_sRGBx:
        return "0123";
    case CL_BGRA:
    case CL_sBGRA:
        return "2103";
    case CL_ARGB:
        return "3012";
    case CL_ABGR:
        return "3210";
    default:
        return "";
    }
}

static bool is_srgb(cl_channel_order order) {
    return order >= CL_sRGB && order <= CL_sBGRA;
}

// Returns 0 for the types that pack all channels into one word.
static size_t channel_size(cl_channel_type type) {
    switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static bool is_integer(cl_channel_type type) {
    return type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
}

size_t nd_pixel_size(cl_image_format format) {
    cl_channel_order order = format.image_channel_order;
    cl_channel_type type = format.image_channel_data_type;
    size_t size = channel_size(type) * strlen(channels_of(order));
    switch (order) {
    case CL_RGB:
    case CL_RGBx:
        if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555)
            return 2;
        return type == CL_UNORM_INT_101010 ? 4 : 0;
    case CL_RGBA:
        return type == CL_UNORM_INT_101010_2 ? 4 : size;
    case CL_INTENSITY:
    case CL_LUMINANCE:
        return is_integer(type) ? 0 : size;
    case CL_DEPTH:
        return type == CL_UNORM_INT16 || type == CL_FLOAT ? size : 0;
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
        return channel_size(type) == 1 ? size : 0;
    default:
        return is_srgb(order) && type != CL_UNORM_INT8 ? 0 : size;
    }
}

// Rounds to nearest even whatever the caller's rounding mode. NaN gives 0.
static uint32_t normalise(float value, float lowest, unsigned bits) {
    float scaled = isnan(value) ? 0 : fminf(fmaxf(value, lowest), 1) * (float)((1U << bits) - 1);
    return (uint32_t)(int32_t)(scaled - remainderf(scaled, 1));
}

static float to_srgb(float linear) {
    return linear > 0.0031308F ? 1.055F * powf(linear, 1 / 2.4F) - 0.055F : 12.92F * linear;
}

typedef union {
    float real;
    int32_t whole;
    uint32_t bits;
} channel;

static uint32_t convert(cl_channel_type type, channel value) {
    unsigned bits = 8 * (unsigned)channel_size(type);
    switch (type) {
    case CL_SNORM_INT8:
    case CL_SNORM_INT16: {
        float highest = (float)((1U << (bits - 1)) - 1);
        return normalise(value.real, -(highest + 1) / highest, bits - 1);
    }
    case CL_UNORM_INT8:
    case CL_UNORM_INT16:
        return normalise(value.real, 0, bits);
    case CL_SIGNED_INT8:
        return (uint32_t)ND_MIN(ND_MAX(value.whole, INT8_MIN), INT8_MAX);
    case CL_SIGNED_INT16:
        return (uint32_t)ND_MIN(ND_MAX(value.whole, INT16_MIN), INT16_MAX);
    case CL_UNSIGNED_INT8:
    case CL_UNSIGNED_INT16:
        return ND_MIN(value.bits, (1U << bits) - 1);
    case CL_HALF_FLOAT:
        return cl_half_from_float(value.real, CL_HALF_RTE);
    default:
        return value.bits;
    }
}

static uint32_t pack_word(cl_channel_type type, const channel colour[4]) {
    unsigned outer = type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 ? 5 : 10;
    unsigned green = type == CL_UNORM_SHORT_565 ? 6 : outer;
    uint32_t word = normalise(colour[0].real, 0, outer) << (green + outer) |
                    normalise(colour[1].real, 0, green) << outer | normalise(colour[2].real, 0, outer);
    return type == CL_UNORM_INT_101010_2 ? word << 2 | normalise(colour[3].real, 0, 2) : word;
}

// The host is little-endian, so a narrow value is the first bytes of a wide one.
void nd_pixel_pack(cl_image_format format, const void *colour, void *pixel) {
    cl_channel_type type = format.image_channel_data_type;
    channel values[4] = {0};
    memcpy(values, colour, format.image_channel_order == CL_DEPTH ? sizeof *values : sizeof values);
    for (size_t i = 0; i < 3 && is_srgb(format.image_channel_order); i++)
        values[i].real = to_srgb(values[i].real);

    size_t size = channel_size(type);
    if (!size) {
        memcpy(pixel, &(uint32_t){pack_word(type, values)}, nd_pixel_size(format));
        return;
    }
    const char *channels = channels_of(format.image_channel_order);
    for (size_t i = 0; channels[i]; i++)
        memcpy((char *)pixel + i * size, &(uint32_t){convert(type, values[channels[i] - '0'])}, size);
}
