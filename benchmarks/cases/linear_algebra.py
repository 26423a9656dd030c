"""Dense and sparse linear algebra."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, held_out_case, i32, round_up, u32, yardstick_case


def _matmul(rng, source, local):
    n = 528
    a, b, c = rng.random((n, n), f32), rng.random((n, n), f32), np.zeros((n, n), f32)
    return Case(source, [Launch("matmul", (n, n), local, [a, b, c, i32(n)])], c, lambda: a.astype(f64) @ b)


@yardstick_case
def matmul_naive(rng):
    source = """
    kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
        int col = get_global_id(0), row = get_global_id(1);
        float sum = 0.0f;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }"""
    return _matmul(rng, source, None)


@yardstick_case
def matmul_rows_first(rng):
    source = """
    kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
        int row = get_global_id(0), col = get_global_id(1);
        float sum = 0.0f;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }"""
    return _matmul(rng, source, None)


@yardstick_case
def matmul_tiled(rng):
    source = """
    #define T 16
    kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
        local float ta[T][T], tb[T][T];
        int lx = get_local_id(0), ly = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
        float sum = 0.0f;
        for (int t = 0; t < n; t += T) {
            ta[ly][lx] = a[row * n + t + lx];
            tb[ly][lx] = b[(t + ly) * n + col];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < T; k++) sum += ta[ly][k] * tb[k][lx];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        c[row * n + col] = sum;
    }"""
    return _matmul(rng, source, (16, 16))


@case
def sgemm_register_tiles(rng):
    m, n, k = 256, 288, 320
    a, b, c = rng.random((k, m), f32), rng.random((n, k), f32), np.zeros((n, m), f32)
    source = """
    #define TS 32
    #define WPT 8
    #define RTS (TS / WPT)

    // Column-major, with WPT results for each work-item.
    __kernel void sgemm(const int M, const int N, const int K, const __global float *A, const __global float *B,
                        __global float *C) {
        const int row = get_local_id(0);
        const int col = get_local_id(1);
        const int global_row = TS * get_group_id(0) + row;
        const int global_col = TS * get_group_id(1) + col;
        __local float a_tile[TS][TS];
        __local float b_tile[TS][TS];

        float acc[WPT];
        for (int w = 0; w < WPT; w++) acc[w] = 0.0f;

        for (int t = 0; t < K / TS; t++) {
            for (int w = 0; w < WPT; w++) {
                a_tile[col + w * RTS][row] = A[(TS * t + col + w * RTS) * M + global_row];
                b_tile[col + w * RTS][row] = B[(global_col + w * RTS) * K + TS * t + row];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < TS; k++)
                for (int w = 0; w < WPT; w++) acc[w] += a_tile[k][row] * b_tile[col + w * RTS][k];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int w = 0; w < WPT; w++) C[(global_col + w * RTS) * M + global_row] = acc[w];
    }"""
    launch = Launch("sgemm", (m, n // 8), (32, 4), [i32(m), i32(n), i32(k), a, b, c])
    return Case(source, [launch], c, lambda: b.astype(f64) @ a)


@case
def complex_matmul(rng):
    m, k, n = 211, 180, 233
    a, b = rng.standard_normal((m, k, 2), f32), rng.standard_normal((k, n, 2), f32)
    c = np.zeros((m, n, 2), f32)
    source = """
    typedef float2 cfloat;

    cfloat cmul(cfloat a, cfloat b) {
        return (cfloat)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
    }

    __kernel void cgemm(const int M, const int N, const int K,
                        __global const cfloat *A, __global const cfloat *B, __global cfloat *C) {
        const int col = get_global_id(0);
        const int row = get_global_id(1);
        if (row < M && col < N) {
            cfloat sum = (cfloat)(0.0f, 0.0f);
            for (int k = 0; k < K; k++)
                sum += cmul(A[row * K + k], B[k * N + col]);
            C[row * N + col] = sum;
        }
    }"""

    def expected():
        product = np.einsum("ik,kj->ij", a[..., 0] + 1j * a[..., 1], b[..., 0] + 1j * b[..., 1])
        return np.stack([product.real, product.imag], -1)

    launch = Launch("cgemm", (round_up(n, 8), round_up(m, 8)), (8, 8), [i32(m), i32(n), i32(k), a, b, c])
    return Case(source, [launch], c, expected)


@yardstick_case
def matvec(rng):
    rows, cols = 2000, 1500
    a, x, y = rng.random((rows, cols), f32), rng.random(cols, f32), np.zeros(rows, f32)
    source = """
    kernel void matvec(global const float *a, global const float *x, global float *y, int cols) {
        int row = get_global_id(0);
        float sum = 0.0f;
        for (int k = 0; k < cols; k++) sum += a[row * cols + k] * x[k];
        y[row] = sum;
    }"""
    return Case(source, [Launch("matvec", (rows,), None, [a, x, y, i32(cols)])], y, lambda: a.astype(f64) @ x)


@case
def transposed_matvec_f64(rng):
    rows, cols = 3000, 2000
    a, x, start = rng.standard_normal((rows, cols)), rng.standard_normal(rows), rng.standard_normal(cols)
    y = start.copy()
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    // y = alpha * A^T x + beta * y
    __kernel void gemv_t(unsigned int rows, unsigned int cols, double alpha, __global const double *A,
                         __global const double *x, double beta, __global double *y) {
        size_t j = get_global_id(0);
        double dot = 0.0;
        for (size_t i = 0; i < rows; ++i)
            dot += A[i * cols + j] * x[i];
        y[j] = alpha * dot + beta * y[j];
    }"""
    launch = Launch("gemv_t", (cols,), None, [u32(rows), u32(cols), f64(0.7), a, x, f64(0.3), y])
    return Case(source, [launch], y, lambda: 0.7 * np.einsum("ij,i->j", a, x) + 0.3 * start, 1e-12, reset=[y])


