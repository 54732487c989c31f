"""What the marks, ids and flows of trace JSON mean, and what is kept of a damaged file."""

import json
import re

import pytest
from profiles import US
from traces import gpu_trace, span, trace


def mark(phase, name, at, **more):
    return {"ph": phase, "cat": "c", "name": name, "pid": 1, "tid": 1, "ts": at} | more


def lengths(xpview, events):
    rows = xpview.columns("events", trace(*events), "name start_ps duration_ps")
    return sorted((name, start / US, length and length / US) for name, start, length in rows)


def codes(xpview, data):
    rows = xpview.columns("diagnostics", data, "code count")
    return {code: count for code, count in rows if code != "no-step-markers"}


def exported(xpview, data):
    xpview.run("export", "chrome", "-o", "out.json", xpview.write(data, "in.json"))
    return json.loads((xpview.directory / "out.json").read_text())["traceEvents"]


def arrows(xpview, *events):
    """Every producer and consumer that share an id, by the names of their events."""
    written = exported(xpview, trace(*events))
    names = {(e["tid"], e["ts"]): e["name"] for e in written if e["ph"] == "X"}
    starts, ends = ([e for e in written if e["ph"] == phase] for phase in "sf")
    return sorted(
        names[s["tid"], s["ts"]] + names[f["tid"], f["ts"]]
        for s in starts
        for f in ends
        if s["id"] == f["id"]
    )


@pytest.mark.parametrize("phases", ["BBEE", "bbee", "SSFF"])
def test_an_end_closes_the_begin_of_its_name(xpview, phases):
    marks = [mark(*it, id=3) for it in zip(phases, "xyxy", (0, 2, 5, 9), strict=True)]
    assert lengths(xpview, marks) == [("x", 0, 5), ("y", 2, 7)]


@pytest.mark.parametrize("phases", ["BEE", "bee"])
def test_an_end_of_another_name_closes_nothing_and_is_counted(xpview, phases):
    marks = [mark(*it, id=3) for it in zip(phases, "xyx", (0, 2, 9), strict=True)]
    assert lengths(xpview, marks) == [("x", 0, 9)]
    assert codes(xpview, trace(*marks)) == {"lone-end": 1}


@pytest.mark.parametrize(
    ("begin", "end", "pairs"),
    [
        ({"id": "0x1" + "0" * 16}, {"id": "0x2" + "0" * 16}, False),
        ({"id": 47}, {"id": "0x2F", "pid": 2}, True),
        ({"id": "job"}, {"id2": {"global": "job"}, "pid": 2}, True),
        ({"id2": {"local": 4}}, {"id2": {"local": "4"}, "tid": 2}, True),
        ({"id2": {"local": 4}}, {"id2": {"local": 4}, "pid": 2}, False),
        ({"id2": {"local": 4}}, {"id": 4}, False),
        ({"id": 4, "scope": "a"}, {"id": 4, "scope": "b"}, False),
        ({"id": 4}, {"id": 4, "cat": "other"}, False),
        ({"id": 2**63 + 1}, {"id": 2**63 + 2}, False),
    ],
)
def test_async_ids_are_values_within_their_scopes(xpview, begin, end, pairs):
    marks = [mark("b", "x", 1, **begin), mark("e", "x", 4, **end)]
    assert lengths(xpview, marks) == [("x", 1, 3 if pairs else None)]


@pytest.mark.parametrize(
    ("phase", "steps"),
    [
        ("T", [("x[a]", 2, 3), ("x[b]", 5, 4)]),
        ("p", [("x[a]", 1, 1), ("x[b]", 2, 3)]),
    ],
)
def test_the_steps_of_a_legacy_async_event_are_spans_of_their_own(xpview, phase, steps):
    marks = [mark(phase, "x", at, id=1, args={"step": step}) for step, at in (("a", 2), ("b", 5))]
    marks += [mark("F", "x", 9, id=1), mark("S", "x", 1, id=1)]
    assert lengths(xpview, marks) == [("x", 1, 8), *steps]


