// Counts elements into bins, each of which runs from its own low up to the next. The host defines:
//   T         the type of the elements
//   DISTANCE  a type that holds the difference of two
//   REAL      the type in which a bin is estimated
//   COPIES    of the counts, which spread the contention for them
//   IS_EVEN   if that estimate is always within half a bin

static int find_bin(T value, global const T *lows, int bins, REAL scale, REAL shift) {
#if IS_EVEN
    DISTANCE distance = (DISTANCE)value - (DISTANCE)lows[0];
    int nearest = min((int)rint(distance * scale + shift), bins - 1);
    return nearest - (value < lows[nearest]);
#else
    int bin = 0;
    for (int size = bins; size > 1; size -= size / 2)
        bin += value >= lows[bin + size / 2] ? size / 2 : 0;
    return bin;
#endif
}

kernel void histogram(global const T *in, long count, global const T *lows, int bins, T last, REAL scale, REAL shift,
                      global uint *counts) {
    long i = get_global_id(0);
    if (i >= count)
        return;
    T value = in[i];
    if (value >= lows[0] && value <= last)
        atomic_inc(&counts[(int)(i / 32 % COPIES) * bins + find_bin(value, lows, bins, scale, shift)]);
}
