"""The critical path, what-if and launches."""

import collections
import itertools
import statistics

import pytest
from conftest import CAPTURES
from jobs import MAIN, SIDE, run_job
from profiles import MS, US
from traces import Launcher

INF = float("inf")


def device_bound(job):
    job.host("load_batch", 1000)
    job.kernel("gemm", 800, times=10)
    job.kernel("gelu", 100, times=10)
    job.sync()


def host_bound(job):
    job.kernel("gemm", 300, host=1000, times=10)
    job.sync()


def runs_ahead(job):
    job.kernel("gemm", 500, host=200, times=20)


def overlapped(length):
    def step(job):
        job.kernel("gemm", 2000)
        job.wait_event(SIDE, job.record_event(MAIN))
        job.all_reduce(length)
        job.kernel("gemm", 2000, times=3)
        job.wait_event(MAIN, job.record_event(SIDE))
        job.kernel("adam", 1000)
        job.sync()

    return step


def late_rank(job):
    job.host("write_logs", (0, 4000))
    job.kernel("gemm", 1000, times=6)
    job.all_reduce(2000, MAIN)
    job.sync()


def copies(job):
    job.upload(3000)
    job.kernel("gemm", 1000, times=4)
    job.read_back(20)
    job.host("decide", 3000)


def trains(job):
    job.host("tokenize", 4000)
    job.backward(lambda: (job.host("grad_hook", 3000), job.kernel("gemm", 200, 500, times=6)))
    job.host("log", 2000)
    job.sync()


def replays(job):
    job.host("schedule", 1000)
    job.graph("gemm", 400, 20)
    job.sync()


def fills_the_queue(job):
    job.kernel("gemm", 100, times=1500)


def waits_for_an_early_event(job):
    """By times alone, the second gemm would seem to wait for both prefetches."""
    job.kernel("first_prefetch", 100, stream=SIDE)
    event = job.record_event(SIDE)
    job.kernel("second_prefetch", 3000, stream=SIDE)
    job.kernel("warm", 4000)
    job.wait_event(MAIN, event)
    job.kernel("gemm", 4000)
    job.sync()


def syncs_on_finished_work(job):
    job.kernel("gemm", 1000)
    event = job.record_event(MAIN)
    job.host("prepare", 3000)
    job.sync_event(event)
    job.host("decide", 3000)


def polls(job):
    job.kernel("gemm", 9000)
    (rank,) = job.ranks
    while rank.now < rank.free[MAIN]:
        rank.now += 20
        rank.call("cudaEventQuery", rank.now + 3)
    job.host("decide", 1000)


def frees(job):
    job.kernel("gemm", 9000)
    job.ranks[0].call("cudaFree", job.ranks[0].free[MAIN] + 50)
    job.host("decide", 1000)


def asks_after_a_few_events(job):
    job.kernel("gemm", 1000)
    job.host("prepare", 980)
    for _ in range(20):
        job.ranks[0].call("cudaEventQuery", job.ranks[0].now + 3)
    job.host("decide", 3000)


def asks_now_and_then(job):
    job.kernel("gemm", 500)
    for rank, own in list(job.each(1000, "side:host")) * 11:
        rank.now += own
        rank.call("cudaEventQuery", rank.now + own * 0.003)


CHANGES = {
    "queries of work that has long ended": (asks_now_and_then, {"side:host": 10}, {}),
    "a wait by polling": (polls, {"gemm": 2}, {}),
    "a wait in cudaFree": (frees, {"gemm": 2}, {}),
    "a few queries are no wait": (asks_after_a_few_events, {"prepare": INF}, {}),
    "a busy device": (device_bound, {"gemm": 2, "gelu": INF}, {}),
    "a busy device gains nothing from its host's wait": (device_bound, {"side:host": 10}, {}),
    "a slow host": (host_bound, {"gemm": 4}, {}),
    "slower kernels overtake it": (host_bound, {"gemm": 0.125}, {}),
    "a faster host meets the device": (host_bound, {"side:host": 10}, {}),
    "steps that overlap": (runs_ahead, {"gemm": 5}, {"steps": 20}),
    "a hidden collective": (overlapped(4000), {"part:collective": INF}, {"ranks": 2}),
    "an exposed one": (overlapped(9000), {"part:collective": 3}, {"ranks": 2}),
    "one that comes out": (overlapped(4000), {"gemm": 4}, {"ranks": 2}),
    "the wait for a late rank": (late_rank, {"part:collective": INF}, {"ranks": 2}),
    "a late rank": (late_rank, {"write_logs": INF}, {"ranks": 2}),
    "with a wrong clock": (late_rank, {"write_logs": INF}, {"ranks": 2, "clock_error": -7000}),
    "a copy to the host": (copies, {"gemm": 4}, {}),
    "a copy from it": (copies, {"Memcpy": 3}, {}),
    "before the autograd thread": (trains, {"tokenize": INF}, {}),
    "on it": (trains, {"grad_hook": INF}, {}),
    "a graph": (replays, {"gemm": 2}, {}),
    "a full queue": (fills_the_queue, {"gemm": 2}, {}),
    "a stream's stated wait": (waits_for_an_early_event, {"warm": INF}, {"has_records": True}),
    "a call's stated wait": (syncs_on_finished_work, {"gemm": 0.125}, {"has_records": True}),
}


