"""What holds of every profile: made, recorded, and real ones if XPVIEW_CORPUS names them."""

import collections
import functools
import itertools
import json
import os
import pathlib
import subprocess

import profiles
import pytest
import traces
from bench.make_run import Plan, write_run
from conftest import CAPTURES, XPVIEW

PARTS = ["compute", "collective", "transfer", "input", "compile", "launch", "host", "other"]
IDLE = ["launch", "host", "other"]
# The parts that each kind of finding may take its time from.
SOURCES = {
    "input": ["input", "transfer"],
    "compile": ["compile"],
    "collective": ["collective"],
    "straggler": PARTS,
    "checkpoint": IDLE,
    "sync": IDLE,
    "dispatch": IDLE,
    "launch": ["launch"],
    "host": ["host"],
    "unexplained": ["other"],
    "outlier": ["compute", "other"],
    "precision": ["compute"],
    "layout": ["compute"],
    "low-utilization": ["compute"],
    "offload": ["transfer", "compute"],
    "donation": ["transfer", "compute"],
    "transfer": ["transfer", "compute"],
}
WORDS_OF = {
    "torch": ["jax", "tf.", "donate_argnums", "steps_per_execution", "prefetch()"],
    "jax": ["torch", "DataLoader's", "pin_memory", "tf.function", "steps_per_execution"],
    "tf": ["torch", "jax", "DataLoader's", "pin_memory"],
}
MADE = {
    "tpu": profiles.tpu_run,
    "gpu": profiles.gpu_run,
    "allocating": profiles.allocating_run,
    "pod-host": lambda: profiles.pod_host(0),
    "torch-gpu": traces.gpu_trace,
}
PLANS = {
    "input-stall": Plan(layers=2, steps=6, input_stall_ms=8),
    "recompile-unmarked": Plan(layers=2, steps=6, recompile_step=3, markers=False),
    "straggler": Plan(layers=2, steps=6, hosts=3, devices=2, straggler=(1, 8)),
}


def real_inputs():
    corpus = pathlib.Path(os.environ.get("XPVIEW_CORPUS", "/nonexistent/corpus")).resolve()
    return [p for top in (corpus, corpus.parent / "samples") for p in top.glob("*") if p.is_dir()]


REAL = sorted(real_inputs())
RECORDED = [
    p
    for p in [*CAPTURES.iterdir(), *CAPTURES.glob("version-1/*")]
    if p.suffix == ".gz" or p.is_dir()
]
INPUTS = [
    *MADE,
    *PLANS,
    *sorted(p for p in RECORDED if p.name not in ("version-1", "__pycache__")),
    *REAL,
]


@pytest.fixture(scope="module", params=INPUTS, ids=lambda each: getattr(each, "name", each))
def report(request, tmp_path_factory):
    """Runs each report of an input once."""
    path = request.param
    if isinstance(path, str):
        path = tmp_path_factory.mktemp("audit") / request.param
        if request.param in PLANS:
            write_run(path, PLANS[request.param])
        else:
            path.write_bytes(MADE[request.param]())

    @functools.cache
    def run(name, *options):
        command = [XPVIEW, "report", name, path, "--format", "json", *options]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode == 1 and name == "steps" and path in REAL:
            return None
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    if run("steps") is None:
        pytest.skip("it is refused")
    run.name = path.name
    return run


def by_device(rows):
    groups = collections.defaultdict(list)
    for row in rows:
        groups[row["host"], row["device"]].append(row)
    return groups


def time_in(row, parts):
    return sum(row[f"{part}_ps"] or 0 for part in parts)


def test_a_steps_parts_add_up(report):
    for row in [row for row in report("steps") if row["other_ps"] is not None]:
        assert all((row[f"{part}_ps"] or 0) >= 0 for part in PARTS), row
        # Saved results may give two parts as one, and then neither is known.
        assert time_in(row, PARTS) <= 1.000001 * row["duration_ps"], row
        if row["compute_ps"] is not None:
            assert time_in(row, PARTS) == pytest.approx(row["duration_ps"], rel=1e-6), row


