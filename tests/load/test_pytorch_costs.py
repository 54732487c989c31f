"""The costs of PyTorch's operators. Every answer is worked from the shapes."""

import pytest
from traces import H100, span, trace

BF16, F32, FP8, LONG = "c10::BFloat16", "float", "c10::Float8_e4m3fn", "long int"


def call(name, *arguments, at=0, kernel="work", category="kernel", **more):
    """An argument is (sizes, type) for a tensor, text for a scalar, and "" for None."""
    inputs = {
        "Input Dims": [a[0] if isinstance(a, tuple) else [] for a in arguments],
        "Input type": [a[1] if isinstance(a, tuple) else a and "Scalar" for a in arguments],
        "Concrete Inputs": ["" if isinstance(a, tuple) else a for a in arguments],
    }
    link = {"correlation": at + 1}
    return [
        span(name, at + 10, 10, cat="cpu_op", args=inputs | more),
        span("cudaLaunchKernel", at + 12, 1, cat="cuda_runtime", args=link),
        span(kernel, at + 20, 50, cat=category, pid=0, tid=7, args=link),
    ]


def ops(xpview, events, keys="flops bytes"):
    return xpview.columns("ops", trace(*events, deviceProperties=[H100]), keys)


def of(kind, *sizes):
    return list(sizes), kind


X, ROW, SCALE = of(BF16, 8, 16), of(BF16, 16), of(F32, 1)
FP4 = "c10::Float4_e2m1fn_x2"
MATMULS = {
    "with its result among its arguments": (
        ("aten::mm", X, of(BF16, 16, 4), of(BF16, 8, 4)),
        (1, 8, 4, 16, 2 * (128 + 64 + 32), "16-bit"),
    ),
    "batched": (
        ("aten::bmm", of(F32, 3, 8, 16), of(F32, 3, 16, 4)),
        (3, 8, 4, 16, 12 * (128 + 64 + 32), "fp32"),
    ),
    "int8": (
        ("aten::_int_mm", of("signed char", 8, 16), of("signed char", 16, 4)),
        (1, 8, 4, 16, 128 + 64 + 4 * 32, "int8"),
    ),
    "scaled": (
        ("aten::_scaled_mm", of(FP8, 8, 16), of(FP8, 16, 4), SCALE, SCALE, "", "", "6"),
        (1, 8, 4, 16, 128 + 64 + 8 + 4 * 32, "8-bit"),
    ),
    "packed, with no peak on this chip": (
        ("aten::_scaled_mm", of(FP4, 8, 16), of(FP4, 16, 4), SCALE, SCALE, "", "", "15"),
        (1, 8, 4, 32, 128 + 64 + 8 + 2 * 32, None),
    ),
    "grouped": (
        ("aten::_grouped_mm", X, of(BF16, 2, 16, 4), of("int", 2)),
        (1, 8, 4, 16, 2 * (128 + 128 + 32) + 8, "16-bit"),
    ),
    "grouped along K": (
        ("aten::_grouped_mm", X, of(BF16, 16, 4), of("int", 2)),
        (1, 8, 4, 16, 2 * (128 + 64 + 2 * 32) + 8, "16-bit"),
    ),
    "with weights as [N,K]": (
        ("aiter::gemm_a16w16", X, of(BF16, 4, 16), "", "15"),
        (1, 8, 4, 16, 2 * (128 + 64 + 32), "16-bit"),
    ),
    "into its first argument": (
        ("_C::cutlass_scaled_mm", of(BF16, 8, 4), of(FP8, 8, 16), of(FP8, 16, 4), SCALE, SCALE),
        (1, 8, 4, 16, 128 + 64 + 8 + 2 * 32, "8-bit"),
    ),
}


@pytest.mark.parametrize("case", MATMULS)
def test_matmuls(xpview, case):
    arguments, wanted = MATMULS[case]
    batch, m, n, k = wanted[:4]
    found = ops(xpview, call(*arguments), "batch m n k bytes peak_precision flops")
    assert found == [(*wanted, 2 * batch * m * n * k)]


