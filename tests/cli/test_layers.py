"""What each folder of src/ may include."""

import re

from conftest import ROOT

# A file may include its own folder and those before it.
ORDER = [
    "base",
    "model",
    "names",
    "load/common",
    "load/xplane",
    "load/hlo",
    "load/views",
    "load/chrome",
    "load/saved",
    "load/summary",
    "load",
    "analysis/cost",
    "analysis/trace",
    "analysis/device",
    "analysis/events",
    "analysis/ops",
    "analysis/memory",
    "analysis/steps",
    "analysis/comms",
    "analysis/findings",
    "analysis/diff",
    "report",
    "export",
    "ui/term",
    "ui/widgets",
    "ui/app",
    "ui/timeline",
    "ui/panes",
    "cli",
]
SOURCES = {str(path.relative_to(ROOT / "src")): path for path in ROOT.glob("src/**/*.[ch]")}


def folder_of(name):
    return name.rpartition("/")[0]


def includes(name):
    found = re.findall(r'#include "(.+)"', SOURCES[name].read_text())
    return [header for header in found if not header.startswith("proto/")]


def test_every_folder_has_a_place():
    assert {folder_of(name) for name in SOURCES} == set(ORDER)


def test_only_exports_and_the_command_line_know_of_readers():
    for name in SOURCES:
        if name.startswith(("base/", "model/", "names/", "analysis/", "report/", "ui/")):
            assert [header for header in includes(name) if header.startswith("load/")] == [], name


def test_only_the_viewer_uses_curses():
    assert all(
        name.startswith("ui/") for name in SOURCES if "curses.h" in SOURCES[name].read_text()
    )