@pytest.mark.parametrize(
    ("marks", "spans"),
    [
        ("By5 E7 Bx1 E5", [("x", 1, 4), ("y", 5, 2)]),
        ("By1 E3 Bx1 E5", [("x", 1, 4), ("y", 1, 2)]),
        ("Bx1 By5 E3 E7", [("x", 1, 2), ("y", 5, 2)]),
        ("E9 By3 E5 Bx1", [("x", 1, 8), ("y", 3, 2)]),
        ("E1 By5 E7 Bx2 E5 Bz8", [("x", 2, 3), ("y", 5, 2), ("z", 8, None)]),
        ("Bx1 By2 E2 E5", [("x", 1, 4), ("y", 2, 0)]),
    ],
    ids=["newest-first", "child-first", "begins-first", "shuffled", "cut-at-both-ends", "empty"],
)
def test_a_threads_marks_pair_in_the_files_order_if_they_can(xpview, marks, spans):
    assert lengths(xpview, [mark(m[0], m[1:-1], int(m[-1])) for m in marks.split()]) == spans


def test_a_call_that_outlasts_its_caller_by_rounding_is_inside_it(xpview):
    data = trace(span("caller", 0, 10), span("call", 4, 6.003), span("next", 9.999, 0.5, tid=2))
    rows = xpview.columns("events", data, "name self_ps depth")
    assert rows[:2] == [("caller", 4 * US, 0), ("call", 6 * US, 1)]
    touching = [span("a", 0, 10), span("b", 9.9, 0.5)]
    assert lengths(xpview, touching) == [("a", 0, 10), ("b", 9.9, 0.5)]


def test_a_counter_is_its_process_name_and_id(xpview):
    samples = [mark("C", "heap", n, id=n % 2, tid=n, args={"used": str(n)}) for n in range(4)]
    samples.append(mark("C", "clock", 1, args={"": 7, "text": "1,024"}))
    assert sorted(xpview.columns("counters", trace(*samples), "name samples max")) == [
        ("clock", 1, 7),
        ("heap[0] used", 2, 2),
        ("heap[1] used", 2, 3),
    ]


def test_each_hop_of_a_flow_is_a_link_of_its_own(xpview):
    spans = [span(name, 10 * n, 5, tid=n) for n, name in enumerate("abcde")]
    flows = [mark(phase, "f", 10 * n + 1, tid=n, id=1, bp="e") for n, phase in enumerate("stfsf")]
    assert arrows(xpview, *reversed(flows), *spans) == ["ab", "bc", "de"]


def test_bind_id_joins_the_events_that_carry_it(xpview):
    ways = [(False, True), (True, True), (True, False), (True, False), (False, False)]
    spans = [
        span(name, 10 * n, 5, tid=n, bind_id="0x1", flow_in=way[0], flow_out=way[1])
        for n, (name, way) in enumerate(zip("abcde", ways, strict=True))
    ]
    assert arrows(xpview, *spans) == ["ab", "bc", "bd"]


def test_an_export_rounds_starts_and_ends_so_that_it_still_nests(xpview):
    data = trace(span("outer", 1.0004, 2.0004), span("inner", 2.0002, 1.0006))
    spans = [(e["ts"], e["dur"]) for e in exported(xpview, data) if e["ph"] == "X"]
    assert spans == [(1, 2.001), (2, 1.001)]


def test_decimal_commas_read_as_points(xpview):
    clean = trace(
        span("a", 1.5, 2.25, args={"rate": -7.5, "grid": [1, 2], "kept": 3}),
        mark("C", "load", 1, args={"share": 0.125}),
    )
    commas = re.sub(rb"(\d)\.(\d)", rb"\1,\2", clean)
    for report in ("events", "counters", "diagnostics"):
        rows = xpview.report(report, xpview.write(clean, "a.json"))
        assert xpview.report(report, xpview.write(commas, "a.json")) == rows
    assert [e["args"] for e in exported(xpview, commas) if e["ph"] == "X"] == [
        {"rate": "-7.5", "grid": "[1, 2]", "kept": "3"}
    ]


