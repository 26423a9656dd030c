"""Statements: results through pointers, atomics, layouts, names, initialisers and printf."""

from .case import Case


def atomic(kind, call, operand):
    """Each thread updates a cell of its own in global and in shared memory, so the order does not matter."""
    return Case(
        f"__shared__ {kind} near[64]; {kind} x = {operand}[t], y = {operand}[n[t] * 5 % 64]; far[t] = near[t] = x;"
        f"auto update = [&]({kind} *p) {{ unsigned long long old = bits({call}); return old * 31 + bits(*p); }};"
        "o[t] = update(far + t) * 1021 + update(near + t);",
        f"__device__ {kind} far[64];",
    )


SIZES = ", ".join(
    f"sizeof({name}{n}) * 100 + alignof({name}{n})"
    for name in ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "longlong", "float", "double"]
    for n in range(1, 5)
)

CASES = {
    "frexpf": Case("int e; long long m = bits(frexpf(f[t], &e)); o[t] = m * 4096 + e;"),
    "frexp": Case("int e; long long m = bits(frexp(d[t], &e)); o[t] = m ^ e;"),
    "frexp of an int": Case("int e; long long m = bits(frexp(n[t], &e)); o[t] = m ^ e;"),
    "modff": Case("float i; long long m = bits(modff(f[t], &i)); o[t] = m * 31 + bits(i);"),
    "modf": Case("double i; long long m = bits(modf(d[t], &i)); o[t] = m ^ bits(i) >> 7;"),
    "remquof": Case("int q; long long r = bits(remquof(n[t] * 3 - 70, 4, &q)); o[t] = r * 16 + q % 8;"),
    "remquo": Case("int q; long long r = bits(remquo(n[t] * 3. - 70, -4., &q)); o[t] = r + q % 8;"),
    "sincospif": Case("float s, c; sincospif(n[t] / 2.f, &s, &c); o[t] = (int)s * 4 + (int)c;"),
    "pow of an int is a double": Case("o[t] = pow(4097.f + n[t], 2) + 0.5;"),
    "exact points of intrinsics": Case(
        "float z = n[0]; float v[] = {__cosf(z), __sinf(z), __tanf(z), __expf(z), __exp10f(z), __logf(z + 1),"
        "__log2f(z + 8), __log10f(z + 1), __powf(z + 2, 3), __fdividef(z + 6, 2)}; o[t] = bits(v[t % 10]);"
    ),
    "compound shifts": Case("int a = -77; unsigned char b = 200; a >>= n[t]; b <<= n[t]; o[t] = a * 256 + b;"),
    "compound conversions": Case("int a = 1; short b = 1; a += f[t]; b *= d[t]; o[t] = a * 65536ll + b;"),
    "shift by an argument": Case("o[t] = mask(n[t]);", "__device__ unsigned mask(int n) { return (1u << n) - 1; }"),
    "shift in a member and a lambda": Case(
        "o[t] = Mask().low + Mask().high() + [] { return (1u << 33) + 7; }() + most;",
        "struct Mask { unsigned low = (1u << 32) - 1; __device__ int high() { return (-64 >> 35) * 9; } };"
        "__device__ unsigned most = (1u << 32) - 3;",
    ),
    "shift by a template's argument": Case(
        "o[t] = mask<32>() + 3ll * mask<5>();", "template <int N> __device__ unsigned mask() { return (1u << N) - 1; }"
    ),
    "shift in a constant": Case("const unsigned mask = (1u << 32) - 1; o[t] = mask;"),
    "conversion of an argument": Case(
        "o[t] = cut(3e9f) + 3ll * cut(NAN);", "__device__ int cut(float x) { return x; }"
    ),
    "bit-fields": Case(
        "struct { int a : 3; unsigned b : 5; char c : 2; } s; s.a = s.b = s.c = n[t]; o[t] = s.a + s.b;"
    ),
    "vector layouts": Case(f"int sizes[] = {{{SIZES}}}; o[t] = sizes[t % 44];"),
    "wrapping counters": Case(
        "__shared__ unsigned c[2]; if (!t) c[0] = c[1] = 50; __syncthreads(); atomicInc(c, 9); atomicDec(c + 1, 9);"
        "__syncthreads(); o[t] = c[t % 2];"
    ),
    "own popcount": Case(
        "o[t] = popcount(n[t]) + 100 * __clz(n[t]) + 10000 * clz(t) + mul_hi(t, 3) + __mulhi(w[t], 77);",
        "__device__ int popcount(unsigned v) { return __popc(v) + 1; } __device__ int clz(int) { return 77; }"
        "__device__ float mul_hi(int a, int b) { return a - b; }",
    ),
    "own ids and barrier": Case(
        "__shared__ int s[64]; s[t] = get_local_id(1); __syncthreads(); o[t] = s[63 - t] + barrier(2);",
        "__device__ int get_local_id(unsigned d) { return threadIdx.x * 2 + d; }"
        "__device__ int barrier(unsigned x) { return x; }",
    ),
    "own maths": Case(
        "o[t] = (int)(native_exp(t) + __expf(n[0]) + pown(2.f, t) + mad(1, 2, 3)) + __float2int_rn(f[t]) % 7;",
        "__host__ __device__ float native_exp(float x) { return x; } __device__ float pown(float, int n) { return n; }"
        'extern "C" __device__ float mad(float, float, float) { return 9; }'
        "__device__ int convert_int_sat_rte(float) { return 5; }",
    ),
    "own atomics": Case(
        "o[t] = 5; atomicAdd(o + t, 2ll); atomicSub((unsigned long long *)o + t, 1ull); atomicExch(o + t, o[t]);",
        "__device__ long long atomicAdd(long long *p, long long x) { return *p += 10 * x; }"
        "__device__ void atomicSub(unsigned long long *p, unsigned long long x) { atomicAdd(p, -3 * x); }"
        "template <class T> __device__ void atomicExch(T *p, T x) { *p = x + 100; }",
    ),
    "own templates": Case(
        "o[t] = min(t, 9) + 100 * min<short>(t, 9) + 10000 * abs(t - 9) + (int)max(f[5], 3.f);",
        "template <class T> __device__ T min(T, T) { return 7; } template <class T> __device__ T abs(T) { return 7; }"
        "template <class T> __device__ T max(T, T) { return 7; }",
    ),
    "functions as a template's arguments": Case(
        "o[t] = bits(apply<sqrtf>(f[t])) + bits(apply<__expf>(n[0])) + bits(fold<fmaxf>(f[t], 2));",
        "template <auto F> __device__ float apply(float x) { return F(x); }"
        "template <float (*F)(float, float)> __device__ float fold(float x, float y) { return F(x, y); }",
    ),
    "own names of every kind": Case(
        "o[t] = mul24(t, 2) + rotate + sub_group_barrier(1) + native_cos(t) + (int)__cosf(n[0]) + __hadd(t, 9)"
        "+ hadd(t, 9) + __umul24(w[t], 3) + convert_float_rtz(t) + (long long)__int2float_rz(w[t]);",
        "__device__ int rotate = 4; static __device__ int mul24(int a, int b) { return __mul24(a, b) + 1; }"
        "__device__ int sub_group_barrier(unsigned x) { __syncwarp(); return x; }"
        'extern "C" __device__ int native_cos(float x) { return x; } __device__ int hadd(int, int) { return 6; }'
        "inline __device__ int convert_float_rtz(int x) { return -x; }",
    ),
    "shifts and conversions in loops": Case(
        "unsigned a = 0; for (int i = 0; i < 40; i++) a += (unsigned)w[t] >> i + n[0]; for (int i = 0; i < n[t]; i++)"
        "a = a * 3 + (1u << i) + (unsigned char)f[i] + (int)d[i]; o[t] = a;"
    ),
    "conversions into memory and bit-fields": Case(
        "__shared__ unsigned char s[64]; struct { int a : 5; unsigned b : 20; } x; s[t] = f[t]; x.a = f[t]; x.b = d[t];"
        "__syncthreads(); o[t] = s[63 - t] + 256 * x.a + 65536ll * x.b + make_uchar4(f[t], 0, 0, 0).x;"
    ),
    "order of evaluation": Case(
        "int i = t; o[t] = both(next(i), next(i)) + 10000 * (next(i) - 2 * next(i));",
        "__device__ int next(int &i) { return ++i; } __device__ int both(int a, int b) { return 70 * a + b; }",
    ),
    "signed overflow": Case("int a = w[t]; o[t] = (long long)(a * a) + (a + a) + -a + a / (n[t] - 64);"),
    "own mixed overloads": Case(
        "o[t] = min(t, 2.5f) + 10 * pow(t, 2) + 1000 * sqrt(t);",
        "__device__ int min(int, float) { return 1; } __device__ int pow(int, int) { return 2; }"
        "__device__ int sqrt(int) { return 3; }",
    ),
    "shared addresses in nested braces": Case(
        "__shared__ int a[64], b[128]; struct { int n; struct { int *p; char *q; } in[2]; } v ="
        "{3, {{a, (char *)(b + 1)}, {&b[64], 0}}}; v.in[0].p[t] = t; v.in[1].p[t] = 2 * t; b[t] = 5 * t;"
        "__syncthreads(); o[t] = a[63 - t] + b[127 - t] * 100 + *v.in[0].q * 100000 + v.n + !v.in[1].q;"
    ),
    "shared addresses in captures": Case(
        "__shared__ int a[64], b[64]; int *const side[] = {a, b};"
        " auto at = [=, p = a + 1](int s) { return side[s] + (p - a); };"
        "at(t & 1)[t - 1] = t; __syncthreads(); o[t] = at(~t & 1)[62 - t];"
    ),
    "printf's result": Case(
        'if (t) return; o[0] = printf(""); o[1] = printf("%d", 1); o[2] = printf("%d %s %f", 1, "a", 2.);'
        'o[3] = printf("%%"); o[4] = printf("%*d", 3, 1);'
    ),
    "printf's result with arguments to spare": Case('if (t) return; o[0] = printf("%d", 1, 2); o[1] = printf("a", 1);'),
    "printf's result without a literal": Case(
        'if (t) return; char s[] = "%d %d"; s[n[2]] = 0; o[0] = printf(s, 1, 2); o[1] = printf(n[0] ? s : 0, 1);'
    ),
}

for kind in ["int", "unsigned", "unsigned long long"]:
    for name in ["Add", "Min", "Max", "And", "Or", "Xor", "Exch"]:
        CASES[f"atomic{name} of {kind}"] = atomic(kind, f"atomic{name}(p, y)", "w")
    CASES[f"atomicCAS of {kind}"] = atomic(kind, "atomicCAS(p, t % 2 ? x : y, y)", "w")
for kind, call, operand in [
    ("unsigned short", "atomicCAS(p, t % 2 ? x : y, y)", "w"),
    ("long long", "atomicMin(p, y)", "w"),
    ("int", "atomicSub(p, y)", "w"),
    ("int", "atomicAdd_system(p, y)", "w"),
    ("int", "atomicCAS_block(p, x, y)", "w"),
    ("unsigned", "atomicInc(p, y)", "w"),
    ("unsigned", "atomicDec(p, y)", "w"),
    ("unsigned", "atomicInc(p, x)", "w"),
    ("float", "atomicExch(p, y)", "f"),
    ("float", "atomicAdd(p, y)", "w"),
    ("double", "atomicAdd(p, y)", "d"),
    ("double", "atomicAdd(p, x)", "d"),
]:
    CASES[f"{call} of {kind}"] = atomic(kind, call, operand)
