"""Nsight Systems' SQLite export."""

import gzip
import json
import os
import struct

import pytest
from nsys_exports import CUPTI, EPOCH_NS, NO_ID, REPORT, Export
from profiles import US


@pytest.fixture
def job():
    return Export()


@pytest.fixture
def ask(xpview, job):
    def columns(report, keys, *options):
        rows = xpview.columns(report, xpview.write(job.encode(), "job.sqlite"), keys, *options)
        return rows if " " in keys else [row[0] for row in rows]

    return columns


def op_times(ask):
    return {name: time / US for name, time in ask("ops", "name self_ps")}


def events(ask, keys):
    return [row[:-1] for row in ask("events", f"{keys} derived") if not row[-1]]


def one_kernel(name="k", seconds=0):
    job = Export(EPOCH_NS + seconds * 10**9)
    job.kernel(name, 1, 10, 5)
    job.add("ANALYSIS_DETAILS", duration=20 * 10**9)
    return job


def refusal(xpview, data, name="job.sqlite", *options):
    xpview.run("report", "ops", *options, "--", xpview.write(data, name), status=1)
    return xpview.errors


def test_a_kernel_has_its_launch_and_its_figures(job, ask):
    sizes = {"gridX": 9, "gridY": 2, "gridZ": 1, "blockX": 64, "blockY": 1, "blockZ": 1}
    memory = {"staticSharedMemory": 16, "dynamicSharedMemory": 32}
    job.kernel("a", 1, 10, 5.001, registersPerThread=24, **sizes, **memory)
    job.kernel("b", 4, 20, 3)
    assert ask("kernels", "name total_ps grid block registers shared_bytes") == [
        ("a", 5_001_000, "9,2,1", "64,1,1", 24, 48),
        ("b", 3 * US, None, None, None, None),
    ]
    assert events(ask, "name").count(("cudaLaunchKernel",)) == 2


@pytest.mark.parametrize(
    ("way", "name", "to_device", "to_host"),
    [
        (1, "Memcpy HtoD (Pageable -> Device)", 64, 0),
        (4, "Memcpy DtoH (Pageable -> Device)", 0, 64),
        (10, "Memcpy PtoP (Pageable -> Device)", 0, 0),
        (11, "Memcpy HtoD (Unified Memory)", 64, 0),
    ],
)
def test_a_copy_has_a_direction(job, ask, way, name, to_device, to_host):
    job.range("step 1", 0, 100)
    link = job.call("cudaMemcpyAsync_v3020", 1)
    job.work("MEMCPY", link, 10, 4, bytes=64, copyKind=way, srcKind=0, dstKind=2)
    job.work("MEMSET", job.call("cudaMemsetAsync_v3020", 4), 20, 1, bytes=8)
    assert op_times(ask) == {name: 4, "Memset (Device)": 1}
    ((sent, fetched),) = ask("steps", "to_device_bytes to_host_bytes")
    assert (sent or 0, fetched or 0) == (to_device, to_host)


@pytest.mark.parametrize(
    ("blocks", "registers", "shared", "warps"),
    [(1000, 16, 0, 64), (1000, 100, 0, 16), (1000, 16, 40 << 10, 32), (54, 16, 0, 4)],
    ids=["full", "registers", "shared-memory", "small-grid"],
)
def test_occupancy_is_what_fits_on_a_core(job, ask, blocks, registers, shared, warps):
    limits = {"maxWarpsPerSm": 64, "maxBlocksPerSm": 32, "maxRegistersPerSm": 65536}
    job.gpu(0, "A100", computeMajor=8, smCount=108, maxShmemPerSm=164 << 10, **limits)
    sizes = {"gridX": blocks, "gridY": 1, "gridZ": 1, "blockX": 128, "blockY": 2, "blockZ": 1}
    job.kernel("k", 1, 10, 5, registersPerThread=registers, dynamicSharedMemory=shared, **sizes)
    assert ask("kernels", "occupancy_share") == [warps / 64]
    assert ask("kernels", "name", "--filter", "arg:block=128,2,1") == ["k"]


def test_a_device_is_the_one_that_its_process_sees(job, ask):
    job.gpu(0, "NVIDIA T4")
    job.gpu(1, "NVIDIA H100 80GB HBM3")
    job.add("TARGET_INFO_CUDA_DEVICE", pid=job.pid, cudaId=0, gpuId=1)
    job.kernel("k", 1, 10, 5)
    assert "H100" in dict(ask("overview", "key value"))["devices"]


