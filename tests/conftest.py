import json
import os
import pathlib
import subprocess

import pytest
from bench.make_run import Plan, write_run
from terminal import Terminal

ROOT = pathlib.Path(__file__).resolve().parent.parent
XPVIEW = str(pathlib.Path(os.environ.get("XPVIEW", ROOT / "build/xpview")).resolve())
PROGRAM = pathlib.Path(XPVIEW).read_bytes()
IS_SANITIZED = b"san_init" in PROGRAM
CAPTURES = ROOT / "tests/captures"
LISTING = subprocess.check_output([XPVIEW, "report", "--list"], text=True)
REPORTS = [line.split()[0] for line in LISTING.splitlines()]


class Command:
    """Runs xpview in a directory of the test's own."""

    def __init__(self, directory):
        self.directory = directory

    def write(self, data, name="host.xplane.pb"):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return name

    def make_run(self, name, **plan):
        """A synthetic run; self.ops are its ops."""
        self.ops = write_run(self.directory / name, Plan(**{"layers": 3, "steps": 12} | plan))
        return name

    def run(self, *arguments, status=0, env=None, **more):
        more.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [XPVIEW, *arguments],
            cwd=self.directory,
            env=os.environ | {"LC_ALL": "C.UTF-8"} | (env or {}),
            stderr=subprocess.PIPE,
            timeout=120,
            check=False,
            **more,
        )
        self.errors = done.stderr.decode()
        assert done.returncode == status, self.errors
        return (done.stdout or b"").decode()

    def report(self, name, data, *arguments, **more):
        """data is a path, or the bytes of a file."""
        path = self.write(data) if isinstance(data, bytes) else str(data)
        return json.loads(self.run("report", name, path, "--format", "json", *arguments, **more))

    def columns(self, name, data, keys, *arguments):
        rows = self.report(name, data, *arguments)
        return [tuple(row[key] for key in keys.split()) for row in rows]


@pytest.fixture
def xpview(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def terminal(xpview):
    session = Terminal(XPVIEW, xpview)
    yield session
    session.close()


@pytest.fixture
def job():
    """Starts stand-ins for jobs."""
    from stand_ins import Job  # gRPC is slow to import, and few tests need it

    started = []

    def start(*arguments, **how):
        started.append(Job(*arguments, **how))
        return started[-1]

    yield start
    for it in started:
        it.stop()
