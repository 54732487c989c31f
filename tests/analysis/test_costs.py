"""Every answer here is worked from the shapes."""

import csv
import json

import pytest
from conftest import ROOT
from profiles import US, Module, Plane, field, gpu_run, message, programs, space

MI300X = {
    "compute_cap_major": 9,
    "compute_cap_minor": 4,
    "core_count": 304,
    "memory_size": 192 << 30,
}
H100 = {"gpu_device_name": "NVIDIA H100 80GB HBM3", "core_count": 132}


def cost(xpview, module):
    rows = xpview.report("hlo", module.encode(), "--filter", "^it$")
    return rows[1]["flops"], rows[1]["bytes"]


def alone(opcode, result, *operands, **fields):
    """One instruction, which may call an addition."""
    module = Module("m")
    module.add("sum", "add", "f32[]", *module.parameters("f32[]", "f32[]"))
    fields.setdefault("calls", [module.close("adder")] * 2)
    module.add("it", opcode, result, *module.parameters(*operands), **fields)
    return module


def window(*axes):
    """An axis is (size, stride, padding on each side, kernel dilation, input dilation)."""
    return field(1, [message(f1=a, f2=b, f3=c, f4=c, f5=d, f6=e) for a, b, c, d, e in axes])


# Batch, feature, one spatial axis; the kernel is output feature, input feature, spatial.
AXES = message(f7=0, f8=1, f11=[2], f4=0, f3=1, f6=[2], f9=0, f10=1, f12=[2])
CONVOLUTION = {"f15": window((3, 1, 1, 1, 1)), "f16": AXES}
X, W, Y = "f32[2,4,10]", "f32[6,4,3]", "f32[2,6,10]"
# Padding meets the kernel at two of the 30 pairs of positions.
CONVOLUTION_COST = (2 * 2 * 4 * 6 * 28, 4 * (80 + 72 + 120))
GROUPS_OF_4 = {"f49": [message(f1=[0, 1, 2, 3])]}

CASES = {
    "tanh": (alone("tanh", "f32[100]", "f32[100]"), (100, 800)),
    "divide": (alone("divide", "f64[10]", "f64[10]", "f64[10]"), (10, 240)),
    "copy": (alone("copy", "bf16[10]", "bf16[10]"), (0, 40)),
    "concatenate": (alone("concatenate", "f32[3,2]", "f32[3,1]", "f32[3,1]"), (0, 48)),
    "bitcast": (alone("bitcast", "f32[6]", "f32[2,3]"), (0, 0)),
    "slice": (alone("slice", "f32[5]", "f32[1000]"), (0, 40)),
    "gather": (alone("gather", "f32[5,8]", "f32[1000,8]", "s32[5]"), (0, 340)),
    "update": (alone("dynamic-update-slice", "f32[99]", "f32[99]", "f32[5]", "s32[]"), (0, 44)),
    "scatter": (alone("scatter", "f32[99]", "f32[99]", "s32[5]", "f32[5]"), (5, 80)),
    "reduce": (alone("reduce", "f32[4]", "f32[4,25]", "f32[]"), (96, 400 + 16 + 16)),
    "pool": (
        alone("reduce-window", "f32[5]", "f32[10]", "f32[]", f15=window((2, 2, 0, 1, 1))),
        (5, 64),
    ),
    "sort": (alone("sort", "f32[100]", "f32[100]"), (700, 800)),
    "dot": (
        alone("dot", "bf16[7,3,5]", "bf16[7,3,11]", "bf16[7,11,5]", f30=message(f1=[2])),
        (2 * 105 * 11, 2 * (105 + 231 + 385)),
    ),
    "convolution": (alone("convolution", Y, X, W, **CONVOLUTION), CONVOLUTION_COST),
    "grouped": (
        alone("convolution", Y, X, "f32[6,2,3]", f50=2, **CONVOLUTION),
        (2 * 2 * 2 * 6 * 28, 4 * (80 + 36 + 120)),
    ),
    # The inputs sit at 0, 2 and 4, so the three windows meet 2, 1 and 2 of them.
    "transposed": (
        alone(
            "convolution",
            "f32[1,1,3]",
            "f32[1,1,3]",
            "f32[1,1,3]",
            f15=window((3, 1, 0, 1, 2)),
            f16=AXES,
        ),
        (10, 36),
    ),
    "cudnn": (
        alone("custom-call", [Y, "s8[999]"], X, W, f28="__cudnn$convForward", **CONVOLUTION),
        CONVOLUTION_COST,
    ),
    "cudnn input": (
        alone("custom-call", [X, "s8[9]"], Y, W, f28="__cudnn$convBackwardInput", **CONVOLUTION),
        CONVOLUTION_COST,
    ),
    "cudnn filter": (
        alone("custom-call", [W, "s8[9]"], X, Y, f28="__cudnn$convBackwardFilter", **CONVOLUTION),
        CONVOLUTION_COST,
    ),
    "all-reduce": (alone("all-reduce", "f32[100]", "f32[100]"), (100, 800)),
    "all-gather": (alone("all-gather", "f32[100]", "f32[25]", **GROUPS_OF_4), (0, 11 * 100)),
    "reduce-scatter": (
        alone("reduce-scatter", "f32[25]", "f32[100]", **GROUPS_OF_4),
        (25, 11 * 100),
    ),
    "other call": (alone("custom-call", "f32[9]", "f32[9]", f28="my_kernel"), (None, None)),
    "bad config": (
        alone("custom-call", "f32[9]", "f32[9]", f28="__cublas$gemm", f43="{"),
        (None, None),
    ),
    "new opcode": (alone("frobnicate", "f32[9]", "f32[9]"), (None, None)),
    "new type": (alone("add", "f3[9]", "f3[9]", "f3[9]"), (None, None)),
    "loop": (alone("while", "f32[9]", "f32[9]"), (None, None)),
}