def test_the_gpus_of_2021_have_a_table_of_their_own(job, ask):
    job.add("TARGET_INFO_CUDA_GPU", deviceId=0, name="NVIDIA A100-SXM4-40GB")
    job.kernel("k", 1, 10, 5)
    assert "A100" in dict(ask("overview", "key value"))["devices"]


def test_each_process_with_work_is_a_host_and_the_others_go_with_the_first(job, ask):
    # Pid 1 and thread 7 are also the numbers of a device and its stream.
    for job.pid, job.tid, job.device, name in (1, 7, 1, "aten::mul"), (2, 2, 1, "aten::neg"):
        job.range(f"{name}, op_id = 1", 0, 8)
        job.kernel("k", 1, 10, 10 * job.pid)
    job.pid = job.tid = 3
    job.range("aten::stack, op_id = 1", 0, 8)
    job.call("cudaGetDevice_v3020", 1)
    assert op_times(ask) == {"aten::mul": 10, "aten::neg": 20}
    places = dict(events(ask, "name host"))
    assert [places[f"aten::{name}"] for name in ("mul", "neg", "stack")] == [
        f"job process {pid}" for pid in (1, 2, 1)
    ]


def test_threads_and_streams_have_their_names_and_libc_is_beside_them(job, ask):
    job.kernel("k", 1, 10, 5)
    job.add("ThreadNames", globalTid=job.global_pid | 50, nameId=job.id_of("python3"))
    job.add("TARGET_INFO_NVTX_CUDA_STREAM", processId=50, deviceId=0, streamId=7, name="Compute")
    for job.tid in 50, 51:
        job.on_thread("OSRT_API", 4, 20, nameId=job.id_of("futex"))
    assert sorted(events(ask, "name track")) == [
        ("cudaLaunchKernel", "python3/50"),
        ("futex", "python3/50 libc"),
        ("k", "Stream #7(Compute)"),
    ]
    assert ("idle-threads", 1) in ask("diagnostics", "code count")


def test_a_sleep_in_libc_changes_no_figure(job, ask):
    for n in range(4):
        job.range(f"step {n}", 1000 * n, 1000)
        job.range("log", 1000 * n + 300, 700)
        job.kernel("k", 1000 * n, 1000 * n + 10, 200)
    keys = "compute_ps host_ps other_ps"
    before = ask("steps", keys), ask("gaps", "name total_ps")
    for n in range(4):
        job.on_thread("OSRT_API", 1000 * n + 310, 680, nameId=job.id_of("pthread_cond_wait"))
    assert (ask("steps", keys), ask("gaps", "name total_ps")) == before


def test_ranges_of_every_kind(job, ask):
    job.range("a domain", 0, None, eventType=75)
    job.range("pushed", 0, 10)
    job.range("other domain", 5, 5.5, payload={})
    job.range("mark", 6, None, eventType=34)
    job.range("handed over", 7, 30, eventType=60, endGlobalTid=job.global_pid | 51)
    job.range("never popped", 20, None)
    assert {name: rest for name, *rest in events(ask, "name duration_ps track")} == {
        "pushed": [10 * US, "Thread 50"],
        "other domain": [5.5 * US, "Thread 50"],
        "mark": [0, "Thread 50"],
        "handed over": [30 * US, "Ranges across threads"],
        "never popped": [None, "Thread 50"],
    }


def test_a_range_that_was_never_popped_is_brought_back_from_the_system_clock(job, ask):
    job.add("ANALYSIS_DETAILS", duration=10**6, startTime=1800 * 10**9)
    job.range("popped", 0, 10)
    job.range("never popped", 1800 * 10**6 + 20, 0)
    assert events(ask, "name start_ps duration_ps")[1] == ("never popped", 20 * US, None)


def test_a_call_of_a_library_is_an_event_and_no_scope(job, ask):
    for table, name, at in ("CUBLAS_EVENTS", "cublasGemmEx", 0), ("CUDNN_EVENTS", "cudnnRun", 20):
        job.on_thread(table, at, 8, nameId=job.id_of(name))
        job.kernel("k", at + 1, at + 10, 5)
    assert {("cublasGemmEx", 0), ("cudnnRun", 0), ("cudaLaunchKernel", 1)} <= set(
        events(ask, "name depth")
    )
    assert op_times(ask) == {"k": 10}


