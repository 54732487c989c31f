"""What-if on jobs that were really changed, and the waits that such jobs showed."""

import pytest
from conftest import CAPTURES, XPVIEW
from oracle.compare_what_if import GOAL, PATTERNS, predict
from profiles import MS, US, Plane, space

STEPS = 12


@pytest.mark.parametrize("sides", [("slow", "fast"), ("fast", "slow")])
def test_each_capture_of_a_late_cpu_device_predicts_the_other(sides):
    captures = [CAPTURES / f"jax-late-rank-{side}.xplane.pb.gz" for side in sides]
    prediction = predict(XPVIEW, *captures, PATTERNS["jax", "late-rank"])
    assert abs(prediction.error) < GOAL < abs(prediction.before_ps / prediction.measured_ps - 1)


def after_ms(xpview, data, speedup):
    (row,) = xpview.report("what-if", data, "--speedup", speedup)
    return pytest.approx(row["after_ps"] / MS, abs=0.2)


def prefetching(load_ms, workers=1, waking=10 * US):
    """A step takes 10 ms once it has its batch. Each worker has a queue with room for one."""
    host, main, takes, at = Plane("/host:CPU"), [], [], 0
    loaders, free_at = [[] for _ in range(workers)], [0] * workers
    for step in range(3 * STEPS):
        worker = step % workers
        loaded_at = free_at[worker] + load_ms * MS
        loaders[worker].append(host.event("load_batch", free_at[worker], load_ms * MS))
        free_at[worker] = max(loaded_at, takes[step - workers] + waking if step >= workers else 0)
        takes.append(max(at, loaded_at) + 20 * US)
        main += [
            host.event("train", at, takes[-1] + 10 * MS - at, step_num=step, _r=1),
            host.event("next_batch", at, takes[-1] - at),
            host.event("dot", takes[-1], 10 * MS, hlo_op="dot", hlo_module="jit_f"),
        ]
        at = takes[-1] + 10 * MS
    for events in loaders:
        host.line("loader", events)
    return space(host.line("main", main))


@pytest.mark.parametrize(
    ("load_ms", "workers", "speedup", "expected_ms"),
    [
        (4, 1, "load_batch=4", 10),
        (4, 1, "load_batch=0.5", 10),
        (4, 1, "load_batch=0.2", 20),
        (4, 1, "dot=10", 4),
        (4, 3, "load_batch=0.2", 10),
        (30, 1, "load_batch=2", 15),
        (30, 1, "load_batch=10", 10),
        (30, 1, "part:input=inf", 10),
        (30, 1, "dot=2", 30),
    ],
)
def test_a_loader_that_runs_ahead_matters_only_while_it_is_slower_than_the_step(
    xpview, load_ms, workers, speedup, expected_ms
):
    assert after_ms(xpview, prefetching(load_ms, workers), speedup) == expected_ms


def test_a_loader_may_wake_before_the_call_that_made_room_returns(xpview):
    assert after_ms(xpview, prefetching(4, waking=-10 * US), "load_batch=0.2") == 20


def pooled(woken_after=50 * US):
    """The pool finishes `dot` at 2 ms, and runs `sort` for 8 ms before it marks that."""
    host, main, first, second = Plane("/host:CPU"), [], [], []
    for step in range(STEPS):
        at, wait, op = step * (10 * MS + woken_after + 20 * US), 100 + step, {"hlo_module": "jit_f"}
        main += [
            host.event("train", at, 10 * MS + woken_after + 10 * US, step_num=step, _r=1),
            host.event("PjitFunction(f)", at, 10 * US),
            host.event("CommonPjRtBuffer::Await", at + 10 * US, US, _pt=0, _p=wait),
            host.event("CommonPjRtBuffer::Await", at + 10 * MS + woken_after, US, _ct=0, _c=wait),
        ]
        first.append(host.event("dot", at + 20 * US, MS, hlo_op="dot", _pt=0, _p=step + 1, **op))
        second += [
            host.event("ThreadpoolListener::StartRegion", at + 2 * MS - US, 0),
            host.event("sort", at + 2 * MS, 8 * MS, hlo_op="sort", **op),
            host.event("end: dot", at + 10 * MS + US, US, _ct=0, _c=step + 1),
            host.event("ThreadpoolListener::StopRegion", at + 10 * MS + 3 * US, 0),
        ]
    return space(host.line("main", main).line("pool/1", first).line("pool/2", second))


def test_ops_that_run_before_the_mark_of_an_ops_end_are_not_that_ops_time(xpview):
    assert after_ms(xpview, pooled(), "^sort$=4") == 4
    assert after_ms(xpview, pooled(), "^dot$=2") == 9


def test_a_wait_for_a_future_is_a_wait_however_late_its_thread_wakes(xpview):
    assert after_ms(xpview, pooled(woken_after=3 * MS), "^sort$=4") == 7
