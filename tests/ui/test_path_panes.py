"""The critical path and what-if on screen."""

import pytest
from jobs import MAIN, SIDE, run_job
from profiles import tpu_run

pytestmark = pytest.mark.threads


def step(job):
    job.host("load_batch", 2000)
    job.kernel("hidden_work", 3000, stream=SIDE)
    job.kernel("gemm", 4000, stream=MAIN, times=2)
    job.sync()


@pytest.fixture
def job(xpview):
    run_job(xpview.directory / "job", step, steps=3)
    return xpview.directory / "job"


def test_one_key_asks_for_a_factor_and_shows_the_new_limit(terminal, job):
    terminal.open(job, pane="kernels", ready="gemm")
    terminal.press("%", "How many times faster?")
    terminal.press("x Enter", "give a number above 0")
    terminal.press("C-u 8 Enter", "With gemm 8x faster", "5.02 ms instead of 10.0 ms")
    terminal.press("/ load_b Enter Escape % inf Enter", "and load_batch removed", "3.02 ms")
    terminal.press("Y", "--speedup")
    terminal.press("Escape u", "The path is 80% compute", without=["faster"])
    terminal.press("w", "input prefetched", "compute 2x faster")
    terminal.press("Enter", "With compute 2x faster", "On the path")


def test_a_node_of_the_op_tree_stands_for_its_ops(terminal, xpview):
    run = xpview.make_run("run", layers=2, steps=4, devices=1)
    terminal.open(run, "--group-by", "class", pane="ops", ready="matmul")
    terminal.press("P", "On path")
    terminal.press("j % Enter", "With matmul 2x faster", without=["+0.0%", "matches"])


def test_the_timeline_lights_the_path_and_walks_along_it(terminal, job):
    terminal.open(job, "--step", "2", ready="hidden_work")
    plain = terminal.screen("-e")
    terminal.press("P", "The path is 80% compute, 20% host")
    changed = set(terminal.screen("-e").splitlines()) - set(plain.splitlines())
    assert any("hidden_work" in line for line in changed)
    terminal.press("< < < <", "The path starts here")
    terminal.press(">", "On the path for 4.00 ms: compute, gemm")
    terminal.press("<", "On the path for 2.00 ms: host, load_batch", "─ load_batch ─")
    terminal.press("% Enter", "With load_batch 2x faster", "(-10.0%)")


def test_a_stream_has_a_track_of_its_queue(terminal, job):
    terminal.open(job, size="120x50", ready="Queued")
    assert any("Queued" in line and "█" in line for line in terminal.screen().splitlines()), (
        terminal.screen()
    )


def test_a_row_that_stands_for_no_work_says_so(terminal):
    terminal.open(tpu_run(), pane="steps")
    terminal.press("%", "Select an op, a class")