def test_an_operator_that_has_ended_owns_no_launch(job, ask):
    job.range("aten::mul, op_id = 1", 0, 10)
    job.range("library", 5, 20, payload={})
    job.kernel("k", 15, 30, 5)
    assert op_times(ask) == {"k in library": 5}


def test_operators_have_flops_scopes_and_a_backward_pass(job, ask):
    job.gpu(0, "NVIDIA H100 80GB HBM3")
    job.range("FSDP::forward (mlp), op_id = 1", 0, 20)
    sizes = "sizes = [[8, 4], [4, 2]], input_op_ids = [(0,-1), (0,-1)]"
    job.range(f"aten::mm, seq = 3, op_id = 2, {sizes}", 1, 10)
    job.kernel("gemm", 2, 20, 7)
    job.tid = 51
    job.range("autograd::engine::evaluate_function: MmBackward0, op_id = 3", 30, 20)
    job.range("MmBackward0, seq = 3, op_id = 4", 31, 15)
    job.range("aten::mm, op_id = 5, sizes = [[4, 8], [8, 2]]", 32, 10)
    job.kernel("gemm", 33, 50, 6)
    assert ask("ops", "provenance flops bytes") == [
        ("FSDP.forward (mlp)/mm:", 128, None),
        ("gradients/FSDP.forward (mlp)/mm:", 128, None),
    ]
    assert "fp64" not in ask("ops", "peak_precision")


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        (["ProfilerStep#4, op_id = 1", "ProfilerStep#5, op_id = 2"], [4, 5]),
        (["Step_7", "Step_8"], [7, 8]),
        (["batch 0", "batch 1", "batch 0"], [0, 1, 2]),
        (["train_step"] * 2, [0, 1]),
    ],
)
def test_ranges_mark_steps_and_split_no_op(job, ask, names, numbers):
    for n, name in enumerate(names):
        job.range(name, 100 * n, 100)
        job.range("step", 100 * n + 1, 10)
        job.kernel("adam", 100 * n + 2, 100 * n + 10, 30)
    assert ask("steps", "step compute_ps") == [(number, 30 * US) for number in numbers]
    assert ask("ops", "name occurrences") == [("adam in step", len(names))]


def test_a_range_that_only_counts_is_no_scope(job, ask):
    for n in range(300):
        job.range(f"request {n}", 100 * n, 50)
        job.range(f"layer {n % 2}", 100 * n + 1, 10)
        job.kernel("k", 100 * n + 2, 100 * n + 10, 3)
    assert op_times(ask) == {"k in layer 0": 450, "k in layer 1": 450}


def test_a_range_that_the_user_calls_a_step_is_no_scope(job, ask):
    for n in range(3):
        job.range(f"frame {n}", 100 * n, 100)
        job.kernel("k", 100 * n + 2, 100 * n + 10, 3)
    assert len(ask("ops", "name")) == 3
    assert ask("ops", "name", "--step-pattern", "^frame") == ["k"]


def test_tensorrt_llm_has_serving_steps(job, ask):
    loads = ["2 ctx reqs, 300 ctx tokens, 0 gen reqs"] + 3 * [
        "0 ctx reqs, 0 ctx tokens, 2 gen reqs"
    ]
    for n, load in enumerate(loads):
        job.range(f"[Executor] _forward_step {n + 40}: {load}", 100 * n, 90)
        job.kernel("k", 100 * n + 2, 100 * n + 10, 50)
    assert sorted(ask("serving", "phase batch_size steps")) == [("decode", 2, 3), ("prefill", 2, 1)]
    assert op_times(ask) == {"k": 200}


GEMM = (
    "custom-call.1 = (f32[3,8,2]{2,1,0}, s8[64]{0}) custom-call(a, b), "
    'custom_call_target="__cublas$gemm", metadata={op_name="jit(f)/mlp/dot_general" '
    'source_file="/job/model.py" source_line=13}, '
    'backend_config={"gemm_backend_config":{"lhs_stride":"32","rhs_stride":"8"}}'
)


