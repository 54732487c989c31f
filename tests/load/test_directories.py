"""Which of a directory's files make the run, and what is said of the others."""

import gzip
import json
import os
import resource

import pytest
from profiles import Plane, one_thread, space, tpu_run
from traces import H100, span, trace

EPOCH_US = 1_790_000_000 * 10**6
LONG_AGO = 1_700_000_000


def torch(rank=None, world=2, first=0, at=0, pid=100, **top):
    """Two steps of 1 ms with a kernel each, which start `at` us into the job."""
    events = []
    for step in (first, first + 1):
        start, link = EPOCH_US + at + 1000 * (step - first), {"correlation": step + 1}
        events += [
            span(f"ProfilerStep#{step}", start, 1000, cat="user_annotation", pid=pid),
            span("cudaLaunchKernel", start + 5, 1, cat="cuda_runtime", pid=pid, args=link),
            span("gemm", start + 10, 500, cat="kernel", pid=0, tid=7, args=link),
        ]
    if rank is not None:
        top["distributedInfo"] = {"rank": rank, "world_size": world}
    return trace(*events, deviceProperties=[H100], **top)


def save(xpview, name, data, later=0):
    """Dated back, as a finished capture is."""
    xpview.write(gzip.compress(data) if name.lower().endswith(".gz") else data, name)
    os.utime(xpview.directory / name, (LONG_AGO + later,) * 2)
    return name


def job(xpview, ranks, world):
    for rank in ranks:
        save(xpview, f"logs/rank{rank}.pt.trace.json", torch(rank, world))


def steps(xpview, path="logs", *arguments):
    """Each host's steps."""
    found = {}
    for host, step in xpview.columns("steps", path, "host step", *arguments):
        found.setdefault(host, set()).add(step)
    return found


def codes(xpview, path="logs"):
    return dict(xpview.columns("diagnostics", path, "code message"))


def cycles(xpview, written):
    """Named as by tensorboard_trace_handler. Copying has turned their files' times round."""
    for rank, cycle in written:
        name = f"logs/node_{4100 + rank}.{EPOCH_US + cycle}000.pt.trace.json"
        save(xpview, name, torch(rank, 2, 10 * cycle, 50_000 * cycle + rank), later=-cycle)


ALL_CYCLES = [(rank, cycle) for rank in range(2) for cycle in range(3)]


def test_each_cycle_of_a_schedule_is_a_run(xpview):
    cycles(xpview, ALL_CYCLES)
    assert steps(xpview) == {"rank 0": {20, 21}, "rank 1": {20, 21}}
    assert "logs#3" in xpview.errors
    for words in (["logs#1"], ["logs", "--run", "#1"], ["logs", "--run", f"{EPOCH_US}000"]):
        assert steps(xpview, *words) == {"rank 0": {0, 1}, "rank 1": {0, 1}}
    xpview.run("report", "steps", "logs#4", status=1)
    assert "no such capture" in xpview.errors


@pytest.mark.parametrize("lost", ALL_CYCLES)
def test_a_lost_file_does_not_mix_the_cycles(xpview, lost):
    cycles(xpview, [file for file in ALL_CYCLES if file != lost])
    for cycle in range(3):
        assert steps(xpview, f"logs#{cycle + 1}") == {
            f"rank {rank}": {10 * cycle, 10 * cycle + 1}
            for rank in range(2)
            if (rank, cycle) != lost
        }


def test_cycles_pair_up_though_a_clock_is_wrong(xpview):
    for rank, cycle in ALL_CYCLES:
        data = torch(rank, 2, 10 * cycle, 50_000 * cycle + 500_000 * rank)
        save(xpview, f"logs/rank{rank}_{cycle}.json", data)
    assert steps(xpview) == {"rank 0": {20, 21}, "rank 1": {20, 21}}


