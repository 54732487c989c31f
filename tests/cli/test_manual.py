"""The docs' examples give what they show, and their links lead somewhere."""

import re
import shlex

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("doc/*.md"))]
EXAMPLES = {
    command: shown.splitlines()
    for page in PAGES
    for command, shown in re.findall(r"```console\n\$ (.*?)\n(.*?)```", page.read_text(), re.S)
}


def is_trimmed_from(shown, line):
    words = iter(line.split())
    return all(word in words for word in shown.split())


def test_each_question_has_an_example():
    for name in ("findings", "op-tree", "memory-tree", "stragglers", "diff"):
        assert any(name in command.split() for command in EXAMPLES), name


@pytest.mark.parametrize("command", EXAMPLES)
def test_an_example_prints_what_it_shows(xpview, command):
    words = [str(ROOT / w) if w.startswith("tests/") else w for w in shlex.split(command)[1:]]
    printed = xpview.run(*words)
    lines = iter(printed.splitlines())
    for shown in EXAMPLES[command]:
        assert any(is_trimmed_from(shown, line) for line in lines), f"{shown}\nnot in\n{printed}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
