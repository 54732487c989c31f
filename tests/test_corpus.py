"""Real profiles, which are not ours to ship. XPVIEW_CORPUS names their directory."""

import json
import os
import pathlib
import subprocess
import sys

import pytest
from conftest import REPORTS, XPVIEW

CORPUS = pathlib.Path(os.environ.get("XPVIEW_CORPUS", "/nonexistent")).resolve()
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="XPVIEW_CORPUS is not set")
PROFILES = sorted(p for p in CORPUS.glob("*/*.xplane.pb") if "damaged" not in p.parent.name)


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=[path.parent.name for path in paths])


def test_reports_agree_with_other_tools():
    command = [sys.executable, CORPUS.parent / "tools/check-expected", XPVIEW]
    command += ["--input", r"(xplane|hlo)\.pb"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_other_file_is_refused_in_one_line(xpview):
    readable = (".xplane.pb", ".hlo.pb", ".hlo_proto.pb")
    others = [p for p in CORPUS.glob("*/*") if not p.name.endswith(readable) or "damaged" in str(p)]
    assert len(others) > 20
    for path in others:
        xpview.run("report", "tracks", path, status=1)
        assert xpview.errors.startswith(f"xpview: {path}: ")
        assert xpview.errors.count("\n") == 1


@each(PROFILES)
def test_every_pane_opens(terminal, path):
    terminal.open(path, ready="/col")
    terminal.press("w w l j j u i 3", "by_program")
    terminal.press("* 4", "h/l cursor")
    terminal.press("l l j 6 roo Enter", "6 Roofline")
    terminal.press("l l 6 sou Enter", "6 Source")
    terminal.press("j u 1", "Capture")
    for report in REPORTS:
        if report not in ("overview", "steps", "ops", "op-tree", "memory", "allocations"):
            terminal.press(f"6 {report} Enter j l", "? help", without=["Computing", "More panes"])
    terminal.press("5 l 4 t l", "? help", without=["Computing"])
    terminal.press("q", "exit status 0")


@each([p for p in PROFILES if p.parent.name.startswith(("jax", "tpu"))])
def test_the_hlo_pane_opens_every_program(terminal, xpview, path):
    programs = {row["program"] for row in xpview.report("memory", path)}
    assert len(programs) > 3
    terminal.open(path, "--pane", "hlo")
    for program in programs:
        terminal.press(f"p {program} Enter", f"\n {program}  ", "ENTRY %", without=["Program,"])


@each(PROFILES)
def test_utilization_over_100_percent_is_explained(xpview, path):
    for report in ("ops", "op-tree"):
        rows = xpview.report(report, path)
        over = any((row[key] or 0) > 1 for row in rows for key in ("flops_util", "hbm_util"))
        assert over == ("100% of a peak: " in xpview.errors)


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
