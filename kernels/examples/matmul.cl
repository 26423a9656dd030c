// c = a @ b, where a has `inner` columns. Launch with global_size=(columns of c, rows of c).
kernel void matmul(global const float *a, global const float *b, global float *c, int inner) {
    int column = get_global_id(0), row = get_global_id(1), columns = get_global_size(0);
    float sum = 0;
    for (int k = 0; k < inner; k++)
        sum += a[row * inner + k] * b[k * columns + column];
    c[row * columns + column] = sum;
}