def xla_run(job, at, module="hlo_module=jit_f,program_id=7", hlo=GEMM):
    outer = job.id_of("\n/job/train.py:65:4[&lt;module&gt;]\n/job/train.py:33:15[main]\n")
    job.range(f"XlaModule:#{module}#", at, 30, {"XlaModule": {"Common source locations": outer}})
    own = job.id_of("\n- /job/model.py:13:17[mlp]\n")
    payload = {"XlaKernel": {"Source locations": own, "HLO": job.id_of(hlo)}}
    job.range("Thunk:#name=jit(f)/mlp,hlo_op=custom-call.1#", at + 1, 10, payload)
    job.kernel("gemm", at + 2, at + 10, 20)
    job.kernel("reduce", at + 5, at + 30, 5)


def test_xla_gives_instructions_with_their_text_source_and_flops(job, ask):
    for at in 0, 100, 200:
        xla_run(job, at)
    assert ask("ops", "program name category occurrences provenance source flops k") == [
        (
            "jit_f(7)",
            "custom-call.1",
            "custom-call",
            3,
            "jit(f)/mlp/dot_general:",
            "/job/model.py:13",
            3 * (2 * 3 * 8 * 2 * 4),
            4,
        )
    ]
    assert len(ask("steps", "step")) == 3
    assert [name.split()[-1] for name in ask("code", "name")][-4:-1] == ["<module>", "main", "mlp"]


def test_a_long_payload_may_come_again_and_again(job, ask):
    payload = json.dumps({"HLO": job.id_of(GEMM + " " * 100_000)})
    for n in range(1000):
        job.range("Thunk:#hlo_op=custom-call.1#", 10 * n, 5, jsonText=payload)
        job.kernel("gemm", 10 * n + 1, 10 * n + 5, 2)
    assert ask("ops", "name occurrences") == [("custom-call.1", 1000)]


def test_a_gemm_whose_operands_disagree_has_no_flops(job, ask):
    xla_run(job, 0, hlo=GEMM.replace('"8"', '"10"'))
    assert ask("ops", "flops") == [None]


def test_xla_without_payloads_still_gives_programs_and_scopes(job, ask):
    for at, number in (0, 1), (100, 2):
        job.range(f"XlaModule:#prefix=jit(f),hlo_module=jit_f,program_id={number}#", at, 30)
        job.range("Thunk:#name=vmap(a,b)/add,hlo_op=fusion.1#", at + 1, 10)
        job.kernel("fusion_1", at + 2, at + 10, 20)
    assert sorted(ask("ops", "program name provenance")) == [
        (f"jit_f({number})", "fusion.1", "jit(f)/vmap(a,b)/add:") for number in (1, 2)
    ]


def test_the_kernels_of_a_command_buffer_keep_their_names(job, ask):
    job.range("XlaModule:#hlo_module=jit_f,program_id=1#", 0, 30)
    job.range("Thunk:#hlo_op=command_buffer#", 1, 10)
    launch = job.call("cuGraphLaunch", 2)
    job.kernel("fusion_1", launch, 10, 20)
    job.kernel("fusion_2", launch, 30, 10)
    assert ask("ops", "program name") == [("jit_f(1)", "fusion_1"), ("jit_f(1)", "fusion_2")]


def test_a_whole_graph_is_work(job, ask):
    job.work("GRAPH_TRACE", job.call("cudaGraphLaunch_v10000", 0), 10, 40, graphId=3)
    assert op_times(ask) == {"CUDA graph 3": 40}
    assert "--cuda-graph-trace=node" in str(ask("diagnostics", "message"))


def test_a_graph_node_belongs_to_the_operator_that_made_it(job, ask):
    job.range("aten::mm, op_id = 1, sizes = [[8, 4], [4, 2]]", 0, 10)
    job.call("cudaLaunchKernel_v7000", 1, 5)
    job.on_thread("CUDA_GRAPH_NODE_EVENTS", 2, 0, graphNodeId=11)
    job.call("cudaGraphInstantiate_v12000", 20, 5)
    job.on_thread("CUDA_GRAPH_NODE_EVENTS", 21, 0, graphNodeId=21)
    job.on_thread("CUDA_GRAPH_NODE_EVENTS", 22, 0, graphNodeId=21, originalGraphNodeId=11)
    job.on_thread("CUDA_GRAPH_NODE_EVENTS", 23, 0, graphNodeId=22, originalGraphNodeId=22)
    for at in 100, 200:
        launch = job.call("cudaGraphLaunch_v10000", at)
        job.kernel("gemm", launch, at + 10, 20, graphNodeId=21)
        job.kernel("older", launch, at + 30, 10, graphNodeId=22)
    assert ask("ops", "name occurrences flops") == [
        ("aten::mm [8,4]x[4,2]", 2, 256),
        ("older", 2, None),
    ]
    assert ("graph-not-captured", 2) in ask("diagnostics", "code count")


