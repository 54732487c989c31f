"""Screens and key sequences, in tmux."""

import re

import pytest
from profiles import MS, Plane, gpu_run, one_thread, space, tpu_run
from terminal import eventually

pytestmark = pytest.mark.threads


@pytest.mark.parametrize(
    ("name", "arguments", "size"),
    [
        ("timeline", "", "80x24"),
        ("timeline-wide", "", "200x50"),
        ("timeline-ascii", "--ascii", "80x24"),
        ("overview", "--pane overview", "80x24"),
        ("ops", "--pane ops", "80x24"),
        ("ops-wide", "--pane ops --group-by provenance --with-idle", "200x50"),
        ("memory", "--pane memory", "80x24"),
        ("memory-ascii", "--pane memory --ascii", "80x24"),
        ("stats", "--pane stats --step 6", "80x24"),
    ],
)
def test_snapshot(terminal, name, arguments, size):
    screen = terminal.open(tpu_run(), *arguments.split(), size=size)
    assert screen.isascii() or "--ascii" not in arguments
    terminal.matches_snapshot(name)


def test_gpu_snapshot_and_help(terminal):
    terminal.open(gpu_run())
    terminal.matches_snapshot("timeline-gpu")
    terminal.press("?", "Help")
    terminal.matches_snapshot("help")
    terminal.press("q", "? help")
    terminal.press("q", "exit status 0")


def test_moving_between_events_parents_and_children(terminal):
    terminal.open(tpu_run(), ready="─ fusion.1 ─")
    terminal.press("l", "─ while.2 ─", "self 2.00 ms")
    terminal.press("i", "─ add.3 ─")
    terminal.press(".", "─ add.4 ─")
    terminal.press("u", "─ while.2 ─")
    terminal.press("k k", "─ jit_step(7) ─", "run_id 1")
    terminal.press("G", "run_id 2")
    terminal.press("v", "Stats", "11.000000000 ms")


def test_zoom_goes_down_to_picoseconds_and_back(terminal):
    terminal.open(tpu_run())
    first = terminal.press("0", "323 µs/col")
    terminal.press("w " * 40, "1 ps/col", "─ fusion.1 ─")
    assert terminal.press("0", "323 µs/col").splitlines()[2:19] == first.splitlines()[2:19]
    terminal.press("f", "68.5 µs/col")
    terminal.press("d d d", "─ while.2 ─")


def test_a_cell_is_as_high_as_it_is_busy_and_no_gap_is_hidden(terminal):
    plane = Plane("/host:CPU")
    for percent in (100, 50, 1):
        starts = [i for i in range(6200) if not 3000 <= i < 3200]
        plane.line(f"t{percent}", [plane.event("e", i * 1000, percent * 10) for i in starts])
    rows = terminal.open(space(plane)).splitlines()[4:7]
    assert [row[30:46] for row in rows] == ["▇" * 16, "▄" * 16, "▁" * 16]
    assert [row[48] for row in rows] == [" "] * 3


