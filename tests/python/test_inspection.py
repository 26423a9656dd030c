"""Kernel.explain, Kernel.trace and timeline."""

import pickle
from html.parser import HTMLParser

import numpy as np
import pytest

import ndrange as nd

PATTERNS = """kernel void k(global const float *x, global const int *at, global float *y) {
    int i = get_global_id(0);
    float v = x[i];
    v += x[at[0]];
    v += x[at[i]];
    v += x[16 * i];
    y[i] = v;
}"""


def test_explain_tells_each_line_and_runs_nothing():
    x, at, y = np.ones(16 * 1024, np.float32), np.zeros(1024, np.int32), np.zeros(1024, np.float32)
    told = nd.kernel(PATTERNS).explain(x, at, y, global_size=1024)
    assert not y.any()
    assert told.width >= 4
    assert told.dimension == 0
    assert {(a.line, a.argument, a.access, a.pattern, a.stride, a.check) for a in told.accesses} == {
        (3, "x", "read", "contiguous", None, "none"),
        (4, "at", "read", "broadcast", None, "none"),
        (4, "x", "read", "broadcast", None, "vector"),
        (5, "at", "read", "contiguous", None, "none"),
        (5, "x", "read", "gathered", None, "lane"),
        (6, "x", "read", "strided", 64, "none"),
        (7, "y", "write", "contiguous", None, "none"),
    }
    assert "x float>" in told.ir
    assert "ret" in told.assembly
    assert str(told).startswith(f"k: width {told.width}, lanes along dimension 0\nline 3: float v = x[i];\n    read x ")


def test_explain_depends_on_the_launch(saxpy):
    x = np.ones(1000, np.float32)
    checks = [{a.check for a in saxpy.explain(2, x, x.copy(), global_size=n).accesses} for n in (1000, 1024)]
    assert checks == [{"none"}, {"vector"}]
    with pytest.raises(ValueError, match="range is empty"):
        saxpy.explain(2, x, x, global_size=0)
    with pytest.raises(TypeError, match="saxpy"):
        saxpy.explain(2, x, global_size=8)


def test_explain_finds_the_lanes_along_the_rows():
    source = "kernel void k(global float *y) { y[get_global_id(0) * 256 + get_global_id(1)] = 1; }"
    y = np.zeros((256, 256), np.float32)
    told = nd.kernel(source).explain(y, global_size=y.shape)
    assert (told.dimension, [a.pattern for a in told.accesses]) == (1, ["contiguous"])
    told = nd.kernel(source, options="-cl-opt-disable").explain(y, global_size=y.shape)
    assert (told.width, [a.pattern for a in told.accesses]) == (1, ["scalar"])


@pytest.fixture(scope="module")
def reverse():
    return nd.kernel("""kernel void reverse(global const float4 *x, global float4 *y, global int *count) {
        local float4 tile[4]; int i = get_global_id(0), l = get_local_id(0), own[4] = {0};
        tile[l] = x[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[i] = tile[3 - l] + own[l];
        if (l == 1) atomic_inc(count);
    }""")


def trace_of(reverse, n=8, **keywords):
    x, y = np.arange(4 * n, dtype=np.float32).reshape(n, 4), np.zeros((n, 4), np.float32)
    trace = reverse.trace(x, y, np.zeros(1, np.int32), global_size=n, local_size=4, **keywords)
    np.testing.assert_array_equal(y, x.reshape(-1, 4, 4)[:, ::-1].reshape(n, 4))
    return trace


def test_a_trace_has_every_access(reverse):
    trace = trace_of(reverse)
    assert isinstance(trace, np.recarray)
    assert len(trace) == 8 * 4 + 2
    fields = ["group", "local_id", "phase", "line", "argument", "space", "index", "access"]
    assert trace[trace.work_item == 5][fields].tolist() == [
        (1, 1, 0, 3, "x", "global", 5, "read"),
        (1, 1, 0, 3, "tile", "local", 1, "write"),
        (1, 1, 1, 5, "tile", "local", 2, "read"),
        (1, 1, 1, 5, "y", "global", 5, "write"),
        (1, 1, 1, 6, "count", "global", 0, "atomic"),
    ]
    assert trace.counts.tolist() == [(i, 2, 2, i % 4 == 1) for i in range(8)]
    assert trace[trace.argument == "count"].counts.atomics.tolist() == [0, 1, 0, 0] * 2
    assert pickle.loads(pickle.dumps(trace)).draw().html == trace.draw().html