def message(size, communicator=2**63 + 5):
    return {"NCCL communicator ID": communicator, "Message size [bytes]": size}


def test_nccl_gives_sizes_and_ranks(job, ask):
    job.range("ncclCommInitRank", 0, 1, {"NCCL communicator ID": 2**63 + 5, "No. of ranks": 4})
    job.range("ncclAllGather", 10, 8, message(1000))
    job.kernel("ncclDevKernel_AllGather_RING_LL", 12, 20, 30)
    job.range("nccl:all_to_all, op_id = 1", 100, 30)
    job.range("ncclGroupStart", 101, 1, {})
    for n, name in enumerate(["ncclSend", "ncclRecv"] * 2):
        job.range(name, 103 + n, 1, message(300))
    job.range("ncclGroupEnd", 110, 8, {})
    job.kernel("ncclDevKernel_SendRecv", 112, 120, 20)
    assert ask("collectives", "kind bytes group_size total_ps") == [
        ("all-gather", 4000, 4, 30 * US),
        ("all-to-all", 600, 4, 20 * US),
    ]


def test_a_group_of_unlike_calls_has_no_size(job, ask):
    job.range("ncclGroupStart", 1, 1, {})
    job.range("ncclAllReduce", 3, 1, message(300))
    job.range("ncclAllReduce", 5, 1, message(300, communicator=9))
    job.range("ncclGroupEnd", 10, 8, {})
    job.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 12, 20, 20)
    assert ask("collectives", "kind bytes") == [("all-reduce", None)]


def meet_late(job, kernel, call=None):
    """Process 60 comes to the collective 400 us after process 50, in each of six steps."""
    for job.pid, late in (50, 0), (60, 400):
        for n in range(6):
            at = 1000 * n
            job.range(f"step {n}", at, 1000)
            job.kernel("k", at + 1, at + 10, 200 + late)
            if call:
                job.range(call, at + 4, 5)
            job.kernel(kernel, at + 5, at + 210 + late, 500 - late)


def test_a_late_process_is_the_straggler(job, ask):
    meet_late(job, "ncclDevKernel_AllReduce_Sum_f32_RING_LL")
    assert ask("stragglers", "host")[0] == "job process 60"


def test_processes_share_a_clock_so_an_all_to_all_tells_the_straggler(job, ask):
    meet_late(job, "ncclDevKernel_SendRecv", "nccl:all_to_all, op_id = 1")
    assert ask("stragglers", "host late_ps")[0] == ("job process 60", 400 * US)


def test_the_critical_path_follows_the_recorded_waits(job, ask):
    job.range("step 0", 0, 1010)
    for job.stream, name, length in (8, "decoy", 499), (7, "first", 490):
        job.kernel(name, job.stream * 3 - 20, 10, length)
    for job.stream, at in (8, 10), (7, 13):
        job.add(CUPTI + "CUDA_EVENT", eventId=5, **job.call("cudaEventRecord_v3020", at))
    job.stream = 9
    job.add(CUPTI + "SYNCHRONIZATION", eventId=5, **job.call("cudaStreamWaitEvent_v3020", 16))
    job.kernel("second", 20, 510, 490)
    wait = job.call("cudaStreamSynchronize_v3020", 30, 975)
    job.add(CUPTI + "SYNCHRONIZATION", eventId=NO_ID, **wait)
    path = ask("critical-path", "name kind")
    assert [name for name, kind in path if kind == "compute"] == ["first", "second"]


def test_a_range_named_as_a_wait_for_the_gpu_is_one(job, ask):
    for n in range(4):
        job.range(f"step {n}", 2000 * n, 2000)
        job.kernel("k", 2000 * n, 2000 * n + 10, 1500)
        job.range("WaitForGPU", 2000 * n + 5, 1990)
    assert ask("critical-path", "kind").count("compute") == 4


