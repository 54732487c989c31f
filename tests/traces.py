"""Writes trace JSON, as Chrome and PyTorch do."""

import json

from conftest import CAPTURES

MODEL = CAPTURES / "torch-model.pt.trace.json.gz"
H100 = {"id": 0, "name": "NVIDIA H100 80GB HBM3", "totalGlobalMem": 85 * 10**9, "numSms": 132}
H100 |= {"computeMajor": 9, "computeMinor": 0}
MATMUL = {"Input Dims": [[1000, 2000], [2000, 500]], "Input type": ["c10::BFloat16"] * 2}
REDUCE = {"Collective name": "allreduce", "Out msg nelems": 1000, "dtype": "Float", "Group size": 8}
NEW = ("user_annotation", "cpu_op", "cuda_runtime", "kernel", "gpu_memcpy")
OLD = ("Operator", "Operator", "Runtime", "Kernel", "Memcpy")


def span(name, start, duration, **more):
    return {"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": start, "dur": duration} | more


def named(kind, name, pid=1, tid=1):
    return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}


def trace(*events, **top):
    return json.dumps(top | {"traceEvents": events}).encode()


def gpu_trace(categories=NEW, rank=0, inputs=MATMUL, operator="aten::mm"):
    """Two steps of 100 us, each with a matmul of two kernels, an all-reduce and a copy."""
    annotation, call, runtime, kernel, copy = categories
    events = []
    for step in range(2):
        at, key = 1000 + 100 * step, 10 * step

        def work(name, launched, start, duration, number, category=kernel, at=at, key=key, **args):
            link = {"correlation": key + number}
            events.append(span("cudaLaunchKernel", at + launched, 1, cat=runtime, args=link))
            events.append(
                span(name, at + start, duration, cat=category, pid=0, tid=7, args=link | args)
            )

        calls = [
            span(f"ProfilerStep#{step + 5}", at, 100, cat=annotation),
            span("model.py(12): forward", at + 1, 30, cat="python_function"),
            span("nn.Module: Linear_0", at + 2, 28, cat="python_function"),
            span(operator, at + 3, 20, cat=call, args=inputs),
            span("forward", at + 40, 50, cat="gpu_user_annotation", pid=0, tid=7),
            span("Stream Sync", at + 70, 9, cat="cuda_sync", pid=0, tid=7),
        ]
        events.extend(calls)
        work("gemm", 5, 40, 8, 1, grid=[4, 1, 1], block=[128, 1, 1], **{"registers per thread": 96})
        work("split_k", 8, 48, 2, 2)
        work("ncclDevKernel_AllReduce_Sum_f32", 33, 60, 5, 3, **REDUCE)
        work("Memcpy DtoH (Device -> Pinned)", 35, 80, 1, 4, copy, bytes=64)
    return trace(*events, deviceProperties=[H100], distributedInfo={"rank": rank, "world_size": 8})


class Launcher:
    """One rank's trace, event by event. Times are microseconds."""

    def __init__(self, correlation=0):
        self.events, self.correlation = [], correlation

    def mark(self, name, start, duration, category="user_annotation"):
        self.events.append(span(name, 10**6 + start, duration, cat=category))

    def run(self, launch, start, duration, name="gemm", stream=7, category="kernel"):
        """Work on the GPU. Its launch is None if that came before the capture."""
        self.correlation += 1
        link = {"correlation": self.correlation}
        if launch is not None:
            self.events.append(
                span("cudaLaunchKernel", 10**6 + launch, 2, cat="cuda_runtime", args=link)
            )
        self.events.append(
            span(name, 10**6 + start, duration, cat=category, pid=0, tid=stream, args=link)
        )

    def trace(self, **top):
        return trace(*self.events, deviceProperties=[H100], **top)
