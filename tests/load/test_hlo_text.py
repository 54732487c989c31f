"""XLA's text dumps."""

import gzip

import pytest

STEM = "dump/module_0007.jit_step.cpu_after_optimizations"
MODULE = rb"""HloModule jit_step, is_scheduled=true, input_output_alias={ {}: (0, {}, may-alias) }

FileNames
1 "model.py"

FunctionNames
1 "step"
2 "mlp"

FileLocations
1 {file_name_id=1 function_name_id=1 line=30 end_line=31 column=4 end_column=9}
2 {file_name_id=1 function_name_id=2 line=12 end_line=12 column=8 end_column=9}

StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}

%fused (p: f32[16,16]) -> f32[16,16] {
  %p = f32[16,16]{1,0} parameter(0)
  ROOT %dot = f32[16,16]{1,0} dot(%p, %p), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}

ENTRY %main (w: f32[16,16]) -> f32[16,16] {
  %w = f32[16,16]{1,0} parameter(0), metadata={op_name="params[\'w\303\251, {\']"}
  %a = f32[16,16]{1,0} fusion(%w), kind=kOutput, calls=%fused, metadata={stack_frame_id=2}
  %b = f32[16,16]{1,0} negate(f32[16,16]{1,0} %a)
  %borrower = f32[256]{0} reshape(%b)
  %c = (f32[512]{0}, /*index=1*/s32[]) custom-call(%borrower), custom_call_target="f"
  ROOT %new = f32[16,16]{1,0} custom-call(%b, %c), custom_call_target="g", backend_config={"a":1}
}
"""
ALLOCATIONS = b"""BufferAssignment:
allocation 0: size 1024, parameter 0, shape |f32[16,16]| at ShapeIndex {}, maybe-live-out:
 value: <1 borrower @0> (size=1024,offset=0): f32[256]{0}
 value: <2 w @0> (size=1024,offset=0): f32[16,16]{1,0}
 value: <3 new @0> (size=1024,offset=0): f32[16,16]{1,0}
allocation 1: size 4096, preallocated-temp:
 value: <4 a @0> (size=1024,offset=0): f32[16,16]{1,0}
 value: <5 b @0> (size=1024,offset=0): f32[16,16]{1,0}
 value: <6 c{0} @0> (size=2048,offset=1024): f32[512]{0}
"""
VALUES = b"\nTotal bytes used: 5120 (5.0KiB)\n\nUsed values:\n<1 borrower @0>\n"
RANGES = b"""HloLiveRange (max 6):
  InstructionSequence:
    0:w
    1:a
    2:b
    3:borrower
    4:c
    5:new
  BufferLiveRange:
    a{}:1-4
    b{}:2-5
    c{0}:4-5
"""
FILES = {
    ".txt": MODULE,
    "-buffer-assignment.txt": ALLOCATIONS,
    "-buffer-assignment-values.txt": VALUES,
    "-live-range.txt": RANGES,
    "-memory-usage-report.txt": b"Total bytes: 5120\n",
}
# The argument, the slot that a and b share, and c.
PEAK = 1024 + 1024 + 2048


def dump(xpview, files=FILES, save=lambda data: data, suffix=""):
    for ending, data in files.items():
        xpview.write(save(data), STEM + ending + suffix)
    return "dump"


def instructions(xpview, *lines):
    text = "HloModule m\n\nadd {\nx = f32[] parameter(0)\ny = f32[] parameter(1)\n"
    text += "s = f32[] add(x, y)\n}\nENTRY main {\n" + "\n".join(lines) + "\n}\n"
    return {row["name"]: row for row in xpview.report("hlo", xpview.write(text.encode(), "m.hlo"))}


@pytest.mark.parametrize("path", ["dump", *(STEM + ending for ending in FILES)])
def test_any_file_of_a_module_opens_its_plan(xpview, path):
    dump(xpview)
    keys = "program peak_bytes total_bytes"
    assert xpview.columns("memory", path, keys) == [("jit_step(7)", PEAK, 5120)]


@pytest.mark.parametrize(
    ("save", "suffix"),
    [(gzip.compress, ".gz"), (lambda data: data.replace(b"\n", b"\r\n"), "")],
    ids=["gzip", "crlf"],
)
def test_a_dump_that_was_copied_has_the_same_peak(xpview, save, suffix):
    assert xpview.columns("memory", dump(xpview, FILES, save, suffix), "peak_bytes") == [(PEAK,)]


def test_the_files_may_be_joined(xpview):
    assert xpview.columns("memory", MODULE + ALLOCATIONS + VALUES + RANGES, "peak_bytes") == [
        (PEAK,)
    ]


