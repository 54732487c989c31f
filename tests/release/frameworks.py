"""usage: frameworks.py PROGRAM ENVIRONMENTS check|cost

What frameworks.sh runs, once it is cut off from the network."""

import contextlib
import itertools
import json
import pathlib
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

PROGRAM, ENVIRONMENTS, TASK = sys.argv[1:]
PORTS = itertools.count(9000)
PAIRS = 10


def eventually(condition: Callable[[], object], seconds: int = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class Job:
    def __init__(self, environment: str, width: int) -> None:
        self.port = str(next(PORTS))
        self.counter = pathlib.Path(f"{self.port}.steps")
        self.counter.write_bytes(bytes(8))
        script = pathlib.Path(__file__).with_name("job.py")
        python = f"{ENVIRONMENTS}/{environment}/bin/python"
        framework = environment.split("-")[0]
        with open(f"{self.port}.log", "w") as log:
            command = [python, str(script), framework, self.port, str(width), str(self.counter)]
            self.process = subprocess.Popen(command, stderr=log)

    def steps(self) -> int:
        return int.from_bytes(self.counter.read_bytes(), sys.byteorder)

    def runs_on(self, seconds: int = 60) -> None:
        goal = self.steps() + 3
        eventually(lambda: self.steps() >= goal or self.process.poll() is not None, seconds)
        assert self.process.poll() is None, pathlib.Path(f"{self.port}.log").read_text()

    def progress(self) -> tuple[float, int]:
        """The CPU time of all its threads, by the clock that clock_getcpuclockid() names."""
        return time.clock_gettime(~self.process.pid << 3 | 2), self.steps()


@contextlib.contextmanager
def running(environment: str, width: int = 256) -> Iterator[Job]:
    job = Job(environment, width)
    try:
        job.runs_on(600)
        yield job
    finally:
        job.process.kill()
        job.process.wait()


def start(job: Job, *options: str) -> subprocess.Popen[str]:
    command = [PROGRAM, "capture", job.port, *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(capture: subprocess.Popen[str], status: int = 0) -> tuple[str, str]:
    printed, errors = capture.communicate(timeout=120)
    assert capture.returncode == status, errors
    return printed.strip(), errors


def report(name: str, run: str) -> Any:
    return json.loads(subprocess.check_output([PROGRAM, "report", name, run, "--format", "json"]))


def gives_its_steps(job: Job, *options: str) -> None:
    before = job.steps()
    run, _ = finish(start(job, *options))
    numbers = {row["step"] for row in report("steps", run) if not row["partial"]}
    assert len(numbers) >= 3
    assert before <= min(numbers) <= max(numbers) <= job.steps()
    assert any(row["flops"] for row in report("ops", run))
    job.runs_on()


def survives_interruptions(job: Job) -> None:
    for ending, status in (signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL):
        capture = start(job, "--duration", "10m", "-o", ending.name)
        time.sleep(2)
        assert "busy" in finish(start(job), 1)[1]
        capture.send_signal(ending)
        finish(capture, status)
        job.runs_on()
    assert report("steps", "SIGINT")
    eventually(lambda: start(job, "--duration", "10ms").wait() == 0)


def is_left_alone_once_it_traces_itself(job: Job) -> None:
    capture = start(job, "--every", "5s", "--duration", "300ms")
    assert capture.stdout
    assert capture.stdout.readline()
    job.process.send_signal(signal.SIGUSR1)
    assert "stopped repeating" in finish(capture, 1)[1]
    job.runs_on()


def check() -> None:
    with running("jax") as job:
        gives_its_steps(job)
        survives_interruptions(job)
        is_left_alone_once_it_traces_itself(job)
    print("JAX: gives its steps, survives interruptions, and is left alone once it traces itself")
    with running("jax-0.8.3") as job:
        assert "--host-events" in finish(start(job), 1)[1]
        job.runs_on()
    print("JAX 0.8.3: is not hung")
    with running("jax-0.4.38") as job:
        gives_its_steps(job, "--host-events")
    print("JAX 0.4.38: saves its steps where they are looked for")
    with running("tensorflow") as job:
        gives_its_steps(job)
    print("TensorFlow: gives its steps")


def cpu_per_step(job: Job, wait: Callable[[], object]) -> float:
    cpu, steps = job.progress()
    wait()
    cpu_after, steps_after = job.progress()
    return (cpu_after - cpu) / (steps_after - steps)


def measure_pair(job: Job) -> tuple[float, float, float]:
    """CPU time a step without a capture; its ratio with one, reply included; bytes a step."""
    runs = []
    plain = cpu_per_step(job, lambda: time.sleep(2))
    captured = cpu_per_step(job, lambda: runs.append(finish(start(job))[0]))
    size = sum(path.stat().st_size for path in pathlib.Path(runs[0]).iterdir())
    return plain, captured / plain, size / len(report("steps", runs[0]))


def cost() -> None:
    for environment, width in ("jax", 8), ("jax", 512), ("tensorflow", 512):
        with running(environment, width) as job:
            measure_pair(job)
            plain, ratios, sizes = zip(*(measure_pair(job) for _ in range(PAIRS)), strict=True)
        low, middle, high = statistics.quantiles(ratios)
        print(
            f"{environment}: {statistics.median(plain) * 1e6:.0f} us of CPU a step; "
            f"captured, {middle:.2f} times that ({low:.2f} to {high:.2f}); "
            f"{statistics.median(sizes):.0f} bytes a step",
            flush=True,
        )


if __name__ == "__main__":
    # A shell starts a background job deaf to Ctrl-C, and children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    {"check": check, "cost": cost}[TASK]()
