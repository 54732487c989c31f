"""What communicates, who meets whom, and who is late."""

import pytest
from profiles import MS, Module, Plane, message, programs, space
from traces import H100, Launcher, span, trace

BIG = "f32[3000000]"
GLOBAL_IDS = {"f26": 1, "f71": 1}


def arrivals(groups):
    """A group's first device comes 3 ms early, and group k's transfer takes 1 + 4k ms."""
    return {
        device: ((7 if i == 0 else 10) * MS, (1 + 4 * k + (3 if i == 0 else 0)) * MS)
        for k, group in enumerate(groups)
        for i, device in enumerate(group)
    }


def core(ops, device=0):
    """Ops are (text, category, start, length)."""
    plane = Plane(f"/device:TPU:{device}", core_details=message(f5=device, f6=device))
    for symbol, (text, category, _, _) in enumerate(ops, 1):
        name = text[1 : text.index(" ")]
        plane.declare(text, name, hlo_category=category, program_id=7, symbol_id=symbol)
    plane.line("XLA Modules", [plane.event("jit_step(7)", MS, 20 * MS, run_id=1)])
    return plane.line("XLA Ops", [plane.event(text, at, length) for text, _, at, length in ops])


def cores(attributes, groups, opcode="all-reduce"):
    text = f"%c = {BIG} {opcode}({BIG} %x), channel_id=1, {attributes}"
    return [core([(text, opcode, *at)], device) for device, at in arrivals(groups).items()]


def gpus(groups, devices=None):
    planes = []
    for device, at in sorted(arrivals(groups).items())[devices or slice(None)]:
        gpu = Plane(f"/device:GPU:{len(planes)}")
        stats = {"hlo_op": "c", "hlo_module": "jit_step", "program_id": 7}
        kernel = gpu.event("ncclDevKernel_AllReduce", *at, correlation_id=device + 1, **stats)
        planes.append(gpu.line("Stream #7(Compute)", [kernel]))
    return planes


class Placed(Module):
    """Partition p runs on devices[p]."""

    def __init__(self, devices):
        super().__init__("jit_step")
        self.assignment = message(f3=[message(f1=device) for device in devices])

    def encode(self):
        return super().encode() + message(f1=message(f15=self.assignment))


def all_reduce(devices=range(4), **fields):
    module = Placed(devices)
    module.add(
        "c", "all-reduce", BIG, *module.parameters(BIG), scope="f/psum", source="a.py:3", **fields
    )
    return programs(module)


def listed(*groups):
    return message(f1=[message(f1=group) for group in groups])


def mesh(sizes, axis, **ids):
    axes = [message(f1=name, f2=size) for name, size in zip("xy", sizes, strict=False)]
    return message(f1=message(f1=axes, **ids), f2=axis)


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("{{0,3},{1,2}}", [[0, 3], [1, 2]]),
        ("[2,2]<=[2,2]T(1,0)", [[0, 2], [1, 3]]),
        ("mesh[x=2,y=2] {y}", [[0, 1], [2, 3]]),
        ("mesh['x'=2,'y'=1,'z'=2] {'x','y'}", [[0, 2], [1, 3]]),
        ("mesh['x'=2,'y'=2], device_ids=(0,3,1,2) {'y'}", [[0, 3], [1, 2]]),
        ("mesh['x'=2,'y'=2], device_ids=([2,2]T(1,0)) {'x'}", [[0, 1], [2, 3]]),
        ("mesh['x'=4] {'x':(2)2}", [[0, 1], [2, 3]]),
    ],
)
def test_groups_in_an_events_text(xpview, text, groups):
    run = space(*cores(f"replica_groups={text}, use_global_device_ids=true", groups))
    assert xpview.columns("collectives", run, "group_size wait_ps") == [(2, 6 * MS)]


@pytest.mark.parametrize(
    "text",
    [
        "{{0,1},...}",
        "mesh['x'=4] {'y'}",
        "mesh['x'=0] {'x'}",
        "mesh['x'=4] {'x':(0)2}",
        "mesh[",
        "new(2)",
    ],
)
def test_devices_whose_groups_cannot_be_read_do_not_meet(xpview, text):
    run = space(*cores(f"replica_groups={text}", [[0, 1], [2, 3]]))
    assert xpview.columns("collectives", run, "group_size wait_ps") == [(None, None)]


