"""What a job that runs out of memory leaves: PyTorch's snapshots, logs, JAX's memory profiles."""

import gzip
import pickle

from traces import span, trace

MIB, GIB = 1 << 20, 1 << 30
TORCH = "/env/site-packages/torch/"


def stack(*frames):
    """From "file:line:function", innermost first."""
    parts = (frame.split(":", 2) for frame in frames)
    return [{"name": name, "filename": file, "line": int(line)} for file, line, name in parts]


RECORDER = ("??:0:torch::unwind::unwind()", "CUDACachingAllocator.cpp:0:malloc(unsigned long)")
CALL = TORCH + "nn/modules/module.py:1762:_call_impl"
MAIN = "/job/train.py:90:<module>"
WEIGHTS = stack(
    *RECORDER, TORCH + "nn/modules/module.py:942:_apply", "/job/train.py:20:build", MAIN
)
FORWARD = stack(*RECORDER, "/job/model.py:41:forward", CALL, "/job/train.py:61:run", MAIN)
LOSS = stack(TORCH + "nn/functional.py:3462:cross_entropy", "/job/model.py:77:loss", CALL, MAIN)
BACKWARD = stack(
    *RECORDER,
    "??:0:torch::autograd::generated::MmBackward0::apply(std::vector<at::Tensor>&&)",
    "??:0:torch::autograd::Engine::evaluate_function()",
)
ADAM = stack(TORCH + "optim/adam.py:176:step", "/job/train.py:64:update", MAIN)


class Allocator:
    """One device of PyTorch's caching allocator."""

    def __init__(self, device=0, expandable=False):
        self.device, self.expandable = device, expandable
        self.segments, self.blocks, self.trace = {}, {}, []
        self.top = 0x7F00_0000_0000

    def note(self, action, frames=(), **more):
        time = 1_750_000_000_000_000 + 1000 * len(self.trace)
        self.trace.append({"action": action, **more, "time_us": time, "frames": list(frames)})

    def reserve(self, size):
        """Just after the last segment."""
        address, self.top = self.top, self.top + size
        self.segments[address] = size
        self.note("segment_map" if self.expandable else "segment_alloc", addr=address, size=size)
        return address

    def release(self, address):
        action = "segment_unmap" if self.expandable else "segment_free"
        self.note(action, addr=address, size=self.segments.pop(address))

    def allocate(self, size, frames, address=None):
        address = address or self.reserve(size)
        self.blocks[address] = size, frames
        self.note("alloc", frames, addr=address, size=size)
        return address

    def free(self, address, frames=()):
        size, _ = self.blocks.pop(address)
        self.note("free_requested", frames, addr=address, size=size)
        self.note("free_completed", frames, addr=address, size=size)

    def fail(self, size, free):
        self.note("oom", FORWARD, size=size, device_free=free)

    def segment(self, start):
        blocks, at, end = [], start, start + self.segments[start]
        for address in [*sorted(a for a in self.blocks if start <= a < end), end]:
            if address > at:
                blocks.append({"size": address - at, "requested_size": 7, "state": "inactive"})
            if address < end:
                size, frames = self.blocks[address]
                used = {"requested_size": size, "state": "active_allocated", "frames": frames}
                blocks.append({"size": size} | used)
                at = address + size
        return {
            "device": self.device,
            "address": start,
            "total_size": end - start,
            "segment_type": "large",
            "segment_pool_id": (0, 0),
            "is_expandable": self.expandable,
            "blocks": blocks,
        }


def snapshot_of(*allocators, last=10**9):
    traces = {each.device: each.trace[-last:] for each in allocators}
    return {
        "segments": [each.segment(start) for each in allocators for start in each.segments],
        "device_traces": [traces.get(device, []) for device in range(max(traces) + 1)],
        "allocator_settings": {"expandable_segments": allocators[0].expandable, "threshold": 0.5},
    }


def dumped(*allocators, last=10**9, protocol=4):
    return pickle.dumps(snapshot_of(*allocators, last=last), protocol)


