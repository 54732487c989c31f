"""Where a step starts and ends on a GPU, whatever its other streams and its clock do."""

import pytest
from profiles import MS, US, Plane, space
from traces import Launcher

COPY = {"name": "Memcpy HtoD (Pinned -> Device)", "category": "gpu_memcpy", "stream": 20}


def times(xpview, data, *keys):
    rows = xpview.report("steps", data)
    assert not any(row["partial"] for row in rows)
    return [[round(row[key] / MS, 1) for row in rows] for key in keys]


def queued_steps(lag, spacing, also=lambda job, at, start: None):
    """Five steps of ten 1 ms kernels, back to back. Their markers are `spacing` us apart."""
    job = Launcher()
    for step in range(5):
        at, start = step * spacing, lag + step * 10_000
        job.mark(f"ProfilerStep#{step}", at, spacing)
        also(job, at, start)
        for i in range(10):
            job.run(at + 50 + 10 * i, start + 1000 * i, 1000)
    return job


@pytest.mark.parametrize(("lag", "spacing"), [(7000, 10_000), (100, 1500), (25_000, 9000)])
@pytest.mark.parametrize("side", [COPY, {"name": "normalize", "stream": 20}])
def test_a_stream_that_runs_ahead_moves_no_edge(xpview, lag, spacing, side):
    job = queued_steps(lag, spacing, lambda job, at, _: job.run(at + 10, at + 20, 20, **side))
    assert times(xpview, job.trace(), "duration_ps")[0] == pytest.approx([10] * 5, abs=0.11)


def test_a_stream_that_runs_behind_moves_no_edge(xpview):
    def save(job, at, start):
        job.run(at + 500, start + 10_000, 6000, name="ncclDevKernel_AllGather", stream=20)

    assert times(xpview, queued_steps(100, 1500, save).trace(), "duration_ps")[0] == pytest.approx(
        [10] * 5, abs=0.11
    )


def test_a_last_collective_that_the_next_step_awaits_is_its_own_steps(xpview):
    job = Launcher()
    for step in range(4):
        job.mark(f"ProfilerStep#{step}", step * 100, 100)
        job.run(step * 100 + 5, 15 + step * 10_000, 7000)
        job.run(
            step * 100 + 20, 7015 + step * 10_000, 3000, name="ncclDevKernel_AllReduce", stream=9
        )
    assert times(xpview, job.trace(), "duration_ps", "collective_ps") == [[10] * 4, [3] * 4]


@pytest.mark.parametrize("shown", [False, True])
@pytest.mark.parametrize("spacing", [2000, 10_000, 20_000])
def test_a_backlog_from_before_the_capture_is_not_the_first_steps(xpview, shown, spacing):
    job, free = Launcher(), 25_000
    if shown:
        job.run(None, 0, free)
    for step in range(8):
        job.mark(f"ProfilerStep#{step}", step * spacing, spacing)
        free = max(free, step * spacing + 20) + 10_000
        job.run(step * spacing + 10, free - 10_000, 10_000)
    assert times(xpview, job.trace(), "duration_ps")[0][0] == 10


@pytest.mark.parametrize("late", [0, 2000, 30_000, -2000])
def test_the_devices_clock_changes_no_step(xpview, late):
    job, at = Launcher(), 5000
    for step, (lead_in, after) in enumerate([(4, 0), (1, 5), (3, 0), (1, 1), (4, 2)]):
        length = (lead_in + 6 + after) * 1000
        job.mark(f"ProfilerStep#{step}", at, length)
        job.run(at + lead_in * 1000 - 10, at + lead_in * 1000 + late, 6000)
        at += length
    assert times(xpview, job.trace(), "duration_ps", "compute_ps") == [[10, 12, 9, 8, 12], [6] * 5]