@pytest.mark.parametrize("name", CASES)
def test_one_instruction(xpview, name):
    module, wanted = CASES[name]
    assert cost(xpview, module) == wanted


@pytest.mark.parametrize("target", ["__cublas$gemm", "__cublas$lt$matmul"])
def test_cublas_is_2mnk_without_its_workspace(xpview, target):
    axes = {"dot_dimension_numbers": {"lhs_contracting_dimensions": ["0"]}}
    config = json.dumps({"gemm_backend_config": axes})
    module = alone(
        "custom-call", ["f16[3,5]", "s8[4096]"], "f16[7,3]", "f16[7,5]", f28=target, f43=config
    )
    assert cost(xpview, module) == (2 * 3 * 5 * 7, 2 * (15 + 21 + 35))


@pytest.mark.parametrize(
    ("mask", "te_mask", "backward", "flops"),
    [
        ("NO_MASK", 0, False, 2 * 2 * (2 * 3) * 16 * 16 * 8),
        ("CAUSAL", 2, False, 2 * 2 * (2 * 3) * 136 * 8),
        ("CAUSAL", 2, True, 5 * 2 * (2 * 3) * 136 * 8),
        ("PADDING", 1, False, None),
    ],
)
def test_fused_attention(xpview, mask, te_mask, backward, flops):
    qkv = ["bf16[2,16,3,8]"] * 3
    scores = {
        "intermediate_tensor_shape": {"dimensions": ["2", "3", "16", "16"]},
        "mask_type": mask,
    }
    cudnn = (
        "__cudnn$fmhaSoftmax" + "Backward" * backward,
        json.dumps({"cudnn_fmha_backend_config": scores}),
    )
    sizes = {"attn_heads": 3, "input_batch": 2, "kv_max_seqlen": 16, "q_max_seqlen": 16}
    sizes |= {"qk_head_dim": 8, "v_head_dim": 8, "mask_type": te_mask, "window_size_left": -1}
    attributes = "{" + ", ".join(f"{name} = {n} : i64" for name, n in sizes.items()) + "}"
    engine = f"te_fused_attn_{'backward' if backward else 'forward'}_ffi", attributes
    for target, config in (cudnn, engine):
        assert cost(xpview, alone("custom-call", qkv[0], *qkv, f28=target, f43=config))[0] == flops


def fused(module, result, *operands, kind="kLoop"):
    body = module.close("body")
    module.add("it", "fusion", result, *module.parameters(*operands), calls=[body], f11=kind)
    return module


