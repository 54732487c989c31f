"""Tracks long enough to be summed in blocks, searched in pieces and shared among threads."""

import collections
import functools
import os

import pytest
from bench import make_run
from profiles import US, Plane, field, space, varint

pytestmark = pytest.mark.stress

PERIOD, PERIODS = 1000, 100_000
END = PERIOD * PERIODS
RANGES = [None, (0, END // 2 + 123), (PERIOD * 777 + 455, END - 9 * PERIOD + 150), (150, 460)]


def periodic(*pattern):
    """Each part of the pattern is (line, name, start, end); the ends vary a little."""
    return [
        (line, name, i * PERIOD + start, i * PERIOD + end - i % 7)
        for i in range(PERIODS)
        for line, name, start, end in pattern
    ]


OPS = (3, "XLA Ops")
EVENTS = {
    "TPU": periodic((OPS, "loop", 0, 900), (OPS, "a", 100, 400), (OPS, "b", 450, 800)),
    "GPU": periodic(
        ((7, "Stream #7"), "a", 0, 200),
        ((7, "Stream #7"), "b", 200, 400),
        ((7, "Stream #7"), "c", 700, 800),
        ((8, "Stream #8"), "d", 300, 500),
    ),
}


@functools.cache
def encoded(kind):
    plane = make_run.Plane(1, f"/device:{kind}:0")
    for i, name in enumerate(["loop", "a", "b"] if kind == "TPU" else []):
        plane.declare(name, program_id=1, symbol_id=i + 1)
    for event in EVENTS[kind]:
        plane.add(*event)
    return plane.encode()


def scope_of(limits):
    return ("--from", f"{limits[0]}ps", "--until", f"{limits[1]}ps") if limits else ()


def clipped(kind, limits):
    low, high = limits or (0, END)
    inside = ((name, max(start, low), min(end, high)) for _, name, start, end in EVENTS[kind])
    return [event for event in inside if event[1] < event[2]]


@pytest.mark.parametrize("limits", RANGES)
@pytest.mark.parametrize("kind", EVENTS)
def test_op_times_equal_a_plain_sum_in_any_range(xpview, kind, limits):
    runs, own = collections.Counter(), collections.Counter()
    for name, start, end in clipped(kind, limits):
        runs[name] += 1
        own[name] += end - start
    if kind == "TPU":
        own["loop"] -= own["a"] + own["b"]
    expected = {(name, runs[name], own[name]) for name in runs}
    scope = scope_of(limits)
    assert set(xpview.columns("ops", encoded(kind), "name occurrences self_ps", *scope)) == expected
    assert set(xpview.columns("stats", encoded(kind), "name count self_ps", *scope)) == expected


@pytest.mark.parametrize("limits", RANGES)
def test_a_gpu_is_idle_when_no_stream_runs(xpview, limits):
    events = sorted(event[1:] for event in clipped("GPU", limits))
    idle, busy_until = 0, limits[0] if limits else 0
    for start, end in [*events, *([(limits[1], 0)] if limits else [])]:
        idle += max(start - busy_until, 0)
        busy_until = max(busy_until, end)
    rows = xpview.columns(
        "op-tree", encoded("GPU"), "name time_ps", "--with-idle", *scope_of(limits)
    )
    assert dict(rows)["IDLE"] == idle


def test_percentiles_are_of_all_pieces(xpview):
    rows = xpview.columns("stats", encoded("TPU"), "name min_ps p50_ps p95_ps max_ps")
    assert rows == [
        ("loop", 894, 897, 900, 900),
        ("b", 344, 347, 350, 350),
        ("a", 294, 297, 300, 300),
    ]


@pytest.mark.parametrize("report", ["overview", "op-tree", "stats", "gaps"])
@pytest.mark.parametrize("kind", EVENTS)
@pytest.mark.threads
def test_results_do_not_depend_on_the_threads(xpview, kind, report):
    one = xpview.report(report, encoded(kind), "--threads", "1")
    assert one == xpview.report(report, encoded(kind), "--threads", "5") != []


@pytest.mark.threads
def test_a_search_counts_and_reaches_the_last_match(terminal):
    terminal.open(encoded("TPU"))
    terminal.press("/ ^b$ Enter", "match 1/100,000")
    terminal.press("N", "match 100,000/100,000", "346 ps")
    terminal.press("Escape & ^a$ Enter", "─ a ─", without=["match"])
    terminal.press("G", "─ a ─", "296 ps")


def python_thread():
    """Calls with no stats, among steps, ops and allocations; and one call out of order."""
    plane, events = Plane("/host:CPU"), []
    for i in range(4000):
        at = i * 100 * US
        events.append(plane.event("train", at, 90 * US, step_num=i, _r=1))
        events += [plane.event(f"call{j}", at + j * US, (80 - 2 * j) * US) for j in range(1, 20)]
        link = {"hlo_op": "dot", "hlo_module": "jit_f", "_pt": 0, "_p": i}
        events.append(plane.event("dot", at + 30 * US, US, **link))
        events.append(plane.event("end: dot", at + (30 + i % 3) * US, 0, _ct=0, _c=i))
        used = {"allocator_name": "cpu", "bytes_allocated": i % 1000}
        events.append(plane.event("MemoryAllocation", at + 40 * US, 0, **used))
    return space(plane.line("python", [*events, plane.event("late", 5 * US, 0)]))


@pytest.mark.threads
def test_a_line_read_by_two_threads_is_the_same(xpview):
    path = xpview.write(python_thread())
    for report in ("events", "allocators", "overview"):
        one, two = (xpview.run("report", report, path, "--threads", count) for count in "12")
        assert one == two
    assert dict(xpview.columns("stats", path, "name count", "--threads", "2"))["call19"] == 4000


def test_an_allocation_is_found_over_4_gib_into_its_line(xpview):
    plane, gap = Plane("/host:CPU"), 2**32
    event = plane.event("MemoryAllocation", US, 0, allocator_name="cpu", bytes_allocated=777)
    line_head, line_tail = field(2, "python") + b"\x7a" + varint(gap), field(4, event)
    plane_head = b"\x1a" + varint(len(line_head) + gap + len(line_tail)) + line_head
    plane_tail = line_tail + plane.encode()
    with open(xpview.directory / "sparse.xplane.pb", "wb") as file:
        file.write(b"\x0a" + varint(len(plane_head) + gap + len(plane_tail)) + plane_head)
        file.seek(gap, os.SEEK_CUR)
        file.write(plane_tail)
    assert xpview.columns("allocators", "sparse.xplane.pb", "peak_bytes") == [(777,)]
