"""The jobs on which compare_what_if.py tries the replay. The two of a pair differ in one part."""

import argparse
import contextlib
import dataclasses
import pathlib
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

Annotate = Callable[[str], contextlib.AbstractContextManager[Any]]
WARM_UP_STEPS, WIDTH, BATCH = 3, 128, 64


@dataclasses.dataclass(frozen=True)
class Job:
    load_ms: float = 4
    prefetches: bool = False
    log_ms: float = 0  # a pause at the end of each step
    rows: int = 256  # of the matmul that a pair may change
    late_ms: float = 0  # if any, there are two ranks, and rank 1 pauses so long before they meet


# Rank 0 pauses too, so that each rank is the late one in one job of the pair.
RANK_0_MS = 10
PAIRS = {
    "loader": (Job(load_ms=4), Job(load_ms=16)),
    "matmul": (Job(rows=256), Job(rows=4096)),
    "late-rank": (Job(late_ms=3), Job(late_ms=24)),
    "hidden-loader": (Job(2, prefetches=True, log_ms=10), Job(8, prefetches=True, log_ms=10)),
    "exposed-loader": (Job(2, prefetches=True, log_ms=10), Job(24, prefetches=True, log_ms=10)),
}


def pause(milliseconds: float, name: str, annotate: Annotate) -> None:
    """Stands for reading or writing, which takes time and no core."""
    if milliseconds:
        with annotate(name):
            time.sleep(milliseconds / 1000)


def loader(job: Job, count: int, annotate: Annotate) -> Callable[[], None]:
    """Returns what a step calls for its batch."""

    def load() -> None:
        pause(job.load_ms, "load_batch", annotate)

    def load_ahead() -> None:
        for _ in range(count + ready.maxsize + 1):
            load()
            ready.put(None)

    def take() -> None:
        with annotate("next_batch"):
            ready.get()

    if not job.prefetches:
        return load
    ready: queue.Queue[None] = queue.Queue(2)
    threading.Thread(target=load_ahead, daemon=True).start()
    return take


def wanted_captures() -> tuple[int, list[tuple[pathlib.Path, Job]]]:
    """The steps of each capture, and where each goes, by a recorder's command line.

    The jobs of a pair take turns, so that both meet the same load on the machine.
    """
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--steps", type=int, default=15)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=7, help="captures of each job in a repeat")
    parser.add_argument("--pairs", nargs="+", choices=PAIRS, default=list(PAIRS))
    asked = parser.parse_args()
    return asked.steps, [
        (asked.folder / pair / str(repeat) / str(round_number) / side, job)
        for repeat in range(asked.repeats)
        for pair in asked.pairs
        for round_number in range(asked.rounds)
        for side, job in zip(("fast", "slow"), PAIRS[pair], strict=True)
    ]
