"""xpview capture --every, against stand-ins for jobs."""

import re
import signal
import subprocess
import threading

import pytest
from conftest import XPVIEW
from profiles import MS, Plane, allocating_run, field, space
from terminal import eventually

pytestmark = pytest.mark.threads


def run_with_steps_of(ms):
    """Its device works for 1 ms of each."""
    host = Plane("/host:CPU")
    starts = [i * ms * MS for i in range(7)]
    steps = [host.event("train", at, ms * MS, _r=1, step_num=i) for i, at in enumerate(starts)]
    ops = [host.event("dot", at + MS, MS, hlo_op="dot", hlo_module="step") for at in starts]
    return space(host.line("main", steps).line("tf_XLAEigen/1", ops))


class Slowing:
    """The Nth capture has steps of 10 N ms, and comes when it is let."""

    def __init__(self, allowed):
        self.count, self.turns = 0, threading.Semaphore(allowed)

    def __call__(self, request, call):
        while call.is_active() and not self.turns.acquire(timeout=0.02):
            pass
        self.count += 1
        return field(8, run_with_steps_of(10 * self.count))


def kept(xpview):
    return sorted(path.parent.name for path in xpview.directory.glob("logs/*/*/*/*.xplane.pb"))


def sessions(it, *numbers):
    return [it.requests[number - 1].session for number in numbers]


