// For each pixel of the rectangle from `low` to `high`, the steps that z = z * z + c takes to escape, up to `limit`.
// Launch with global_size=(width, height).
kernel void mandelbrot(global int *steps, float2 low, float2 high, int limit) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float2 c = mix(low, high, (float2)((x + 0.5f) / width, (y + 0.5f) / height));
    float2 z = 0;
    int step = 0;
    for (; step < limit && dot(z, z) <= 4; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps[y * width + x] = step;
}
