#!/usr/bin/env python3
"""Write a synthetic TPU training run, with faults of known size. The defaults give 77 MB.

Its planes, lines and stats follow a real capture of four TPU v6e chips. It has no HLO.
"""

import argparse
import collections
import pathlib
import random
import re
import struct
from dataclasses import dataclass

PEAK_FLOPS, PEAK_BANDWIDTH = 918e12, 1638e9
MS = 10**9  # picoseconds
EPOCH_NS = 1_790_000_000 * 10**9
DEVICE_CLOCK_PS = 14_600_000  # how far a device's own clock is from the ordinary one
TOKENS, WIDTH = 4096, 2048
Value = int | float | str | bytes
Line = tuple[int, str]


def varint(n: int) -> bytes:
    out = bytearray()
    while n > 127:
        out.append(n & 127 | 128)
        n >>= 7
    out.append(n)
    return bytes(out)


def field(number: int, value: Value) -> bytes:
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


class Plane:
    def __init__(self, plane_id: int, name: str, **stats: Value) -> None:
        self.stat_ids = {"device_offset_ps": 1, "device_duration_ps": 2}
        self.event_ids: dict[str, int] = {}
        self.event_metadata: list[bytes] = []
        self.lines: dict[Line, bytearray] = collections.defaultdict(bytearray)
        self.head = field(1, plane_id) + field(2, name) + self.stats(6, stats)

    def stats(self, number: int, stats: dict[str, Value]) -> bytes:
        out = b""
        for name, value in stats.items():
            stat_id = self.stat_ids.setdefault(name, len(self.stat_ids) + 1)
            kind = {float: 2, int: 3, str: 5, bytes: 6}[type(value)]
            out += field(number, field(1, stat_id) + field(kind, value))
        return out

    def declare(self, name: str, display_name: str = "", /, **stats: Value) -> int:
        if name not in self.event_ids:
            key = self.event_ids[name] = len(self.event_ids) + 1
            body = field(1, key) + field(2, name) + field(4, display_name) + self.stats(5, stats)
            self.event_metadata.append(field(4, field(1, key) + field(2, body)))
        return self.event_ids[name]

    def add(self, line: Line, name: str, start: int, end: int, **stats: Value) -> None:
        event = field(1, self.declare(name)) + field(2, start) + field(3, end - start)
        self.lines[line] += field(4, event + self.stats(4, stats))

    def add_on_device(self, line: Line, name: str, start: int, end: int) -> None:
        """add() with the device clock's stats, spelled out because nearly every event has them."""
        at, length = varint(start + DEVICE_CLOCK_PS), varint(end - start)
        event = b"\x08%b\x10%b\x18%b" % (varint(self.declare(name)), varint(start), length)
        event += b"\x22%c\x08\x01\x18%b" % (len(at) + 3, at)
        event += b"\x22%c\x08\x02\x18%b" % (len(length) + 3, length)
        self.lines[line] += b"\x22%c%b" % (len(event), event)

    def encode(self) -> bytes:
        lines = [
            field(3, field(1, i) + field(2, name) + events)
            for (i, name), events in sorted(self.lines.items())
        ]
        names = [
            field(5, field(1, i) + field(2, field(1, i) + field(2, name)))
            for name, i in self.stat_ids.items()
        ]
        return field(1, b"".join([self.head, *lines, *self.event_metadata, *names]))


@dataclass
class Op:
    opcode: str
    category: str
    scope: str
    line: int
    width: int
    flops: int
    efficiency: float
    name: str = ""
    slowdown: float = 1

    @property
    def traffic(self) -> int:
        return 2 * 3 * TOKENS * self.width

    @property
    def shape(self) -> str:
        return f"bf16[{TOKENS},{self.width}]{{1,0:T(8,128)(2,1)}}"

    @property
    def text(self) -> str:
        operands = f"{self.shape} %param.0, {self.shape} %param.1"
        return f"%{self.name} = {self.shape} {self.opcode}({operands})"

    @property
    def mean_ps(self) -> float:
        ideal = max(self.flops / PEAK_FLOPS, self.traffic / PEAK_BANDWIDTH)
        return ideal / self.efficiency * self.slowdown * 1e12