@case
def normal_product_f64(rng):
    nx, ny = 1400, 1300
    a, x, tmp, y = rng.random((nx, ny)), rng.random(ny), np.zeros(nx), np.zeros(ny)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef double DATA_TYPE;

    __kernel void times_a(__global DATA_TYPE *A, __global DATA_TYPE *x, __global DATA_TYPE *tmp, int nx, int ny) {
        int i = get_global_id(0);
        if (i < nx) {
            tmp[i] = 0;
            for (int j = 0; j < ny; j++) tmp[i] += A[i * ny + j] * x[j];
        }
    }

    __kernel void times_at(__global DATA_TYPE *A, __global DATA_TYPE *y, __global DATA_TYPE *tmp, int nx, int ny) {
        int j = get_global_id(0);
        if (j < ny) {
            y[j] = 0;
            for (int i = 0; i < nx; i++) y[j] += A[i * ny + j] * tmp[i];
        }
    }"""
    launches = [
        Launch("times_a", (round_up(nx, 32),), (32,), [a, x, tmp, i32(nx), i32(ny)]),
        Launch("times_at", (round_up(ny, 32),), (32,), [a, y, tmp, i32(nx), i32(ny)]),
    ]
    return Case(source, launches, y, lambda: a.T @ (a @ x), 1e-12)


@case
def symmetric_update_f64(rng):
    n, m = 250, 200
    a, start = rng.random((n, m)), rng.random((n, n))
    c = start.copy()
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef double DATA_TYPE;
    __kernel void syrk(__global DATA_TYPE *a, __global DATA_TYPE *c, DATA_TYPE alpha, DATA_TYPE beta, int m, int n) {
        int j = get_global_id(0);
        int i = get_global_id(1);
        if ((i < n) && (j < n)) {
            c[i * n + j] *= beta;
            int k;
            for (k = 0; k < m; k++) {
                c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
            }
        }
    }"""
    launch = Launch("syrk", (round_up(n, 32), round_up(n, 8)), (32, 8), [a, c, f64(1.5), f64(1.2), i32(m), i32(n)])
    return Case(source, [launch], c, lambda: 1.2 * start + 1.5 * np.einsum("ik,jk", a, a), 1e-12, reset=[c])