def test_a_fusion_moves_only_its_inputs_and_outputs(xpview):
    module = Module("m")
    (x,) = module.parameters("f32[100]")
    square = module.add("square", "multiply", "f32[100]", x, x)
    module.add("sum", "add", "f32[100]", square, module.add("e", "exponential", "f32[100]", square))
    assert cost(xpview, fused(module, "f32[100]", "f32[100]")) == (300, 800)


def test_a_fusion_computes_and_reads_only_what_it_slices(xpview):
    module = Module("m")
    module.add("all", "negate", "f32[1000]", *module.parameters("f32[1000]"))
    module.add("part", "slice", "f32[10]", "all")
    assert cost(xpview, fused(module, "f32[10]", "f32[1000]")) == (10, 80)


def test_a_fusion_updates_in_place(xpview):
    module, operands = Module("m"), ("f32[1000]", "f32[10]", "s32[]")
    module.add("update", "dynamic-update-slice", "f32[1000]", *module.parameters(*operands))
    assert cost(xpview, fused(module, "f32[1000]", *operands)) == (0, 40 + 40 + 4)


def test_a_fusion_scatters_in_place(xpview):
    module, operands = Module("m"), ("f32[1000]", "s32[10]", "f32[10]")
    module.add("sum", "add", "f32[]", *module.parameters("f32[]", "f32[]"))
    calls = [module.close("adder")]
    module.add("s", "scatter", "f32[1000]", *module.parameters(*operands), calls=calls)
    assert cost(xpview, fused(module, "f32[1000]", *operands)) == (10, 4 * 40)


def test_a_triton_fusion_costs_its_dot(xpview):
    module, operands = Module("m"), ("s8[3,7]", "bf16[7,5]")
    x, y = module.parameters(*operands)
    module.add(
        "d", "dot", "bf16[3,5]", module.add("c", "convert", "bf16[3,7]", x), y, f30=message(f1=[1])
    )
    assert cost(xpview, fused(module, "bf16[3,5]", *operands, kind="kCustom")) == (
        210 + 21,
        21 + 70 + 30,
    )


def test_a_fusion_that_calls_itself_is_unknown(xpview):
    module = Module("m")
    module.add("it", "fusion", "f32[1]", calls=[1])
    assert cost(xpview, module) == (None, None)


def test_an_op_of_two_kernels_is_charged_once_and_the_tree_says_what_has_a_cost(xpview):
    gemm, fusion, copy = xpview.report("ops", gpu_run(**H100))
    assert (gemm["flops"], gemm["cost_basis"]) == (2 * 2 * 1024 * 1024 * 512, "computed")
    assert gemm["flops_util"] == pytest.approx(gemm["flops"] / 400e-6 / 494.7e12)
    assert fusion["hbm_util"] == pytest.approx(3 * 4 * 1024**2 / 100e-6 / 3350e9)
    assert (copy["flops"], copy["hbm_util"]) == (None, None)
    assert xpview.report("op-tree", gpu_run(), "--with-idle")[0]["costed_share"] == pytest.approx(
        6 / 7
    )


@pytest.mark.parametrize(
    ("device", "kind", "highest", "wanted"),
    [
        (H100, "bf16", False, (989.4e12, "16-bit")),
        (H100, "f32", False, (494.7e12, "tf32")),
        (H100, "f32", True, (66.9e12, "fp32")),
        (H100, "f64", False, (66.9e12, "fp64")),
        (H100, "f8e4m3fn", False, (1978.9e12, "8-bit")),
        ({"gpu_device_name": "NVIDIA A100-PCIE-40GB"}, "s8", False, (624e12, "int8")),
        ({"gpu_device_name": "NVIDIA A100-PCIE-40GB"}, "f8e4m3fn", False, (None, None)),
        ({"gpu_device_name": "NVIDIA GB300"}, "s8", False, (165e12, "int8")),
        ({"gpu_device_name": "NVIDIA B200"}, "f4e2m1fn", False, (9000e12, "fp4")),
        ({"gpu_device_name": "NVIDIA H200 NVL"}, "bf16", False, (835.5e12, "16-bit")),
        ({"gpu_device_name": "NVIDIA H800 PCIe"}, "bf16", False, (None, None)),
        ({"gpu_device_name": "Tesla T4"}, "f32", False, (8.1e12, "fp32")),
        (MI300X, "bf16", False, (1307.4e12, "16-bit")),
        (
            H100 | {"peak_teraflops_per_second": 5.0},
            "f32",
            False,
            (5e12, "bf16 whatever the op's type"),
        ),
        (H100 | {"core_count": 16}, "bf16", False, (None, None)),
        (MI300X | {"compute_cap_major": 13}, "bf16", False, (None, None)),
        ({"gpu_device_name": "NVIDIA A10G"}, "bf16", False, (None, None)),
    ],
)
def test_a_matmul_is_judged_against_the_peak_of_its_precision(
    xpview, device, kind, highest, wanted
):
    square, gpu = f"{kind}[8,8]", Plane("/device:GPU:0", **device)
    module = alone(
        "dot", square, square, square, f30=message(f1=[1]), f51=message(f1=[2 * highest])
    )
    gpu.line("Stream #1", [gpu.event("k", 0, US, hlo_op="it", program_id=7)])
    data = space(gpu, programs(module))
    assert xpview.columns("ops", data, "peak_flops peak_precision") == [wanted]
    assert xpview.columns("ops", data, "peak_flops", "--peak-flops", "2T") == [(2e12,)]


