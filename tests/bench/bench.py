#!/usr/bin/env python3
"""Measure xpview beside xprof-rs, in alternating runs. `make bench` installs what this needs.

Exits 1 if a target is missed. doc/performance.md explains each measure.
"""

import argparse
import importlib.metadata
import os
import pathlib
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial

import peer
import shapes
from inputs import Inputs
from make_nsys import TABLES, write_export
from make_run import Plan, write_run
from make_snapshot import write_snapshot
from make_trace import write_trace
from measure import (
    Cost,
    Verdicts,
    cpu_cost,
    medians,
    on_a_copy,
    peak_temporary_mib,
    temporary_mib,
    whole_command,
)
from viewer import SlowLink, Viewer

PAGE_DOWN, PICK_A_RUN = "\x1b[6~", "R"
TITLES = {
    "one": "TPU run",
    "ten": "TPU run x10",
    "cpu": "JAX CPU",
    "gpu": "JAX GPU",
    "tf": "TensorFlow GPU",
}
EXTREMES = {
    "tracks": "5,000 tracks",
    "names": "A million names",
    "deep": "Nesting 10,000 deep",
    "program": "500,000 instructions",
}


def key_times(viewer: Viewer, keys: Sequence[str], count: int = 2000) -> list[float]:
    return [viewer.key(key)[0] for key in random.Random(0).choices(keys, k=count)]


