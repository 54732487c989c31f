"""A server's steps, steps by a pattern, and steps inferred from launches that repeat."""

import pytest
from conftest import CAPTURES
from profiles import MS
from traces import Launcher

PREFILL, FOUR, EIGHT = "step[EXTEND bs=2 toks=1000]", "step[DECODE bs=4]", "step[DECODE bs=8]"
MIX = [(PREFILL, 50), *[(FOUR, 4)] * 5, (PREFILL, 50), *[(EIGHT, 5)] * 3]
KEYS = "phase batch_size steps median_ps tokens tokens_per_second idle_share"


def serve(steps, at=0, **top):
    """A step is (marker, ms). The device idles for 1 ms; the sampler follows the marker."""
    job = Launcher()
    for marker, length in steps:
        job.mark(marker, at, 1200)
        job.mark("schedule", at + 1, 980)
        name = "flash_fwd" if marker == PREFILL else "paged_attention"
        job.run(at + 990, at + 1000, length * 1000 - 1100, name=name)
        job.run(at + 1300, at + length * 1000 - 100, 100, name="argmax")
        at += length * 1000
    return job.trace(**top)


def rows_of(xpview, data):
    return sorted(xpview.columns("serving", data, KEYS))


ROWS = [
    ("decode", 4, 5, 4 * MS, 4, pytest.approx(1000), 0.25),
    ("decode", 8, 3, 5 * MS, 8, pytest.approx(1600), 0.2),
    ("prefill", 2, 2, 50 * MS, 1000, pytest.approx(20_000), 0.02),
]


def test_each_phase_and_batch_size_has_its_row_in_events_and_in_a_summary(xpview):
    path = xpview.write(serve(MIX), "rank.pt.trace.json")
    assert rows_of(xpview, path) == ROWS
    assert xpview.columns("steps", path, "name kind phase batch_size tokens")[:2] == [
        ("prefill 0", "prefill, batch 2", "prefill", 2, 1000),
        ("decode 1", "decode, batch 4", "decode", 4, 4),
    ]
    xpview.run("export", "summary", "-o", "out/", path)
    assert rows_of(xpview, "out") == ROWS


def test_what_an_annotation_or_an_old_summary_does_not_say_is_unknown(xpview):
    data = serve([("step[MIXED bs=5]", 4)] * 2)
    assert xpview.columns("serving", data, "phase tokens tokens_per_second") == [
        ("mixed", None, None)
    ]
    old = min((CAPTURES / "version-1").rglob("*.summary.pb"))
    assert set(xpview.columns("steps", old, "phase batch_size tokens")) == {(None, None, None)}
    assert xpview.report("serving", old) == [] and "vLLM" in xpview.errors


def test_stage_files_keep_their_own_correlations_and_the_time_between_is_in_no_step(xpview):
    for rank in range(2):
        top = {"distributedInfo": {"rank": rank, "world_size": 2}}
        for stage, steps, at in (("EXTEND", MIX[:1] * 2, 0), ("DECODE", MIX[1:6], 10**6)):
            xpview.write(serve(steps, at, **top), f"run/17.5-TP-{rank}-{stage}.trace.json")
    assert rows_of(xpview, "run") == [ROWS[0], ROWS[2]]


def test_the_overview_and_the_findings_keep_the_phases_apart(xpview):
    data = serve(MIX)
    figures = xpview.columns("overview", data, "item key value")
    assert ("Step", "step_mean_ps", "50.0 ms") in figures
    assert ("decode 4", "tokens_per_second", "5 × 4.00 ms, 1000 tokens/s, 25.0% idle") in figures
    (finding,) = xpview.report("findings", data)
    assert (
        finding["message"].startswith("In decode, batch 4: ") and "schedule" in finding["message"]
    )
    assert finding["step_share"] == pytest.approx(0.25, abs=0.01)


def gate(xpview, before, after, status):
    paths = xpview.write(serve(before), "a.json"), xpview.write(serve(after), "b.json")
    return xpview.run("diff", *paths, "--fail-over", "5", status=status) + xpview.errors


def test_the_gate_judges_speed_and_not_the_mix_of_requests(xpview):
    gate(xpview, MIX, MIX + MIX[:1] * 8, 0)
    slower = [(marker, 6 if marker == FOUR else length) for marker, length in MIX]
    assert "decode, batch 4" in gate(xpview, MIX, slower, 3)
    assert "no phase and batch size in common" in gate(xpview, MIX[1:6], MIX[7:], 1)