def start(xpview, *arguments):
    return subprocess.Popen(
        [XPVIEW, "capture", "-o", "logs", *arguments],
        cwd=xpview.directory,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_it_keeps_the_last_few_and_deletes_only_its_own_files(xpview, job):
    def answer(request, call):
        if len(it.requests) == 2:
            xpview.write(b"mine", f"logs/plugins/profile/{it.requests[0].session}/notes")
        it.is_busy = len(it.requests) == 5
        return field(8, run_with_steps_of(10))

    it = job(answer)
    xpview.write(run_with_steps_of(10), "logs/plugins/profile/0/earlier.xplane.pb")
    arguments = ("--every", "20ms", "--keep", "2", "-o", "logs", it.address)
    printed = xpview.run("capture", *arguments, status=1)
    assert [path.split("/")[-1] for path in printed.split()] == sessions(it, 1, 2, 3, 4, 5)
    assert kept(xpview) == ["0", *sessions(it, 4, 5)]
    left = sorted(path.name for path in xpview.directory.glob("logs/*/*/*"))
    assert left == ["0", *sessions(it, 1, 4, 5)]
    assert it.requests[0].options[9] == 10
    assert "stopped repeating, in case the job traces itself" in xpview.errors
    assert len(it.requests) == 6


def test_an_idle_job_is_tried_again_and_one_that_goes_away_is_not(xpview, job):
    steady, answers = job(), iter([field(8, run_with_steps_of(10))] + [field(7, 1)] * 10_000)
    leaving = job(lambda *_: next(answers))
    running = start(xpview, "--every", "50ms", steady.address, leaving.address)
    assert eventually(lambda: len(leaving.requests) > 3)
    leaving.stop()
    errors = running.communicate(timeout=30)[1]
    assert running.returncode == 1
    assert f"kills it during a capture. {leaving.address}: " in errors


def test_ctrl_c_between_captures_ends_it(xpview, job):
    it = job()
    running = start(xpview, "--every", "5min", "--duration", "1ms", it.address)
    assert running.stdout.readline()
    running.send_signal(signal.SIGINT)
    assert running.communicate(timeout=30) == ("", "")
    assert (running.returncode, len(it.requests)) == (0, 1)


def follow(terminal, it, options=""):
    terminal.shell(f"{XPVIEW} capture --every 20ms -o logs {options} {it.address}")


def test_the_viewer_follows_and_keeps_its_pane_and_selection(terminal, job):
    slowing = Slowing(1)
    follow(terminal, job(slowing))
    terminal.expect(" 1 of 1", "step 10.0 ms", "idle 90.0%", "peak -")
    terminal.press("5", "train 2")
    terminal.press("j j Y", "--select 'train 2'")
    terminal.press("q", without=["--select"])
    slowing.turns.release(3)
    terminal.expect(" 4 of 4", "step 40.0 ms  ▂▄▆█", "idle 97.5%", "capturing")
    terminal.press("Y", "--pane steps --select 'train 2'")


@pytest.mark.parametrize("pane", ["timeline", "overview", "ops", "memory", "steps"])
def test_a_pane_stays_below_the_strip(terminal, job, pane):
    slowing = Slowing(1)
    follow(terminal, job(slowing), f"--pane {pane}")
    lines = terminal.expect("capturing").splitlines()[pane not in ("timeline", "overview") :]
    assert re.fullmatch(r" step 10.0 ms  █ +idle 90.0% +▇ +peak - +\?", lines[1])
    assert re.fullmatch(r" 1 of 1 [\d:]+  capturing +O/L .* Z stop", lines[2])


def test_the_strip_has_the_peak_of_memory(xpview, terminal, job):
    follow(terminal, job(lambda *_: field(8, allocating_run())), "--every 1min --duration 1ms")
    rows = xpview.report("overview", allocating_run())
    (peak,) = (row["value"] for row in rows if row["key"] == "allocator_peak_bytes")
    terminal.expect(f"peak {' '.join(peak.split()[:2])}", "step -", "next in")


def test_what_is_pinned_held_or_compared_is_not_deleted(xpview, terminal, job):
    slowing = Slowing(1)
    it = job(slowing)
    follow(terminal, it, "--keep 2")
    terminal.expect(" 1 of 1")
    terminal.press("C", "no other capture yet")
    terminal.press("B", "pinned")
    slowing.turns.release(2)
    terminal.expect(" 3 of 3")
    terminal.press("O", " 2 of 3", "held", "step 20.0 ms")
    slowing.turns.release(3)
    terminal.expect(" 2 of 6", "step 20.0 ms")
    assert kept(xpview) == sessions(it, 1, 2, 5, 6)

    terminal.press("C", "Compare with", "step 60.0 ms", without=["3 at"])
    terminal.press("Down Enter", " 5 of 6", "vs 2", "+150")
    terminal.press("L", " 6 of 6", "vs 2", "+200", without=["held"])
    slowing.turns.release()
    terminal.expect(" 7 of 7", "vs 2", "+250")
    terminal.press("C Enter", " 7 of 7", without=["vs 2", "Compare with"])
    terminal.press("q", "exit status 0")
    assert kept(xpview) == sessions(it, 1, 6, 7)
    assert len(list(xpview.directory.glob("logs/*/*/*"))) == 3


def test_the_viewer_stops_for_a_busy_profiler_until_told_to_go_on(terminal, job):
    slowing = Slowing(1)
    it = job(slowing)
    follow(terminal, it)
    assert eventually(lambda: len(it.requests) == 2 and not it.is_tracing)
    it.is_busy = True
    slowing.turns.release()
    terminal.expect(" 2 of 2", "stopped repeating", "Z go on")
    terminal.press("R", "Captures, newest first")
    terminal.press("Down Enter", " 1 of 2", "stopped repeating")
    assert len(it.requests) == 3
    it.is_busy = False
    terminal.press("Z", "capturing", without=["stopped"])
    terminal.press("Z", "stopping")
    slowing.turns.release(9)
    terminal.expect(" 1 of 3", "stopped")


def test_a_lost_terminal_leaves_nothing_running_or_half_written(xpview, terminal, job):
    it = job(Slowing(1))
    follow(terminal, it)
    assert eventually(lambda: len(it.requests) == 2)
    terminal.tmux("kill-server")
    assert eventually(lambda: len(list(xpview.directory.glob("logs/*/*/*"))) == 1)
    assert kept(xpview) == sessions(it, 1)


def test_no_pane_takes_the_keys_of_captures(xpview):
    others, ours = xpview.run("--keys").split("Under capture --every")
    keys = set(re.findall(r"^ +(\S) ", ours, re.M))
    assert keys & set(re.findall(r"^ +(?:\S+ )?(\S) ", others, re.M)) == {"C", "R"}
