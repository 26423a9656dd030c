"""Graphs and linked lists."""

import numpy as np
from case import Case, Launch, case, f32, held_out_case, i32, round_up, u32, u64


@case
def breadth_first_search(rng):
    n, levels = 200_000, 12
    nodes = np.zeros(n, [("first_edge", i32), ("edge_count", i32)])
    degrees = nodes["edge_count"] = rng.integers(2, 11, n)
    nodes["first_edge"] = degrees.cumsum() - degrees
    edges = rng.integers(0, n, degrees.sum(), i32)
    frontier, updating, visited = np.zeros((3, n), np.int8)
    cost, more = np.full(n, -1, i32), np.zeros(1, i32)
    frontier[0], visited[0], cost[0] = 1, 1, 0
    source = """
    typedef struct {
        int first_edge;
        int edge_count;
    } Node;

    __kernel void expand(__global const Node *nodes, __global const int *edges, __global char *frontier,
                         __global char *updating, __global const char *visited, __global int *cost, const int n) {
        int tid = get_global_id(0);
        if (tid < n && frontier[tid]) {
            frontier[tid] = false;
            for (int e = nodes[tid].first_edge; e < nodes[tid].first_edge + nodes[tid].edge_count; e++) {
                int id = edges[e];
                if (!visited[id]) {
                    cost[id] = cost[tid] + 1;
                    updating[id] = true;
                }
            }
        }
    }

    __kernel void commit(__global char *frontier, __global char *updating, __global char *visited,
                         __global int *more, const int n) {
        int tid = get_global_id(0);
        if (tid < n && updating[tid]) {
            frontier[tid] = true;
            visited[tid] = true;
            updating[tid] = false;
            *more = 1;
        }
    }"""

    def expected():
        depth, tails = cost.copy(), np.repeat(np.arange(n), degrees)
        for level in range(levels):
            heads = edges[depth[tails] == level]
            depth[heads[depth[heads] < 0]] = level + 1
        return depth

    size = (round_up(n, 256),), (256,)
    level = [
        Launch("expand", *size, [nodes, edges, frontier, updating, visited, cost, i32(n)]),
        Launch("commit", *size, [frontier, updating, visited, more, i32(n)]),
    ]
    return Case(source, level * levels, cost, expected, 0, reset=[frontier, visited, cost])


@case
def shortest_paths(rng):
    n, rounds, far = 20_011, 24, 1 << 30
    degrees = rng.integers(1, 16, n)
    rows = np.append(0, degrees.cumsum()).astype(i32)
    heads, weights = rng.integers(0, n, rows[-1], i32), rng.integers(1, 100, rows[-1], i32)
    cost, active = np.full(n, far, i32), np.zeros(n, i32)
    cost[0], active[0] = 0, 1
    updated = cost.copy()
    source = """
    __kernel void relax_edges(__global const int *rows, __global const int *heads, __global const int *weights,
                              __global int *active, __global const int *cost, __global int *updated, int n) {
        int v = get_local_size(0) * get_group_id(0) + get_local_id(0);
        if (v >= n || !active[v]) return;
        active[v] = 0;
        int end = rows[v + 1];
        for (int edge = rows[v]; edge < end; edge++) atomic_min(&updated[heads[edge]], cost[v] + weights[edge]);
    }

    __kernel void accept(__global int *active, __global int *cost, __global const int *updated, int n) {
        int v = get_local_size(0) * get_group_id(0) + get_local_id(0);
        if (v < n && updated[v] < cost[v]) {
            cost[v] = updated[v];
            active[v] = 1;
        }
    }"""

    def expected():
        best = cost.copy()
        for _ in range(rounds):
            np.minimum.at(best, heads, best.repeat(degrees) + weights)
        return best

    size = (round_up(n, 128),), (128,)
    one_round = [
        Launch("relax_edges", *size, [rows, heads, weights, active, cost, updated, i32(n)]),
        Launch("accept", *size, [active, cost, updated, i32(n)]),
    ]
    return Case(source, one_round * rounds, cost, expected, 0, reset=[active, cost, updated])


