"""Writers of xplane files and HLO programs, and the small profiles that several tests share."""

import struct

US, MS = 10**6, 10**9


def varint(n):
    n &= 2**64 - 1
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(**fields):
    """message(f1="name", f3=[1, 2])"""
    return b"".join(field(int(k[1:]), v) for k, v in fields.items() if v is not None)


class Plane:
    def __init__(self, name, **stats):
        self.stat_ids, self.event_ids, self.metadata, self.lines = {}, {}, [], []
        self.head = field(2, name) + field(6, self.stats(stats))

    def stats(self, stats):
        kinds = {float: 2, int: 4, str: 5, bytes: 6}
        return [
            field(1, self.stat_ids.setdefault(name, len(self.stat_ids) + 1))
            + field(kinds[type(value)], value)
            for name, value in stats.items()
        ]

    def declare(self, name, display=None, children=(), **stats):
        if name not in self.event_ids:
            key = self.event_ids[name] = len(self.event_ids) + 1
            child_ids = [self.event_ids.get(child, key) for child in children]
            body = message(f1=key, f2=name, f4=display, f5=self.stats(stats), f6=child_ids)
            self.metadata.append(message(f1=key, f2=body))
        return self.event_ids[name]

    def event(self, name, start, duration, runs=None, /, **stats):
        key = self.declare(name)
        return message(f1=key, f2=start, f3=duration, f4=self.stats(stats), f5=runs)

    def line(self, name, events, line_id=None, timestamp_ns=0):
        line_id = len(self.lines) + 1 if line_id is None else line_id
        self.lines.append(message(f1=line_id, f2=name, f3=timestamp_ns, f4=events))
        return self

    def encode(self):
        names = [message(f1=i, f2=message(f1=i, f2=name)) for name, i in self.stat_ids.items()]
        return self.head + message(f3=self.lines, f4=self.metadata, f5=names)


def space(*planes, host=None, warnings=None):
    return message(f1=[plane.encode() for plane in planes], f3=warnings, f4=host)


def one_thread(*events, **line):
    """Events are (name, start, duration)."""
    plane = Plane("/host:CPU")
    return plane.line("main", [plane.event(*event) for event in events], **line)


TYPES = {"pred": 1, "s8": 2, "s32": 4, "f16": 10, "f32": 11, "f64": 12, "bf16": 16, "f8e4m3fn": 20}
TYPES["f4e2m1fn"] = 32


def shape(text, tile=None):
    """shape("f32[8,128]"), or a list of those for a tuple."""
    if isinstance(text, bytes):
        return text
    if isinstance(text, list):
        return message(f2=13, f4=[shape(member) for member in text])
    kind, sizes = text.rstrip("]").split("[")
    sizes = [int(size) for size in sizes.split(",") if size]
    layout = message(f1=list(reversed(range(len(sizes)))), f6=tile and message(f1=tile))
    return message(f2=TYPES.get(kind, 99), f3=sizes, f5=layout)


class Module:
    """Add instructions, then close them into a computation. The last computation is the entry."""

    def __init__(self, name):
        self.name, self.ids, self.pending, self.computations = name, {}, [], []
        self.buffers, self.allocations, self.traces = [], [], []

    def add(self, name, opcode, result, *operands, calls=(), scope=None, source=None, **fields):
        self.ids[name] = (len(self.computations) + 1 << 32) + len(self.pending)
        file, line = source.split(":") if source else (None, 0)
        self.pending.append(
            message(
                f1=name,
                f2=opcode,
                f3=shape(result),
                f7=message(f2=scope, f3=file, f4=int(line)),
                f35=self.ids[name],
                f36=[self.ids[operand] for operand in operands],
                f38=list(calls),
                **fields,
            )
        )
        return name

    def parameters(self, *shapes):
        prefix = f"p{len(self.computations)}"
        return [self.add(f"{prefix}.{i}", "parameter", s, f9=i) for i, s in enumerate(shapes)]

    def close(self, name):
        key, root = len(self.computations) + 1, list(self.ids.values())[-1]
        self.computations.append(message(f1=name, f2=self.pending, f5=key, f6=root))
        self.pending = []
        return key

    def buffer(self, instruction, size, index=(), color=0):
        key = len(self.buffers) + 1
        location = message(f3=list(index), f4=self.ids[instruction])
        self.buffers.append(message(f1=key, f2=size, f3=location, f4=color))
        return key

    def allocate(self, size, buffers, **flags):
        self.allocations.append(message(f2=size, f9=[message(f1=b) for b in buffers], **flags))

    def trace(self, *events):
        """Events are (kind, buffer) or ("share", buffer, other)."""
        kinds = {"alloc": 0, "free": 1, "share": 2}
        encoded = [
            message(f1=kinds[kind], f2=buffer, f4=f"at{i}", f5=other)
            for i, (kind, buffer, *other) in enumerate(events)
        ]
        self.traces.append(message(f1=encoded))

    def encode(self):
        if self.pending:
            self.close("main")
        module = message(f1=self.name, f3=self.computations, f5=7, f6=len(self.computations))
        plan = message(f1=self.buffers, f3=self.allocations, f4=self.traces)
        return message(f1=module, f3=plan or None)