def test_the_viewer_names_and_picks_the_captures_of_a_directory(terminal, xpview):
    cycles(xpview, ALL_CYCLES)
    terminal.open("logs", pane="overview", ready="one of 3 captures")
    terminal.press("R", "logs#1", "logs#2", "2 hosts")
    terminal.press("Down Enter", "Opened logs#2")
    terminal.press("Y", "logs#2")


def test_a_smaller_job_leaves_out_the_files_that_it_did_not_overwrite(xpview):
    job(xpview, range(4), 4)
    for rank in range(2):
        save(xpview, f"logs/rank{rank}.pt.trace.json", torch(rank, 2, 10, 10**9))
    assert steps(xpview) == {"rank 0": {10, 11}, "rank 1": {10, 11}}


@pytest.mark.parametrize(("at", "pid"), [(5000, 100), (3600 * 10**6, 200)])
def test_later_traces_of_a_script_with_no_rank_are_runs(xpview, at, pid):
    save(xpview, "logs/trace_9.json", torch())
    save(xpview, "logs/trace_10.json", torch(first=10, at=at, pid=pid))
    assert list(steps(xpview).values()) == [{10, 11}]


@pytest.mark.parametrize("pid", [100, 200])
def test_processes_with_no_rank_that_ran_together_are_hosts(xpview, pid):
    save(xpview, "logs/a.json", torch())
    save(xpview, "logs/b.json", torch(at=7, pid=pid))
    assert set(steps(xpview)) == {"a", "b"}


@pytest.mark.parametrize("copy", ["host.xplane.pb.gz", "host (1).xplane.pb", "b.xplane.pb.gz"])
def test_a_copy_counts_once_and_is_named(xpview, copy):
    files = [save(xpview, f"logs/{name}", tpu_run()) for name in ("host.xplane.pb", copy)]
    alone = xpview.report("ops", files[0])
    for words in (["logs"], files):
        assert xpview.report("ops", *words) == alone
        assert f"{copy}: left out, since it is a copy" in xpview.errors


def test_files_that_differ_only_far_in_are_no_copies(xpview):
    for name in "ab":
        save(xpview, f"logs/{name}.trace.json", trace(span("x" * 100_000, 1, 1), span(name, 5, 1)))
    assert len(xpview.report("events", "logs")) == 4


@pytest.mark.parametrize("name", ["host.xplane.pb.gz", "HOST.XPLANE.PB.GZ"])
def test_the_newest_run_wins_whatever_its_compression_or_case(xpview, name):
    save(xpview, "logs/old/host.xplane.pb", tpu_run(cores=1))
    newer = save(xpview, f"logs/new/{name}", tpu_run(cores=3), later=60)
    assert xpview.report("ops", "logs") == xpview.report("ops", newer)


@pytest.mark.parametrize("later", [-60, 60])
def test_of_two_captures_under_one_name_the_newer_wins(xpview, later):
    plain = save(xpview, "logs/host.xplane.pb", tpu_run(cores=1))
    packed = save(xpview, "logs/host.xplane.pb.gz", tpu_run(cores=3), later)
    newer, older = (packed, plain) if later > 0 else (plain, packed)
    assert xpview.report("ops", newer) == xpview.report("ops", "logs")
    assert older in xpview.errors


def test_a_second_file_of_one_host_does_not_hide_the_others(xpview):
    for later, name in enumerate(["a.xplane.pb", "b.xplane.pb", "b.xplane.pb.gz"]):
        save(xpview, f"logs/{name}", tpu_run(host=name[0], cores=later + 1), later)
    assert len(set(xpview.columns("steps", "logs", "host device"))) == 1 + 3


def test_runs_named_by_time_keep_that_order_among_others(xpview):
    for cores, (name, later) in enumerate(
        [("2026_01_02_10_00_00", 0), ("plain", 10), ("2026_01_01_10_00_00", 20)], 1
    ):
        save(xpview, f"logs/{name}/host.xplane.pb", tpu_run(cores=cores), later)
    xpview.report("ops", "logs")
    assert "opened logs/2026_01_02_10_00_00" in xpview.errors