@case
def kronecker_product(rng):
    a, b = rng.random((61, 47), f32), rng.random((29, 37), f32)
    out = np.zeros((61 * 29, 47 * 37), f32)
    source = """
    __kernel void kron(__global const float *A, __global const float *B, __global float *C,
                       const unsigned int a_cols, const unsigned int b_rows, const unsigned int b_cols) {
        unsigned int col = get_global_id(0);
        unsigned int row = get_global_id(1);
        float a = A[(row / b_rows) * a_cols + col / b_cols];
        float b = B[(row % b_rows) * b_cols + col % b_cols];
        C[row * a_cols * b_cols + col] = a * b;
    }"""
    launch = Launch("kron", out.shape[::-1], None, [a, b, out, u32(a.shape[1]), *map(u32, b.shape)])
    return Case(source, [launch], out, lambda: np.kron(a, b))


@yardstick_case
def spmv_csr(rng):
    n = 100_000
    starts = np.concatenate([[0], rng.integers(1, 40, n).cumsum()]).astype(i32)
    columns, values = rng.integers(0, n, starts[-1], i32), rng.random(starts[-1], f32)
    x, y = rng.random(n, f32), np.zeros(n, f32)
    source = """
    kernel void spmv(global const int *starts, global const int *columns, global const float *values,
                     global const float *x, global float *y) {
        int row = get_global_id(0);
        float sum = 0.0f;
        for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
        y[row] = sum;
    }"""
    launch = Launch("spmv", (n,), None, [starts, columns, values, x, y])
    return Case(source, [launch], y, lambda: np.add.reduceat(values.astype(f64) * x[columns], starts[:-1]))


