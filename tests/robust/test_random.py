"""Seeded random keys and damage. These matter most under the sanitizers."""

import gzip
import itertools
import os
import random
import signal
import subprocess

import pytest
from bare_pty import Pty
from conftest import CAPTURES, REPORTS, XPVIEW
from profiles import Plane, allocating_run, gpu_run, planned_module, pod_host, space, tpu_run
from traces import gpu_trace

pytestmark = pytest.mark.stress

ROUNDS = int(os.environ.get("XPVIEW_RANDOM_ROUNDS", "1"))
PROFILES = {"tpu": tpu_run(), "gpu": gpu_run(), "hlo": planned_module().encode()}
PROFILES |= {"allocator": allocating_run(), "pod": pod_host(0)}
PROFILES["tf"] = gzip.decompress((CAPTURES / "tf-slow-map.xplane.pb.gz").read_bytes())
for kind, name in (("pytorch", "torch-model.pt.trace.json.gz"), ("tfprof", "tfprof.gz")):
    PROFILES[kind] = gzip.decompress((CAPTURES / name).read_bytes())
PROFILES["pytorch-gpu"] = gpu_trace()
PROFILES["summary"] = (CAPTURES / "version-1/worker-1.summary.pb").read_bytes()

WALKS = [*PROFILES, "--demo", str(CAPTURES / "jax-straggler")]
KEYS_A_WALK = ROUNDS * int(os.environ.get("XPVIEW_RANDOM_KEYS", "10000")) // len(WALKS)
DOWN, ESCAPE = "\x1bOB", "\x1b\x0c"
PANES = [f"{ESCAPE}{ESCAPE}:{name}\r" for name in REPORTS]

# All but the keys that quit, write a file or start a program.
KEYS = [
    *"12345567T{}wsadfF0hjkl,.gGJKui[]mtzp*x<>InNSXoeHcbv?()=r\r\r\r\x7f \t",
    *[ESCAPE, DOWN, "\x1b[5~", "\x1b[6~", f":{DOWN}\r", f":{DOWN * 3}\r"],
    *["/add\r", "&fus\r", "&\r", "/shape:f32\r", "&arg:id\r"],
]


@pytest.mark.parametrize("name", WALKS, ids=lambda name: name[-13:])
@pytest.mark.threads
def test_random_keys_and_sizes(xpview, name):
    pick, typed = random.Random(name[-13:]), 0
    path = xpview.directory / xpview.write(PROFILES[name]) if name in PROFILES else name
    pty = Pty(path, env={"ESCDELAY": "1"}, stderr=subprocess.PIPE)
    pty.read_until(b"help")
    for pane in itertools.cycle(PANES):
        keys = pick.choices(KEYS, k=pick.randint(1, 30))
        typed += len(keys)
        for burst in (pane, *map("".join, (keys[:3], keys[3:]))):
            pty.press(burst + "\x0c")
        if pick.random() < 0.2:
            pty.set_size(*pick.choice([(80, 24), (200, 50), (30, 9), (3, 2)]))
            pty.process.send_signal(signal.SIGWINCH)
        if typed >= KEYS_A_WALK or pty.process.poll() is not None:
            break
    os.write(pty.master, f"{ESCAPE * 3}qqq".encode())
    pty.read_until(None)
    assert (pty.process.communicate()[1].decode(), pty.process.returncode) == ("", 0)
    assert typed >= KEYS_A_WALK
    pty.close()


@pytest.mark.parametrize("name", PROFILES)
def test_damage_gives_a_report_or_one_line(xpview, name):
    pick, statuses = random.Random(name), set()
    for _ in range(100 * ROUNDS):
        data = bytearray(PROFILES[name])
        for _ in range(pick.randint(1, 3)):
            data[pick.randrange(len(data))] = pick.choice([0, 1, 127, 255, pick.randrange(128)])
        report = pick.choice(REPORTS)
        command = [XPVIEW, "report", report, xpview.directory / xpview.write(data)]
        done = subprocess.run(command, capture_output=True, timeout=60, check=False)
        assert done.returncode == 0 or done.stderr.count(b"\n") == 1, done.stderr
        statuses.add(done.returncode)
    # A trace keeps its sound events, so few kinds of damage refuse it.
    assert statuses - {1} == {0} if name.startswith("pytorch") else statuses == {0, 1}


@pytest.mark.parametrize("seed", range(12))
def test_the_overviews_peak_is_that_of_all_snapshots(xpview, seed):
    """Many reach the peak, out of order and on two threads, and each tells another capacity."""
    chance, plane = random.Random(seed), Plane("/host:CPU")
    capacities = iter(chance.sample(range(100, 999), 60))

    def snapshot():
        heap, stack = chance.choice([10, 20]), chance.choice([0, 10])
        stats = {"bytes_allocated": heap, "bytes_reserved": stack}
        stats["bytes_available"] = next(capacities) - heap - stack
        name = "MemoryAllocation" if chance.randrange(8) < seed else "MemoryDeallocation"
        stats |= chance.choice([{"allocator_name": "0"}, {"device_ordinal": 0}])
        return plane.event(name, chance.randrange(4), 0, **stats)

    for name in "ab":
        plane.line(name, [snapshot() for _ in range(30)])
    data = space(plane)
    [(peak, capacity)] = xpview.columns("allocators", data, "peak_bytes capacity_bytes")
    assert f"{peak} B of {capacity} B in use" in xpview.run(
        "report", "overview", xpview.write(data)
    )
