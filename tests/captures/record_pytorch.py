#!/usr/bin/env python3
"""Record the PyTorch fixtures beside this script (pip install torch).

One has stacks, shapes and memory. The others have one fault each, or none: see faults.py.
"""

import os
import pathlib
import tempfile
import time
from collections.abc import Callable

import torch
import torch.distributed
import torch.multiprocessing
from faults import DELAY_SECONDS, RECOMPILE_STEP, STEPS, Stopwatch, free_port
from publish import save
from torch import nn, profiler


class Images:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def __len__(self) -> int:
        return 1000

    def __getitem__(self, index: int) -> torch.Tensor:
        if self.seconds:
            time.sleep(self.seconds)
        return torch.ones(4, 3, 16, 16)


def record(name: str, steps: int, step: Callable[[int], None], detailed: bool = False) -> None:
    schedule = profiler.schedule(wait=0, warmup=1, active=steps, repeat=1)
    with profiler.profile(
        schedule=schedule, with_stack=detailed, record_shapes=detailed, profile_memory=detailed
    ) as capture:
        for number in range(steps + 1):
            step(number)
            capture.step()
    with tempfile.TemporaryDirectory() as directory:
        capture.export_chrome_trace(f"{directory}/trace.json")
        save(f"{name}.pt.trace.json", pathlib.Path(directory, "trace.json").read_bytes())


def record_model() -> None:
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 16 * 16, 10)
    )
    batches = iter(torch.utils.data.DataLoader(Images(0.002), batch_size=None))

    def train(number: int) -> None:
        model(next(batches)).sum().backward()

    record("torch-model", 2, train, detailed=True)


def work(rows: torch.Tensor) -> torch.Tensor:
    return torch.tanh(rows @ rows.T).sum()


def record_fault(fault: str, name: str, rank: int = 0) -> None:
    loader = torch.utils.data.DataLoader(
        Images(DELAY_SECONDS if fault == "input" else 0), batch_size=None
    )
    size = 300 if fault == "straggler" else 600  # two ranks share the cores, and should not compete
    batches, rows, watch = iter(loader), torch.ones(size, size), Stopwatch()
    compiled = torch.compile(work, backend="eager", dynamic=False)
    compiled(rows)

    def train(number: int) -> None:
        with watch.timing(fault == "input" and number > 0):
            next(batches)
        with watch.timing(fault == "straggler" and rank == 1 and number > 0):
            if fault == "straggler" and rank == 1:
                with profiler.record_function("write_log"):
                    # The rank also computes about 1 ms more slowly after it has slept.
                    time.sleep(2 * DELAY_SECONDS)
        if fault == "recompile" and number == RECOMPILE_STEP:
            with watch.timing(True):
                compiled(rows[:8])
        total = compiled(rows)
        if fault == "straggler":
            torch.distributed.all_reduce(total)

    record(name, STEPS, train)
    watch.save(f"torch-{fault}")


def record_rank(rank: int, port: int) -> None:
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=rank, world_size=2)
    record_fault("straggler", f"torch-straggler/rank{rank}", rank)
    torch.distributed.destroy_process_group()


def main() -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    record_model()
    for fault in ("healthy", "input", "recompile"):
        record_fault(fault, f"torch-{fault}")
    torch.multiprocessing.spawn(record_rank, (free_port(),), nprocs=2)


if __name__ == "__main__":
    main()