def xla_runs(kernels, launches_on="python", first=0, lost=()):
    """Four runs 5 ms apart, whose kernels take 0.5 ms each. The capture misses the first few."""
    gpu, host = Plane("/device:GPU:0"), Plane("/host:CPU")
    lines, work = {"python": [], launches_on: []}, []
    for run in range(4):
        at = (1 + 5 * run) * MS
        lines["python"].append(host.event("[0] GpuExecutable::ExecuteThunks", at, 100 * US))
        for i, name in enumerate(kernels):
            link = {"correlation_id": 10 * run + i + 1}
            op = {"hlo_op": name, "hlo_module": "jit_f", "program_id": 1}
            lines[launches_on].append(host.event(name, at + (10 + i) * US, US, **link))
            if run or i >= first:
                stats = link if (run, i) in lost else link | op
                work.append(gpu.event(name, at + (20 + 500 * i) * US, 500 * US, **stats))
    for name, events in lines.items():
        host.line(name, events)
    return space(gpu.line("Stream #1(Compute)", work), host)


@pytest.mark.parametrize("launches_on", ["python", "Host Threads/7"])
def test_a_run_of_a_program_is_what_one_call_launches(xpview, launches_on):
    twice = xla_runs("abac", launches_on)
    assert xpview.columns("steps", twice, "compute_ps") == [(2 * MS,)] * 4
    damaged = xla_runs("abcd", launches_on, lost=[(1, 1), (1, 2)])
    assert xpview.columns("steps", damaged, "compute_ps") == [(2 * MS,)] * 4
    cut = xla_runs("abcd", launches_on, first=2)
    assert xpview.columns("steps", cut, "compute_ps partial") == [
        (MS, True),
        *[(2 * MS, False)] * 3,
    ]


def test_steps_that_were_not_marked_do_not_lengthen_the_last_that_was(xpview):
    gpu, host, calls, work = Plane("/device:GPU:0"), Plane("/host:CPU"), [], []
    for step in range(8):
        at = step * 10 * MS
        if step < 4:
            calls.append(host.event("train", at, 8 * MS, step_num=step, _r=1))
        calls.append(host.event("gemm", at + MS, US, correlation_id=step + 1))
        work.append(gpu.event("gemm", at + MS + 10 * US, 6 * MS, correlation_id=step + 1))
    data = space(gpu.line("Stream #1(Compute)", work), host.line("python", calls))
    assert times(xpview, data, "duration_ps", "compute_ps") == [[10] * 4, [6] * 4]


@pytest.mark.parametrize("late", [0, 3 * MS])
def test_a_tpus_clock_changes_no_step(xpview, late):
    core, host, calls, modules, ops = Plane("/device:TPU:0"), Plane("/host:CPU"), [], [], []
    core.declare("op", program_id=1, symbol_id=1)
    for step in range(4):
        at, run = step * 10 * MS, {"run_id": step + 1, "queue_id": 0}
        calls.append(host.event("train", at, 10 * MS, step_num=step, _r=1))
        calls.append(host.event("DoEnqueueProgram", at + 3990 * US, US, device_ordinal=0, **run))
        modules.append(core.event("f(1)", at + 4 * MS + late, 6 * MS, **run))
        ops.append(core.event("op", at + 4 * MS + late, 6 * MS))
    data = space(core.line("XLA Modules", modules).line("XLA Ops", ops), host.line("main", calls))
    assert times(xpview, data, "duration_ps", "compute_ps") == [[10] * 4, [6] * 4]


def test_a_finding_about_another_kind_of_step_names_it(xpview):
    gpu, host, calls, work, at = Plane("/device:GPU:0"), Plane("/host:CPU"), [], [], 0
    for step, (title, wait, busy) in enumerate([("train", 0, 40), ("evaluate", 15, 5)] * 3):
        calls.append(host.event(title, at, (wait + busy) * MS, step_num=step, _r=1))
        calls.append(host.event("next_batch", at, wait * MS))
        calls.append(host.event("gemm", at + wait * MS, US, correlation_id=step + 1))
        work.append(gpu.event("gemm", at + wait * MS, busy * MS, correlation_id=step + 1))
        at += (wait + busy) * MS
    data = space(gpu.line("Stream #1(Compute)", work), host.line("python", calls))
    assert xpview.report("findings", data)[0]["message"].startswith("Mostly in evaluate: ")
