"""What `make install` leaves, held against what the program says of itself."""

import os
import pathlib
import re
import subprocess

import pytest
from conftest import REPORTS, XPVIEW
from terminal import eventually

BUILD = pathlib.Path(XPVIEW).parent
MANUAL = "share/man/man1/xpview.1"
BASH_COMPLETION = "share/bash-completion/completions/xpview"
ZSH_COMPLETION = "share/zsh/site-functions/_xpview"
SHELLS = {
    "bash": (
        "bash --norc",
        f"source PREFIX/{BASH_COMPLETION}; bind 'set show-all-if-ambiguous on'",
    ),
    "zsh": (
        "zsh -f",
        "fpath=(PREFIX/share/zsh/site-functions $fpath); autoload compinit; compinit -uD",
    ),
}

pytestmark = pytest.mark.skipif(
    not (BUILD / "Makefile").exists(), reason="XPVIEW is not in a build directory"
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    staging = tmp_path_factory.mktemp("staging")
    # Other tests are running the program, so it must not be linked again.
    command = [
        "make",
        "-C",
        BUILD,
        "--old-file=xpview",
        "install",
        "prefix=/p",
        f"DESTDIR={staging}",
    ]
    subprocess.run(command, env=os.environ | {"MAKEFLAGS": ""}, check=True, capture_output=True)
    return staging / "p"


@pytest.fixture
def options(xpview):
    found = re.findall(r"^  (--[a-z-]+)", xpview.run("--help"), re.M)
    assert len(found) > 20
    return found


class Shell:
    def __init__(self, terminal, name, prefix):
        self.terminal = terminal
        start, setup = SHELLS[name]
        terminal.shell(f"HISTFILE=/dev/null PS1='$ ' {start}", "200x120")
        self.type(setup.replace("PREFIX", str(prefix)) + "; clear; echo $((6 * 7)) ready\n")
        terminal.expect("42 ready")

    def type(self, text):
        self.terminal.tmux("send-keys", "-l", "--", text)

    def press_tab_after(self, line):
        self.terminal.press("C-u C-l", without=["xpview", "ready"])
        self.type(f"xpview {line}\t")

    def offers(self, line, words):
        def listed():
            rows = [row for row in self.terminal.screen().splitlines() if not row.startswith("$")]
            return {word for row in rows for word in row.split(" -- ")[0].split()}

        self.press_tab_after(line)
        eventually(lambda: listed() == set(words))
        assert listed() == set(words)

    def completes(self, line, completed):
        self.press_tab_after(line)
        self.terminal.expect(f"$ xpview {completed}")


@pytest.fixture(params=SHELLS)
def shell(request, terminal, prefix):
    return Shell(terminal, request.param, prefix)


def test_it_installs_the_program_its_manual_and_its_completions(prefix):
    files = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
    assert files == {"bin/xpview", MANUAL, BASH_COMPLETION, ZSH_COMPLETION}
    assert b"Step" in subprocess.check_output([prefix / "bin/xpview", "report", "steps", "--demo"])


def test_the_manual_shows_every_key_and_only_real_options(xpview, prefix, options):
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", "-rHY=0", prefix / MANUAL]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    keys = re.search(r"^KEYS$(.*?)^[A-Z]", page.stdout, re.M | re.S)[1]
    assert keys.split() == xpview.run("--keys").split()
    assert set(re.findall(r"--[a-z][a-z-]*", page.stdout)) == set(options)


def test_tab_offers_every_option_report_pane_and_column(xpview, shell, options):
    shell.offers("--", options)
    shell.offers("report ", REPORTS)
    shell.offers("--pane ", ["timeline", *REPORTS])
    for line, report in [
        ("--limit 3 report steps", "steps"),
        ("--pane=heap", "heap"),
        ("diff", "diff"),
    ]:
        columns = [row.split()[0] for row in xpview.run("report", report, "--list").splitlines()]
        shell.offers(f"{line} --sort ", columns)


def test_tab_offers_choices_that_the_program_takes(xpview, shell):
    choices = {
        "--format": "text csv json markdown",
        "--group-by": "program category provenance source layer pass shape class",
        "export": "chrome xplane op-profile folded pprof summary",
    }
    for before, words in choices.items():
        shell.offers(f"{before} ", words.split())
        for word in words.split():
            rest = ["-o", "exported"] if before == "export" else ["report", "op-tree"]
            xpview.run(before, word, *rest, "--demo")


def test_tab_completes_verbs_values_and_paths(xpview, shell):
    xpview.write(b"", "my logs/host.xplane.pb")
    shell.completes("rep", "report")
    shell.completes("report ops --format=j", "report ops --format=json")
    shell.completes("my", r"my\ logs/")
    shell.completes(r"report ops my\ logs/h", r"report ops my\ logs/host.xplane.pb")
    shell.completes("export chrome -o my", r"export chrome -o my\ logs/")
