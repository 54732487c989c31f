"""Chrome's trace JSON, and the untidy ways in which it is really written."""

import gzip
import json

import pytest
from profiles import MS, US
from traces import named, span, trace

pytestmark = pytest.mark.threads


def raw(*events):
    return b'{"traceEvents": [' + b",\n".join(events) + b"]}"


def event(name=b'"a"', start=b"1", more=b""):
    return b'{"ph": "X", "name": %b, "pid": 1, "tid": 1, "ts": %b, "dur": 1%b}' % (
        name,
        start,
        more,
    )


def times(xpview, data):
    return xpview.columns("events", data, "name start_ps duration_ps")


def names(xpview, data):
    return [name for name, _, _ in times(xpview, data)]


def repairs(xpview, data):
    rows = xpview.columns("diagnostics", data, "code count")
    return {code: count for code, count in rows if code != "no-step-markers"}


EVENTS = [named("process", "app"), named("thread", "mäin"), span("a", 0, 10), span("b", 2, 3.5)]
PLAIN = trace(*EVENTS)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        b"\xef\xbb\xbf" + PLAIN,
        gzip.compress(PLAIN),
        json.dumps({"traceEvents": EVENTS}, indent=2, ensure_ascii=False)
        .replace("\n", "\r\n")
        .encode(),
        b"\n" + json.dumps(EVENTS, sort_keys=True).encode(),
        trace(*reversed(EVENTS), otherData={"traceEvents": "]"}),
        trace(*EVENTS, {}),
        trace(*[{k: str(v) if k != "args" else v for k, v in e.items()} for e in EVENTS]),
        PLAIN.replace(b"}]}", b"},]}"),
    ],
    ids=[
        "plain",
        "mark",
        "gzip",
        "crlf",
        "bare",
        "reversed",
        "empty-last",
        "all-text",
        "last-comma",
    ],
)
def test_the_way_it_is_saved_changes_nothing(xpview, data):
    path = xpview.write(data, "my runs/déjà vu.json")
    assert xpview.columns("events", path, "process track name start_ps duration_ps self_ps") == [
        ("app", "mäin", "a", 0, 10 * US, 6_500_000),
        ("app", "mäin", "b", 2 * US, 3_500_000, 3_500_000),
    ]
    assert repairs(xpview, path) == {}


def test_every_phase(xpview):
    def mark(phase, at, **more):
        return {"ph": phase, "pid": 1, "tid": 1, "ts": at} | more

    data = trace(
        mark("B", 1, name="outer", args={"begun": 1}),
        mark("B", 2, name="inner"),
        mark("E", 3),
        mark("i", 4, name="moment"),
        mark("E", 5, args={"ended": 2}),
        mark("b", 2, name="load", cat="io", id=7),
        mark("e", 9, name="load", cat="io", id=7, tid=2),
        mark("C", 1, name="queue", args={"depth": 3, "bytes": 10}),
        mark("C", 6, name="queue", args={"depth": 5}),
        mark("O", 2, name="an object", id=1),
    )
    assert sorted(times(xpview, data)) == [
        ("inner", 2 * US, US),
        ("load", 2 * US, 7 * US),
        ("moment", 4 * US, 0),
        ("outer", US, 4 * US),
    ]
    assert sorted(xpview.columns("counters", data, "name max")) == [
        ("queue bytes", 10),
        ("queue depth", 5),
    ]
    for argument in ("begun=1", "ended=2"):
        assert xpview.columns("events", data, "name", "--filter", f"arg:{argument}") == [("outer",)]


def test_a_flow_leads_from_one_thread_to_another(terminal):
    flow = {"cat": "ipc", "id": 5, "name": "message", "pid": 1}
    data = trace(
        span("sender", 0, 50),
        span("receiver", 60, 10, tid=2, args={"payload": "eight bytes"}),
        flow | {"ph": "s", "tid": 1, "ts": 10},
        flow | {"ph": "f", "tid": 2, "ts": 55},
    )
    terminal.open(data, ready="sender")
    terminal.press("]", "eight bytes")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (b'"caf\xe9 \x01"', "caf\ufffd \x01"),
        (b'"say "hi" twice"', 'say "hi" twice'),
        (b'"two\nlines"', "two\nlines"),
        (rb'"C:\temp\model.py"', r"C:\temp\model.py"),
        (rb'"C:\logs\"', "C:\\logs\\"),
        (rb'"\ud83d\ude00 \u00e9\t\/"', "😀 é\t/"),
    ],
)
def test_an_untidy_name_is_kept(xpview, written, meant):
    assert names(xpview, raw(event(written), event(b'"next"', b"5"))) == [meant, "next"]