@dataclass
class Plan:
    hosts: int = 1
    devices: int = 4
    layers: int = 48
    steps: int = 320
    seed: int = 0  # of the noise, which is 2% an op
    numbering: int = 0  # of the ops and the program, as after a rebuild
    slow: tuple[str, float] = ("", 1)  # the ops whose provenance matches, by this factor
    input_stall_ms: float = 0
    straggler: tuple[int, float] = (0, 0)  # this host launches every step this many ms late
    recompile_step: int = -1  # compiles for 900 ms
    clock_error_ms: float = 0  # host k's wall clock is k times this fast
    markers: bool = True


def layer_ops(scope: str) -> list[Op]:
    def matmul(name: str, line: int, width: int) -> Op:
        path, flops = f"{scope}/{name}/dot_general", 2 * TOKENS * WIDTH * width
        return Op("fusion", "convolution fusion", path, line, width, flops, 0.8)

    def loop(name: str, line: int, width: int) -> Op:
        return Op("fusion", "loop fusion", f"{scope}/{name}", line, width, TOKENS * width, 0.7)

    rotary = ("iota", "sin", "cos", "mul", "sub", "add")
    return [
        loop("attn/norm/mul", 41, WIDTH),
        matmul("attn/qkv", 44, 3 * WIDTH),
        Op("copy", "data formatting", f"{scope}/attn/transpose", 47, 3 * WIDTH, 0, 0.6),
        *(loop(f"attn/rotary/{name}", 49, 8) for name in rotary),
        loop("attn/softmax/exp", 52, TOKENS),
        matmul("attn/out", 55, WIDTH),
        loop("mlp/norm/mul", 61, WIDTH),
        matmul("mlp/up", 63, 4 * WIDTH),
        loop("mlp/gelu/tanh", 64, 4 * WIDTH),
        matmul("mlp/down", 65, 4 * WIDTH),
        Op("all-reduce", "all-reduce", f"{scope}/mlp/psum", 66, WIDTH, 0, 0.4),
    ]


def build_program(plan: Plan) -> tuple[int, list[Op]]:
    scopes = [f"jvp(layer{i})" for i in range(plan.layers)]
    scopes += [f"transpose({scope})" for scope in reversed(scopes)]
    ops = [op for scope in scopes for op in layer_ops(f"jit(train_step)/{scope}")]
    numbering = random.Random(plan.numbering)
    for op, number in zip(ops, numbering.sample(range(1, len(ops) + 1), len(ops)), strict=True):
        op.name = f"{op.opcode}.{number}"
        op.slowdown = plan.slow[1] if re.search(plan.slow[0], op.scope) else 1
    return numbering.getrandbits(64), ops


