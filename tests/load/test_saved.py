"""Results that a profiler saved, with no events."""

import json

import pytest
from profiles import MS, US, allocating_run, field, message, tpu_run


def table(rows, **headlines):
    cells = [{"c": [{"v": value} for value in row.values()]} for row in rows]
    return {"cols": [{"id": key} for key in rows[0]], "rows": cells, "p": headlines}


def saved(xpview, name, content):
    return xpview.write(
        content if isinstance(content, bytes) else json.dumps(content).encode(), name
    )


def entry(key, value):
    return message(f1=key, f2=value)


FRAMEWORK_STATS = message(
    f4=message(
        f1=[
            message(f2="Device", f3="MatMul", f4="dense/MatMul", f5=2, f6=30.0, f8=30.0, f14=5.0),
            message(f2="Device", f3="IDLE", f4="IDLE", f6=10.0, f8=10.0),
            message(f2="Host", f3="Cast", f4="cast", f5=1, f6=4.0, f8=4.0, f18=1),
        ]
    )
)
KERNEL_STATS = message(
    f1=message(f1="gemm", f2=64, f5=[32, 1, 1], f6=[4, 2, 1], f7=9000, f10=1, f13=3)
)


def test_an_op_profile_is_the_same_as_json_and_as_protobuf(xpview):
    op = {
        "name": "dot.1",
        "metrics": {"rawTime": 6e9, "rawFlops": 3e9, "occurrences": 2},
        "xla": {"category": "dot"},
    }
    program = {"name": "jit_f(3)", "metrics": {"rawTime": 8e9, "rawFlops": 3e9}, "children": [op]}
    root = {"metrics": {"rawTime": 8e9, "rawFlops": 3e9, "flops": 0.375}, "children": [program]}
    leaf = message(f1="dot.1", f2=message(f11=6e9, f12=3e9, f16=2), f5=message(f4="dot"))
    node = message(f1="jit_f(3)", f2=message(f11=8e9, f12=3e9), f3=leaf)
    wire = message(f4=message(f2=message(f2=0.375, f11=8e9, f12=3e9), f3=node))
    for path in (
        saved(xpview, "any.json", {"byProgram": root}),
        saved(xpview, "h.op_profile.pb", wire),
    ):
        assert xpview.columns("ops", path, "program name occurrences self_ps flops_util") == [
            ("jit_f(3)", "dot.1", 2, 6 * MS, 0.5),
            ("jit_f(3)", "(not listed under jit_f(3))", None, 2 * MS, None),
        ]


def test_the_oldest_op_profile_has_shares_and_no_times(xpview):
    ops = [
        {"name": name, "metrics": {"time": time, "flops": 0.125}, "xla": {}}
        for name, time in (("a", 0.75), ("b", 0.25))
    ]
    group = {"name": "convolution", "metrics": {"time": 1, "flops": 0.25}, "children": ops}
    path = saved(xpview, "old.json", {"byCategory": {"metrics": {"time": 1}, "children": [group]}})
    assert xpview.columns("ops", path, "name self_ps flops time_share")[1] == (
        "b",
        None,
        None,
        0.25,
    )
    assert xpview.columns("op-tree", path, "name time_ps flops_util")[-1] == ("b", None, 0.5)
    assert "no times" in xpview.errors


def test_framework_stats_keep_their_sides_and_their_idle_time(xpview):
    path = saved(xpview, "h.tensorflow_stats.pb", FRAMEWORK_STATS)
    assert xpview.columns(
        "framework-ops", path, "side type self_ps flops eager_share", "--with-idle"
    )[:3] == [
        ("device", "MatMul", 30 * US, 150_000, 0),
        ("device", "IDLE", 10 * US, None, None),
        ("host", "Cast", 4 * US, None, 1),
    ]


