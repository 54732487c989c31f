"""An option is obeyed, or else standard error says that it is not: for every report and export."""

import gzip
import re
import subprocess

import pytest
from bench.make_run import Plan, write_run
from conftest import CAPTURES, REPORTS, ROOT, XPVIEW, Command
from memory_files import dumped, failing_trace, training
from profiles import MS, Plane, allocating_run, gpu_run, planned_module, programs, space, tpu_run
from traces import MODEL, Launcher, gpu_trace

pytestmark = pytest.mark.sweeps

DEMO = ROOT / "data/demo.xplane.pb.gz"
EXPORTS = ["chrome", "xplane", "op-profile", "folded", "summary"]
# Each changes whatever obeys it, on one of the inputs or another.
CHOICES = {
    "--from": ["1000s", "0"],
    "--until": ["1ns"],
    "--step": ["5", "2"],
    "--host": ["no-such"],
    "--device": ["no-such"],
    "--program": ["no-such"],
    "--filter": ["no-such"],
    "--allocator": ["no-such"],
    "--memory-space": ["7"],
    "--at": ["0"],
    "--peak-flops": ["1M", "1000P"],
    "--peak-bandwidth": ["1M", "1000P"],
    "--group-by": ["category"],
    "--with-idle": [None],
    "--by-type": [None],
    "--with-path": [None],
    "--speedup": [".=2"],
    "--input-pattern": ["."],
    "--compile-pattern": ["."],
}
VIEWER_ONLY = {
    "--pane": "ops",
    "--zoom": "1ms,2ms",
    "--select": "x",
    "--flame": None,
    "--source-prefix": "a=b",
}
# These act on the files that are opened or on the output, whatever the report.
GENERAL = """--duration --every --keep --host-events
    --demo --run --step-pattern
    --watch --align --format --sort --limit --output --force --fail-over
    --fail-memory-over --list --ascii --threads --allow --keys --patterns --help --version"""


def growing_run():
    """Each step allocates more than the last, and none runs the program."""
    host, events = Plane("/host:CPU"), []
    for i in range(3):
        events.append(host.event("train", i * MS, MS, _r=1, step_num=4 + i))
        at = i * MS + MS // 2
        events.append(host.event("MemoryAllocation", at, 0, index_on_host=0, bytes_allocated=1 + i))
    return space(host.line("main", events), programs(planned_module()))


def serving_trace():
    job = Launcher()
    for step in range(6):
        job.mark("step[DECODE bs=4]", 100 * step, 100)
        job.run(100 * step + 10, 100 * step + 20, 50)
    return job.trace()


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    xpview = Command(tmp_path_factory.mktemp("inputs"))
    faults = {"straggler": (1, 2), "recompile_step": 6, "input_stall_ms": 1}
    write_run(xpview.directory / "pod", Plan(hosts=2, devices=2, layers=1, steps=8, **faults))
    xpview.run("export", "summary", "-o", "summaries/", "pod")
    made = {"tpu": tpu_run(), "gpu": gpu_run(), "torch": gpu_trace(), "heap": allocating_run()}
    made["growing"] = growing_run()
    made["serving"] = serving_trace()
    for capture in (MODEL, CAPTURES / "tf-slow-map.xplane.pb.gz"):
        made[capture.stem] = gzip.decompress(capture.read_bytes())
    names = ["pod", *(xpview.write(data, name) for name, data in made.items())]
    names.append(xpview.make_run("deep", devices=2, layers=4, steps=8))
    names.append(xpview.write(dumped(training()), "snapshot"))
    names.append(xpview.write(failing_trace(), "failing"))
    return [xpview.directory / name for name in names]


def ask(name, path, *options):
    """Standard output, and standard error."""
    if name in EXPORTS:
        command = [
            "export",
            name,
            "-o",
            "-",
            path,
            *(["--pane", "ops"] if name == "folded" else []),
        ]
    else:
        command = ["diff", "--pane", name, path, path] if "diff" in name else ["report", name, path]
    words = [word for word in options if word is not None]
    done = subprocess.run([XPVIEW, *command, *words], capture_output=True, check=False)
    assert done.returncode in (0, 1, 2)
    return done.stdout, done.stderr.decode()


