"""The overview, steps and allocations on screen, and the keys between them."""

import pytest
from conftest import CAPTURES
from profiles import MS, allocating_run, pod_host, tpu_run

pytestmark = pytest.mark.threads


@pytest.mark.parametrize("pane", ["steps", "input", "collectives"])
def test_snapshot(terminal, pane):
    terminal.open(pod_host(1, MS), pane=pane)
    terminal.matches_snapshot(pane)


def test_the_overview_is_first_fits_and_leads_on(terminal):
    terminal.open("--demo", pane=None, ready="Peak memory")
    terminal.expect(
        "Devices", "Goes to", "By class", "Top ops", "Findings", "input-bound", without=["…\n"]
    )
    terminal.press("/ bound Enter Escape Enter", "Input wait of", "next_batch")
    terminal.press("j Enter", "2 Timeline", "─ next_batch ─")
    terminal.press("BSpace BSpace / planned Enter Escape Enter", "Plan of jit_train_step")


def test_a_step_leads_to_its_events(terminal):
    terminal.open("--demo", pane="steps")
    terminal.press("*", "─ train 8 on CPU", "compile 8")
    terminal.press("h", "─ train 7 on CPU")
    terminal.press("Enter", "/col", "train 7", without=["train 5"])


def test_the_step_keys_move_the_scope(terminal):
    terminal.open(tpu_run(), ready="{ }")
    terminal.press("}", "| step 5")
    terminal.press("}", "| step 6", "train 6")
    terminal.press("}", "This is the last step")
    terminal.press("3 {", "| step 5", "16.0 ms")
    terminal.press("BSpace", "2 Timeline", without=["| step"])


def test_the_memory_pane_says_which_view_it_shows(terminal):
    terminal.open(tpu_run() + allocating_run(), pane="memory", ready="Plan of jit_step(7)")
    terminal.press("t", "At run time: allocator GPU_0_bfc", "Peak, at 3.0")
    terminal.matches_snapshot("allocations")
    terminal.press("l l", "900 B in use", without=["(from before the capture)"])
    terminal.press("2 4", "900 B in use")
    terminal.press("* w w", "Peak, at 3.0", "logits")
    terminal.press("t", "Plan of jit_step(7)")
    terminal.press(": allocators Enter", "Capacity")
    terminal.press("Enter", "At run time")


def test_a_pipeline_leads_to_its_slowest_call(terminal):
    terminal.open(CAPTURES / "tf-slow-map.xplane.pb.gz", pane="tf-data", ready="it in Map")
    terminal.press("j j j j Enter", "─ Iterator::Map ─")


def test_a_counter_is_plotted(terminal):
    terminal.open(tpu_run(cores=1), pane="counters")
    terminal.matches_snapshot("counters")
