"""Layers: the block of ops that repeats within a step."""

import pytest
from conftest import CAPTURES
from traces import span, trace

US = 10**6
GEMM, ATTENTION, NORM = "nvjet_tst_128x256", "flash_fwd_kernel", "rms_norm_kernel"
ACTIVATION, COPY = "act_and_mul_kernel", "direct_copy_kernel"
EMBED, SAMPLE = ("embedding_kernel", 30), ("softmax_kernel", 20)
LAYER = [(NORM, 5), (GEMM, 40), (ATTENTION, 30), (GEMM, 10)]
LAYER += [(NORM, 5), (GEMM, 60), (ACTIVATION, 10), (GEMM, 40)]
TIMES = [length * US for _, length in LAYER]


def replays(*steps, markers=None):
    """Each step is one launch of a graph, whose kernels are (name, microseconds)."""
    events, at = [], 1000
    for number, kernels in enumerate(steps):
        start, link = at, {"correlation": number + 1}
        events.append(span("cudaGraphLaunch", at + 1, 2, cat="cuda_runtime", args=link))
        at += 5
        for name, length in kernels:
            events.append(span(name, at, length, cat="kernel", pid=0, tid=7, args=link))
            at += length
        marker = markers[number] if markers else f"ProfilerStep#{number}"
        events.append(span(marker, start, at - start, cat="user_annotation"))
    return trace(*events)


def model(layers):
    return replays(*[[EMBED, *layers, SAMPLE]] * 3)


def changed(old, new):
    return [new if kernel == old else kernel for kernel in LAYER]


def headline(xpview, data):
    return xpview.run("report", "layers", xpview.write(data)).splitlines()[0]


def test_a_layer_is_listed_in_order_with_each_position_apart(xpview):
    rows = xpview.report("layers", model(LAYER * 6))
    assert [(row["name"], row["mean_ps"] / US) for row in rows] == LAYER
    assert [(row["block"], row["repeats"], row["position"]) for row in rows] == [
        (0, 6, position) for position in range(8)
    ]
    assert rows[1]["total_ps"] == 3 * 6 * 40 * US
    assert sum(row["time_share"] for row in rows) == pytest.approx(1200 / 1250)


@pytest.mark.parametrize(
    "layers",
    [
        [("layer_norm_kernel", 5), *LAYER[1:], *LAYER * 5, (NORM, 5)],
        [*LAYER * 3, *LAYER[:4], (COPY, 50), *LAYER[4:], *LAYER * 2],
        (LAYER + changed((ATTENTION, 30), ("paged_attention_kernel", 30))) * 3,
    ],
    ids=["first-norm", "stray", "alternating"],
)
def test_layers_may_differ_a_little(xpview, layers):
    rows = xpview.columns("layers", model(layers), "repeats mean_ps")
    assert rows == [(6, time) for time in TIMES]


def test_an_op_that_some_layers_lack_counts_for_all(xpview):
    longer = [*LAYER[:3], (COPY, 8), *LAYER[3:]]
    rows = xpview.columns("layers", model((LAYER + longer) * 3), "name repeats runs mean_ps")
    assert (len(rows), rows[3]) == (9, (COPY, 6, 0.5, 4 * US))


def test_two_layers_are_enough(xpview):
    assert xpview.columns("layers", model(LAYER * 2), "repeats") == [(2,)] * 8


def test_a_microbatch_is_no_layer(xpview):
    data = model([*LAYER * 5, SAMPLE, EMBED] * 8)
    assert xpview.columns("layers", data, "repeats mean_ps") == [(40, time) for time in TIMES]
    assert headline(xpview, data).startswith("8 x 5 layers of 200")


def test_a_loop_over_experts_is_part_of_its_layer(xpview):
    layer = LAYER[:5] + LAYER[5:] * 8
    assert xpview.columns("layers", model(layer * 4), "repeats") == [(4,)] * len(layer)


def test_copies_that_repeat_are_no_layers(xpview):
    assert xpview.report("layers", model([(COPY, 50), (ACTIVATION, 50)] * 9)) == []
    assert "no block" in xpview.errors


def test_a_slow_layer_and_what_lies_outside_are_named(xpview):
    data = model(LAYER * 4 + changed((ATTENTION, 30), (ATTENTION, 130)) + LAYER * 3)
    said = headline(xpview, data)
    assert f"layer 4 (by 50.0%, most in {ATTENTION})" in said
    assert "Outside: 2.9%, led by embedding_kernel" in said
    assert xpview.columns("layers", data, "slowest_layer slowest_ps")[2] == ("layer 4", 130 * US)


def test_two_kinds_of_layer_that_take_turns_are_not_slow(xpview):
    data = model((LAYER + changed((ATTENTION, 30), (ATTENTION, 130))) * 4)
    assert "peers" not in headline(xpview, data)


def test_prefill_and_decode_are_apart(xpview):
    prefill = [(name, 10 * length) for name, length in LAYER]
    markers = ["step[EXTEND bs=2 toks=90]", "step[DECODE bs=2]"] * 3
    data = replays(*[prefill * 4, LAYER * 4] * 3, markers=markers)
    times = [time for (time,) in xpview.columns("layers", data, "mean_ps")]
    assert times == [10 * time for time in TIMES] + TIMES


def test_forward_and_backward_are_apart(xpview):
    rows = xpview.columns("layers", xpview.make_run("run", layers=5), "pass repeats")
    assert set(rows) == {("forward", 5), ("backward", 5)}


def test_summaries_give_the_same_rows(xpview):
    run = xpview.make_run("run", hosts=2, layers=4)
    (xpview.directory / "summaries").mkdir()
    xpview.run("export", "summary", "-o", "summaries/", run)
    assert xpview.report("layers", "summaries") == xpview.report("layers", run) != []


def test_old_summaries_say_that_they_lack_layers(xpview):
    assert xpview.report("layers", CAPTURES / "version-1") == []
    assert "layers are unknown for 2" in xpview.errors


@pytest.mark.threads
def test_the_pane_and_the_track(terminal):
    terminal.open(model(LAYER * 4), pane="layers", ready="4 layers of 200")
    terminal.expect("This op", "200 µs to 200 µs")
    terminal.press("2", "Layers")
    terminal.press("/ layer Space 2 Enter", "─ layer 2 ─")


def test_a_vision_tower_and_its_text_model_are_two_blocks(xpview):
    larger = [(name.replace("128x256", "256x256"), 4 * length) for name, length in LAYER]
    rows = xpview.report("layers", model([*LAYER * 24, (COPY, 9), *larger * 12]))
    assert [(row["repeats"], row["name"], row["mean_ps"] / US) for row in rows] == [
        *((12, *kernel) for kernel in larger),
        *((24, *kernel) for kernel in LAYER),
    ]
