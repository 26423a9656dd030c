// One pass of a stable radix sort, lowest digit first. Each work-item takes a run of `length` elements. The host defines:
//   T              the unsigned type as wide as an element
//   INFINITY_BITS  if the elements are floating-point numbers
//   DIGIT_BITS
//   SERIAL         the kernels' attributes

#define DIGITS (1 << DIGIT_BITS)
#define SIGN ((T)1 << (8 * sizeof(T) - 1))

// Orders as NumPy does: the zeros are equal, and so are all NaNs, which come last. An integer counts from `least`.
static uint digit_of(T bits, T least, int shift) {
#ifdef INFINITY_BITS
    T magnitude = bits & ~SIGN, negative = -(bits >> (8 * sizeof(T) - 1));
    T key = (SIGN + ((magnitude ^ negative) - negative)) | -(T)(magnitude > INFINITY_BITS);
#else
    T key = bits - least;
#endif
    return key >> shift & (DIGITS - 1);
}

// Digit by digit, so that the scan of `counts` says where each run's share of each digit ends.
kernel SERIAL void count_digits(global const T *in, long count, long length, T least, int shift, global uint *counts) {
    long run = get_global_id(0), runs = get_global_size(0), end = min(count, (run + 1) * length);
    uint own[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++)
        own[digit] = 0;
    for (long i = run * length; i < end; i++)
        own[digit_of(in[i], least, shift)]++;
    for (int digit = 0; digit < DIGITS; digit++)
        counts[digit * runs + run] = own[digit];
}

// WITH_INDICES, each element takes its original index along.
kernel SERIAL void distribute(global const T *in, long count, long length, T least, int shift, global const ulong *ends,
                              global T *out
#ifdef WITH_INDICES
                              , int is_first, global const long *indices_in, global long *indices_out
#endif
) {
    long run = get_global_id(0), runs = get_global_size(0), end = min(count, (run + 1) * length);
    ulong next[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++)
        next[digit] = digit || run ? ends[digit * runs + run - 1] : 0;
    for (long i = run * length; i < end; i++) {
        T element = in[i];
        ulong place = next[digit_of(element, least, shift)]++;
        out[place] = element;
#ifdef WITH_INDICES
        indices_out[place] = is_first ? i : indices_in[i];
#endif
    }
}
