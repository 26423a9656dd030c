"""Neural networks and classical machine learning."""

import numpy as np
from case import Case, Launch, Local, case, f32, f64, held_out_case, i32, round_up, u8, yardstick_case


@case
def dense_gelu(rng):
    batch, inputs, outputs = 96, 512, 500
    x, weights = rng.standard_normal((batch, inputs), f32), rng.standard_normal((outputs, inputs), f32) / 20
    bias, out = rng.standard_normal(outputs, f32), np.zeros((batch, outputs), f32)
    source = """
    inline float gelu(float x) {
        return 0.5f * x * (1.0f + tanh(0.7978845608f * (x + 0.044715f * x * x * x)));
    }

    __kernel void dense(__global const float *input, __global const float *weights, __global const float *bias,
                        __global float *output, const int inputs, const int outputs, const int total) {
        const int index = get_global_id(0);
        if (index >= total) return;
        const int sample = index / outputs;
        const int neuron = index - sample * outputs;
        float4 acc = (float4)0;
        for (int k = 0; k < inputs / 4; k++)
            acc = mad(vload4(k, input + sample * inputs), vload4(k, weights + neuron * inputs), acc);
        output[index] = gelu(acc.x + acc.y + acc.z + acc.w + bias[neuron]);
    }"""

    def expected():
        z = x.astype(f64) @ weights.T + bias
        return z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))

    args = [x, weights, bias, out, i32(inputs), i32(outputs), i32(out.size)]
    return Case(source, [Launch("dense", (round_up(out.size, 256),), (256,), args)], out, expected)


@case
def convolution_layer(rng):
    inputs, outputs, side, k = 16, 32, 58, 3
    edge = side - k + 1
    x, weights = rng.standard_normal((inputs, side, side), f32), rng.standard_normal((outputs, inputs, k, k), f32)
    bias, out = rng.standard_normal(outputs, f32), np.zeros((outputs, edge, edge), f32)
    source = """
    __kernel void conv_relu(__global const float *input, __global const float *weights, __global const float *bias,
                            __global float *output, int in_channels, int in_size, int out_size, int ksize) {
        const int col = get_global_id(0);
        const int row = get_global_id(1);
        const int oc = get_global_id(2);
        float acc = bias[oc];
        for (int ic = 0; ic < in_channels; ic++)
            for (int ky = 0; ky < ksize; ky++)
                for (int kx = 0; kx < ksize; kx++)
                    acc += input[(ic * in_size + row + ky) * in_size + col + kx]
                         * weights[((oc * in_channels + ic) * ksize + ky) * ksize + kx];
        output[(oc * out_size + row) * out_size + col] = acc > 0 ? acc : 0;
    }"""

    def expected():
        windows = np.lib.stride_tricks.sliding_window_view(x.astype(f64), (edge, edge), (1, 2))
        return np.maximum(np.tensordot(weights, windows, 3) + bias[:, None, None], 0)

    args = [x, weights, bias, out, *map(i32, (inputs, side, edge, k))]
    return Case(source, [Launch("conv_relu", (edge, edge, outputs), None, args)], out, expected)


@case
def depthwise_convolution(rng):
    batch, channels, size, k, stride, pad = 2, 64, 112, 3, 2, 1
    side = (size + 2 * pad - k) // stride + 1
    x, out = rng.standard_normal((batch, channels, size, size), f32), np.zeros((batch, channels, side, side), f32)
    weights, bias = rng.standard_normal((channels, k, k), f32), rng.standard_normal(channels, f32)
    source = """
    __kernel void depthwise(__global const float *input, __global const float *weights, __global const float *bias,
                            __global float *output, int total, int C, int H, int W, int OH, int OW,
                            int K, int stride, int pad) {
        int index = get_global_id(0);
        if (index >= total) return;
        int ow = index % OW;
        int oh = (index / OW) % OH;
        int c = (index / (OW * OH)) % C;
        int n = index / (OW * OH * C);

        float acc = bias[c];
        for (int kh = 0; kh < K; kh++) {
            for (int kw = 0; kw < K; kw++) {
                int ih = oh * stride - pad + kh, iw = ow * stride - pad + kw;
                if (ih < 0 || ih >= H || iw < 0 || iw >= W) continue;
                acc += input[((n * C + c) * H + ih) * W + iw] * weights[(c * K + kh) * K + kw];
            }
        }
        output[index] = fmin(fmax(acc, 0.0f), 6.0f);
    }"""

    def expected():
        padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (k, k), (2, 3))[:, :, ::stride, ::stride]
        return np.clip(np.einsum("nchwij,cij->nchw", windows, weights) + bias[:, None, None], 0, 6)

    args = [x, weights, bias, out, *map(i32, (out.size, channels, size, size, side, side, k, stride, pad))]
    return Case(source, [Launch("depthwise", (round_up(out.size, 256),), (256,), args)], out, expected)


