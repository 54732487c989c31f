#!/usr/bin/env python3
"""Measure xpview beside xprof-rs, in alternating runs. `make bench` installs what this needs.

Exits 1 if a target is missed. doc/performance.md explains each measure.
"""

import argparse
import fcntl
import importlib.metadata
import os
import pathlib
import random
import re
import select
import shutil
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyte
from make_run import Plan, write_run
from make_trace import write_trace

ROWS, COLUMNS = 50, 200
FRAME_END, FRAME_ANSWER = b"\x1b[5n", b"\x1b[0n"
PEER = str(pathlib.Path(sys.executable).parent / "xprof-rs")


class Cost(NamedTuple):
    seconds: float
    mib: float


def peak_mib(pid: int) -> float:
    return (
        int(re.findall(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())[0])
        / 1024
    )


class Viewer:
    """xpview on a pty. It ends each frame with a status query, which this answers."""

    def __init__(self, *command: str) -> None:
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.unread = b""
        env = os.environ | {"TERM": "tmux-256color", "LC_ALL": "C.UTF-8"}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, env=env)
        os.close(slave)

    def frame(self, patience: float) -> tuple[float, bytes] | None:
        while FRAME_END not in self.unread:
            if not select.select([self.master], [], [], patience)[0]:
                return None
            self.unread += os.read(self.master, 1 << 20)
        arrived = time.perf_counter()
        data, self.unread = self.unread.split(FRAME_END, 1)
        os.write(self.master, FRAME_ANSWER)
        return arrived, data

    def first_frame_with(self, wanted: str, count: int = 1) -> Cost:
        """Frames are interpreted only afterwards, so as to take no core from the viewer."""
        while True:
            frames = list(iter(lambda: self.frame(1), None))
            for arrived, data in frames:
                self.stream.feed(data)
                text = "\n".join(self.screen.display)
                if text.count(wanted) >= count and " working" not in text:
                    return Cost(arrived - self.started, peak_mib(self.process.pid))
            if not frames:
                sys.exit("no full frame came:\n" + "\n".join(self.screen.display))

    def key_seconds(self, key: str) -> float:
        while self.frame(0.002):
            pass
        sent = time.perf_counter()
        os.write(self.master, key.encode())
        return (self.frame(10) or sys.exit(f"no frame after {key!r}"))[0] - sent

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)


def first_frame(xpview: str, path: pathlib.Path, every_device: bool = False) -> Cost:
    viewer = Viewer(xpview, "--pane", "timeline", str(path))
    if every_device:
        os.write(viewer.master, b"zz")
    cost = viewer.first_frame_with("Framework ops", 4 if every_device else 1)
    viewer.close()
    return cost


def key_times(command: list[str], ready: str, first: str, keys: Sequence[str]) -> list[float]:
    viewer = Viewer(*command)
    os.write(viewer.master, first.encode())
    viewer.first_frame_with(ready)
    times = [viewer.key_seconds(key) for key in random.Random(0).choices(keys, k=2000)]
    viewer.close()
    return times


def on_a_copy(path: pathlib.Path, measure: Callable[[pathlib.Path], Cost]) -> Cost:
    """The peer writes caches beside a profile, so each of its runs gets a fresh copy."""
    with tempfile.TemporaryDirectory() as logdir:
        copy = pathlib.Path(logdir, "plugins/profile/run/host.xplane.pb")
        copy.parent.mkdir(parents=True)
        shutil.copyfile(path, copy)
        return measure(copy)


def peer_first_view(path: pathlib.Path) -> Cost:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    query = "run=run&tag=trace_viewer@&host=host&resolution=8000"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [PEER, "--logdir", str(path.parents[3]), "--host", "127.0.0.1", "--port", str(port)]
    started = time.perf_counter()
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            try:
                url = f"http://127.0.0.1:{port}/data/plugin/profile/data?{query}"
                if b"traceEvents" not in direct.open(url).read():
                    break
                return Cost(time.perf_counter() - started, peak_mib(server.pid))
            except urllib.error.URLError as error:
                if not isinstance(error.reason, ConnectionRefusedError):
                    raise
                time.sleep(0.005)
        sys.exit("xprof-rs sent no timeline")
    finally:
        server.kill()
        server.wait()


def whole_command(command: list[str], wanted: bytes) -> Cost:
    """GNU time gives the command's own peak: a child of this process would start with ours."""
    started = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    seconds = time.perf_counter() - started
    if wanted not in done.stdout:
        sys.exit(f"{command} did not print {wanted!r}")
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def peer_overview(path: pathlib.Path) -> Cost:
    return whole_command([PEER, "get_overview", str(path.parent)], b"duty_cycle")


def peer_op_profile(path: pathlib.Path) -> Cost:
    return whole_command([PEER, "get_hlo_op_profile", str(path.parent)], b"convolution fusion")


def medians(rounds: int, *measures: Callable[[], Cost]) -> list[Cost]:
    runs = [[measure() for measure in measures] for _ in range(rounds)]
    return [
        Cost(statistics.median(c.seconds for c in costs), statistics.median(c.mib for c in costs))
        for costs in zip(*runs, strict=True)
    ]


def compare(
    name: str, ours: float, theirs: float, unit: str, parts: float, peer: str = "xprof-rs"
) -> bool:
    met = ours * parts <= theirs
    print(f"{name:44} {ours:7.1f} {unit:3} {peer:9} {theirs:7.1f} {unit:3}", end=" ")
    print(f"1/{theirs / ours:<5.2f} target 1/{parts:.3g}  {'met' if met else 'MISSED'}")
    return met