def test_one_event_of_hours_does_not_set_the_first_view(terminal):
    events = [("stuck", 0, 10**7 * MS), *((f"step{i}", i * MS, MS // 2) for i in range(20))]
    terminal.open(space(one_thread(*events)), ready="326 µs/col")


def test_folding_and_pinning(terminal):
    terminal.open(tpu_run(), ready="Name scope")
    terminal.press("Space", "▸ XLA Ops", without=["Name scope"])
    terminal.press("Space", "Name scope")
    terminal.press("z", "▸ TPU:0", "▸ Host", without=["XLA Ops"])
    screen = terminal.press("z NPage NPage NPage p", "Host python")
    assert "python" in screen.splitlines()[3]


def test_a_counter_shows_its_value(terminal):
    terminal.open(tpu_run(), ready="MXU % util")
    terminal.press("J J J J g . . .", "─ MXU % util ─", "value 30")


def test_flows_lead_from_kernel_to_launch_and_on(terminal):
    terminal.open(gpu_run(), ready="─ memset ─")
    terminal.press("[", "─ cuLaunchKernel ─", "correlation_id 1")
    terminal.press("u", "─ train ─")
    terminal.press("]", "This leads to", "sgemm")
    terminal.press("Down Enter", "─ sgemm ─")
    terminal.press("BSpace", "─ train ─")


def test_marking_measures_a_range_and_scopes_every_pane(terminal):
    terminal.open(tpu_run())
    terminal.press("m l", "Marked 8.00 ms from 1.0", "fusion.1 4.00 ms self (1)")
    terminal.press("t", "8.00 ms from 1.00 ms", "Median")
    terminal.press("3", "All ops", "16.0 ms")
    terminal.press("X", "32.0 ms")


def test_search_counts_the_whole_capture_and_unfolds_its_way_to_a_match(terminal):
    terminal.open(tpu_run())
    terminal.press("f / add\\.4", "match 1/4", "─ add.4 ─")
    terminal.press("Enter n", "match 2/4", "▾ TPU:1")
    terminal.press("N N", "match 4/4", "start 17.0")
    terminal.press("Escape", without=["match"])


@pytest.mark.parametrize("pane", ["timeline", "ops", "memory"])
def test_a_bad_pattern_shows_why_and_keeps_the_view(terminal, pane):
    before = terminal.open(tpu_run(), "--pane", pane).splitlines()
    for prompt in "/&":
        screen = terminal.press(f"{prompt} ( Enter", prompt + "(", "missing closing parenthesis")
        assert screen.splitlines()[:-1] == before[:-1]
        assert terminal.press("Escape", "? help").splitlines() == before


def test_a_cancelled_search_goes_back_and_prompts_have_history(terminal):
    terminal.open(tpu_run(), "--pane", "ops")
    terminal.press("/ dot Enter", "match 1/1", "─ dot.9 ─")
    terminal.press("/ while", "match 1/2", "─ while ─")
    terminal.press("Escape", "match 1/1", "─ dot.9 ─")
    terminal.press("& Up", "&dot")


def test_one_filter_holds_in_all_three_panes(terminal):
    terminal.open(tpu_run())
    terminal.press("& fusion Enter", "&fusion", "▾ TPU:1", without=["while.2", "python"])
    terminal.press("3", "fusion.1", without=["while"])
    terminal.press("4", "in 1 buffer", without=["weights"])
    terminal.press("& Enter", "weights")


def test_the_op_tree_folds_sorts_and_regroups(terminal):
    terminal.open(tpu_run(), "--pane", "ops")
    terminal.press("z", "▸ jit_step(7)")
    terminal.press("*", "─ fusion.1 ─", "50.0 TFLOP/s of 100 TFLOP/s", "VMEM read")
    terminal.press("h h", "▸ convolution fusion")
    screen = terminal.press("< <", "HBM▾")
    assert screen.index("loop fusion") < screen.index("convolution fusion")
    terminal.press("i", "IDLE")
    terminal.press("p sou Enter", "By source", "model.py:12")


def test_the_heap_cursor_lists_what_is_live(terminal):
    terminal.open(tpu_run(), "--pane", "memory", ready="Peak, at 2: 16.0 KiB in 3 buffers")
    terminal.press("h", "At 1: 8.00 KiB in 2 buffers", without=["pair"])
    terminal.press("/ pair Enter", "Peak, at 2", "─ pair{1,0} ─")
    terminal.press("Escape", without=["match"])
    terminal.press("> > > >", "Padding▾", "─ fusion.1 ─")
    terminal.press(">", "Life▾", "─ weights ─")
    terminal.press("m Down Enter", "space 1", "No temporaries")


def test_programs_are_offered_by_peak(terminal):
    terminal.open("--demo", "--pane", "memory", ready="jit_train_step(2)")
    terminal.press("w w p Down Enter", " jit_train_step(0)  peak")


def test_a_table_is_saved_as_the_report_prints_it_and_never_over_a_file(terminal, xpview):
    terminal.open(tpu_run(), "--pane", "stats")
    terminal.press("W Enter", "Saved 8 rows")
    saved = (xpview.directory / "xpview-stats.csv").read_text()
    assert saved == xpview.run("report", "stats", "--format", "csv")
    terminal.press("W Enter", "that file exists")


def test_on_a_cpu_the_thread_with_most_ops_shows_the_derived_tracks(terminal):
    host = Plane("/host:CPU")
    ops = [
        host.event(op, i * MS, MS, hlo_op=op, hlo_module="step", program_id=7)
        for i, op in enumerate("abc")
    ]
    calls = [host.event("call", i * MS, MS) for i in range(1, 5)]
    host.line("python", ops[:1] + calls).line("worker", ops[1:])
    screen = terminal.open(space(host), ready="XLA Modules")
    assert screen.index("python") < screen.index("XLA Modules") < screen.index("worker")


def test_the_command_that_a_view_gives_reopens_it(terminal):
    terminal.open(tpu_run(), size="200x24")
    ruler = terminal.press("w w w d", "µs/col").splitlines()[2][:60]
    command = re.search(r"xpview (--pane .*xplane\.pb)", terminal.press("Y", "--zoom"))[1]
    terminal.close()
    terminal.shell(f"{terminal.program} {command}", "200x24")
    assert terminal.expect("? help").splitlines()[2][:60].replace("▼", " ") == ruler.replace(
        "▼", " "
    )


def test_a_row_that_is_recalled_looks_as_it_was_drawn(terminal):
    host = Plane("/host:CPU")
    for thread in "one", "two", "three":
        host.line(thread, [host.event(f"训练{i}é\u0301x", i * 1000, 900) for i in range(4)])

    def last_row():
        return next(row for row in terminal.screen("-e").splitlines() if "three" in row)

    terminal.open(space(host))
    drawn = last_row()
    assert "训练3" in drawn
    terminal.press("l", "1.00 ns")
    assert last_row() == drawn
    terminal.press("w w")
    assert eventually(lambda: last_row() != drawn)


def test_a_recalled_row_does_not_take_the_style_of_its_name(terminal):
    def folded_device():
        return next(row for row in terminal.screen("-e").splitlines() if "TPU:1" in row)

    terminal.open(tpu_run())
    terminal.press("w", "? help")
    drawn = folded_device()
    terminal.press("? Escape C-l", "? help")
    assert folded_device() == drawn


def test_a_pinned_track_that_a_reload_takes_away_is_not_searched(terminal, xpview):
    terminal.open(gpu_run())
    terminal.press("Down p", "•")
    xpview.write(tpu_run())
    terminal.press("r", "TPU:0")
    terminal.press("/ fusion Enter", "match 1/")


def test_the_thread_with_most_ops_leads_whatever_their_period(terminal):
    host = Plane("/host:CPU")
    op = {"hlo_op": "dot", "hlo_module": "m"}
    host.line("few", [host.event("dot", i * MS, 1000, **op) for i in range(5)])
    host.line("many", [host.event("x", i * MS, 1000, **op if i % 3 else {}) for i in range(9000)])
    assert "▾ many" in terminal.open(space(host))