def device_plane(ordinal: int, chip: int, program_id: int, ops: list[Op]) -> Plane:
    plane = Plane(
        2 + 8 * ordinal,
        f"/device:TPU:{ordinal}",
        core_details=field(2, ordinal) + field(5, chip) + field(6, chip),
        device_type_string="TPU v6 Lite",
        peak_teraflops_per_second=PEAK_FLOPS / 1e12,
        peak_hbm_bw_gigabytes_per_second=PEAK_BANDWIDTH / 1e9,
    )
    for symbol, op in enumerate(ops, 1):
        accesses = ((1, op.traffic * 2 // 3), (2, op.traffic // 3))
        plane.declare(
            op.text,
            op.name,
            hlo_category=op.category,
            program_id=program_id,
            symbol_id=symbol,
            tf_op=op.scope + ":",
            flops=op.flops,
            model_flops=op.flops,
            bytes_accessed=op.traffic,
            memory_access_breakdown=b"".join(
                field(1, field(1, kind) + field(2, 1) + field(3, size)) for kind, size in accesses
            ),
            shape_with_layout=op.shape,
            source=f"/src/model.py:{op.line}",
        )
    return plane


class Host:
    """Its capture starts at a moment of its own, zero_ps."""

    def __init__(
        self, number: int, plan: Plan, program: tuple[int, list[Op]], zero_ps: int
    ) -> None:
        self.number, self.plan, self.zero_ps, self.program_id = number, plan, zero_ps, program[0]
        self.threads = Plane(0, "/host:CPU")
        self.devices = [
            device_plane(i, number * plan.devices + i, *program) for i in range(plan.devices)
        ]

    def call(self, name: str, start: int, end: int, **stats: Value) -> None:
        self.threads.add(
            (7001, "main/7001"), name, start - self.zero_ps, end - self.zero_ps, **stats
        )

    def preparation(self, step: int) -> list[tuple[str, int]]:
        late, late_ms = self.plan.straggler
        calls = [
            ("$train.py:88 next_batch", int((0.2 + self.plan.input_stall_ms) * MS)),
            ("$train.py:97 write_logs", int(late_ms * MS) * (self.number == late)),
            ("backend_compile", 900 * MS * (step == self.plan.recompile_step)),
            ("PjitFunction(train_step)", MS // 5),
        ]
        return [call for call in calls if call[1]]

    def record_step(self, step: int, at: int, ends: list[int], finish: int) -> None:
        run = {"run_id": step + 1, "queue_id": 0}
        if self.plan.markers:
            self.call("train", at, finish, _r=1, step_num=step)
        for name, length in self.preparation(step):
            self.call(name, at + 1, at + length - 1)
            at += length
        for ordinal, (plane, end) in enumerate(zip(self.devices, ends, strict=True)):
            enqueued = at - (len(ends) - ordinal + 1) * 10**6
            self.call("DoEnqueueProgram", enqueued, enqueued + 10**5, **run, device_ordinal=ordinal)
            span = at - self.zero_ps, end - self.zero_ps
            plane.add((2, "XLA Modules"), f"jit_train_step({self.program_id})", *span, **run)
            if self.plan.markers:
                plane.add_on_device((1, "Steps"), str(step), *span)
        self.call("$train.py:92 block_until_ready", at + 1, finish - 1)

    def save(self, directory: pathlib.Path, end_ps: int) -> None:
        start_ns = (
            EPOCH_NS + self.zero_ps // 1000 + int(self.number * self.plan.clock_error_ms * 1e6)
        )
        task = Plane(
            0,
            "Task Environment",
            profile_start_time=start_ns,
            profile_stop_time=start_ns + end_ps // 1000,
        )
        planes = b"".join(plane.encode() for plane in (*self.devices, self.threads, task))
        name = f"worker-{self.number}"
        (directory / f"{name}.xplane.pb").write_bytes(planes + field(4, name))


def run_program(ops: list[Op], hosts: list[Host], now: list[int], noise: random.Random) -> None:
    """A collective ends everywhere at once, after the last device reaches it."""
    devices = [(plane, host.zero_ps) for host in hosts for plane in host.devices]
    for op in ops:
        text, mean = op.text, op.mean_ps
        together = max(now) + int(mean) if op.category == "all-reduce" else None
        for i, (plane, zero_ps) in enumerate(devices):
            end = together or now[i] + int(mean * noise.uniform(0.98, 1.02))
            plane.add_on_device((3, "XLA Ops"), text, now[i] - zero_ps, end - zero_ps)
            now[i] = end + 1250


def write_run(directory: pathlib.Path, plan: Plan) -> list[Op]:
    program, noise, begin = build_program(plan), random.Random(plan.seed), 50 * MS
    hosts = [Host(i, plan, program, noise.randrange(40) * MS) for i in range(plan.hosts)]
    for step in range(plan.steps):
        launches = [begin + sum(length for _, length in host.preparation(step)) for host in hosts]
        now = [launch for launch in launches for _ in range(plan.devices)]
        run_program(program[1], hosts, now, noise)
        finish = max(now) + MS // 20
        for i, host in enumerate(hosts):
            host.record_step(step, begin, now[i * plan.devices : (i + 1) * plan.devices], finish)
        begin = finish + 1000
    directory.mkdir(parents=True, exist_ok=True)
    for host in hosts:
        host.save(directory, begin)
    return program[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=pathlib.Path)
    for size in ("hosts", "layers", "steps"):
        parser.add_argument(f"--{size}", type=int, default=getattr(Plan, size))
    args = parser.parse_args()
    write_run(args.directory, Plan(hosts=args.hosts, layers=args.layers, steps=args.steps))