def test_only_a_loss_of_cuda_events_is_a_warning(job, ask):
    job.kernel("k", 1, 10, 5)
    for pid, severity, text in (
        (job.global_pid, 2, "Not all CUDA events might have been collected."),
        (job.global_pid, 2, "Scheduling information is absent."),
        (job.global_pid, 2, "No OpenGL events collected."),
        (job.global_pid, 1, "Profiling has started."),
        (job.global_pid + (1 << 24), 2, "No CUDA events collected."),
    ):
        job.add("DIAGNOSTIC_EVENT", globalPid=pid, severity=severity, text=text)
    rows = ask("diagnostics", "code severity message")
    assert [row[1:] for row in rows if row[0] == "profiler"] == [
        ("warning", "Nsight Systems: Not all CUDA events might have been collected."),
        ("note", "Nsight Systems: Scheduling information is absent."),
    ]


def test_arguments_are_the_rest_of_the_row(xpview, job, ask):
    job.kernel("k", 1, 10, 5, localMemoryTotal=4096)
    job.kernel("other", 4, 20, 5)
    assert ask("kernels", "name", "--filter", "arg:localMemoryTotal=4096") == ["k"]
    xpview.run("export", "chrome", "-o", "out.json", "job.sqlite")
    written = (xpview.directory / "out.json").read_text()
    kernel = next(it for it in json.loads(written)["traceEvents"] if it["name"] == "k")
    assert str(kernel["args"]["localMemoryTotal"]) == "4096"
    assert "no event uses" not in written


@pytest.mark.parametrize("kind", ["xplane", "summary"])
def test_an_export_has_the_same_ops(xpview, job, ask, kind):
    for at in 0, 100, 200:
        xla_run(job, at)
    keys = "program name occurrences self_ps source flops"
    ops = ask("ops", keys)
    xpview.run("export", kind, "-o", f"out.{kind}.pb", "job.sqlite")
    assert xpview.columns("ops", f"out.{kind}.pb", keys) == ops


def test_the_viewer_shows_a_row(xpview, terminal, job):
    job.kernel("only_kernel", 1, 10, 5, localMemoryTotal=4096)
    path = xpview.write(job.encode(), "job.sqlite")
    terminal.open(path, "--select", "only_kernel", size="160x50")
    terminal.expect("localMemoryTotal", "4096")


def test_it_opens_compressed_piped_and_in_wal_mode_and_nothing_is_written(xpview):
    data = one_kernel().encode()
    xpview.write(data[:18] + b"\2\2" + data[20:], "wal/job.sqlite")
    xpview.write(gzip.compress(data), "packed/job.sqlite.gz")
    for path in "wal", "packed":
        assert xpview.columns("kernels", path, "name") == [("k",)]
        assert len(list((xpview.directory / path).iterdir())) == 1
    assert xpview.report("kernels", "-", input=data)[0]["name"] == "k"


def test_sessions_that_overlap_are_hosts_and_later_ones_are_runs(xpview):
    for name, seconds in ("old", 0), ("node1", 30), ("node0", 32):
        xpview.write(one_kernel(name, seconds).encode(), f"logs/{name}.sqlite")
    assert sorted(xpview.columns("kernels", "logs", "name")) == [("node0",), ("node1",)]
    assert xpview.columns("kernels", "logs#1", "name") == [("old",)]
    starts = dict(xpview.columns("events", "logs", "name start_ps"))
    assert starts["node0"] - starts["node1"] == 2 * 10**12


def test_a_report_gets_the_command_that_exports_it(xpview):
    assert (
        "nsys export --type sqlite --include-json true -o 'my run.sqlite' 'my run.nsys-rep' && "
        "xpview 'my run.sqlite'"
    ) in refusal(xpview, REPORT, "my run.nsys-rep")
    assert "-o ./-a.sqlite ./-a.qdrep" in refusal(xpview, REPORT, "-a.qdrep")
    xpview.write(one_kernel().encode(), "done.sqlite")
    assert "open its export: xpview done.sqlite" in refusal(xpview, REPORT, "done.nsys-rep")


def test_a_report_with_no_export_or_an_old_one_is_named(xpview):
    xpview.write(one_kernel().encode(), "logs/a.sqlite")
    xpview.write(REPORT, "logs/a.nsys-rep")
    assert "nsys-rep" not in str(xpview.report("diagnostics", "logs"))
    xpview.write(REPORT, "logs/b.nsys-rep")
    os.utime(xpview.directory / "logs/a.sqlite", (1000, 1000))
    said = str(xpview.report("diagnostics", "logs"))
    assert "b.nsys-rep: left out, since it has no export" in said
    assert "a.sqlite is older than a.nsys-rep" in said


