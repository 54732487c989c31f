"""Kernels, framework ops, collectives and the pod."""

import pytest
from profiles import MS, US, Plane, gpu_run, pod_host, space, tpu_run

GEMM = "void cutlass::Kernel<cutlass_80_tensorop_s16816gemm_f16<A, B>>(Params)"


def kernel_run():
    gpu = Plane("/device:GPU:0")
    details = "regs:32 static_shared:1024 dynamic_shared:24 grid:{},1,1 block:256,1,1 occ_pct:75"
    launches = [
        (GEMM, 5, details.format(8)),
        (GEMM, 3, details.format(8)),
        (GEMM, 2, details.format(4)),
        (
            "triton_kernel",
            1,
            "regs:2191500840 static_shared:32462 grid:1,1,1 block:2,1,1 occ_pct:0",
        ),
        ("void at::vectorized_elementwise_kernel<4, at::FillFunctor<float>>(int)", 1, "shm:7"),
    ]
    events = [
        gpu.event(name, 10 * i * US, time * US, kernel_details=launch)
        for i, (name, time, launch) in enumerate(launches)
    ]
    events.append(gpu.event("MemcpyD2H", MS, MS, memcpy_details="kind_src:device size:64 dest:0"))
    return space(gpu.line("Stream #1", events))


def write_pod(xpview, late_ps=0):
    xpview.write(pod_host(0), "run/0.xplane.pb")
    xpview.write(pod_host(1, late_ps), "run/1.xplane.pb")
    return "run"


def test_kernels_are_split_by_launch_and_unknown_stays_unknown(xpview):
    keys = "occurrences total_ps min_ps grid registers shared_bytes occupancy_share tensor_core"
    assert xpview.columns("kernels", kernel_run(), keys) == [
        (2, 8 * US, 3 * US, "8,1,1", 32, 1048, 0.75, True),
        (1, 2 * US, 2 * US, "4,1,1", 32, 1048, 0.75, True),
        (1, US, US, "1,1,1", None, None, None, None),
        (1, US, US, None, None, 7, None, False),
    ]
    assert xpview.report("kernels", tpu_run()) == []
    assert "no GPU events" in xpview.errors


def test_kernel_names_are_short_on_screen_and_whole_in_the_details(terminal):
    screen = terminal.open(kernel_run(), pane="kernels", size="160x24")
    assert " FillFunctor " in screen and "elementwise_kernel" not in screen
    assert GEMM not in screen
    terminal.press("v", "In full", GEMM)
    terminal.press("Escape", without=["In full"])
    terminal.press("Enter", "match 1/3")


def test_framework_ops_by_op_by_type_and_with_idle(xpview):
    keys = "side type name occurrences self_ps"
    assert xpview.columns("framework-ops", gpu_run(), keys) == [
        ("device", "dot_general", "jit(step)/mlp/dot_general", 2, 400 * US),
        ("device", "add", "jit(step)/transpose(jvp(mlp))/add", 2, 200 * US),
        ("device", "Unknown", "MemcpyH2D", 1, 100 * US),
    ]
    rows = xpview.columns(
        "framework-ops", tpu_run(), "name self_ps time_share", "--by-type", "--with-idle"
    )
    assert rows[1] == ("add", 8 * MS, pytest.approx(8 / 36))
    assert rows[-1] == ("IDLE", 4 * MS, pytest.approx(4 / 36))


def test_host_ops_stand_beside_the_devices_and_eager_ones_are_known(xpview):
    gpu, host = Plane("/device:GPU:0"), Plane("/host:CPU")
    events = []
    for i, scope in enumerate(["eager", "graph"]):
        events.append(host.event("EagerExecute", 100 * i, 50, is_func=i))
        events.append(host.event(f"{scope}/MatMul:MatMul", 100 * i + 1, 10 + i))
        events.append(host.event("k", 100 * i + 2, 1, correlation_id=i + 1))
    kernels = [gpu.event("k", 500, 30, correlation_id=1, tf_op="eager/MatMul:MatMul")]
    kernels += [gpu.event("k", 600, 10, correlation_id=2, tf_op="graph/MatMul:MatMul")]
    data = space(gpu.line("Stream #1", kernels), host.line("python", events))
    assert xpview.columns("framework-ops", data, "side name self_ps eager_share") == [
        ("device", "eager/MatMul", 30, 1),
        ("device", "graph/MatMul", 10, 0),
        ("host", "graph/MatMul", 11, 0),
        ("host", "eager/MatMul", 10, 1),
    ]
    assert dict(xpview.columns("overview", data, "key amount"))["eager_share"] == 0.75


