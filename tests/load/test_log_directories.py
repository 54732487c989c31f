"""Picking, reloading and watching runs."""

import threading
import time

import pytest
from profiles import tpu_run

pytestmark = pytest.mark.threads


def capture(xpview, second, host="worker", **shape):
    return xpview.write(
        tpu_run(host=host, **shape),
        f"logs/plugins/profile/2026_01_01_10_00_{second}/{host}.xplane.pb",
    )


def test_the_picker_shows_hosts_and_size_and_keeps_the_view(terminal, xpview):
    capture(xpview, 10, "a", cores=1)
    capture(xpview, 10, "b", cores=1)
    capture(xpview, 20, cores=3)
    terminal.open("logs", pane="ops", ready="3x TPU")
    terminal.press("p cat Enter", "By category")
    screen = terminal.press("R", "2 hosts", "1 host ", "KiB")
    assert screen.index("2026_01_01_10_00_20 ") < screen.index("2026_01_01_10_00_10 ")
    terminal.press(
        "Down Enter", "Opened logs/plugins/profile/2026_01_01_10_00_10", "2x TPU", "By category"
    )
    terminal.press("Y", "2026_01_01_10_00_10")


def test_a_reload_keeps_the_zoom_the_filter_and_the_selection(terminal, xpview):
    capture(xpview, 10)
    terminal.open("logs", "--filter", "fusion|while")
    before = terminal.press("w w d j", "/col").splitlines()[:-1]
    assert terminal.press("r", "Reloaded").splitlines()[:-1] == before
    before = terminal.press("3 j j", "All ops").splitlines()[:-1]
    assert terminal.press("r", "Reloaded").splitlines()[:-1] == before


def test_a_pane_that_is_not_on_show_keeps_its_place_through_several_reloads(terminal, xpview):
    capture(xpview, 10)
    terminal.open("logs", pane="ops", ready="All ops")
    ops = terminal.press("j j", "All ops").splitlines()[:-1]
    timeline = terminal.press("2 p", without=["All ops"]).splitlines()[:-1]
    for _ in range(2):
        terminal.press("1", without=["Reloaded"])
        terminal.press("r", "Reloaded")
    assert terminal.press("3", "All ops").splitlines()[:-1] == ops
    assert terminal.press("2", without=["All ops"]).splitlines()[:-1] == timeline


def test_a_reload_that_fails_keeps_the_run(terminal, xpview):
    path = capture(xpview, 10)
    terminal.open("logs", pane="ops", ready="All ops")
    xpview.write(b"", path)
    terminal.press("r", "Not loaded: worker.xplane.pb: empty", "All ops")


def test_watch_waits_for_a_first_run_and_follows_later_ones(terminal, xpview):
    xpview.write(b"", "logs/plugins/profile/2026_01_01_10_00_10/worker.xplane.pb")
    terminal.open("logs", "--watch", pane="ops", ready="Waiting for a profile in logs")
    capture(xpview, 10, cores=1)
    terminal.expect("1x TPU", "All ops")
    capture(xpview, 20, cores=3)
    terminal.expect("3x TPU", "All ops", "2026_01_01_10_00_20")
    terminal.press("q", "exit status 0")


def test_a_report_waits_for_a_file_that_is_still_growing(xpview):
    data = tpu_run()
    path = xpview.directory / xpview.write(data[:10], "logs/worker.xplane.pb")

    def write_slowly():
        with path.open("ab", buffering=0) as out:
            for at in range(10, len(data), len(data) // 100):
                out.write(data[at : at + len(data) // 100])
                time.sleep(0.005)

    writer = threading.Thread(target=write_slowly)
    writer.start()
    rows = xpview.report("ops", "logs")
    writer.join()
    assert rows == xpview.report("ops", data)
