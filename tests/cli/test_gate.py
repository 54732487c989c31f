"""diff --fail-over and --fail-memory-over pass only runs that they could judge."""

import json
import shutil

import pytest
from profiles import MS, US, Plane, space
from traces import span, trace

SMALL = {"layers": 1, "devices": 2}


def steps_of(*steps, host="worker", lag_ms=0):
    """Steps as (title, program, ms of its op, ms of pause), on two cores. The second may lag."""
    main, planes = Plane("/host:CPU"), [Plane(f"/device:TPU:{i}") for i in range(2)]
    calls, lines, at = [], [([], [], []) for _ in planes], MS
    for number, (title, program, work_ms, pause_ms) in enumerate(steps):
        length, key = (work_ms + lag_ms + pause_ms) * MS, sum(program.encode())
        calls.append(main.event(title, at, length, _r=1, step_num=number))
        for i, (core, (marks, modules, ops)) in enumerate(zip(planes, lines, strict=True)):
            when, run = (at + 10 * US, (work_ms + i * lag_ms) * MS - 20 * US), number + 1
            calls.append(main.event("DoEnqueueProgram", at + US, US, run_id=run, device_ordinal=i))
            core.declare(f"{program}.1", hlo_category="fusion", program_id=key, symbol_id=1)
            marks.append(core.event(str(number), *when))
            modules.append(core.event(f"jit_{program}({key})", *when, run_id=run))
            ops.append(core.event(f"{program}.1", *when))
        at += length
    for core, events in zip(planes, lines, strict=True):
        for name, line in zip(("Steps", "XLA Modules", "XLA Ops"), events, strict=True):
            core.line(name, line)
    return space(*planes, main.line("main", calls), host=host)


def train(work_ms, count=8):
    return [("train", "update", work_ms, 0)] * count


def rank_of(rank, step_us, steps=5):
    events = []
    for step in range(steps):
        at, link = 1000 + step * step_us, {"correlation": step + 1}
        events += [
            span(f"ProfilerStep#{step}", at, step_us, cat="user_annotation"),
            span("cudaLaunchKernel", at + 1, 1, cat="cuda_runtime", args=link),
            span("gemm", at + 10, step_us - 20, cat="kernel", pid=0, tid=7, args=link),
        ]
    return trace(*events, distributedInfo={"rank": rank, "world_size": 4})


def gate(xpview, before, after, status, *options, limit="--fail-over"):
    """Returns the headline."""
    paths = [
        run if isinstance(run, str) else xpview.write(run, f"{side}/host.xplane.pb")
        for side, run in (("before", before), ("after", after))
    ]
    return xpview.run("diff", limit, "5", *paths, *options, status=status).partition("\n")[0]


def as_summary(xpview, data, name):
    xpview.run("export", "summary", "-o", name, xpview.write(data, "whole.xplane.pb"))
    return name


@pytest.mark.parametrize("summaries", ["", "before", "after", "before after"])
@pytest.mark.parametrize("options", [(), ("--filter", "update")])
@pytest.mark.parametrize("program", ["update", "retraced"])
def test_a_long_step_in_the_baseline_hides_no_slowdown(xpview, program, options, summaries):
    """A checkpoint keeps its step's kind; a recompile renames every kind of its title."""
    runs = {
        "before": steps_of(*train(10, 4), ("train", program, 10, 900), *train(10, 4)),
        "after": steps_of(*train(12)),
    }
    for side in summaries.split():
        runs[side] = as_summary(xpview, runs[side], f"{side}.summary.pb")
    if options and program == "retraced":
        options = "--filter", "update|retraced"
    headline = gate(xpview, *runs.values(), 3, *options)
    assert "grew by 20.0" in xpview.errors
    assert "+20.0%" in headline.split(". ")[0]


