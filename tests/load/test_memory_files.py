"""Reading snapshots, logs and device memory profiles."""

import gzip
import json
import os
import pickle
import textwrap

import pytest
from memory_files import (
    ADAM,
    BACKWARD,
    FORWARD,
    GIB,
    GPU_LISTING,
    MIB,
    TPU_LISTING,
    WEIGHTS,
    Allocator,
    device_memory,
    dumped,
    failing_trace,
    memory_event,
    snapshot_of,
    stack,
    torch_message,
    training,
)
from traces import gpu_trace, span, trace

PEAKS = "allocator peak_bytes reserved_peak_bytes"
FIGURES = "requested_bytes allocated_bytes reserved_bytes free_bytes"


def log(xpview, text, name="job.log"):
    return xpview.write(text.encode(), name)


def refusal(xpview, data):
    xpview.run("report", "oom", xpview.write(data, "file"), status=1)
    return xpview.errors


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_snapshot_has_the_peaks_of_its_replay(xpview, protocol):
    data = dumped(training(), protocol=protocol)
    # Weights, optimizer, activations, and the last layer's scratch and gradient.
    assert xpview.columns("allocators", data, PEAKS) == [("GPU 0", 28.5 * GIB, 33 * GIB)]
    assert sum(row["bytes"] for row in xpview.report("allocations", data)) == 28.5 * GIB


def test_a_long_snapshot_crosses_batches_and_windows(xpview):
    gpu = Allocator()
    area = gpu.reserve(GIB)
    for size in range(1, 6001):
        gpu.free(gpu.allocate(size, FORWARD, area))
    assert xpview.columns("allocators", dumped(gpu), "peak_bytes snapshots") == [(6000, 12002)]


def test_a_history_that_wrapped_starts_from_what_was_live(xpview):
    gpu = Allocator()
    gpu.allocate(10 * GIB, WEIGHTS)
    older = gpu.allocate(4 * GIB, FORWARD)
    gpu.free(gpu.allocate(2 * GIB, FORWARD))
    gpu.free(older, ADAM)
    assert xpview.columns("allocations", dumped(gpu, last=5), "name bytes role") == [
        ("train.py:20 build", 10 * GIB, "parameter"),
        ("(from before the capture)", 4 * GIB, "unknown"),
        ("model.py:41 forward", 2 * GIB, "activation"),
    ]


def test_a_stack_keeps_only_python_or_else_the_autograd_node(xpview):
    gpu = Allocator()
    gpu.allocate(2 * GIB, FORWARD)
    gpu.allocate(GIB, BACKWARD)
    assert xpview.columns("allocations", dumped(gpu), "source stack") == [
        (
            "/job/model.py:41",
            "/job/model.py:41 forward\n/job/train.py:61 run\n/job/train.py:90 <module>",
        ),
        (None, "MmBackward0\n(backward pass)"),
    ]


def test_the_oldest_snapshots_are_segments_with_a_history(xpview):
    frames = stack("/job/old.py:3:load")
    block = {"size": GIB, "state": "active_allocated", "history": [{"frames": frames}]}
    segment = {"address": 4096, "total_size": 2 * GIB, "segment_type": "large", "blocks": [block]}
    rows = xpview.columns("allocations", pickle.dumps([segment]), "name bytes")
    assert rows == [("old.py:3 load", GIB)]


def test_a_history_with_no_times_keeps_its_order(xpview):
    whole = snapshot_of(training())
    for entry in whole["device_traces"][0]:
        del entry["time_us"]
    assert xpview.columns("allocators", pickle.dumps(whole), "peak_bytes") == [(28.5 * GIB,)]
    assert "no times" in xpview.run("report", "diagnostics", "host.xplane.pb")


def test_devices_are_allocators_and_files_are_hosts(xpview):
    for rank in range(2):
        first, second = Allocator(1), Allocator(3)
        first.allocate(GIB + rank, WEIGHTS)
        second.allocate(2 * GIB, WEIGHTS)
        xpview.write(dumped(first, second), f"run/rank{rank}.pickle")
    xpview.write(pickle.dumps({"segments": ["of speech"]}), "run/other.pickle")
    assert xpview.columns("allocators", "run", "host allocator peak_bytes") == [
        ("rank0", "GPU 1", GIB),
        ("rank0", "GPU 3", 2 * GIB),
        ("rank1", "GPU 1", GIB + 1),
        ("rank1", "GPU 3", 2 * GIB),
    ]
    assert not xpview.errors


