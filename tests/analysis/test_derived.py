import pytest
from profiles import MS, US, Plane, gpu_run, space, tpu_run


def track(xpview, data, title, unit):
    rows = xpview.report("events", data, "--device", "PU:0")
    return [
        (row["name"], row["start_ps"] / unit, row["duration_ps"] / unit)
        for row in rows
        if row["track"].startswith(title) and row["derived"]
    ]


def test_tpu_steps_come_from_the_hosts_markers_through_the_launch(xpview):
    assert track(xpview, tpu_run(), "Steps", MS) == [("train 5", 1, 8), ("train 6", 11, 8)]


def test_tpu_scopes_join_neighbours_within_a_step_and_skip_loops(xpview):
    assert track(xpview, tpu_run(), "Name scope", MS)[:7] == [
        ("jit(step)", 1, 7),
        ("mlp", 1, 4),
        ("layer3", 6, 1),
        ("attn", 6, 1),
        ("layer4", 7, 1),
        ("attn", 7, 1),
        ("jit(step)", 11, 7),
    ]
    assert track(xpview, tpu_run(), "Source", MS)[:2] == [
        ("model.py:12", 1, 4),
        ("model.py:21", 6, 2),
    ]
    assert track(xpview, tpu_run(), "Framework ops", MS)[:2] == [
        ("dot_general", 1, 4),
        ("add", 6, 1),
    ]


def test_gpu_tracks_come_from_the_kernels_and_their_hlo(xpview):
    data = gpu_run()
    assert track(xpview, data, "Steps", US) == [("train 0", 200, 300), ("train 1", 1200, 300)]
    assert track(xpview, data, "XLA Modules", US)[0] == ("jit_step(7)", 200, 300)
    assert track(xpview, data, "XLA Ops", US)[:2] == [
        ("gemm.1", 200, 200),
        ("command_buffer_1", 400, 100),
    ]
    assert track(xpview, data, "Source", US)[:2] == [
        ("model.py:3", 200, 200),
        ("model.py:4", 400, 100),
    ]


def test_a_step_reaches_kernels_through_a_thread_pool(xpview):
    host, gpu = Plane("/host:CPU"), Plane("/device:GPU:0")
    record = host.event("ThreadpoolListener::Record", 1, 0, _pt=15, _p=3)
    host.line("python", [host.event("TraceContext", 0, 5, graph_type="eval", step_num=2), record])
    pool = [
        host.event("launch", 6, 1, correlation_id=1),
        host.event("ThreadpoolListener::StartRegion", 10, 0, _ct=15, _c=3),
        host.event("launch", 11, 1, correlation_id=2),
        host.event("ThreadpoolListener::StopRegion", 13, 0),
    ]
    kernels = [gpu.event("k", 10 * i, 5, correlation_id=i) for i in (1, 2)]
    data = space(host.line("pool", pool), gpu.line("Stream #1", kernels))
    assert track(xpview, data, "Steps", 1) == [("eval 2", 20, 5)]


def test_stored_summary_lines_are_not_derived_again_or_counted_twice(xpview):
    gpu = Plane("/device:GPU:0")
    gpu.line("Stream #1", [gpu.event("k", 0, 5, **{"level 0": "a/b:Mul", "group_id": 0})])
    gpu.line("TensorFlow Ops", [gpu.event("a/b:Mul", 0, 5, group_id=0)], line_id=-559038734)
    gpu.line("Steps", [gpu.event("0", 0, 5, group_id=0, step_name="train 3")], line_id=-559038737)
    assert xpview.columns("tracks", space(gpu), "derived") == [(False,)] * 3
    assert xpview.columns("stats", space(gpu), "name", "--step", "3") == [("k",)]
    assert xpview.columns("ops", space(gpu), "name category total_ps") == [("a/b/k", "Mul", 5)]


@pytest.mark.parametrize("bit", [0, 40])
def test_each_run_of_a_program_on_a_thread_is_a_module(xpview, bit):
    host = Plane("/host:CPU")
    ops = [
        host.event(
            f"op{i % 2}", 10 * i, 10, hlo_op=f"op{i % 2}", hlo_module="f", run_id=i // 2 << bit
        )
        for i in range(6)
    ]
    tracks = dict(xpview.columns("tracks", space(host.line("pool", ops)), "track events"))
    assert tracks["XLA Modules - from pool"] == 3
