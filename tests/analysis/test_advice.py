"""Each finding names its cause, with the cure that fits it and its framework."""

import pytest
from profiles import MS, US, Module, Plane, message, programs, space
from test_findings import WORK, steps_of
from traces import Launcher, span, trace

PAGEABLE, PINNED = (f"Memcpy HtoD ({memory} -> Device)" for memory in ("Pageable", "Pinned"))


def first_finding(xpview, data):
    row = xpview.report("findings", data)[0]
    return row["kind"], row["recoverable_ps"], row["message"]


def torch_steps(each, count=4):
    """Steps of 10 ms; each() gets the launcher and the step's start."""
    rank = Launcher()
    for number in range(count):
        rank.mark(f"ProfilerStep#{number}", number * 10_000, 10_000)
        each(rank, number * 10_000)
    return rank.trace()


def small_ops(rank, at, count=100):
    for start in range(at, at + 100 * count, 100):
        rank.mark("aten::add", start + 1, 80, "cpu_op")
        rank.run(start + 70, start + 90, 10, "add_kernel")


def test_many_short_gaps_are_dispatch(xpview):
    kind, time_ps, text = first_finding(xpview, torch_steps(small_ops))
    assert (kind, time_ps) == ("dispatch", pytest.approx(9 * MS, rel=0.01))
    assert "100 gaps" in text and "torch.compile" in text


def test_a_summary_keeps_the_short_gaps(xpview):
    name = xpview.write(torch_steps(small_ops), "rank.json")
    xpview.run("export", "summary", "-o", "rank.summary", name)
    keys = "kind recoverable_ps message"
    assert xpview.columns("findings", "rank.summary", keys) == xpview.columns(
        "findings", name, keys
    )


def test_with_no_steps_the_whole_capture_is_judged(xpview):
    rank = Launcher()
    rank.run(0, 10, 1000, "first")
    rank.mark("tokenize", 1010, 7990)
    rank.run(9000, 9010, 1000, "second")
    data = rank.trace()
    assert xpview.report("steps", data) == []
    kind, time_ps, text = first_finding(xpview, data)
    assert (kind, time_ps) == ("host", 7990 * US)
    assert "79.9% of the ops' span" in text and "in tokenize:" in text


def test_a_call_that_fills_its_thread_is_a_cause_unless_the_work_is_inside_it(xpview):
    rank = Launcher()
    rank.mark("main", 0, 100_000)
    rank.run(1, 10, 10, "first")
    rank.mark("prepare", 20, 98_000)
    rank.mark("parse", 30, 10)
    rank.run(98_100, 98_200, 1000, "second")
    names = [name for (name,) in xpview.columns("gaps", rank.trace(), "name")]
    assert "prepare" in names and "main" not in names


@pytest.mark.parametrize(
    ("outer", "kind"),
    [
        ("$_serialisation.py:9 tree_serialise_leaves", "checkpoint"),
        ("$checkpoint_manager.py:9 save", "checkpoint"),
        ("$ad_checkpoint.py:9 checkpoint", "host"),
    ],
)
def test_a_checkpoint_is_known_by_the_call_around_its_work(xpview, outer, kind):
    calls = [(outer, 0, 4), ("$writer.py:3 flush", 1, 3)]
    found, time_ps, _ = first_finding(xpview, steps_of(*[(calls, WORK)] * 4))
    assert (found, time_ps) == (kind, pytest.approx(4 * MS, rel=0.001))


@pytest.mark.parametrize("copy", [PAGEABLE, PINNED])
def test_an_operators_copy_is_a_transfer_and_pinning_is_for_pageable_ones(xpview, copy):
    def each(rank, at):
        rank.mark("aten::copy_", at + 1, 20, "cpu_op")
        rank.run(at + 2, at + 10, 4000, copy, category="gpu_memcpy")
        rank.run(at + 10, at + 4010, 100, "convert")
        rank.run(at + 30, at + 4110, 5890)

    data = torch_steps(each)
    assert xpview.columns("findings", data, "kind recoverable_ps") == [("input", 4 * MS)]
    assert ("pin_memory=True" in first_finding(xpview, data)[2]) == (copy == PAGEABLE)
    times = dict(xpview.columns("ops", data, "name mean_ps"))
    assert (times["aten::copy_ to device"], times["aten::copy_"]) == (4 * MS, 100 * US)


