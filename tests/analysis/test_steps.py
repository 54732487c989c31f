"""Steps, their parts, and the input verdict."""

import pytest
from conftest import CAPTURES
from profiles import MS, US, Plane, gpu_run, pod_host, space, tpu_run

KINDS = ("compute", "collective", "transfer", "input", "compile", "launch", "host", "other")
PARTS = [f"{kind}_ps" for kind in KINDS]


def core_running(*runs):
    """Runs are (program, start in ms, ops); an op takes 1 ms."""
    core, modules, ops = Plane("/device:TPU:0"), [], []
    core.declare("op", program_id=1, symbol_id=1)
    for program, start, count in runs:
        modules.append(core.event(program, start * MS, count * MS))
        ops += [core.event("op", (start + i) * MS, MS) for i in range(count)]
    return core.line("XLA Modules", modules).line("XLA Ops", ops)


def waiting_in(name, *more):
    """Three steps of 10 ms, of which the first 4 are spent in this event."""
    main, events = Plane("/host:CPU"), []
    for step in range(3):
        events.append(main.event(name, step * 10 * MS, 4 * MS - US))
        events.append(main.event("PjitFunction(f)", (step * 10 + 4) * MS - US, US))
    main.line("python", [*(main.event(*event) for event in more), *events])
    return space(core_running(*(("f(1)", 4 + 10 * i, 6) for i in range(3))), main)


