"""Each pane opens on what matters, and fits its space."""

import json
import re

import pytest
from conftest import CAPTURES
from memory_files import GIB, dumped, memory_event, training
from profiles import MS, gpu_run, one_thread, pod_host, space, tpu_run
from terminal import eventually
from traces import Launcher, gpu_trace, span, trace

pytestmark = pytest.mark.threads


def stepping(lengths, work=(("gemm", 50),)):
    """Steps of these lengths in microseconds, each with the same kernels."""
    job, at = Launcher(), 0
    for number, length in enumerate(lengths):
        job.mark(f"ProfilerStep#{number}", at, length)
        start = at + 10
        for name, duration in work:
            job.run(at + 1, start, duration, name)
            start += duration
        at += length
    return job


def line_with(text, screen):
    return next(line for line in screen.splitlines() if text in line)


def test_the_timeline_opens_on_the_median_step(terminal):
    screen = terminal.open(stepping([900, 100, 300, 200, 400]).trace(), ready="a typical step")
    assert "a typical step, 300 µs" in screen
    assert "ProfilerStep 2" in line_with("Steps   ", screen)
    assert "─ gemm ─" in screen


def test_a_track_without_work_in_the_step_is_hidden_until_all_is_shown(terminal):
    job = stepping([900, 100, 300, 200, 400])
    job.run(2, 200, 50, "warm_up", stream=21)
    job.events.append(span("sleep", 10**6, 1900, tid=99))
    terminal.open(job.trace(), size="100x30")
    terminal.expect("2 idle tracks hidden", without=["#21", "sleep"])
    terminal.press("0", "#21", "sleep", without=["hidden"])


def test_a_zoom_on_the_command_line_wins_over_the_typical_step(terminal):
    terminal.open(stepping([900, 100, 300]).trace(), "--zoom", "0,900us")
    terminal.expect("ProfilerStep 0", without=["typical"])


def test_without_steps_it_leaves_out_the_profilers_own_calls(terminal):
    events = [("$profiler.py:1 start_trace", 0, 40 * MS), ("solve", 40 * MS, 2 * MS)]
    events.append(("$profiler.py:2 stop_trace", 42 * MS, 90 * MS))
    terminal.open(space(one_thread(*events)), ready="─ solve ─")


def test_steps_whose_work_overlaps_share_one_line(terminal):
    job = stepping([200] * 5, [("gemm", 150)])
    for number in range(5):
        job.run(200 * number + 2, 200 * number + 170, 100, "prefetch", stream=9)
    lines = terminal.open(job.trace(), ready="a typical step").splitlines()
    steps = lines.index(line_with("Steps   ", "\n".join(lines)))
    assert not lines[steps].lstrip().startswith(("▾", "▸"))
    assert lines[steps + 1][:17].strip()


def test_arrays_take_one_line_and_a_stack_starts_innermost(terminal):
    args = {"dims": [[2, 3], [4]], "Call stack": "a.py(1): inner;b.py(2): outer"}
    text = json.dumps({"traceEvents": [span("work", 0, 9, args=args)]}, indent=2)
    screen = terminal.open(text.encode(), ready="─ work ─")
    assert "[[2, 3], [4]]" in screen
    assert screen.index("inner") < screen.index("outer")


def test_a_wide_timeline_sums_up_what_is_in_view(terminal):
    job = stepping([300] * 3, [("gemm", 50), ("norm", 20), ("gemm", 60)])
    screen = terminal.open(job.trace(), size="200x50", ready="Self time in the")
    assert re.search(r"110 µs .* 2×  gemm", screen)


def test_the_diff_opens_on_an_op_if_idle_time_only_changed_its_cause(terminal, xpview):
    def run(name, gemm, waits_in):
        job = stepping([1000 + gemm] * 8, [("gemm", gemm)])
        for number in range(8):
            job.mark(waits_in, (1000 + gemm) * number + gemm + 20, 900)
        return xpview.write(job.trace(), name)

    runs = run("a.json", 100, "next_batch"), run("b.json", 200, "log")
    assert xpview.report("diff", *runs)[0]["name"].startswith("(idle")
    terminal.open("diff", *runs, pane=None, ready="─ gemm ─")


