"""xpview on a pty, with this as its terminal."""

import difflib
import fcntl
import heapq
import os
import pathlib
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Callable
from typing import NamedTuple

import pyte
from measure import Cost, peak_mib

ROWS, COLUMNS, SIDE = 50, 200, 80
FRAME_END, FRAME_ANSWER = b"\x1b[5n", b"\x1b[0n"


class Screen(pyte.Screen):
    """pyte lacks the two commands that ncurses scrolls with."""

    def scroll_up(self, count: int = 1) -> None:
        self.at_top(self.delete_lines, count)

    def scroll_down(self, count: int = 1) -> None:
        self.at_top(self.insert_lines, count)

    def at_top(self, shift: Callable[[int], None], count: int) -> None:
        place = self.cursor.x, self.cursor.y
        self.cursor.y = self.margins.top if self.margins else 0
        shift(count)
        self.cursor.x, self.cursor.y = place


pyte.Stream.csi.update(S="scroll_up", T="scroll_down")


class Move(NamedTuple):
    bytes: int
    new_details: list[str]  # what is left when the old details are shifted to fit best
    scrolled: bool


def rows_and_details(screen: list[str]) -> tuple[list[str], str]:
    """The details are under a rule, or else at the side."""
    rule = next((y for y, line in enumerate(screen) if line.startswith("─")), None)
    rows = screen[3:rule] if rule else [line[:-SIDE] for line in screen[3:]]
    details = screen[rule:] if rule else [line[-SIDE:] for line in screen]
    return rows, " ".join(" ".join(details).split())


class Viewer:
    """xpview ends each frame with a status query, which this answers."""

    def __init__(self, *command: str | pathlib.Path) -> None:
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.screen = Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.unread = b""
        env = os.environ | {"TERM": "tmux-256color", "LC_ALL": "C.UTF-8"}
        self.sent = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, env=env)
        os.close(slave)

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def frame(self, patience: float) -> tuple[float, bytes] | None:
        while FRAME_END not in self.unread:
            if not select.select([self.master], [], [], patience)[0]:
                return None
            self.unread += os.read(self.master, 1 << 20)
        arrived = time.perf_counter()
        data, self.unread = self.unread.split(FRAME_END, 1)
        os.write(self.master, FRAME_ANSWER)
        return arrived, data

    def send(self, keys: str) -> None:
        self.sent = time.perf_counter()
        os.write(self.master, keys.encode())

    def at_rest(self, pattern: str = r"\? help", quiet: float = 1, is_idle: bool = True) -> Cost:
        """The time from the last keys, or the start, to the first frame that matches with no job
        running. Frames are interpreted only afterwards, so as to take no core from the viewer."""
        found = None
        while found is None:
            if time.perf_counter() > self.sent + 60:
                sys.exit(f"no frame with {pattern} came:\n" + self.screen.display[-1])
            frames = iter(lambda: self.frame(quiet), None)
            for arrived, data, mib in [(*frame, peak_mib(self.process.pid)) for frame in frames]:
                self.stream.feed(data)
                text = "\n".join(self.screen.display)
                if (
                    found is None
                    and re.search(pattern, text)
                    and not (is_idle and " working " in text)
                ):
                    found = Cost(arrived - self.sent, mib)
        return found

    def key(self, key: str) -> tuple[float, int]:
        """The seconds and the bytes of the next frame. The screen is not kept up."""
        while self.frame(0.002):
            pass
        self.send(key)
        arrived, data = self.frame(30) or sys.exit(f"no frame after {key!r}")
        return arrived - self.sent, len(data) + len(FRAME_END)

    def move(self, key: str) -> Move:
        """Follows an at_rest(), or another move."""
        before, old = rows_and_details(self.screen.display)
        self.send(key)
        frames = [data for _, data in iter(lambda: self.frame(0.2), None)]
        for data in frames:
            self.stream.feed(data)
        after, new = rows_and_details(self.screen.display)
        edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return Move(
            sum(len(data) + len(FRAME_END) for data in frames),
            [new[start:end] for kind, _, _, start, end in edits if kind in ("insert", "replace")],
            sum(a != b for a, b in zip(before, after, strict=False)) > 3,
        )

    def cpu_seconds(self) -> float:
        fields = pathlib.Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def wake_ups(self) -> int:
        threads = pathlib.Path(f"/proc/{self.process.pid}/task").glob("*/status")
        texts = "".join(status.read_text() for status in threads)
        return sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", texts)))


class SlowLink:
    """Stands between the viewer and its terminal. Like sshd, it takes all output at once."""

    DELAY, BYTES_A_SECOND, KEYS_A_SECOND = 0.15, 125_000, 30

    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.free_at = 0.0
        self.largest_frame = 0

    def hold(self, keys: str) -> float:
        """Types them at a held key's rate. Returns how long the screen went on after the last."""
        start = time.perf_counter() + self.DELAY
        inbound = [(start + i / self.KEYS_A_SECOND, key.encode()) for i, key in enumerate(keys)]
        released = shown = inbound[-1][0] - self.DELAY if keys else start
        self.largest_frame, unread = 0, b""
        while inbound or time.perf_counter() < max(shown, start) + 1:
            wait = max(inbound[0][0] - time.perf_counter(), 0) if inbound else 0.05
            if select.select([self.viewer.master], [], [], wait)[0]:
                *frames, unread = (unread + os.read(self.viewer.master, 1 << 20)).split(FRAME_END)
                for frame in frames:
                    size = len(frame) + len(FRAME_END)
                    self.free_at = (
                        max(self.free_at, time.perf_counter()) + size / self.BYTES_A_SECOND
                    )
                    self.largest_frame = max(self.largest_frame, size)
                    shown = self.free_at + self.DELAY
                    heapq.heappush(inbound, (shown + self.DELAY, FRAME_ANSWER))
            while inbound and inbound[0][0] <= time.perf_counter():
                os.write(self.viewer.master, heapq.heappop(inbound)[1])
        return shown - released

    def allowance(self) -> float:
        """One round trip and two frames, each drawn within 16 ms and then carried."""
        return 2 * self.DELAY + 2 * (0.016 + self.largest_frame / self.BYTES_A_SECOND)