class Bench(Verdicts):
    SECTIONS = (
        "opening",
        "reports",
        "scaling",
        "growth",
        "crowds",
        "keys",
        "scopes",
        "moves",
        "terminal",
        "extremes",
        "cold",
        "pytorch",
        "compressed",
        "nsys",
        "what_if",
        "snapshot",
        "pod",
    )

    def __init__(self, xpview: str, inputs: Inputs, rounds: int) -> None:
        super().__init__()
        self.xpview, self.inputs, self.rounds = xpview, inputs, rounds

    def rounds_on(self, name: str) -> int:
        """The shortest runs vary the most."""
        return {"ten": min(self.rounds, 3), "cpu": 3 * self.rounds, "gpu": 3 * self.rounds}.get(
            name, self.rounds
        )

    def view(self, name: str, pane: str = "timeline") -> Viewer:
        return Viewer(self.xpview, "--pane", pane, self.inputs[name])

    def first_frame(self, path: pathlib.Path) -> Cost:
        with Viewer(self.xpview, "--pane", "timeline", path) as viewer:
            return viewer.at_rest("Framework ops|TensorFlow Ops|XLA Modules|Layers")

    def report_on(self, report: str, wanted: bytes, path: pathlib.Path) -> Cost:
        return whole_command([self.xpview, "report", report, str(path)], wanted)

    def report(self, report: str, name: str, wanted: bytes = b"") -> Cost:
        return self.report_on(report, wanted, self.inputs[name])

    def all_reports(self) -> list[str]:
        listing = subprocess.check_output([self.xpview, "report", "--list"], text=True)
        return [line.split()[0] for line in listing.splitlines()]

    def opening(self) -> None:
        for name, title in TITLES.items():
            path = self.inputs[name]
            ours, load, theirs = medians(
                self.rounds_on(name),
                partial(on_a_copy, path, self.first_frame),
                partial(on_a_copy, path, partial(self.report_on, "diagnostics", b"")),
                partial(on_a_copy, path, peer.first_view),
            )
            self.times(
                f"{title}, {path.stat().st_size / 1e6:.0f} MB: first full frame",
                ours,
                theirs,
                "xprof-rs",
                1 / 8,
            )
            self.ratio("  peak memory", ours.mib, theirs.mib, "MiB", "xprof-rs", 1 / 8)
            print(f"  the load alone: {load.seconds * 1e3:,.0f} ms, {load.mib:,.0f} MiB")
            if name == "ten":
                self.ratio(
                    "  peak memory", ours.mib, path.stat().st_size / 2**20, "MiB", "the file", 1
                )

    def reports(self) -> None:
        """xprof-rs finds no ops in the CPU capture or in TensorFlow's."""
        for report, command, wanted, answered, limit, names in (
            ("op-tree", "get_hlo_op_profile", b"fusion", b"fusion", 1 / 2, "one ten gpu"),
            (
                "overview",
                "get_overview",
                b"duty cycle",
                b"performance_summary",
                1 / 3,
                "one ten gpu tf",
            ),
            (
                "stats",
                "aggregate_xplane_events",
                b"Count",
                b"aggregates",
                3 / 4,
                "one ten cpu gpu tf",
            ),
        ):
            for name in names.split():
                ours, theirs = medians(
                    self.rounds_on(name),
                    partial(on_a_copy, self.inputs[name], partial(self.report_on, report, wanted)),
                    partial(peer.command, self.inputs[name], command, answered),
                )
                self.times(
                    f"report {report}, {TITLES[name]}",
                    ours,
                    theirs,
                    "xprof-rs",
                    1 if name == "cpu" else limit,
                )

    def scaling(self) -> None:
        growth = {}
        for report in self.all_reports():
            rounds = 1 if report == "events" else min(self.rounds, 5)
            one, ten = medians(
                rounds, partial(self.report, report, "one"), partial(self.report, report, "ten")
            )
            growth[report] = ten.seconds / one.seconds, ten.mib / one.mib
        for index, (what, limit) in enumerate((("time", 12), ("memory", 11))):
            for place, (factor, report) in enumerate(
                sorted(((g[index], r) for r, g in growth.items()), reverse=True)
            ):
                if not place or factor > limit:
                    self.at_most(
                        f"Ten times the events: {what}, at worst ({report})", factor, limit, "times"
                    )

    def growth(self) -> None:
        """Ten times the input costs 10 times as much in proportion, and 100 by the square."""
        for shape in shapes.ALL:
            places = [shape.written(self.inputs.directory, times) for times in (1, 10)]
            for command in shape.commands:
                words = command.split()
                small, large = (
                    min(
                        cpu_cost([self.xpview, *words, *[str(place)] * (1 + (command == "diff"))])
                        for _ in range(min(self.rounds, 3))
                    )
                    for place in places
                )
                self.judge(
                    f"{shape.name} x10: {' '.join(words[:2])}",
                    f"{small.seconds:.2f} to {large.seconds:.2f} s of CPU, "
                    f"{small.mib:.0f} to {large.mib:.0f} MiB; at most 25 times",
                    large.seconds <= 25 * small.seconds + 0.1 and large.mib <= 25 * small.mib,
                )

    def crowds(self) -> None:
        streams = shapes.STREAMS.written(self.inputs.directory, 2)
        with Viewer(self.xpview, "--pane", "timeline", streams) as viewer:
            viewer.at_rest("GPU")
            self.key_speed(
                "Timeline keys, 4,000 streams", key_times(viewer, [*"wsadhljk.", PAGE_DOWN], 300)
            )
        runs = shapes.RUNS.written(self.inputs.directory, 20)
        with Viewer(self.xpview, "--watch", runs) as viewer:
            viewer.at_rest()
            before = viewer.cpu_seconds()
            time.sleep(5)
            share = (viewer.cpu_seconds() - before) / 5
            self.at_most("--watch over 10,000 runs: share of a core", 100 * share, 25, "%")
            viewer.send(PICK_A_RUN)
            opened = viewer.at_rest("Runs, newest first")
            self.at_most("  the run picker opens", opened.seconds * 1e3, 1000, "ms")
            self.key_speed("  its keys", key_times(viewer, [*"jk", PAGE_DOWN], 300))

    def keys(self) -> None:
        with self.view("ten") as viewer:
            viewer.send("zz")
            viewer.at_rest("(?s)(Framework ops.*){3}")
            by_zoom = []
            for zoom in range(0, 40, 4):
                viewer.key("0" + "w" * zoom)
                keys = [
                    key
                    for pair in random.Random(zoom).choices(
                        ["ws", "ad", "da", "hl", ".,", "jk", "  "], k=200
                    )
                    for key in pair
                ]
                by_zoom.append([viewer.key(key)[0] for key in keys])
            self.key_speed(
                "Timeline keys, 20 million events, all zooms",
                [t for times in by_zoom for t in times],
                5,
            )
            self.key_speed("  the slowest zoom", max(by_zoom, key=statistics.median), 5)
        with self.view("ten", "ops") as viewer:
            viewer.at_rest("All ops")
            self.key_speed("Op tree keys, 20 million events", key_times(viewer, "jjjkhl* "), 5)
        for dump in self.inputs.corpus.glob("xla-dump-*/*after_optimizations.hlo.pb"):
            for pane, ready, keys in (
                ("hlo", "ENTRY", [*"jjk"]),
                ("memory", "Peak, at", [*"hljkws"]),
            ):
                with Viewer(self.xpview, "--pane", pane, dump) as viewer:
                    viewer.at_rest(ready)
                    self.key_speed(
                        f"Keys of the {pane} pane, a real dump",
                        key_times(viewer, [*keys, PAGE_DOWN]),
                    )

    def scopes(self) -> None:
        with self.view("ten") as viewer:
            viewer.at_rest("Framework ops")
            searches = []
            for pattern in ("fusion", "all-reduce", r"\.1\d7$", "dot|conv", "layer4", "."):
                viewer.send(f"/{pattern[:-1]}")
                viewer.at_rest(f"/{re.escape(pattern[:-1])}", 0.4)
                viewer.send(pattern[-1])
                found = rf"/{re.escape(pattern)} .*match [\d,]+/"
                searches.append(viewer.at_rest(found, 0.4, is_idle=False).seconds)
                viewer.send("\x1b")
                viewer.at_rest(quiet=0.4)
            self.at_most(
                "Search of 20 million events, the slowest of 6", max(searches) * 1e3, 100, "ms"
            )
            viewer.send("3")
            viewer.at_rest("All ops")
            ranges, answers = [], []
            for steps in range(4, 11):
                viewer.send("2X0" + "h" * steps + "m" + "l" * (7 * steps) + "m")
                viewer.at_rest(quiet=0.4)
                if steps % 2:
                    viewer.send("3")
                    ranges.append(viewer.at_rest("All ops", 0.4).seconds)
                else:
                    answers += [viewer.key(key)[0] for key in "3jk"]
                    viewer.send("\x0c")
                    viewer.at_rest(quiet=0.4)
            self.at_most(
                "A new range in the op tree, the slowest of 3", max(ranges) * 1e3, 100, "ms"
            )
            self.at_most("  keys meanwhile, the slowest", max(answers) * 1e3, 100, "ms")

    def moves(self) -> None:
        for title, pane, first, keys in (
            ("event, zoomed out", "timeline", "0", "l" * 40 + "h" * 40),
            ("event, zoomed in", "timeline", "0" + "w" * 14, "l" * 20 + "h" * 20),
            ("row", "timeline", "0" + "w" * 12, "j" * 12 + "k" * 12),
            ("row of the op tree", "ops", "*", "j" * 20 + "k" * 20),
        ):
            for details in ("", "D"):
                with self.view("one", pane) as viewer:
                    viewer.at_rest("Framework ops|All ops")
                    viewer.send(details + first)
                    viewer.at_rest()
                    moves = [move for move in map(viewer.move, keys) if not move.scrolled]
                sizes = [move.bytes for move in moves]
                texts = [len("".join(move.new_details).encode()) for move in moves]
                places = [len(move.new_details) for move in moves]
                figures = f"median {statistics.median(sizes):.0f} B, most {max(sizes)}, under 300"
                if not details:
                    figures += f"; new text {statistics.median(texts):.0f} B, most {max(texts)}"
                    figures += f", in {statistics.median(places):.0f} places"
                name = "  with the details hidden" if details else f"Move to the next {title}"
                self.judge(name, figures, max(sizes) < 300)

    def terminal(self) -> None:
        with self.view("one") as viewer:
            viewer.at_rest("Framework ops")
            zooms = [viewer.key(key)[1] for key in "w" * 24 + "s" * 24 + "w" * 12]
            self.at_most("Bytes of a zoom, the most", max(zooms), 32_000, "B")
            viewer.send("\x0c")
            viewer.at_rest()
            before = viewer.wake_ups()
            time.sleep(60)
            self.at_most("Wake-ups in a minute", viewer.wake_ups() - before, 0, "")
        with self.view("one") as viewer:
            link = SlowLink(viewer)
            link.hold("")
            for title, keys in (
                ("zoom", "w" * 12),
                ("pan", "d" * 90),
                ("move", "l" * 90),
                ("zoom out", "s" * 12),
            ):
                self.at_most(
                    f"Slow link: screen stops after a held {title}",
                    link.hold(keys) * 1e3,
                    link.allowance() * 1e3,
                    "ms",
                )

    def extremes(self) -> None:
        size = self.inputs["huge"].stat().st_size / 2**30
        for title, cost in (
            ("first frame", self.first_frame(self.inputs["huge"])),
            ("overview", self.report("overview", "huge", b"duty cycle")),
        ):
            self.at_most(
                f"{size:.1f} GiB file: {title} in {cost.seconds:.1f} s", cost.mib, 4096, "MiB"
            )
        tree = self.report("op-tree", "names", b"MatMul")
        self.at_most(f"A million ops: op-tree in {tree.seconds:.1f} s", tree.mib, 800, "MiB")
        for name, title in EXTREMES.items():
            slowest, report = max(
                (self.report(report, name), report) for report in self.all_reports()
            )
            with self.view(name) as viewer:
                opened = viewer.at_rest()
                print(
                    f"{title}: first frame {opened.seconds:.2f} s, {opened.mib:.0f} MiB;", end=" "
                )
                print(f"slowest report, {report}, {slowest.seconds:.2f} s, {slowest.mib:.0f} MiB")
                self.key_speed(
                    "  timeline keys", key_times(viewer, [*"wwsadhljk. ", PAGE_DOWN], 500)
                )

    def cold(self) -> None:
        path = self.inputs["ten"]

        def uncached(command: list[str]) -> Cost:
            with path.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return whole_command(command)

        ours, read, warm = medians(
            3,
            partial(uncached, [self.xpview, "report", "overview", str(path)]),
            partial(uncached, ["cat", str(path)]),
            partial(self.report, "overview", "ten"),
        )
        self.times(
            "Cold page cache: report overview, TPU run x10",
            ours,
            Cost(read.seconds + warm.seconds, 0),
            "cat + warm",
            1,
        )

    def pytorch(self) -> None:
        path = self.inputs.directory / "torch" / "rank0.pt.trace.json"
        if not path.exists():
            write_trace(path)
            subprocess.run(["gzip", "--keep", "--force", str(path)], check=True)
        load = "import json, sys; print(len(json.load(open(sys.argv[1]))['traceEvents']), 'events')"
        ours, python, packed, gzip = medians(
            min(self.rounds, 3),
            lambda: whole_command([self.xpview, "report", "kernels", str(path)], b"gemm"),
            lambda: whole_command([sys.executable, "-c", load, str(path)], b"events"),
            lambda: whole_command([self.xpview, "report", "kernels", f"{path}.gz"], b"gemm"),
            lambda: whole_command(["gzip", "-dc", f"{path}.gz"]),
        )
        size = path.stat().st_size
        self.times(
            f"report kernels, {size / 1e6:.0f} MB of PyTorch", ours, python, "json.load", 1 / 8
        )
        self.ratio("  peak memory", ours.mib, size / 2**20, "MiB", "the file", 1 / 2)
        self.times("  gzipped", packed, gzip, "gzip -dc", 1.5)

    def compressed(self) -> None:
        plain, gzipped, zstd = map(self.inputs.long_trace, ("", ".gz", ".zst"))
        size = plain.stat().st_size
        of_plain, of_gzip, of_zstd, gunzip, overview = medians(
            self.rounds,
            *(partial(self.report_on, "kernels", b"gemm", path) for path in (plain, gzipped, zstd)),
            partial(whole_command, ["gzip", "-dc", str(gzipped)]),
            partial(self.report_on, "overview", b"ProfilerStep", gzipped),
        )

        def space(name: str, mib: float) -> None:
            self.ratio(name, mib, size / 2**20, "MiB", "unpacked", 1 / 2)

        for name, path, ours, theirs, other, limit in (
            (
                f"report kernels, {size / 1e6:.0f} MB of real PyTorch, gzip",
                gzipped,
                of_gzip,
                gunzip,
                "gzip -dc",
                0.6,
            ),
            ("The same in zstd", zstd, of_zstd, of_plain, "plain", 1.25),
        ):
            self.times(name, ours, theirs, other, limit)
            temporary = peak_temporary_mib([self.xpview, "report", "kernels", str(path)])
            space("  peak memory and temporary space", ours.mib + temporary)
        with Viewer(self.xpview, "--pane", "timeline", gzipped) as viewer:
            opened = viewer.at_rest("Stream")
            space(
                f"The viewer on the gzip, up in {opened.seconds:.1f} s: the same",
                opened.mib + temporary_mib(viewer.process.pid),
            )
        hta = peer.breakdowns(gzipped)
        self.times("report overview on the gzip", overview, hta, "HTA", 1 / 50)
        self.ratio("  peak memory", overview.mib, hta.mib, "MiB", "HTA", 1 / 11)

    def nsys(self) -> None:
        path = self.inputs.directory / "nsys" / "report.sqlite"
        if not path.exists():
            write_export(path)
        dump = "".join(f"SELECT * FROM {table};" for table in TABLES)
        ours, shell = medians(
            min(self.rounds, 3),
            lambda: whole_command([self.xpview, "report", "kernels", str(path)], b"gemm"),
            lambda: whole_command(["sqlite3", "-readonly", str(path), dump]),
        )
        name = f"report kernels, {path.stat().st_size / 1e6:.0f} MB of Nsight Systems"
        self.times(name, ours, shell, "sqlite3", 1)
        print(f"  peak memory: {ours.mib:,.0f} MiB")

    def snapshot(self) -> None:
        path = self.inputs.directory / "snapshot" / "rank0.pickle"
        if not path.exists():
            write_snapshot(path)
        load = "import os, pickle, sys; whole = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)"
        ours, python = medians(
            min(self.rounds, 3),
            lambda: whole_command([self.xpview, "report", "overview", str(path)], b"GPU 0"),
            lambda: whole_command([sys.executable, "-c", load, str(path)]),
        )
        name = f"report overview, {path.stat().st_size / 1e6:.0f} MB of snapshot"
        self.times(name, ours, python, "pickle.load", 1 / 3)
        self.ratio("  peak memory", ours.mib, python.mib, "MiB", "pickle.load", 1 / 3)

    def what_if(self) -> None:
        """What it adds to loading the profile and finding its steps, as in the viewer."""
        run = self.inputs.directory / "long-step"
        if not run.exists():
            write_run(run, Plan(devices=4, layers=782, steps=1))
        ask = [self.xpview, "report", "what-if", "--speedup", "class:matmul=2", str(run)]
        replayed, loaded = medians(
            self.rounds,
            lambda: whole_command(ask, b"matmul 2x faster"),
            lambda: whole_command([self.xpview, "report", "steps", str(run)], b"train"),
        )
        added_ms = (replayed.seconds - loaded.seconds) * 1e3
        self.at_most("what-if, a step of 100,000 events", added_ms, 100, "ms")

    def pod(self) -> None:
        raw, summaries = str(self.inputs["pod"].parent), f"{self.inputs.directory}/summaries/"
        subprocess.run([self.xpview, "export", "summary", "-o", summaries, raw], check=True)
        reduced, whole, ops = medians(
            self.rounds,
            lambda: whole_command([self.xpview, "report", "overview", summaries], b"256 hosts"),
            lambda: whole_command([self.xpview, "report", "overview", raw], b"256 hosts"),
            lambda: whole_command([self.xpview, "report", "ops", raw], b"102,400"),
        )
        self.times("report overview, 256 summaries", reduced, whole, "raw files", 1 / 5)
        self.at_most("report ops, 256 raw files: peak memory", ops.mib, 100, "MiB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xpview")
    parser.add_argument("directory", type=pathlib.Path, help="where the inputs are generated")
    parser.add_argument("--only", nargs="+", choices=Bench.SECTIONS, default=Bench.SECTIONS)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    corpus = os.environ.get("XPVIEW_CORPUS") or parser.error(
        "set XPVIEW_CORPUS to the real profiles"
    )
    bench = Bench(args.xpview, Inputs(args.directory, pathlib.Path(corpus)), args.rounds)
    print(
        f"{len(os.sched_getaffinity(0))} cores; xprof-rs {importlib.metadata.version('xprof-rs')}"
    )
    for section in args.only:
        getattr(bench, section)()
    print(f"{len(bench.missed)} missed")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