def test_a_donated_argument_keeps_its_name_from_a_borrower(xpview):
    assert sorted(xpview.columns("buffers", dump(xpview), "name provenance source")) == [
        ("a", None, "model.py:12"),
        ("c{0}", None, None),
        ("w", "params['wé, {']:", None),
    ]


def test_only_a_modules_last_stage_is_read(xpview):
    early = MODULE.replace(b"%a ", b"%early ")
    xpview.write(early, "dump/module_0007.jit_step.before_optimizations.txt")
    xpview.write(early, "dump/module_0007.jit_step.0001.simplify.after_a.before_b.txt")
    dump(xpview, {".txt": MODULE})
    flops = dict(xpview.columns("hlo", "dump", "name flops"))
    assert "early" not in flops
    assert flops["a"] == 2 * 16**3


def test_a_cut_off_plan_gives_no_peak(xpview):
    files = {".txt": MODULE, "-buffer-assignment.txt": ALLOCATIONS[:200]}
    assert xpview.report("memory", dump(xpview, files)) == []
    assert "buffer assignment is cut off" in xpview.errors


@pytest.mark.parametrize("ranges", [b"", RANGES[:-14]], ids=["none", "cut"])
def test_without_all_live_ranges_the_allocations_bound_the_peak(xpview, ranges):
    path = dump(xpview, FILES | {"-live-range.txt": ranges})
    assert xpview.columns("memory", path, "peak_bytes") == [(5120,)]
    assert "upper bound" in xpview.errors


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MODULE[:-60], "cut off"),
        (MODULE.replace(b"f32[256]{0} reshape", b"reshape"), "line 27 is no HLO instruction"),
        (MODULE.replace(b"f32[256]{0}", b"(" * 5000), "nests over 100 deep"),
        (ALLOCATIONS, "put it beside its module"),
    ],
    ids=["cut", "damaged", "deep", "plan"],
)
def test_bad_text_is_refused_with_its_cause(xpview, text, cause):
    xpview.run("report", "hlo", xpview.write(text, "m.txt"), status=1)
    assert cause in xpview.errors


def test_a_convolution_costs_by_its_window_and_labels(xpview):
    rows = instructions(
        xpview,
        "image = bf16[2,4,9,9] parameter(0)",
        "taps = bf16[3,3,2,6] parameter(1)",
        "conv = bf16[2,4,4,6] convolution(image, taps), window={size=3x3 stride=2x2}, "
        "dim_labels=bf01_01io->b01f, feature_group_count=2",
    )
    assert rows["conv"]["flops"] == 2 * (2 * 4 * 4 * 6) * (3 * 3 * 2)


@pytest.mark.parametrize(
    "line",
    [
        "%it = f32[8,128]{1,0:T(8,128)(2,1)S(1)} slice(%x), slice={[0:8], [0:256:2]}",
        "%it = f32[<=8]{0} reduce-window(%x), window={size=2x3 pad=1_0x-1_2}, to_apply=%add",
        "%it = f32[] constant(-inf)",
        "%it = f32[] while(%x), body=%add, condition=%?",
        "%it = f32[] all-gather(%x), channel_id=3, replica_groups=[2,4]<=[4,2]T(1,0)",
        "%it = f32[] all-gather(%x), replica_groups=mesh['a'=2], device_ids=(1,0) {'a'}",
        "%it = f32[] collective-permute(%x), source_target_pairs={{0,1},{1,0}}",
    ],
)
def test_an_instruction_is_shown_as_it_was_written(xpview, line):
    written = line.replace("body=%add, condition=%?", "condition=%lost, body=%add")
    assert (
        instructions(xpview, "x = f32[8,256] parameter(0)", written)["it"]["text"]
        == "  ROOT " + line
    )


def test_a_short_form_stands_for_an_async_start(xpview):
    rows = instructions(
        xpview,
        "x = f32[8] parameter(0)",
        "start = ((f32[8]), f32[2]) reduce-scatter-start(x), replica_groups={{0,1,2,3}}",
        "plain = f32[2] reduce-scatter(x), replica_groups={{0,1,2,3}}",
        "done = f32[2] reduce-scatter-done(start)",
    )
    assert (rows["start"]["opcode"], rows["done"]["opcode"]) == ("async-start", "async-done")
    assert rows["start"]["bytes"] == rows["plain"]["bytes"] > 0
    assert "reduce-scatter-start(%x), replica_groups={{0,1,2,3}}" in rows["start"]["text"]
