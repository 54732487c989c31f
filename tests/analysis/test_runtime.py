"""What the host's runtime does: tf.data, functions, allocators, counters and diagnostics."""

import pytest
from conftest import CAPTURES
from profiles import MS, US, Plane, allocating_run, gpu_run, message, space, tpu_run


def pipeline(xpview, name):
    return xpview.report("tf-data", CAPTURES / f"tf-{name}.xplane.pb.gz")


def test_a_slow_map_is_found_behind_a_prefetch(xpview):
    head, *iterators = pipeline(xpview, "slow-map")
    assert [(row["depth"], row["name"]) for row in iterators] == list(
        enumerate(["Root", "Prefetch", "BatchV2", "Map", "Range"], 1)
    )
    assert (head["calls"], head["bottleneck"]) == (6, "Map")
    assert "num_parallel_calls" in head["advice"] and "prefetch" not in head["advice"]
    verdict = xpview.report("input", CAPTURES / "tf-slow-map.xplane.pb.gz")[0]
    assert (verdict["verdict"], verdict["inferred"]) == ("highly input-bound", False)


def test_a_missing_prefetch_is_named_and_one_that_keeps_up_is_not_blamed(xpview):
    assert "prefetch(" in pipeline(xpview, "no-prefetch")[0]["advice"]
    assert pipeline(xpview, "prefetched")[0]["advice"] is None
    waits = [
        xpview.report("input", CAPTURES / f"tf-{name}.xplane.pb.gz")[0]
        for name in ("no-prefetch", "prefetched")
    ]
    assert 8 * MS < waits[0]["step_ps"] < 12 * MS
    assert waits[1]["verdict"] == "not input-bound"


def test_input_ops_are_classed(xpview):
    host = Plane("/host:CPU")
    names = [
        "Iterator::Root::TFRecord",
        "Iterator::Root::Prefetch::TextLine",
        "Iterator::Root::Map",
    ]
    events = [host.event(name, 10 * i, i + 1) for i, name in enumerate(names)]
    events += [host.event("InfeedEnqueueTuple:InfeedEnqueueTuple", 40, 4)]
    events += [host.event("my_stage", 50, 10, _ipl_stage_cat="Read", _ipl_stage_id=1)]
    rows = xpview.report("input", space(host.line("tf_data", events)))
    assert [(r["name"], r["self_ps"], r["share"]) for r in rows if r["section"] == "host"] == [
        ("enqueue", 4, 0.2),
        ("file reads on demand", 11, 0.55),
        ("file reads in advance", 2, 0.1),
        ("preprocessing", 3, 0.15),
    ]


def test_a_retracing_function_is_found(xpview):
    keys = "name traced_calls cached_calls tracing_count compiler compile_steps"
    path = CAPTURES / "tf-retracing.xplane.pb.gz"
    assert xpview.columns("tf-functions", path, keys) == [
        ("scaled", 5, 1, 6, "other", "1, 2, 3, 4, 5"),
        ("light_step", 0, 6, 1, "other", None),
    ]


def test_a_functions_self_time_leaves_out_the_functions_inside(xpview):
    host = Plane("/host:CPU")
    calls = [("f", 0, 10, "traced-xla"), ("g", 2, 4, "eager"), ("f", 20, 2, "notTraced-nonXla")]
    events = [host.event(name, at, time, tf_function_call=mode) for name, at, time, mode in calls]
    rows = xpview.columns(
        "tf-functions", space(host.line("python", events)), "name self_ps compiler expensive_share"
    )
    assert rows == [("f", 8, "mixed", 0.75), ("g", 4, None, 1)]


def test_a_compile_before_a_call_is_that_functions(xpview):
    host = Plane("/host:CPU")
    events = [host.event("backend_compile", 0, 9 * MS), host.event("PjitFunction(f)", 9 * MS, US)]
    data = space(host.line("python", events))
    assert xpview.columns("tf-functions", data, "name compiles compile_ps") == [("f", 1, 9 * MS)]


def test_an_allocators_peak_is_of_all_threads_and_of_the_scope(xpview):
    keys = "peak_bytes capacity_bytes fragmentation_share peak_at_ps lifetime_peak_bytes"
    assert xpview.columns("allocators", allocating_run(), keys) == [
        (1700, 4000, 0.03, 3 * MS, 3000)
    ]
    assert xpview.columns("allocators", allocating_run(), "peak_bytes", "--from", "4.5ms") == [
        (1500,)
    ]
    assert xpview.report("allocators", tpu_run()) == []
    assert "no allocator events" in xpview.errors