IMAGE, FILTERS = of(F32, 2, 4, 9), of(F32, 6, 2, 3)
EXPERTS = ("vllm::inplace_fused_experts", of(BF16, 2, 16), of(BF16, 8, 6, 16), of(BF16, 8, 16, 3))
EXPERTS += (of(F32, 2, 2), of("int", 2, 2))
UNKNOWN = (None, None)
OTHERS = {
    "operands that do not meet": (("aten::mm", X, X), UNKNOWN),
    # (9 + 2 - 5) // 2 + 1 = 4 outputs, in 2 groups.
    "dilated convolution": (
        ("aten::convolution", IMAGE, FILTERS, "", "[2]", "[1]", "[2]", "False", "[0]", "2"),
        (2 * 48 * 6, 4 * (72 + 36 + 48)),
    ),
    "cuDNN's, with the padding first": (
        ("aten::cudnn_convolution", IMAGE, FILTERS, "[1]", "[2]", "[2]", "2"),
        (2 * 48 * 6, 4 * (72 + 36 + 48)),
    ),
    # 8 x 2 - 2 + 3 + 1 = 18 outputs, of 2 x 5 channels.
    "transposed convolution": (
        ("aten::convolution", IMAGE, of(F32, 4, 5, 3), "", "[2]", "[1]", "[1]", "True", "[1]", "2"),
        (2 * 72 * 15, 4 * (72 + 60 + 360)),
    ),
    "four of eight experts": (EXPERTS, (2 * 4 * 144, 2 * (32 + 4 * 144 + 32))),
    "experts of several ranks": ((*EXPERTS, "", of("int", 32)), UNKNOWN),
    "broadcast": (("aten::add", of(BF16, 8, 1), ROW, "1"), (128, 2 * (8 + 16 + 128))),
    "promoted": (("aten::mul", X, of(F32, 8, 16)), (128, 128 * (2 + 4 + 4))),
    "in place": (("aten::mul_", X, of(F32, 8, 16)), (128, 128 * (2 + 4 + 2))),
    "with no shapes recorded": (("aten::mul", "", ""), UNKNOWN),
    "by a scalar tensor": (("aten::mul", X, of("double")), (128, 512)),
    "with out=": (("aten::clamp_min", X, "0", X), (128, 512)),
    "comparison": (("aten::eq", X, "1"), (128, 128 * 3)),
    "selection": (("aten::where", of("bool", 8, 16), X, X), (128, 128 * 7)),
    "cast": (("aten::copy_", of(F32, 8, 16), X, "False"), (0, 128 * 6)),
    "fill": (("aten::fill_", X, "0"), (0, 256)),
    "mean of rows": (("aten::mean", X, "[-1]", "True", ""), (128, 2 * (128 + 8))),
    "sum of columns": (("aten::sum", X, "[0]", "False", "6"), (128, 256 + 4 * 16)),
    "softmax to float": (("aten::_softmax", X, "-1", "True"), (5 * 128, 128 * 6)),
    "layer norm": (("aten::native_layer_norm", X, "[16]", ROW, ROW, "1e-5"), (7 * 128, 512 + 64)),
    "norm that returns": (("aiter::rms_norm", X, ROW, "1e-5"), (4 * 128, 512 + 32)),
    "norm that lists its result": (("_C::rms_norm", X, X, ROW, "1e-5"), (4 * 128, 512 + 32)),
    "norm with a residual": (("_C::fused_add_rms_norm", X, X, ROW, "1e-5"), (5 * 128, 1024 + 32)),
    "gate": (("sgl_kernel::silu_and_mul", X, of(BF16, 8, 32)), (256, 2 * 384)),
    "rows": (("aten::index_select", of(BF16, 999, 16), "0", of(LONG, 8)), (0, 512 + 64)),
    "cache": (("_C_cache_ops::reshape_and_cache_flash", X, X, of(BF16, 999, 16)), (0, 1024)),
    "a type that we do not know": (("aten::neg", of("c10::complex<float>", 8)), UNKNOWN),
    "a namesake in another library": (("mine::add", X, X), UNKNOWN),
}


@pytest.mark.parametrize("case", OTHERS)
def test_other_operators(xpview, case):
    arguments, wanted = OTHERS[case]
    assert ops(xpview, call(*arguments)) == [wanted]


def test_an_expanded_operand_is_read_once(xpview):
    events = call("aten::mul", X, X, **{"Input Strides": [[16, 1], [0, 1]]})
    assert ops(xpview, events) == [(128, 2 * (128 + 16 + 128))]


@pytest.mark.parametrize(
    ("parameter", "size"), [("c10::BFloat16", 2), ("at::native::OpaqueType<4u>", 4)]
)
def test_a_concatenation_has_its_type_from_its_kernel(xpview, parameter, size):
    kernel = f"void at::native::CatArrayBatchedCopy<{parameter}, unsigned int, 4>(float)"
    events = call("aten::cat", ([[8, 16], [8, 4]], "TensorList"), "-1", kernel=kernel)
    assert ops(xpview, events, "name bytes") == [("aten::cat [8,16]x[8,4]", 2 * 160 * size)]


def test_a_copy_from_the_host_is_not_judged_by_the_devices_memory(xpview):
    copy = {"kernel": "Memcpy HtoD (Pinned -> Device)", "category": "gpu_memcpy"}
    assert ops(xpview, call("aten::copy_", X, X, **copy), "hbm_util bound_by") == [(None, None)]


def test_calls_of_one_name_and_another_cost_stay_apart(xpview):
    events = [
        e for i, x in enumerate([X, of(F32, 8, 16), X]) for e in call("aten::neg", x, at=99 * i)
    ]
    assert ops(xpview, events, "name occurrences bytes") == [
        ("aten::neg [8,16]", 2, 1024),
        ("aten::neg [8,16] #2", 1, 1024),
    ]


def test_a_copy_inside_a_matmul_is_the_matmuls(xpview):
    outer = call("aten::mm", X, of(BF16, 16, 4))[0] | {"ts": 5, "dur": 30}
    assert ops(xpview, [outer, *call("aten::copy_", X, X)], "category") == [("aten::mm",)]


