// One explicit step of the heat equation, with the border held fixed. Launch with global_size=(width, height).
kernel void heat(global const float *old, global float *next, float rate) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    int i = y * width + x;
    float change = 0;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        change = old[i - 1] + old[i + 1] + old[i - width] + old[i + width] - 4 * old[i];
    next[i] = old[i] + rate * change;
}
