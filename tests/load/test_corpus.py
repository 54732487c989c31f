"""Real profiles, which are not ours to ship. XPVIEW_CORPUS names their directory."""

import collections
import json
import os
import pathlib
import re
import subprocess
import sys

import pytest
from conftest import REPORTS, XPVIEW
from terminal import eventually

CORPUS = pathlib.Path(os.environ.get("XPVIEW_CORPUS", "/nonexistent")).resolve()
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="XPVIEW_CORPUS is not set")
PROFILES = sorted(p for p in CORPUS.glob("*/*.xplane.pb") if "damaged" not in p.parent.name)

EVERYTHING = sorted(p for p in CORPUS.glob("*/**/") if p.is_dir()) + sorted(CORPUS.glob("*/*"))
EVERYTHING = [
    p for p in EVERYTHING if "damaged" not in str(p) and (p.is_file() or len(list(p.iterdir())) > 1)
]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=[path.parent.name for path in paths])


def test_reports_agree_with_other_tools():
    command = [sys.executable, CORPUS.parent / "tools/check-expected", XPVIEW]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_mangled_file_is_refused_with_its_cause(xpview):
    (path,) = CORPUS.glob("damaged*/*")
    xpview.run("report", "tracks", path, status=1)
    assert xpview.errors.startswith(f"xpview: {path}: mangled by a text conversion")


@each([p for p in PROFILES if list(p.parent.glob("*.trace.json.gz"))])
def test_an_xplane_and_the_trace_beside_it_give_the_same_times(xpview, path):
    def times(source):
        rows = xpview.report("events", source)
        stored = [row for row in rows if not row["derived"] and row["duration_ps"] > 1]
        return collections.Counter((row["start_ps"], row["duration_ps"]) for row in stored)

    (trace,) = path.parent.glob("*.trace.json.gz")
    in_xplane, in_trace = times(path), times(trace)
    derived = {(r["start_ps"], r["duration_ps"]) for r in xpview.report("events", path)}
    assert len(in_xplane & in_trace) > 100
    assert not set(in_trace) - derived


@pytest.mark.parametrize(
    "path", EVERYTHING, ids=[str(p.relative_to(CORPUS))[:70] for p in EVERYTHING]
)
def test_everything_opens_in_every_pane(terminal, path):
    terminal.open(path, ready="? help", pane=None)
    others = [
        r
        for r in REPORTS
        if r not in ("overview", "steps", "ops", "op-tree", "memory", "allocations")
    ]
    for keys in ["2 w l j", "3 * j", "4 l t l", "5 l", *(f": {name} Enter j" for name in others)]:
        terminal.send(keys)
        assert eventually(
            lambda: not re.search("Computing| working|Find a pane", terminal.screen())
        )
    terminal.press("q", "exit status 0")


@each(PROFILES)
def test_the_panes_of_an_xplane_answer_keys(terminal, path):
    terminal.open(path, ready="/col")
    terminal.press("w w l j j u i 3", "All op")
    terminal.press("* 4", "What filled the memory?")
    terminal.press("l l j : roofline Enter", " Roofline ")
    terminal.press("l l : source Enter", " Source ")
    terminal.press("j u 1", "Capture")
    terminal.press("5 l 4 t l", "? help", without=["Computing"])
    terminal.press("q", "exit status 0")


@each([p for p in PROFILES if p.parent.name.startswith(("jax", "tpu"))])
def test_the_hlo_pane_opens_every_program(terminal, xpview, path):
    programs = {row["program"] for row in xpview.report("memory", path)}
    assert len(programs) > 3
    terminal.open(path, "--pane", "hlo")
    for program in programs:
        terminal.press(f"p {program} Enter", f"\n {program}  ", without=["Program,"])
        terminal.press("g", "ENTRY %")


@each(PROFILES)
def test_no_utilization_passes_100_percent(xpview, path):
    for report in ("ops", "op-tree"):
        rows = xpview.report(report, path)
        assert all((row[key] or 0) <= 1 for row in rows for key in ("flops_util", "hbm_util"))


@each(PROFILES)
def test_every_report_has_rows_or_says_why_not(xpview, path):
    warnings = len([r for r in xpview.report("diagnostics", path) if r["severity"] != "note"])
    for report in REPORTS:
        if not xpview.report(report, path):
            assert len(xpview.errors.splitlines()) > warnings * (report != "diagnostics"), report


@each([p for p in PROFILES if p.parent.name.startswith("jax")])
def test_panes_agree_on_real_gpu_runs(xpview, path):
    def total(report, key, *scope):
        return sum(row[key] for row in xpview.report(report, path, *scope))

    scope = ("--step", "1", "--device", xpview.report("steps", path)[0]["device"])
    (step,) = xpview.report("steps", path, *scope)
    copies = sum(step[f"{way}_ps"] for way in ("to_device", "to_host", "among_devices"))
    assert total("ops", "self_ps", *scope) == total("kernels", "total_ps", *scope) + copies
    assert total("kernels", "total_ps", *scope) == pytest.approx(step["compute_ps"], rel=0.01)


@pytest.mark.parametrize("markers", [[], ["--no-step-markers"]])
def test_steps_of_a_synthetic_run_are_its_truth(xpview, markers):
    def make(*faults):
        command = [sys.executable, CORPUS.parent / "tools/make-run", "run", "--layers=2"]
        command += ["--steps=6", "--hosts=2", *markers, *faults]
        return json.loads(subprocess.check_output(command, cwd=xpview.directory))

    truth, rows = make()["step_ps"], xpview.report("steps", "run")
    assert [row["step"] for row in rows] == [step for step in range(6) for _ in range(8)]
    for row in rows:
        assert row["duration_ps"] == pytest.approx(truth[row["step"]], rel=0.01)
        assert row["inferred"] == bool(markers)
    make("--input-stall=10")
    for row in xpview.report("steps", "run"):
        assert row["input_ps"] == pytest.approx(10.2e9, rel=0.01)