def test_the_files_bandwidth_stands_unless_it_is_known_to_be_halved(xpview):
    for stated, used in ((5200e9, 5200e9), (2662e9, 5300e9)):
        data = gpu_run(**MI300X, memory_bandwidth=int(stated))
        assert xpview.report("ops", data)[0]["peak_bandwidth"] == used
        assert (("bandwidth",) in xpview.columns("diagnostics", data, "code")) == (stated != used)


def test_the_roofline_has_each_op_with_flops_and_traffic(xpview):
    peaks = ("--peak-flops", "100T", "--peak-bandwidth", "1T")
    gemm, fusion = xpview.report("roofline", gpu_run(), *peaks)
    assert (gemm["intensity"], gemm["roof_rate"], gemm["bound_by"]) == (
        128,
        pytest.approx(100e12),
        "Compute",
    )
    assert (fusion["intensity"], fusion["roof_rate"]) == pytest.approx((1 / 12, 1e12 / 12))
    assert xpview.columns("roofline", gpu_run(), "roof_rate") == [(None,)] * 2


def test_jax_on_the_cpu_has_costs_that_match_the_model(xpview):
    # 4 x 128 tokens through each weight and attention's two matmuls: once forward, twice backward.
    weights = 3 * 12 * 128**2 + 4096 * 128
    matmuls = 3 * 2 * 512 * (weights + 3 * 2 * 128 * 128)
    root = xpview.report("op-tree", "--demo", "--step", "2")[0]
    assert matmuls < root["flops"] < 1.05 * matmuls
    assert root["costed_share"] == pytest.approx(1)
    assert 0 < root["flops_util"] < 1


def test_every_chip_is_found_by_its_own_name_and_has_a_source(xpview):
    with open(ROOT / "data/chips.tsv") as table:
        chips = list(csv.DictReader(table, delimiter="\t"))
    module = alone("dot", *["bf16[8,8]"] * 3, f30=message(f1=[1]))
    for chip in chips:
        data = on_gpu(module, {"gpu_device_name": chip["name_match"]}, ("k", "it", US))
        [(flops, bandwidth)] = xpview.columns("ops", data, "peak_flops peak_bandwidth")
        assert flops == pytest.approx(float(chip["half"]) * 1e12), chip["name"]
        assert (bandwidth or 0) == float(chip["bandwidth_gbs"]) * 1e9
        assert "https://" in chip["source"]


def on_gpu(module, device, *kernels):
    """A kernel is (name, hlo_op, duration)."""
    gpu, events, at = Plane("/device:GPU:0", **device), [], 0
    for name, op, duration in kernels:
        events.append(gpu.event(name, at, duration, hlo_op=op, program_id=7))
        at += duration
    gpu.line("Stream #1", events)
    return space(gpu, programs(module))


def test_a_matmul_has_its_sizes_and_the_precision_of_its_wider_operand(xpview):
    module = alone("dot", "f32[7,3,5]", "s8[7,3,11]", "bf16[7,11,5]", f30=message(f1=[2], f3=[0]))
    path = xpview.write(on_gpu(module, H100, ("k", "it", US)))
    xpview.run("export", "summary", "-o", "sum", path)
    for data in (path, "sum"):
        assert xpview.columns("ops", data, "batch m n k peak_precision") == [
            (7, 3, 5, 11, "16-bit")
        ]
    assert xpview.columns("ops", gpu_run(), "name m n k")[:2] == [
        ("gemm.1", 1024, 1024, 512),
        ("add_fusion.2", None, None, None),
    ]


