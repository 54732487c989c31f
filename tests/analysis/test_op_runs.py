"""The table, an op's card and the derived tracks agree on what one run of an op is."""

import pytest
from profiles import US, Plane, space

FILL, MAIN = ("fill", 1), ("main", 40)


def stream(kernels, first_op=()):
    """One op runs three times as these kernels, each 1 us longer than the time before."""
    gpu, events = Plane("/device:GPU:0"), []
    program = {"hlo_module": "jit_f", "program_id": 1}
    for run in range(3):
        at = 100 * run
        for op, names in ("before", first_op), ("attention", kernels):
            for name, length in names:
                stats = {"hlo_op": op, "correlation_id": len(events) + 1, **program}
                events.append(gpu.event(name, at * US, (length + run) * US, **stats))
                at += length + run
    return space(gpu.line("Stream #1(Compute)", events))


@pytest.mark.parametrize("first_op", [(), [("other", 5)]], ids=["adjacent", "apart"])
@pytest.mark.parametrize("kernels", [[FILL, FILL, MAIN], [FILL, MAIN, FILL], [MAIN, FILL, FILL]])
def test_a_repeated_kernel_starts_no_run(xpview, kernels, first_op):
    data = stream(kernels, first_op)
    assert xpview.columns("ops", data, "name occurrences")[0] == ("attention", 3)
    events = xpview.report("events", data)
    modules = [47, 51, 55] if first_op else [42, 45, 48]
    for track, lengths in ("XLA Ops", [42, 45, 48]), ("XLA Modules", modules):
        spans = [e for e in events if e["track"].startswith(track) and e["name"] != "before"]
        assert [span["duration_ps"] / US for span in spans] == lengths


def test_the_card_spreads_whole_runs(terminal):
    terminal.open(stream([FILL, FILL, MAIN]), "--pane", "ops")
    terminal.press("*", "median 45.0 µs")
