"""What each folder of src/ may include."""

import collections
import graphlib
import re

from conftest import ROOT

# A file may include its own folder and those before it.
ORDER = [
    "base",
    "capture",
    "model",
    "names",
    "names/memory",
    "load/common",
    "load/xplane",
    "load/riegeli",
    "load/hlo",
    "load/views",
    "load/torch",
    "load/chrome",
    "load/nsys",
    "load/memory",
    "load/saved",
    "load/summary",
    "load",
    "analysis/cost",
    "analysis/links",
    "analysis/trace",
    "analysis/device",
    "analysis/ops",
    "analysis/memory",
    "analysis/steps",
    "analysis/layers",
    "analysis/events",
    "analysis/comms",
    "analysis/path",
    "analysis/findings",
    "analysis/diff",
    "report",
    "export",
    "ui/term",
    "ui/widgets",
    "ui/flame",
    "ui/feed",
    "ui/app",
    "ui/timeline",
    "ui/panes",
    "cli",
]
SOURCES = {str(path.relative_to(ROOT / "src")): path for path in ROOT.glob("src/**/*.[ch]")}


def folder_of(name):
    return name.rpartition("/")[0]


def text(name):
    return SOURCES[name].read_text()


def includes(name):
    found = re.findall(r'#include "(.+)"', text(name))
    return [header for header in found if not header.startswith("proto/")]


def test_every_folder_has_a_place():
    assert {folder_of(name) for name in SOURCES} == set(ORDER)


def test_only_exports_and_the_command_line_know_of_readers():
    for name in SOURCES:
        if name.startswith(("base/", "model/", "names/", "analysis/", "report/", "ui/")):
            assert [header for header in includes(name) if header.startswith("load/")] == [], name


def test_only_the_viewer_uses_curses():
    assert all(name.startswith("ui/") for name in SOURCES if "curses.h" in text(name))


# A line end is no name, and "timeline" is a pane of our own.
TEXT_TEST = re.compile(
    r"\b(?:equals|starts_with|ends_with|is_one_of|name_fits|memmem|str(?:case)?str|strn?(?:case)?cmp)"
    r'\(\s*(?P<subject>[^;",]*),\s*(?:"(?!\\n"|timeline")|\w+\[\w+\])'
)
OF_A_PROFILE = re.compile(
    r"\b(name|long_name|title|category|expression|provenance|shape|program|stack|call)\)?$"
)
OUR_OWN = re.compile(r"(pane|report|fact)->name$")


def names_tested_in(code):
    """The texts from a profile that the code holds against a literal, or one of a list."""
    subjects = [found["subject"] for found in TEXT_TEST.finditer(code)]
    return [it for it in subjects if OF_A_PROFILE.search(it) and not OUR_OWN.search(it)]


def test_what_names_mean_is_known_only_to_names():
    assert names_tested_in('if (ends_with(ops[i].category, "-done"))') == ["ops[i].category"]
    assert names_tested_in("strstr(base_name(op->name), words[i])") == ["base_name(op->name)"]
    found = {
        name: names_tested_in(path.read_text())
        for name, path in SOURCES.items()
        if name.startswith(("analysis/", "report/", "ui/")) and folder_of(name) != "analysis/cost"
    }
    assert {name: subjects for name, subjects in found.items() if subjects} == {}


def test_no_include_goes_against_the_order():
    assert [
        (name, header)
        for name in SOURCES
        for header in includes(name)
        if ORDER.index(folder_of(header)) > ORDER.index(folder_of(name))
    ] == []


def test_exports_know_only_the_reader_of_xplanes():
    assert {
        folder_of(header)
        for name in SOURCES
        for header in includes(name)
        if name.startswith("export/") and header.startswith("load/")
    } <= {"load/xplane"}


def module_of(name):
    """A .c and its .h are a module, and so is all of ui/app/, which shares `struct app`.

    A .c with no header of its own counts with the one in its folder that declares what it
    defines, as xplane_line.c does with the header that the xplane reader's files share.
    """
    if folder_of(name) == "ui/app":
        return "ui/app"
    if name[:-1] + "h" not in SOURCES:
        defined = re.findall(r"^(?!static)\w[^(=\n]*?(\w+)(?:\(| =|\[)", text(name), re.M)
        for header in includes(name):
            words = set(re.findall(r"\w+", text(header)))
            if folder_of(header) == folder_of(name) and words.intersection(defined):
                return header[:-2]
    return name[:-2]


def test_modules_form_no_circle():
    graph = graphlib.TopologicalSorter()
    for name in SOURCES:
        graph.add(module_of(name), *set(map(module_of, includes(name))) - {module_of(name)})
    graph.prepare()  # raises CycleError, which names the circle


def test_no_folder_is_crowded():
    sizes = collections.Counter(map(folder_of, SOURCES))
    assert {folder for folder, size in sizes.items() if size > 30} <= {"base", "model"}


def test_only_readers_and_exports_see_inside_a_summary():
    for name in SOURCES:
        if not name.startswith(("load/", "export/")):
            assert "stored.summary" not in text(name), name