@pytest.mark.parametrize(
    ("kernel", "kinds"),
    [
        ("ampere_sgemm_128x64_nn", ["precision"]),
        ("cutlass_80_tensorop_s1688gemm_128x128", []),
        ("volta_fp16_sgemm_fp16_128x64_nn", []),
    ],
)
def test_only_fp32_kernels_beside_idle_tensor_cores_are_about_precision(xpview, kernel, kinds):
    rows = xpview.report(
        "findings", torch_steps(lambda rank, at: rank.run(at + 1, at + 10, 9990, kernel))
    )
    assert [row["kind"] for row in rows] == kinds
    for row in rows:
        assert row["recoverable_ps"] == pytest.approx(9.99 * MS * (1 - 66.9 / 989.4), rel=0.001)
        assert kernel in row["message"] and "tf32" in row["message"]


@pytest.mark.parametrize(
    ("memory", "kind", "part"), [(5, "offload", "transfer"), (1, "transfer", "compute")]
)
def test_only_a_copy_from_the_hosts_memory_is_offloading(xpview, memory, kind, part):
    stats = {"hlo_category": "copy-done", "flops": 0, "bytes_accessed": 4096}
    stats["shape_with_layout"] = f"f32[8,128]{{1,0:S({memory})}}"
    data = steps_of(*[([], [("copy-done", 0, 10, stats)])] * 3)
    assert first_finding(xpview, data)[:2] == (kind, 10 * MS)
    assert xpview.report("steps", data)[1][f"{part}_ps"] == 10 * MS
    assert xpview.report("steps", data)[1]["to_device_bytes"] == (None if kind == "offload" else 0)
    assert (xpview.report("ops", data)[0]["bound_by"] == "Host link") == (kind == "offload")


@pytest.mark.parametrize(
    ("donates", "returns", "kind"),
    [(False, True, "donation"), (True, True, "layout"), (False, False, "layout")],
)
def test_donation_is_advised_for_an_argument_that_is_updated_and_returned(
    xpview, donates, returns, kind
):
    module = Module("jit_f")
    cache = module.add("cache", "parameter", "f32[8,128]", scope="kv_cache")
    update = module.add(
        "update",
        "dynamic-update-slice",
        "f32[8,128]",
        module.add("copy.1", "copy", "f32[8,128]", cache),
    )
    if not returns:
        module.add("sum", "reduce", "f32[8]", update)
    plane = Plane("/host:metadata")
    aliases = message(f1=message(f8=message(f1=[message(f1=[0], f2=0)])))
    plane.declare("jit_f(7)", **{"Hlo Proto": module.encode() + aliases})
    steps = steps_of(*[([], [("copy.1", 0, 10, {"hlo_category": "data formatting"})])] * 3)
    found, time_ps, text = first_finding(
        xpview, steps + space(plane if donates else programs(module))
    )
    assert (found, time_ps) == (kind, 10 * MS)
    assert ("kv_cache" in text and "donate_argnums" in text) == (kind == "donation")


def test_dma_on_mtia_is_a_copy_and_a_signal_is_no_work(xpview):
    def work(name, start, duration, **args):
        link = {"correlation": start} | args
        return [
            span("enqueueCommand", 1 + start // 1000, 1, cat="mtia_runtime", args=link),
            span(name, start, duration, cat="mtia_ccp_events", pid=0, tid=101, args=link),
        ]

    data = trace(
        span("ProfilerStep#1", 0, 10_000, cat="user_annotation"),
        *work("dma_request", 100, 3000, direction="HOST_TO_DEVICE", size=4096),
        *work("event_record", 3100, 900),
        *work("pe_exe", 4000, 6000),
    )
    keys = "compute_ps transfer_ps to_device_bytes"
    assert xpview.columns("steps", data, keys) == [(6 * MS, 3 * MS, 4096)]


def test_a_compile_after_a_graph_break_is_of_the_region_that_follows_it(xpview):
    rank = Launcher()
    for number, compiling in enumerate([0, 8000, 0]):
        at = number * 10_000
        rank.mark(f"ProfilerStep#{number}", at, 10_000)
        rank.mark("Torch-Compiled Region: 0/0", at + 1, 1000 + compiling, "cpu_op")
        if compiling:
            rank.mark("dynamo", at + 100, compiling, "cpu_op")
        rank.mark("Torch-Compiled Region: 1/1", at + 200 + compiling, 500, "cpu_op")
    data = rank.trace()
    compiles = dict(xpview.columns("tf-functions", data, "name compile_ps"))
    assert compiles == {"Torch-Compiled Region: 0/0": 0, "Torch-Compiled Region: 1/1": 8 * MS}
    assert xpview.report("steps", data)[1]["compile_ps"] == 8 * MS


def test_pytorchs_eager_share_is_unknown(xpview):
    rows = xpview.report("framework-ops", torch_steps(small_ops, 2))
    assert {row["eager_share"] for row in rows} == {None}
