"""Timing commands, and judging the figures."""

import contextlib
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    mib: float


def peak_mib(pid: int) -> float:
    return (
        int(re.findall(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())[0])
        / 1024
    )


def temporary_mib(pid: int) -> float:
    """What the process has open that has no name: unlinked files, and files in memory."""
    sizes = {}
    for link in pathlib.Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            if not (status := link.stat()).st_nlink:
                sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values()) / 2**20


def peak_temporary_mib(command: list[str]) -> float:
    """In a run of its own, since the watching takes time."""
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with contextlib.suppress(OSError):
                peak = max(peak, temporary_mib(child.pid))
            time.sleep(0.002)
    if child.returncode:
        sys.exit(f"{command} failed")
    return peak


def whole_command(command: list[str], wanted: bytes = b"") -> Cost:
    """GNU time gives the command's own peak: a child of this process would start with ours."""
    started = time.perf_counter()
    output = subprocess.PIPE if wanted else subprocess.DEVNULL
    timed = ["time", "-f", "%M", *command]
    done = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - started
    if wanted and wanted not in done.stdout:
        sys.exit(f"{command} did not print {wanted!r}")
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def cpu_cost(command: list[str]) -> Cost:
    """The time on all cores together, which others' load hardly changes."""
    timed = ["time", "-f", "%U %S %M", *command]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    user, system, kib = map(float, done.stderr.split()[-3:])
    return Cost(user + system, kib / 1024)


def on_a_copy(path: pathlib.Path, measure: Callable[[pathlib.Path], Cost]) -> Cost:
    """The peer writes caches beside a profile, and a fresh copy is surely in the page cache."""
    with tempfile.TemporaryDirectory() as logdir:
        copy = pathlib.Path(logdir, "plugins/profile/run/host.xplane.pb")
        copy.parent.mkdir(parents=True)
        shutil.copyfile(path, copy)
        return measure(copy)


def medians(rounds: int, *measures: Callable[[], Cost]) -> list[Cost]:
    runs = [[measure() for measure in measures] for _ in range(rounds)]
    return [
        Cost(statistics.median(c.seconds for c in costs), statistics.median(c.mib for c in costs))
        for costs in zip(*runs, strict=True)
    ]


class Verdicts:
    def __init__(self) -> None:
        self.missed: list[str] = []

    def judge(self, name: str, figures: str, met: bool) -> None:
        print(f"{name:46} {figures:72} {'met' if met else 'MISSED'}", flush=True)
        self.missed += [] if met else [name]

    def at_most(self, name: str, ours: float, limit: float, unit: str) -> None:
        self.judge(name, f"{ours:9,.1f} {unit:5} at most {limit:,.0f}", ours <= limit)

    def ratio(
        self, name: str, ours: float, theirs: float, unit: str, peer: str, limit: float
    ) -> None:
        figures = f"{ours:9,.1f} {unit:5} {peer:10} {theirs:9,.1f} {unit:3} = {ours / theirs:.3f}"
        self.judge(name, f"{figures}, at most {limit:.3g}", ours <= limit * theirs)

    def times(self, name: str, ours: Cost, theirs: Cost, peer: str, limit: float) -> None:
        self.ratio(name, ours.seconds * 1e3, theirs.seconds * 1e3, "ms", peer, limit)

    def key_speed(self, name: str, seconds: list[float], median_limit: float = 16) -> None:
        median, slow = (statistics.quantiles(seconds, n=100)[i] * 1000 for i in (49, 98))
        figures = (
            f"half within {median:.1f} ms, 99% within {slow:.1f}; at most {median_limit} and 16"
        )
        self.judge(name, figures, median <= median_limit and slow <= 16)