@pytest.mark.parametrize(
    ("fields", "groups", "axes"),
    [
        ({"f87": listed([0, 2], [1, 3])}, [[0, 3], [1, 2]], None),
        ({"f92": message(f1=2, f2=2, f3=[2, 2], f4=[1, 0])}, [[0, 3], [1, 2]], None),
        ({"f93": mesh([2, 2], b"")}, [[0, 3], [1, 2]], "'x'"),
        ({"f93": mesh([2, 2], message(f1=1), f2=[0, 3, 1, 2])}, [[0, 2], [1, 3]], "'y'"),
    ],
)
def test_groups_go_through_the_assignment_in_a_summary_too(xpview, fields, groups, axes):
    run = xpview.write(space(*gpus(groups), all_reduce([0, 1, 3, 2], **GLOBAL_IDS, **fields)))
    keys = "group_size wait_ps mesh_axes provenance source"
    assert xpview.columns("collectives", run, keys) == [(2, 6 * MS, axes, "f/psum:", "a.py:3")]
    xpview.run("export", "summary", run, "-o", "kept.xpview")
    assert xpview.report("collectives", "kept.xpview") == xpview.report("collectives", run)


def test_a_group_of_replicas_has_all_their_partitions(xpview):
    run = space(*gpus([[0, 1, 2, 3]]), all_reduce(f26=1, f87=listed([0])))
    assert xpview.columns("collectives", run, "group_size wait_ps") == [(4, 3 * MS)]


def test_an_ordinal_is_no_id_on_a_host_with_part_of_the_job(xpview):
    groups = [[0, 1], [2, 3]]
    run = space(*gpus(groups, slice(2, 4)), all_reduce(f87=listed(*groups), **GLOBAL_IDS))
    assert xpview.columns("collectives", run, "wait_ps") == [(None,)]


@pytest.mark.parametrize(
    ("pairs", "wait_ps"), [("{0,1},{1,0},{2,3},{3,2}", 6 * MS), ("{0,1},{1,2},{2,3},{3,0}", None)]
)
def test_in_a_permute_only_two_that_swap_meet(xpview, pairs, wait_ps):
    planes = cores(f"source_target_pairs={{{pairs}}}", [[0, 1], [2, 3]], "collective-permute")
    assert xpview.columns("collectives", space(*planes), "wait_ps") == [(wait_ps,)]


def test_fusions_that_communicate(xpview):
    ops = [
        ("%async-collective-start.3 = (f32[8], f32[32], u32[]) fusion(f32[8] %x)", MS, MS),
        ("%fusion.1 = f32[8] fusion(f32[8] %y)", 2 * MS, 2 * MS),
        ("%async-collective-done.3 = f32[32] fusion(f32[8] %gte)", 4 * MS, 5 * MS),
    ]
    scatter = ("%fusion.2 = f32[4] fusion(f32[16] %z)", "all-reduce-scatter fusion", 9 * MS, MS)
    run = space(core([*((text, "custom fusion", *at) for text, *at in ops), scatter]))
    assert xpview.columns("collectives", run, "kind bytes group_size total_ps exposed_ps") == [
        ("all-gather", 128, 4, 8 * MS, 6 * MS),
        ("reduce-scatter", 64, 4, MS, MS),
    ]


def offloading():
    module = Placed(range(4))
    (part,) = module.parameters("f32[8]")
    module.add("gather", "all-gather", "f32[32]", part, f87=listed([0, 1, 2, 3]), **GLOBAL_IDS)
    inner = module.close("inner")
    module.add("call", "call", "f32[32]", *module.parameters("f32[8]"), calls=[inner])
    outer = module.close("outer")
    both = [["f32[8]"], "f32[32]"]
    module.add("g.call-start", "async-start", both, *module.parameters("f32[8]"), calls=[outer])
    module.add("g.call-done", "async-done", "f32[32]", "g.call-start")
    return module


def test_a_collective_on_a_sparse_core(xpview):
    start = "%g.call-start = ((f32[8]), f32[32]) async-start(f32[8] %x)"
    done = "%g.call-done = f32[32] async-done(%g.call-start)"
    ops = [(start, "async-start", MS, MS), (done, "async-done", 5 * MS, MS)]
    run = space(core(ops), programs(offloading()))
    keys = "kind bytes group_size total_ps"
    assert xpview.columns("collectives", run, keys) == [("all-gather", 128, 4, 5 * MS)]


def test_a_dump_lists_a_wrapped_collective_once_with_no_time(xpview):
    dump = xpview.write(offloading().encode(), "module.hlo.pb")
    keys = "name kind bytes occurrences total_ps"
    assert xpview.columns("collectives", dump, keys) == [
        ("g.call-start", "all-gather", 128, None, None)
    ]