def programs(module, program_id=7):
    plane = Plane("/host:metadata")
    plane.declare(f"{module.name}({program_id})", **{"Hlo Proto": module.encode()})
    return plane


def planned_module():
    """Its heap is 4096 fixed bytes, and 0, 4096, 12288, 12288, 12288, 4096, 0 more."""
    module = Module("jit_step")
    module.add("weights", "parameter", shape("f32[8,100]", [8, 128]))
    where = {"scope": "jit(step)/mlp/dot_general", "source": "model.py:12"}
    module.add(
        "fusion.1", "fusion", shape("f32[8,64]", [8, 128]), "weights", f11="kOutput", **where
    )
    module.add("pair", "custom-call", ["s32[]", ["f32[2048]", "f32[1]"]], "fusion.1")
    module.add("reuse", "negate", "f32[2048]", "pair")
    weights, small = module.buffer("weights", 4096), module.buffer("fusion.1", 4096)
    large, reuse = module.buffer("pair", 8192, [1, 0]), module.buffer("reuse", 8192)
    module.allocate(4096, [weights], f5=1)
    module.allocate(12288, [small, large, reuse])
    module.allocate(64, [module.buffer("reuse", 64)], f3=1)
    module.allocate(512, [module.buffer("fusion.1", 512, color=1)], f7=1, f8=1)
    module.trace(
        ("alloc", small),
        ("alloc", large),
        ("share", reuse, large),
        ("free", large),
        ("free", reuse),
        ("free", small),
    )
    return module


def tpu_core(ordinal=0, steps=2):
    """A step takes 10 ms: a 4 ms matmul, then a 4 ms loop around two 1 ms adds, then 2 ms idle."""
    core = Plane(
        f"/device:TPU:{ordinal}",
        device_type_string="TPU v0",
        peak_teraflops_per_second=100.0,
        peak_hbm_bw_gigabytes_per_second=1000.0,
        peak_vmem_rd_bw_gigabytes_per_second=10000.0,
    )

    def op(name, category, scope, line, flops, size, **more):
        traffic = [message(f1=1, f2=memory, f3=size) for memory in (1, 3)]
        core.declare(
            f"%{name} = f32[8,64] op()",
            name,
            program_id=7,
            symbol_id=len(core.event_ids) + 1,
            hlo_category=category,
            tf_op=f"jit(step)/{scope}:",
            source=f"model.py:{line}",
            shape_with_layout="f32[8,64]{1,0:T(8,128)}",
            flops=flops,
            bytes_accessed=size,
            memory_access_breakdown=field(1, traffic),
            **more,
        )
        return f"%{name} = f32[8,64] op()"

    core.declare("dot.9", flops=5, bytes_accessed=0, hlo_category="convolution")
    matmul = op(
        "fusion.1",
        "convolution fusion",
        "mlp/dot_general",
        12,
        2 * 10**11,
        10**9,
        children=["dot.9"],
    )
    loop = op("while.2", "while", "while", 20, 10**15, 10**15)
    adds = [
        op(
            f"add.{i}",
            "loop fusion",
            f"layer{i}/attn/add",
            21,
            10**6,
            8 * 10**8,
            deduplicated_name="add.3",
        )
        for i in (3, 4)
    ]
    ops, modules = [], []
    for step in range(steps):
        at = step * 10 * MS + MS
        modules.append(core.event("jit_step(7)", at, 8 * MS, run_id=step + 1))
        ops += [core.event(matmul, at, 4 * MS), core.event(loop, at + 4 * MS, 4 * MS)]
        ops += [core.event(add, at + (5 + i) * MS, MS) for i, add in enumerate(adds)]
    samples = [core.event("MXU", i * MS, 0, **{"% util": float(i % 10 * 10)}) for i in range(20)]
    return core.line("XLA Modules", modules).line("XLA Ops", ops).line("_counters_", samples)