def test_the_files_of_one_host_fill_its_tables_together(xpview):
    step = message(
        f1="type.googleapis.com/PerGenericStepDetails", f2=message(f1=7, f2=10.0, f6=6.0, f11=3.0)
    )
    saved(xpview, "run/a.b.input_pipeline.pb", message(f4=step))
    saved(xpview, "run/a.b.kernel_stats.pb", KERNEL_STATS)
    saved(xpview, "run/a.b.tensorflow_stats.pb", FRAMEWORK_STATS)
    keys = "host step start_ps compute_ps input_ps other_ps"
    assert xpview.columns("steps", "run", keys, "--step", "7") == [
        ("a.b", 7, None, 6 * MS, 3 * MS, MS)
    ]
    assert xpview.columns("kernels", "run", "name grid total_ps tensor_core") == [
        ("gemm", "4,2,1", 9 * US, True)
    ]
    assert "highly input-bound" in xpview.run("report", "overview", "run")
    assert xpview.report("kernels", "run", "--from", "1ms") == []


def test_beside_an_xplane_the_xplane_wins(xpview):
    alone = xpview.report("ops", tpu_run())
    saved(xpview, "worker.tensorflow_stats.pb", FRAMEWORK_STATS)
    saved(xpview, "host.trace.json", {"traceEvents": []})
    assert xpview.report("ops", ".") == alone


def test_an_empty_result_says_so(xpview):
    assert xpview.report("kernels", saved(xpview, "h.kernel_stats.pb", b"")) == []
    assert "a result with nothing in it" in xpview.errors


def test_tables_go_by_their_columns(xpview):
    row = {"program_id": "3", "category": "dot", "hlo_op_name": "dot.1", "occurrences": 2}
    row |= {"total_time": 8, "total_self_time": 8, "model_flop_rate": 500}
    path = saved(xpview, "renamed.json", table([row], peak_flop_rate="1000"))
    assert xpview.columns("ops", path, "name self_ps flops flops_util") == [
        ("dot.1", 8 * US, 4 * 10**6, 0.5)
    ]
    steps = table([{"stepnum": "4", "computeTimeMs": 2, "inputTimeMs": 1, "idleTimeMs": 1}])
    path = saved(xpview, "h.overview_page.json", [steps])
    assert xpview.columns("steps", path, "step duration_ps input_ps") == [(4, 4 * MS, MS)]
    assert xpview.report("steps", path, "--program", "jit_f") == []


def test_a_memory_viewer_result_and_a_memory_profile(xpview):
    block = {
        "instructionName": "big",
        "logicalBufferSizeMib": 3,
        "unpaddedShapeMib": 2,
        "groupName": "Temporary",
    }
    plan = {
        "moduleName": "jit_f",
        "heapSizes": [0, 3, 0],
        "peakHeapMib": 3,
        "maxHeapBySize": [block],
    }
    path = saved(xpview, "h.memory_viewer.json", plan)
    assert xpview.columns("memory", path, "program peak_bytes peak_position") == [
        ("jit_f", 3 << 20, 1)
    ]
    assert xpview.columns("buffers", path, "name bytes unpadded_bytes") == [
        ("big", 3 << 20, 2 << 20)
    ]
    stats = {"heapAllocatedBytes": "300", "freeMemoryBytes": "700"}
    snapshot = {"timeOffsetPs": "5", "aggregationStats": stats}
    snapshot["activityMetadata"] = {"allocationBytes": "100", "tfOpName": "dense"}
    allocator = {
        "memoryProfileSnapshots": [snapshot],
        "activeAllocations": [{"numOccurrences": "2"}],
    }
    allocator["profileSummary"] = {"peakStats": stats, "peakStatsTimePs": "5"}
    path = saved(
        xpview, "h.memory_profile.json", {"memoryProfilePerAllocator": {"GPU_0_bfc": allocator}}
    )
    assert xpview.columns("allocators", path, "peak_bytes capacity_bytes") == [(300, 1000)]
    assert xpview.columns("allocations", path, "name bytes") == [
        ("dense", 200),
        ("(not listed)", 100),
    ]
    assert "1,000 snapshots" in xpview.run("report", "diagnostics", path)
    xpview.write(allocating_run(), "h.xplane.pb")
    assert xpview.columns("allocators", ".", "peak_bytes") == [(1700,)]
    assert "1,000 snapshots" not in xpview.run("report", "diagnostics", ".")


