"""Profiles that grow in one way each, on which a careless loop takes time by the square."""

import json
import os
import pathlib
from collections.abc import Callable
from typing import NamedTuple

from make_run import MS, Plane

US = 10**6
Event = dict[str, object]


class Shape(NamedTuple):
    name: str
    write: Callable[[pathlib.Path, int], None]
    size: int
    commands: tuple[str, ...] = ("report overview",)

    def written(self, directory: pathlib.Path, times: int) -> pathlib.Path:
        place = directory / "shapes" / f"{self.name}-{times * self.size}"
        if not place.exists():
            unfinished = place.with_suffix(".part")
            unfinished.mkdir(parents=True, exist_ok=True)
            self.write(unfinished, times * self.size)
            unfinished.rename(place)
        return place


def tpu_steps(n: int, titles: int = 1, programs: int = 1, reached: float = 1) -> bytes:
    host, chip = Plane(0, "/host:CPU"), Plane(1, "/device:TPU:0", device_type_string="TPU v6 Lite")
    main = (1, "main")
    for step in range(n):
        at, program, run = (step + 1) * MS, 1 + step % programs, step + 1
        host.add(main, f"request {step % titles} served", at, at + MS - US, _r=1, step_num=step)
        host.add(
            main, "DoEnqueueProgram", at + US, at + 2 * US, run_id=run, queue_id=0, device_ordinal=0
        )
        if step < reached * n:
            span = at + 10 * US, at + 910 * US
            op = f"fusion.{program}"
            chip.declare(op, hlo_category="loop fusion", program_id=program, symbol_id=1)
            chip.add(
                (2, "XLA Modules"), f"jit_f{program}({program})", *span, run_id=run, queue_id=0
            )
            chip.add((3, "XLA Ops"), op, *span)
    return chip.encode() + host.encode()


def save_xplane(out: pathlib.Path, data: bytes) -> None:
    (out / "host.xplane.pb").write_bytes(data)


def runs(out: pathlib.Path, n: int) -> None:
    """The newest has an empty file. All are dated back, or xpview would wait for their writer."""
    data = tpu_steps(2)
    for i in range(n):
        run = out / f"plugins/profile/2026_01_01_{i // 3600:02}_{i // 60 % 60:02}_{i % 60:02}"
        run.mkdir(parents=True, exist_ok=True)
        for name, content in [("host", data)] + [("lost", b"")] * (i == n - 1):
            (run / f"{name}.xplane.pb").write_bytes(content)
            os.utime(run / f"{name}.xplane.pb", (1_767_225_600 + i,) * 2)


def call(category: str, name: str, at: int, length: int, thread: int = 1) -> Event:
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 7,
        "tid": thread,
        "ts": at,
        "dur": length,
    }


def marker(step: int, at: int, length: int, thread: int = 1) -> Event:
    return call("user_annotation", f"ProfilerStep#{step}", at, length, thread)


def kernel(name: str, launch_at: int, at: int, length: int, stream: int = 7) -> list[Event]:
    link = {"correlation": launch_at}
    return [
        call("cuda_runtime", "cudaLaunchKernel", launch_at, 4) | {"args": link},
        call("kernel", name, at, length, stream)
        | {"pid": 0, "args": link | {"device": 0, "stream": stream}},
    ]


def save_trace(out: pathlib.Path, events: list[Event], rank: int = 0, ranks: int = 1) -> None:
    trace = {
        "schemaVersion": 1,
        "deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}],
        "distributedInfo": {"backend": "nccl", "rank": rank, "world_size": ranks},
        "traceEvents": events,
    }
    (out / f"rank{rank}.pt.trace.json").write_text(json.dumps(trace))


def collectives(out: pathlib.Path, n: int) -> None:
    """Each step has an all-reduce, for which one of the two ranks is late."""
    for rank, length in enumerate((10, 70)):
        events = []
        for step in range(n):
            at, busy = 10**6 + step * 1000, 3 * length
            events += [marker(step, at, 1000)]
            events += [call("cpu_op", f"log_{i}", at + i * length, length) for i in range(3)]
            events += kernel("ncclKernel_AllReduce", at + busy, at + busy + 10, 900 - busy)
        save_trace(out, events, rank, 2)


def streams(out: pathlib.Path, n: int) -> None:
    """As many as there are steps, with two kernels on each."""
    events = []
    for step in range(n):
        at = 10**6 + step * 100
        events += [marker(step, at, 100)]
        events += kernel("gemm", at + 1, at + 10, 30, 1 + step)
        events += kernel("gemm", at + 10, at + 50, 30, 1 + (step + n // 2) % n)
    save_trace(out, events)


def step_threads(out: pathlib.Path, n: int) -> None:
    """Each thread has two of the steps."""
    events = []
    for step in range(2 * n):
        at, thread = 10**6 + step * 100, 1000 + step % n
        events += [marker(step, at, 100, thread), call("cpu_op", "aten::mm", at + 1, 50, thread)]
    save_trace(out, events)


def overlaps(out: pathlib.Path, n: int) -> None:
    """The events of one thread overlap, and none is inside another."""
    events = [call("serving", "request", 1000 + i, n) for i in range(n)]
    (out / "host.trace.json").write_text(json.dumps({"traceEvents": events}))


RUNS = Shape("runs", runs, 500)
STREAMS = Shape("streams", streams, 2000)
ALL = (
    Shape("steps", lambda out, n: save_xplane(out, tpu_steps(n)), 1000),
    Shape("empty-steps", lambda out, n: save_xplane(out, tpu_steps(n, reached=0.5)), 3000),
    Shape(
        "step-titles",
        lambda out, n: save_xplane(out, tpu_steps(n, titles=n)),
        3000,
        ("report overview", "report input"),
    ),
    Shape("programs", lambda out, n: save_xplane(out, tpu_steps(n, programs=n)), 2500, ("diff",)),
    Shape("collectives", collectives, 1600, ("report stragglers", "report overview")),
    RUNS,
    STREAMS,
    Shape("step-threads", step_threads, 1000, ("report overview", "export summary -o -")),
    Shape("overlaps", overlaps, 1000, ("report stats", "report events")),
)
