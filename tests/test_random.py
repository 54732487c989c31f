"""Seeded random keys and damage. These matter most under the sanitizers."""

import gzip
import os
import random
import subprocess

import pytest
from conftest import CAPTURES, REPORTS, XPVIEW
from profiles import allocating_run, gpu_run, planned_module, pod_host, tpu_run
from test_pytorch import gpu_trace

ROUNDS = int(os.environ.get("XPVIEW_RANDOM_ROUNDS", "1"))
PROFILES = {"tpu": tpu_run(), "gpu": gpu_run(), "hlo": planned_module().encode()}
PROFILES |= {"allocator": allocating_run(), "pod": pod_host(0)}
PROFILES["tf"] = gzip.decompress((CAPTURES / "tf-slow-map.xplane.pb.gz").read_bytes())
for kind, name in (("pytorch", "torch-model.pt.trace.json.gz"), ("tfprof", "tfprof.gz")):
    PROFILES[kind] = gzip.decompress((CAPTURES / name).read_bytes())
PROFILES["pytorch-gpu"] = gpu_trace()
PROFILES["summary"] = (CAPTURES / "version-1/worker-1.summary.pb").read_bytes()

# All but the keys that quit, write a file or start a program.
KEYS = [
    *"123455{}wsadfF0hjkl,.gGJKui[]mtzp*x<>InNSXoeHcbv?()=r",
    *["Enter", "Enter", "Enter", "BSpace", "Escape", "Space", "Tab", "NPage", "PPage", "Down"],
    *[
        "/ add Enter",
        "& fus Enter",
        "& Enter",
        "/ shape:f32 Enter",
        "& arg:id Enter",
        "6 Down Enter",
        "6 Down Down Down Enter",
        "6 pod Enter",
        "6 gaps Enter",
        "6 lateness Enter",
    ],
]


@pytest.mark.parametrize(
    "name", [*PROFILES, "--demo", str(CAPTURES / "jax-straggler")], ids=lambda name: name[-13:]
)
def test_random_keys_and_sizes(terminal, name):
    pick = random.Random(name[-13:])
    terminal.open(PROFILES.get(name, name), env="exec 2>errors;")
    for _ in range(60 * ROUNDS):
        terminal.send(" ".join(pick.choices(KEYS, k=pick.randint(1, 30))))
        if pick.random() < 0.2:
            columns, rows = pick.choice([(80, 24), (200, 50), (30, 9), (3, 2)])
            terminal.tmux("resize-window", "-x", str(columns), "-y", str(rows))
    terminal.tmux("resize-window", "-x", "80", "-y", "24")
    terminal.send("Escape")
    terminal.press("C-l Escape C-l q q q", "exit status")
    assert (terminal.command.directory / "errors").read_text() == ""
    assert "exit status 0" in terminal.screen()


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