def seen(queries, keys, left, right, ends_align):
    place = keys - queries if ends_align else 0
    return sum(-left <= j - i - place <= right for i in range(queries) for j in range(keys))


@pytest.mark.parametrize(("queries", "keys"), [(16, 16), (4, 16), (16, 4)])
@pytest.mark.parametrize("left", [-1, 0, 5])
def test_fused_attention_costs_the_pairs_in_its_window(xpview, queries, keys, left):
    qkv = [f"bf16[1,{length},1,8]" for length in (queries, keys, keys)]
    scores = {"dimensions": [1, 1, queries, keys]}
    cudnn = {
        "intermediate_tensor_shape": scores,
        "mask_type": "CAUSAL",
        "sliding_window_length": left + 1,
    }
    calls = [("__cudnn$fmhaSoftmax", json.dumps(cudnn), False)]
    for mask in (2, 4):
        sizes = {"attn_heads": 1, "input_batch": 1, "kv_max_seqlen": keys, "q_max_seqlen": queries}
        sizes |= {"head_dim": 8, "mask_type": mask, "window_size_left": left}
        text = "{" + ", ".join(f"{name} = {n} : i64" for name, n in sizes.items()) + "}"
        calls.append(("te_fused_attn_forward_ffi", text, mask == 4))
    for target, config, ends_align in calls:
        flops, _ = cost(xpview, alone("custom-call", qkv[0], *qkv, f28=target, f43=config))
        assert flops == 4 * 8 * seen(queries, keys, left if left >= 0 else 99, 0, ends_align)


@pytest.mark.parametrize("graph", ["command_buffer_2", "call", "call.3"])
def test_a_kernel_in_a_graph_is_its_own_instruction(xpview, graph):
    module = Module("m")
    module.add("negate.1", "negate", "f32[100]", *module.parameters("f32[100]"))
    data = on_gpu(module, H100, ("negate_1", graph, US))
    assert xpview.columns("ops", data, "name flops") == [("negate.1", 100)]


def overview(xpview, data):
    return dict(xpview.columns("overview", data, "key amount"))


@pytest.mark.parametrize(("other_us", "is_known"), [(2, True), (4, False)])
def test_a_utilization_stands_for_a_quarter_of_the_time_or_more(xpview, other_us, is_known):
    module = alone("dot", *["bf16[100,100]"] * 3, f30=message(f1=[1]))
    data = on_gpu(module, H100, ("k", "it", US), ("mystery", "mystery", other_us * US))
    wanted = pytest.approx(2e6 / 989.4e6) if is_known else None
    figures, root = overview(xpview, data), xpview.report("op-tree", data)[0]
    assert (figures["op_flops_util"], root["flops_util"]) == (wanted, wanted)
    assert (root["hbm_util"] is not None) == is_known
    assert figures["costed_share"] == root["costed_share"] == pytest.approx(1 / (1 + other_us))


def two_dots(kind):
    module = Module("m")
    for name, shape in (("sound", "bf16[100,100]"), ("odd", kind)):
        module.add(name, "dot", shape, *module.parameters(shape, shape), f30=message(f1=[1]))
    return on_gpu(module, H100, ("k", "sound", US), ("k", "odd", US))


def test_a_cost_that_passes_the_peak_is_left_out_and_named(xpview):
    data = two_dots("bf16[1000,1000]")
    assert xpview.columns("ops", data, "flops flops_util hbm_util")[0] == (2 * 10**9, None, None)
    assert "odd would pass 100% of a peak" in xpview.errors
    root = xpview.report("op-tree", data)[0]
    assert (root["flops_util"], root["costed_share"]) == pytest.approx((2e6 / 989.4e6, 0.5))


def test_an_op_with_no_peak_for_its_type_hides_no_other(xpview):
    figures = overview(xpview, two_dots("f4e2m1fn[100,100]"))
    assert (figures["op_flops_util"], figures["costed_share"]) == pytest.approx(
        (2e6 / 989.4e6, 0.5)
    )