@case
def gaussian_elimination_f64(rng):
    n = 211
    start = rng.random((n, n)) + n * np.eye(n)
    a, m = start.copy(), np.zeros((n, n))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable

    __kernel void multipliers(__global double *m, __global const double *a, const int size, const int t) {
        int id = get_global_id(0);
        if (id < size - 1 - t)
            m[size * (id + t + 1) + t] = a[size * (id + t + 1) + t] / a[size * t + t];
    }

    __kernel void eliminate(__global const double *m, __global double *a, const int size, const int t) {
        int idx = get_global_id(0);
        int idy = get_global_id(1);
        if (idx < size - 1 - t && idy < size - t)
            a[size * (idx + 1 + t) + (idy + t)] -= m[size * (idx + 1 + t) + t] * a[size * t + (idy + t)];
    }"""

    def expected():
        u = start.copy()
        for t in range(n - 1):
            u[t + 1 :] -= np.outer(u[t + 1 :, t] / u[t, t], u[t])
        return u

    launches = [
        Launch(kernel, size, None, [m, a, i32(n), i32(t)])
        for t in range(n - 1)
        for kernel, size in [("multipliers", (n,)), ("eliminate", (n, n))]
    ]
    return Case(source, launches, a, expected, 1e-12, reset=[a])


@case
def batched_cholesky(rng):
    count, n = 2003, 16
    roots = rng.standard_normal((count, n, n), f32)
    matrices, factors = roots @ roots.swapaxes(1, 2) + n * np.eye(n, dtype=f32), np.zeros((count, n, n), f32)
    source = """
    #define N 16
    // One work-group for each matrix, one work-item for each row.
    __kernel void cholesky(__global const float *matrices, __global float *factors) {
        __local float A[N][N];
        const int row = get_local_id(0);
        const size_t offset = get_group_id(0) * N * N;
        for (int j = 0; j < N; j++) A[j][row] = matrices[offset + j * N + row];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < N; k++) {
            if (row == k) A[k][k] = sqrt(A[k][k]);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (row > k) A[row][k] /= A[k][k];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int j = k + 1; j <= row; j++) A[row][j] -= A[row][k] * A[j][k];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int j = 0; j < N; j++) factors[offset + row * N + j] = j <= row ? A[row][j] : 0.0f;
    }"""
    launch = Launch("cholesky", (count * n,), (n,), [matrices, factors])
    return Case(source, [launch], factors, lambda: np.linalg.cholesky(matrices))


@case
def tridiagonal_systems(rng):
    systems, n = 8009, 64
    lower, upper, rhs = rng.uniform(-1, 1, (3, systems, n)).astype(f32)
    diagonal, x = 3 + rng.random((systems, n), f32), np.zeros((systems, n), f32)
    source = """
    #define MAX_N 128
    __kernel void thomas(__global const float *a, __global const float *b, __global const float *c,
                         __global const float *d, __global float *x, int n, int num_systems) {
        int system = get_global_id(0);
        if (system >= num_systems) return;
        int base = system * n;
        float cp[MAX_N], dp[MAX_N];
        cp[0] = c[base] / b[base];
        dp[0] = d[base] / b[base];
        for (int i = 1; i < n; i++) {
            float m = 1.0f / (b[base + i] - a[base + i] * cp[i - 1]);
            cp[i] = c[base + i] * m;
            dp[i] = (d[base + i] - a[base + i] * dp[i - 1]) * m;
        }
        x[base + n - 1] = dp[n - 1];
        for (int i = n - 2; i >= 0; i--) x[base + i] = dp[i] - cp[i] * x[base + i + 1];
    }"""

    def expected():
        guess = np.zeros((systems, n + 2), f32)
        for _ in range(40):  # Jacobi's iteration gains a factor of 1.5 or more each time
            guess[:, 1:-1] = (rhs - lower * guess[:, :-2] - upper * guess[:, 2:]) / diagonal
        return guess[:, 1:-1]

    launch = Launch("thomas", (round_up(systems, 64),), (64,), [lower, diagonal, upper, rhs, x, i32(n), i32(systems)])
    return Case(source, [launch], x, expected)


@case
def conjugate_gradient_f64(rng):
    n, steps, groups = 100_003, 6, 64
    diagonal, b = 2.5 + rng.random(n), rng.standard_normal(n)
    x, r, p, q = np.zeros(n), b.copy(), b.copy(), np.zeros(n)
    partial, rr, pq = np.zeros(groups), np.zeros(steps + 1), np.zeros(steps)
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    __kernel void apply(__global const double *diagonal, __global const double *p, __global double *q, int n) {
        int i = get_global_id(0);
        if (i >= n) return;
        double sum = diagonal[i] * p[i];
        if (i > 0) sum -= p[i - 1];
        if (i < n - 1) sum -= p[i + 1];
        q[i] = sum;
    }
    __kernel void dot_partial(__global const double *a, __global const double *b, __global double *partial,
                              __local double *scratch, int n) {
        int lid = get_local_id(0);
        double sum = 0.0;
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
        scratch[lid] = sum;
        for (int offset = get_local_size(0) / 2; offset > 0; offset /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < offset) scratch[lid] += scratch[lid + offset];
        }
        if (lid == 0) partial[get_group_id(0)] = scratch[0];
    }
    __kernel void dot_final(__global const double *partial, int count, __global double *out, int slot) {
        double sum = 0.0;
        for (int i = 0; i < count; i++) sum += partial[i];
        out[slot] = sum;
    }
    __kernel void advance(__global double *x, __global double *r, __global const double *p, __global const double *q,
                          __global const double *rr, __global const double *pq, int k, int n) {
        int i = get_global_id(0);
        if (i < n) {
            double alpha = rr[k] / pq[k];
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
    }
    __kernel void turn(__global double *p, __global const double *r, __global const double *rr, int k, int n) {
        int i = get_global_id(0);
        if (i < n) p[i] = r[i] + rr[k + 1] / rr[k] * p[i];
    }"""

    def expected():
        solution, residual, direction = np.zeros(n), b, b
        for _ in range(steps):
            product = diagonal * direction - np.convolve(direction, [1, 0, 1], "same")
            before = residual @ residual
            alpha = before / (direction @ product)
            solution, residual = solution + alpha * direction, residual - alpha * product
            direction = residual + residual @ residual / before * direction
        return solution

    def each(kernel, *args):
        return Launch(kernel, (round_up(n, 256),), (256,), [*args, i32(n)])

    def dot(u, v, out, slot):
        yield Launch("dot_partial", (groups * 128,), (128,), [u, v, partial, Local(128, 8), i32(n)])
        yield Launch("dot_final", (1,), None, [partial, i32(groups), out, i32(slot)])

    launches = [*dot(r, r, rr, 0)]
    for k in range(steps):
        launches += [each("apply", diagonal, p, q), *dot(p, q, pq, k), each("advance", x, r, p, q, rr, pq, i32(k))]
        launches += [*dot(r, r, rr, k + 1), each("turn", p, r, rr, i32(k))]
    return Case(source, launches, x, expected, 1e-10, reset=[x, r, p])


