"""Write a large PyTorch trace, laid out as Kineto writes one, with stacks, shapes and memory."""

import json
import pathlib
import random
from collections.abc import Iterator

SIZE_BYTES, LAYERS, HOST, STREAM = 520_000_000, 24, (4100, 4100), (0, 7)
DEVICE = {"id": 0, "name": "NVIDIA H100 80GB HBM3", "totalGlobalMem": 85 * 10**9, "numSms": 132}
ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::%s<c10::BFloat16>, "
    "std::array<char*, 3ul> >(int, at::native::%s<c10::BFloat16>, std::array<char*, 3ul>)"
)
OPERATORS = [
    ("Linear", "aten::mm", "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_kernel"),
    ("RMSNorm", "aten::mul", ELEMENTWISE % (("MulFunctor",) * 2)),
    ("SiLU", "aten::silu", ELEMENTWISE % (("SiluFunctor",) * 2)),
    ("Residual", "aten::add", ELEMENTWISE % (("CUDAFunctor_add",) * 2)),
]


def span(
    category: str,
    name: str,
    place: tuple[int, int],
    at: float,
    length: float,
    arguments: dict[str, object],
) -> str:
    return (
        f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {place[0]}, '
        f'"tid": {place[1]},\n    "ts": {at:.3f}, "dur": {length:.3f},\n'
        f'    "args": {{\n      {json.dumps(arguments)[1:-1]}\n    }}\n  }},\n'
    )


def flow(phase: str, number: int, place: tuple[int, int], at: float) -> str:
    return (
        f'  {{\n    "ph": "{phase}", "id": {number}, "pid": {place[0]}, "tid": {place[1]}, '
        f'"ts": {at:.3f},\n    "cat": "ac2g", "name": "ac2g", "bp": "e"\n  }},\n'
    )


def one_call(number: int, at: float, chance: random.Random) -> Iterator[str]:
    module, operator, kernel = OPERATORS[number % len(OPERATORS)]
    frames = [f"nn.Module: {module}_{number // len(OPERATORS) % LAYERS}"]
    frames += ["torch/nn/modules/module.py(1755): _call_impl", f"model.py({number % 4}0): forward"]
    for depth, frame in enumerate(frames):
        ids = {"Python parent id": 3 * number + depth, "Python id": 3 * number + depth + 1}
        yield span(
            "python_function", frame, HOST, at + depth, 40 - 2 * depth, {**ids, "Ev Idx": number}
        )
    inputs = {"External id": number, "Sequence number": number, "Fwd thread id": 0}
    shapes = {"Input Dims": [[8192, 1024], [1024, 1024]], "Input Strides": [[1024, 1], [1, 1024]]}
    types = {"Input type": ["c10::BFloat16"] * 2, "Concrete Inputs": ["", ""]}
    yield span(
        "cpu_op", operator, HOST, at + 4, 20 + chance.random() * 9, {**inputs, **shapes, **types}
    )
    memory = {"Total Allocated": 10**9 + number % 2 * 2**24, "Bytes": (number % 2 * 2 - 1) * 2**24}
    memory |= {"Addr": 139 * 10**12, "Device Id": 0, "Device Type": 1, "Total Reserved": 2**31}
    yield span("cpu_instant_event", "[memory]", HOST, at + 6, 0, {**memory})
    link = {"External id": number, "correlation": number}
    yield span(
        "cuda_runtime", "cudaLaunchKernel", HOST, at + 9, 4 + chance.random(), {**link, "cbid": 211}
    )
    yield flow("s", number, HOST, at + 9)
    launch = {"queued": 0, "device": 0, "context": 1, "stream": 7, "registers per thread": 32}
    launch |= {"shared memory": 0, "est. achieved occupancy %": 100, "blocks per SM": 62}
    shape = {"grid": [8192, 1, 1], "block": [128, 1, 1]}
    yield span(
        "kernel", kernel, STREAM, at + 15, 25 + chance.random() * 15, {**link, **launch, **shape}
    )
    yield flow("f", number, STREAM, at + 15)


def write_trace(path: pathlib.Path) -> None:
    chance, calls, at = random.Random(0), 20 * LAYERS * len(OPERATORS), 7e12
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as out:
        out.write(f'{{\n  "deviceProperties": [{json.dumps(DEVICE)}],\n  "traceEvents": [\n')
        for step in range(10**6):
            out.write(
                span(
                    "user_annotation",
                    f"ProfilerStep#{step}",
                    HOST,
                    at,
                    45 * calls,
                    {"Ev Idx": step},
                )
            )
            for number in range(step * calls, (step + 1) * calls):
                out.writelines(one_call(number + 1, at, chance))
                at += 45
            if out.tell() > SIZE_BYTES:
                break
        out.write("  {}\n  ]\n}\n")
