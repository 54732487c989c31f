"""Two runs, and a step against the median one."""

import json

import pytest
from conftest import CAPTURES
from jobs import run_job
from profiles import MS, Module, Plane, gpu_run, programs, space, tpu_run
from traces import gpu_trace

REBUILT = {"numbering": 5, "seed": 8}


def diff(xpview, *arguments, status=0):
    return json.loads(xpview.run("diff", *arguments, "--format", "json", status=status))


@pytest.mark.parametrize("size", [{}, {"layers": 8, "steps": 4}, {"hosts": 2, "markers": False}])
def test_a_rebuild_alone_changes_nothing(xpview, size):
    rows = diff(
        xpview,
        xpview.make_run("a", **size),
        xpview.make_run("b", **size, **REBUILT),
        "--fail-over",
        "2",
    )
    ops = [row for row in rows if row["match"] != "idle"]
    assert {row["match"] for row in ops} == {"provenance, source, opcode, shape"}
    assert len(ops) == len(xpview.ops)
    assert sum(row["before_name"] != row["after_name"] for row in ops) > 0.9 * len(ops)
    assert {row["verdict"] for row in rows} == {"same"}
    assert xpview.errors == ""


def test_a_slowed_op_ranks_first_and_trips_the_gate(xpview):
    runs = xpview.make_run("a"), xpview.make_run("b", **REBUILT, slow=(r"/jvp\(layer1\)/mlp/up", 3))
    (slowed,) = [op for op in xpview.ops if op.slowdown > 1]
    rows = diff(xpview, *runs, "--fail-over", "2", status=3)
    assert "the median step grew by 5." in xpview.errors
    assert (rows[0]["name"], rows[0]["verdict"]) == (slowed.name, "slower")
    assert rows[0]["delta_ps"] == pytest.approx(slowed.mean_ps * 2 / 3, rel=0.02)
    before, after = ([row["duration_ps"] for row in xpview.report("steps", run)] for run in runs)
    assert sum(row["delta_ps"] for row in rows) == pytest.approx(
        (sum(after) - sum(before)) / len(after), abs=2
    )
    diff(xpview, *runs, "--fail-over", "6%")
    diff(xpview, *runs, "--fail-over", "6", "--filter", "provenance:mlp/up", status=3)
    diff(xpview, *runs, "--fail-over", "2", "--filter", "provenance:attn")
    diff(xpview, *runs, "--fail-over", "2", "--filter", "no such op", status=1)
    for grouping, group in (("category", "convolution fusion"), ("layer", "layer{0..2}")):
        top = diff(xpview, *runs, "--group-by", grouping)[0]
        assert (top["name"], top["delta_ps"]) == (
            group,
            pytest.approx(rows[0]["delta_ps"], rel=0.05),
        )


def test_idle_time_has_rows_and_ops_appear_and_vanish(xpview):
    runs = xpview.make_run("a", layers=2), xpview.make_run("b", layers=3, input_stall_ms=5)
    rows = diff(xpview, *runs)
    assert (rows[0]["name"], rows[0]["delta_ps"]) == ("(idle: input)", 5 * MS)
    appeared = {row["provenance"] for row in rows if row["verdict"] == "appeared"}
    assert len(appeared) == 32
    assert all("layer2" in provenance for provenance in appeared)
    assert {
        row["provenance"] for row in diff(xpview, *runs[::-1]) if row["verdict"] == "vanished"
    } == appeared