def test_the_diff_opens_on_idle_time_that_is_the_change(terminal, xpview):
    run = xpview.make_run("run", recompile_step=5)
    terminal.open(run, "--step", "5", pane="diff", ready="─ (idle: compile) ─")


def test_the_steps_open_on_the_median_and_spare_no_column_for_zeros(terminal):
    job = stepping([900, 100, 300, 200, 400])
    screen = terminal.open(job.trace(), pane="steps", ready="─ ProfilerStep 2 on")
    assert "Other" in line_with("Compute ", screen)
    assert "Compile" not in line_with("Compute ", screen)


def test_a_tall_screen_explains_each_part_of_a_step(terminal):
    terminal.open(stepping([200] * 3).trace(), pane="steps", size="120x50", ready="Usually")
    assert re.search(r"compute +50.0 µs +50.0 µs +25.0%.*The device computes", terminal.screen())


def test_a_layer_opens_on_its_longest_op(terminal, xpview):
    rows = [row for row in xpview.report("layers", "--demo") if row["block"] == 0]
    longest = max(rows, key=lambda row: row["mean_ps"])
    assert longest["position"] > 0
    terminal.open("--demo", pane="layers", ready=f"─ {longest['name']} ─")


def test_the_overview_names_a_layers_slowest_op_by_its_operator(xpview):
    job = Launcher()
    job.mark("ProfilerStep#1", 0, 2000)
    layer = [
        ("rms_norm", "norm_kernel", 10),
        ("mm", "Cijk_Alik_MT32x32x64", 90),
        ("silu", "silu_kernel", 10),
    ]
    layer += [("softmax", "softmax_kernel", 20), ("add", "add_kernel", 10)]
    for number, (operator, kernel, length) in enumerate(layer * 4):
        job.mark(f"aten::{operator}", 100 * number, 5, "cpu_op")
        job.run(100 * number + 1, 100 * number + 6, length, kernel)
    figures = dict(xpview.columns("overview", job.trace(), "key value"))
    assert figures["layer_op_ps"] == "90.0 µs matmul aten::mm"


def test_the_steps_of_late_hosts_open_on_the_latest(terminal, xpview):
    xpview.write(pod_host(0), "run/a.xplane.pb")
    xpview.write(pod_host(1, late_ps=2 * MS), "run/b.xplane.pb")
    latest = max(xpview.report("lateness", "run"), key=lambda row: row["late_ps"])
    assert latest["late_ps"] > 0
    terminal.open("run", pane="lateness", ready=f"─ {latest['host']} ─")


def test_a_primitives_parameters_do_not_push_out_its_scope(terminal):
    data = tpu_run().replace(b"mlp/dot_general:", b"mlp/dot[a=[12]]:")
    screen = terminal.open(data, pane="ops", size="220x24", ready=" fusion.1  ")
    assert "jit(step)/mlp/dot" in line_with(" fusion.1  ", screen).split()


def test_the_allocators_open_on_the_fullest(terminal):
    small = memory_event("[memory]", 1, 16, 16, 16)
    small["args"] |= {"Device Type": 0, "Device Id": -1}
    data = trace(
        span("aten::mm", 0, 9, cat="cpu_op"), small, memory_event("[memory]", 2, *[GIB] * 3)
    )
    screen = terminal.open(data, pane="allocators", ready="─ GPU 0 ─")
    assert screen.index("\n CPU ") < screen.index("\n GPU 0 ")


def test_blocks_without_addresses_are_not_called_older(xpview):
    event = memory_event("[memory]", 2, *[GIB] * 3)
    del event["args"]["Addr"]
    data = trace(span("aten::mm", 0, 9, cat="cpu_op"), event)
    assert xpview.columns("allocations", data, "name bytes") == [("(not listed)", GIB)]


def operators(**kernels):
    """Each operator launches kernels of these lengths, on a shape of their own."""
    job, at = Launcher(), 0
    for name, lengths in kernels.items():
        for length in lengths:
            shapes = {"Input Dims": [[at + 1]], "Input type": ["float"]}
            job.events.append(span(f"aten::{name}", 10**6 + at, 5, cat="cpu_op", args=shapes))
            job.run(at + 1, at + 6, length, f"{name}_kernel")
            at += length + 10
    return job.trace()


