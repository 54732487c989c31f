import pytest
from profiles import MS, US, Plane, gpu_run, one_thread, space, tpu_run


def by_name(rows):
    return {row["name"]: row for row in rows}


def core_with(stats, *events):
    """Events are (start, duration, runs, stats), all of one op."""
    core = Plane("/device:TPU:0", peak_teraflops_per_second=1.0)
    core.declare("op", program_id=-1, symbol_id=1, **stats)
    return space(core.line("XLA Ops", [core.event("op", *e[:3], **e[3]) for e in events]))


def test_tpu_ops_sum_over_cores(xpview):
    ops = by_name(xpview.report("ops", tpu_run()))
    matmul = ops["fusion.1"]
    assert (matmul["program"], matmul["program_id"]) == ("jit_step(7)", "7")
    assert (matmul["occurrences"], matmul["total_ps"], matmul["flops"]) == (4, 16 * MS, 8 * 10**11)
    assert (matmul["flops_util"], matmul["hbm_util"]) == pytest.approx((0.5, 0.25))
    assert (matmul["bound_by"], ops["add.3"]["bound_by"]) == ("Compute", "HBM")
    assert (ops["while.2"]["total_ps"], ops["while.2"]["self_ps"]) == (16 * MS, 8 * MS)


def test_the_tree_adds_up_and_ignores_a_loops_cost(xpview):
    assert xpview.columns("op-tree", tpu_run(), "depth name time_ps") == [
        (0, "by_program", 32 * MS),
        (1, "jit_step(7)", 32 * MS),
        (2, "convolution fusion", 16 * MS),
        (3, "fusion.1", 16 * MS),
        (4, "dot.9", None),
        (2, "while", 8 * MS),
        (3, "while.2", 8 * MS),
        (2, "loop fusion", 8 * MS),
        (3, "add.3 and its duplicate(s)", 8 * MS),
        (4, "add.3", 4 * MS),
        (4, "add.4", 4 * MS),
    ]
    nodes = by_name(xpview.report("op-tree", tpu_run()))
    assert nodes["by_program"]["flops_util"] == pytest.approx((8e11 + 8e6) / 0.032 / 100e12)
    assert nodes["fusion.1"]["wasted_share"] == pytest.approx(0.25)


def test_idle_is_a_leaf_that_lowers_the_roots_utilization(xpview):
    nodes = by_name(xpview.report("op-tree", tpu_run(), "--with-idle", "--group-by", "category"))
    assert (nodes["IDLE"]["depth"], nodes["IDLE"]["time_ps"]) == (1, 4 * MS)
    assert nodes["by_category"]["time_ps"] == 36 * MS
    assert nodes["by_category"]["hbm_util"] == pytest.approx((4e9 + 6.4e9) / 0.036 / 1e12)


def test_a_filter_matches_the_names_above_an_op_and_keeps_shares(xpview):
    rows = xpview.report("op-tree", tpu_run(), "--group-by", "provenance", "--filter", "^mlp$")
    assert [row["name"] for row in rows][2:5] == ["jit(step)", "mlp", "dot_general"]
    assert rows[0]["time_share"] == 0.5


def test_no_limit_on_children(xpview):
    core = Plane("/device:TPU:0")
    for i in range(300):
        core.declare(f"op.{i}", program_id=1, symbol_id=i + 1, hlo_category="copy")
    data = space(core.line("XLA Ops", [core.event(f"op.{i}", i * 10, 5) for i in range(300)]))
    assert xpview.columns("op-tree", data, "depth time_ps").count((3, 5)) == 300


def test_the_scope_cuts_time_and_cost_alike(xpview):
    scope = ("--device", "TPU:1", "--from", "2ms", "--until", "3ms")
    keys = "name occurrences total_ps flops flops_util"
    assert xpview.columns("ops", tpu_run(), keys, *scope) == [("fusion.1", 1, MS, 5 * 10**10, 0.5)]
    assert xpview.columns("ops", tpu_run(), "occurrences", "--step", "6") == [(2,)] * 4
    assert xpview.report("ops", tpu_run(), "--program", "other") == []
    assert "no op ran in this scope" in xpview.errors


def test_hosts_merge_by_program_and_name(xpview):
    for host in "ab":
        xpview.write(tpu_run(host=host), f"run/{host}.xplane.pb")
    assert xpview.columns("ops", "run", "name occurrences")[0] == ("fusion.1", 8)


def test_peaks_can_be_given_and_over_100_percent_is_explained(xpview):
    ops = by_name(xpview.report("ops", tpu_run(), "--peak-flops", "25T", "--filter", "fusion"))
    assert ops["fusion.1"]["flops_util"] == pytest.approx(2)
    assert "fusion.1 passes 100% of a peak" in xpview.errors