@pytest.mark.parametrize("name", ["merged-17.trace.json.gz", "rank0_with_counters.trace.json"])
def test_a_file_made_from_the_ranks_beside_it_is_left_out(xpview, name):
    job(xpview, range(2), 2)
    both = json.loads(torch(0))
    both["traceEvents"] += json.loads(torch(1, pid=101))["traceEvents"]
    save(xpview, f"logs/{name}", json.dumps(both).encode(), later=60)
    assert xpview.columns("kernels", "logs", "occurrences") == [(4,)]
    assert name in xpview.errors


@pytest.mark.parametrize(
    ("kind", "name"),
    [("chrome", "view.json"), ("xplane", "part.xplane.pb"), ("summary", "sub/one.summary.pb")],
)
def test_an_export_neither_hides_a_run_nor_doubles_it(xpview, kind, name):
    job(xpview, range(2), 2)
    (xpview.directory / "logs/sub").mkdir()
    before = xpview.report("ops", "logs")
    xpview.run("export", kind, "-o", f"logs/{name}", "--host", "rank 1", "logs")
    assert xpview.report("ops", "logs") == before


def test_an_export_does_not_make_an_old_run_the_newest(xpview):
    old = save(xpview, "logs/old/host.xplane.pb", tpu_run(cores=1))
    new = save(xpview, "logs/new/host.xplane.pb", tpu_run(cores=3), later=60)
    xpview.run("export", "xplane", "-o", "logs/old/part.xplane.pb", old)
    assert xpview.report("ops", "logs") == xpview.report("ops", new)


def test_exports_alone_open_and_show_a_gap(xpview):
    job(xpview, [0, 1, 3], 4)
    xpview.run("export", "summary", "-o", "out/", "logs")
    assert set(steps(xpview, "out")) == {"rank 0", "rank 1", "rank 3"}
    assert "lacks rank 2" in xpview.errors


def test_a_servers_start_up_traces_do_not_hide_its_run(xpview):
    job(xpview, [0], 1)
    save(xpview, "logs/capture_traces/bs_32_rank0.json.gz", torch(0, 1, 10), later=60)
    assert steps(xpview) == {"rank 0": {0, 1}}


@pytest.mark.parametrize(
    ("ranks", "world", "code", "lacking"),
    [
        ([0, 1, 3], 4, "missing-ranks", "rank 2"),
        ([0, 1, 2], 4, "missing-ranks", "rank 3"),
        ([1, 2, 6], 16, "missing-ranks", "ranks 0, 3-5, 7-15"),
        ([0], 8, "some-ranks", "ranks 1-7"),
        ([0, 4], 8, "some-ranks", "ranks 1-3, 5-7"),
        ([4, 5, 6, 7], 8, "some-ranks", "ranks 0-3"),
    ],
)
def test_ranks_that_are_lacking_are_named(xpview, ranks, world, code, lacking):
    job(xpview, ranks, world)
    assert codes(xpview)[code] == f"the run lacks {lacking}; the job had {world} ranks"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("b.xplane.pb.part", "unreadable"),
        ("b.xplane.pb.bak", "passed-over"),
        ("b.xplane (1).pb", "passed-over"),
        ("b.trace.json.gz", "passed-over"),
    ],
)
def test_what_looks_like_a_profile_and_is_not_read_is_named(xpview, name, code):
    save(xpview, "logs/a.xplane.pb", tpu_run())
    save(xpview, f"logs/{name}", torch())
    assert name in codes(xpview)[code]
    assert name in xpview.run("report", "overview", "logs")
    xpview.report("ops", "logs")
    assert name in xpview.errors


def test_by_products_and_other_files_are_left_in_silence(xpview):
    save(xpview, "logs/a.xplane.pb", tpu_run())
    for name in ("a.trace.json.gz", "perfetto_trace.json.gz"):
        save(xpview, f"logs/{name}", trace(span("call", 1, 1)))
    for name in ("a.xplane.pb.sha256", "config.json", "weights.bin"):
        save(xpview, f"logs/{name}", b"{}")
    xpview.report("ops", "logs")
    assert "left out" not in xpview.errors


