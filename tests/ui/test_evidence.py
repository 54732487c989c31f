"""The roofline, HLO and source panes, and the trail that joins all panes, in tmux."""

import shlex

import pytest
from conftest import XPVIEW
from profiles import Plane, gpu_run, planned_module, space, tpu_run

pytestmark = pytest.mark.threads

MODEL = "".join(f"\tline {i} of the model\r\n" for i in range(1, 30)).encode()
H100 = gpu_run(gpu_device_name="NVIDIA H100 80GB HBM3")


@pytest.mark.parametrize("pane", ["roofline", "hlo", "source"])
def test_snapshot(terminal, xpview, pane):
    xpview.write(MODEL, "model.py")
    terminal.open(H100, "--pane", pane)
    terminal.matches_snapshot(pane)


def test_enter_leads_from_an_op_through_its_evidence_and_backspace_retraces(terminal):
    terminal.open(tpu_run(), "--pane", "ops")
    stops = [
        ("Enter events", "All ops", "─ fusion.1 ─"),
        ("Enter HLO", "match 1/4", "─ fusion.1 ─"),
        ("Enter source", "ENTRY %main", "─ fusion.1 ─"),
        ("Enter buffers", "─ model.py:12 ─"),
        ("Enter op", "Peak, at 2", "─ fusion.1 ─"),
    ]
    terminal.press("*", *stops[0])
    for stop in stops[1:]:
        terminal.press("Enter", *stop)
    for stop in reversed(stops[:-1]):
        terminal.press("BSpace", *stop)


def test_enter_leads_from_a_kernel_and_from_a_buffer_to_the_op(terminal):
    terminal.open(H100, ready="─ memset ─")
    terminal.press("Enter", "All ops", "─ gemm.1 ─", "tf32, the vendor's figure")
    terminal.close()
    terminal.open(tpu_run(), "--pane", "memory")
    terminal.press("G Enter", "All ops", "─ fusion.1 ─")


def test_the_op_card_shows_its_working(terminal):
    core = Plane(
        "/device:TPU:0", peak_teraflops_per_second=1.0, peak_hbm_bw_gigabytes_per_second=1.0
    )
    tiled = "bf16[100,3]{0,1:T(8,128)(2,1)}"
    core.declare(
        "op", program_id=1, symbol_id=1, flops=1000, bytes_accessed=0, shape_with_layout=tiled
    )
    runs = [core.event("op", i * 10000, 1800 if i else 3800) for i in range(10)]
    terminal.open(space(core.line("XLA Ops", runs)), "--pane", "ops")
    terminal.press("*", "spread 1.80 ns ▇              ▁ 3.80 ns")
    terminal.press(
        "v",
        "50.0%: 10.0 kFLOP / 20.0 ns = 500 GFLOP/s of 1.00 TFLOP/s",
        "bf16 whatever the op's type, from the profile",
        "10.0 ns",
        "Compute",
        "1.41 KiB, 70.7% of its result",  # 128 x 8 elements for 100 x 3
    )


def test_the_roofline_cursor_moves_from_op_to_op(terminal):
    before = terminal.open(H100, "--pane", "roofline", ready="─ gemm.1, in")
    after = terminal.press("h", "─ add_fusion.2, in")
    columns = [
        next(line.index("◆") for line in s.splitlines() if "◆" in line) for s in (after, before)
    ]
    assert columns[0] < columns[1]


def test_walking_the_hlo(terminal):
    terminal.open(H100, "--pane", "hlo", ready="─ gemm.1 ─")
    terminal.press("*", "─ add_fusion.2 ─")
    terminal.press("g *", "─ gemm.1 ─")
    terminal.press("[", "Operands")
    terminal.press("Down Enter", "─ p1.1 ─")
    terminal.press("] ] ]", "─ add_fusion.2 ─")
    terminal.press("i", "─ sum ─", "in fused_add")
    terminal.press("u", "─ add_fusion.2 ─")
    terminal.press("BSpace", "─ sum ─")
    terminal.press("/ cublas Enter", "match 1/1", "─ gemm.1 ─")


def test_an_instruction_inside_a_fusion_leads_to_the_fusions_events(terminal):
    terminal.open(H100, "--pane", "hlo", "--select", "sum", ready="─ sum ─")
    terminal.press("e", "match 1/2", "─ add_fusion_2 ─")
    terminal.press("BSpace g j e", "has no events", "ENTRY")