def test_a_lone_prefill_is_not_compared_with_a_decode_step(xpview):
    assert xpview.report("diff", serve(MIX[:6]), "--step", "0") == []
    assert "no other whole step" in xpview.errors


def test_a_diff_of_summaries_does_not_share_one_phases_ops_with_another(xpview):
    xpview.run("export", "summary", "-o", "out/", xpview.write(serve(MIX), "rank.pt.trace.json"))
    text = xpview.run("diff", "out", "out", "--fail-over", "5") + xpview.errors
    assert "50.0 ms" in text and "flash_fwd" not in text and "all phases together" in text


LAYER = ["norm", "gemm", "attention", "gemm", "gelu", "gemm"]
MODEL = ["embed", *LAYER * 4, "head", "argmax"]


def loop(passes, marker=None):
    """Each pass is a pause of 1 ms, then its kernels, of 100 us each."""
    job, at = Launcher(), 0
    for kernels in passes:
        if marker:
            job.mark(marker, at, 1000 + 100 * len(kernels))
            job.mark(marker + " inner", at + 10, 500)
        at += 1000
        for name in kernels:
            job.run(at - 5, at, 100, name=name)
            at += 100
    if marker:
        job.mark("ProfilerStep#1", 0, at)
    return job.trace()


def test_a_pattern_marks_the_outermost_events_in_place_of_the_usual_ones(xpview):
    data = loop([MODEL] * 3, "denoise")
    assert len(xpview.report("steps", data)) == 1
    assert xpview.columns("steps", data, "name duration_ps inferred", "--step-pattern", "^den") == [
        (f"denoise {i}", 3.7 * MS, False) for i in range(3)
    ]
    assert xpview.report("steps", data, "--step-pattern", "absent") == []
    assert "absent" in xpview.errors
    xpview.run("report", "steps", xpview.write(data), "--step-pattern", "(", status=2)


def test_a_pattern_follows_a_tpus_launches(xpview):
    run = xpview.make_run("run", devices=1, layers=1, steps=4)
    marked = xpview.columns("steps", run, "compute_ps")
    assert xpview.columns("steps", run, "compute_ps", "--step-pattern", "PjitFunction") == marked


def inferred(xpview, passes):
    rows = xpview.report("steps", loop(passes))
    assert all(row["inferred"] for row in rows)
    return [round(row["compute_ps"] / MS * 10) for row in rows if not row["partial"]]


def test_steps_are_inferred_from_whole_passes(xpview):
    assert inferred(xpview, [MODEL] * 5) == [27] * 5
    assert inferred(xpview, [MODEL[10:], *[MODEL] * 3, MODEL[:8]]) == [27] * 3
    assert inferred(xpview, [["init", "fill"], *[MODEL] * 4]) == [27] * 4


def test_a_kernel_that_comes_now_and_then_makes_no_longer_step(xpview):
    assert inferred(xpview, [MODEL, [*MODEL, "log"]] * 3) == [27, 28] * 3


@pytest.mark.parametrize(
    "kernels", [MODEL, MODEL[3:-4], ["embed", *[*LAYER * 3, "full"] * 6, "head"], ["add"] * 50]
)
def test_one_pass_is_not_a_step_for_each_layer(xpview, kernels):
    assert inferred(xpview, [kernels]) == []


@pytest.mark.parametrize(("ms", "status"), [(8, 3), (4, 0)])
def test_the_gate_judges_a_phase_whose_batch_size_changed(xpview, ms, status):
    before = xpview.write(serve([(PREFILL, 50), *[(EIGHT, 4)] * 9]), "before.json")
    after = xpview.write(serve([(PREFILL, 50), (EIGHT, 4), *[(FOUR, ms)] * 8]), "after.json")
    printed = xpview.run("diff", "--fail-over", "5", before, after, status=status)
    assert printed.startswith("Mean decode step of any batch size: 4.00 ms") == (status == 3)


def test_a_phase_whose_batch_size_changed_hides_no_spikes_of_another(xpview):
    before = xpview.write(serve([(PREFILL, 100), *[(EIGHT, 40)] * 9]), "before.json")
    steps = [("step[EXTEND bs=3 toks=1000]", 101), *[(EIGHT, 40)] * 7, *[(EIGHT, 200)] * 2]
    xpview.run("diff", "--fail-over", "5", before, xpview.write(serve(steps), "b.json"), status=3)
