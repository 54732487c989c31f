"""The flame graph of a tree."""

import re

import pytest
from jobs import run_job

pytestmark = pytest.mark.threads


def job_of(directory, gemm_us=6000, crumbs=0):
    def step(job):
        job.graph("gemm_big", gemm_us, times=1)
        job.graph("rms_norm_kernel", 2000, times=1)
        for i in range(crumbs):
            job.graph(f"elementwise_{i}_kernel", 10, times=1)
        job.sync()

    run_job(directory, step, steps=6)
    return directory


def box_width(screen, name):
    """In cells, from its own edge to the next one or to the end of the line."""
    line = next(line for line in screen.splitlines() if "▏" + name in line).ljust(80)
    return len(re.search(f"▏{name}[^▏]*", line)[0])


def open_flame(terminal, job, *more, **how):
    terminal.open(job, "--flame", "--group-by", "class", *more, pane="ops", ready="F table", **how)


def test_a_box_is_as_wide_as_its_share_and_zoom_gives_it_the_whole_line(terminal, xpview):
    open_flame(terminal, job_of(xpview.directory / "job"))
    terminal.expect("75.0%", "25.0%")
    assert [box_width(terminal.screen(), name) for name in ("matmul", "norm")] == [60, 20]
    terminal.press("j l w", "─ norm ─", without=["▏matmul"])
    assert box_width(terminal.screen(), "norm") == 80
    terminal.press("h", "─ matmul ─", "▏matmul", "▏norm")
    terminal.press("w", without=["▏norm"])
    terminal.press("s", "▏norm")


def test_the_table_and_the_graph_have_one_selection(terminal, xpview):
    job = job_of(xpview.directory / "job")
    terminal.open(job, "--group-by", "class", pane="ops", ready="F flame")
    terminal.press("F j l j j", "─ rms_norm_kernel ─", "▏matmul")
    terminal.press("Y", "--flame", "rms_norm_kernel")
    terminal.press("Escape F", "─ rms_norm_kernel ─", "F flame", without=["▏matmul"])


def test_a_search_sums_its_matches_and_reaches_a_box_too_narrow_to_draw(terminal, xpview):
    open_flame(terminal, job_of(xpview.directory / "job", crumbs=200))
    terminal.expect("200 small")
    terminal.press("/ norm Enter", "Matches hold 20.0%")
    terminal.press("/ C-u e_117_ Enter", "─ elementwise_117_kernel ─", "Matches hold 0.1%")
    terminal.press("w", "▏elementwise_117_kernel")


def test_a_diff_is_coloured_by_its_change(terminal, xpview):
    before = job_of(xpview.directory / "before", gemm_us=3000)
    after = job_of(xpview.directory / "after")
    terminal.shell(f"{terminal.program} diff {before} {after}")
    terminal.expect("gemm_big")
    terminal.press("F", "▏matmul", "+3.00 ms", "may be faster")
    assert box_width(terminal.screen(), "matmul") == 60
    terminal.press("j", without=["─ matmul ─"])
    red = "48;5;203m"
    assert re.search(red + "▏matmul", terminal.screen("-e"))
    assert not re.search(red + "▏norm", terminal.screen("-e"))
    terminal.press("K", "mixed or other", without=["may be faster"])


def test_a_large_terminal_has_the_table_under_the_graph(terminal, xpview):
    open_flame(terminal, job_of(xpview.directory / "job"), size="160x50")
    terminal.expect("▏matmul", "Share")


def test_it_is_drawn_in_ascii_and_without_colour(terminal, xpview):
    open_flame(terminal, job_of(xpview.directory / "job"), "--ascii", env="NO_COLOR=1")
    terminal.expect("|matmul", without=["mixed or other"])
    assert terminal.screen().isascii()