@pytest.mark.skipif(os.geteuid() == 0, reason="no directory is closed to root")
@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("2026_01_03_10_00_00", "unreadable"),
        ("2026_01_01_10_00_00", "passed-over"),
        ("lost+found", "passed-over"),
    ],
)
def test_a_closed_directory_is_named(xpview, name, code):
    save(xpview, "logs/2026_01_02_10_00_00/a.xplane.pb", tpu_run())
    (xpview.directory / "logs" / name).mkdir(mode=0)
    found = codes(xpview)
    (xpview.directory / "logs" / name).chmod(0o700)
    assert name in found[code]


def test_more_ranks_than_the_soft_limit_on_open_files_are_all_read(xpview):
    def lower_limit():
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (24, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        )

    job(xpview, range(40), 40)
    rows = xpview.report("events", "logs", preexec_fn=lower_limit)
    assert len({row["host"] for row in rows}) == 40


@pytest.mark.parametrize("name", ["rank{}", "Worker_0{}"])
def test_a_directory_for_each_rank_makes_one_run(xpview, name):
    for rank in range(2):
        save(xpview, f"logs/{name.format(rank)}/trace.json", torch(rank))
    assert set(steps(xpview)) == {"rank 0", "rank 1"}
    assert set(steps(xpview, f"logs/{name.format(1)}")) == {"rank 1"}


def test_hosts_whose_files_have_one_name_are_told_apart(xpview):
    files = [save(xpview, f"n{i}/localhost.xplane.pb", tpu_run(cores=i)) for i in (1, 2)]
    assert set(steps(xpview, *files)) == {"n1/localhost", "n2/localhost"}


def test_hosts_that_saved_seconds_apart_make_one_run(xpview):
    for cores, (second, host) in enumerate([(10, "a"), (11, "b"), (13, "a"), (14, "b")], 1):
        name = f"logs/2026_01_01_10_00_{second}/{host}.xplane.pb"
        save(xpview, name, tpu_run(host=host, cores=cores))

    def devices(path):
        return len(set(xpview.columns("steps", path, "host device")))

    assert devices("logs") == 3 + 4
    assert "opened logs/2026_01_01_10_00_13+" in xpview.errors
    assert devices("logs/2026_01_01_10_00_10+") == 1 + 2
    assert devices("logs/2026_01_01_10_00_10") == 1


@pytest.mark.parametrize(("seconds", "hosts"), [(0, 2), (60, 1)])
def test_xplanes_of_one_host_at_two_times_are_not_two_hosts(xpview, seconds, hosts):
    for name, start in (("before", 0), ("after", seconds * 10**9 + 1)):
        task = Plane("Task Environment", profile_start_time=10**18 + start)
        host = one_thread((name, 7, 1))
        save(xpview, f"logs/{name}.xplane.pb", space(host, task, host="node"))
    names = xpview.columns("events", "logs", "name")
    assert len(names) == hosts and ("after",) in names
    assert ("before.xplane.pb: left out" in xpview.errors) == (hosts == 1)


def test_a_newer_run_that_cannot_be_unpacked_does_not_give_way_to_an_old_one(xpview):
    save(xpview, "logs/old/host.xplane.pb", tpu_run())
    save(xpview, "logs/new/host.xplane.pb.xz", b"\xfd7zXZ\0" + bytes(40), later=60)
    xpview.run("report", "ops", "logs", status=1)
    assert "new/host.xplane.pb.xz" in xpview.errors