def judge_keys(name: str, seconds: list[float]) -> bool:
    median, slow = (statistics.quantiles(seconds, n=100)[i] * 1000 for i in (49, 98))
    print(f"{name:44} median {median:.1f} ms, 99% within {slow:.1f} ms", end="  ")
    print(f"target 16 ms  {'met' if slow <= 16 else 'MISSED'}")
    return slow <= 16


def judge_pytorch(xpview: str, directory: pathlib.Path, rounds: int) -> list[bool]:
    path = directory / "torch" / "rank0.pt.trace.json"
    if not path.exists():
        write_trace(path)
        subprocess.run(["gzip", "--keep", "--force", str(path)], check=True)
    load = "import json, sys; print(len(json.load(open(sys.argv[1]))['traceEvents']), 'events')"
    ours, python, packed, gzip = medians(
        min(rounds, 3),
        lambda: whole_command([xpview, "report", "kernels", str(path)], b"gemm"),
        lambda: whole_command([sys.executable, "-c", load, str(path)], b"events"),
        lambda: whole_command([xpview, "report", "kernels", f"{path}.gz"], b"gemm"),
        lambda: whole_command(["sh", "-c", 'gzip -dc "$0" >/dev/null', f"{path}.gz"], b""),
    )
    size = path.stat().st_size
    return [
        compare(
            f"report kernels, {size / 1e6:.0f} MB of PyTorch",
            ours.seconds * 1e3,
            python.seconds * 1e3,
            "ms",
            8,
            "json.load",
        ),
        compare("  peak memory", ours.mib, size / 2**20, "MiB", 2, "the file"),
        compare("  gzipped", packed.seconds * 1e3, gzip.seconds * 1e3, "ms", 1 / 1.5, "gzip -dc"),
    ]


def judge_pod(xpview: str, directory: pathlib.Path, rounds: int) -> list[bool]:
    raw, summaries = str(directory / "pod"), f"{directory}/summaries/"
    if not pathlib.Path(raw, "worker-255.xplane.pb").exists():
        write_run(pathlib.Path(raw), Plan(hosts=256, layers=4, steps=100))
    subprocess.run([xpview, "export", "summary", "-o", summaries, raw], check=True)
    reduced, whole, ops = medians(
        rounds,
        lambda: whole_command([xpview, "report", "overview", summaries], b"256 hosts"),
        lambda: whole_command([xpview, "report", "overview", raw], b"256 hosts"),
        lambda: whole_command([xpview, "report", "ops", raw], b"102,400"),
    )
    return [
        compare(
            "report overview, 256 summaries",
            reduced.seconds * 1e3,
            whole.seconds * 1e3,
            "ms",
            5,
            "raw files",
        ),
        compare("report ops, 256 raw files: peak memory", ops.mib, 100, "MiB", 1, "the limit"),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xpview")
    parser.add_argument("directory", type=pathlib.Path, help="where the input is generated")
    parser.add_argument("--corpus", type=pathlib.Path, default=os.environ.get("XPVIEW_CORPUS"))
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    path = args.directory / "one" / "worker-0.xplane.pb"
    if not path.exists():
        write_run(path.parent, Plan())
    print(f"{path.stat().st_size / 1e6:.0f} MB; {len(os.sched_getaffinity(0))} cores;", end=" ")
    print(f"xprof-rs {importlib.metadata.version('xprof-rs')}; medians of {args.rounds} runs")
    report = [args.xpview, "report", "op-tree", str(path)]
    ours, unfolded, theirs, tree, their_tree, overview, their_overview = medians(
        args.rounds,
        lambda: first_frame(args.xpview, path),
        lambda: first_frame(args.xpview, path, every_device=True),
        lambda: on_a_copy(path, peer_first_view),
        lambda: whole_command(report, b"convolution fusion"),
        lambda: on_a_copy(path, peer_op_profile),
        lambda: whole_command([args.xpview, "report", "overview", str(path)], b"duty cycle"),
        lambda: on_a_copy(path, peer_overview),
    )
    viewer = [args.xpview, str(path), "--pane"]
    results = [
        compare("First full timeline frame", ours.seconds * 1e3, theirs.seconds * 1e3, "ms", 5),
        compare("  peak memory", ours.mib, theirs.mib, "MiB", 4),
        compare("report op-tree", tree.seconds * 1e3, their_tree.seconds * 1e3, "ms", 1),
        compare("report overview", overview.seconds * 1e3, their_overview.seconds * 1e3, "ms", 2),
        judge_keys(
            "Timeline keys, every device unfolded",
            key_times([*viewer, "timeline"], "Source", "zz", "wwwssadhljk.f0 "),
        ),
        judge_keys("Op tree keys", key_times([*viewer, "ops"], "by_program", "", "jjjkhl* ")),
    ]
    for dump in args.corpus.glob("xla-dump-*/*after_optimizations.hlo.pb") if args.corpus else []:
        viewer = [args.xpview, str(dump), "--pane"]
        page_down = "\x1b[6~"
        hlo_times = key_times([*viewer, "hlo"], "ENTRY", "", [*"jjk", page_down])
        heap_times = key_times([*viewer, "memory"], "Peak, at", "", [*"hljkws", page_down])
        results.append(judge_keys("HLO pane keys, a real dump", hlo_times))
        results.append(judge_keys("Memory pane keys, the same", heap_times))
    results += judge_pytorch(args.xpview, args.directory, args.rounds)
    results += judge_pod(args.xpview, args.directory, args.rounds)
    print("Start, then unfold every device and build its derived tracks (no target):", end=" ")
    print(f"{unfolded.seconds * 1e3:.0f} ms, {unfolded.mib:.0f} MiB")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