def test_a_collectives_wait_is_measured_within_its_group(xpview):
    rows = {r["name"]: r for r in xpview.report("collectives", write_pod(xpview, late_ps=MS))}
    row = rows["all-reduce"]
    assert (row["bytes"], row["group_size"], row["occurrences"]) == (4000, 2, 12)
    assert (row["wait_ps"], row["transfer_ps"], row["exposed_ps"]) == (6 * MS, 24 * MS, 30 * MS)
    assert row["bus_bandwidth"] == pytest.approx(4000 / 0.002)
    late = xpview.report("collectives", "run", "--host", "worker-1", "--filter", "all-reduce")
    assert late[0]["wait_ps"] == 0
    assert xpview.columns("collectives", pod_host(0), "wait_ps", "--filter", "reduce") == [(None,)]


def test_an_asynchronous_collective_is_partly_hidden(xpview):
    (row,) = xpview.report("collectives", write_pod(xpview), "--filter", "gather", "--step", "1")
    assert (row["kind"], row["bytes"], row["group_size"]) == ("all-gather", 4000, 4)
    assert (row["total_ps"], row["exposed_ps"]) == (4 * 1500 * US, 4 * 500 * US)
    tracks = xpview.report(
        "tracks", "run", "--filter", "Exposed", "--host", "0", "--device", "TPU:0"
    )
    assert [track["busy_ps"] for track in tracks] == [3 * (3 * MS + 500 * US + MS)]


def test_a_kernel_that_compute_overlaps_is_not_exposed(xpview):
    gpu = Plane("/device:GPU:0")
    gpu.line("Stream #1", [gpu.event("gemm", 0, 6)])
    gpu.line("Stream #2", [gpu.event("ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 2, 10)])
    keys = "kind total_ps exposed_ps bytes bus_bandwidth"
    assert xpview.columns("collectives", space(gpu), keys) == [("all-reduce", 10, 6, None, None)]


def test_sends_and_receives_go_by_channel(xpview):
    (row,) = xpview.report("collectives", write_pod(xpview), "--filter", "channel", "--step", "0")
    assert (row["name"], row["channel"], row["bytes"]) == ("channel 9", 9, 256)
    assert (row["total_ps"], row["wait_ps"]) == (3500 * US, 3 * 400 * US)


def test_the_pod_names_each_cores_bottleneck_and_place(xpview):
    keys = "host chip x y bottleneck host_ps"
    assert xpview.columns("pod", write_pod(xpview, late_ps=2 * MS), keys, "--step", "1") == [
        ("worker-0", 0, 0, 0, "collective", 0),
        ("worker-0", 1, 0, 1, "collective", 0),
        ("worker-1", 2, 1, 0, "compute", 2 * MS),
        ("worker-1", 3, 1, 1, "compute", 2 * MS),
    ]
    figures = dict(xpview.columns("overview", "run", "key value"))
    assert (figures["topology"], figures["jax_version"]) == ("2x2x1", "0.9.1")
    assert figures["command_line"] == "train.py --fast"


def test_the_pod_pane_lays_out_the_mesh_and_colours_by_a_part(terminal, xpview):
    terminal.open(write_pod(xpview, late_ps=2 * MS), pane="pod", ready="place in the mesh")
    terminal.press("l p host Enter", "train 1: host on each device")
    terminal.matches_snapshot("pod")


def test_the_pod_pane_calls_no_device_late_that_none_waits_for(terminal):
    terminal.open(tpu_run(), pane="pod", ready="takes longest")
    terminal.expect(without=["seems late"])