@case
def image_to_columns(rng):
    channels, side, k = 48, 56, 3
    image, out = rng.random((channels, side, side), f32), np.zeros((channels, k, k, side, side), f32)
    source = """
    #define KERNEL_LOOP(i, n) for (int i = get_global_id(0); i < (n); i += get_global_size(0))

    __kernel void im2col(const int n, __global const float *image, const int height, const int width,
                         const int ksize, const int pad, const int stride, const int height_col,
                         const int width_col, __global float *columns) {
        KERNEL_LOOP(index, n) {
            int w_out = index % width_col;
            int h_out = (index / width_col) % height_col;
            int channel = index / width_col / height_col;
            int h_in = h_out * stride - pad;
            int w_in = w_out * stride - pad;
            __global float *col = columns + (channel * ksize * ksize * height_col + h_out) * width_col + w_out;
            for (int i = 0; i < ksize; ++i) {
                for (int j = 0; j < ksize; ++j) {
                    int h = h_in + i, w = w_in + j;
                    *col = (h >= 0 && w >= 0 && h < height && w < width)
                         ? image[(channel * height + h) * width + w] : 0;
                    col += height_col * width_col;
                }
            }
        }
    }"""

    def expected():
        return np.lib.stride_tricks.sliding_window_view(np.pad(image, [(0, 0), (1, 1), (1, 1)]), (side, side), (1, 2))

    args = [i32(image.size), image, *map(i32, (side, side, k, 1, 1, side, side)), out]
    return Case(source, [Launch("im2col", (128 * 256,), (256,), args)] * 2, out, expected, 0)


@case
def max_pooling(rng):
    planes, n, m = 128, 113, 56
    x, out = rng.standard_normal((planes, n, n), f32), np.zeros((planes, m, m), f32)
    source = """
    __kernel void max_pool(const int total, __global const float *in, const int height, const int width,
                           const int out_height, const int out_width, const int size, const int stride,
                           __global float *out) {
        for (int index = get_global_id(0); index < total; index += get_global_size(0)) {
            const int ox = index % out_width;
            const int oy = (index / out_width) % out_height;
            const int plane = index / out_width / out_height;
            const int y_end = min(oy * stride + size, height), x_end = min(ox * stride + size, width);
            __global const float *slice = in + plane * height * width;
            float best = -FLT_MAX;
            for (int y = oy * stride; y < y_end; ++y)
                for (int x = ox * stride; x < x_end; ++x)
                    best = fmax(best, slice[y * width + x]);
            out[index] = best;
        }
    }"""

    def expected():
        return np.maximum.reduce([x[:, j : j + 2 * m : 2, i : i + 2 * m : 2] for j, i in np.ndindex(3, 3)])

    args = [i32(out.size), x, *map(i32, (n, n, m, m, 3, 2)), out]
    return Case(source, [Launch("max_pool", (128 * 256,), (256,), args)], out, expected, 0)


@case
def layer_norm(rng):
    rows, width, group = 2048, 768, 64
    x, out = rng.standard_normal((rows, width), f32), np.zeros((rows, width), f32)
    gain, bias = rng.random((2, width), f32)
    source = """
    __kernel void layer_norm(__global const float *x, __global const float *gain, __global const float *bias,
                             __global float *y, int width, __local float2 *partial) {
        int lid = get_local_id(0), step = get_local_size(0);
        x += get_group_id(0) * width;
        y += get_group_id(0) * width;
        float2 sums = (float2)(0.0f, 0.0f);
        for (int i = lid; i < width; i += step) {
            sums.x += x[i];
            sums.y += x[i] * x[i];
        }
        partial[lid] = sums;
        for (int s = step / 2; s > 0; s /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < s) partial[lid] += partial[lid + s];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        float mean = partial[0].x / width;
        float scale = 1.0f / sqrt(partial[0].y / width - mean * mean + 1e-5f);
        for (int i = lid; i < width; i += step) y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
    }"""

    def expected():
        return (x - x.mean(1, f64, keepdims=True)) / np.sqrt(x.var(1, f64, keepdims=True) + 1e-5) * gain + bias

    launch = Launch("layer_norm", (rows * group,), (group,), [x, gain, bias, out, i32(width), Local(group, 8)])
    return Case(source, [launch], out, expected)


