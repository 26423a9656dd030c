// Reduction and scan. The host defines:
//   IN, T     the types of the elements and of the results
//   OPERATOR  an associative expression in a and b
//   LANES     the width of a tile
//   RUN       the elements in a tile or a run; a multiple of LANES
//   SERIAL    the attributes of kernels in which each work-item walks a run of its own

enum { BLOCK = 8 }; // elements combined among themselves first, so that one operation need not wait for the last

static T combine(T a, T b) {
    return OPERATOR;
}

// For a commutative operator. Work-item (lane, tile) folds one column of a tile, so neighbours read neighbours.
kernel void fold_columns(global const IN *in, long count, global T *out) {
    long lane = get_global_id(0), tile = get_global_id(1);
    global const IN *column = in + tile * RUN + lane;
    int size = min(count - tile * RUN, (long)RUN), rows = size / LANES;
    if (lane >= size)
        return;
    T total = column[0];
    for (int row = 1; row < rows; row++)
        total = combine(total, column[row * LANES]);
    if (rows && lane < size % LANES)
        total = combine(total, column[rows * LANES]);
    out[tile * LANES + lane] = total;
}

// Folds each `length` elements, in order.
kernel SERIAL void fold_runs(global const IN *in, long count, int length, global T *out) {
    long run = get_global_id(0), i = run * length, end = min(count, i + length);
    if (i >= count)
        return;
    T total = in[i++];
    for (; i + BLOCK <= end; i += BLOCK) {
        T block = in[i];
#pragma unroll
        for (int k = 1; k < BLOCK; k++)
            block = combine(block, in[i + k]);
        total = combine(total, block);
    }
    for (; i < end; i++)
        total = combine(total, in[i]);
    out[run] = total;
}

// `carries` is the scan of the runs' totals.
kernel SERIAL void scan_runs(global const IN *in, long count, global const T *carries, global T *out) {
    long run = get_global_id(0), i = run * RUN, end = min(count, i + RUN);
    if (i >= count)
        return;
    T total = in[i];
    if (run)
        total = combine(carries[run - 1], total);
    out[i++] = total;
    for (; i + BLOCK <= end; i += BLOCK) {
        T before = total, block = in[i];
        out[i] = combine(before, block);
#pragma unroll
        for (int k = 1; k < BLOCK; k++) {
            block = combine(block, in[i + k]);
            out[i + k] = total = combine(before, block);
        }
    }
    for (; i < end; i++)
        out[i] = total = combine(total, in[i]);
}
