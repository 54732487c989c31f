"""The model's own terms, HLO text and source lines."""

import pytest
from conftest import ROOT
from profiles import MS, Plane, gpu_run, space, tpu_run


def run_of(*provenances):
    core = Plane("/device:TPU:0")
    for i, provenance in enumerate(provenances):
        core.declare(f"op.{i}", program_id=1, symbol_id=i + 1, tf_op=provenance)
    return space(
        core.line("XLA Ops", [core.event(f"op.{i}", 10 * i, 5) for i in range(len(provenances))])
    )


def groups(xpview, data, grouping, deepest):
    rows = xpview.columns("op-tree", data, "depth name time_ps", "--group-by", grouping)
    return [row for row in rows[1:] if row[0] <= deepest]


def test_layers_fold_into_one_and_their_parts_do_not(xpview):
    data = run_of(
        "jit(f)/jvp(layer0)/attn/Dense_0/dot_general:",
        "jit(f)/jit(main)/transpose(jvp(layer47))/attn/Dense_1/dot_general:",
        "jit(f)/jvp(layer5/mlp)/tanh:",
    )
    assert groups(xpview, data, "layer", 3) == [
        (1, "layer{0..47}", 15),
        (2, "attn", 10),
        (3, "Dense_0", 5),
        (3, "Dense_1", 5),
        (2, "mlp", 5),
        (3, "tanh", 5),
    ]


@pytest.mark.parametrize(
    ("provenance", "wanted"),
    [
        ("jit(f)/jvp(mlp)/add:", "forward"),
        ("jit(f)/transpose(jvp(mlp))/add:", "backward"),
        ("jit(f)/transpose(jvp(mlp))/checkpoint/rematted_computation/add:", "recomputation"),
        ("jit(f)/update/transpose:", "the rest"),
        ("model/dense/MatMul:MatMul", "forward"),
        ("Adam/update:ResourceApplyAdam", "the rest"),
    ],
)
def test_passes(xpview, provenance, wanted):
    data = run_of(provenance, "gradient_tape/model/MatMul:MatMul", "Adam/gradients/zeros:Fill")
    rows = xpview.columns("op-tree", data, "name", "--group-by", "pass", "--filter", r"^op\.0$")
    assert rows[1] == (wanted,)


def test_shapes_group_without_their_layouts(xpview):
    assert groups(xpview, tpu_run(), "shape", 1) == [(1, "f32[8,64]", 32 * MS)]


@pytest.mark.parametrize(
    ("pattern", "ops", "kernels"),
    [
        ("category:fusion", ["add_fusion.2"], {"add_fusion_2"}),
        ("shape:s8[64]{0}", ["gemm.1"], {"memset", "sgemm"}),
        ("provenance:transpose", ["add_fusion.2"], {"add_fusion_2"}),
        ("source:py:3$", ["gemm.1"], {"memset", "sgemm"}),
        ("arg:correlation_id=12$", ["gemm.1"], {"sgemm"}),
        (r"^gemm\.1", ["gemm.1"], {"memset", "sgemm"}),
    ],
)
def test_a_pattern_can_name_its_field(xpview, pattern, ops, kernels):
    scope = ("--filter", pattern, "--device", "GPU")
    assert [row["name"] for row in xpview.report("ops", gpu_run(), *scope)] == ops
    assert {row["name"] for row in xpview.report("stats", gpu_run(), *scope)} == kernels


def test_hlo_text_has_the_entry_first_and_time_on_what_ran(xpview):
    rows = xpview.columns("hlo", gpu_run(), "text time_share")
    assert rows[:2] == [("ENTRY %main:", None), ("  %p1.0 = f32[1024,512]{1,0} parameter(0)", None)]
    fusion = "  ROOT %add_fusion.2 = f32[1024,1024]{1,0} fusion(%result, %result)"
    fusion += ", kind=kLoop, calls=%fused_add"
    assert rows[5:7] == [(fusion, pytest.approx(1 / 3)), ("%fused_add:", None)]


def test_source_lines_have_time_and_memory(xpview):
    assert xpview.columns(
        "source", tpu_run(), "file line self_ps ops peak_bytes at_peak_bytes"
    ) == [
        ("model.py", 12, 16 * MS, 1, 4096, 4096),
        ("model.py", 20, 8 * MS, 1, None, None),
        ("model.py", 21, 8 * MS, 2, None, None),
    ]


def test_a_step_narrows_the_programs_to_those_that_ran(xpview):
    assert len(xpview.report("memory", "--demo")) == 2
    assert xpview.columns("memory", "--demo", "program", "--step", "2") == [("jit_train_step(0)",)]


def test_the_demos_lines_are_those_of_its_script(xpview):
    script = (ROOT / "data/record_demo.py").read_text().splitlines()
    for scope, code in (("log_softmax", "log_softmax("), ("update/sub", "0.1 * g")):
        line = xpview.report("source", "--demo", "--filter", f"provenance:{scope}")[0]["line"]
        assert code in script[line - 1]
