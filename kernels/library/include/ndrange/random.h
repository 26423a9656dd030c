// Random numbers without state: each result is a function of (seed, item, draw) alone, so it is the same whatever the
// device, the local size and the order of work-items. `item` is usually a global id, and `draw` counts that item's
// calls. The generator is Philox4x32-10, which is not for cryptography.
#ifndef NDRANGE_RANDOM_H
#define NDRANGE_RANDOM_H

static inline uint4 nd_philox(uint4 counter, uint2 key) {
#pragma unroll
    for (int i = 0; i < 10; i++) {
        ulong first = (ulong)0xD2511F53u * counter.x, second = (ulong)0xCD9E8D57u * counter.z;
        counter = (uint4)((uint)(second >> 32) ^ counter.y ^ key.x, (uint)second,
                          (uint)(first >> 32) ^ counter.w ^ key.y, (uint)first);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return counter;
}

static inline uint4 nd_random_bits(ulong seed, ulong item, ulong draw) {
    return nd_philox((uint4)((uint)item, (uint)(item >> 32), (uint)draw, (uint)(draw >> 32)),
                     (uint2)((uint)seed, (uint)(seed >> 32)));
}

// Multiples of 2^-24 in [0, 1).
static inline float4 nd_random_uniform(ulong seed, ulong item, ulong draw) {
    return convert_float4(as_int4(nd_random_bits(seed, item, draw) >> 8)) * 0x1p-24f;
}

// Mean 0 and variance 1, by the Box-Muller transform. No value is beyond 5.77.
static inline float4 nd_random_normal(ulong seed, ulong item, ulong draw) {
    float4 uniform = nd_random_uniform(seed, item, draw);
    float2 radius = sqrt(-2 * log(1 - uniform.lo)), turn = 2 * uniform.hi;
    return (float4)(radius * cospi(turn), radius * sinpi(turn));
}

#ifdef cl_khr_fp64
// Multiples of 2^-53 in [0, 1).
static inline double2 nd_random_uniform_double(ulong seed, ulong item, ulong draw) {
    uint4 bits = nd_random_bits(seed, item, draw);
    return (convert_double2(as_int2(bits.lo >> 5)) * 0x1p26 + convert_double2(as_int2(bits.hi >> 6))) * 0x1p-53;
}

static inline double2 nd_random_normal_double(ulong seed, ulong item, ulong draw) {
    double2 uniform = nd_random_uniform_double(seed, item, draw);
    return sqrt(-2 * log(1 - uniform.x)) * (double2)(cospi(2 * uniform.y), sinpi(2 * uniform.y));
}
#endif

#endif