def tpu_run(cores=2, host="worker", **task):
    main, events = Plane("/host:CPU"), []
    for step in range(2):
        at = step * 10 * MS
        events.append(main.event("train", at, 10 * MS, _r=1, step_num=step + 5))
        events.append(main.event("next_batch", at, MS // 2, size=32))
        for core in range(cores):
            when = at + MS // 2 + core * 100 * US
            stats = {"run_id": step + 1, "device_ordinal": core}
            events.append(main.event("DoEnqueueProgram", when, 50 * US, **stats))
    planes = [tpu_core(i) for i in range(cores)] + [main.line("python", events)]
    return space(*planes, programs(planned_module()), Plane("Task Environment", **task), host=host)


def gpu_run(**device):
    """Two steps. Each runs a matmul of two kernels and a fusion; a copy overlaps the first."""
    module = Module("jit_step")
    x, y = module.parameters("f32[1024,1024]", "f32[1024,1024]")
    module.add("sum", "add", "f32[1024,1024]", x, y)
    fused = module.close("fused_add")
    x, y = module.parameters("f32[1024,512]", "f32[512,1024]")
    config = (
        '{"gemm_backend_config":{"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"]}}}'
    )
    where = {"scope": "jit(step)/mlp/dot_general", "source": "model.py:3"}
    gemm = {"f28": "__cublas$gemm", "f43": config}
    module.add("gemm.1", "custom-call", ["f32[1024,1024]", "s8[64]"], x, y, **gemm, **where)
    module.add("result", "get-tuple-element", "f32[1024,1024]", "gemm.1")
    where = {"scope": "jit(step)/transpose(jvp(mlp))/add", "source": "model.py:4"}
    module.add(
        "add_fusion.2",
        "fusion",
        "f32[1024,1024]",
        "result",
        "result",
        calls=[fused],
        f11="kLoop",
        **where,
    )

    gpu, main = Plane("/device:GPU:0", **device), Plane("/host:CPU")
    kernels, launches = [], []
    work = [("memset", "gemm.1"), ("sgemm", "gemm.1"), ("add_fusion_2", "command_buffer_1")]
    for step in range(2):
        launches.append(main.event("train", step * MS, 100 * US, _r=1, step_num=step))
        for i, (kernel, op) in enumerate(work):
            stats = {"correlation_id": 10 * step + i + 1, "hlo_op": op, "program_id": 7}
            launches.append(
                main.event("cuLaunchKernel", step * MS + (i + 1) * 10 * US, 5 * US, **stats)
            )
            kernels.append(
                gpu.event(
                    kernel, step * MS + (i + 2) * 100 * US, 100 * US, hlo_module="jit_step", **stats
                )
            )
    gpu.line("Stream #7(Compute)", kernels)
    gpu.line("Stream #8(MemcpyH2D)", [gpu.event("MemcpyH2D", 150 * US, 100 * US)])
    return space(gpu, main.line("python", launches), programs(module), host="box")


def allocating_run():
    """1000 bytes are in use at the start. The peak, 1700, is at 3 ms, on the second thread."""
    host, used = Plane("/host:CPU"), 1000

    def snapshot(at, address, size, owner=None):
        nonlocal used
        used += size
        stats = {"allocator_name": "GPU_0_bfc", "bytes_allocated": used, "bytes_reserved": 0}
        stats |= {"bytes_available": 4000 - used, "fragmentation": at / 100, "addr": address}
        stats |= {"allocation_bytes": abs(size), "requested_bytes": abs(size) - 1}
        stats |= {"tf_op": owner, "shape": "[8]", "data_type": 19} if owner else {}
        name = "MemoryAllocation" if size > 0 else "MemoryDeallocation"
        return host.event(name, at * MS, 0, peak_bytes_in_use=3000, **stats)

    first = [snapshot(1, 16, 200, "dense"), snapshot(2, 32, 200, "dense")]
    second = [snapshot(3, 48, 300, "logits")]
    first += [snapshot(4, 16, -200), snapshot(5, 64, -600), snapshot(6, 16, 50, "loss")]
    return space(host.line("python", first).line("worker", second))


def pod_host(number, late_ps=0):
    """Two cores of four, for three steps of 10 ms. The cores of one rank form a group.

    A step: 1 ms of input; 2 ms of compute; an all-reduce that ends 6 ms in; an asynchronous
    all-gather, of whose 1.5 ms 1 ms is behind compute; and a send and a receive.
    """
    cores, main, events = [], Plane("/host:CPU"), []
    for ordinal in range(2):
        chip = 2 * number + ordinal
        core = Plane(f"/device:TPU:{ordinal}", core_details=message(f5=chip, f6=chip))
        groups = "replica_groups=[2,2]<=[2,2]T(1,0)"
        program = [
            ("fusion", "f32[8]", "fusion()", MS + late_ps, 3 * MS + late_ps),
            ("all-reduce", "f32[1000]", f"all-reduce(%x), {groups}", 3 * MS + late_ps, 6 * MS),
            (
                "all-gather-start",
                "(f32[250], f32[1000])",
                "all-gather-start(%x), replica_groups={{0,1,2,3}}",
                6 * MS,
                6 * MS + 100 * US,
            ),
            ("fusion.2", "f32[8]", "fusion()", 6 * MS + 100 * US, 7 * MS + 100 * US),
            (
                "all-gather-done",
                "f32[1000]",
                "all-gather-done((f32[250], f32[1000]) %all-gather-start)",
                7 * MS + 100 * US,
                7 * MS + 500 * US,
            ),
            ("recv", "f32[64]", "recv(%t), channel_id=9", 8 * MS, 8 * MS + 100 * US),
            ("recv-done", "f32[64]", "recv-done(%recv), channel_id=9", 8 * MS + 100 * US, 9 * MS),
        ]
        if chip == 3:
            program[5:] = [("send", "f32[64]", "send(%x), channel_id=9", 8 * MS + 500 * US, 9 * MS)]
        ops, modules = [], []
        for step in range(3):
            at = step * 10 * MS
            modules.append(
                core.event("jit_step(7)", at + MS + late_ps, 8 * MS - late_ps, run_id=step)
            )
            for symbol, (name, result, call, start, end) in enumerate(program, 1):
                text = f"%{name} = {result} {call}"
                category = call.split("(")[0]
                core.declare(text, name, program_id=7, symbol_id=symbol, hlo_category=category)
                ops.append(core.event(text, at + start, end - start))
        cores.append(core.line("XLA Modules", modules).line("XLA Ops", ops))
    for step in range(3):
        at = step * 10 * MS
        events.append(main.event("train", at, 10 * MS, _r=1, step_num=step))
        events.append(main.event("next_batch", at, MS - 10))
        events += [main.event("write_logs", at + MS - 10, late_ps)] * bool(late_ps)
        for ordinal in range(2):
            when = at + MS + late_ps - 10 + 5 * ordinal
            events.append(
                main.event("DoEnqueueProgram", when, 5, run_id=step, device_ordinal=ordinal)
            )
    mesh = message(f3=[message(f1=chip // 2, f2=chip % 2, f8=chip) for chip in range(4)])
    task = Plane("Task Environment", topology=mesh, command_line="train.py --fast")
    versions = Plane("/host:metadata", jax_version="0.9.1")
    return space(*cores, main.line("python", events), task, versions, host=f"worker-{number}")