def test_the_allocations_add_up_to_the_memory_in_use(xpview):
    assert xpview.columns("allocations", allocating_run(), "name count bytes type") == [
        ("(from before the capture)", 1, 600, None),
        ("(older blocks, never seen)", None, 400, None),
        ("dense", 2, 400, "half"),
        ("logits", 1, 300, "half"),
    ]
    for position, used in enumerate([1200, 1400, 1700, 1500, 900, 950]):
        rows = xpview.report("allocations", allocating_run(), "--at", str(position))
        assert sum(row["bytes"] for row in rows) == used


def test_one_spike_among_many_snapshots_is_the_peak(xpview):
    host = Plane("/host:CPU")
    events = [
        host.event("MemoryAllocation", i, 0, index_on_host=0, bytes_allocated=9 if i == 1234 else 1)
        for i in range(5000)
    ]
    keys = "allocator peak_bytes peak_at_ps capacity_bytes snapshots"
    assert xpview.columns("allocators", space(host.line("t", events)), keys) == [
        ("0", 9, 1234, None, 5000)
    ]


def test_a_counter_has_its_percentiles(xpview):
    keys = "name samples min p50 p95 max"
    assert xpview.columns("counters", tpu_run(cores=1), keys) == [("MXU % util", 20, 0, 40, 90, 90)]
    assert xpview.columns("counters", tpu_run(cores=1), "samples mean", "--until", "3ms") == [
        (3, 5)
    ]


def test_tfstreamz_metrics_of_every_form(xpview):
    plane = Plane("/host:tfstreamz")
    points = [message(f1=percent, f2=value) for percent, value in ((50.0, 4.0), (99.0, 8.0))]
    stated = message(f1=1, f4=1.0, f5=9.0, f6=5.0, f9=70, f11=points)
    buckets = message(f1=0.0, f2=20.0, f3=4.0, f4=40.0, f6=[10.0, 20.0], f7=[1.0, 3.0])
    metrics = {"latency": stated, "sizes{op=a}": buckets, "mode": "fast"}
    events = [plane.event("TFStreamz Snapshot", i * MS, 0, calls=3 * i, **metrics) for i in (1, 2)]
    rows = xpview.columns(
        "counters", space(plane.line("", events)), "name samples mean p50 p99 text"
    )
    assert rows == [
        ("calls", 2, 3, 3, 6, None),
        ("latency", 70, 5, 4, 8, None),
        ("sizes{op=a}", 4, 10, pytest.approx(10 + 10 / 3), pytest.approx(10 + 29.6 / 3), None),
        ("mode", None, None, None, None, "fast"),
    ]


@pytest.mark.parametrize(
    ("data", "code", "advice"),
    [
        (space(Plane("/device:GPU:0"), Plane("/host:CPU")), "no-device-events", "libcupti"),
        (gpu_run() + space(warnings="12 events were dropped"), "dropped-events", "fewer steps"),
        (gpu_run().replace(b"Hlo Proto", b"Not Proto"), "no-hlo", "--xla_dump_to"),
        (allocating_run(), "no-step-markers", "StepTraceAnnotation"),
    ],
    ids=["device", "dropped", "hlo", "markers"],
)
def test_missing_data_comes_with_advice(xpview, data, code, advice):
    assert advice in dict(xpview.columns("diagnostics", data, "code advice"))[code]
    assert code not in dict(xpview.columns("diagnostics", gpu_run(), "code advice"))


def test_the_slowest_stage_is_named_though_the_calls_are_not_linked(xpview):
    host = Plane("/host:CPU")
    steps = []
    for i in range(4):
        at = i * 10 * MS
        steps += [host.event("train", at, 10 * MS, _r=1, step_num=i)]
        steps += [host.event("IteratorGetNext:IteratorGetNext", at, 8 * MS)]
        steps += [host.event("dense/MatMul:MatMul", at + 8 * MS, 2 * MS)]
    host.line("main", steps)
    host.line("prefetch", [host.event("Iterator::Model::Prefetch", 0, 39 * MS)])
    host.line("map", [host.event("Iterator::Model::Prefetch::MapAndBatch", 0, 30 * MS)])
    message = xpview.report("findings", space(host))[0]["message"]
    assert "slowest stage is MapAndBatch" in message and "parallel already" in message