def test_op_time_is_on_the_devices_clock_and_scaled_for_utilization(xpview):
    clock = {"device_offset_ps": 7, "device_duration_ps": 1000, "Time Scale Multiplier": 0.5}
    data = core_with({"flops": 100, "bytes_accessed": 1}, (0, 3000, None, clock))
    assert xpview.columns("ops", data, "program_id total_ps flops_util hbm_util") == [
        (str(2**64 - 1), 1000, pytest.approx(0.2), None)
    ]
    assert xpview.columns("stats", data, "total_ps") == [(3000,)]


def test_a_cost_of_minus_one_is_unknown(xpview):
    data = core_with({"flops": -1, "bytes_accessed": -1}, (0, 10, None, {}))
    assert xpview.columns("ops", data, "flops bytes flops_util bound_by") == [(None,) * 4]


def test_a_kernels_own_cost_is_marked_as_an_estimate(xpview):
    blind = {"hlo_category": "custom-call", "flops": 0, "bytes_accessed": 0}
    declared = {"flops": 40, "bytes_accessed": 8}
    data = core_with(blind, (0, 100, None, declared), (200, 100, None, declared))
    assert xpview.columns("ops", data, "flops bytes cost_basis") == [(80, 16, "estimate")]
    assert xpview.columns("ops", core_with(blind, (0, 1, None, {})), "flops") == [(None,)]


def test_a_count_of_a_kernels_text_is_no_cost(xpview):
    blind = {"hlo_category": "custom-call", "flops": 0, "bytes_accessed": 0}
    data = core_with(blind, (0, 100, None, {"flops": 40, "bytes_accessed": 0}))
    assert xpview.columns("ops", data, "flops flops_util hbm_util") == [(None, None, None)]


def test_aggregated_events_count_as_ops(xpview):
    data = core_with({"flops": 2, "bytes_accessed": 1}, (None, 900, 3, {"self_duration_ps": 600}))
    assert xpview.columns("ops", data, "occurrences total_ps self_ps flops") == [(3, 900, 600, 6)]


def test_a_gpu_op_of_two_kernels_runs_once_and_every_kernel_has_a_row(xpview):
    assert xpview.columns("ops", gpu_run(), "name category occurrences total_ps source") == [
        ("gemm.1", "custom-call", 2, 400 * US, "model.py:3"),
        ("add_fusion.2", "loop fusion", 2, 200 * US, "model.py:4"),
        ("MemcpyH2D", "copy", 1, 100 * US, None),
    ]
    assert (
        by_name(xpview.report("op-tree", gpu_run(), "--with-idle"))["IDLE"]["time_ps"] == 700 * US
    )


def test_with_no_device_the_hosts_framework_ops_are_the_ops(xpview):
    events = [("loop:While", 0, 100), ("Executor::Run", 5, 90), ("dense/MatMul:MatMul", 10, 30)]
    rows = xpview.columns("ops", space(one_thread(*events)), "name category self_ps")
    assert rows == [("loop", "While", 70), ("dense/MatMul", "MatMul", 30)]


@pytest.mark.parametrize(("at", "link", "util"), [(5, 1, 0.5), (51, 1, 0.1), (5, 2, 0.05)])
def test_an_end_marker_that_comes_next_may_be_inside_late_or_another_ops(xpview, at, link, util):
    host = Plane("/host:CPU", peak_teraflops_per_second=1.0)
    op = host.event("a", 1, 10, hlo_op="a", _p=1, flops=5)
    host.line("worker", [op, host.event("end: a", at, 1, _c=link)])
    host.line("pool", [host.event("end: a", 101, 1, _c=3 - link)])
    assert xpview.columns("ops", space(host), "flops_util") == [(pytest.approx(util),)]


@pytest.mark.parametrize("more", [{}, {"flow": 9 << 2 | 2}])
def test_the_rate_of_an_op_on_the_cpu_runs_to_its_end_marker(xpview, more):
    host = Plane("/host:CPU", peak_teraflops_per_second=1.0)
    starts = {"a": 1, "b": 20}
    ops = [host.event(op, at, 10, hlo_op=op, _p=at, flops=5, **more) for op, at in starts.items()]
    host.line("worker", ops).line("pool", [host.event("end: a", 101, 1, _c=1)])
    rows = xpview.columns("ops", space(host), "name self_ps flops_util")
    assert rows == [("a", 10, pytest.approx(0.05)), ("b", 10, pytest.approx(0.5))]