@case
def softmax_rows(rng):
    rows, cols, group = 1024, 1000, 128
    logits, out = 3 * rng.standard_normal((rows, cols), f32), np.zeros((rows, cols), f32)
    source = """
    __kernel void softmax(__global const float *x, __global float *y, const int cols, __local float *scratch) {
        const int lid = get_local_id(0);
        const int size = get_local_size(0);
        x += get_group_id(0) * cols;
        y += get_group_id(0) * cols;

        float top = -FLT_MAX;
        for (int i = lid; i < cols; i += size) top = fmax(top, x[i]);
        scratch[lid] = top;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int stride = size / 2; stride > 0; stride /= 2) {
            if (lid < stride) scratch[lid] = fmax(scratch[lid], scratch[lid + stride]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        top = scratch[0];
        barrier(CLK_LOCAL_MEM_FENCE);

        float sum = 0.0f;
        for (int i = lid; i < cols; i += size) {
            float e = exp(x[i] - top);
            y[i] = e;
            sum += e;
        }
        scratch[lid] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int stride = size / 2; stride > 0; stride /= 2) {
            if (lid < stride) scratch[lid] += scratch[lid + stride];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int i = lid; i < cols; i += size) y[i] /= scratch[0];
    }"""

    def expected():
        e = np.exp(logits.astype(f64))
        return e / e.sum(1, keepdims=True)

    launch = Launch("softmax", (rows * group,), (group,), [logits, out, i32(cols), Local(group)])
    return Case(source, [launch], out, expected)


@case
def embedding_bag(rng):
    words, width, bags, length = 20_000, 100, 2003, 32
    table, out = rng.standard_normal((words, width), f32), np.zeros((bags, width), f32)
    tokens = (rng.zipf(1.1, (bags, length)) % words).astype(i32)
    tokens[np.arange(length) >= rng.integers(8, length + 1, (bags, 1))] = -1
    source = """
    __kernel void mean_embedding(__global const float *table, __global const int *tokens, __global float *out,
                                 const int dim, const int max_length, const int total) {
        const int index = get_global_id(0);
        if (index >= total) return;
        const int bag = index / dim, d = index % dim;
        float sum = 0.0f;
        int count = 0;
        for (; count < max_length; count++) {
            int token = tokens[bag * max_length + count];
            if (token < 0) break;
            sum += table[token * dim + d];
        }
        out[index] = count > 0 ? sum / count : 0.0f;
    }"""
    args = [table, tokens, out, i32(width), i32(length), i32(out.size)]
    launch = Launch("mean_embedding", (round_up(out.size, 256),), (256,), args)
    return Case(source, [launch], out, lambda: table[tokens].mean(1, where=tokens[..., None] >= 0))


@case
def cross_entropy_loss(rng):
    n, classes = 12_000, 100
    logits, labels = 3 * rng.standard_normal((n, classes), f32), rng.integers(0, classes, n, i32)
    groups = round_up(n, 128) // 128
    partial = np.zeros(groups, f32)
    source = """
    __kernel void cross_entropy(__global const float *logits, __global const int *labels, __global float *partial,
                                __local float *scratch, int batch, int classes) {
        int sample = get_global_id(0), lid = get_local_id(0);
        float loss = 0.0f;
        if (sample < batch) {
            __global const float *z = &logits[sample * classes];
            float largest = z[0];
            for (int c = 1; c < classes; c++) largest = fmax(largest, z[c]);
            float sum = 0.0f;
            for (int c = 0; c < classes; c++) sum += exp(z[c] - largest);
            loss = largest + log(sum) - z[labels[sample]];
        }
        scratch[lid] = loss;
        barrier(CLK_LOCAL_MEM_FENCE);

        if (lid == 0) {
            float total = 0.0f;
            for (int i = 0; i < get_local_size(0); i++) total += scratch[i];
            partial[get_group_id(0)] = total / batch;
        }
    }"""

    def expected():
        loss = np.log(np.exp(logits, dtype=f64).sum(1)) - logits[np.arange(n), labels]
        return np.add.reduceat(loss, np.arange(0, n, 128)) / n

    args = [logits, labels, partial, Local(128), i32(n), i32(classes)]
    return Case(source, [Launch("cross_entropy", (groups * 128,), (128,), args)], partial, expected)


