// One sum for each work-group, by a tree in local memory. The local size is a power of two, `partial` has that many
// elements, and the global size is `count` rounded up to a multiple of it.
kernel void group_sums(global const float *x, int count, local float *partial, global float *sums) {
    int i = get_global_id(0), id = get_local_id(0);
    partial[id] = i < count ? x[i] : 0;
    for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < half_size)
            partial[id] += partial[id + half_size];
    }
    if (id == 0)
        sums[get_group_id(0)] = partial[0];
}
