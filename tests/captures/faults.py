"""What the captures with planted faults share. Each fault's true cost is timed as it is planted."""

import contextlib
import json
import socket
import time
from collections.abc import Iterator

from publish import HERE

STEPS, RECOMPILE_STEP, DELAY_SECONDS = 8, 4, 0.01


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0

    @contextlib.contextmanager
    def timing(self, counts: bool) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started if counts else 0

    def save(self, name: str) -> None:
        """As picoseconds a step."""
        path = HERE / "faults.json"
        if self.seconds:
            known = json.loads(path.read_text()) if path.exists() else {}
            known[name] = round(self.seconds / STEPS * 1e12)
            path.write_text(json.dumps(known, indent=1, sort_keys=True) + "\n")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