def test_hlo_as_json(xpview):
    parameter = {
        "name": "x",
        "opcode": "parameter",
        "id": "1",
        "shape": {"elementType": "BF16", "dimensions": ["4"]},
    }
    module = {
        "name": "f",
        "computations": [{"name": "main", "id": "1", "rootId": "1", "instructions": [parameter]}],
    }
    assert "%x = bf16[4] parameter(0)" in xpview.run(
        "report", "hlo", saved(xpview, "m.json", {"hloModule": module})
    )


def test_the_pod_viewer(xpview):
    cores = {
        str(n): {"hostName": "w", "chipId": n, "totalDurationUs": 9, "highFlopsComputeUs": 5 + n}
        for n in range(2)
    }
    step = {
        "stepNum": 3,
        "podStatsPerCore": cores,
        "allReduceOpDb": [{"name": "sum", "occurrences": 2, "durationUs": 2, "dataSize": "64"}],
    }
    path = saved(
        xpview,
        "h.pod_viewer.json",
        {"podStatsSequence": {"podStatsMap": [step, step | {"stepNum": 4}]}},
    )
    assert xpview.columns("pod", path, "step compute_ps")[:3] == [
        (3, 5 * US),
        (3, 6 * US),
        (4, 5 * US),
    ]
    assert xpview.columns("collectives", path, "name bytes total_ps exposed_ps") == [
        ("sum", 64, 8 * US, None)
    ]


def test_tf_data_stats(xpview):
    iterators = [
        entry(1, message(f6="Iterator::Batch")),
        entry(2, message(f6="Iterator::Batch::Map")),
    ]
    times = [
        entry(1, message(f3=9 * MS, f4=MS, f5=1, f6=1)),
        entry(2, message(f3=8 * MS, f4=8 * MS, f5=1, f6=4)),
    ]
    pipeline = message(
        f1=message(f4="Host:0"), f2=message(f1=times, f2=2), f3=9 * MS, f4=9 * MS, f5=9 * MS, f6=1
    )
    path = saved(
        xpview,
        "h.tf_data_stats.pb",
        field(2, entry("h", message(f1=entry(1, pipeline), f2=iterators))),
    )
    assert xpview.columns("tf-data", path, "depth name calls bottleneck") == [
        (0, "Host:0", 1, "Map"),
        (1, "Batch", 1, None),
        (2, "Map", 4, None),
    ]


def test_the_op_stats_cache_has_ops_steps_and_functions(xpview):
    op = message(f1=MS, f3=2, f6="dot.1", f7=MS, f11="dot", f13=3, f29=5e8)
    parts = message(f2=message(f2=[entry("dot", MS), entry("all-reduce", 2 * MS)]))
    step = message(f1=6, f2=entry(1, message(f2=4 * MS, f4=parts)))
    function = entry("train", message(f1=entry(2, message(f1=3, f2=MS)), f2=3))
    stats = message(
        f2=message(f10=op),
        f3=message(f1=1.0),
        f4=message(f1=step),
        f8=message(f1=function),
        f12=entry(3, "jit_f"),
    )
    path = saved(xpview, "ALL_HOSTS.op_stats_v2.pb", stats)
    assert xpview.columns("ops", path, "program flops_util") == [("jit_f(3)", pytest.approx(0.5))]
    assert xpview.columns("pod", path, "step compute_ps collective_ps other_ps") == [
        (6, MS, 2 * MS, MS)
    ]
    assert xpview.columns("tf-functions", path, "name compiles compile_ps") == [("train", 3, MS)]


