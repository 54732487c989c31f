"""A real terminal for tests: a tmux server of their own."""

import contextlib
import os
import pathlib
import shlex
import subprocess
import tempfile
import time

SNAPSHOTS = pathlib.Path(__file__).parent / "snapshots"
PATIENCE_SECONDS = 20


def eventually(probe):
    """The first true result of the probe, or its last result."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := probe()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


class Terminal:
    def __init__(self, program, command):
        self.program, self.command = program, command
        self.sockets = None

    def tmux(self, *arguments):
        line = ["tmux", "-u", "-S", f"{self.sockets.name}/s", "-f", "/dev/null", *arguments]
        ignored = ("TMUX", "NO_COLOR", "LC_ALL", "LC_CTYPE", "EDITOR", "VISUAL")
        env = {k: v for k, v in os.environ.items() if k not in ignored} | {"LANG": "C.UTF-8"}
        return subprocess.run(
            line, env=env, cwd=self.command.directory, check=True, capture_output=True, text=True
        ).stdout

    def shell(self, script, size="80x24"):
        """The script's exit status is printed after it."""
        columns, rows = size.split("x")
        self.sockets = tempfile.TemporaryDirectory()
        script = f'export TERM=tmux-256color; {script}; echo "exit status $?"; exec sleep 600'
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "bash", "--norc", "-c", script)

    def open(self, data, *arguments, size="80x24", env="", ready="? help", pane="timeline"):
        path = self.command.write(data) if isinstance(data, bytes) else str(data)
        arguments = ("--pane", pane, *arguments) if pane else arguments
        self.shell(f"{env} {shlex.join([self.program, path, *arguments])}", size)
        return self.expect(ready)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def send(self, keys):
        self.tmux("send-keys", "--", *keys.split())

    def expect(self, *texts, without=()):
        """Waits for a screen at rest that has all the texts."""
        screen = ""

        def is_there():
            nonlocal screen
            before, screen = screen, self.screen()
            has_all = all(text in screen for text in texts)
            return (
                screen == before
                and has_all
                and not any(t in screen for t in (" working", *without))
            )

        assert eventually(is_there), f"no {texts} without {without} in\n{screen}"
        return screen

    def press(self, keys, *texts, without=()):
        self.send(keys)
        return self.expect(*texts, without=without)

    def matches_snapshot(self, name):
        """XPVIEW_UPDATE_SNAPSHOTS=1 rewrites the file instead."""
        path = SNAPSHOTS / f"{name}.txt"
        if os.environ.get("XPVIEW_UPDATE_SNAPSHOTS"):
            time.sleep(0.5)
            path.write_text(self.screen())
        eventually(lambda: self.screen() == path.read_text())
        assert self.screen() == path.read_text()

    def close(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.tmux("kill-server")
        self.sockets.cleanup()
