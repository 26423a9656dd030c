// Counts elements into bins, of which the last includes its upper edge. The host defines:
//   IN, T    the types of the elements and of the edges
//   COPIES   of the counts, which spread the contention for them
//   IS_EVEN  if scaling puts every edge well within half a bin of its number

// The host has checked that scaling with two roundings.
#pragma OPENCL FP_CONTRACT OFF

static int find_bin(T value, global const T *edges, int bins, T scale) {
#if IS_EVEN
    int nearest = rint((value - edges[0]) * scale);
    return nearest - (value < edges[nearest]);
#else
    int bin = 0;
    for (int size = bins + 1; size > 1; size -= size / 2)
        bin += value >= edges[bin + size / 2] ? size / 2 : 0;
    return bin;
#endif
}

kernel void histogram(global const IN *in, long count, global const T *edges, int bins, T scale, global uint *counts) {
    long i = get_global_id(0);
    if (i >= count)
        return;
    T value = in[i];
    if (value >= edges[0] && value <= edges[bins])
        atomic_inc(&counts[(int)(i / 32 % COPIES) * bins + min(find_bin(value, edges, bins, scale), bins - 1)]);
}
