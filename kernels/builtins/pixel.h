// Pixel formats. The order and type are constants by the time code is generated, so all these choices fold away.
//
// A pixel is handled as up to four 32-bit words, which hold up to four fields. The fields, in memory order, hold the
// colour's channels in an order of their own.
#pragma once

#include "generic.h"

__attribute__((const)) float __nd_sleef_powf_u10(float x, float y);

ND_HELPER bool is_packed(uint type) {
    return type == CLK_UNORM_SHORT_565 || type == CLK_UNORM_SHORT_555 || type == CLK_UNORM_INT_101010;
}

ND_HELPER bool is_signed(uint type) {
    return type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16 || (type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32);
}

// Of one field, or of the whole pixel if that is packed.
ND_HELPER uint unit_bytes(uint type) {
    switch (type) {
    case CLK_SNORM_INT8:
    case CLK_UNORM_INT8:
    case CLK_SIGNED_INT8:
    case CLK_UNSIGNED_INT8:
        return 1;
    case CLK_UNORM_INT_101010:
    case CLK_SIGNED_INT32:
    case CLK_UNSIGNED_INT32:
    case CLK_FLOAT:
        return 4;
    default:
        return 2;
    }
}

ND_HELPER uint pixel_bytes(uint order, uint type) {
    switch (order) {
    case CLK_RG:
    case CLK_RA:
        return 2 * unit_bytes(type);
    case CLK_RGBA:
    case CLK_BGRA:
    case CLK_ARGB:
    case CLK_ABGR:
    case CLK_sRGBA:
    case CLK_sBGRA:
        return 4 * unit_bytes(type);
    default:
        return unit_bytes(type);
    }
}

// A packed pixel's fourth field is unused.
ND_HELPER uint4 field_bits(uint type) {
    return type == CLK_UNORM_SHORT_565    ? (uint4)(5, 6, 5, 5)
           : type == CLK_UNORM_SHORT_555  ? (uint4)5
           : type == CLK_UNORM_INT_101010 ? (uint4)10
                                          : (uint4)(8 * unit_bytes(type));
}

// Where each field starts in its word.
ND_HELPER uint4 field_shifts(uint type) {
    uint4 bits = field_bits(type);
    return is_packed(type) ? (uint4)(bits.y + bits.z, bits.z, 0, 0) : (uint4)(0, 1, 2, 3) * bits % 32;
}

ND_HELPER uint4 field_highest(uint type) {
    return (uint4)UINT_MAX >> (32 + is_signed(type) - field_bits(type));
}

// Memory that the application lends may lie at any address.
typedef ushort __attribute__((aligned(1))) unaligned_ushort;
typedef uint __attribute__((aligned(1))) unaligned_uint;

// Signed fields come sign-extended.
ND_HELPER uint4 load_fields(const global uchar *pixel, uint order, uint type) {
    const global unaligned_uint *p = (const global unaligned_uint *)pixel;
    uint bytes = pixel_bytes(order, type);
    uint4 words = 0;
    words.x = bytes == 1 ? *pixel : bytes == 2 ? *(const global unaligned_ushort *)pixel : p[0];
    if (bytes >= 8)
        words.y = p[1];
    if (bytes == 16)
        words.zw = (uint2)(p[2], p[3]);

    words = is_packed(type) || unit_bytes(type) == 1 ? words.xxxx : unit_bytes(type) == 2 ? words.xxyy : words;
    uint4 spare = 32 - field_bits(type);
    uint4 top = words << (spare - field_shifts(type));
    return is_signed(type) ? as_uint4(as_int4(top) >> as_int4(spare)) : top >> spare;
}

ND_HELPER void store_fields(global uchar *pixel, uint order, uint type, uint4 fields) {
    uint4 words = (fields & (uint4)UINT_MAX >> (32 - field_bits(type))) << field_shifts(type);
    if (is_packed(type))
        words.x |= words.y | words.z;
    else if (unit_bytes(type) == 1)
        words.x |= words.y | words.z | words.w;
    else if (unit_bytes(type) == 2)
        words.xy = words.even | words.odd;

    global unaligned_uint *p = (global unaligned_uint *)pixel;
    uint bytes = pixel_bytes(order, type);
    if (bytes == 1)
        *pixel = words.x;
    else if (bytes == 2)
        *(global unaligned_ushort *)pixel = words.x;
    else
        p[0] = words.x;
    if (bytes >= 8)
        p[1] = words.y;
    if (bytes == 16) {
        p[2] = words.z;
        p[3] = words.w;
    }
}

// `one` is the alpha of a format that has none.
ND_HELPER uint4 to_colour(uint4 fields, uint order, uint one) {
    switch (order) {
    case CLK_RGBA:
    case CLK_sRGBA:
        return fields;
    case CLK_BGRA:
    case CLK_sBGRA:
        return fields.zyxw;
    case CLK_ARGB:
        return fields.yzwx;
    case CLK_ABGR:
        return fields.wzyx;
    case CLK_RGB:
        return (uint4)(fields.xyz, one);
    case CLK_RG:
        return (uint4)(fields.xy, 0, one);
    case CLK_RA:
        return (uint4)(fields.x, 0, 0, fields.y);
    case CLK_A:
        return (uint4)(0, 0, 0, fields.x);
    case CLK_INTENSITY:
        return fields.xxxx;
    case CLK_LUMINANCE:
        return (uint4)(fields.xxx, one);
    default:
        return (uint4)(fields.x, 0, 0, one);
    }
}

ND_HELPER uint4 from_colour(uint4 colour, uint order) {
    switch (order) {
    case CLK_BGRA:
        return colour.zyxw;
    case CLK_ARGB:
        return colour.wxyz;
    case CLK_ABGR:
    case CLK_A:
        return colour.wzyx;
    case CLK_RA:
        return colour.xwww;
    default:
        return colour;
    }
}

ND_HELPER float from_srgb(float c) {
    float curve = __nd_sleef_powf_u10((c + 0.055f) / 1.055f, 2.4f);
    return c <= 0.04045f ? c / 12.92f : curve;
}

ND_HELPER float4 decode_floats(uint4 fields, uint order, uint type) {
    float4 values;
    if (type == CLK_FLOAT) {
        values = as_float4(fields);
    } else if (type == CLK_HALF_FLOAT) {
        values = convert_float4(as_half4(convert_ushort4(fields)));
    } else {
        int4 highest = as_int4(field_highest(type));
        values = convert_float4(max(as_int4(fields), -highest)) / convert_float4(highest);
    }
    if (order == CLK_sRGBA || order == CLK_sBGRA)
        values.xyz = (float3)(from_srgb(values.x), from_srgb(values.y), from_srgb(values.z));
    return as_float4(to_colour(as_uint4(values), order, as_uint(1.0f)));
}

ND_HELPER uint4 encode(int4 values, uint type) {
    int4 highest = as_int4(field_highest(type));
    return as_uint4(clamp(values, is_signed(type) ? ~highest : 0, highest));
}

ND_HELPER uint4 encode(uint4 values, uint type) {
    return min(values, field_highest(type));
}

ND_HELPER uint4 encode(float4 values, uint type) {
    if (type == CLK_FLOAT)
        return as_uint4(values);
    if (type == CLK_HALF_FLOAT)
        return convert_uint4(as_ushort4(convert_half4(values)));
    float4 scaled = values * convert_float4(as_int4(field_highest(type)));
    return encode(convert_int4_sat_rte(scaled), type);
}
