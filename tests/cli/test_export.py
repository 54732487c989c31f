"""Exports, summaries, and runs of many hosts."""

import json
import resource
import signal

import pytest
from conftest import CAPTURES
from profiles import MS, field, gpu_run, pod_host, tpu_run
from traces import MODEL, gpu_trace, span, trace

SUMMED = [
    "overview",
    "ops",
    "kernels",
    "framework-ops",
    "steps",
    "pod",
    "collectives",
    "stragglers",
    "lateness",
]
SOURCES = {
    "tpu": tpu_run(),
    "gpu": gpu_run(),
    "pytorch": gpu_trace(),
    "real pytorch": MODEL.read_bytes(),
    "real jax": (CAPTURES / "jax-unmarked.xplane.pb.gz").read_bytes(),
}


def rows_of(xpview, report, path, *scope):
    """A summary has no steps for the overview's layers, and no events to replay for a finding."""
    rows = xpview.report(report, path, *scope)
    return [row for row in rows if row.get("item") not in ("Profile", "Layers", "Findings")]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("by_step", [False, True])
def test_an_exported_xplane_gives_the_ops_of_its_scope(xpview, source, by_step):
    path = xpview.write(SOURCES[source], "in")
    scope = ("--step", str(xpview.report("steps", path)[-1]["step"])) if by_step else ()
    xpview.run("export", "xplane", "-o", "out.xplane.pb", path, *scope)
    for report in ("ops", "kernels"):
        assert xpview.report(report, "out.xplane.pb") == xpview.report(report, path, *scope)
    assert xpview.report("ops", "out.xplane.pb")


def test_an_exported_pytorch_trace_keeps_its_allocators(xpview):
    xpview.run("export", "xplane", "-o", "out", MODEL)
    for report in ("allocators", "allocations"):
        assert xpview.report(report, "out") == xpview.report(report, MODEL) != [], report


def test_a_range_cuts_events_and_a_device_or_a_filter_drops_them(xpview):
    path, scope = xpview.write(tpu_run()), ("--from", "2ms", "--until", "7ms", "--device", "TPU:1")
    xpview.run("export", "xplane", "-o", "out", path, *scope)
    keys = "name occurrences total_ps self_ps"
    assert xpview.columns("ops", "out", keys) == xpview.columns("ops", path, keys, *scope)
    assert (xpview.directory / "out").stat().st_size < 0.6 * len(tpu_run())
    xpview.run("export", "xplane", "-o", "out", path, "--filter", r"fusion\.1$")
    assert xpview.columns("ops", "out", keys) == xpview.columns(
        "ops", path, keys, "--filter", r"fusion\.1$"
    )


@pytest.mark.parametrize("source", SOURCES)
def test_chrome_json_has_every_event_and_each_thread_nests(xpview, source):
    path = xpview.write(SOURCES[source], "in")
    xpview.run("export", "chrome", "-o", "out.json", path)

    def times(of):
        return sorted(
            (r["start_ps"], r["duration_ps"], r["name"])
            for r in xpview.report("events", of)
            if not r["derived"]
        )

    assert times("out.json") == times(path)
    stacks = {}
    for event in json.loads((xpview.directory / "out.json").read_text())["traceEvents"]:
        if event["ph"] == "X":
            start, stack = round(event["ts"] * 1e6), stacks.setdefault(event["tid"], [])
            stack[:] = [end for end in stack if end > start] + [start + round(event["dur"] * 1e6)]
            assert stack == sorted(stack, reverse=True)


def test_chrome_json_keeps_arguments_and_parts_overlaps(xpview):
    path = xpview.write(trace(span('a\x1b"', 0, 10, args={"k": "v"}), span("b", 5, 10)), "in.json")
    events = json.loads(xpview.run("export", "chrome", "-o", "-", path, "--until", "12us"))[
        "traceEvents"
    ]
    a, b = [event for event in events if event["ph"] == "X"]
    assert (a["name"], a["args"], b["dur"]) == ('a\x1b"', {"k": "v"}, 7)
    assert a["tid"] != b["tid"]


@pytest.mark.parametrize("source", ["tpu", "pytorch"])
def test_an_op_profile_opens_again(xpview, source):
    path = xpview.write(SOURCES[source], "in")
    xpview.run("export", "op-profile", "-o", "out.json", path)
    keys = "name category occurrences self_ps provenance"
    assert xpview.columns("ops", "out.json", keys) == xpview.columns("ops", path, keys)
    assert xpview.columns("ops", "out.json", "flops")[0] == xpview.columns("ops", path, "flops")[0]


