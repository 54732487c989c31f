"""Every name in a profile is an escape sequence, a formula and a shell command at once."""

import csv
import io
import json
import os
import re

import profiles
import pytest
from bare_pty import Pty
from conftest import REPORTS
from traces import gpu_trace

POISON = "=\x1b]666;\x07\x9b666m\r\n\"`touch ran`$(touch ran)'"
NAMES = r"train|fusion\.\d|model\.py|worker|box|jit_step|gemm|python$"
NAMES += r"|dense|GPU_0|mlp|TPU v|_batch|Linear|H100|weights"


def poison(value):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in items:
            value[key] = poison(item)
    return POISON + value if isinstance(value, str) and re.search(NAMES, value) else value


@pytest.fixture(params=["tpu_run", "gpu_run", "allocating_run", "pod_host", "pytorch"])
def path(request, xpview, monkeypatch):
    if request.param == "pytorch":
        return xpview.write(json.dumps(poison(json.loads(gpu_trace()))).encode(), f"{POISON}.json")
    plain = profiles.field
    monkeypatch.setattr(
        profiles,
        "field",
        lambda number, value: plain(number, poison(value) if isinstance(value, str) else value),
    )
    data = getattr(profiles, request.param)(*([0] if request.param == "pod_host" else []))
    return xpview.write(data, f"{POISON}.xplane.pb")


def is_inert(text):
    return all(line.isprintable() for line in text.split("\n"))


def test_reports_and_exports_keep_it_text(xpview, path):
    shown = ""
    for report in REPORTS:
        shown += xpview.run("report", report, "--", path) + xpview.errors
        markdown = xpview.run("report", report, "--format", "markdown", "--", path)
        assert "touch" not in re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", markdown), report
        shown += markdown
        table = xpview.run("report", report, "--format", "csv", "--", path)
        assert is_inert(table), report
        assert [
            cell
            for row in csv.reader(io.StringIO(table))
            for cell in row
            if cell.lstrip().startswith("=")
        ] == []
        assert isinstance(
            json.loads(xpview.run("report", report, "--format", "json", "--", path)), list
        )
    assert is_inert(shown)
    assert r"\x1b]666" in shown
    assert "\x1b]666" in "".join(
        event.get("name", "") + str(event.get("args", {}).get("name"))
        for event in json.loads(xpview.run("export", "chrome", "-o", "-", "--", path))[
            "traceEvents"
        ]
    )


def test_no_pane_sends_it_to_the_terminal_or_a_shell(xpview, path):
    pty = Pty("--", path, cwd=xpview.directory, env={"ESCDELAY": "1", "EDITOR": "true"})
    output = pty.read_until(b"help")
    for pane in [*"1234567", *(f":{name}\r" for name in REPORTS)]:
        for keys in (pane, "j", "v", "\x1b", "yTY", "\x1b", "S", "\x1b", "cE", "\x1b"):
            output += pty.press(keys)
    pty.close()
    assert rb"\x1b]666" in output
    assert re.findall(rb"\x1b\]666|\x9b666", output) == []
    assert "ran" not in os.listdir(xpview.directory)