def test_a_long_step_in_the_later_run_fails_by_the_mean(xpview):
    paused = steps_of(*train(10, 4), ("train", "update", 10, 90), *train(10, 4))
    headline = gate(xpview, steps_of(*train(10, 9)), paused, 3)
    assert "the mean of all steps grew by 100." in xpview.errors
    assert headline.startswith("Mean of all steps: 10.0 ms → 20.0 ms")
    assert "Median step: 10.0 ms → 10.0 ms, +0.0% (within the noise)" in headline
    assert gate(xpview, paused, steps_of(*train(10, 9)), 0).startswith(
        "Median step: 10.0 ms → 10.0 ms"
    )


def test_tuning_in_one_step_hides_no_slower_op(xpview):
    tuned = steps_of(*train(10, 4), *train(200, 1), *train(10, 4))
    gate(xpview, tuned, steps_of(*train(12)), 3, "--filter", "update")
    assert "the time of the ops selected in the median step grew by 20.0" in xpview.errors


def test_a_minor_kind_is_judged_and_its_ops_are_shown(xpview):
    before, after = (
        steps_of(*[*train(50), ("eval", "score", ms, 0)] * 3, *train(50)) for ms in (4, 6)
    )
    assert gate(xpview, before, after, 3).startswith(
        "Median step of eval: 4.00 ms → 6.00 ms, +50.0% (slower)"
    )
    assert xpview.columns("diff", "before", "name", "after")[0] == ("score.1",)
    assert gate(xpview, after, before, 0).startswith("Median step of train: 50.0 ms → 50.0 ms")


def test_a_step_takes_as_long_as_its_slowest_device(xpview):
    for rank in range(4):
        xpview.write(rank_of(rank, 1000), f"a/{rank}.pt.trace.json")
        xpview.write(rank_of(rank, 1100 if rank == 2 else 1000), f"b/{rank}.pt.trace.json")
    assert "+10.0%" in gate(xpview, "a", "b", 3)
    assert "the slowest grew more" in xpview.errors
    gate(xpview, steps_of(*train(100)), steps_of(*train(100), lag_ms=8), 3, "--filter", "update")


def test_a_renamed_step_or_program_is_the_same_kind_but_not_both(xpview):
    usual = steps_of(*train(10))
    gate(xpview, usual, steps_of(*[("step", "update", 10, 0)] * 8), 0)
    gate(xpview, usual, steps_of(*[("train", "learn", 10, 0)] * 8), 0)
    gate(xpview, usual, steps_of(*[("eval", "score", 4, 0)] * 8), 1)
    assert "no kind of step in common" in xpview.errors


def test_a_run_without_steps_is_not_judged(xpview):
    died = xpview.write(rank_of(0, 1000, steps=1).replace(b"ProfilerStep#", b"start"), "died.json")
    whole = xpview.write(rank_of(0, 1000), "whole.json")
    for before, after, side in (
        (whole, died, "later"),
        (died, whole, "earlier"),
        (died, died, "earlier"),
    ):
        gate(xpview, before, after, 1)
        assert f"the {side} one has no whole step" in xpview.errors


@pytest.mark.parametrize("limit", ["--fail-over", "--fail-memory-over"])
@pytest.mark.parametrize("kept_share", [0, 0.95])
def test_a_run_with_a_cut_file_is_refused(xpview, limit, kept_share):
    pod = xpview.make_run("pod", hosts=2, **SMALL)
    path = max(shutil.copytree(xpview.directory / pod, xpview.directory / "cut").iterdir())
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * kept_share)])
    for runs, side in (((pod, "cut"), "later"), (("cut", pod), "earlier")):
        gate(xpview, *runs, 1, limit=limit)
        assert path.name in xpview.errors.partition(f"the {side} one is incomplete")[2]


def test_a_summary_of_a_cut_file_is_refused(xpview):
    whole = xpview.write(rank_of(0, 1000), "whole.json")
    xpview.run(
        "export",
        "summary",
        "-o",
        "cut.summary.pb",
        xpview.write(rank_of(0, 1000)[:-30], "cut.json"),
    )
    gate(xpview, whole, "cut.summary.pb", 1)
    assert "is incomplete: cut.json is cut off" in xpview.errors


