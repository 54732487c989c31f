"""The kernels of CUDA graphs, alone and with the traces of their capture."""

import gzip
import json

import pytest
from profiles import US
from traces import span, trace

KERNELS = (("gemm", 20), ("split_k", 5), ("gelu", 3))
WORK = {"gemm": 20, "split_k": 5, "gelu": 3}


def call(name, at, **args):
    return span(name, at, 1, cat="cuda_runtime", args=args)


def replay(*tokens, graphs=(KERNELS,), rank=0, streams=(7, 7, 7), around=None):
    events = []
    for step, count in enumerate(tokens):
        at = 1000 * (step + 1)
        marker = span(f"step[DECODE bs={count}]", at, 900, cat="user_annotation")
        events.append(marker | (around or {}))
        for kernels in graphs:
            link = {"correlation": (at := at + 10)}
            events.append(call("cudaGraphLaunch", at, **link))
            for (name, length), stream in zip(kernels, streams, strict=False):
                events.append(
                    span(name, at + 5, length, cat="kernel", pid=0, tid=stream, args=link)
                )
                at += length
    return trace(*events, distributedInfo={"rank": rank})


def capture(tokens, graphs=1, names=("", "", ""), mode="FULL", width=64):
    """After a warm-up, each graph has a matmul of two kernels and an activation."""
    inputs = {"Input Dims": [[tokens, width], [width, 32]], "Input type": ["c10::BFloat16"] * 2}
    events = [span(f"capture_{tokens}_{mode}", 1, 9000, cat="user_annotation")]
    events.append(call("cudaLaunchKernel", 5))
    for at in range(100, 100 * graphs + 1, 100):
        events += [
            call("cudaStreamBeginCapture", at),
            span("nn.Module: MLP_0", at + 5, 50, cat="python_function"),
            span("aten::mm", at + 10, 20, cat="cpu_op", args=inputs),
            call("cudaLaunchKernel", at + 12, kernel=names[0]),
            span("cuLaunchKernel", at + 12.2, 0.5, cat="cuda_driver"),
            call("cudaLaunchKernel", at + 14, kernel=names[1]),
            span("aten::gelu", at + 35, 10, cat="cpu_op"),
            call("cudaLaunchKernel", at + 37, kernel=names[2]),
            call("cudaStreamEndCapture", at + 60),
        ]
    return gzip.compress(trace(*events))


def save(xpview, data, **captures):
    xpview.write(data, "run/replay.json")
    for name, captured in captures.items():
        xpview.write(captured, f"run/capture_traces/{name}.json.gz")
    return "run"


def times(xpview, path):
    return {name: time / US for name, time in xpview.columns("ops", path, "name self_ps")}


def matmuls(xpview, path):
    rows = xpview.columns("ops", path, "category name occurrences self_ps flops")
    return sorted(row[1:] for row in rows if row[0] == "aten::mm")


def matmul(tokens, runs, width=64):
    name = f"aten::mm [{tokens},{width}]x[{width},32] in MLP_0"
    return (name, runs, 25 * US * runs, 2 * tokens * width * 32 * runs)


def test_the_operator_around_a_graph_is_only_the_scope_of_its_kernels(xpview):
    data = replay(8, 8, around={"name": "CompiledFunction", "cat": "cpu_op"})
    assert xpview.columns("ops", data, "name occurrences provenance") == [
        (f"{name} in CompiledFunction", 2, f"CompiledFunction/{name}:") for name in WORK
    ]


def test_each_step_takes_the_operators_of_the_smallest_capture_that_holds_it(xpview):
    path = save(xpview, replay(5, 8, 9), **{f"c{n}": capture(n) for n in (4, 8, 16, 32)})
    assert matmuls(xpview, path) == [matmul(16, 1), matmul(8, 2)]
    assert times(xpview, path)["aten::gelu in MLP_0"] == 9
    assert xpview.errors == ""
    assert sum(count for (count,) in xpview.columns("kernels", path, "occurrences")) == 9