def pairs(queries, keys, left, right, ends_align):
    place = keys - queries if ends_align else 0
    return sum(-left <= j - i - place <= right for i in range(queries) for j in range(keys))


PAIR = 4 * 2 * 8  # two matmuls, over two heads of 8


@pytest.mark.parametrize(("queries", "keys"), [(16, 16), (4, 16), (16, 4)])
def test_attention_costs_the_pairs_that_its_mask_leaves(xpview, queries, keys):
    q, k = of(BF16, 1, queries, 2, 8), of(BF16, 1, keys, 1, 8)
    lengths = ("", "", str(queries), str(keys), "0.")

    def flops(*arguments):
        return ops(xpview, call(*arguments), "flops")[0][0] / PAIR

    flash = ("aten::_flash_attention_forward", q, k, k, *lengths)
    assert flops(*flash, "True", "False", "", "-1", "-1") == pairs(queries, keys, 99, 0, True)
    assert flops(*flash, "False", "False", "", "3", "2") == pairs(queries, keys, 3, 2, True)
    backward = ("aten::_flash_attention_backward", q, q, k, k, q, "", *lengths, "True", "", "", "")
    assert flops(*backward, "3", "") == 2.5 * pairs(queries, keys, 3, 0, True)
    efficient = ("aten::_efficient_attention_forward", q, k, k, "", *lengths)
    assert flops(*efficient, "1") == pairs(queries, keys, 99, 0, False)
    assert flops(*efficient, "2", "False", "", "", "4") == pairs(queries, keys, 3, 0, True)
    q, k = of(BF16, 1, 2, queries, 8), of(BF16, 1, 1, keys, 8)
    cudnn = ("aten::_scaled_dot_product_cudnn_attention", q, k, k, "", "False", "0.", "True")
    assert flops(*cudnn) == pairs(queries, keys, 99, 0, False)


@pytest.mark.parametrize(("tokens", "flops"), [(12, PAIR * 3 * 16), (11, None)])
def test_a_packed_batch_has_a_cost_only_if_its_sequences_are_equal(xpview, tokens, flops):
    q, offsets = of(BF16, tokens, 2, 8), of("int", 4)
    events = call(
        "aten::_flash_attention_forward", q, q, q, offsets, offsets, "4", "4", "0.", "False"
    )
    assert ops(xpview, events, "flops") == [(flops,)]


def paged(*markers):
    q, k = of(BF16, 4, 2, 8), of(BF16, 4, 1, 8)
    events = []
    for i, marker in enumerate(markers):
        events.append(span(marker, 100 * i, 90, cat="user_annotation"))
        events += call("vllm::unified_attention_with_output", q, k, k, q, at=100 * i)
    return events


def test_paged_attention_takes_its_lengths_from_each_step(xpview):
    decode = "execute_4_context_0(sq0sk0sqsq0sqsk0)_generation_4(sq4sk{0}sqsq4sqsk{0})"
    prefill = "step[EXTEND bs=1 toks=4 c_sq=4 c_sk=10 c_sqsq=16 c_sqsk=40]"
    rows = ops(xpview, paged(decode.format(100), decode.format(104), prefill))
    assert [sum(column) for column in zip(*rows, strict=True)] == [
        PAIR * (100 + 104 + 40 - 8),
        2 * 8 * 2 * (100 + 104 + 10) + 3 * 256,
    ]


@pytest.mark.parametrize(("keys", "flops"), [((99, 16, 1, 8), PAIR * 100), ((4, 1, 8), None)])
def test_flash_attention_is_paged_only_with_a_cache_of_blocks(xpview, keys, flops):
    marker = span(
        "step[DECODE bs=4 g_sq=4 g_sk=100 g_sqsq=4 g_sqsk=100]", 0, 90, cat="user_annotation"
    )
    events = call("_vllm_fa3_C::fwd", of(BF16, 4, 2, 8), of(BF16, *keys), of(BF16, *keys))
    assert ops(xpview, [marker, *events], "flops") == [(flops,)]


def test_paged_attention_of_unknown_length_has_no_cost(xpview):
    assert ops(xpview, paged("execute_context_0(0)_generation_4(4)")) == [UNKNOWN]


PACKAGES = "/venv/lib/python3.12/site-packages"
LIBRARY = [
    f"{PACKAGES}/einops/einops.py(530): rearrange",
    f"{PACKAGES}/torch/_tensor.py(40): wrapped",
]


@pytest.mark.parametrize(
    ("outer", "source"),
    [
        (["/job/train.py(10): main", "/job/model.py(52): attend"], "/job/model.py:52"),
        (
            ["/job/train.py(10): main", "/usr/lib/python3.12/contextlib.py(81): inner"],
            "/job/train.py:10",
        ),
        (["/venv/bin/vllm(8): <module>"], f"{PACKAGES}/einops/einops.py:530"),
    ],
)
def test_the_source_is_the_users_innermost_frame(xpview, outer, source):
    frames = [
        span(name, i, 50 - 2 * i, cat="python_function") for i, name in enumerate(outer + LIBRARY)
    ]
    assert ops(xpview, frames + call("aten::neg", X), "source") == [(source,)]