@case
def adam_step(rng):
    n, step, rate, beta1, beta2 = 2_000_000, 7, 0.01, 0.9, 0.999
    weights, gradient, m = 0.1 * rng.standard_normal((3, n), f32)
    v = 1e-4 * rng.random(n, f32)
    source = """
    __kernel void adam(__global float *w, __global const float *grad, __global float *m, __global float *v,
                       float lr, float beta1, float beta2, float eps, int t) {
        size_t i = get_global_id(0);
        float g = grad[i];
        m[i] = beta1 * m[i] + (1.0f - beta1) * g;
        v[i] = beta2 * v[i] + (1.0f - beta2) * g * g;
        float m_hat = m[i] / (1.0f - pow(beta1, (float)t));
        float v_hat = v[i] / (1.0f - pow(beta2, (float)t));
        w[i] -= lr * m_hat / (sqrt(v_hat) + eps);
    }"""

    def expected():
        mean = (beta1 * m + (1 - beta1) * gradient) / (1 - beta1**step)
        square = (beta2 * v + (1 - beta2) * gradient**2) / (1 - beta2**step)
        return weights - rate * mean / (np.sqrt(square) + 1e-8)

    launch = Launch("adam", (n,), None, [weights, gradient, m, v, *map(f32, (rate, beta1, beta2, 1e-8)), i32(step)])
    return Case(source, [launch], weights, expected, reset=[weights, m, v])


@case
def logistic_gradient(rng):
    n, features, size, epochs, rate = 20_011, 30, 128, 2, 0.5
    x, labels = rng.standard_normal((n, features), f32), rng.integers(0, 2, n, i32)
    weights, errors = 0.2 * rng.standard_normal(features, f32), np.zeros(n, f32)
    source = """
    float sigmoid(float z) { return 1.0f / (1.0f + exp(-z)); }
    __kernel void residuals(__global const float *X, __global const int *y, __global const float *w,
                            __global float *error, int n, int d) {
        int i = get_global_id(0);
        if (i >= n) return;
        float z = 0.0f;
        for (int j = 0; j < d; j++) z += X[i * d + j] * w[j];
        error[i] = sigmoid(z) - y[i];
    }
    // One work-group for each weight.
    __kernel void descend(__global const float *X, __global const float *error, __global float *w,
                          __local float *partial, float rate, int n, int d) {
        int j = get_group_id(0), t = get_local_id(0), threads = get_local_size(0);
        partial[t] = 0.0f;
        for (int i = t; i < n; i += threads) partial[t] += error[i] * X[i * d + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t == 0) {
            float gradient = 0.0f;
            for (int k = 0; k < threads; k++) gradient += partial[k];
            w[j] -= rate * gradient / n;
        }
    }"""

    def expected():
        w = weights.astype(f64)
        for _ in range(epochs):
            w -= rate * (1 / (1 + np.exp(-x @ w)) - labels) @ x / n
        return w

    shape = [i32(n), i32(features)]
    epoch = [
        Launch("residuals", (round_up(n, size),), (size,), [x, labels, weights, errors, *shape]),
        Launch("descend", (features * size,), (size,), [x, errors, weights, Local(size), f32(rate), *shape]),
    ]
    return Case(source, epoch * epochs, weights, expected, reset=[weights])


@yardstick_case
def kmeans_assign(rng):
    n, k, dims = 100_000, 24, 8
    points = rng.integers(0, 100, (n, dims)).astype(f32)
    centres, out = points[:k].copy(), np.zeros(n, i32)
    source = """
    kernel void assign(global const float *points, global const float *centres, global int *out, int k, int dims) {
        int i = get_global_id(0), best = 0;
        float best_distance = INFINITY;
        for (int c = 0; c < k; c++) {
            float distance = 0.0f;
            for (int d = 0; d < dims; d++) {
                float delta = points[i * dims + d] - centres[c * dims + d];
                distance += delta * delta;
            }
            if (distance < best_distance) { best_distance = distance; best = c; }
        }
        out[i] = best;
    }"""
    launch = Launch("assign", (n,), None, [points, centres, out, i32(k), i32(dims)])
    return Case(source, [launch], out, lambda: ((points[:, None] - centres) ** 2).sum(2).argmin(1), 0)