def what_if(xpview, path, *speedups):
    options = [word for speedup in speedups for word in ("--speedup", speedup)]
    [row] = xpview.report("what-if", path, *options)
    return row


def job(xpview, step, **options):
    run_job(xpview.directory / "job", step, **options)
    return xpview.directory / "job"


def time_in(rows, **wanted):
    return sum(row["duration_ps"] for row in rows if wanted.items() <= row.items())


@pytest.mark.parametrize("name", CHANGES)
def test_a_replay_predicts_the_changed_job(xpview, name):
    step, faster, options = CHANGES[name]
    before, after = xpview.directory / "before", xpview.directory / "after"
    truth = run_job(before, step, **options), run_job(after, step, faster, **options)
    row = what_if(xpview, before, *(f"{pattern}={factor}" for pattern, factor in faster.items()))
    assert (row["before_ps"] / US, row["after_ps"] / US) == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize(
    ("before", "after", "speedup"),
    [
        ({}, {"slow": ("dot_general", 0.5)}, "provenance:dot_general=2"),
        ({}, {"slow": ("/mlp/up/", 0.25)}, "node:layer/layer{0..3}/mlp/up=4"),
        ({"input_stall_ms": 9.8}, {"input_stall_ms": 1.8}, "part:input=5"),
        ({"straggler": (1, 5), "clock_error_ms": 20}, {}, "write_logs=inf"),
    ],
)
def test_a_replay_predicts_the_changed_pod(xpview, before, after, speedup):
    size = {"hosts": 2, "devices": 2, "layers": 4, "steps": 6}
    steps = xpview.report("steps", xpview.make_run("after", **size, **after))
    row = what_if(xpview, xpview.make_run("before", **size, **before), speedup)
    truth_ps = statistics.median(step["duration_ps"] for step in steps)
    assert row["after_ps"] == pytest.approx(truth_ps, rel=0.01)
    assert row["saved_share"] > 0.05


@pytest.mark.parametrize(
    "name",
    ["jax-straggler", "torch-straggler", "jax-unmarked.xplane.pb.gz", "tf-slow-map.xplane.pb.gz"],
)
def test_a_real_path_adds_up_and_a_factor_of_one_changes_nothing(xpview, name):
    lengths, paths = collections.defaultdict(int), collections.defaultdict(list)
    for step, length in xpview.columns("steps", CAPTURES / name, "step duration_ps"):
        lengths[step] = max(lengths[step], length)
    rows = xpview.report("critical-path", CAPTURES / name)
    for row in rows:
        paths[row["step"]].append(row)
    assert {step: time_in(path) for step, path in paths.items()} == lengths
    for path in paths.values():
        for a, b in itertools.pairwise(path):
            assert a["start_ps"] + a["duration_ps"] == b["start_ps"]
    assert time_in(rows, kind="idle") < 0.05 * time_in(rows)
    assert set(xpview.columns("what-if", CAPTURES / name, "saved_ps", "--speedup", ".=1")) == {(0,)}


def test_the_path_crosses_to_the_late_rank_and_leaves_out_the_wait(xpview):
    rows = xpview.report("critical-path", job(xpview, late_rank, ranks=2), "--step", "3")
    assert time_in(rows, host="rank 1", name="write_logs") == pytest.approx(4 * MS, rel=0.01)
    assert time_in(rows, kind="collective") == 2 * MS
    assert time_in(rows, kind="compute") == 6 * MS


def test_the_tree_rolls_up_the_measured_path_or_the_replayed_one(xpview):
    path = job(xpview, device_bound)
    rows = xpview.columns("path-tree", path, "depth name step_ps")
    assert rows[:2] == [(0, "compute", 9 * MS), (1, "matmul", 8 * MS)]
    assert (1, "input", MS) in rows
    rows = xpview.columns("path-tree", path, "depth name step_ps", "--speedup", "gemm=16")
    assert (0, "compute", 1.5 * MS) in rows


def test_each_pattern_of_the_tree_stands_for_its_node(xpview):
    path = job(xpview, copies)
    nodes = [row for row in xpview.report("path-tree", path) if row["time_share"] > 0.1]
    assert len(nodes) >= 8
    for node in nodes:
        saved_ps = what_if(xpview, path, f"{node['speedup']}=2")["saved_ps"]
        assert saved_ps == pytest.approx(node["step_ps"] / 2, rel=0.1), node


def test_the_usual_cures_come_best_first_and_only_where_they_help(xpview):
    rows = xpview.columns("what-if", job(xpview, host_bound), "change limit")
    assert rows == [("no host overhead", "compute"), *rows[1:]]
    assert not {"input prefetched", "collectives hidden"} & {change for change, _ in rows}