def test_a_trace_stands_beside_a_snapshot_and_a_log(xpview):
    xpview.write(gpu_trace(), "run/a.pt.trace.json")
    xpview.write(dumped(training()), "run/b.pickle")
    log(xpview, torch_message(), "run/job.log")
    assert xpview.report("kernels", "run")
    assert "b.pickle: left out" in xpview.errors
    assert len(xpview.report("stats", trace(span(torch_message(), 0, 5)))) == 1


@pytest.mark.parametrize("protocol", [2, 4])
def test_nothing_in_a_pickle_is_run(xpview, tmp_path, protocol):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    data = pickle.dumps({"device_traces": [[]], "segments": [Call()]}, protocol)
    assert "would import or call" in refusal(xpview, data)
    assert not (tmp_path / "ran").exists()


def test_bad_snapshots_name_their_cause(xpview):
    data = dumped(training())
    for size in len(data) // 2, len(data) - 1:
        assert "cut off" in refusal(xpview, data[:size])
    assert "damaged" in refusal(xpview, data[:-1] + b"\xff.")
    assert "_record_memory_history" in refusal(xpview, dumped(Allocator()))
    assert "not a profile" in refusal(xpview, pickle.dumps({"epoch": 3}))
    assert "nesting" in refusal(xpview, data[:-1] + b"(" * 200)


def test_a_snapshot_that_repeats_itself_meets_the_limit(xpview):
    segment = {"total_size": 1, "segment_type": "large", "blocks": [{"state": "inactive"}] * 2000}
    assert "expansion" in refusal(xpview, pickle.dumps([segment] * 2000))


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        (torch_message(), (2 * GIB, 77.75 * GIB, 78 * GIB, 512 * MIB)),
        (torch_message().replace("CUDA", "HIP"), (2 * GIB, 77.75 * GIB, 78 * GIB, 512 * MIB)),
        (
            "CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 16.00 GiB total capacity; "
            "9.50 GiB already allocated; 0 bytes free; 15.00 GiB reserved in total by PyTorch)",
            (20 * MIB, 9.5 * GIB, 15 * GIB, 0),
        ),
        ("DefaultCPUAllocator: can't allocate memory: you tried to allocate 99 bytes.", (99,)),
        ("Out of memory while trying to allocate 18.50GiB.", (18.5 * GIB,)),
        ("Out of memory allocating 4096 bytes.", (4096,)),
        (
            "Attempting to reserve 2.00G at the bottom of memory. That was not possible. "
            "There are 96.50M free, 0B reserved",
            (2 * GIB, None, None, 96.5 * MIB),
        ),
        (
            "Allocator (GPU_0_bfc) ran out of memory trying to allocate 1.00GiB (rounded to 1)\n"
            "OOM when allocating tensor with shape[16384,16384] and type float",
            (GIB,),
        ),
    ],
)
def test_a_message_gives_what_it_states_and_no_more(xpview, text, figures):
    rows = xpview.columns("oom", log(xpview, f"step 1\n{text}"), FIGURES)
    assert rows == [(*figures, None, None, None)[:4]]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: ("\r\x1b[32m1/9\x1b[0m" * 9000 + text).encode(),
        lambda text: ("\x08" * 40850 + text).encode(),
        lambda text: text.replace("2.00 GiB", "\x1b[1;35m2.00 GiB\x1b[0m").encode(),
        lambda text: f"[12:00] start\n{text}".replace("\n", "\r\n").encode("utf-16"),
        lambda text: f'{{"step": 1}}\n{json.dumps({"error": text})}\n'.encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: f"step\0 1\n{text}".encode(),
    ],
    ids=["bars", "one-long-line", "colours", "powershell", "json-lines", "gzip", "pasted", "zeros"],
)
def test_a_message_is_found_however_the_log_was_saved(xpview, saved):
    path = xpview.write(saved(torch_message()), "job.log")
    assert xpview.columns("oom", path, FIGURES) == [(2 * GIB, 77.75 * GIB, 78 * GIB, 512 * MIB)]


