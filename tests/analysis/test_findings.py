"""Findings, gaps and stragglers, on runs with faults of known size."""

import json
import shlex

import pytest
from conftest import CAPTURES
from jobs import run_job
from profiles import MS, US, Plane, pod_host, space
from traces import Launcher

pytestmark = pytest.mark.threads

PLANTED = {"input", "compile", "straggler"}
TRUTH = json.loads((CAPTURES / "faults.json").read_text())
SIZES = [{"seed": 1}, {"seed": 2, "layers": 6, "devices": 2, "markers": False}]


def capture(name):
    (path,) = CAPTURES.glob(f"{name}*")
    return path


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("fault", "kind", "truth_ms", "named"),
    [
        ({"input_stall_ms": 8}, "input", 8, "next_batch"),
        ({"recompile_step": 5}, "compile", 900 / 12, "of step 5:"),
        (
            {"straggler": (1, 8), "hosts": 3},
            "straggler",
            8,
            "worker-1, which is late in write_logs",
        ),
    ],
)
def test_a_planted_fault_ranks_first_at_its_size(xpview, size, fault, kind, truth_ms, named):
    run = xpview.make_run("run", **size, **fault)
    first, *rest = xpview.report("findings", run)
    assert (first["rank"], first["kind"]) == (1, kind)
    assert first["recoverable_ps"] == pytest.approx(truth_ms * MS, rel=0.1)
    assert named in first["message"]
    assert not PLANTED & {row["kind"] for row in rest}
    # No time is claimed twice: the findings leave the time of the healthy matmuls and fusions.
    steps = xpview.report("steps", run)
    needed_ps = sum(op.mean_ps for op in xpview.ops if op.opcode == "fusion")
    claimed_ps = sum(row["recoverable_ps"] for row in (first, *rest))
    assert claimed_ps + needed_ps < 1.001 * sum(row["duration_ps"] for row in steps) / len(steps)


@pytest.mark.parametrize("size", [*SIZES, {"layers": 1, "hosts": 4}])
def test_a_healthy_run_gets_no_invented_problem(xpview, size):
    assert not PLANTED & {
        kind for (kind,) in xpview.columns("findings", xpview.make_run("run", **size), "kind")
    }


@pytest.mark.parametrize("name", TRUTH)
def test_faults_in_real_captures(xpview, name):
    first = xpview.report("findings", capture(name))[0]
    assert first["kind"] == name.split("-")[1].replace("recompile", "compile")
    assert first["recoverable_ps"] == pytest.approx(TRUTH[name], rel=0.1)


@pytest.mark.parametrize("name", ["jax-healthy", "torch-healthy"])
def test_real_healthy_captures_get_none_of_them(xpview, name):
    assert len(xpview.report("steps", capture(name))) == 8
    assert not PLANTED & {kind for (kind,) in xpview.columns("findings", capture(name), "kind")}


def steps_of(*steps):
    """A step is (calls, ops), of at least 10 ms. Both are (name, start, ms); an op adds stats."""
    core = Plane(
        "/device:TPU:0", peak_teraflops_per_second=1.0, peak_hbm_bw_gigabytes_per_second=1000.0
    )
    main, calls, ops, modules, at = Plane("/host:CPU"), [], [], [], 0
    for number, (host, device) in enumerate(steps):
        length = max(10, *(start + ms for _, start, ms, _ in device)) * MS
        calls.append(main.event("train", at, length, _r=1, step_num=number))
        calls += [main.event(name, at + start * MS, ms * MS) for name, start, ms in host]
        for name, start, ms, stats in device:
            core.declare(name, program_id=7, symbol_id=1, **{"hlo_category": "fusion"} | stats)
            ops.append(core.event(name, at + start * MS, ms * MS))
        first = device[0][1] * MS
        modules.append(core.event("jit_f(7)", at + first, length - first, run_id=number))
        calls.append(main.event("DoEnqueueProgram", at + first, 1, run_id=number, device_ordinal=0))
        at += length
    return space(core.line("XLA Modules", modules).line("XLA Ops", ops), main.line("python", calls))


WORK = [("op", 4, 6, {})]
PADDED = {"shape_with_layout": "f32[8,32]{1,0:T(8,128)}"}