def test_without_its_waits_a_host_overlaps_the_device(xpview):
    def step(job):
        job.host("decide", 3000)
        job.kernel("gemm", 5000)
        job.sync()

    row = what_if(xpview, job(xpview, step), "part:sync=inf")
    assert (row["before_ps"], row["after_ps"]) == pytest.approx((8 * MS, 5 * MS), rel=0.01)


def test_an_ops_time_on_the_path_is_given_only_when_asked_for(xpview):
    path = job(xpview, overlapped(9000), ranks=2)
    assert set(xpview.columns("ops", path, "path_share")) == {(None,)}
    shares = dict(xpview.columns("ops", path, "class path_share", "--with-path"))
    assert shares["collective"] == pytest.approx(1, abs=0.01)
    [(share,), *_] = xpview.columns("op-tree", path, "path_share", "--with-path")
    assert share == pytest.approx(12 / 18, abs=0.01)


def test_what_nothing_explains_is_shown_and_stays(xpview):
    rank = Launcher()
    for at in (0, 10_000, 20_000):
        rank.mark(f"ProfilerStep#{at // 10_000}", at, 10_000)
        rank.run(at + 5, at + 4000, 5990)
        rank.mark("cudaDeviceSynchronize", at + 10, 9985, "cuda_runtime")
    row = what_if(xpview, xpview.write(rank.trace(), "t.json"), "side:host=inf", "side:device=inf")
    assert row["after_ps"] == pytest.approx(4 * MS, rel=0.01)
    assert (row["limit"], row["unexplained_share"]) == ("idle", pytest.approx(1, abs=0.01))


def test_a_circle_is_cut_and_counted(xpview):
    rank = Launcher()
    rank.mark("ProfilerStep#1", 0, 1000)
    rank.run(900, 100, 50)
    rank.mark("cudaEventSynchronize", 10, 145, "cuda_runtime")
    rows = xpview.report("critical-path", xpview.write(rank.trace(), "t.json"))
    assert time_in(rows) == MS
    assert "1 of the dependencies went in a circle" in xpview.errors
    assert "1 of the dependencies go back in time" in xpview.errors


def test_with_no_steps_all_that_ran_is_one(xpview):
    rank = Launcher()
    rank.run(0, 10, 300, "gemm")
    rank.run(3, 311, 100, "relu")
    row = what_if(xpview, xpview.write(rank.trace(), "t.json"), "gemm=3")
    assert (row["before_ps"], row["after_ps"]) == (401 * US, 201 * US)
    assert "there are no steps" in xpview.errors


@pytest.mark.parametrize(
    "speedup",
    ["gemm", "=2", "a=0", "a=-1", "a=nan", "a=2x", "(=2", "part:x=2", "part:sync=2", "arg:a=2"],
)
def test_a_bad_speedup_is_a_usage_error(xpview, speedup):
    xpview.run("report", "what-if", "--demo", "--speedup", speedup, status=2)
    assert "--speedup" in xpview.errors


def test_a_speedup_that_matches_nothing_is_named(xpview):
    assert what_if(xpview, job(xpview, device_bound), "gemm=2", "a=b=2")["saved_ps"] == 4 * MS
    assert 'nothing in these steps matches "a=b"' in xpview.errors


def test_a_summary_has_no_path(xpview):
    xpview.run("export", "summary", "-o", "out/", job(xpview, device_bound))
    assert xpview.report("what-if", "out") == []
    assert "needs events" in xpview.errors


def test_launches_and_the_queue_go_by_stream(xpview):
    rank = Launcher()
    rank.run(0, 10, 1000, "long")
    rank.run(None, 1010, 10, "missed")
    for i in range(3):
        rank.run(20 + 10 * i, 1020 + 20 * i, 20, "queued")
    rank.run(100, 101, 10, "eager", SIDE)
    path = xpview.write(rank.trace(), "t.json")
    assert xpview.columns("launches", path, "name delay_p50_ps delay_max_ps queued_max") == [
        ("queued", 1008 * US, 1018 * US, 4),
        ("eager", 0, 0, 0),
        ("long", 8 * US, 8 * US, 1),
        ("missed", None, None, None),
    ]


def test_a_finding_recovers_what_a_replay_saves_and_a_summary_gives_its_bound(xpview):
    """No compute hides the collective, but the host is busy meanwhile."""

    def step(job):
        job.host("load_batch", 8000)
        job.kernel("gemm", 2000)
        job.all_reduce(3000, MAIN)
        job.host("log", 12_000)

    path = job(xpview, step, ranks=2)
    found = {row["kind"]: row for row in xpview.report("findings", path)}
    assert "collective" not in found
    assert found["input"]["basis"] == "replay"
    assert found["input"]["recoverable_ps"] == pytest.approx(8 * MS, rel=0.01)
    xpview.run("export", "summary", "-o", "out/", path)
    bounds = {row["kind"]: row for row in xpview.report("findings", "out")}
    assert bounds["collective"]["recoverable_ps"] == pytest.approx(3 * MS, rel=0.01)
    assert bounds["collective"]["basis"] == "upper bound"
