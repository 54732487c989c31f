"""Runs a small GPU job on paper, and writes the PyTorch trace of each rank.

A job can be run with some of its work really faster, which gives the truth about a prediction.
Times are microseconds.
"""

import collections
import re

from traces import H100, span, trace

MAIN, SIDE = 7, 20
CALL, LATENCY, GAP, QUEUE = 5, 4, 1, 1024
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"
AUTOGRAD = "autograd::engine::evaluate_function: MmBackward0"


class Rank:
    def __init__(self, has_records):
        self.events, self.ends, self.has_records = [], [], has_records
        self.now, self.thread, self.correlation = 1000, 1, 0
        self.free = collections.defaultdict(int)

    def host_event(self, category, name, start, **args):
        length = self.now - start
        self.events.append(span(name, start, length, cat=category, tid=self.thread, args=args))

    def call(self, name, end):
        start, self.now, self.correlation = self.now, end, self.correlation + 1
        self.host_event("cuda_runtime", name, start, correlation=self.correlation)

    def device_event(self, category, name, stream, start, end, **args):
        args["correlation"] = self.correlation
        self.events.append(
            span(name, start, end - start, cat=category, pid=0, tid=stream, args=args)
        )

    def record(self, name, stream, **args):
        if self.has_records:
            self.device_event("cuda_sync", name, stream, self.now - 1, self.now, **args)

    def ready(self, stream):
        return max(self.now + LATENCY, self.free[stream] + GAP)

    def work(self, name, stream, end, category="kernel", start=None, **args):
        self.device_event(category, name, stream, start or self.ready(stream), end, **args)
        self.free[stream] = end
        self.ends.append(end)


class Job:
    """Its ranks make the same calls. A length may be a tuple, with one for each rank."""

    def __init__(self, faster, ranks, has_records):
        self.faster, self.ranks = faster, [Rank(has_records) for _ in range(ranks)]

    def each(self, length, *names):
        for i, rank in enumerate(self.ranks):
            own = length[i] if isinstance(length, tuple) else length
            for pattern, factor in self.faster.items():
                own /= factor if any(re.search(pattern, name) for name in names) else 1
            yield rank, round(own, 3)

    def host(self, name, length):
        for rank, own in self.each(length, name, "side:host"):
            rank.now += own
            if own:
                rank.host_event("user_annotation", name, rank.now - own)

    def launch(self, host):
        for rank, factor in self.each(1, "side:host"):
            start, rank.now = rank.now, rank.now + host * factor
            room = rank.ends[-QUEUE] if len(rank.ends) >= QUEUE else 0
            rank.call("cudaLaunchKernel", max(rank.now, room) + CALL * factor)
            rank.host_event("cpu_op", "aten::op", start)

    def kernel(self, name, length, host=5, stream=MAIN, times=1):
        for _ in range(times):
            self.launch(host)
            for rank, own in self.each(length, name):
                rank.work(name, stream, rank.ready(stream) + own)

    def graph(self, name, length, times):
        for rank, own in self.each(length, name):
            rank.call("cudaGraphLaunch", rank.now + CALL)
            for _ in range(times):
                rank.work(name, MAIN, rank.ready(MAIN) + own)

    def all_reduce(self, length, stream=SIDE):
        self.launch(5)
        last = max(rank.ready(stream) for rank in self.ranks)
        group = {"Collective name": "allreduce", "Group size": len(self.ranks)}
        for rank, own in self.each(length, "part:collective"):
            rank.work(ALL_REDUCE, stream, last + own, **group)

    def record_event(self, stream):
        for rank in self.ranks:
            rank.call("cudaEventRecord", rank.now + 1)
        return stream, [(rank.correlation, rank.free[stream]) for rank in self.ranks]

    def wait_event(self, stream, event):
        for rank, (call, done) in zip(self.ranks, event[1], strict=True):
            rank.call("cudaStreamWaitEvent", rank.now + 1)
            names = {"wait_on_stream": event[0], "wait_on_cuda_event_record_corr_id": call}
            rank.record("Stream Wait Event", stream, **names)
            rank.free[stream] = max(rank.free[stream], done)

    def sync_event(self, event):
        for rank, (call, done) in zip(self.ranks, event[1], strict=True):
            rank.call("cudaEventSynchronize", max(rank.now, done) + CALL)
            names = {"wait_on_stream": event[0], "wait_on_cuda_event_record_corr_id": call}
            rank.record("Event Sync", -1, **names)

    def sync(self):
        for rank in self.ranks:
            rank.call("cudaDeviceSynchronize", max(rank.now, *rank.free.values()) + CALL)

    def read_back(self, length):
        for rank, own in self.each(length, "Memcpy"):
            start = rank.ready(MAIN)
            rank.call("cudaMemcpyAsync", start + own + CALL)
            rank.work("Memcpy DtoH (Device -> Pageable)", MAIN, start + own, "gpu_memcpy", start)

    def upload(self, length):
        """From pageable memory, so the call returns when the last piece is on its way."""
        for rank, own in self.each(length, "Memcpy"):
            start = rank.ready(MAIN)
            rank.call("cudaMemcpyAsync", start + 0.95 * own)
            rank.work("Memcpy HtoD (Pageable -> Device)", MAIN, start + own, "gpu_memcpy", start)

    def backward(self, body):
        starts = [rank.now for rank in self.ranks]
        for rank in self.ranks:
            rank.thread = 2
        body()
        for rank, start in zip(self.ranks, starts, strict=True):
            rank.now += 1
            rank.host_event("cpu_op", AUTOGRAD, start)
            rank.thread = 1


def run_job(directory, step, faster=None, ranks=1, steps=5, has_records=False, clock_error=0):
    """Returns the mean step. Rank k's clock is k errors ahead."""
    job = Job(faster or {}, ranks, has_records)
    for number in range(1, steps + 1):
        starts = [rank.now for rank in job.ranks]
        step(job)
        for rank, start in zip(job.ranks, starts, strict=True):
            rank.host_event("user_annotation", f"ProfilerStep#{number}", start)
    directory.mkdir()
    for i, rank in enumerate(job.ranks):
        events = [event | {"ts": event["ts"] + i * clock_error} for event in rank.events]
        top = {"deviceProperties": [H100], "distributedInfo": {"rank": i, "world_size": ranks}}
        (directory / f"rank{i}.pt.trace.json").write_bytes(trace(*events, **top))
    return (max(max(rank.now, *rank.free.values()) for rank in job.ranks) - 1000) / steps
