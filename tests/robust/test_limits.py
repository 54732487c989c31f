"""Files made to exhaust us: past a limit, in a cycle, or with sums that overflow."""

import gzip
import json
import pathlib
import resource
import subprocess

import pytest
from conftest import IS_SANITIZED, REPORTS, ROOT, XPVIEW
from profiles import Module, Plane, field, message, one_thread, programs, space, tpu_run

pytestmark = pytest.mark.stress


def capped():
    """CPU time, unlike the clock, does not depend on the machine's load."""
    resource.setrlimit(resource.RLIMIT_CPU, (100 if IS_SANITIZED else 10,) * 2)
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)


def nested_module(depth):
    nested = b""
    for _ in range(depth):
        nested = message(f2=13, f4=nested)
    module = Module("deep")
    module.add("t", "tuple", nested)
    return module


def nested_profile(depth):
    return b'{"byProgram": ' + b'{"name": "n", "children": [' * depth + b"]}" * depth + b"}"


def overlapping(count):
    return space(one_thread(*[("e", i, 10**9) for i in range(count)]))


def threads_in_json(count):
    return json.dumps(
        [{"ph": "X", "name": "e", "pid": 1, "tid": i, "ts": 1, "dur": 1} for i in range(count)]
    ).encode()


def bomb(mebibytes):
    return gzip.compress(tpu_run()) + gzip.compress(field(9, bytes(1 << 20))) * mebibytes


