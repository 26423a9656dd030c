"""Warp functions and barriers where lanes go different ways, or have gone."""

from .case import Case

ARMS = {
    "shuffles": ("__shfl_xor_sync(~0, t, 1)", "__shfl_xor_sync(~0, t + 100, 1)"),
    "shuffles of doubles": ("__shfl_sync(~0, t * 1., 3)", "__shfl_sync(~0, t * 2., 4)"),
    "ballots": ("__ballot_sync(~0, t % 3)", "__ballot_sync(~0, t % 5)"),
    "votes": ("__any_sync(~0, t == 1)", "2 * __any_sync(~0, false)"),
    "ballots with masks of their own": ("__ballot_sync(0xaaaaaaaa, t % 3)", "__ballot_sync(0x55555555, t % 5)"),
}

CASES = {
    f"{name} in both arms": Case(f"if (n[t] % 2) o[t] = {first}; else o[t] = -(long long)({second});")
    for name, (first, second) in ARMS.items()
} | {
    "ballot after a return": Case("if (n[t] % 3 == 0) return; o[t] = __ballot_sync(~0, 1);"),
    "all after a return": Case("if (n[t] % 3 == 0) return; o[t] = __all_sync(~0, t % 3) + 1;"),
    "count after a return": Case("if (n[t] >= 40) return; o[t] = __syncthreads_count(t % 2);"),
    "and after a return": Case("if (n[t] >= 40) return; o[t] = __syncthreads_and(t < 40) + 1;"),
    "shuffle from a lane that has returned": Case(
        "if (n[t] % 32 >= 20) return; o[t] = __shfl_down_sync(~0, t + 1, 4);"
    ),
    "sum in a partial warp": Case(
        "unsigned m = __ballot_sync(~0, n[t] % 32 < 16); int v = t;"
        "if (n[t] % 32 < 16) for (int s = 8; s; s /= 2) v += __shfl_xor_sync(m, v, s); o[t] = v;"
    ),
    "active lanes of a branch": Case("if (n[t] % 4 == 1) o[t] = __activemask();"),
    "ballots in a loop that lanes leave": Case(
        "unsigned m = ~0; for (int k = 0; m >> t % 32 & 1; k++) { m = __ballot_sync(m, k < n[t] % 5); o[t] += m; }"
    ),
    "syncwarp in both arms": Case(
        "__shared__ int s[64]; if (n[t] % 2) { s[t] = t; __syncwarp(); o[t] = s[t ^ 1]; }"
        "else { s[t] = -t; __syncwarp(); o[t] = 3 * s[t ^ 1]; }"
    ),
    "a lock within a warp": Case(
        "__shared__ int lock; __shared__ volatile int sum; if (!t) lock = sum = 0; __syncthreads();"
        "while (atomicCAS(&lock, 0, 1)); sum = sum + t; __threadfence_block(); atomicExch(&lock, 0);"
        "__syncthreads(); o[t] = sum;"
    ),
}