def test_an_event_beyond_repair_goes_alone_and_its_offset_is_given(xpview):
    broken = b'{"ph": "X", "name": "a "b": c", "pid": 1, "tid": 1, "ts": 3, "dur": 1}'
    data = raw(event(), broken, event(b'"next"', b"5"))
    assert names(xpview, data) == ["a", "next"]
    assert f"the first is at byte {data.index(broken)} " in xpview.errors


def test_a_value_that_is_no_number_or_is_missing_keeps_its_event(xpview):
    data = raw(event(more=b', "args": {"rate": inf, "loss": nan, "gone": , "kept": 4}'))
    assert xpview.columns("events", data, "name", "--filter", "arg:kept=4") == [("a",)]
    assert xpview.report("events", data, "--filter", "arg:gone=0") == []


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 0)[:-8]])
def test_a_cut_off_trace_keeps_its_complete_events(xpview, pack):
    assert names(xpview, pack(raw(event(), event(b'"lost"'))[:-20])) == ["a"]
    assert "is cut off" in xpview.errors


def test_epoch_times_are_exact(xpview):
    data = raw(event(start=b"1700000000000000.001"), event(b'"b"', b"1700000000000001.002"))
    assert xpview.columns("events", data, "start_ps depth") == [(0, 0), (1_001_000, 0)]


def test_overlaps_are_neither_nested_nor_counted_twice(xpview):
    data = trace(span("a", 0, 10), span("b", 5, 10))
    assert xpview.columns("events", data, "self_ps depth") == [(10 * US, 0), (10 * US, 0)]
    assert xpview.columns("tracks", data, "busy_ps") == [(15 * US,)]


def test_time_zero_among_epoch_times_is_no_time(xpview):
    data = trace(span("lost", 0, 1), span("a", 1.7e15, 1), span("b", 1.7e15 + 5, 1))
    assert times(xpview, data) == [("a", 0, US), ("b", 5 * US, US)]
    assert repairs(xpview, data) == {"untimed": 1}


def test_an_event_with_no_usable_end_is_left_out_of_statistics(xpview):
    no_end = {"ph": "B", "name": "open", "pid": 1, "tid": 2, "ts": 1}
    data = trace(span("a", 0, 1000), span("back", 2, -5), span("for ever", 3, 3e10), no_end)
    assert xpview.columns("stats", data, "name total_ps") == [("a", MS)]
    assert repairs(xpview, data) == {"open-ended": 3}


def test_negative_times_and_deep_nesting(xpview):
    data = trace(*[span("level", -5000 + depth, 2 * (5000 - depth)) for depth in range(5000)])
    rows = xpview.columns("events", data, "start_ps depth")
    assert (rows[0], rows[-1]) == ((-5000 * US, 0), (-US, 4999))


def test_a_file_of_several_chunks_gives_the_same_on_any_number_of_threads(xpview):
    decoy = json.dumps(span("decoy", 1, 1))
    events = [
        span(f"e{n % 7}", n, 1, args={"inner": [0, json.loads(decoy)], "text": f",{decoy}"})
        for n in range(50_000)
    ]
    path = xpview.write(trace(*events), "big.json")
    for threads in ("1", "4"):
        counts = dict(xpview.columns("stats", path, "name count", "--threads", threads))
        assert (len(counts), sum(counts.values())) == (7, 50_000)


def test_tpu_ops_carry_their_costs_and_take_the_peaks_as_options(xpview):
    cost = {
        "hlo_category": "convolution fusion",
        "model_flops": "500000000",
        "bytes_accessed": "100",
    }
    data = trace(
        named("process", "/device:TPU:0"),
        named("thread", "XLA Modules", tid=2),
        named("thread", "XLA Ops", tid=3),
        span("jit_f(12)", 0, 2000, tid=2),
        span("fusion.1", 0, 1000, tid=3, args=cost | {"long_name": "%fusion.1 = f32[] fusion()"}),
    )
    keys = "program name category flops flops_util"
    assert xpview.columns("ops", data, keys) == [
        ("jit_f(12)", "fusion.1", "convolution fusion", 5 * 10**8, None)
    ]
    assert xpview.columns("ops", data, "flops_util", "--peak-flops", "1T") == [(0.5,)]


