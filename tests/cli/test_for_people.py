"""Reports as text and as Markdown: they fit, and a profile's text stays text."""

import json
import re

import pytest
from conftest import CAPTURES, REPORTS, XPVIEW
from profiles import gpu_run, tpu_run
from traces import Launcher

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.*?)(?<!`)\1(?!`)")
AWKWARD = [
    "a|b",
    "back\\|slash\\",
    "`tick``s`",
    "<img src=x>",
    "@octocat #12",
    "[a](http://example.com) www.example.com",
    "*bold* _x_ ~y~ $z$ :smile: &amp;",
    "two\nlines",
]


def kernels(*names):
    """The first takes longest."""
    rank = Launcher()
    for i, name in enumerate(names):
        rank.run(100 * i, 100 * i + 5, 90 - i, name)
    return rank.trace()


def cells_of(markdown):
    rows = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in rows]


def markdown(xpview, *arguments):
    return xpview.run(*arguments, "--format", "markdown")


def test_a_table_has_human_units_and_no_empty_column(xpview):
    path = xpview.write(kernels("first", "second"), "t.json")
    header, rule, first, _ = cells_of(markdown(xpview, "report", "ops", path))
    row = dict(zip(header, first, strict=True))
    assert (row["Op"], row["Self"], row["Share"]) == ("`first`", "90.0 µs", "50.3%")
    assert "FLOPS" not in header
    assert (rule[0], rule[header.index("Self")]) == ("---", "--:")


def test_a_name_is_one_code_span_in_one_cell(xpview):
    path = xpview.write(kernels(*AWKWARD), "t.json")
    header, _, *rows = cells_of(markdown(xpview, "report", "ops", path))
    assert {len(row) for row in rows} == {len(header)}
    names = [CODE_SPAN.fullmatch(row[0])[2].strip().replace("\\|", "|") for row in rows]
    assert names == [name.replace("\n", "\\n") for name in AWKWARD]


@pytest.mark.parametrize("name", [*AWKWARD, "GH-12"])
def test_a_name_makes_no_markup_in_a_sentence(xpview, name):
    text = markdown(xpview, xpview.write(tpu_run(1, name)))
    outside = re.sub(r"^###|\*\*|<0", "", CODE_SPAN.sub("", text), flags=re.M)
    assert not re.search(r"[@#<\[*_~$&`\\]|http|www|:smile|GH-", outside)
    assert re.split("[ \n]", name)[0].replace("|", "\\|") in text


def test_the_overview_has_a_headline_figures_top_ops_and_a_list_of_findings(xpview):
    path = str(CAPTURES / "jax-input.xplane.pb.gz")
    figures = xpview.report("overview", path)
    step = next(row["value"] for row in figures if row["key"] == "step_mean_ps")
    lines = markdown(xpview, path).splitlines()
    assert re.fullmatch(f"### `.*`: {step} a step on CPU", lines[0])
    assert sum(line.startswith("| Goes to | compute ") for line in lines) == 1
    assert "| Share | Class | Top ops |" in lines
    findings = lines[lines.index("**Findings**") + 2 :]
    assert len(findings) == sum(row["key"] == "finding_ps" for row in figures)
    assert re.match(r"- \*\*.*/step\*\*: Steps wait for input", findings[0])


def test_findings_are_a_list(xpview):
    text = markdown(xpview, "report", "findings", str(CAPTURES / "jax-input.xplane.pb.gz"))
    assert re.match(r"- Steps wait for input.*\n  - Kind: input · To save: ", text)


def test_a_diff_has_its_headline_and_the_largest_changes(xpview):
    paths = [xpview.make_run("before"), xpview.make_run("after", layers=4)]
    rows = json.loads(xpview.run("diff", *paths, "--format", "json"))
    text = markdown(xpview, "diff", *paths)
    header, _, *shown = cells_of(text)
    assert text.split("\n\n")[1].startswith("Median step: ")
    assert [row[0] for row in shown] == [f"`{row['name']}`" for row in rows[:10]]
    assert shown[0][header.index("Change")].startswith("+")
    assert text.endswith(f"\n10 of {len(rows)} rows.\n")
    assert len(cells_of(markdown(xpview, "diff", *paths, "--limit", "12"))) == 2 + 12


def test_an_empty_report_says_why_in_the_markdown(xpview):
    text = markdown(xpview, "report", "serving", xpview.write(tpu_run()))
    assert text.startswith("> **No rows:** no step has the annotation")


@pytest.mark.parametrize("data", [tpu_run(), gpu_run()], ids=["tpu", "gpu"])
def test_every_table_has_as_many_cells_in_each_row(xpview, data):
    for report in REPORTS:
        for block in markdown(xpview, "report", report, xpview.write(data)).split("\n\n"):
            assert len({len(row) for row in cells_of(block)}) <= 1, report


def test_a_long_name_keeps_its_ends_and_the_columns_stay_in_line(xpview):
    name = "start" + "x" * 500 + "end"
    path = xpview.write(kernels(name, "short"), "t.json")
    header, long, short = xpview.run("report", "stats", path).splitlines()[:3]
    assert re.search("startx+…x+end ", long)
    assert header.index("Total") + len("Total") == long.index(" µs") + 3 == short.index(" µs") + 3
    assert len(long) <= 200
    assert name in xpview.run("report", "stats", "--format", "csv", path)


def test_on_a_narrow_terminal_empty_columns_go_first_and_the_sorted_one_stays(xpview, terminal):
    path = xpview.write(kernels("k" * 30, "short"), "t.json")
    assert {"FLOPS", "Runs", "Mean"} <= set(xpview.run("report", "ops", path).split())
    terminal.shell(f"{XPVIEW} report ops --sort mean_ps {path} 2>/dev/null", "66x24")
    header, first, second = terminal.expect("exit status 0").splitlines()[:3]
    assert {"Runs", "Self", "Share", "Mean"} <= set(header.split())
    assert "FLOPS" not in header
    assert first.startswith("kkk")
    assert second.startswith("short")