def test_a_trace_is_cut_to_whole_groups(reverse):
    assert set(trace_of(reverse, 400, groups=[70, 3]).group) == {3, 70}
    cut = trace_of(reverse, 400, limit=40)
    assert (len(cut), cut.launch.is_cut) == (34, True)
    assert len(trace_of(reverse, limit=5)) == 5
    assert not trace_of(reverse, limit=34).launch.is_cut


@pytest.mark.parametrize(
    "keywords", [{"groups": 2}, {"groups": [-1]}, {"groups": [(0, 0)]}, {"groups": []}, {"limit": 0}]
)
def test_a_trace_refuses_what_is_not_there(reverse, keywords):
    with pytest.raises(ValueError, match=f"{next(iter(keywords))}="):
        trace_of(reverse, **keywords)


def test_a_trace_in_two_dimensions():
    kernel = nd.kernel("kernel void k(global int *y) { y[get_global_id(1) * 10 + get_global_id(0)] += 1; }")
    trace = kernel.trace(np.zeros(100, np.int32), global_size=(5, 3), local_size=(4, 2), offset=(1, 2), groups=[(1, 0)])
    writes = trace[trace.access == "write"]
    assert writes.global_id.tolist() == [[5, 2], [5, 3]]
    assert writes[["work_item", "group", "local_id", "index"]].tolist() == [(4, 1, 0, 25), (9, 1, 1, 35)]
    assert trace.counts.tolist() == [(4, 1, 1, 0), (9, 1, 1, 0)]
    assert "work-item (5, 3), y[35]: read on line 1, write on line 1" in Page(trace.draw().html).texts


def test_a_trace_shows_a_race_unless_told_to_check():
    kernel, y = nd.kernel("kernel void k(global int *y) { *y += 1; }"), np.zeros(1, np.int32)
    assert kernel.trace(y, global_size=3).access.tolist() == ["read", "write"] * 3
    assert "no accesses" in kernel.trace(y, global_size=0)._repr_html_()
    with pytest.raises(nd.KernelError, match="data race"):
        kernel.trace(y, global_size=3, debug=True)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_trace_draws_itself(reverse, tmp_path):
    trace = trace_of(reverse)
    page = Page(trace._repr_html_())
    assert page.tags <= {"div", "p", "b", "span", "svg", "rect", "path", "text", "title"}
    assert {"reverse: 8 work-items in 2 groups of 4", "Phase 1: lines 5, 6", "local tile[4]"} <= set(page.texts)
    assert "work-item 5, tile[2]: read on line 5" in page.texts
    assert "Phase 0: line 3" not in trace[trace.phase == 1]._repr_html_()
    trace.draw().save(tmp_path / "trace.html")
    assert trace._repr_html_() in (tmp_path / "trace.html").read_text(encoding="utf-8")
    assert len(trace_of(reverse, 20_000)._repr_html_()) < 100_000


def test_a_timeline_has_a_band_for_each_queue(ints, gate):
    x, y, first, second = np.ones(1000, np.int32), np.zeros(1000, np.int32), nd.Queue(), nd.Queue(out_of_order=True)
    copied = first.copy(y, x)
    picture = nd.timeline([copied, ints.add(y, 1, global_size=y.size, queue=second, after=copied), gate])
    texts = Page(picture.html).texts
    assert picture.title.startswith("2 commands on 2 queues in ")
    assert [text.partition(":")[0] for text in texts if ":" in text] == ["queue 1", "copy", "queue 2", "add"]
    assert {" kernel", " transfer"} <= set(texts)
    assert "No command ran." in nd.timeline([]).html
    with pytest.raises(TypeError, match="queue="):
        nd.timeline([None])


def test_text_in_a_picture_stays_text(reverse, queue, monkeypatch):
    text = '<script>alert("&amp;")</script>'
    monkeypatch.setattr(nd.Device, "name", text, raising=False)
    monkeypatch.delitem(vars(queue.device), "name", raising=False)
    trace = trace_of(reverse)
    trace.launch.arrays["x"] = (text, 8)
    for page in Page(nd.timeline(queue.marker()).html), Page(trace._repr_html_()):
        assert "script" not in page.tags
        assert any(text in each for each in page.texts)


def test_what_is_not_an_event_or_a_limit_is_named(ints):
    x = np.zeros(4, np.int32)
    with pytest.raises(TypeError, match="only if it is given queue="):
        nd.timeline(ints.iota(x, global_size=4))
    with pytest.raises(ValueError, match="limit= is the most accesses"):
        ints.iota.trace(x, global_size=4, limit=1e6)