def training(steps=2, kept=0):
    """6 GiB of weights, 12 of optimizer, 8 of activations, 6 of gradients; each step keeps some."""
    gpu = Allocator()
    gpu.allocate(6 * GIB, WEIGHTS)
    work, gradients = gpu.reserve(9 * GIB), gpu.reserve(6 * GIB)
    for step in range(steps):
        layers = [gpu.allocate(2 * GIB, FORWARD, work + 2 * GIB * i) for i in range(4)]
        if kept:
            gpu.allocate(kept, LOSS)
        for i in reversed(range(4)):
            scratch = gpu.allocate(GIB, BACKWARD, work + 8 * GIB)
            gpu.allocate(3 * GIB // 2, BACKWARD, gradients + 3 * GIB // 2 * i)
            gpu.free(scratch, BACKWARD)
            gpu.free(layers[i], BACKWARD)
        if not step:
            gpu.allocate(12 * GIB, ADAM)
        for i in range(4):
            gpu.free(gradients + 3 * GIB // 2 * i, ADAM)
    return gpu


def torch_message(
    asked="2.00 GiB", free="512.00 MiB", used="77.75 GiB", idle="256.00 MiB", more=""
):
    return (
        f"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {asked}. GPU 2 has a total "
        f"capacity of 80.00 GiB of which {free} is free. {more}Of the allocated memory {used} is "
        f"allocated by PyTorch, and {idle} is reserved by PyTorch but unallocated.\n"
    )


GPU_LISTING = """\
XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 42949672960 bytes.
BufferAssignment stats:
             parameter allocation:    4.00GiB
     preallocated temp allocation:   40.00GiB
                 total allocation:   44.00GiB
Peak buffers:
\tBuffer 1:
\t\tSize: 32.00GiB
\t\tOperator: op_name="jit(f)/jvp(scores)/exp" source_file="/job/model.py" source_line=12
\t\tXLA Label: fusion
\t\tShape: f32[512,4096,4096]
\t\t==========================

\tBuffer 2:
\t\tSize: 1.00GiB
\t\tEntry Parameter Subshape: f32[65536,4096]
\t\t==========================
"""

TPU_LISTING = """\
RESOURCE_EXHAUSTED: Ran out of memory in memory space hbm. Used 18.00G of 15.75G hbm.

Total hbm usage >= 18.25G:
    reserved        256.00M
    program          17.00G
    arguments         1.00G

Program hbm requirement 17.00G:
    HLO temp         17.00G (11.8% utilization: Unpadded (2.00G) Padded (17.00G))

  1. Size: 16.00G
     Operator: op_name="jit(f)/route/eq" source_file="/job/moe.py" source_line=31
     Shape: f32[33554432,8]{1,0:T(8,128)}
     Unpadded size: 1.00G
     XLA label: %fusion.12 = fusion(iota.3), kind=kLoop
     ==========================
"""


def memory_event(name, time, size, allocated, reserved):
    totals = {"Total Allocated": allocated, "Total Reserved": reserved}
    args = totals | {"Bytes": size, "Addr": time, "Device Type": 1, "Device Id": 0}
    return {"ph": "i", "name": name, "pid": 1, "tid": 1, "ts": time, "args": args}


def failing_trace():
    return trace(
        span("ProfilerStep#5", 0, 200, cat="user_annotation"),
        span("aten::mm", 1, 99, cat="cpu_op"),
        span("ProfilerStep#2", 200, 200, cat="user_annotation"),
        span("aten::mm", 201, 99, cat="cpu_op"),
        memory_event("[memory]", 10, GIB, 50 * GIB, 60 * GIB),
        memory_event("[memory]", 20, -GIB, 49 * GIB, 78 * GIB),
        memory_event("[OutOfMemory]", 30, 3 * GIB, 49 * GIB, 78 * GIB),
        deviceProperties=[{"id": 0, "totalGlobalMem": 80 * GIB}],
    )


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Of (number, an integer or bytes)."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def device_memory(*samples, types=("allocations", "space")):
    """A pprof profile of (device or None, count, bytes, functions innermost first)."""
    strings, functions = {"": 0}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    fields = [(1, message((1, text(kind)), (2, text("unit")))) for kind in types]
    for device, count, size, names in samples:
        ids = b"".join(varint(functions.setdefault(name, len(functions) + 1)) for name in names)
        labels = [(3, message((1, text("device")), (2, text(device))))] if device else []
        fields.append((2, message((1, ids), (2, varint(count) + varint(size)), *labels)))
    for name, number in functions.items():
        fields.append((4, message((1, number), (4, message((1, number), (2, 10 * number))))))
        fields.append((5, message((1, number), (2, text(name)), (4, text("/job/train.py")))))
    return gzip.compress(message(*fields, *((6, value.encode()) for value in strings)))