def test_an_empty_export_says_how_to_capture(xpview, job):
    assert "--trace=cuda,nvtx" in refusal(xpview, job.encode())


def test_a_cut_or_damaged_export_is_refused(xpview, job):
    for n in range(200):
        job.kernel("k", 10 * n, 10 * n + 5, 1)
    data = job.encode()
    assert "cut off at" in refusal(xpview, data[:-700])
    assert "damaged" in refusal(xpview, data[:-512] + b"\xff" * 512)


def test_values_of_the_wrong_type_or_size_are_unknown(job, ask):
    job.kernel("sound", 1, 10, 5)
    for start, end in ("soon", 5), (2**63 - 1, -(2**63)), (-(2**63) + 1, 2**63 - 1), (20_000, 1.5):
        job.add(CUPTI + "KERNEL", start=start, end=end, globalPid=job.global_pid, gridX=b"x")
    assert ask("kernels", "name total_ps") == [("sound", 5 * US)]
    assert {("untimed", 3), ("open-ended", 1)} <= set(ask("diagnostics", "code count"))


@pytest.mark.parametrize(
    "declaration",
    [
        "VIEW OSRT_API AS WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT start FROM n) "
        "SELECT * FROM n",
        "TABLE OSRT_API (start, end AS (length(zeroblob(start))))",
        "TABLE OSRT_API (start, _ROWID_)",
        "TABLE OSRT_API (start PRIMARY KEY) WITHOUT ROWID",
        "VIRTUAL TABLE OSRT_API USING rtree (id, start, end)",
    ],
    ids=["view", "computed", "row-id", "no-row-id", "virtual"],
)
def test_only_plain_tables_are_read(xpview, declaration):
    assert "damaged SQLite database" in refusal(
        xpview, one_kernel().encode(f"CREATE {declaration}")
    )


def test_pages_that_lead_to_the_same_rows_again_and_again_are_refused(xpview):
    rows = ", ".join(["(NULL)"] * 50)
    data = bytearray(
        one_kernel().encode(f"CREATE TABLE OSRT_API (start); INSERT INTO OSRT_API VALUES {rows}")
    )
    root, leaf = len(data) // 512, data[-512:]
    del data[-512:]
    for child in range(root + 1, root + 9):
        head = struct.pack(">BHHHBI", 5, 0, 40, 500, 0, child) + struct.pack(">H", 500) * 40
        data += head.ljust(500, b"\0") + struct.pack(">IB7x", child, 1)
    data += leaf
    data[28:32] = struct.pack(">I", len(data) // 512)
    assert "more rows than it can hold" in refusal(xpview, bytes(data))


def test_a_default_that_every_row_repeats_is_refused(xpview):
    job = Export()
    for n in range(2000):
        job.range("r", n, 1)
    data = job.encode(f"ALTER TABLE NVTX_EVENTS ADD jsonText DEFAULT '{'x' * 50_000}'")
    assert "far more text than it holds" in refusal(xpview, data)


def test_too_many_streams_or_processes_are_refused(xpview, job):
    for job.stream in range(20):
        job.kernel("k", 1, 10, 5)
    assert "--allow tracks=" in refusal(xpview, job.encode(), "job.sqlite", "--allow", "tracks=10")
    for job.pid in range(1030):
        job.kernel("k", 1, 10, 5)
    assert "over 1024 processes" in refusal(xpview, job.encode())


def test_nvprof_is_named(xpview):
    data = Export().encode(
        "PRAGMA secure_delete = ON; DROP TABLE StringIds; CREATE TABLE StringTable (value);"
        f"CREATE TABLE {CUPTI}DRIVER (start)"
    )
    assert "nvprof" in refusal(xpview, data)


@pytest.mark.parametrize(("age", "code"), [(0, "unreadable"), (3600, "passed-over")])
def test_a_report_of_the_same_job_with_no_export_makes_the_run_incomplete(xpview, job, age, code):
    job.kernel("k", 1, 10, 200)
    xpview.write(job.encode(), "run/node1.sqlite")
    for name, seconds in ("node1", 0), ("node2", age):
        xpview.write(b"NVIDIA Tegra Profiler Report 2025", f"run/{name}.nsys-rep")
        os.utime(xpview.directory / f"run/{name}.nsys-rep", (10**9 - seconds,) * 2)
    assert "node2.nsys-rep" in dict(xpview.columns("diagnostics", "run", "code message"))[code]