@case
def nearest_neighbours(rng):
    queries, points, dims, k = 1009, 1000, 6, 5
    train, test = (rng.integers(0, 256, (n, dims)).astype(f32) for n in (points, queries))
    out = np.zeros((queries, k), i32)
    source = """
    #define DIMS 6
    #define K 5

    __kernel void knn(__global const float *train, __global const float *test, __global int *neighbours, int points) {
        int q = get_global_id(0);
        float query[DIMS], best[K];
        int ids[K];
        for (int d = 0; d < DIMS; d++) query[d] = test[q * DIMS + d];
        for (int i = 0; i < K; i++) {
            best[i] = MAXFLOAT;
            ids[i] = -1;
        }
        for (int p = 0; p < points; p++) {
            float dist = 0;
            for (int d = 0; d < DIMS; d++) {
                float diff = query[d] - train[p * DIMS + d];
                dist += diff * diff;
            }
            if (dist >= best[K - 1]) continue;
            int i = K - 1;
            for (; i > 0 && best[i - 1] > dist; i--) {
                best[i] = best[i - 1];
                ids[i] = ids[i - 1];
            }
            best[i] = dist;
            ids[i] = p;
        }
        for (int i = 0; i < K; i++) neighbours[q * K + i] = ids[i];
    }"""

    def expected():
        return ((test[:, None] - train) ** 2).sum(2).argsort(kind="stable")[:, :k]

    return Case(source, [Launch("knn", (queries,), None, [train, test, out, i32(points)])], out, expected, 0)


