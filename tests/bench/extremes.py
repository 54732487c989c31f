"""Profiles that are extreme in one way each."""

import pathlib

from make_run import Plane, field
from repeat import parse

US = 10**6


def many_tracks() -> bytes:
    plane = Plane(1, "/host:CPU")
    for thread in range(1, 5001):
        for i in range(100):
            start = (100 * i + thread % 50) * US
            plane.add((thread, f"worker/{thread}"), f"task {i}", start, start + 40 * US)
            plane.add((thread, f"worker/{thread}"), "lock", start + US, start + 2 * US)
    return plane.encode()


def many_names() -> bytes:
    """Each is an op too, by TensorFlow's way of naming them."""
    plane = Plane(1, "/host:CPU")
    for i in range(10**6):
        name = f"model/layer_{i // 1000}/op_{i}:MatMul"
        plane.add((1 + i % 4, f"worker/{i % 4}"), name, 10 * i * US, (10 * i + 1 + i % 7) * US)
    return plane.encode()


def deep_nesting() -> bytes:
    plane = Plane(1, "/host:CPU")
    for step in range(10):
        start = step * 30_000 * US
        plane.add((1, "python"), "train", start, start + 29_000 * US, _r=1, step_num=step)
        for depth in range(1, 10_001):
            span = start + depth * US, start + (25_000 - depth) * US
            plane.add((1, "python"), f"$model.py:{depth % 90} visit", *span)
        plane.add((2, "compute"), "dense/MatMul:MatMul", start + 26_000 * US, start + 27_000 * US)
    return plane.encode()


def large_program() -> bytes:
    """A chain of 500,000 instructions, each of which ran and has a buffer in the heap."""
    count, shape = 500_000, field(2, 11) + field(3, 1024) + field(3, 1024)
    instructions, buffers, events = list[bytes](), list[bytes](), list[bytes]()
    device, programs = Plane(1, "/device:TPU:0"), Plane(2, "/host:metadata")
    for i in range(1, count + 1):
        name, opcode = f"add.{i}", "add" if i > 1 else "parameter"
        origin = (
            field(2, f"jit(step)/layer_{i // 500}/add") + field(3, "model.py") + field(4, i % 900)
        )
        operands = 2 * field(36, i - 1) if i > 1 else b""
        body = field(1, name) + field(2, opcode) + field(3, shape) + field(7, origin)
        instructions.append(field(2, body + field(35, i) + operands))
        buffers.append(field(1, field(1, i) + field(2, 4 << 20) + field(3, field(4, i))))
        events.append(field(1, field(2, i) + field(4, name)))
        events += [field(1, field(1, 1) + field(2, i - 1000))] if i > 1000 else []
        device.declare(name, program_id=7, symbol_id=i, hlo_category="loop fusion")
        device.add((3, "XLA Ops"), name, 10 * i * US, (10 * i + 9) * US)
    entry = field(1, "main") + b"".join(instructions) + field(5, 1) + field(6, count)
    module = field(1, "jit_step") + field(3, entry) + field(5, 7) + field(6, 1)
    assigned = b"".join(field(9, field(1, i)) for i in range(1, count + 1))
    plan = b"".join(buffers) + field(3, field(2, 2**32) + assigned) + field(4, b"".join(events))
    programs.declare("jit_step(7)", **{"Hlo Proto": field(1, module) + field(3, plan)})
    return device.encode() + programs.encode()


def repeat_planes(source: pathlib.Path, target: pathlib.Path, copies: int) -> None:
    """A field that comes again replaces the first, so each copy of a device gets its own name."""
    planes = [
        value
        for key, value, _ in parse(source.read_bytes())
        if key == 1 and isinstance(value, bytes)
    ]
    devices = [plane for plane in planes if b"/device:TPU:" in plane[:32]]
    with target.open("wb") as out:
        for number, plane in enumerate(devices * copies):
            out.write(field(1, plane + field(2, f"/device:TPU:{number}")))
        out.writelines(field(1, plane) for plane in planes if plane not in devices)