def test_a_rank_saved_again_in_another_layout_counts_once(xpview):
    job(xpview, range(2), 2)
    again = {"config": "x" * 100_000} | json.loads(torch(1))
    save(xpview, "logs/again.json", json.dumps(again).encode())
    assert xpview.columns("kernels", "logs", "occurrences") == [(4,)]
    assert "repeats a trace" in xpview.errors


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["17-TP-{}-EXTEND.trace.json.gz", "17-TP-{}-DECODE.trace.json.gz"], "AB"),
        (["rank{}.0.json", "rank{}.1.json.gz"], "AA"),
    ],
    ids=["stages", "parts"],
)
def test_the_files_of_one_ranks_capture_are_one_host(xpview, names, ids):
    for rank in range(2):
        for part, name in enumerate(names):
            data = torch(rank, 2, 2 * part, 5 * 10**6 * part, trace_id=ids[part] + str(rank))
            save(xpview, "logs/" + name.format(rank), data)
    assert steps(xpview) == {"rank 0": {0, 1, 2, 3}, "rank 1": {0, 1, 2, 3}}
    assert xpview.errors == ""
    assert xpview.columns("kernels", "logs", "occurrences") == [(8,)]


@pytest.mark.parametrize("layout", ["node{}", "{}", "tp{}/iteration_10"])
def test_the_directories_of_one_jobs_machines_are_one_run(xpview, layout):
    for rank in range(4):
        save(xpview, f"logs/{layout.format(rank // 2)}/{rank}.pt.trace.json", torch(rank, 4), rank)
    assert list(steps(xpview)) == [f"rank {rank}" for rank in range(4)]
    assert not {"other-runs", "some-ranks"} & set(codes(xpview))
    assert list(steps(xpview, f"logs/{layout.format(0)}")) == ["rank 0", "rank 1"]


@pytest.mark.parametrize(
    "other", [{"rank": 0, "at": 10**8}, {"rank": 0, "world": 8}, {"rank": 1, "pid": 7}]
)
def test_a_directory_of_another_time_size_or_with_the_same_rank_is_another_run(xpview, other):
    save(xpview, "logs/node0/a.pt.trace.json", torch(**{"world": 2} | other))
    save(xpview, "logs/node1/b.pt.trace.json", torch(1), 9)
    assert list(steps(xpview)) == ["rank 1"]


@pytest.mark.parametrize(
    ("word", "seconds", "hosts"), [("host", 2, 2), ("host", 9, 1), ("lr", 2, 1), ("workers", 2, 1)]
)
def test_xplanes_under_a_directory_for_each_host_are_one_run(xpview, word, seconds, hosts):
    for n in range(2):
        run = f"logs/{word}{n}/plugins/profile/2026_01_01_10_00_0{n * seconds}"
        save(xpview, f"{run}/w{n}.xplane.pb", tpu_run(host=f"w{n}"))
    assert len(steps(xpview)) == hosts


def test_successive_captures_that_are_named_keep_the_time_of_a_step(xpview):
    names = [save(xpview, f"{n}.json", torch(first=5 * n, at=50_000 * n)) for n in range(3)]
    rows = json.loads(xpview.run("report", "overview", *names, "--format", "json"))
    (matmul,) = (row["value"] for row in rows if row["key"] == "matmul_class_share")
    assert matmul == "100%  500 µs a step"


def test_two_jobs_at_one_time_keep_their_machines_apart(xpview):
    for later, (name, rank) in enumerate([("new", 0), ("base", 0), ("base", 1), ("new", 1)]):
        save(xpview, f"logs/{name}-node{rank}/a.json", torch(rank, first=len(name)), later)
    assert steps(xpview) == {"rank 0": {3, 4}, "rank 1": {3, 4}}


@pytest.mark.parametrize(("newest", "ranks"), [(0, ["rank 0"]), (1, ["rank 0", "rank 1"])])
def test_a_machine_with_a_capture_fewer_joins_the_one_of_its_time(xpview, newest, ranks):
    for rank, first in (0, 10), (0, 20), (1, 10):
        data = torch(rank, first=first, at=first * 10**6)
        save(xpview, f"logs/node{rank}/{first}.pt.trace.json", data, rank == newest)
    assert steps(xpview) == {rank: {10, 11} if newest else {20, 21} for rank in ranks}