@case
def floyd_warshall(rng):
    n = 256
    start = rng.integers(1, 200, (n, n), u32)
    np.fill_diagonal(start, 0)
    distance, via = start.copy(), np.zeros_like(start)
    source = """
    __kernel void relax(__global uint *distance, __global uint *via, const unsigned int nodes,
                        const unsigned int pass) {
        int x = get_global_id(0);
        int y = get_global_id(1);
        int k = pass;
        int direct = distance[y * nodes + x];
        int detour = distance[y * nodes + k] + distance[k * nodes + x];
        if (detour < direct) {
            distance[y * nodes + x] = detour;
            via[y * nodes + x] = k;
        }
    }"""

    def expected():
        d = start
        for k in range(n):
            d = np.minimum(d, d[:, k, None] + d[k])
        return d

    launches = [Launch("relax", (n, n), (16, 16), [distance, via, u32(n), u32(k)]) for k in range(n)]
    return Case(source, launches, distance, expected, 0, reset=[distance])


@case
def connected_components(rng):
    n, steps = 100_003, 4
    starts = np.concatenate([[0], np.minimum(rng.geometric(1 / 8, n), 200).cumsum()])
    nodes = np.stack([starts[:-1], np.diff(starts)], 1).astype(i32).view([("first_edge", i32), ("degree", i32)])
    edges = rng.integers(0, n, starts[-1], i32)
    labels = [rng.permutation(n).astype(i32), np.zeros(n, i32), np.zeros(n, i32)]
    source = """
    typedef struct { int first_edge; int degree; } Node;
    __kernel void propagate(__global const Node *nodes, __global const int *edges, __global const int *label,
                            __global int *next, __global int *changed, const int count) {
        int v = get_global_id(0);
        if (v < count) {
            int lowest = label[v];
            for (int e = nodes[v].first_edge; e < nodes[v].first_edge + nodes[v].degree; e++) {
                int other = label[edges[e]];
                if (other < lowest) lowest = other;
            }
            if (lowest != label[v]) *changed = 1;
            next[v] = lowest;
        }
    }"""

    def expected():
        label = labels[0]
        for _ in range(steps):
            label = np.minimum(label, np.minimum.reduceat(label[edges], starts[:-1]))
        return label

    changed, size = np.zeros(1, i32), (round_up(n, 64),)
    launches = [
        Launch("propagate", size, (64,), [nodes, edges, labels[a], labels[b], changed, i32(n)])
        for a, b in [(0, 1), (1, 2), (2, 1), (1, 2)]
    ]
    return Case(source, launches, labels[2], expected, 0)