def test_a_tensorflow_1_timeline_counts_a_kernel_once(xpview):
    op = {"cat": "Op", "args": {"name": "dense/MatMul", "op": "MatMul"}}
    data = trace(
        named("process", "/device:GPU:0/stream:all Compute", pid=1),
        named("process", "/device:GPU:0/stream:14 Compute", pid=2),
        named("process", "/job:localhost/replica:0/task:0/device:GPU:0 Compute", pid=3),
        span("MatMul", 10, 7, pid=1, **op),
        span("MatMul", 10, 7, pid=2, **op),
        span("MatMul", 5, 2, pid=3, **op),
    )
    assert xpview.columns("framework-ops", data, "side name self_ps") == [
        ("device", "dense/MatMul", 7 * US),
        ("host", "dense/MatMul", 2 * US),
    ]


@pytest.mark.parametrize(("written", "shown"), [("böx", "böx"), (None, "a")])
def test_a_hosts_name_may_be_escaped_or_null(xpview, written, shown):
    path = xpview.write(trace(span("e", 0, 1), host_name=written), "a.json")
    assert xpview.columns("tracks", path, "host") == [(shown,)]


LINES = "".join(json.dumps(each) + "\n" for each in EVENTS).encode()
UNESCAPED = json.dumps({"traceEvents": EVENTS}, ensure_ascii=False)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", b"\xff\xfe" + UNESCAPED.encode("utf-16-le")),
        ("a.json", b"\xfe\xff" + UNESCAPED.encode("utf-16-be")),
        ("a.json.gz", gzip.compress(("\n" + UNESCAPED).encode("utf-16"))),
        ("a.jsonl", LINES),
        ("a.json", LINES.replace(b"\n", b",\r\n")),
        ("A.JSON.GZ", gzip.compress(b'{"config": "' + b"x" * 700_000 + b'", ' + PLAIN[1:])),
    ],
    ids=["utf-16le", "utf-16be", "utf-16-gzip", "lines", "lines-with-commas", "long-head"],
)
def test_a_trace_saved_otherwise_is_found_and_reads_the_same(xpview, name, data):
    xpview.write(data, f"logs/{name}")
    xpview.write(b'{"ph": 1, "cols": 2, "hloModule": 3}', "logs/vocab.json")
    xpview.write(b'{"step": 1}\n{"step": 2}\n', "logs/metrics.jsonl")
    assert xpview.columns("events", "logs", "name start_ps duration_ps") == times(xpview, PLAIN)
    assert xpview.columns("tracks", "logs", "track") == [("mäin",)]
    assert repairs(xpview, "logs") == {}


def test_utf16_keeps_pairs_that_straddle_its_chunks(xpview):
    name = "x".join(["\U0001f600" * 5000] * 3)
    assert names(xpview, raw(event(f'"{name}"'.encode())).decode().encode("utf-16")) == [name]


def test_cut_off_lines_keep_the_whole_ones(xpview):
    assert names(xpview, LINES[:-9]) == ["a"]
    assert repairs(xpview, LINES[:-9]) == {"cut-off": 1}


def test_a_capture_of_twelve_days_is_whole(xpview):
    day = 86_400 * 10**6
    data = trace(*(span("tick", 1_700_000_000 * 10**6 + i * day, 1) for i in range(13)))
    assert times(xpview, data) == [("tick", i * day * US, US) for i in range(13)]
    assert repairs(xpview, data) == {}


@pytest.mark.parametrize("top", [{"distributedInfo": {"rank": 1}}, {"deviceProperties": []}])
def test_joined_traces_of_one_process_are_one_host(xpview, top):
    def part(name, base_ns):
        whole = top | {"baseTimeNanoseconds": base_ns, "traceEvents": [span(name, 1, 1)]}
        return json.dumps(whole).encode()

    data = part("a", 10**18) + part("b", 10**18 + 5000)
    assert times(xpview, data) == [("a", 0, US), ("b", 5 * US, US)]
    assert len(xpview.report("tracks", data)) == 1