def test_on_the_cpu_an_op_has_ended_when_its_reader_starts(xpview):
    module, cpu = Placed([0]), Plane("/host:CPU")
    module.add("c", "all-reduce", BIG, module.add("fed", "negate", BIG, *module.parameters(BIG)))
    of_program = {"hlo_module": "jit_step", "program_id": 7, "run_id": 1}
    events = [
        cpu.event("fed", MS, MS, hlo_op="fed", _p=5, _pt=0, **of_program),
        cpu.event("c", 3 * MS, 4 * MS, hlo_op="c", **of_program),
        cpu.event("end: fed", 8 * MS, 1, _c=5, _ct=0),
    ]
    run = space(cpu.line("tf_XLAEigen/1", events), programs(module))
    assert xpview.columns("collectives", run, "exposed_ps") == [(4 * MS,)]


def rank_trace(kernels, rank=0, around=()):
    """Three steps of 10 ms. Kernels are (name, start, length, arguments), in us."""
    events = []
    for step in range(3):
        at = 10_000 * (step + 1)
        events.append(span(f"ProfilerStep#{step}", at, 10_000, cat="user_annotation"))
        events += [span(name, at + 1, 50, cat=cat, args=args) for name, cat, args in around]
        for i, (name, start, length, args) in enumerate(kernels):
            link = {"correlation": at + i}
            events.append(span("cudaLaunchKernel", at + 2 + i, 1, cat="cuda_runtime", args=link))
            events.append(
                span(name, at + start, length, cat="kernel", pid=0, tid=7, args=link | args)
            )
    return trace(*events, deviceProperties=[H100], distributedInfo={"rank": rank, "world_size": 8})


def call(name):
    return {"Collective name": name, "Out msg nelems": 1 << 20, "dtype": "Float", "Group size": 8}


def test_an_operator_makes_any_kernel_a_collective(xpview):
    around = [
        ("train.py(9): sync", "python_function", {}),
        ("record_param_comms", "cpu_op", call("allreduce")),
    ]
    run = xpview.write(rank_trace([("ring_pass", 100, 4000, {})], around=around), "a.json")
    assert xpview.columns("collectives", run, "kind bytes group_size source") == [
        ("all-reduce", 4 << 20, 8, "train.py:9")
    ]
    first = xpview.report("findings", run)
    (said,) = [row["message"] for row in first if row["kind"] == "collective"]
    assert "hides 0%" in said
    assert "all-reduce f32[1048576], of 4.00 MiB among 8 ranks" in said


def test_symmetric_memory_has_the_size_of_its_operators_input(xpview):
    inputs = {"Input Dims": [[512, 4096], []], "Input type": ["c10::BFloat16", ""]}
    around = [("symm_mem::one_shot_all_reduce", "cpu_op", inputs)]
    run = xpview.write(rank_trace([("one_shot", 100, 4000, {})], around=around), "a.json")
    assert xpview.columns("collectives", run, "kind bytes") == [("all-reduce", 4 << 20)]


def test_ranks_do_not_meet_in_a_kernel_that_names_no_group(xpview):
    for rank in range(2):
        kernel = ("void deep_ep::intranode::dispatch<8>(int4*)", 100, 1000 + 500 * rank, {})
        xpview.write(rank_trace([kernel], rank), f"run/{rank}.pt.trace.json")
    assert xpview.columns("collectives", "run", "name group_size wait_ps") == [
        ("all-to-all dispatch", None, None)
    ]


def test_a_rank_is_late_at_an_all_to_all_which_sets_no_clock(xpview):
    for rank in range(2):
        kernels = [
            ("ncclKernel_SendRecv", 100 + 3000 * rank, 4000 - 2000 * rank, call("all_to_all")),
            ("ncclKernel_AllReduce", 6000, 1000, call("allreduce")),
        ]
        xpview.write(rank_trace(kernels, rank), f"run/{rank}.pt.trace.json")
    assert xpview.columns("stragglers", "run", "late_ps clock_offset_ps") == [(3 * MS, 0), (0, 0)]