def test_saved_steps_that_do_not_split_their_time_still_give_findings(xpview):
    ops = [
        message(f1=time, f3=1, f6=f"{kind}.1", f7=time, f11=kind, f13=3)
        for kind, time in (("dot", 3 * MS), ("all-reduce", MS))
    ]
    step = message(
        f1=6, f2=entry(1, message(f2=10 * MS, f4=message(f2=message(f2=entry("dot", 8 * MS)))))
    )
    path = saved(
        xpview, "ALL_HOSTS.op_stats_v2.pb", message(f2=message(f10=ops), f4=message(f1=step))
    )
    assert xpview.columns("steps", path, "compute_ps collective_ps") == [(None, None)]
    found = xpview.columns("findings", path, "kind recoverable_ps")
    assert found == [("collective", 2 * MS), ("unexplained", 2 * MS)]


def test_the_json_tables_of_framework_ops_and_kernels(xpview):
    times = {"occurrences": 2, "total_time": 30.0, "total_self_time": 20.0}
    ops = [
        {"host_or_device": place, "type": kind, "operation": name} | times
        for place, kind, name in (("Device", "MatMul", "dense/MatMul"), ("Host", "Cast", "cast"))
    ]
    kernel = {"kernel_name": "gemm", "occurrences": 3, "total_duration_us": 9, "grid_dim": "4,2,1"}
    path = saved(xpview, "a.json", [table(ops), table([kernel])])
    assert xpview.columns("ops", path, "name total_ps self_ps") == [
        ("dense/MatMul", 30 * US, 20 * US)
    ]
    assert ("cast", 20 * US) in xpview.columns("framework-ops", path, "name self_ps")
    assert xpview.columns("kernels", path, "name occurrences total_ps") == [("gemm", 3, 9 * US)]


def overview_as_json():
    top = {
        "operation": "dot",
        "category": "MatMul",
        "selfTimePercent": 0.6,
        "cumulativeTimePercent": 0.6,
    }
    step = {"stepnum": "7", "tcComputeTimeMs": 6, "deviceCollectivesTimeMs": 2, "tcInfeedTimeMs": 2}
    reading = {"opName": "Iterator::Map", "count": 1, "timeInMs": 3, "selfTimeInMs": 2}
    warning = {"severity": "WARNING", "message": "few steps"}
    tables = [
        table([top], mxu_utilization_percent=41),
        table([step]),
        table([reading]),
        table([warning]),
    ]
    return json.dumps(tables).encode()


def overview_as_protobuf():
    step = message(f1=7, f3=2.0, f11=1.5, f12=0.5, f13=8.0)
    details = message(f1="type.googleapis.com/PerTpuStepDetails", f2=step)
    reading = message(f1="Iterator::Map", f2=1, f3=3.0, f5=2.0)
    analysis = message(f1=41.0, f4=message(f1="dot", f2="MatMul", f3=0.6))
    environment = message(f4="TPU v4", f5=2, f7=b"", f8=b"")
    return message(
        f2=message(f4=details, f6=reading), f3=analysis, f6=environment, f8=message(f2="few steps")
    )


@pytest.mark.parametrize(
    ("kind", "make"), [("json", overview_as_json), ("pb", overview_as_protobuf)]
)
def test_an_overview_page_gives_steps_top_ops_and_input(xpview, kind, make):
    path = saved(xpview, f"a.overview_page.{kind}", make())
    steps = xpview.columns("steps", path, "step compute_ps collective_ps input_ps")
    assert steps == [(7, 6 * MS, 2 * MS, 2 * MS)]
    assert "few steps" in xpview.errors
    assert xpview.columns("ops", path, "name self_ps")[0] == ("dot", None)
    assert dict(xpview.columns("ops", path, "name class"))["(not listed)"] == "unknown"
    assert ("Iterator::Map", 2 * MS) in xpview.columns("input", path, "name self_ps")
    assert "41.0" in xpview.run(path)