def test_an_op_is_paired_by_what_is_left_of_it(xpview):
    def run(name, program, *ops):
        core = Plane("/device:TPU:0")
        for op, stats in ops:
            core.declare(op, program_id=program, symbol_id=1, hlo_category="fusion", **stats)
        return xpview.write(
            space(
                core.line("XLA Ops", [core.event(op, i * MS, MS) for i, (op, _) in enumerate(ops)])
            ),
            name,
        )

    def known(scope, line, shape):
        return {"tf_op": scope, "source": f"m.py:{line}", "shape_with_layout": shape}

    before = run(
        "a",
        1,
        ("f.1", known("a:", 1, "f32[1]")),
        ("f.2", known("b:", 2, "f32[2]")),
        ("f.3", known("c:", 3, "f32[3]")),
        ("f.4", {}),
    )
    after = run(
        "b",
        2,
        ("f.3", known("a:", 9, "f32[1]")),
        ("f.1", known("b:", 2, "f32[7]")),
        ("f.2", known("d:", 3, "f32[3]")),
        ("f.4", {}),
    )
    assert {
        (row["before_name"], row["after_name"], row["match"]) for row in diff(xpview, before, after)
    } == {
        ("f.1", "f.3", "provenance, opcode, shape"),
        ("f.2", "f.1", "provenance, opcode"),
        ("f.3", "f.2", "source, opcode, shape"),
        ("f.4", "f.4", "name"),
    }


def test_unlike_runs_get_a_warning(xpview):
    diff(xpview, xpview.write(tpu_run(), "a"), xpview.write(gpu_run(), "b"))
    assert "may not be comparable: 2x TPU v0 on 1 host, then 1x" in xpview.errors


def test_pytorch_traces(xpview):
    rows = diff(
        xpview, *(str(CAPTURES / f"torch-{name}.pt.trace.json.gz") for name in ("healthy", "input"))
    )
    assert (rows[0]["name"], rows[0]["verdict"]) == ("(idle: input)", "slower")
    same = xpview.write(gpu_trace(), "a.json")
    assert {row["verdict"] for row in diff(xpview, same, same)} == {"same"}


def test_peak_memory_and_its_buffers(xpview):
    def run(name, width):
        module = Module("jit_f")
        module.add(f"x.{width}", "parameter", f"f32[{width}]")
        module.add(f"dot.{width}", "dot", "f32[256]", scope="dense")
        module.allocate(4 * width, [module.buffer(f"x.{width}", 4 * width)], f5=1)
        return xpview.write(space(programs(module, width)), name)

    runs = run("a", 1000), run("b", 1100)
    rows = diff(xpview, *runs, "--pane", "diff-memory", "--fail-memory-over", "9", status=3)
    assert "the planned peak memory grew by 10.00%" in xpview.errors
    assert rows[0]["delta_bytes"] == sum(row["delta_bytes"] for row in rows[1:]) == 400
    diff(xpview, *runs, "--fail-memory-over", "11")
    diff(xpview, xpview.make_run("c"), "c", "--fail-memory-over", "11", status=1)


def test_a_key_compares_a_step_with_the_median(terminal, xpview):
    run = xpview.make_run("run", recompile_step=5)
    first = xpview.report("diff", run, "--step", "5")[0]
    assert (first["name"], first["delta_ps"], first["verdict"]) == (
        "(idle: compile)",
        pytest.approx(900 * MS),
        "slower",
    )
    terminal.open(run, pane="steps", ready="whole steps of train")
    terminal.press("* =", "From the median", "to train 5", "(idle: compile)")


def test_two_runs_open_as_a_pane(terminal, xpview):
    runs = xpview.make_run("a"), xpview.make_run("b", **REBUILT, slow=("mlp/up", 2))
    terminal.open("diff", *runs, pane=None, ready="(slower)")
    terminal.press("p cat Enter", "convolution fusion")
    terminal.press("l j Enter", "3 Ops", "mlp/up")
    terminal.press("Y", "xpview diff")


def test_one_long_step_is_not_the_main_kind_and_a_compile_is_no_op(xpview):
    paths = [str(CAPTURES / f"jax-{name}.xplane.pb.gz") for name in ("healthy", "recompile")]
    diff(xpview, *paths, "--fail-over", "50", status=3)
    assert "the mean of all steps grew" in xpview.errors
    assert "steps of other kinds are left out" in xpview.errors
    compiling, *rest = xpview.report(
        "diff", CAPTURES / "torch-recompile.pt.trace.json.gz", "--step", "4"
    )
    assert compiling["name"] == "(idle: compile)"
    assert sum(abs(row["delta_ps"]) for row in rest) < compiling["delta_ps"] / 5