def test_fewer_hosts_are_refused_unless_as_many_are_picked(xpview):
    three, two = (xpview.make_run(f"of-{hosts}", hosts=hosts, **SMALL) for hosts in (3, 2))
    for runs in ((three, two), (two, three)):
        gate(xpview, *runs, 1)
        assert "the number of hosts went from" in xpview.errors
        gate(xpview, *runs, 0, "--host", "[01]$")


def test_a_gap_among_the_ranks_is_refused_unless_ranks_are_picked(xpview):
    for rank in (0, 1, 3):
        xpview.write(rank_of(rank, 1000), f"gap/{rank}.pt.trace.json")
    gate(xpview, "gap", "gap", 1)
    assert "is incomplete" in xpview.errors
    gate(xpview, "gap", "gap", 0, "--host", "[01]")
    first = xpview.write(rank_of(0, 1000), "first/0.pt.trace.json")
    gate(xpview, first, first, 0)


def test_a_host_that_ran_no_step_is_missing(xpview):
    for side, steps in (("a", train(10)), ("b", [])):
        xpview.write(steps_of(*train(10), host="first"), f"{side}/first.xplane.pb")
        xpview.write(steps_of(*steps, host="second"), f"{side}/second.xplane.pb")
    gate(xpview, "a", "b", 1)
    assert "hosts with steps went from 2 to 1" in xpview.errors


def test_the_hosts_memory_hides_no_growth_on_a_device(xpview):
    def run(device_bytes):
        host = Plane("/host:CPU")
        events = [
            host.event("MemoryAllocation", i, 0, allocator_name=name, bytes_allocated=size)
            for i, (name, size) in enumerate(
                {"gpu_host_bfc": 9000, "GPU_0_bfc": device_bytes}.items()
            )
        ]
        return space(host.line("main", events))

    gate(xpview, run(1000), run(1050), 0, limit="--fail-memory-over")
    gate(xpview, run(1000), run(2000), 3, limit="--fail-memory-over")
    assert "the peak memory of a device grew by 100.00%" in xpview.errors
    gate(
        xpview,
        as_summary(xpview, run(1000), "a.summary.pb"),
        run(2000),
        3,
        limit="--fail-memory-over",
    )


def test_a_trace_that_lost_the_kernels_of_most_steps_is_not_judged(xpview):
    whole = json.loads(rank_of(0, 1000, steps=9))
    kept = [e for e in whole["traceEvents"] if e["cat"] != "kernel" or e["ts"] < 3000]
    lost = xpview.write(json.dumps(whole | {"traceEvents": kept}).encode(), "lost.json")
    gate(xpview, xpview.write(rank_of(0, 1000, steps=9), "whole.json"), lost, 1)
    assert "7 steps of the later one lack" in xpview.errors


@pytest.mark.parametrize(("form", "name"), [("xplane", "out.xplane.pb"), ("chrome", "out.json")])
def test_an_export_of_a_file_that_was_cut_off_is_incomplete_too(xpview, form, name):
    data = rank_of(0, 1000)
    xpview.run("export", form, "-o", name, xpview.write(data[:-200], "cut.json"))
    gate(xpview, xpview.write(data, "whole.json"), name, 1)
    assert "from a file that was cut off" in xpview.errors


def test_ranks_whose_captures_each_cut_other_steps_are_judged(xpview):
    for rank in range(4):
        whole = json.loads(rank_of(rank, 1000, steps=12))
        first, last = 1000 * (rank + 1), 1000 * (rank + 9)
        kept = [
            event
            for event in whole["traceEvents"]
            if first <= event["ts"] < last + 1000
            and (event["cat"] != "kernel" or first + 1000 <= event["ts"] < last)
        ]
        xpview.write(json.dumps(whole | {"traceEvents": kept}).encode(), f"run/{rank}.json")
    assert len({row["step"] for row in xpview.report("steps", "run") if row["partial"]}) > 3
    gate(xpview, "run", "run", 0)