def test_steps_are_in_order_and_disjoint(report):
    for rows in by_device(r for r in report("steps") if r["start_ps"] is not None).values():
        for row, following in itertools.pairwise(rows):
            assert row["start_ps"] + row["duration_ps"] <= following["start_ps"], (row, following)
            assert row["kind"] != following["kind"] or row["step"] < following["step"], row


def test_no_share_of_a_peak_or_of_a_whole_passes_it(report):
    for row in report("ops") + report("op-tree"):
        for key in ("flops_util", "hbm_util", "time_share"):
            assert 0 <= (row[key] or 0) <= 1.000001, (key, row)
    for row in report("overview"):
        if row["key"].endswith(("_util", "_share")):
            assert 0 <= (row["amount"] or 0) <= 1.000001, row


def test_exposed_time_is_within_total_time(report):
    for row in report("collectives"):
        assert 0 <= (row["exposed_ps"] or 0) <= (row["total_ps"] or 0), row


def test_findings_claim_no_more_than_their_parts(report):
    # A finding about memory claims no time.
    findings = [row for row in report("findings") if row["recoverable_ps"] is not None]
    steps = report("steps")
    assert sum(row["step_share"] for row in findings) <= 1.000001
    # Findings are of all whole steps, or of the main kind's alone.
    cut = {(row["step"], row["name"]) for row in steps if row["partial"]}
    whole = [row for row in steps if (row["step"], row["name"]) not in cut] or steps
    choices = [
        whole,
        *([r for r in whole if r["kind"] == kind] for kind in {r["kind"] for r in whole}),
    ]
    for parts in [SOURCES[row["kind"]] for row in findings] if steps else []:
        claims = [
            row["recoverable_ps"] for row in findings if set(SOURCES[row["kind"]]) <= set(parts)
        ]
        if any(whole[0][f"{part}_ps"] is None for part in parts):
            continue
        most = max(sum(time_in(row, parts) for row in rows) / len(rows) for rows in choices)
        assert sum(claims) <= most + 100, (parts, findings)


def test_no_cure_is_another_frameworks(report):
    starts = {"torch": ("torch", "kineto", "made-torch"), "jax": ("jax", "made-jax"), "tf": ("tf",)}
    for framework in [key for key, prefixes in starts.items() if report.name.startswith(prefixes)]:
        for row in report("findings"):
            cure = row["message"].rsplit(": ", 1)[-1]
            assert not [word for word in WORDS_OF[framework] if word in cure], row


def test_ops_steps_and_the_timeline_agree_on_busy_time(report):
    ops, tree, steps = report("ops"), report("op-tree"), report("steps")
    op_ps = sum(row["self_ps"] or 0 for row in ops)
    if tree and tree[0]["time_ps"] is not None:
        assert tree[0]["time_ps"] == pytest.approx(op_ps, rel=1e-6)
    # A host's ops run side by side and end after their events, and saved steps have no timeline.
    rows = [row for row in steps if row["start_ps"] is not None and row["device"] != "CPU"]
    work_ps = sum(time_in(row, ["compute", "collective", "transfer"]) for row in rows)
    tracks = [row for row in report("tracks") if row["process"].startswith("/device:")]
    busy_ps = sum(row["busy_ps"] or 0 for row in tracks if not row["derived"])
    if rows and busy_ps:
        assert work_ps <= 1.000001 * op_ps
        # A kernel may start before the last on its stream has ended: ops count that time twice.
        if op_ps > 1.000001 * busy_ps:
            streams = {row["track"] for row in tracks if not row["derived"]}
            events = report("events", "--device", "GPU")
            assert op_ps == sum(row["duration_ps"] for row in events if row["track"] in streams)