@pytest.mark.parametrize("prefix", ["[rank{}]: ", " {}: ", "[default{}]:", "[1,{}]<stderr>:"])
def test_each_rank_fails_once_however_often_it_says_so(xpview, prefix):
    path = log(xpview, "".join(prefix.format(rank) + torch_message() for rank in (5, 7, 5)))
    assert xpview.columns("oom", path, "host times") == [("rank 5", 2), ("rank 7", 1)]
    assert xpview.columns("oom", path, "host", "--host", "rank 7") == [("rank 7",)]


def test_listings_are_read_though_ranks_mix_and_repeat_them(xpview):
    lines = zip((2 * GPU_LISTING).splitlines(), (2 * TPU_LISTING).splitlines(), strict=False)
    path = log(xpview, "".join(f"0: {first}\n1: {second}\n" for first, second in lines))
    assert xpview.columns("buffers", path, "name shape bytes padding_bytes role source") == [
        ("fusion", "f32[512,4096,4096]", 32 * GIB, None, "activation", "/job/model.py:12"),
        ("parameter", "f32[65536,4096]", GIB, None, "unknown", None),
        (
            "fusion.12",
            "f32[33554432,8]{1,0:T(8,128)}",
            16 * GIB,
            15 * GIB,
            "temporary",
            "/job/moe.py:31",
        ),
    ]
    assert xpview.columns("memory", path, "peak_bytes arguments_bytes") == [
        (44 * GIB, 4 * GIB),
        (18.25 * GIB, GIB),
    ]


def test_a_log_with_no_failure_says_so(xpview):
    assert "not a profile" in refusal(xpview, b"RESOURCE_EXHAUSTED: Quota exceeded\n")
    assert "no words that give a size" in refusal(xpview, b"CUDA error: out of memory\n")
    warning = b"Allocator (GPU_0_bfc) ran out of memory trying to allocate 1.00GiB\n"
    assert "no allocation fails" in refusal(xpview, warning)


def test_a_device_memory_profile_has_an_allocator_for_each_device(xpview):
    data = device_memory(
        ("cuda:0", 3, 3 * MIB, ["init", "main"]),
        ("cuda:1", 1, 5 * MIB, ["cache", "main"]),
        ("cuda:0", 1, 2 * MIB, ["batch", "main"]),
        (None, 1, -1, ["compile", "main"]),
    )
    assert xpview.columns("allocations", data, "allocator name count bytes") == [
        ("cuda:0", "train.py:10 init", 3, 3 * MIB),
        ("cuda:0", "train.py:40 batch", 1, 2 * MIB),
        ("cuda:1", "train.py:30 cache", 1, 5 * MIB),
    ]
    assert "cut off" in refusal(xpview, gzip.decompress(data)[:-3])


def test_other_pprof_profiles_are_named(xpview):
    assert "not of JAX's" in refusal(xpview, device_memory(types=("samples", "cpu")))
    assert "no array" in refusal(xpview, device_memory())


def test_a_trace_has_reserved_memory_and_failures(xpview):
    data = failing_trace()
    assert xpview.columns("allocators", data, PEAKS) == [("GPU 0", 50 * GIB, 78 * GIB)]
    assert xpview.columns("oom", data, f"{FIGURES} cause owner") == [
        (3 * GIB, 49 * GIB, 78 * GIB, None, "fragmentation", "aten::mm")
    ]
    assert ("[OutOfMemory]",) in xpview.columns("events", data, "name")