@case
def pagerank_pull(rng):
    n, steps, damping = 30_011, 6, 0.85
    incoming = rng.geometric(0.1, n) - 1
    offsets, sources = np.append(0, incoming.cumsum()).astype(i32), rng.integers(0, n, incoming.sum(), i32)
    degrees, a, b = np.bincount(sources, minlength=n).astype(i32), np.full(n, 1 / n, f32), np.zeros(n, f32)
    source = """
    __kernel void pagerank(__global const int *offsets, __global const int *sources, __global const int *out_degree,
                           __global const float *rank, __global float *new_rank, float damping, int num_pages) {
        int page = get_global_id(0);
        if (page < num_pages) {
            float sum = 0.0f;
            for (int e = offsets[page]; e < offsets[page + 1]; e++) {
                int from = sources[e];
                sum += rank[from] / out_degree[from];
            }
            new_rank[page] = (1.0f - damping) / num_pages + damping * sum;
        }
    }"""

    def expected():
        rank, targets = a, np.arange(n).repeat(incoming)
        for _ in range(steps):
            rank = (1 - damping) / n + damping * np.bincount(targets, rank[sources] / degrees[sources], n)
        return rank

    turns = [[offsets, sources, degrees, *pair, f32(damping), i32(n)] for pair in ((a, b), (b, a))] * (steps // 2)
    launches = [Launch("pagerank", (round_up(n, 256),), (256,), args) for args in turns]
    return Case(source, launches, a, expected, reset=[a])


@case
def count_triangles(rng):
    n = 10_007
    a = rng.integers(0, n, 12 * n)
    b = (a + rng.geometric(0.02, len(a))) % n
    low, high = np.divmod(np.unique((np.minimum(a, b) * n + np.maximum(a, b))[a != b]), n)
    offsets, counts = np.searchsorted(low, np.arange(n + 1)).astype(i32), np.zeros(n, u32)
    source = """
    // Each edge leads to its higher vertex, and adjacency lists are sorted.
    __kernel void triangles(__global const int *src, __global const int *dst, __global const int *offsets,
                            __global unsigned int *per_vertex, int num_edges) {
        int e = get_global_id(0);
        if (e >= num_edges) return;
        int u = src[e], v = dst[e];
        int i = offsets[u], j = offsets[v];
        unsigned int found = 0;
        while (i < offsets[u + 1] && j < offsets[v + 1]) {
            if (dst[i] < dst[j]) i++;
            else if (dst[i] > dst[j]) j++;
            else { found++; i++; j++; }
        }
        if (found) atomic_add(&per_vertex[u], found);
    }"""

    def expected():
        above = [set(row.tolist()) for row in np.split(high, offsets[1:-1])]
        return np.array([sum(len(row & above[v]) for v in row) for row in above])

    args = [low.astype(i32), high.astype(i32), offsets, counts, i32(len(low))]
    launch = Launch("triangles", (round_up(len(low), 256),), (256,), args)
    return Case(source, [launch], counts, expected, 0, reset=[counts])


def _clustered_graph(rng, n, edges, reach):
    """Return the sorted sources and targets of an undirected graph's edges, and where each vertex's edges start."""
    a = rng.integers(0, n, edges)
    b = (a + rng.integers(1, reach, edges)) % n
    sources, targets = np.divmod(np.unique(np.concatenate([a * n + b, b * n + a])), n)
    return sources.astype(i32), targets.astype(i32), np.searchsorted(sources, np.arange(n + 1)).astype(i32)


@case
def jaccard_edges(rng):
    n, reach = 6007, 32
    sources, targets, offsets = _clustered_graph(rng, n, 45_000, reach)
    edges = len(sources)
    out = np.zeros(edges, f32)
    source = """
    bool contains(global const int *list, int size, int key) {
        int low = 0, high = size - 1;
        while (low <= high) {
            int mid = (low + high) / 2;
            if (list[mid] == key) return true;
            if (list[mid] < key) low = mid + 1;
            else high = mid - 1;
        }
        return false;
    }

    kernel void jaccard(global const int *src, global const int *dst, global const int *offsets,
                        global float *similarity, int edges) {
        for (int e = get_global_id(0); e < edges; e += get_global_size(0)) {
            int u = src[e], v = dst[e];
            int degree_u = offsets[u + 1] - offsets[u], degree_v = offsets[v + 1] - offsets[v];
            int common = 0;
            for (int k = offsets[u]; k < offsets[u + 1]; k++)
                if (contains(dst + offsets[v], degree_v, dst[k])) common++;
            similarity[e] = (float)common / (degree_u + degree_v - common);
        }
    }"""

    def expected():
        window = 4 * reach  # spans the neighbours of both ends of an edge
        linked = np.zeros((n, window), bool)
        ahead = (targets - sources + reach) % n
        linked[sources, ahead] = True
        shifted = (np.arange(window) + reach - ahead[:, None]) % window
        common, degree = (linked[sources] & linked[targets[:, None], shifted]).sum(1), np.diff(offsets)
        return common / (degree[sources] + degree[targets] - common)

    launch = Launch("jaccard", (8192,), (128,), [sources, targets, offsets, out, i32(edges)])
    return Case(source, [launch], out, expected)


@case
def label_propagation(rng):
    n, classes, steps = 50_000, 10, 4
    sources, targets, offsets = _clustered_graph(rng, n, 250_000, 500)
    start = rng.integers(0, classes, n, i32)
    a, b = start.copy(), np.zeros_like(start)
    source = """
    #define CLASSES 10

    __kernel void vote(__global const int *row_ptr, __global const int *neighbours,
                       __global const int *labels, __global int *new_labels) {
        int v = get_global_id(0);
        int votes[CLASSES] = {0};
        for (int e = row_ptr[v]; e < row_ptr[v + 1]; e++)
            votes[labels[neighbours[e]]]++;

        int best = labels[v];
        for (int c = 0; c < CLASSES; c++)
            if (votes[c] > votes[best]) best = c;
        new_labels[v] = best;
    }"""

    def expected():
        labels = start
        for _ in range(steps):
            votes = np.bincount(sources * classes + labels[targets], minlength=n * classes).reshape(n, classes)
            labels = np.where(votes[np.arange(n), labels] == votes.max(1), labels, votes.argmax(1))
        return labels

    launches = [Launch("vote", (n,), None, [offsets, targets, *((a, b), (b, a))[s % 2]]) for s in range(steps)]
    return Case(source, launches, a, expected, 0, reset=[a])


@case
def list_ranking(rng):
    n, steps = 150_001, 18
    order, successor = rng.permutation(n), np.full(n, -1, i32)
    successor[order[:-1]] = order[1:]
    a, b = (successor, (successor >= 0).astype(i32)), (np.zeros(n, i32), np.zeros(n, i32))
    source = """
    #define NIL -1

    __kernel void jump(__global const int *next, __global const int *rank,
                       __global int *next_out, __global int *rank_out, const unsigned int n) {
        unsigned int i = get_global_id(0);
        if (i < n) {
            int successor = next[i];
            if (successor != NIL) {
                rank_out[i] = rank[i] + rank[successor];
                next_out[i] = next[successor];
            } else {
                rank_out[i] = rank[i];
                next_out[i] = NIL;
            }
        }
    }"""
    launches = [Launch("jump", (round_up(n, 256),), (256,), [*(a + b, b + a)[s % 2], u32(n)]) for s in range(steps)]
    return Case(source, launches, a[1], lambda: n - 1 - np.argsort(order), 0, reset=list(a))


@held_out_case
def random_walks(rng):
    n, walkers, length = 30_000, 16_384, 32
    degrees = np.minimum(rng.zipf(1.8, n), 200) * (rng.random(n) > 0.02)
    offsets = np.r_[0, degrees.cumsum()].astype(u32)
    targets, starts = rng.integers(0, n, offsets[-1], u32), rng.integers(0, n, walkers, u32)
    seeds, out = rng.integers(0, 1 << 63, walkers, u64), np.zeros((walkers, length), u32)
    source = """
    uint pcg32(ulong *state) {
        ulong old = *state;
        *state = old * 6364136223846793005UL + 1442695040888963407UL;
        return rotate((uint)(((old >> 18) ^ old) >> 27), 32 - (uint)(old >> 59));
    }

    kernel void walk(global const uint *offsets, global const uint *targets, global const uint *starts,
                     global const ulong *seeds, global uint *paths, uint length) {
        uint walker = get_global_id(0), node = starts[walker];
        ulong state = seeds[walker];
        global uint *path = paths + walker * length;
        for (uint step = 0; step < length; step++) {
            *path++ = node;
            uint degree = offsets[node + 1] - offsets[node], r = pcg32(&state);
            node = degree ? targets[offsets[node] + r % degree] : starts[walker];
        }
    }"""

    def expected():
        path, state = [starts], seeds
        for _ in range(length - 1):
            bits, count = ((state >> 18 ^ state) >> 27).astype(u32).astype(u64), state >> 59
            r = ((bits << 32 | bits) >> count).astype(u32)
            state, degree = state * u64(6364136223846793005) + u64(1442695040888963407), degrees[path[-1]]
            chosen = targets.take(offsets[path[-1]] + r % np.maximum(degree, 1), mode="clip")
            path.append(np.where(degree, chosen, starts))
        return np.transpose(path)

    launch = Launch("walk", (walkers,), (256,), [offsets, targets, starts, seeds, out, u32(length)])
    return Case(source, [launch], out, expected, 0)
