"""What a case is, what it is given, and how its answer is stored. This needs only NumPy, as a GPU's machine may."""

import base64
import json
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

THREADS = 64
ANSWERS = Path(__file__).with_name("answers.json")

_SPECIAL = [np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 0.7, -0.7, 0.1, 3, 7, -12]
_LIMITS = [127.5, 128, -129, 255.5, 256, 300.7, 32767.5, -32769, 65535.5, 70000, 2**23 + 1, 3e9, -3e9, 5e9, 1e19, 1e20]
_POWERS = [sign * 2.0**power for power in (31, 32, 63, 64) for sign in (1, -1)]
_FLOATS = [2**31 - 128, 2**32 - 256, 2**63 - 2**39, 0.49999997, 1e-45, -1e-40, 1.2e-38, 1e38, -3.4e38, 2.0**126, 1e-20]
_DOUBLES = [2**31 - 0.5, 2**32 - 0.5, -(2**31) - 0.7, 0.5 - 2**-54, 5e-324, -1e-310, 1e-40, 1e39, -1.7e308, 2**52 + 1]
_WORDS = [0, 1, 2, 2**23, 2**24 - 1, 2**24 + 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**53 + 1, 2**63, 2**64 - 1]


def _filled(edges, others, dtype):
    return np.array([*edges, *others[len(edges) :]], dtype)


_HASHES = [pow(0x9E3779B97F4A7C15, t + 1, 2**64 - 59) for t in range(THREADS)]
_REALS = [(word - 2**63) / 2.0 ** (t + 2) for t, word in enumerate(_HASHES)]
INPUTS = (
    _filled(_SPECIAL + _LIMITS + _POWERS + _FLOATS, _REALS, np.float32),
    _filled(_SPECIAL + _LIMITS + _POWERS + _DOUBLES, _REALS, np.float64),
    np.arange(THREADS, dtype=np.int32),
    _filled(_WORDS, _HASHES, np.uint64),
)

_KERNEL = """
__device__ long long bits(float x) { return x != x ? -1 : __float_as_uint(x); }
__device__ long long bits(double x) { return x != x ? -1 : __double_as_longlong(x); }
template <class T> __device__ long long bits(T x) { return x; }
%s
extern "C" __global__ void k(long long *o, const float *f, const double *d, const int *n, const unsigned long long *w) {
    int t = threadIdx.x;
    %s
}"""


class Case(NamedTuple):
    """The body of a kernel that one block runs, and the definitions that it needs.

    Thread `t` sets `o[t]`, which starts as zero. `f`, `d` and `w` hold awkward floats, doubles and 64-bit words, and
    `n[t]` is `t`, unknown to the compiler. `bits(x)` gives a number's bits, which are the same for every NaN.
    """

    body: str
    before: str = ""

    @property
    def source(self):
        return _KERNEL % (self.before, self.body)

    @property
    def key(self):
        """Names the answer, so that a changed case has none."""
        return f"{zlib.crc32(self.source.encode() + b''.join(each.tobytes() for each in INPUTS)):08x}"


def read_answers():
    """Returns the array for each key."""
    stored = json.loads(ANSWERS.read_text())
    return {key: np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i8") for key, text in stored.items()}


def write_answers(answers):
    packed = {key: base64.b64encode(zlib.compress(each.tobytes(), 9)).decode() for key, each in answers.items()}
    ANSWERS.write_text(json.dumps(packed, indent=0, sort_keys=True) + "\n")
