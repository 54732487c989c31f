"""Figures that a profile cannot give are unknown."""

import gzip

from conftest import CAPTURES
from profiles import US, Plane, space
from traces import span, trace


def shares(xpview, data):
    rows = xpview.report("overview", data)
    return {row["key"]: row["amount"] for row in rows if row["item"] == "Goes to"}


def test_a_step_on_devices_that_were_not_traced_has_only_its_waits(xpview):
    on_the_cpu = gzip.decompress((CAPTURES / "tf-no-prefetch.xplane.pb.gz").read_bytes())
    whole = shares(xpview, on_the_cpu)
    assert None not in whole.values()
    untraced = shares(xpview, on_the_cpu + space(Plane("/device:GPU:0")))
    known = {key: share for key, share in untraced.items() if share is not None}
    assert known == {key: whole[key] for key in ("input_share", "compile_share")}
    step = xpview.report("steps", on_the_cpu + space(Plane("/device:GPU:0")))[0]
    assert step["input_ps"] > 0
    assert [step[key] for key in ("compute_ps", "host_ps", "to_device_count")] == [None] * 3


def test_work_that_xla_hands_to_its_thread_pool_is_named_beside_the_ops(xpview):
    def pool_ps(ends_at):
        host = Plane("/host:CPU")
        host.line("worker", [host.event("a", US, 10 * US, hlo_op="a", _p=1, flops=5)])
        host.line("pool", [host.event("end: a", ends_at, 1, _c=1)])
        rows = xpview.report("overview", space(host))
        return [row["amount"] for row in rows if row["key"] == "thread_pool_ps"]

    assert pool_ps(101 * US) == [90 * US]
    assert pool_ps(11 * US) == []


def test_idle_time_outside_the_steps_is_no_figure_of_a_step(xpview):
    def launched(at, number):
        link = {"correlation": number}
        yield span("cudaLaunchKernel", at, 1, cat="cuda_runtime", args=link)
        yield span("gemm", at + 2, 8, cat="kernel", pid=0, tid=7, args=link)

    step = span("ProfilerStep#1", 0, 30, cat="user_annotation"), *launched(0, 1), *launched(20, 2)
    assert max(xpview.columns("gaps", trace(*step), "step_ps"))[0] >= 10 * US
    rows = xpview.report("gaps", trace(*step, *launched(5000, 3)))
    assert max(row["total_ps"] for row in rows) > 4900 * US
    assert {row["step_ps"] for row in rows} == {None}