@pytest.mark.parametrize(
    ("steps", "kind", "ms"),
    [
        ([([("PjitFunction(f)", 0, 4)], WORK)] * 4, "launch", 4),
        ([([("evaluate", 0, 4)], WORK)] * 4, "host", 4),
        ([([("log", 0, 4), ("block_until_ready", 5, 5)], WORK)] * 4, "sync", 3),
        ([([], WORK)] * 4, "unexplained", 4),
        ([([], [("op", 0, ms, {})]) for ms in (10, 10, 30, 10)], "outlier", 5),
        ([([], [("op", 0, 10, {"hlo_category": "data formatting"})])] * 4, "layout", 10),
        ([([], [("op", 0, 10, PADDED)])] * 4, "layout", 7.5),
        ([([], [("op", 0, 10, {"flops": 10**9, "bytes_accessed": 1})])] * 4, "low-utilization", 8),
        ([([], [("op", 0, 10, {"hlo_category": "all-gather"})])] * 4, "collective", 10),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_finding(xpview, steps, kind, ms):
    first = xpview.report("findings", steps_of(*steps))[0]
    assert (first["kind"], first["recoverable_ps"]) == (kind, pytest.approx(ms * MS, rel=0.001))
    xpview.run(*shlex.split(first["evidence"]), "host.xplane.pb")


def test_an_ops_name_stays_one_word_in_the_evidence(xpview):
    data = steps_of(*[([], [("a b; $(rm) 'c'", 0, 10, PADDED)])] * 3)
    assert shlex.split(xpview.report("findings", data)[0]["evidence"])[-1] == "a b; $(rm) 'c'"


def test_gaps_go_down_to_the_python_function(xpview):
    calls = [("$loop.py:3 evaluate", 0, 4), ("$loop.py:9 score", 1, 2), ("$time sleep", 1, 1)]
    data = steps_of(*[(calls, WORK)] * 3)
    assert xpview.columns("gaps", data, "depth name step_ps inferred") == [
        (0, "other work", 4 * MS, True),
        (1, "$loop.py:3 evaluate", 4 * MS, True),
        (2, "$loop.py:9 score", 2 * MS, True),
        (3, "$time sleep", MS, True),
    ]
    assert xpview.report("gaps", data, "--filter", "no such call") == []


def test_gap_keys_and_the_way_from_a_finding(terminal, xpview):
    terminal.open(xpview.make_run("run", input_stall_ms=8), pane=None, ready="Steps wait for input")
    terminal.press("/ another Enter Escape Enter", "Input wait of")
    terminal.press(
        "2 )", "TPU:0 is idle for 8.45 ms; by inference, it waits for $train.py:88 next_batch"
    )
    terminal.press("( ( ( ( ( ( ( ( ( ( ( ( ( ( ( (", "no earlier gap")


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("error_ms", [0, 7, 40])
def test_a_wrong_clock_does_not_hide_the_late_host(xpview, size, error_ms):
    run = xpview.make_run("run", **size, hosts=3, straggler=(1, 3), clock_error_ms=error_ms)
    late, *others = xpview.report("stragglers", run)
    assert (late["host"], late["doing"]) == ("worker-1", "$train.py:97 write_logs")
    assert late["late_ps"] == pytest.approx(3 * MS, rel=0.1)
    assert all(row["late_ps"] < 30 * US for row in others)
    if size.get("markers", True):
        assert late["clock_offset_ps"] == pytest.approx(-error_ms * MS, abs=US)
        assert late["late_steps"] == 12
        starts = xpview.columns("steps", run, "start_ps", "--align", "--step", "3")
        assert max(starts)[0] - min(starts)[0] < US


def test_lateness_by_step_ignores_sends_and_receives(xpview):
    xpview.write(pod_host(0), "run/0.xplane.pb")
    xpview.write(pod_host(1, late_ps=MS), "run/1.xplane.pb")
    rows = xpview.columns("lateness", "run", "host late_ps doing collective", "--step", "1")
    assert rows == [("worker-0", 0, None, None), ("worker-1", MS, "write_logs", "all-reduce")]


def test_with_no_collective_the_wall_clocks_stand(xpview):
    for name in "ab":
        xpview.write(steps_of(*[([], WORK)] * 3) + space(host=name), f"run/{name}.xplane.pb")
    assert xpview.report("stragglers", "run") == []
    assert "keep their wall clocks" in xpview.errors


@pytest.mark.parametrize("hosts", [3, 10])
def test_enter_opens_both_hosts_aligned_at_the_collective(terminal, xpview, hosts):
    run = xpview.make_run("run", hosts=hosts, devices=2, straggler=(2, 6), clock_error_ms=25)
    terminal.open(run, pane="stragglers", size="100x30", ready="worker-2 is the latest")
    screen = terminal.press("Enter", "| aligned", "write_logs", "all-reduce.", "/col")
    (waits,) = [line for line in screen.splitlines() if "XLA Ops" in line and "all-reduce." in line]
    (sleeps,) = [line for line in screen.splitlines() if "write_logs" in line]
    assert 0 < waits.index("all-reduce.") - sleeps.index("$train.py:97") < 12
    terminal.press("BSpace", "worker-2 is the latest")


@pytest.mark.parametrize("host", ["worker-0", "worker-1"])
def test_the_straggler_is_found_from_either_side(xpview, host):
    run = xpview.make_run("run", hosts=2, straggler=(1, 5))
    first = xpview.report("findings", run, "--host", host)[0]
    assert (first["kind"], first["recoverable_ps"]) == (
        "straggler",
        pytest.approx(5 * MS, rel=0.01),
    )


@pytest.mark.parametrize(("rare_steps", "named"), [(70, "often"), (100, "rarely"), (0, "often")])
def test_the_usual_cause_is_that_of_all_steps_and_not_of_the_idlest(xpview, rare_steps, named):
    def step(call, ms):
        return [(call, 0, ms)], [("op", ms, 10 - ms, {})]

    run = steps_of(*[step("rarely", 9)] * rare_steps, *[step("often", 8)] * 100)
    messages = dict(xpview.columns("findings", run, "kind message"))
    assert f"is busy in {named}:" in messages["host"]


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        ("cudaMalloc", "keep sizes fixed"),
        ("cuLibraryLoadData", "kernels are loaded when first used"),
        ("cudaMemcpyAsync", "that copy blocks the host"),
    ],
)
def test_a_stall_in_the_driver_gets_the_cure_of_its_call(xpview, call, cure):
    def step(job):
        job.ranks[0].call(call, job.ranks[0].now + 5000)
        job.kernel("gemm", 1000)
        job.ranks[0].now += 1000

    run_job(xpview.directory / "run", step)
    assert cure in xpview.report("findings", xpview.directory / "run")[0]["message"]


