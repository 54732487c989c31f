#!/usr/bin/env python3
"""Compare `report what-if` with jobs that were really changed: predict each capture of a pair from
the other. `make compare-what-if` installs JAX and PyTorch, records the pairs and runs this.
"""

import argparse
import dataclasses
import json
import pathlib
import statistics
import subprocess
import sys
from typing import Any

GOAL = 0.1
# What each pair changes. In JAX the ops have the names, and in PyTorch annotations around them.
PATTERNS = {
    ("jax", "matmul"): "provenance:/project/",
    ("jax", "late-rank"): "provenance:/only_rank_1/",
    ("torch", "matmul"): "^project$",
    ("torch", "late-rank"): "^only_rank_1$",
}
LOADER = "^load_batch$"


@dataclasses.dataclass(frozen=True)
class Prediction:
    factor: float
    before_ps: int
    predicted_ps: int
    measured_ps: int

    @property
    def error(self) -> float:
        return self.predicted_ps / self.measured_ps - 1

    def __str__(self) -> str:
        times_ps = (self.before_ps, self.predicted_ps, self.measured_ps)
        times = "".join(f"{time_ps / 1e9:10.2f}" for time_ps in times_ps)
        return f"{self.factor:7.2f}{times} {self.error:+7.1%}"


def report(xpview: str, *arguments: object) -> Any:
    command = [xpview, "report", *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def part_ps(xpview: str, capture: pathlib.Path, pattern: str) -> float:
    events = report(xpview, "events", capture, "--filter", pattern)
    return float(statistics.median(it["duration_ps"] for it in events if not it["derived"]))


def predict(xpview: str, first: pathlib.Path, second: pathlib.Path, pattern: str) -> Prediction:
    """All that the prediction takes from the second capture is the changed part's own time."""
    factor = part_ps(xpview, first, pattern) / part_ps(xpview, second, pattern)
    (row,) = report(xpview, "what-if", first, "--speedup", f"{pattern}={factor}")
    (real,) = report(xpview, "what-if", second, "--speedup", f"{pattern}=1")
    return Prediction(factor, row["before_ps"], row["after_ps"], real["before_ps"])


def median_of(rounds: list[Prediction]) -> Prediction:
    return Prediction(*map(statistics.median, zip(*map(dataclasses.astuple, rounds), strict=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xpview")
    parser.add_argument("folder", type=pathlib.Path, help="holds FRAMEWORK/PAIR/REPEAT/ROUND")
    asked, errors = parser.parse_args(), []
    print("framework pair           from  factor   step ms predicted  measured   error  spread")
    for pair in sorted(asked.folder.glob("*/*/")):
        pattern = PATTERNS.get((pair.parent.name, pair.name), LOADER)
        for first, second in (("slow", "fast"), ("fast", "slow")):
            repeats = [
                median_of(
                    [
                        predict(asked.xpview, it / first, it / second, pattern)
                        for it in repeat.iterdir()
                    ]
                )
                for repeat in sorted(pair.iterdir())
            ]
            errors += [abs(it.error) for it in repeats]
            # No prediction can be better than the job is steady.
            steps_ps = [it.measured_ps for it in repeats]
            spread = max(steps_ps) / min(steps_ps) - 1
            for it in repeats:
                print(f"{pair.parent.name:9} {pair.name:14} {first} {it} {spread:7.1%}")
    misses, median = sum(error > GOAL for error in errors), statistics.median(errors)
    print(f"{misses} of {len(errors)} are off by over {GOAL:.0%}; the median error is {median:.1%}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
