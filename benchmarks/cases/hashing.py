"""Hashes, checksums, ciphers and hash tables."""

import hashlib
import math
import zlib

import numpy as np
from case import Case, Launch, case, held_out_case, i32, round_up, u8, u32, u64


@case
def fnv_strings(rng):
    n, buckets = 250_000, 100_003
    lengths = rng.integers(3, 30, n)
    starts = (np.cumsum(lengths + 1) - lengths - 1).astype(u32)
    text, out = rng.integers(ord("a"), ord("z") + 1, int(lengths.sum()) + n, np.int8), np.zeros(n, u32)
    text[starts + lengths] = 0
    source = """
    ulong fnv1a(global const char *s) {
        ulong hash = 14695981039346656037UL;
        while (*s) {
            hash ^= (uchar)*s++;
            hash *= 1099511628211UL;
        }
        return hash;
    }

    kernel void hash_words(global const char *text, global const uint *starts, global uint *bucket, uint buckets) {
        size_t gid = get_global_id(0);
        bucket[gid] = fnv1a(text + starts[gid]) % buckets;
    }"""

    def expected():
        hashes = np.full(n, 14695981039346656037, u64)
        for k in range(lengths.max()):
            live = lengths > k
            hashes[live] = (hashes[live] ^ text[starts[live] + k].astype(u64)) * u64(1099511628211)
        return hashes % u64(buckets)

    return Case(source, [Launch("hash_words", (n,), None, [text, starts, out, u32(buckets)])], out, expected, 0)


