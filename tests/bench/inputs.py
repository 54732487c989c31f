"""The benchmark's inputs, each made when it is first asked for."""

import pathlib
import subprocess
import sys
from collections.abc import Callable

import extremes
from make_run import Plan, write_run
from repeat import repeat

EVENTS = 1_500_000


class Inputs:
    def __init__(self, directory: pathlib.Path, corpus: pathlib.Path) -> None:
        self.directory, self.corpus = directory, corpus

    def __getitem__(self, name: str) -> pathlib.Path:
        makers: dict[str, Callable[[pathlib.Path], object]] = {
            "one": lambda path: write_run(path.parent, Plan()),
            "ten": lambda path: write_run(path.parent, Plan(steps=10 * Plan.steps)),
            "pod": lambda path: write_run(path.parent, Plan(hosts=256, layers=4, steps=100)),
            "cpu": self.record_cpu,
            "gpu": lambda path: repeat(self.captured("jax-gfx950-te-fused-attn"), path, EVENTS),
            "tf": lambda path: repeat(self.captured("tf2-v100-multiworker"), path, EVENTS),
            "huge": lambda path: extremes.repeat_planes(self["ten"], path, 6),
            "tracks": lambda path: path.write_bytes(extremes.many_tracks()),
            "names": lambda path: path.write_bytes(extremes.many_names()),
            "deep": lambda path: path.write_bytes(extremes.deep_nesting()),
            "program": lambda path: path.write_bytes(extremes.large_program()),
        }
        path = self.directory / name / "worker-0.xplane.pb"
        if not path.exists():
            unfinished = self.directory / f"{name}.part"
            unfinished.mkdir(parents=True, exist_ok=True)
            makers[name](unfinished / path.name)
            unfinished.rename(path.parent)
        return path

    def long_trace(self, suffix: str = "") -> pathlib.Path:
        """A real PyTorch trace twelve times over. Each packing is alone in its directory."""
        directory = self.directory / "long-trace"
        if not directory.exists():
            unfinished, shared = directory.with_suffix(".part"), self.corpus.resolve().parent
            plain = unfinished / "json/rank0.json"
            plain.parent.mkdir(parents=True, exist_ok=True)
            real = shared / "samples/kineto-prefetch-stream/test.json.gz"
            subprocess.run(
                [sys.executable, shared / "tools/repeat-trace", real, "12", plain], check=True
            )
            for tool, ending in (("gzip", ".gz"), ("zstd", ".zst")):
                (unfinished / f"json{ending}").mkdir(exist_ok=True)
                with (unfinished / f"json{ending}/rank0.json{ending}").open("wb") as packed:
                    subprocess.run([tool, "-c", plain], stdout=packed, check=True)
            unfinished.rename(directory)
        return directory / f"json{suffix}/rank0.json{suffix}"

    def captured(self, name: str) -> pathlib.Path:
        return next((self.corpus / name).glob("*.xplane.pb"))

    def record_cpu(self, path: pathlib.Path) -> None:
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "jax"], check=True)
        subprocess.run(
            [sys.executable, pathlib.Path(__file__).with_name("record_cpu.py"), path], check=True
        )