def answers(name, paths):
    found = {path: ask(name, path)[0] for path in paths}
    assert any(found.values()), f"no input here gives {name} a row"
    return {path: whole for path, whole in found.items() if whole}


def test_every_option_is_accounted_for(xpview):
    options = re.findall(r"^  (--\S+)", xpview.run("--help"), re.MULTILINE)
    assert set(options) <= {*CHOICES, *VIEWER_ONLY, *GENERAL.split()}


@pytest.mark.parametrize("name", REPORTS + EXPORTS)
def test_an_option_changes_the_answer_or_is_said_to_be_ignored(inputs, name):
    # Only the demo has ops that are far from both of their roofs.
    wholes, wrong = answers(name, [*inputs, DEMO] if name == "findings" else inputs), []
    for option, values in CHOICES.items():
        changes, is_disowned, is_refused = False, False, True
        for path, value in ((path, value) for value in values for path in wholes):
            output, said = ask(name, path, option, value)
            is_disowned |= f"ignores {option}" in said
            is_refused &= "has no step" in said
            changes = output != wholes[path] and "has no step" not in said
            if changes:
                break
        if changes == is_disowned and not is_refused:
            wrong.append(option)
    assert wrong == []


@pytest.mark.parametrize("name", REPORTS + EXPORTS[:-1])
@pytest.mark.parametrize(("field", "pattern"), [("shape", r"^[^\[]+$"), ("source", "^[^:]+$")])
def test_a_filters_field_is_obeyed_or_said_to_be_ignored(inputs, name, field, pattern):
    """Most names match the pattern, and the field does not."""
    for path in answers(name, inputs):
        output, said = ask(name, path, "--filter", f"{field}:{pattern}")
        if "ignores the field" in said or output != ask(name, path, "--filter", pattern)[0]:
            return
    pytest.fail("the pattern was matched against names")


@pytest.mark.parametrize("name", REPORTS)
def test_summaries_obey_an_option_as_their_events_do_or_say_why_not(inputs, name):
    pod, summaries = inputs[0], inputs[0].parent / "summaries"
    whole, usual = ask(name, summaries)
    for option, values in CHOICES.items() if whole else ():
        output, said = ask(name, summaries, option, values[0])
        if output == whole and said == usual:
            assert ask(name, pod, option, values[0])[0] == ask(name, pod)[0], option


@pytest.mark.parametrize("name", REPORTS)
@pytest.mark.parametrize("option", ["--host", "--device", "--program", "--filter"])
def test_an_empty_scope_never_goes_unremarked(inputs, name, option):
    for path in inputs[1:4]:
        whole = ask(name, path)
        assert not whole[0] or ask(name, path, option, "no-such") != whole, path.name


def test_a_pattern_counts_when_a_summary_is_made(xpview):
    pod = xpview.make_run("pod", hosts=12, devices=1, layers=1, steps=3)
    pattern = "--compile-pattern", "."
    expected = xpview.columns("steps", pod, "compile_ps", *pattern)
    assert all(time for (time,) in expected)
    assert xpview.errors == ""
    xpview.run("export", "summary", "-o", "out/", pod, *pattern)
    assert xpview.columns("steps", "out", "compile_ps") == expected
    xpview.report("steps", "out", *pattern)
    assert "--compile-pattern cannot apply to summaries" in xpview.errors


@pytest.mark.parametrize(("option", "value"), VIEWER_ONLY.items())
@pytest.mark.parametrize("name", ["ops", "chrome"])
def test_the_viewers_options_are_named_elsewhere(inputs, name, option, value):
    assert f"{option} is for the viewer" in ask(name, inputs[1], option, *filter(None, [value]))[1]


def test_the_top_line_marks_a_scope_that_the_pane_ignores(terminal, xpview):
    run = xpview.make_run("run", layers=1, recompile_step=5)
    terminal.open(run, "--device", "TPU:0", pane="tf-functions", ready="ignores device TPU:0")
