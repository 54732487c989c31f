import csv
import io
import re

import pytest
from conftest import ROOT
from profiles import MS, one_thread, space, tpu_run

NASTY = ["=1+1", 'say "a,b"', "line\nbreak\x1b[2J", "bad\udcff\0end", "\u202eflip", "矩阵"]


def nasty():
    return space(one_thread(*((name, i, 1) for i, name in enumerate(NASTY))))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("report", "which report"),
        ("report nope", 'no report "nope"'),
        ("--frobnicate", "unknown option --frobnicate"),
        ("--filter", "needs a value"),
        ("report ops --filter (", "missing closing parenthesis"),
        ("report ops --from 5", "such as 1.5s"),
        ("report ops --from 2s --until 1s", "earlier than"),
        ("report ops --sort nope", 'no column "nope"'),
        ("report ops --format xml", "json or markdown"),
        ("report ops --demo --step 99", "no step 99"),
        ("--pane nope", 'no pane "nope"'),
        ("--threads 0", "--threads"),
    ],
)
def test_wrong_usage_exits_2(xpview, arguments, cause):
    assert xpview.run(*arguments.split(), status=2) == ""
    assert cause in xpview.errors


def test_a_runaway_pattern_is_stopped(xpview):
    path = xpview.write(space(one_thread(("a" * 60 + "!", 0, 1))))
    xpview.run("report", "events", path, "--filter", r"^(a|aa|a?)+(\1|b)*$", status=2)
    assert "too costly" in xpview.errors


def test_a_full_disk_exits_1(xpview):
    with open("/dev/full", "w") as full:
        xpview.run("report", "events", "--demo", stdout=full, status=1)
    assert "No space left" in xpview.errors


def test_without_a_terminal_it_prints_a_summary(xpview):
    text = xpview.run(xpview.write(tpu_run()))
    for fact in ("2x TPU v0", "2 × train", "50.0% fusion.1", "16.0 KiB"):
        assert fact in " ".join(text.split())


def test_json_is_valid_whatever_the_names(xpview):
    wanted = [name.replace("\udcff\0", "\ufffd\ufffd") for name in NASTY]
    assert [row["name"] for row in xpview.report("events", nasty())] == wanted


def test_csv_has_no_formulas_and_no_control_bytes(xpview):
    text = xpview.run("report", "events", xpview.write(nasty()), "--format=csv")
    wanted = ["'=1+1", 'say "a,b"', r"line\nbreak\x1b[2J", r"bad\xff\xffend", r"\u202eflip", "矩阵"]
    assert [row["name"] for row in csv.DictReader(io.StringIO(text))] == wanted


def test_text_has_no_control_bytes_and_lines_up(xpview):
    lines = xpview.run("report", "stats", xpview.write(nasty())).splitlines()
    assert len(lines) == 7
    assert all(line.isprintable() for line in lines)
    assert {len(line) + 2 * ("矩" in line) for line in lines} == {len(lines[0])}


def test_case_counts_only_with_a_capital(xpview):
    data = space(one_thread(("Copy", 0, 1), ("copy", 2, 1)))
    assert len(xpview.report("events", data, "--filter", r"cop\S")) == 2
    assert len(xpview.report("events", data, "--filter", "Copy")) == 1


def test_stats_cut_totals_to_the_range_and_rank_whole_events(xpview):
    data = space(one_thread(*(("a", i * 1000, i) for i in range(1, 201))))
    keys = "count total_ps min_ps p50_ps p95_ps p99_ps max_ps"
    assert xpview.columns("stats", data, keys) == [(200, 20100, 1, 100, 190, 198, 200)]
    cut = xpview.columns("stats", data, keys, "--from", "10004ps", "--until", "11.003ns")
    assert cut == [(2, 9, 10, 10, 11, 11, 11)]


def test_sort_and_limit(xpview):
    data = tpu_run()
    assert xpview.columns("ops", data, "name", "--sort", "name", "--limit", "1") == [("add.3",)]
    assert xpview.columns("ops", data, "total_ps", "--sort=-total_ps")[0] == (4 * MS,)
    tree = xpview.columns("op-tree", data, "depth name", "--group-by=source", "--sort=-name")
    assert [name for depth, name in tree if depth == 1] == [f"model.py:{n}" for n in (21, 20, 12)]
    assert tree[1:4] == [(1, "model.py:21"), (2, "add.3 and its duplicate(s)"), (3, "add.4")]


def test_every_report_has_rows_or_says_why(xpview):
    reports = [line.split()[0] for line in xpview.run("report", "--list").splitlines()]
    assert {"tracks", "events", "ops", "op-tree", "heap", "diagnostics"} <= set(reports)
    for data in (tpu_run(), space(one_thread(("a", 0, 1)))):
        for report in reports:
            rows = xpview.report(report, data)
            keys = [line.split()[0] for line in xpview.run("report", report, "--list").splitlines()]
            assert list(rows[0]) == keys if rows else xpview.report(report, data) == []
            assert rows or xpview.errors.startswith("xpview: ")


def test_the_man_page_names_every_option_and_report(xpview):
    page = (ROOT / "doc/xpview.1.in").read_text().replace("\\-", "-")
    options = re.findall(r"^  (--[a-z-]+)", xpview.run("--help"), re.M)
    reports = [line.split()[0] for line in xpview.run("report", "--list").splitlines()]
    assert len(options) > 20
    assert [o for o in options if not re.search(rf"^\.BI? .*{o}\b", page, re.M)] == []
    assert [r for r in reports if f"\n.B {r}\n" not in page] == []


def test_likely_mistakes_are_named(xpview):
    xpview.run("gs://bucket/host.xplane.pb", status=1)
    assert "gcloud storage cat URL | xpview -" in xpview.errors
    xpview.run("-", input=b"", status=1)
    assert "the command before the pipe wrote nothing" in xpview.errors
    xpview.run("report", "steps", "-", input=tpu_run() * 2)
    assert "several hosts' files joined into one" in xpview.errors
    for seconds_later, warns in ((60, True), (0, False)):
        starts = {"a": 10**18, "b": 10**18 + seconds_later * 10**9}
        paths = [xpview.write(tpu_run(profile_start_time=at), name) for name, at in starts.items()]
        xpview.run("report", "steps", *paths)
        assert ("to compare two, use xpview diff" in xpview.errors) == warns