def test_a_stack_starts_at_the_ops_own_line_and_survives_backspace(terminal):
    core = Plane("/device:TPU:0")
    stack = "main.py:3:1\nmodel.py:7:2\n"
    core.declare("op", program_id=1, symbol_id=1, source="model.py:7", source_stack=stack)
    terminal.open(space(core.line("XLA Ops", [core.event("op", 0, 9)])), "--pane", "ops")
    frames = "\n model.py:7:2\n main.py:3:1\n"
    terminal.press("* c", frames)
    terminal.press("e o", "All ops")
    terminal.press("BSpace BSpace", frames)


def test_the_source_pane_opens_at_the_users_frame_and_reaches_the_librarys(terminal, xpview):
    xpview.write(MODEL, "model.py")
    core, own = Plane("/device:TPU:0"), "/v/site-packages/flax/linear.py:9"
    stack = f"{own}:1\nmodel.py:12:2\nmain.py:3:1\n"
    core.declare("op", program_id=1, symbol_id=1, source=own, source_stack=stack)
    data = space(core.line("XLA Ops", [core.event("op", 0, 9)]))
    assert "line 12 of the model" in terminal.open(data, "--pane", "source", ready="frame 2 of 3")
    terminal.press("i", "frame 1 of 3", without=["line 12 of the model"])
    terminal.press("u u", "frame 3 of 3")


def test_a_bare_program_opens_in_the_hlo_and_memory_panes(terminal, xpview):
    terminal.open(
        xpview.write(planned_module().encode(), "m.hlo.pb"), pane="memory", ready="Peak, at 2"
    )
    terminal.press("H", "no op of it ran", "─ pair ─")


def test_source_text_is_found_by_a_prefix_and_the_stack_can_be_climbed(terminal, xpview):
    terminal.open(tpu_run(), "--pane", "source", ready="--source-prefix")
    terminal.close()
    xpview.write(MODEL, "here/model.py")
    screen = terminal.open(tpu_run(), "--pane", "source", "--source-prefix", "=here/")
    assert " 16.0 ms  4.00 KiB    12     line 12 of the model\n" in screen
    terminal.close()
    terminal.open(
        "--demo", "--pane", "source", "--filter", "provenance:gelu|mlp/tanh", ready="jax.nn.gelu"
    )
    terminal.press("u", "frame 2 of", "x + mlp(")


def test_no_shell_reads_the_name_of_the_file_to_edit(terminal, xpview):
    name = "-x $(touch owned); y.py"
    xpview.write(MODEL, name)
    xpview.write(b'printf "%s\\n" "$@" >arguments', "editor")
    core = Plane("/device:TPU:0")
    core.declare("op", program_id=1, symbol_id=1, source=f"{name}:7")
    data = space(core.line("XLA Ops", [core.event("op", 0, 1)]))
    terminal.open(data, "--pane", "source", env="EDITOR='sh editor --flag'")
    terminal.press("E ?", "Help")
    assert (xpview.directory / "arguments").read_text() == f"--flag\n+7\n./{name}\n"
    assert not (xpview.directory / "owned").exists()


def test_the_scope_menu_rescopes_every_pane(terminal):
    terminal.open(tpu_run(), "--pane", "ops", ready="32.0 ms")
    terminal.press("S Enter", "train 6")
    terminal.press("End Enter", "| step 6", "16.0 ms", without=["32.0 ms"])
    terminal.press("S dev Enter TPU:1 Enter", "| device TPU:1", without=["16.0 ms"])
    terminal.press("2", "▾ TPU:1", without=["TPU:0", "train 5"])
    terminal.press(": sou Enter", "model.py:12  4.00 ms")
    terminal.press("X", "model.py:12  16.0 ms")


@pytest.mark.parametrize(
    ("keys", "sign"),
    [
        ("w w w d", "21.4 µs/col"),
        ("& fus|it's Enter 3 i p lay Enter", "By layer"),
        ("4 l", "At 3"),
        (": hlo Enter", "─ fusion.1 ─"),
    ],
)
def test_the_command_that_it_shows_reopens_the_view(terminal, xpview, keys, sign):
    terminal.open(xpview.write(tpu_run(), "my run.xplane.pb"))
    before = terminal.press(keys, sign).splitlines()
    terminal.press("Y", "reopens this view")
    command = terminal.tmux("show-buffer")
    terminal.close()
    terminal.shell(shlex.quote(XPVIEW) + command.removeprefix("xpview"))
    after = terminal.expect(sign).splitlines()
    assert [line[18:] for line in after[4:6]] == [line[18:] for line in before[4:6]]
