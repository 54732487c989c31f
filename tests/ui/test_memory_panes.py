"""A failed allocation on screen, from the first screen to the blocks and the holes."""

from memory_files import FORWARD, GIB, MIB, TPU_LISTING, dumped, training


def failed():
    gpu = training(steps=2)
    for address in [start for start in gpu.segments if start not in gpu.blocks]:
        gpu.release(address)
    gpu.allocate(20 * GIB, FORWARD)
    gpu.fail(4 * GIB, 600 * MIB)
    return dumped(gpu)


def test_the_first_screen_answers(terminal):
    terminal.open(failed(), pane="overview")
    terminal.expect("Out of memory on GPU 0", "Peak memory", without=["…"])
    terminal.matches_snapshot("out-of-memory")


def test_the_plot_opens_at_the_failure_and_rolls_up(terminal):
    terminal.open(failed(), pane="allocations", env="NO_COLOR=1")
    terminal.expect("Failed to get 4.00 GiB", "m optimizer", "train.py:64 update")
    terminal.matches_snapshot("allocations-by-role")
    terminal.press("u", "by inferred role", "▸ optimizer")
    terminal.press("u", "by stack", "train.py:90 <module>", "1 model.py:41 forward")
    terminal.press("m", "Segment", "Unused")
    terminal.press(",", "At 81")
    terminal.press("f", "Failed to get")


def test_a_logs_buffers_roll_up(terminal):
    terminal.open(TPU_LISTING.encode(), pane="memory")
    terminal.expect("No curve", "fusion.12")
    terminal.press("u", "by inferred role", "▸ temporary", "▸ unknown")