@pytest.mark.parametrize(
    "damage", [b'"bad": two words', b'"bad": "a "b": c"', b"bad: 1", b'"bad" 1', b'"bad": [1, 2']
)
@pytest.mark.parametrize(
    "layout", [b'%b, "x": 1, "y": 2', b'"x": 1, %b, "y": 2', b'"x": 1, "y": 2, %b']
)
def test_a_broken_argument_costs_only_itself(xpview, damage, layout):
    data = trace(span("a", 0, 1, args={"all": 0}), span("b", 2, 1))
    data = data.replace(b'"all": 0', layout % damage)
    spans = [(e["name"], e.get("args")) for e in exported(xpview, data) if e["ph"] == "X"]
    assert spans == [("a", {"x": "1", "y": "2"}), ("b", None)]
    assert codes(xpview, data) == {"broken-argument": 1}


@pytest.mark.parametrize("value", [b"second try", b"a, b", b'say "hi"', b"[1, 2"])
def test_a_bare_value_before_the_events_is_skipped(xpview, value):
    xpview.write(b'{"run": %b, ' % value + gpu_trace(rank=3)[1:], "logs/a.json")
    assert xpview.report("steps", "logs") == xpview.report("steps", gpu_trace(rank=3))
    assert codes(xpview, "logs")["broken-key"] == 1


@pytest.mark.parametrize(("cut", "counts"), [(0, {}), (9, {"cut-off": 1})])
def test_broken_events_in_a_row_are_each_counted(xpview, cut, counts):
    data = trace(span("a", 0, 1), *[span("b", 1, 1, tid=2)] * 7, span("c", 3, 1))
    data = data.replace(b'"tid": 2', b'tid": 2')
    assert codes(xpview, data[: len(data) - cut]) == {"broken-event": 7} | counts


def test_text_after_the_end_of_a_trace_is_named(xpview):
    whole = trace(span("a", 0, 1))
    assert codes(xpview, whole + b' 12, "dur": 3}]}') == {"trailing-text": 1}
    assert codes(xpview, whole + b"\n\n") == {}


@pytest.mark.parametrize("first_us", [1_661_938_466_265_125, 2**63 // 1000 - 20])
def test_times_of_19_digits_are_exact_until_they_overflow(xpview, first_us):
    spans = [span("a", first_us, 2), span("b", first_us + 7, 3), span("over", 2**63 // 1000 + 1, 1)]
    assert lengths(xpview, spans) == [("a", 0, 2), ("b", 7, 3)]
    assert codes(xpview, trace(*spans)) == {"untimed": 1}


@pytest.mark.parametrize("length", range(13, 35))
def test_texts_and_numbers_end_anywhere_in_a_block(xpview, length):
    name = "n" * length + '"\\'
    text = trace(span(name, 1, 77, args={"k" * length: [1]})).replace(
        b"77", b"2".rjust(length, b"0")
    )
    assert xpview.columns("events", text, "name duration_ps") == [(name, 2 * US)]


@pytest.mark.parametrize(
    ("category", "name"), [("ac2g", "ac2g"), ("async_cpu_to_gpu", "async_gpu"), ("async", "launch")]
)
def test_a_flow_that_repeats_a_correlation_is_one_link(xpview, category, name):
    link = {"correlation": 4}
    events = [
        span("cudaLaunchKernel", 1, 2, cat="cuda_runtime", args=link),
        span("gemm", 5, 2, cat="kernel", pid=0, tid=7, args=link),
        mark("s", name, 1, id=4, cat=category),
        mark("f", name, 5, id=4, cat=category, pid=0, tid=7, bp="e"),
    ]
    phases = [event["ph"] for event in exported(xpview, trace(*events))]
    assert (phases.count("s"), phases.count("f")) == (1, 1)


def test_a_long_event_may_start_in_the_window_that_another_widened(xpview):
    spans = [span(f"e{n}", n, 1, args={"a": "x" * n * 200_000}) for n in (1, 2)]
    assert lengths(xpview, spans) == [("e1", 1, 1), ("e2", 2, 1)]