def test_a_tree_unfolds_what_fits_and_hides_no_large_row(terminal):
    data = operators(add=[20] * 20, mul=[200, 150], neg=[300])
    screen = terminal.open(data, pane="ops", ready="aten::neg")
    assert "▸ aten::add" in screen and "▾ aten::mul" in screen
    terminal.close()
    terminal.open(data, pane="ops", size="80x50", ready="▾ aten::add")


def test_the_memory_breakdown_does_not_open_on_a_blank_screen(terminal):
    terminal.open(dumped(training()), pane="memory-tree", ready="model.py:41")


def deep_stack():
    job = Launcher()
    for depth in range(30):
        job.mark(
            f"/job/wrap.py({depth + 1}): level{depth}", depth, 500 - 2 * depth, "python_function"
        )
    for at, name in (100, "encode"), (200, "decode"):
        job.mark(f"/job/model.py({at}): {name}", at, 50, "python_function")
        job.mark("aten::mm", at + 1, 20, "cpu_op")
        job.run(at + 2, at + 30, 40)
    return job.trace()


def test_frames_that_only_call_the_next_are_counted_until_one_is_sought(terminal):
    terminal.open(deep_stack(), pane="code")
    terminal.expect("+29 › wrap.py:30 level29", "encode", "decode", without=["level3"])
    terminal.press("/ level3 Enter", "─ wrap.py:4 level3 ─", without=["+29"])


def test_a_missing_source_file_leaves_its_lines_to_the_stack(terminal):
    terminal.open(deep_stack(), pane="source", ready="No such file")
    terminal.expect("level29", "level22")


@pytest.mark.parametrize(("size", "is_beside"), [("200x50", True), ("120x50", False)])
def test_a_wide_screen_has_the_roofline_beside_the_tables(terminal, size, is_beside):
    terminal.open(tpu_run(), pane="ops", size=size)
    terminal.expect(
        "fusion.1", *["memory bound"] * is_beside, without=["memory bound"] * (not is_beside)
    )
    screen = terminal.press(": roofline Enter", "50.0% of its roof", "compute bound: 100 TFLOP/s")
    assert ("Ops with" in line_with("Of roof", screen)) == is_beside


def test_the_overview_plots_in_the_lines_that_it_leaves(terminal):
    terminal.open(dumped(training()), pane="overview", ready="─ Memory over time ─")
    terminal.close()
    terminal.open(gpu_run(), pane="overview", size="200x50", ready="─ Each step ─")


def test_a_finding_is_shown_whole_under_the_list(terminal, xpview):
    message = xpview.report("findings", "--demo")[0]["message"]
    screen = terminal.open("--demo", pane="findings", ready="--pane compiles")
    assert message in " ".join(screen.split())


def test_compiles_is_a_name_for_the_report_of_functions(xpview):
    path = CAPTURES / "torch-recompile.pt.trace.json.gz"
    assert xpview.report("compiles", path) == xpview.report("tf-functions", path) != []


@pytest.mark.parametrize(
    "data", [gpu_trace(), CAPTURES / "torch-recompile.pt.trace.json.gz"], ids=["gpu", "compile"]
)
def test_a_pytorch_user_meets_no_words_of_xla_or_tensorflow(terminal, data):
    foreign = r"XLA|HLO|tf-func|t plan|"
    foreign += r"(?i:by.program|provenance|name scope|framework op|[nt]feed|concrete)"
    seen = [terminal.open(data, pane="overview", size="200x50")]
    for keys in "2", "3", "F", "F p", "Escape", "5", ": findings Enter", ": compiles Enter":
        terminal.send(keys)
        assert eventually(lambda: terminal.screen() != seen[-1]), keys
        seen.append(terminal.expect(without=["Computing"]))
    assert "All operators" in seen[2] and "All operators" in seen[3]
    assert not [found for screen in seen for found in re.findall(f".*(?:{foreign}).*", screen)]