def test_a_tpu_steps_parts_add_up(xpview):
    rows = xpview.report("steps", tpu_run())
    assert [(r["step"], r["device"]) for r in rows] == [
        (step, f"TPU:{core}") for step in (5, 6) for core in (0, 1)
    ]
    for row in rows:
        assert row["duration_ps"] == row["marker_ps"] == sum(row[p] for p in PARTS) == 10 * MS
        assert [row[p] for p in PARTS] == [8 * MS, 0, 0, MS // 2, 0, 100 * US, 0, 1400 * US]
        assert row["inferred_input_ps"] == MS // 2
        assert not row["inferred"] and not row["partial"]


def test_a_gpu_step_has_its_copies_and_the_devices_marker(xpview):
    first, second = xpview.report("steps", gpu_run())
    assert (first["marker_ps"], first["compute_ps"]) == (300 * US, 300 * US)
    assert (second["start_ps"], second["duration_ps"]) == (MS, 500 * US)
    assert (first["to_device_count"], first["to_device_ps"]) == (1, 100 * US)
    assert first["to_device_bytes"] is None
    assert first["transfer_ps"] == 50 * US
    assert second["to_device_count"] == 0


def test_a_tpus_copies_are_on_the_host(xpview):
    main = Plane("/host:CPU")
    copy = "tpu::System::TransferFromDevice"
    main.line("tasks", [main.event(copy, 3 * MS, MS, size=64, device_ordinal=i) for i in (0, 1)])
    data = space(core_running(("f(1)", 1, 4), ("f(1)", 6, 4)), main)
    assert xpview.columns("steps", data, "to_host_count to_host_ps to_host_bytes") == [
        (1, MS, 64),
        (0, 0, 0),
    ]


def test_steps_of_other_programs_are_other_kinds(xpview):
    runs = [("train(1)", 1, 4), ("train(1)", 6, 4), ("eval(2)", 11, 1), ("train(1)", 13, 4)]
    data = space(core_running(*runs))
    assert xpview.columns("steps", data, "kind inferred duration_ps") == [
        ("train", True, 5 * MS),
        ("train", True, 5 * MS),
        ("eval", True, 2 * MS),
        ("train", True, 5 * MS),
    ]
    assert "inferred" in xpview.errors
    figures = dict(xpview.columns("overview", data, "key amount"))
    assert (figures["step_mean_ps"], figures["other_step_mean_ps"]) == (5 * MS, 2 * MS)


def test_programs_that_take_turns_are_one_step(xpview):
    runs = [
        (name, 6 * i + at, 2) for i in range(3) for name, at in (("grad(1)", 1), ("apply(2)", 4))
    ]
    assert (
        xpview.columns("steps", space(core_running(*runs)), "duration_ps compute_ps")
        == [(6 * MS, 4 * MS)] * 3
    )


def test_a_program_that_runs_once_makes_no_steps(xpview):
    assert xpview.report("steps", space(core_running(("f(1)", 1, 4)))) == []
    assert "StepTraceAnnotation" in xpview.errors


def test_partial_steps_are_marked_and_left_out_of_averages(xpview):
    data = space(core_running(("f(1)", 1, 2), ("f(1)", 4, 5), ("f(1)", 10, 5), ("f(1)", 16, 3)))
    assert xpview.columns("steps", data, "partial") == [(True,), (False,), (False,), (True,)]
    figures = dict(xpview.columns("overview", data, "key amount"))
    assert (figures["steps"], figures["step_mean_ps"]) == (2, 6 * MS)


def test_inferred_steps_of_two_hosts_are_matched_by_time(xpview):
    for host, first in (("early", 0), ("late", 2)):
        core = core_running(*(("f(1)", 1 + 5 * i, 4) for i in range(first, 5)))
        xpview.write(space(core, host=host), f"run/{host}.xplane.pb")
    assert xpview.columns("steps", "run", "step", "--host", "late") == [(2,), (3,), (4,)]
    assert xpview.columns("ops", "run", "occurrences", "--step", "2") == [(8,)]


@pytest.mark.parametrize(
    "name",
    [
        "$train.py:88 next_batch",
        "$train.py:12 get_batch",
        "$utils.py:40 load_next_batch",
        "$pipeline.py:7 __next__",
        "$data.py:31 decode",
        "$input_pipeline.py:9 step",
        "$data_loader.py:200 run",
        "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__",
        "grain/_src/python/dataset.py(12): produce",
        "data_loading",
        "fetch data",
        "input",
        "IteratorGetNext:IteratorGetNext",
    ],
)
def test_idle_time_in_a_loader_is_input(xpview, name):
    verdict, cause = xpview.report("input", waiting_in(name))[:2]
    assert (verdict["verdict"], verdict["step_ps"]) == ("highly input-bound", 4 * MS - US)
    assert (cause["name"], cause["inferred"]) == (name, "GetNext" not in name)


@pytest.mark.parametrize(
    "name",
    [
        "$train.py:97 write_logs",
        "$layers.py:3 batch_norm",
        "$metadata.py:9 save",
        "$ckpt.py:1 load_checkpoint",
        "train_on_batch",
        "fine_grained",
    ],
)
def test_other_host_work_is_not_input_until_an_option_says_so(xpview, name):
    data = waiting_in(name)
    assert set(xpview.columns("steps", data, "input_ps host_ps")) == {(0, 4 * MS - US)}
    for option, part in (("--input-pattern", "input_ps"), ("--compile-pattern", "compile_ps")):
        assert set(xpview.columns("steps", data, part, option, name[-6:])) == {(4 * MS - US,)}


def test_a_bad_hint_is_a_usage_error_and_the_patterns_can_be_listed(xpview):
    xpview.run("report", "steps", "--demo", "--input-pattern", "(", status=2)
    assert "--input-pattern" in xpview.errors
    assert "dataloader" in xpview.run("--patterns")


def test_a_training_loop_in_a_data_file_is_no_loader(xpview):
    data = waiting_in("write_logs", ("$data.py:1 main", 0, 30 * MS))
    assert set(xpview.columns("steps", data, "input_ps")) == {(0,)}


def test_a_loader_on_another_thread_is_not_what_the_device_waits_for(xpview):
    main = Plane("/host:CPU")
    main.line("python", [main.event("PjitFunction(f)", i * 10 * MS, US) for i in range(3)])
    main.line("prefetcher", [main.event("next_batch", i * 10 * MS, 9 * MS) for i in range(3)])
    data = space(core_running(*(("f(1)", 4 + 10 * i, 6) for i in range(3))), main)
    assert set(xpview.columns("steps", data, "input_ps")) == {(0,)}
    assert xpview.report("input", data)[0]["verdict"] == "possibly input-bound"
    values = {row["key"]: row["value"] for row in xpview.report("overview", data)}
    assert (values["input_ps"], values["untraced_ps"]) == ("0", "4.00 ms")


def test_a_gap_before_a_queued_kernel_is_not_the_hosts_doing(xpview):
    gpu, main = Plane("/device:GPU:0"), Plane("/host:CPU")
    events = [main.event("train", 0, 10 * MS, _r=1, step_num=0)]
    events += [main.event("cuLaunchKernel", i * US, US, correlation_id=i + 1) for i in range(3)]
    events += [main.event("next_batch", MS, 9 * MS)]
    gpu.line("Stream #1", [gpu.event("k", 3 * i * MS, MS, correlation_id=i + 1) for i in range(3)])
    (row,) = xpview.report("steps", space(gpu, main.line("python", events)))
    assert (row["input_ps"], row["other_ps"]) == (3 * MS, 4 * MS)


def test_infeed_is_input_that_is_not_inferred(xpview):
    core = Plane("/device:TPU:0")
    core.declare("infeed.1", program_id=1, symbol_id=1, hlo_category="infeed")
    core.declare("add", program_id=1, symbol_id=2)
    core.line("Steps", [core.event("3", 0, 10 * MS)])
    core.line("XLA Ops", [core.event("infeed.1", 0, MS), core.event("add", MS, 9 * MS)])
    assert xpview.columns("input", space(core), "name step_ps verdict inferred") == [
        ("step", MS, "moderately input-bound", False),
        ("infeed", MS, None, False),
    ]


def test_the_demo_shows_its_slow_input_and_its_recompile(xpview):
    rows = xpview.report("steps", "--demo")
    assert max(rows, key=lambda row: row["input_ps"])["step"] == 4
    assert [row["step"] for row in rows if row["compile_ps"]] == [8]
    assert len({row["kind"] for row in rows}) == 2
    assert all(sum(row[p] for p in PARTS) == row["duration_ps"] for row in rows)
    (function,) = xpview.report("tf-functions", "--demo")
    assert (function["name"], function["calls"], function["compile_steps"]) == (
        "train_step",
        11,
        "8",
    )
    assert "JAX_EXPLAIN_CACHE_MISSES" in function["advice"]


def test_a_real_jax_capture_without_markers(xpview):
    rows = xpview.report("steps", CAPTURES / "jax-unmarked.xplane.pb.gz")
    assert [row["kind"] for row in rows] == (["jit_train_step"] * 3 + ["jit_eval_step"]) * 3
    for row in rows:
        assert row["input_ps"] == pytest.approx(10 * MS * ("train" in row["kind"]), rel=0.05)


@pytest.mark.parametrize("data", [tpu_run(), gpu_run(), pod_host(0)], ids=["tpu", "gpu", "pod"])
def test_overview_steps_ops_and_kernels_agree(xpview, data):
    def total(report, key, *scope):
        return sum(row[key] for row in xpview.report(report, data, *scope))

    steps = xpview.report("steps", data)
    figures = dict(reversed(xpview.columns("overview", data, "key amount")))
    assert figures["step_mean_ps"] == total("steps", "duration_ps") / len(steps)
    for part in PARTS:
        share = total("steps", part) / total("steps", "duration_ps")
        assert figures[part.replace("_ps", "_share")] == pytest.approx(share)
    assert figures["op_ps"] == total("ops", "self_ps") == total("framework-ops", "self_ps")
    assert figures["top_op_share"] == xpview.report("ops", data)[0]["time_share"]
    last = ("--step", str(steps[-1]["step"]))
    busy = total("steps", "compute_ps", *last) + total("steps", "collective_ps", *last)
    assert busy == total("ops", "self_ps", *last)
    assert total("kernels", "total_ps", "--filter", "sgemm|add") == total(
        "stats", "total_ps", "--filter", "^(sgemm|add_fusion_2)$"
    )
    assert total("collectives", "exposed_ps") == total("steps", "collective_ps")


def test_the_overviews_utilization_counts_idle_time(xpview):
    figures = dict(xpview.columns("overview", tpu_run(), "key amount"))
    assert figures["step_flops_util"] == pytest.approx((2e11 + 2e6) / 100e12 / 0.01)
    assert figures["duty_share"] == pytest.approx(16 / 18)
    assert (figures["narrow_share"], figures["eager_share"]) == (0, 0)
    assert figures["planned_peak_bytes"] == 16384


def test_runs_queued_on_the_cpu_go_to_their_steps_in_order(xpview):
    host = Plane("/host:CPU")
    markers = [host.event("train", 10 * i, 5, _r=1, step_num=i, _p=i + 1) for i in range(4)]
    ops = [
        host.event("dot", 100 + 200 * i, 190, hlo_op="dot", hlo_module="f", run_id=i + 1)
        for i in range(4)
    ]
    host.line("python", markers).line("worker", [host.event("task", 90, 900, _c=1), *ops])
    assert xpview.columns("steps", space(host), "step start_ps compute_ps partial") == [
        (0, 0, 190, False),
        (1, 290, 190, False),
        (2, 490, 190, False),
        (3, 690, 190, False),
    ]
