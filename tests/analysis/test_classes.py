"""Classes and short names, and what goes by them: the tree, filters, the overview and diffs."""

import json

import pytest
from conftest import CAPTURES
from traces import Launcher

US = 10**6
GEMM = "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_execute_kernel__5x_cublas"
TENSILE = "Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x32x64_MI16x16x1_SN_LDSB1_AFC1"
FLASH = "void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<64, 128>, false>(Flash_fwd_params)"
NORM = "void vllm::rms_norm_kernel<c10::BFloat16>(c10::BFloat16*, c10::BFloat16 const*, float, int)"
ARGMAX = "void at::native::reduce_kernel<512, at::native::ReduceOp<float, ArgMaxOps<float> > >(int)"
LAYER = [(NORM, 10), (GEMM, 60), (FLASH, 50), (GEMM, 30)]


def add_step(job, marker, at, kernels):
    """Each kernel is a name and a time, and perhaps an operator and its module. Returns the end."""
    end = at + 10
    for name, length, *callers in kernels:
        if callers[1:]:
            job.mark(f"nn.Module: {callers[1]}", end - 6, 5, "python_function")
        if callers:
            job.mark(callers[0], end - 5, 4, "cpu_op")
        job.run(end - 4, end, length, name)
        end += length
    job.mark(marker, at, end - at)
    return end


def steps_of(kernels, steps=3):
    job, at = Launcher(), 0
    for step in range(steps):
        at = add_step(job, f"ProfilerStep#{step}", at, kernels)
    return job.trace()


def diff(xpview, before, after, *arguments):
    paths = [xpview.write(steps_of(one), f"{i}.json") for i, one in enumerate((before, after))]
    return json.loads(xpview.run("diff", *paths, "--format", "json", *arguments))


def figures(xpview, data, item):
    return [row for row in xpview.report("overview", data) if row["item"] == item]


def test_text_has_short_names_and_json_and_csv_the_whole(xpview):
    path = xpview.write(steps_of(LAYER), "t.json")
    for report in ("kernels", "ops", "op-tree", "events", "stats"):
        text = xpview.run("report", report, path)
        assert "flash_fwd_kernel" in text and "Flash_fwd_params" not in text, report
        assert all(
            FLASH in xpview.run("report", report, path, "--format", f) for f in ("json", "csv")
        )
    assert (FLASH, "flash_fwd_kernel", "attention") in xpview.columns(
        "kernels", path, "name short_name class"
    )


def test_a_filter_matches_the_name_that_is_shown(xpview):
    data = steps_of([(TENSILE, 20), (FLASH, 20)])
    for report in ("kernels", "ops"):
        assert xpview.columns(report, data, "name", "--filter", "BBS_MT256x32") == [(TENSILE,)]


def mixed_operator():
    """Most of its kernels route, and most of its time is a matmul."""
    job = Launcher()
    job.mark("vllm::moe_forward", 0, 40, "cpu_op")
    for i, (name, length) in enumerate(
        [("topkGating", 5), ("moe_align_block_size", 5), (GEMM, 30)]
    ):
        job.run(1 + 5 * i, 50 + 10 * i, length, name)
    job.mark("aten::cudnn_convolution", 100, 20, "cpu_op")
    job.run(101, 110, 50, "nchwToNhwcKernel")
    job.run(105, 160, 10, TENSILE)
    return job.trace()


@pytest.mark.parametrize("export", [None, "summary", "xplane"])
def test_an_operator_has_the_class_of_its_name_or_of_most_of_its_time(xpview, export):
    path = xpview.write(mixed_operator(), "t.json")
    if export:
        xpview.run("export", export, "-o", "out/", path)
    assert sorted(xpview.columns("ops", "out" if export else path, "category class")) == [
        ("aten::cudnn_convolution", "convolution"),
        ("vllm::moe_forward", "matmul"),
    ]


def test_a_kernel_keeps_its_own_class_in_a_filter(xpview):
    def passing(report, pattern):
        rows = xpview.report(report, mixed_operator(), "--filter", f"class:{pattern}")
        return {row["name"] for row in rows}

    assert passing("kernels", "routing") == {"topkGating", "moe_align_block_size"}
    assert passing("kernels", "convolution") == {TENSILE}
    assert passing("ops", "matmul|routing") == {"vllm::moe_forward"}


def test_summaries_of_version_1_have_classes(xpview):
    found = dict(xpview.columns("ops", CAPTURES / "version-1", "name class"))
    assert (found["all-reduce"], found["fusion"]) == ("collective", "other")


def test_the_tree_groups_by_class(xpview):
    rows = xpview.report("op-tree", steps_of(LAYER), "--group-by", "class")
    assert [(row["name"], row["time_ps"] / US) for row in rows if row["depth"] == 1] == [
        ("matmul", 270),
        ("attention", 150),
        ("norm", 30),
    ]