def test_a_step_that_recompiled_is_compared_with_the_usual_kind(xpview):
    path = CAPTURES / "jax-recompile.xplane.pb.gz"
    assert xpview.columns("diff", path, "name", "--step", "4")[0] == ("(idle: compile)",)
    assert "the two steps run different programs" in xpview.errors


def layered(directory, attention_us, norm_us=100):
    def step(job):
        for layer in range(8):
            job.graph(f"flash_fwd_kernel_{layer}", attention_us, times=1)
            job.graph("rms_norm_kernel", norm_us, times=1)
        job.sync()

    run_job(directory, step, steps=4)
    return str(directory)


def test_a_change_that_is_spread_over_the_layers_is_told_by_class(xpview):
    before = layered(xpview.directory / "before", 1000)
    spread = layered(xpview.directory / "spread", 1250)
    assert "By class: attention +2.00 ms." in xpview.run("diff", before, spread)
    assert "By class" not in xpview.run("diff", before, spread, "--group-by", "class")
    one_op = layered(xpview.directory / "one", 1000, norm_us=350)
    assert "By class" not in xpview.run("diff", before, one_op)


def test_markdown_names_the_two_runs(xpview):
    layered(xpview.directory / "old", 1000), layered(xpview.directory / "new", 1250)
    assert xpview.run("diff", "old", "new", "--format", "markdown").startswith("### `old → new`\n")


def test_a_key_swaps_before_and_after(terminal, xpview):
    layered(xpview.directory / "old", 1000), layered(xpview.directory / "new", 1250)
    terminal.open("old", pane="diff", size="100x24")
    terminal.press("A", "There is only one run")
    terminal.press("C", "earlier run")
    terminal.press("new/ Enter", "Before: new", "After: old.", "attention -2.00 ms")
    terminal.press("A", "since old?", "attention +2.00 ms")
    terminal.press("Y", "diff", "old new")
    terminal.press("Escape T", "the first changes")


def test_a_class_is_not_named_on_two_uneven_steps(xpview):
    def uneven(name, *attention_us):
        lengths = iter(attention_us)

        def step(job):
            length = next(lengths)
            for layer in range(8):
                job.graph(f"flash_fwd_kernel_{layer}", length, times=1)
            job.sync()

        run_job(xpview.directory / name, step, steps=len(attention_us))
        return name

    before = uneven("before", 1000, 1200)
    assert "By class" not in xpview.run("diff", before, uneven("after", 1250, 1450))


def test_the_drift_of_a_tpus_clock_is_not_idle_time(xpview):
    core, modules, ops = Plane("/device:TPU:0"), [], []
    core.declare("op", program_id=1, symbol_id=1)
    for step, (start, length) in enumerate([(0, 10), (10, 10), (20, 13), (33, 10), (43, 10)]):
        own_clock = {"device_offset_ps": step * 10 * MS, "device_duration_ps": 10 * MS}
        modules.append(core.event("f(1)", start * MS, length * MS))
        ops.append(core.event("op", start * MS, length * MS, **own_clock))
    data = space(core.line("XLA Modules", modules).line("XLA Ops", ops))
    assert xpview.columns("diff", data, "name category delta_ps", "--step", "2")[0] == (
        "(drift of the device's clock)",
        "clock",
        3 * MS,
    )


def test_a_much_longer_step_among_uneven_ones_is_not_called_the_same(xpview):
    lengths = iter([1000, 1200, 1400, 900])

    def step(job):
        job.kernel("gemm", next(lengths))
        job.sync()

    run_job(xpview.directory / "run", step, steps=4)
    assert "too few or too uneven to be sure" in xpview.run("report", "diff", "run")