@case
def murmur3_keys(rng):
    n, longest, seed = 200_003, 40, 42
    lengths, letters = rng.integers(3, longest, n), rng.integers(97, 123, (n, longest), u8)
    used = np.arange(longest) < lengths[:, None]
    offsets, hashes = np.append(0, lengths.cumsum()).astype(u32), np.zeros(n, u32)
    source = """
    uint scramble(uint k) { return rotate(k * 0xcc9e2d51u, 15u) * 0x1b873593u; }
    __kernel void murmur3(__global const uchar *text, __global const uint *offsets, __global uint *hashes, uint seed) {
        size_t id = get_global_id(0);
        __global const uchar *p = text + offsets[id];
        uint len = offsets[id + 1] - offsets[id];
        uint h = seed, k = 0;
        for (uint i = 0; i < len / 4; i++, p += 4) {
            h ^= scramble(p[0] | p[1] << 8 | p[2] << 16 | (uint)p[3] << 24);
            h = rotate(h, 13u) * 5 + 0xe6546b64u;
        }
        switch (len & 3) {
            case 3: k ^= p[2] << 16;
            case 2: k ^= p[1] << 8;
            case 1: k ^= p[0]; h ^= scramble(k);
        }
        h ^= len;
        h = (h ^ (h >> 16)) * 0x85ebca6bu;
        h = (h ^ (h >> 13)) * 0xc2b2ae35u;
        hashes[id] = h ^ (h >> 16);
    }"""

    def expected():
        h = np.full(n, seed, u32)
        for i, k in enumerate((letters * used).view(u32).T * 0xCC9E2D51):
            h ^= (k << 15 | k >> 17) * 0x1B873593
            h = np.where(i < lengths // 4, (h << 13 | h >> 19) * 5 + 0xE6546B64, h)
        h ^= lengths.astype(u32)
        for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
            h = (h ^ h >> shift) * factor
        return h

    launch = Launch("murmur3", (n,), None, [letters[used], offsets, hashes, u32(seed)])
    return Case(source, [launch], hashes, expected, 0)


@case
def crc32_packets(rng):
    n, longest = 20_011, 400
    lengths = rng.integers(40, longest, n, u32)
    offsets = (lengths.cumsum() - lengths).astype(u32)
    data, out = rng.integers(0, 256, lengths.sum(), u8), np.zeros(n, u32)
    table = np.arange(256, dtype=u32)
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * u32(0xEDB88320)
    source = """
    __kernel void crc32(__global const uchar *data, __global const uint *offsets, __global const uint *lengths,
                        __constant uint *table, __global uint *result) {
        const size_t packet = get_global_id(0);
        __global const uchar *p = data + offsets[packet];
        uint remaining = lengths[packet];
        uint crc = 0xFFFFFFFF;
        while (remaining--) crc = table[(crc ^ *p++) & 0xFF] ^ (crc >> 8);
        result[packet] = ~crc;
    }"""

    def expected():
        return np.array([zlib.crc32(packet) for packet in np.split(data, offsets[1:])])

    return Case(source, [Launch("crc32", (n,), None, [data, offsets, lengths, table, out])], out, expected, 0)


@case
def md5_records(rng):
    n = 40_000
    records = np.zeros(n, [("length", u32), ("bytes", u8, 44)])
    records["length"], records["bytes"] = rng.integers(8, 45, n), rng.integers(32, 127, (n, 44))
    sines, out = np.array([int(abs(math.sin(i + 1)) * 2**32) for i in range(64)], u32), np.zeros((n, 4), u32)
    source = """
    typedef struct { uint length; uchar bytes[44]; } Record;

    __constant uint SHIFTS[16] = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};

    __kernel void md5(__global const Record *records, __constant uint *K, __global uint4 *digests) {
        uint id = get_global_id(0);
        uint length = records[id].length;
        uint m[16];
        for (int i = 0; i < 16; i++) m[i] = 0;
        for (uint i = 0; i < length; i++) m[i / 4] |= (uint)records[id].bytes[i] << (i % 4 * 8);
        m[length / 4] |= 0x80u << (length % 4 * 8);
        m[14] = length * 8;

        const uint4 initial = (uint4)(0x67452301u, 0xefcdab89u, 0x98badcfeu, 0x10325476u);
        uint a = initial.x, b = initial.y, c = initial.z, d = initial.w;
        for (int i = 0; i < 64; i++) {
            uint f, g;
            if (i < 16)      { f = (b & c) | (~b & d); g = i; }
            else if (i < 32) { f = (d & b) | (~d & c); g = (5 * i + 1) % 16; }
            else if (i < 48) { f = b ^ c ^ d;          g = (3 * i + 5) % 16; }
            else             { f = c ^ (b | ~d);       g = (7 * i) % 16; }
            f += a + K[i] + m[g];
            a = d;
            d = c;
            c = b;
            b += rotate(f, SHIFTS[i / 16 * 4 + i % 4]);
        }
        digests[id] = initial + (uint4)(a, b, c, d);
    }"""

    def expected():
        messages = (row[:length] for row, length in zip(records["bytes"], records["length"], strict=True))
        return np.frombuffer(b"".join(hashlib.md5(m).digest() for m in messages), u32).reshape(n, 4)

    return Case(source, [Launch("md5", (n,), (64,), [records, sines, out])], out, expected, 0)


@case
def sha256_short(rng):
    n, words = 40_000, 8
    messages, digests = rng.integers(0, 1 << 32, (n, words), u32), np.zeros((n, 8), u32)
    primes = np.array([p for p in range(2, 312) if all(p % q for q in range(2, p))])

    def fractions(roots):
        return ", ".join(f"{int(root % 1 * 2**32):#x}u" for root in roots)

    source = f"""
    __constant uint K[64] = {{{fractions(np.cbrt(primes))}}};
    __constant uint H[8] = {{{fractions(np.sqrt(primes[:8]))}}};"""
    source += """
    #define ROTR(x, n) rotate((x), (uint)(32 - (n)))

    inline uint ch(uint x, uint y, uint z) { return (x & y) ^ (~x & z); }
    inline uint maj(uint x, uint y, uint z) { return (x & y) ^ (x & z) ^ (y & z); }

    void compress(uint *state, uint *w) {
        for (int t = 16; t < 64; t++) {
            uint s0 = ROTR(w[t - 15], 7) ^ ROTR(w[t - 15], 18) ^ (w[t - 15] >> 3);
            uint s1 = ROTR(w[t - 2], 17) ^ ROTR(w[t - 2], 19) ^ (w[t - 2] >> 10);
            w[t] = w[t - 16] + s0 + w[t - 7] + s1;
        }
        uint a = state[0], b = state[1], c = state[2], d = state[3];
        uint e = state[4], f = state[5], g = state[6], h = state[7];
        for (int t = 0; t < 64; t++) {
            uint t1 = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + ch(e, f, g) + K[t] + w[t];
            uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + maj(a, b, c);
            h = g; g = f; f = e; e = d + t1;
            d = c; c = b; b = a; a = t1 + t2;
        }
        state[0] += a; state[1] += b; state[2] += c; state[3] += d;
        state[4] += e; state[5] += f; state[6] += g; state[7] += h;
    }

    __kernel void sha256(__global const uint *messages, __global uint *digests, uint words) {
        size_t gid = get_global_id(0);
        uint w[64], state[8];
        for (uint i = 0; i < 16; i++) w[i] = i < words ? messages[gid * words + i] : 0;
        w[words] = 0x80000000u;
        w[15] = words * 32;
        for (int i = 0; i < 8; i++) state[i] = H[i];
        compress(state, w);
        for (int i = 0; i < 8; i++) digests[gid * 8 + i] = state[i];
    }"""

    def expected():
        return np.array([np.frombuffer(hashlib.sha256(row).digest(), ">u4") for row in messages.astype(">u4")])

    return Case(source, [Launch("sha256", (n,), None, [messages, digests, u32(words)])], digests, expected, 0)


@case
def chacha20_stream(rng):
    blocks = 65_536
    text, out = rng.integers(0, 2**32, (blocks, 16), u32), np.zeros((blocks, 16), u32)
    start = np.concatenate([np.frombuffer(b"expand 32-byte k", u32), rng.integers(0, 2**32, 12, u32)])
    source = """
    #define QUARTER(a, b, c, d) \\
        x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 16u); \\
        x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 12u); \\
        x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 8u);  \\
        x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 7u);
    __kernel void chacha20(__constant uint *start, __global const uint *plain, __global uint *cipher) {
        size_t block = get_global_id(0);
        uint state[16], x[16];
        for (int i = 0; i < 16; i++) state[i] = start[i];
        state[12] = (uint)block;
        for (int i = 0; i < 16; i++) x[i] = state[i];
        for (int i = 0; i < 10; i++) {
            QUARTER(0, 4, 8, 12) QUARTER(1, 5, 9, 13) QUARTER(2, 6, 10, 14) QUARTER(3, 7, 11, 15)
            QUARTER(0, 5, 10, 15) QUARTER(1, 6, 11, 12) QUARTER(2, 7, 8, 13) QUARTER(3, 4, 9, 14)
        }
        for (int i = 0; i < 16; i++) cipher[block * 16 + i] = plain[block * 16 + i] ^ (x[i] + state[i]);
    }"""

    def expected():
        state = start[:, None].repeat(blocks, 1)
        state[12] = np.arange(blocks)
        x = state.copy()
        for turn, column in np.ndindex(20, 4):
            a, b, c, d = (x[4 * row + (column + row * (turn % 2)) % 4] for row in range(4))
            for total, term, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                total += term
                mixed ^= total
                mixed[:] = mixed << bits | mixed >> 32 - bits
        return text ^ (x + state).T

    return Case(source, [Launch("chacha20", (blocks,), None, [start, text, out])], out, expected, 0)


@case
def hash_table_count(rng):
    n, capacity = 400_000, 1 << 17
    keys = rng.choice(rng.integers(1, 1 << 32, 60_000, u32), n)
    table = np.zeros(capacity, [("key", u32), ("count", u32)])
    source = """
    #define EMPTY 0u

    typedef struct {
        uint key;
        uint count;
    } Slot;

    uint hash(uint k) {
        k ^= k >> 16;
        k *= 0x85ebca6b;
        k ^= k >> 13;
        k *= 0xc2b2ae35;
        return k ^ (k >> 16);
    }

    __kernel void insert(__global Slot *table, uint capacity, __global const uint *keys, uint n) {
        uint tid = get_group_id(0) * get_local_size(0) + get_local_id(0);
        if (tid < n) {
            uint key = keys[tid];
            uint slot = hash(key) & (capacity - 1);
            while (true) {
                uint previous = atomic_cmpxchg(&table[slot].key, EMPTY, key);
                if (previous == EMPTY || previous == key) {
                    atomic_inc(&table[slot].count);
                    return;
                }
                slot = (slot + 1) & (capacity - 1);
            }
        }
    }"""

    def entries(got):
        used = np.sort(got[got["key"] != 0], order="key")
        return np.array([used["key"], used["count"]])

    launch = Launch("insert", (round_up(n, 256),), (256,), [table, u32(capacity), keys, u32(n)])
    return Case(source, [launch], table, lambda: np.array(np.unique(keys, return_counts=True)), 0, entries, [table])


@case
def bloom_filter(rng):
    n, bits, hashes = 500_000, 4_000_037, 4
    keys, out = rng.integers(0, 1 << 64, n, u64), np.zeros(n, u8)
    words = np.bitwise_or(*rng.integers(0, 1 << 32, (2, bits // 32 + 1), u32))
    source = """
    static ulong mix64(ulong z) {
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
        z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
        return z ^ (z >> 31);
    }

    __kernel void contains(__global const ulong *keys, __global const uint *filter, __global uchar *present,
                           const uint bits, const int hashes) {
        const size_t gid = get_global_id(0);
        ulong h = mix64(keys[gid]);
        uint h1 = (uint)h, h2 = (uint)(h >> 32);
        uchar result = 1;
        for (int i = 0; i < hashes && result; i++) {
            uint bit = (h1 + i * h2) % bits;
            if (!(filter[bit / 32] & (1u << (bit % 32)))) result = 0;
        }
        present[gid] = result;
    }"""

    def expected():
        z = (keys ^ (keys >> 30)) * u64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> 27)) * u64(0x94D049BB133111EB)
        z ^= z >> 31
        bit = (z.astype(u32) + np.arange(hashes, dtype=u32)[:, None] * (z >> 32).astype(u32)) % bits
        return (words[bit // 32] >> bit % 32 & 1).all(0)

    return Case(source, [Launch("contains", (n,), None, [keys, words, out, u32(bits), i32(hashes)])], out, expected, 0)


@case
def minhash_signatures(rng):
    documents, tokens, hashes = 1009, 100, 64
    text, seeds = rng.integers(0, 50_000, (documents, tokens), u32), rng.integers(0, 1 << 63, hashes, u64)
    out = np.zeros((documents, hashes), u32)
    source = """
    inline ulong mix64(ulong h) {
        h ^= h >> 33;
        h *= 0xff51afd7ed558ccdUL;
        h ^= h >> 33;
        h *= 0xc4ceb9fe1a85ec53UL;
        return h ^ (h >> 33);
    }
    __kernel void minhash(__global const uint *text, __global const ulong *seeds, __global uint *signature,
                          uint tokens, uint hashes) {
        size_t document = get_global_id(0), which = get_global_id(1);
        uint lowest = 0xffffffffu;
        for (uint t = 0; t < tokens; ++t)
            lowest = min(lowest, (uint)mix64(text[document * tokens + t] ^ seeds[which]));
        signature[document * hashes + which] = lowest;
    }"""

    def lowest(seed):
        h = text.astype(u64) ^ seed
        for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            h = (h ^ h >> u64(33)) * u64(factor)
        return (h ^ h >> u64(33)).astype(u32).min(1)

    launch = Launch("minhash", (documents, hashes), None, [text, seeds, out, u32(tokens), u32(hashes)])
    return Case(source, [launch], out, lambda: np.stack([lowest(seed) for seed in seeds], 1), 0)


@held_out_case
def aes128_blocks(rng):
    def doubled(x):
        return (x << 1 ^ (x >> 7) * 0x1B) & 255

    powers, box = [1], np.full(256, 0x63, u8)
    while len(powers) < 255:
        powers.append(powers[-1] ^ doubled(powers[-1]))
    for exponent, value in enumerate(powers):
        inverse = powers[-exponent] * 257
        box[value] ^= (inverse ^ inverse >> 4 ^ inverse >> 5 ^ inverse >> 6 ^ inverse >> 7) & 255
    n = 32_768
    keys, plain, out = rng.integers(0, 256, (11, 16), u8), rng.integers(0, 256, (n, 16), u8), np.zeros((n, 16), u8)
    source = """
    #define XTIME(x) ((uchar)(((x) << 1) ^ (((x) >> 7) * 0x1b)))

    void sub_and_shift(uchar *state, __constant uchar *sbox) {
        uchar t[16];
        for (int i = 0; i < 16; i++) t[i] = sbox[state[(i + 4 * (i & 3)) & 15]];
        for (int i = 0; i < 16; i++) state[i] = t[i];
    }

    void mix_columns(uchar *state) {
        for (uchar *c = state; c < state + 16; c += 4) {
            uchar first = c[0], sum = c[0] ^ c[1] ^ c[2] ^ c[3];
            c[0] ^= sum ^ XTIME(c[0] ^ c[1]);
            c[1] ^= sum ^ XTIME(c[1] ^ c[2]);
            c[2] ^= sum ^ XTIME(c[2] ^ c[3]);
            c[3] ^= sum ^ XTIME(c[3] ^ first);
        }
    }

    __kernel void encrypt(__global const uchar *in, __global uchar *out, __constant uchar *round_keys,
                          __constant uchar *sbox) {
        const size_t base = 16 * get_global_id(0);
        uchar state[16];
        for (int i = 0; i < 16; i++) state[i] = in[base + i] ^ round_keys[i];
        for (int r = 1; r <= 10; r++) {
            sub_and_shift(state, sbox);
            if (r != 10) mix_columns(state);
            for (int i = 0; i < 16; i++) state[i] ^= round_keys[16 * r + i];
        }
        for (int i = 0; i < 16; i++) out[base + i] = state[i];
    }"""

    def expected():
        state = plain ^ keys[0]
        for number, key in enumerate(keys[1:], 1):
            c = box[state[:, np.arange(16) * 5 % 16]].reshape(n, 4, 4)
            if number < 10:
                c = c ^ np.bitwise_xor.reduce(c, 2, keepdims=True) ^ doubled(c ^ np.roll(c, -1, 2))
            state = c.reshape(n, 16) ^ key
        return state

    return Case(source, [Launch("encrypt", (n,), None, [plain, out, keys, box])], out, expected, 0)