@case
def random_forest(rng):
    n, features, trees, depth, classes = 5003, 20, 25, 8, 5
    x, predicted = rng.random((n, features), f32), np.zeros(n, i32)
    slots = np.arange(2 ** (depth + 1) - 1)
    roots = len(slots) * np.arange(trees, dtype=i32)
    nodes = np.zeros((trees, len(slots)), [("feature", i32), ("threshold", f32), ("left", i32), ("right", i32)])
    is_leaf = (slots >= len(slots) // 2) | ((slots > 6) & (rng.random(nodes.shape) < 0.1))
    nodes["feature"] = np.where(is_leaf, -1, rng.integers(0, features, nodes.shape))
    nodes["threshold"], nodes["right"] = rng.uniform(0.2, 0.8, nodes.shape), roots[:, None] + 2 * slots + 2
    nodes["left"] = np.where(is_leaf, rng.integers(0, classes, nodes.shape), nodes["right"] - 1)
    source = """
    #define NUM_CLASSES 5
    // A leaf has feature -1, and its class in `left`.
    typedef struct { int feature; float threshold; int left, right; } Node;
    __kernel void predict(__global const Node *nodes, __global const int *roots, int num_trees,
                          __global const float *X, int num_features, __global int *predicted) {
        int sample = get_global_id(0);
        int votes[NUM_CLASSES] = {0};
        for (int t = 0; t < num_trees; t++) {
            Node node = nodes[roots[t]];
            while (node.feature >= 0)
                node = nodes[X[sample * num_features + node.feature] <= node.threshold ? node.left : node.right];
            votes[node.left]++;
        }
        int best = 0;
        for (int c = 1; c < NUM_CLASSES; c++)
            if (votes[c] > votes[best]) best = c;
        predicted[sample] = best;
    }"""

    def expected():
        at = np.tile(roots, (n, 1))
        for _ in range(depth):
            node = nodes.take(at)
            goes_left = np.take_along_axis(x, node["feature"], 1) <= node["threshold"]
            at = np.select([node["feature"] < 0, goes_left], [at, node["left"]], node["right"])
        return (nodes.take(at)["left"][..., None] == np.arange(classes)).sum(1).argmax(1)

    launch = Launch("predict", (n,), None, [nodes.view(u8), roots, i32(trees), x, i32(features), predicted])
    return Case(source, [launch], predicted, expected, 0)


@case
def confusion_matrix(rng):
    n, classes = 500_009, 10
    scores, labels = rng.random((n, classes), f32), rng.integers(0, classes, n, i32)
    matrix = np.zeros((classes, classes), i32)
    source = """
    __kernel void confusion(__global const float *scores, __global const int *labels, __global int *matrix,
                            __local int *counts, int classes, int n) {
        for (int c = get_local_id(0); c < classes * classes; c += get_local_size(0)) counts[c] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) {
            __global const float *row = &scores[i * classes];
            int best = 0;
            for (int c = 1; c < classes; c++)
                if (row[c] > row[best]) best = c;
            atomic_inc(&counts[labels[i] * classes + best]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int c = get_local_id(0); c < classes * classes; c += get_local_size(0))
            if (counts[c]) atomic_add(&matrix[c], counts[c]);
    }"""

    def expected():
        return np.bincount(labels * classes + scores.argmax(1)).reshape(matrix.shape)

    args = [scores, labels, matrix, Local(matrix.size), i32(classes), i32(n)]
    return Case(source, [Launch("confusion", (120 * 128,), (128,), args)], matrix, expected, 0, reset=[matrix])


@held_out_case
def causal_attention(rng):
    heads, tokens, depth = 4, 256, 32
    q, k, v = rng.standard_normal((3, heads, tokens, depth), f32)
    out = np.zeros_like(q)
    source = """
    #define D4 8
    #define TILE 32
    __kernel void attend(__global const float4 *Q, __global const float4 *K, __global const float4 *V,
                         __global float4 *O, const int tokens, const float scale) {
        __local float4 keys[TILE][D4], values[TILE][D4];
        const int row = get_global_id(0), lid = get_local_id(0), head = get_global_id(1) * tokens;
        float4 q[D4], acc[D4];
        for (int d = 0; d < D4; d++) {
            q[d] = Q[(head + row) * D4 + d] * scale;
            acc[d] = 0.0f;
        }
        float top = -INFINITY, norm = 0.0f;
        for (int t = 0; t <= get_group_id(0); t++) {
            for (int d = 0; d < D4; d++) {
                keys[lid][d] = K[(head + t * TILE + lid) * D4 + d];
                values[lid][d] = V[(head + t * TILE + lid) * D4 + d];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int j = 0; j < TILE && t * TILE + j <= row; j++) {
                float score = 0.0f;
                #pragma unroll
                for (int d = 0; d < D4; d++) score += dot(q[d], keys[j][d]);
                const float new_top = fmax(top, score), shrink = exp(top - new_top), p = exp(score - new_top);
                #pragma unroll
                for (int d = 0; d < D4; d++) acc[d] = acc[d] * shrink + p * values[j][d];
                norm = norm * shrink + p;
                top = new_top;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int d = 0; d < D4; d++) O[(head + row) * D4 + d] = acc[d] / norm;
    }"""

    def expected():
        weights = np.tril(np.exp(q.astype(f64) @ k.transpose(0, 2, 1) * depth**-0.5))
        return weights / weights.sum(2, keepdims=True) @ v

    launch = Launch("attend", (tokens, heads), (32, 1), [q, k, v, out, i32(tokens), f32(depth**-0.5)])
    return Case(source, [launch], out, expected)


@held_out_case
def quantised_matvec(rng):
    rows, columns, size = 2048, 4096, 32
    blocks = np.zeros((rows, columns // 32), [("scale", f32), ("nibbles", u8, 16)])
    blocks["scale"] = rng.uniform(0.005, 0.02, blocks.shape)
    blocks["nibbles"] = rng.integers(0, 256, (*blocks.shape, 16))
    x, out = rng.standard_normal(columns, f32), np.zeros(rows, f32)
    source = """
    // 32 weights of four bits each, with one scale.
    typedef struct { float scale; uchar nibbles[16]; } Block;

    __kernel void matvec_q4(__global const Block *weights, __global const float *x, __global float *y,
                            __local float *partial, int blocks_per_row) {
        const int row = get_group_id(0), tid = get_local_id(0);
        float sum = 0.0f;
        for (int b = tid; b < blocks_per_row; b += get_local_size(0)) {
            __global const Block *block = weights + row * blocks_per_row + b;
            float inner = 0.0f;
            for (int j = 0; j < 16; j++) {
                const uchar pair = block->nibbles[j];
                inner += ((pair & 0xF) - 8) * x[32 * b + j] + ((pair >> 4) - 8) * x[32 * b + j + 16];
            }
            sum += inner * block->scale;
        }
        partial[tid] = sum;
        for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (tid < s) partial[tid] += partial[tid + s];
        }
        if (tid == 0) y[row] = partial[0];
    }"""

    def expected():
        levels = np.concatenate([blocks["nibbles"] & 15, blocks["nibbles"] >> 4], 2) - 8.0
        return (levels * blocks["scale"][..., None]).reshape(rows, columns) @ x

    launch = Launch("matvec_q4", (rows * size,), (size,), [blocks, x, out, Local(size), i32(columns // 32)])
    return Case(source, [launch], out, expected)