def test_a_traces_blocks_take_their_roles_from_the_events_around_them(xpview):
    release = memory_event("[memory]", 140, -2, 12, 0)
    release["args"]["Addr"] = 120
    data = trace(
        span("nn.Module: Linear_0", 0, 90, cat="python_function"),
        span("autograd::engine::evaluate_function: MmBackward0", 100, 90, cat="cpu_op"),
        span("Optimizer.step#AdamW.step", 200, 90, cat="user_annotation"),
        memory_event("[memory]", 10, 8, 8, 0),
        memory_event("[memory]", 110, 4, 12, 0),
        memory_event("[memory]", 120, 2, 14, 0),
        release,
        memory_event("[memory]", 210, 1, 13, 0),
    )
    kept = [("activation", 8), ("gradient", 4)]
    assert xpview.columns("allocations", data, "role bytes") == [*kept, ("temporary", 2)]
    assert xpview.columns("allocations", data, "role bytes", "--at", "4") == [
        *kept,
        ("optimizer", 1),
    ]


FRAGMENTED = torch_message(asked="4.00 GiB", free="1.00 GiB", used="57.50 GiB", idle="20.00 GiB")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_wrapped_message_is_read_whole(xpview, line_end):
    for width in range(50, 220, 3):
        by_columns = [FRAGMENTED[at : at + width] for at in range(0, len(FRAGMENTED), width)]
        for lines in (by_columns, textwrap.wrap(FRAGMENTED, width)):
            path = log(xpview, line_end.join(lines))
            assert xpview.columns("oom", path, "cause allocated_bytes capacity_bytes times") == [
                ("fragmentation", 57.5 * GIB, 80 * GIB, 1)
            ], lines


def test_a_listing_goes_with_a_message_whose_first_line_alone_has_a_prefix(xpview):
    path = log(xpview, f"ERROR [pid=4242, main] {TPU_LISTING}")
    assert xpview.columns("buffers", path, "bytes") == [(16 * GIB,)]


def test_a_message_that_is_cut_short_has_no_cause(xpview):
    path = log(xpview, FRAGMENTED.partition("Of the")[0] + "\nstep 5\n")
    assert xpview.columns("oom", path, "cause free_bytes") == [(None, GIB)]


@pytest.mark.parametrize(
    ("prefix", "host"),
    [
        ("(VllmWorker rank={} pid=91) ERROR ", "rank"),
        ("(Worker_TP{} pid=91) ", "rank"),
        ("[2026-03-01 10:00:00 TP{}] ", "rank"),
        ("[2026-03-01 10:00:00 TP{} EP0] ", "rank"),
        ("{}: [local rank=0 ] ", "rank"),
        ("worker-{}: ", "worker"),
        ("(RayTrainWorker pid={}, ip=10.0.0.2) ", "process"),
        ("(train pid={}) ", "process"),
    ],
)
def test_the_mixed_lines_of_workers_are_told_apart(xpview, prefix, host):
    lines = [prefix.format(n) + line for line in TPU_LISTING.splitlines(True) for n in (1, 2)]
    assert xpview.columns("oom", log(xpview, "".join(lines)), "host times") == [
        (f"{host} {n}", 1) for n in (1, 2)
    ]


def test_lines_that_two_workers_print_in_step_list_each_buffer_once(xpview):
    path = log(xpview, "".join(line * 2 for line in TPU_LISTING.splitlines(True)))
    assert xpview.columns("buffers", path, "bytes") == [(16 * GIB,)]


def test_a_log_may_start_with_the_zeros_that_its_rotation_left(xpview):
    path = log(xpview, "\0" * 9000 + "\n" + FRAGMENTED)
    assert xpview.columns("oom", path, "cause") == [("fragmentation",)]


def test_a_second_snapshot_in_one_file_is_named(xpview):
    first = dumped(training())
    xpview.report("allocators", xpview.write(first + first, "twice.pickle"))
    assert f"tail -c +{len(first) + 1} gives it" in xpview.errors


def test_a_ranks_snapshot_under_another_ending_is_read_or_named(xpview):
    for rank, name in enumerate(["a.pkl", "b.pt", "c.pickle.2"]):
        xpview.write(dumped(training(steps=rank + 1)), f"run/{name}")
    xpview.write(b"PK\x03\x04 weights", "run/model.pt")
    assert xpview.columns("allocators", "run", "host") == [("a",), ("b",)]
    assert "c.pickle.2: left out" in xpview.errors