def test_the_overview_splits_only_the_main_kind_of_step(xpview):
    job = Launcher()
    job.run(None, -900, 800, ARGMAX)
    at = 0
    for step in range(3):
        at = add_step(job, f"ProfilerStep#{step}", at, LAYER * 4)
    assert [(row["key"], row["value"]) for row in figures(xpview, job.trace(), "By class")] == [
        ("matmul_class_share", "60.0%  360 µs a step"),
        ("attention_class_share", "33.3%  200 µs a step"),
        ("norm_class_share", "6.7%  40.0 µs a step"),
    ]
    assert [row["amount"] / US for row in figures(xpview, job.trace(), "Layers")] == [150, 60]


def test_a_few_small_ops_that_repeat_are_not_the_overviews_layers(xpview):
    data = steps_of([*LAYER * 4, ("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 6000)])
    assert xpview.report("layers", data)
    assert not figures(xpview, data, "Layers")


def test_ops_that_differ_only_in_shapes_are_told_apart_at_80_columns(terminal):
    job = Launcher()
    for at, width in enumerate((5120, 2880, 64)):
        shapes = {"Input Dims": [[8192, 4096], [4096, width]], "Input type": ["c10::BFloat16"] * 2}
        job.mark("nn.Module: GptOssDecoderLayer_0", 1000 * at, 20, "python_function")
        job.mark("aten::mm", 1000 * at + 1, 10, "cpu_op")
        job.events[-1]["args"] = shapes
        job.run(1000 * at + 2, 1000 * at + 20, 900, GEMM)
    terminal.open(job.trace(), pane="overview")
    terminal.expect("aten::mm [8192,4096]x[4096,5120]", "aten::mm [8192,4096]x[4096,2880]")
    terminal.press("3", "  [8192,4096]x[4096,5", "  [8192,4096]x[4096,2")


def test_top_ops_are_merged_across_layers(xpview):
    linears = [(GEMM, 30, "aten::mm", f"Linear_{number}") for number in (8, 9, 10, 11)]
    rows = figures(xpview, steps_of([*linears, (ARGMAX, 80, "aten::argmax", "Head_0")]), "Top ops")
    assert [(row["value"], row["amount"]) for row in rows] == [
        ("aten::mm in Linear_* ×4", 0.6),
        ("aten::argmax in Head_0", 0.4),
    ]


def test_a_programs_top_ops_are_merged_across_layers(xpview):
    rows = figures(xpview, xpview.make_run("a", layers=5), "Top ops")
    assert any(" ×5  " in row["value"] and "layer*" in row["value"] for row in rows)


OTHER_GPU = [(NORM, 10), (TENSILE, 60), ("attn_fwd", 80), ("transpose_kernel", 5), (TENSILE, 20)]


def test_runs_with_other_kernels_compare_by_class(xpview):
    rows = diff(xpview, LAYER * 4, OTHER_GPU * 4, "--group-by", "class")
    assert [(row["name"], row["delta_ps"] / US) for row in rows if row["depth"] == 0][:3] == [
        ("attention", 120),
        ("matmul", -40),
        ("copy", 20),
    ]
    assert "only one has" not in xpview.errors


def test_runs_with_other_kernels_compare_by_place_in_the_layer(xpview):
    rows = diff(xpview, LAYER * 6, OTHER_GPU * 6, "--pane", "diff-layers")
    assert [(row["class"], row["delta_ps"] / US, row["verdict"]) for row in rows] == [
        (None, 25, "slower"),
        ("norm", 0, "same"),
        ("matmul", 0, "same"),
        ("attention", 30, "slower"),
        ("copy", 5, "appeared"),
        ("matmul", -10, "faster"),
    ]
    assert (rows[3]["before_name"], rows[3]["step_delta_ps"]) == (FLASH, 6 * 30 * US)
    rows = diff(xpview, OTHER_GPU * 6, LAYER * 6, "--pane", "diff-layers", "--filter", "class:copy")
    assert [row["verdict"] for row in rows] == ["faster", "vanished"]


def test_a_diff_of_layers_says_which_run_has_none(xpview):
    assert diff(xpview, LAYER * 6, [(GEMM, 100)], "--pane", "diff-layers") == []
    assert "after: " in xpview.errors


def test_an_op_that_runs_more_often_is_not_called_slower(xpview):
    before = [(GEMM, 50), (FLASH, 50), (NORM, 20), (NORM, 20)]
    after = [(GEMM, 50), (GEMM, 51), (FLASH, 90), (NORM, 20)]
    rows = {row["name"]: row for row in diff(xpview, before, after)}
    verdicts = [rows[name]["verdict"] for name in (GEMM, FLASH, NORM)]
    assert verdicts == ["more often", "slower", "less often"]
    assert (rows[GEMM]["class"], rows[GEMM]["after_runs"]) == ("matmul", 2)
    assert rows[GEMM]["before_runs"] == 1
    rows = {row["name"]: row for row in diff(xpview, before, after, "--group-by", "class")}
    assert rows["matmul"]["verdict"] == "more often"


def test_a_fusion_that_holds_a_dot_is_a_matmul_whatever_its_root(xpview):
    rows = xpview.report("ops", CAPTURES / "jax-healthy.xplane.pb.gz", "--filter", "^ynn_fusion")
    assert [(row["class"], row["provenance"].rstrip(":")[-10:]) for row in rows] == [
        ("matmul", "reduce_sum")
    ]
