"""PyTorch's traces: made-up ones for the GPU, and real ones from the CPU."""

import json

import pytest
from conftest import CAPTURES
from profiles import US
from traces import H100, MODEL, NEW, OLD, gpu_trace, span, trace


@pytest.mark.parametrize("categories", [NEW, OLD], ids=["today", "2021"])
def test_kernels_are_tied_to_their_operator_module_and_line(xpview, categories):
    matmul = xpview.report("ops", gpu_trace(categories))[0]
    assert matmul["name"] == "aten::mm [1000,2000]x[2000,500] in Linear_0"
    assert (matmul["occurrences"], matmul["self_ps"], matmul["source"]) == (
        2,
        20 * US,
        "model.py:12",
    )
    assert (matmul["flops"], matmul["bytes"]) == (2 * 2 * 10**9, 2 * 2 * 3_500_000)
    assert matmul["flops_util"] == pytest.approx(2e9 / 10e-6 / 989e12, rel=0.01)
    kernel = xpview.report("kernels", gpu_trace(categories))[0]
    assert [kernel[key] for key in ("name", "grid", "registers")] == ["gemm", "4,1,1", 96]


def test_annotations_and_waits_on_a_stream_are_not_work(xpview):
    keys = "step compute_ps collective_ps transfer_ps to_host_bytes"
    assert xpview.columns("steps", gpu_trace(), keys) == [
        (n, 10 * US, 5 * US, US, 64) for n in (5, 6)
    ]


def test_a_collective_has_its_size_and_group(xpview):
    keys = "kind bytes group_size occurrences"
    assert xpview.columns("collectives", gpu_trace(), keys) == [("all-reduce", 4000, 8, 2)]


def test_without_shapes_the_cost_is_unknown(xpview):
    assert xpview.columns("ops", gpu_trace(inputs={}), "flops flops_util")[0] == (None, None)


@pytest.mark.parametrize(("causal", "flops"), [("False", 4), ("True", 2)])
def test_attention(xpview, causal, flops):
    inputs = {
        "Input Dims": [[2, 8, 128, 64]] * 3 + [[]] * 3,
        "Input type": ["c10::Half"] * 3 + ["Scalar"] * 3,
    }
    inputs["Concrete Inputs"] = ["", "", "", "0.", causal, "False"]
    data = gpu_trace(inputs=inputs, operator="aten::_scaled_dot_product_flash_attention")
    assert xpview.report("ops", data)[0]["flops"] == pytest.approx(
        2 * flops * 2 * 8 * 128 * 128 * 64, rel=0.01
    )


def test_ranks_are_hosts_whatever_their_files_are_called(xpview):
    for rank in range(2):
        xpview.write(gpu_trace(rank=rank), f"run/node.a.b_{9 - rank}.17.pt.trace.json")
    xpview.write(b'{"traceEvents": [{"ph', "run/third.pt.trace.json")
    assert {host for (host,) in xpview.columns("steps", "run", "host")} == {"rank 0", "rank 1"}
    assert "run/third.pt.trace.json: cut off" in xpview.errors


def test_a_real_model_by_module_and_by_pass(xpview):
    flops = dict(xpview.columns("ops", MODEL, "name flops"))
    assert (
        flops["aten::convolution [4,3,16,16]x[8,3,3,3] in Conv2d_0"] == 2 * 2 * 4 * 8 * 16 * 16 * 27
    )
    assert flops["aten::addmm [4,2048]x[2048,10] in Linear_0"] == 2 * 2 * 4 * 2048 * 10
    assert flops["aten::mm [10,4]x[4,2048] in Linear_0, backward"] == 2 * 2 * 4 * 2048 * 10
    assert dict(xpview.columns("ops", MODEL, "name occurrences"))["aten::linear in Linear_0"] == 2
    tree = xpview.columns("op-tree", MODEL, "depth name", "--group-by", "provenance")
    assert {(1, "Sequential_0"), (2, "Conv2d_0"), (1, "gradients")} <= set(tree)
    assert any(name.endswith(" train") for (name,) in xpview.columns("code", MODEL, "name"))


def test_a_real_data_loader_is_input(xpview):
    assert all(
        2000 * US < wait < 4000 * US for (wait,) in xpview.columns("steps", MODEL, "input_ps")
    )


def test_real_memory_events_make_a_heap_with_owners(xpview):
    (allocator,) = xpview.report("allocators", MODEL)
    blocks = dict(xpview.columns("allocations", MODEL, "name bytes", "--limit", "2"))
    assert blocks["aten::mm [10,4]x[4,2048] in Linear_0, backward"] == 10 * 2048 * 4
    assert (
        sum(size for (size,) in xpview.columns("allocations", MODEL, "bytes"))
        == allocator["peak_bytes"]
    )


def test_real_gloo_calls_are_collectives(xpview):
    (row,) = xpview.report("collectives", CAPTURES / "torch-straggler")
    assert (row["kind"], row["group_size"], row["occurrences"]) == ("all-reduce", 2, 16)
    assert row["wait_ps"] > 0.8 * row["total_ps"]


def test_a_templated_kernel_is_shown_by_its_functor(terminal):
    name = "void at::elementwise_kernel<4, at::BinaryFunctor<float, MulFunctor<float> > >(int)"
    kernel = span(name, 10, 5, cat="kernel", pid=0, tid=7)
    terminal.open(trace(kernel, deviceProperties=[H100]), pane="overview", size="120x24")
    terminal.expect("elementwise MulFunctor")


def test_whole_numbers_may_have_a_point(xpview):
    pointed = json.dumps(json.loads(gpu_trace(rank=3), parse_int=float)).encode()
    assert xpview.columns("kernels", pointed, "grid block")[0] == ("4,1,1", "128,1,1")
    assert xpview.report("ops", pointed) == xpview.report("ops", gpu_trace(rank=3))