@pytest.mark.parametrize(("launches", "width"), [(1, 64), (2, 128)])
def test_a_step_of_several_launches_replays_the_piecewise_capture(xpview, launches, width):
    pieces = capture(8, graphs=2, mode="PIECEWISE", width=128)
    path = save(xpview, replay(8, graphs=[KERNELS] * launches), a=capture(8), b=pieces)
    assert matmuls(xpview, path) == [matmul(8, launches, width)]


def test_a_capture_that_is_listed_and_gone_is_not_replaced_by_a_larger(xpview):
    path = save(xpview, replay(8), c16=capture(16))
    index = [{"file": f"c{n}.json.gz", "batch_size": n, "mode": "FULL"} for n in (8, 16)]
    xpview.write(json.dumps(index).encode(), "run/capture_traces/execution_details.json")
    assert times(xpview, path) == WORK
    assert "c8.json.gz does not fit: there is no such file" in xpview.errors


@pytest.mark.parametrize(
    ("data", "captured", "cause"),
    [
        (replay(8, graphs=[KERNELS[:2], KERNELS[2:]]), capture(8), "the step launches 2"),
        (replay(8, graphs=[KERNELS[:2]]), capture(8), "has 3 calls, and its launch ran 2"),
        (replay(8), capture(8, names=("gemm", "gelu", "split_k")), "its kernels are others"),
        (replay(8, streams=(7, 7, 9)), capture(8), "several streams"),
        (replay(8), gzip.compress(gzip.decompress(capture(8))[:-30]), "cut off"),
    ],
    ids=["graphs", "calls", "names", "streams", "cut-off"],
)
def test_a_capture_that_does_not_fit_gives_nothing_and_says_why(xpview, data, captured, cause):
    assert times(xpview, save(xpview, data, c=captured)).items() <= WORK.items()
    assert cause in xpview.errors


def test_names_tell_the_work_of_several_streams_apart(xpview):
    data = replay(8, graphs=[KERNELS[2:] + KERNELS[:2]], streams=(9, 7, 7))
    assert matmuls(xpview, save(xpview, data, c=capture(8, names=list(WORK)))) == [matmul(8, 1)]


@pytest.mark.parametrize(("rank", "width"), [(0, 64), (1, 128), (2, 64)])
def test_a_rank_takes_its_own_capture_or_else_the_first_ranks(xpview, rank, width):
    captures = {"bs_8_rank0": capture(8), "bs_8_rank1": capture(8, width=128)}
    assert matmuls(xpview, save(xpview, replay(8, rank=rank), **captures)) == [matmul(8, 1, width)]


def test_a_step_that_does_not_give_its_tokens_takes_no_capture(xpview):
    path = save(xpview, replay(8, around={"name": "ProfilerStep#1"}), c=capture(8))
    assert times(xpview, path) == WORK
    assert ("graph-not-captured",) in xpview.columns("diagnostics", path, "code")


def test_paged_attention_in_a_graph_takes_its_lengths_from_each_replay(xpview):
    inputs = {"Input Dims": [[4, 2, 8], *[[99, 16, 1, 8]] * 2], "Input type": ["c10::BFloat16"] * 3}
    captured = trace(
        call("cudaStreamBeginCapture", 1),
        span("_vllm_fa3_C::fwd", 10, 9, cat="cpu_op", args=inputs),
        call("cudaLaunchKernel", 12),
        call("cudaStreamEndCapture", 30),
    )
    steps = [f"4 g_sq=4 g_sk={keys} g_sqsq=4 g_sqsk={keys}" for keys in (100, 104)]
    path = save(xpview, replay(*steps, graphs=[KERNELS[:1]]), bs_4=gzip.compress(captured))
    assert xpview.columns("ops", path, "occurrences flops") == [(2, 4 * 2 * 8 * (100 + 104))]