def test_one_collective_that_waits_does_not_decide_the_cure_of_all(xpview):
    for rank in range(2):
        job, at = Launcher(), 0
        for step in range(4):
            job.mark(f"ProfilerStep#{step}", at, 10_000)
            job.run(at + 1, at + 10, 10 + 1800 * rank)
            start = at + 30 + 1800 * rank
            job.run(at + 2, start, at + 1900 - start, "ncclDevKernel_AllReduce_Sum_f32")
            for n, kind in enumerate(["AllGather", "ReduceScatter", "Broadcast"]):
                job.run(at + 3 + n, at + 2000 + 1000 * n, 900, f"ncclDevKernel_{kind}_RING")
            at += 10_000
        info = {"rank": rank, "world_size": 2}
        xpview.write(job.trace(distributedInfo=info), f"run/{rank}.pt.trace.json")
    message = dict(xpview.columns("findings", "run", "kind message"))["collective"]
    assert "most exposed is all-reduce" in message
    assert "waiting for the last device" not in message


def test_a_narrow_table_of_steps_keeps_the_largest_parts(xpview, terminal):
    def step(job):
        job.upload(20)
        job.host("tokenize", 5000)
        job.kernel("gemm", 1000)
        job.all_reduce(3000)
        job.sync()

    run_job(xpview.directory / "run", step, ranks=2)
    screen = terminal.open("run", pane="steps", ready="Compute")
    (header,) = (line.split() for line in screen.splitlines() if " Time " in line)
    assert {"Compute", "Comms", "Host"} <= set(header)
