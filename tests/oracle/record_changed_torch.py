"""Records changed_jobs.py's pairs with PyTorch, for compare_what_if.py."""

import os
import pathlib
import tempfile

import torch
import torch.distributed
import torch.multiprocessing
from changed_jobs import BATCH, RANK_0_MS, WARM_UP_STEPS, WIDTH, Job, loader, pause, wanted_captures
from torch import profiler


def record(job: Job, steps: int, folder: pathlib.Path, rank: int = 0) -> None:
    weights, rows = torch.ones(WIDTH, WIDTH), torch.ones(job.rows, WIDTH)
    product, layer = torch.empty_like(rows), torch.nn.Linear(WIDTH, WIDTH)
    with profiler.profile(
        schedule=profiler.schedule(wait=0, warmup=WARM_UP_STEPS, active=steps, repeat=1),
        experimental_config=profiler._ExperimentalConfig(profile_all_threads=job.prefetches),
    ) as capture:
        next_batch = loader(job, WARM_UP_STEPS + steps, profiler.record_function)
        for _ in range(WARM_UP_STEPS + steps):
            next_batch()
            with profiler.record_function("project"):
                torch.mm(rows, weights, out=product)
            layer(product[:BATCH]).tanh().sum().backward()
            if job.late_ms:
                pause(
                    job.late_ms if rank else RANK_0_MS,
                    f"only_rank_{rank}",
                    profiler.record_function,
                )
                torch.distributed.all_reduce(layer.bias.grad)
            pause(job.log_ms, "write_log", profiler.record_function)
            capture.step()
    folder.mkdir(parents=True, exist_ok=True)
    capture.export_chrome_trace(str(folder / f"rank{rank}.pt.trace.json"))


def record_all(rank: int, meeting_file: str) -> None:
    torch.set_num_threads(1)
    steps, captures = wanted_captures()
    for folder, job in captures:
        if not job.late_ms and rank == 0:
            record(job, steps, folder)
    torch.distributed.init_process_group("gloo", f"file://{meeting_file}", rank=rank, world_size=2)
    for folder, job in captures:
        if job.late_ms:
            record(job, steps, folder, rank)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory() as directory:
        torch.multiprocessing.spawn(record_all, (f"{directory}/ranks",), nprocs=2)