@held_out_case
def element_stiffness_f64(rng):
    n = 200_000
    nodes = rng.random((n + 64, 3))
    elements = (np.arange(n)[:, None] + rng.integers(0, 16, (n, 4)) + [0, 16, 32, 48]).astype(i32)
    out = np.zeros((n, 4, 4))
    source = """
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    // The Laplacian on linear tetrahedra, times each one's volume so that slivers need no care.
    __kernel void stiffness(const int count, __global const double *coords, __global const int *connectivity,
                            __global double *matrices) {
        const int e = get_global_id(0);
        if (e >= count) return;
        double X[4][3], J[3][3], grad[4][3];
        for (int a = 0; a < 4; ++a)
            for (int d = 0; d < 3; ++d)
                X[a][d] = coords[3 * connectivity[4 * e + a] + d];
        for (int a = 0; a < 3; ++a)
            for (int d = 0; d < 3; ++d)
                J[a][d] = X[a + 1][d] - X[0][d];
        for (int d = 0; d < 3; ++d) {
            grad[0][d] = 0.0;
            for (int a = 0; a < 3; ++a) {
                const int a1 = (a + 1) % 3, a2 = (a + 2) % 3, d1 = (d + 1) % 3, d2 = (d + 2) % 3;
                grad[a + 1][d] = J[a1][d1] * J[a2][d2] - J[a1][d2] * J[a2][d1];
                grad[0][d] -= grad[a + 1][d];
            }
        }
        for (int a = 0; a < 4; ++a)
            for (int b = 0; b < 4; ++b) {
                double sum = 0.0;
                for (int d = 0; d < 3; ++d) sum += grad[a][d] * grad[b][d];
                matrices[16 * e + 4 * a + b] = sum / 36.0;
            }
    }"""

    def expected():
        edges = nodes[elements[:, 1:]] - nodes[elements[:, :1]]
        normals = np.cross(np.roll(edges, -1, 1), np.roll(edges, -2, 1))
        gradients = np.concatenate([-normals.sum(1, keepdims=True), normals], 1)
        return np.einsum("ead,ebd->eab", gradients, gradients) / 36

    launch = Launch("stiffness", (round_up(n, 128),), (128,), [i32(n), nodes, elements, out])
    return Case(source, [launch], out, expected, 1e-12)


@held_out_case
def spmv_ellpack(rng):
    n, width = 100_000, 24
    columns = ((np.arange(n) + rng.integers(-400, 400, (width, n))) % n).astype(i32)
    columns[np.arange(width)[:, None] >= rng.integers(12, width + 1, n)] = -1
    values, x, y = rng.standard_normal((width, n), f32), rng.standard_normal(n, f32), np.zeros(n, f32)
    source = """
    __kernel void spmv_ell(const unsigned int rows, const unsigned int per_row, __global const int *restrict columns,
                           __global const float *restrict values, __global const float *restrict x,
                           __global float *restrict y) {
        const unsigned int row = get_global_id(0);
        if (row < rows) {
            float dot = 0;
            for (unsigned int k = 0, at = row; k < per_row; k++, at += rows) {
                const int column = columns[at];
                if (column != -1)
                    dot = mad(values[at], x[column], dot);
            }
            y[row] = dot;
        }
    }"""
    launch = Launch("spmv_ell", (round_up(n, 256),), (256,), [u32(n), u32(width), columns, values, x, y])
    return Case(source, [launch], y, lambda: (values.astype(f64) * x[columns] * (columns >= 0)).sum(0))