PAST_A_LIMIT = {
    "shapes": ("nesting=1000", lambda: nested_module(5000).encode()),
    "saved nodes": ("nesting=1000", lambda: nested_profile(900)),
    "overlaps": ("rows=300000", lambda: overlapping(200_000)),
    "planes": ("tracks=500000", lambda: tpu_run() + field(1, b"") * 20_000_000),
    "lines": (
        "tracks=500000",
        lambda: field(1, field(2, "/host:CPU") + field(3, b"") * 20_000_000),
    ),
    "threads": ("tracks=500000", lambda: threads_in_json(60_000)),
    "names": (
        "names=100000000",
        lambda: field(1, field(2, "/host:CPU") + field(4, b"") * 20_000_000),
    ),
    "bomb": ("expansion=2000", lambda: bomb(20_000)),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
@pytest.mark.starves
def test_a_file_past_a_limit_is_refused_under_a_cap(xpview, name):
    advice, make = PAST_A_LIMIT[name]
    xpview.run("report", "stats", "-", input=make(), status=1, preexec_fn=capped)
    assert xpview.errors.startswith("xpview: standard input: over the limit of ")
    assert xpview.errors.endswith(f"; if you trust it, use --allow {advice}\n")


@pytest.mark.parametrize(
    ("data", "report", "too_low", "enough"),
    [
        (nested_module(990).encode(), "hlo", "nesting=900", "nesting=1000"),
        (nested_profile(990), "op-tree", "nesting=900", "nesting=1000"),
        (overlapping(50), "stats", "rows=49", "rows=50"),
        (threads_in_json(5), "tracks", "tracks=4", "tracks=5"),
        (tpu_run(), "ops", "names=5", "names=500"),
        (bomb(100), "ops", "expansion=200", "expansion=2000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_limit_can_be_raised(xpview, data, report, too_low, enough):
    xpview.run("report", report, "--allow", too_low, xpview.write(data, "file"), status=1)
    assert f"--allow {too_low.split('=')[0]}=" in xpview.errors
    xpview.run("report", report, "--allow", enough, "file")
    assert "limit" not in xpview.errors


def test_a_program_too_deep_inside_an_xplane_is_named(xpview):
    assert xpview.report("hlo", space(programs(nested_module(200)))) == []
    assert "--allow nesting=1000" in xpview.errors


@pytest.mark.parametrize("value", ["rows", "rows=0", "row=5", "nesting=1001"])
def test_a_bad_limit_is_a_usage_error(xpview, value):
    xpview.run("report", "stats", "--demo", "--allow", value, status=2)
    assert f'--allow cannot be "{value}"' in xpview.errors


def cyclic_run():
    """Child ids, stack frames, operands, called computations and flows lead in circles."""
    module = Module("jit_loop")
    module.ids |= {"a": 1 << 32, "b": (1 << 32) + 1}
    module.add("a", "fusion", "f32[4]", "b", calls=[1], f11="kLoop")
    module.pending[-1] += field(7, message(f15=1))
    module.add("b", "while", "f32[4]", "a", "b", calls=[1, 1])
    frames = message(
        f1="a.py",
        f2="f",
        f3=message(f1=1, f2=1, f3=9),
        f4=[message(f1=1, f2=2), message(f1=1, f2=1)],
    )
    cyclic = module.encode() + field(1, field(17, frames))
    metadata, core, host = Plane("/host:metadata"), Plane("/device:TPU:0"), Plane("/host:CPU")
    metadata.declare("jit_loop(7)", **{"Hlo Proto": cyclic})
    core.event_ids["x"], core.event_ids["y"] = 1, 2
    for key, name in enumerate("xy", 1):
        stats = core.stats({"program_id": 7, "symbol_id": key, "hlo_category": "loop fusion"})
        core.metadata.append(message(f1=key, f2=message(f1=key, f2=name, f5=stats, f6=[1, 2] * 50)))
    core.line("XLA Ops", [core.event("x", 0, 10), core.event("y", 10, 10)])
    for name, own, other in (("one", 1, 2), ("two", 2, 1)):
        host.line(
            name, [host.event("a", own, 10, _r=1, _p=own, _c=other, hlo_op="a", program_id=7)]
        )
    return space(metadata, core, host)


def huge_run():
    """Every time, size and cost is as large as its field allows."""
    top, core, host = (
        2**63 - 1,
        Plane("/device:TPU:0", peak_teraflops_per_second=1e300),
        Plane("/host:CPU"),
    )
    core.declare("op", program_id=7, symbol_id=1, flops=top, bytes_accessed=top)
    long = 2**58 - 1
    sums = [core.event("op", None, long, top) for _ in range(100)]
    core.line("XLA Ops", [core.event("op", i - long, long, flops=top) for i in range(100)] + sums)
    core.line("Steps", [core.event(str(i), i, long) for i in range(100)])
    sizes = {"allocator_name": "a", "bytes_allocated": 2**60 - 1, "allocation_bytes": 2**60 - 1}
    host.line(
        "main",
        [host.event("MemoryAllocation", i, 0, addr=i + 1, **sizes) for i in range(100)],
        timestamp_ns=top,
    )
    module = Module("jit_huge")
    module.add("x", "dot", f"f32[{top},{top}]", *module.parameters(*[f"f32[{top},{top}]"] * 2))
    buffers = [module.buffer("x", top) for _ in range(5)]
    module.allocate(top, buffers)
    module.trace(*[("alloc", buffer) for buffer in buffers])
    return space(core, host, programs(module))


@pytest.mark.parametrize("make", [cyclic_run, huge_run])
def test_cycles_end_and_sums_do_not_wrap(xpview, make):
    path, rows = xpview.write(make()), []
    for report in REPORTS:
        rows += xpview.report(report, path, preexec_fn=capped)
    amounts = (
        "total_ps",
        "self_ps",
        "time_ps",
        "flops",
        "bytes",
        "occurrences",
        "peak_bytes",
        "busy_ps",
    )
    assert len(rows) > 50
    assert [row for row in rows if any((row.get(key) or 0) < 0 for key in amounts)] == []


def test_a_pattern_that_backtracks_for_ever_is_stopped(xpview):
    path = xpview.write(space(one_thread(*[("a" * 60 + f"b{i}", i, 1) for i in range(1000)])))
    xpview.run("report", "stats", path, "--filter", r"^(a|aa|a+)+$", status=2, preexec_fn=capped)
    assert xpview.errors == "xpview: the pattern is too costly: match limit exceeded\n"


@pytest.mark.needs_build
def test_what_the_fuzzers_found_stays_fixed():
    found = sorted((ROOT / "tests/fuzz/found").iterdir())
    replay = pathlib.Path(XPVIEW).parent / "tests/fuzz/replay"
    done = subprocess.run(
        [replay, *found], capture_output=True, text=True, timeout=600, check=False
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, f"replayed {len(found)}\n", "")