def test_a_file_is_written_whole_or_not_at_all_and_never_over_its_input(xpview):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    path, kept = xpview.write(tpu_run(), "run/a.xplane.pb"), xpview.write(b"earlier", "run/out")
    (xpview.directory / "link").symlink_to(path)
    for target in (path, "link", "run/../run/a.xplane.pb"):
        xpview.run("export", "xplane", "-o", target, "run", status=2)
        assert "is an input" in xpview.errors
    xpview.run("export", "chrome", "--force", "-o", kept, "run", status=1, preexec_fn=limit_files)
    assert "cannot write run/out: File too large" in xpview.errors
    xpview.run("export", "chrome", "--force", "-o", kept, "run", "--from", "5s", status=1)
    files = {file.name: file.read_bytes() for file in (xpview.directory / "run").iterdir()}
    assert files == {"a.xplane.pb": tpu_run(), "out": b"earlier"}


def test_a_hosts_name_cannot_lead_out_of_the_directory(xpview):
    xpview.run("export", "summary", "-o", "out/", xpview.write(tpu_run(host="../../up")))
    assert [path.name for path in (xpview.directory / "out").iterdir()] == ["_._.._up.summary.pb"]


def test_an_exported_xplane_opens_whatever_its_hosts_name(xpview):
    path = xpview.write(tpu_run(host="\x08\x01"))
    xpview.run("export", "xplane", "-o", "out", path)
    assert xpview.report("ops", "out") == xpview.report("ops", path)


def pod(xpview):
    return [
        xpview.write(pod_host(n, late_ps=n * MS), f"run/{n}.xplane.pb") for n in range(2)
    ] and "run"


def ranks(xpview):
    return [xpview.write(gpu_trace(rank=n), f"run/{n}.pt.trace.json") for n in range(2)] and "run"


@pytest.mark.parametrize(
    "make",
    [
        pod,
        ranks,
        lambda xpview: xpview.make_run("run", hosts=3, straggler=(1, 4), markers=False),
        lambda xpview: CAPTURES / "torch-straggler",
    ],
    ids=["pod", "ranks", "unmarked", "real"],
)
def test_summaries_give_what_the_files_give(xpview, make):
    run = make(xpview)
    xpview.run("export", "summary", "-o", "summaries/", run)
    for report in SUMMED:
        assert rows_of(xpview, report, "summaries") == rows_of(xpview, report, run), report
    bounds = dict(xpview.columns("findings", "summaries", "message recoverable_ps"))
    for message, time_ps in xpview.columns("findings", run, "message recoverable_ps"):
        assert time_ps <= bounds[message]
    assert xpview.report("events", "summaries") == []
    assert "hosts in scope are summaries" in xpview.errors


def test_a_summary_of_version_1_still_opens(xpview):
    path = CAPTURES / "version-1"
    assert xpview.columns("stragglers", path, "host late_ps doing")[0] == (
        "worker-1",
        MS,
        "write_logs",
    )
    assert xpview.columns("ops", path, "name occurrences self_ps")[0] == ("all-reduce", 12, 30 * MS)
    assert xpview.columns("pod", path, "compute_ps collective_ps x y")[3] == (3 * MS, 3 * MS, 1, 1)


def test_a_cut_off_or_newer_summary_is_refused(xpview):
    whole = (CAPTURES / "version-1/worker-0.summary.pb").read_bytes()
    for data, cause in (
        (whole[:-3], "cut off"),
        (whole[:-50], "cut off"),
        (whole + field(2, 2), "of version 2"),
    ):
        xpview.run(xpview.write(data, "a.summary.pb"), status=1)
        assert cause in xpview.errors


def test_many_hosts_are_reduced_and_give_the_same(xpview):
    run = xpview.make_run("run", hosts=10, devices=1, layers=1, straggler=(7, 4))
    every_event = ("--host", "worker", "--until", "100s")
    for report in ("ops", "op-tree", "findings"):
        assert xpview.report(report, run) == xpview.report(report, run, *every_event)
    assert len({host for (host,) in xpview.columns("tracks", run, "host")}) == 10


def test_the_viewer_loads_the_events_of_the_host_in_scope(terminal, xpview):
    run = xpview.make_run("run", hosts=10, devices=1, layers=1, straggler=(7, 4))
    terminal.open(run, pane="stats", size="120x30", ready="next_batch")
    assert "write_logs" not in terminal.screen()
    terminal.press("S Host Enter worker-7 Enter", "write_logs")
    terminal.press("2", "XLA Ops")


def test_what_leaves_summaries_out_says_so(terminal, xpview):
    run = xpview.make_run("run", hosts=10, devices=1, layers=1)
    xpview.run("export", "summary", "-o", "summaries/", run)
    assert xpview.report("diff", "summaries", "--step", "3") == []
    terminal.open(run, pane="gaps", ready="only 1 of 10 hosts")
    terminal.press("5", "whole steps of train", without=["only 1"])
    terminal.press("2", "only 1 of 10 hosts", without=["worker-1"])


def test_a_diff_of_many_hosts_takes_its_noise_from_the_first(xpview):
    size = {"hosts": 9, "devices": 1, "layers": 1}
    runs = xpview.make_run("a", **size), xpview.make_run("b", **size, slow=("mlp/up", 1.5))
    assert xpview.report("diff", runs[0], runs[1])[0]["verdict"] == "slower"