def test_saved_ops_list_the_collectives_that_saved_steps_count_as_compute(xpview, terminal):
    xla = message(f2="%c = f32[8] all-reduce(%x), replica_groups=[1,4]<=[4]", f4="all-reduce")
    op = message(f1="c", f2=message(f11=6e9, f16=2), f5=xla)
    program = message(f1="jit_f(3)", f2=message(f11=6e9), f3=op)
    xpview.write(message(f4=message(f2=message(f11=6e9), f3=program)), "run/h.op_profile.pb")
    step = message(f1="type.googleapis.com/PerTpuStepDetails", f2=message(f1=7, f13=8.0))
    xpview.write(message(f2=message(f4=step)), "run/h.overview_page.pb")
    keys = "bytes group_size occurrences total_ps wait_ps"
    assert xpview.columns("collectives", "run", keys) == [(32, 4, 2, 6 * MS, None)]
    assert dict(xpview.columns("overview", "run", "key amount"))["collective_share"] is None
    assert xpview.columns("steps", "run", "compute_ps collective_ps input_ps") == [(None, None, 0)]
    assert xpview.columns("pod", "run", "bottleneck longest_wait") == [(None, None)]
    terminal.open("run", pane="overview", ready="compute or collective 100%")
    terminal.press("5", "compute or collective 100%", without=["Goes to"])


def ranks_that_meet_in(xpview, kernel, group_sizes=(3,), clock_error=0):
    """Rank 2 computes for 7 ms longer."""
    for rank in range(3):
        job, late = Launcher(), 7000 * (rank == 2)
        for step in range(4):
            at = 10_000 * step + rank * clock_error
            job.mark(f"ProfilerStep#{step}", at, 10_000)
            job.run(at + 1, at + 10, 1000 + late)
            job.run(at + 5, at + 1020 + late, 8000 - late, kernel)
        groups = [{"pg_name": str(n), "pg_size": size} for n, size in enumerate(group_sizes)]
        info = {"rank": rank, "world_size": 3, "pg_config": groups}
        xpview.write(job.trace(distributedInfo=info), f"run/{rank}.pt.trace.json")
    return xpview.columns("stragglers", "run", "host late_ps")[:1]


@pytest.mark.parametrize(("sizes", "meets"), [((3, 3, 1), True), ((3, 2), False)])
def test_another_librarys_kernels_meet_if_the_job_has_no_smaller_group(xpview, sizes, meets):
    latest = ranks_that_meet_in(
        xpview, "void vllm::cross_device_reduce_2stage<half, 3>(int)", sizes
    )
    assert latest == [("rank 2", 7 * MS)] * meets


@pytest.mark.parametrize(("clock_error", "agree"), [(0, True), (2000, False)])
def test_all_to_alls_alone_tell_the_straggler_if_the_clocks_agree(xpview, clock_error, agree):
    kernel = "void deep_ep::intranode::dispatch<3, 768>(int)"
    latest = ranks_that_meet_in(xpview, kernel, clock_error=clock_error)
    assert latest == [("rank 2", 7 * MS)] * agree


def test_one_replica_with_a_channel_is_no_group_of_one(xpview):
    run = space(*cores("replica_groups={{0}}", [[0, 1, 2, 3]]))
    assert xpview.columns("collectives", run, "group_size wait_ps") == [(None, 3 * MS)]


@pytest.mark.parametrize(
    ("name", "category", "kinds"),
    [
        ("reduce_scatter.3.call-done", "async-done", ["reduce-scatter"]),
        ("psum.1.call-done", "async-done", ["all-reduce"]),
        ("all_gather_kernel.1", "custom-call", ["all-gather"]),
        ("all_gather_matmul.1", "custom-call", []),
        ("broadcast_kernel.1", "custom-call", []),
    ],
)
def test_with_no_program_jaxs_name_tells_a_collective(xpview, name, category, kinds):
    run = space(core([(f"%{name} = {BIG} {category}({BIG} %x)", category, MS, MS)]))
    assert [row["kind"] for row in xpview.report("collectives", run)] == kinds


def test_a_finding_names_the_device_that_the_others_of_its_host_wait_for(xpview):
    planes = []
    for device in range(4):
        late = 8 * MS * (device == 2)
        work = (f"%f = {BIG} fusion({BIG} %x)", "loop fusion", MS, MS + late)
        meeting = (f"%c = {BIG} all-reduce({BIG} %f)", "all-reduce", 2 * MS + late, 9 * MS - late)
        planes.append(core([work, meeting], device))
    assert "mostly TPU:2," in xpview.report("findings", space(*planes))[0]["message"]


def test_a_copy_to_the_hosts_memory_is_a_transfer_even_if_it_blocks(xpview):
    copy = "%copy.1 = f32[8,128]{1,0:S(5)} copy(f32[8,128]{1,0} %x)"
    run = space(core([(copy, "data formatting", MS, 5 * MS)]))
    assert xpview.report("findings", run)[0]["kind"] == "offload"
