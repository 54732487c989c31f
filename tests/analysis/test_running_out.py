"""What filled the memory, why a request failed, and what would help."""

import pytest
from memory_files import (
    FORWARD,
    GIB,
    GPU_LISTING,
    LOSS,
    MIB,
    TPU_LISTING,
    WEIGHTS,
    Allocator,
    device_memory,
    dumped,
    torch_message,
    training,
)
from profiles import Module

FAILURE = "requested_bytes allocated_bytes reserved_bytes free_bytes largest_free_bytes cause"


def tree(xpview, data, grouping, *more, depth=0):
    rows = xpview.report("memory-tree", data, "--group-by", grouping, *more)
    return {row["name"]: row["bytes"] / GIB for row in rows if row["depth"] == depth}


def cures(xpview, data):
    rows = xpview.report("overview", data)
    return [(row["amount"], row["value"]) for row in rows if row["key"] == "cure_bytes"]


def fragmented(expandable=False):
    """Segments that touch, each with a hole of 1 GiB at both ends."""
    gpu = Allocator(expandable=expandable)
    for _ in range(4):
        gpu.allocate(4 * GIB, FORWARD, gpu.reserve(6 * GIB) + GIB)
    gpu.fail(3 * GIB, 500 * MIB)
    return gpu


def test_roles_come_from_stacks_and_a_gradient_outlives_its_pass(xpview):
    assert tree(xpview, dumped(training()), "role") == {
        "optimizer": 12,
        "activation": 8,
        "parameter": 6,
        "gradient": 1.5,
        "temporary": 1,
    }


def test_a_tree_by_stack_starts_at_the_outermost_frame(xpview):
    data = dumped(training())
    assert tree(xpview, data, "stack") == {"train.py:90 <module>": 26, "(backward pass)": 2.5}
    assert tree(xpview, data, "stack", depth=1) == {
        "train.py:64 update": 12,
        "train.py:61 run": 8,
        "train.py:20 build": 6,
        "MmBackward0": 2.5,
    }
    assert tree(xpview, data, "role", "--at", "2") == {"parameter": 6}


def test_a_tree_counts_what_a_log_does_not_list(xpview):
    assert tree(xpview, GPU_LISTING.encode(), "shape") == {
        "f32[512,4096,4096]": 32,
        "(no shape)": 11,
        "f32[65536,4096]": 1,
    }


def test_a_failure_has_the_figures_of_its_moment(xpview):
    gpu = Allocator()
    gpu.allocate(30 * GIB, WEIGHTS)
    last = gpu.allocate(48 * GIB, FORWARD)
    gpu.fail(2 * GIB, 600 * MIB)
    gpu.free(last)
    gpu.release(last)
    assert xpview.columns("oom", dumped(gpu), f"{FAILURE} owner") == [
        (2 * GIB, 78 * GIB, 78 * GIB, 600 * MIB, 0, "capacity", "model.py:41 forward")
    ]
    (size, text), *_ = cures(xpview, dumped(gpu))
    assert size == 48 * GIB
    assert "torch.utils.checkpoint" in text


@pytest.mark.parametrize(("expandable", "hole", "count"), [(False, GIB, 4), (True, 2 * GIB, 1)])
def test_holes_join_only_in_expandable_segments(xpview, expandable, hole, count):
    data = dumped(fragmented(expandable))
    assert xpview.columns("oom", data, FAILURE) == [
        (3 * GIB, 16 * GIB, 24 * GIB, 500 * MIB, hole, "fragmentation")
    ]
    segments = xpview.columns("segments", data, "bytes free_bytes blocks")
    assert segments == count * [(24 * GIB // count, 8 * GIB // count, 4 // count)]
    size, text = cures(xpview, data)[0]
    assert size == 8 * GIB
    assert ("expandable_segments:True" in text) != expandable


def test_segments_are_those_of_the_position(xpview):
    rows = xpview.columns("segments", dumped(fragmented()), "map", "--at", "3")
    assert rows == [(24 * "·",), (4 * "·" + 16 * "█" + 4 * "·",)]


def test_failing_far_below_an_earlier_peak_is_another_process(xpview):
    gpu = Allocator()
    gpu.allocate(10 * GIB, WEIGHTS)
    first = gpu.allocate(60 * GIB, FORWARD)
    gpu.free(first)
    gpu.release(first)
    gpu.fail(4 * GIB, GIB)
    assert xpview.columns("oom", dumped(gpu), "cause") == [("other-process",)]
    assert cures(xpview, dumped(gpu))[0][0] == 59 * GIB


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (torch_message(), "capacity"),
        (torch_message(used="58.00 GiB", idle="20.00 GiB"), "fragmentation"),
        (torch_message("20.00 MiB", "4.00 MiB", "78.00 GiB", "60.00 MiB"), "capacity"),
        (torch_message(used="18.00 GiB"), "other-process"),
        (torch_message("512.00 GiB", used="18.00 GiB"), "capacity"),
        (
            torch_message("9.00 GiB", "40.00 GiB", "35.00 GiB", "4.00 GiB", "40.00 GiB allowed; "),
            "capacity",
        ),
        (TPU_LISTING, "capacity"),
        (
            "Attempting to allocate 1.00G. That was not possible. There are 2.00G free.",
            "fragmentation",
        ),
        (GPU_LISTING, None),
    ],
    ids=["full", "holes", "scraps", "neighbour", "huge", "fraction", "compiler", "tpu", "untold"],
)
def test_a_message_gives_the_cause(xpview, text, cause):
    assert xpview.columns("oom", text.encode(), "cause") == [(cause,)]


def test_padding_is_the_first_cure_of_a_padded_program(xpview):
    size, text = cures(xpview, TPU_LISTING.encode())[0]
    assert size == 15 * GIB
    assert "f32[33554432,8]" in text


def test_memory_that_grows_is_named_with_its_owner(xpview):
    size, text = cures(xpview, dumped(training(steps=6, kept=GIB)))[0]
    assert size == 4 * GIB
    assert "1.00 GiB in each of 4 steps, most from model.py:77 loss" in text
    assert not any("grows" in text for _, text in cures(xpview, dumped(training(steps=6))))


def test_large_logits_are_a_cure(xpview):
    gpu = Allocator()
    gpu.allocate(10 * GIB, FORWARD)
    gpu.allocate(4 * GIB, LOSS)
    assert [size for size, text in cures(xpview, dumped(gpu)) if "logits" in text] == [4 * GIB]


def step_module(donated):
    """Four arrays of state that come back as results, a batch, and three temporaries."""
    module, state = Module("jit_step"), "f32[512,512]"
    paths = ["params['a']", "params['b']", "opt_state.mu['params']", "opt_state.nu['params']"]
    for i, path in enumerate(paths):
        module.add(f"state.{i}", "parameter", state, scope=path, f9=i)
        module.add(f"new.{i}", "negate", state, f"state.{i}")
        before, after = module.buffer(f"state.{i}", MIB), module.buffer(f"new.{i}", MIB)
        if donated:
            module.allocate(MIB, [before, after], f5=1, f7=1)
        else:
            module.allocate(MIB, [before], f5=1)
            module.allocate(MIB, [after], f7=1)
    module.add("batch", "parameter", "s32[256]", scope="tokens", f9=4)
    module.allocate(1024, [module.buffer("batch", 1024)], f5=1)
    temporaries = [
        ("hidden", "f32[1024,512]", "jit(step)/jvp(mlp)/dot_general", 2 * MIB),
        ("grad", state, "jit(step)/transpose(jvp(mlp))/dot_general", MIB),
        ("scratch", "f32[256,512]", "jit(step)/transpose(jvp(mlp))/mul", MIB // 2),
    ]
    buffers = [
        module.buffer(module.add(name, "negate", shape, "batch", scope=scope), size)
        for name, shape, scope, size in temporaries
    ]
    module.allocate(4 * MIB, buffers)
    module.trace(*(("alloc", b) for b in buffers), *(("free", b) for b in buffers))
    module.add("results", "tuple", 4 * [state], *(f"new.{i}" for i in range(4)))
    return module.encode()


def test_a_plans_roles_come_from_its_names(xpview):
    path = xpview.write(step_module(donated=True), "step.hlo.pb")
    assert {name: size * 1024 for name, size in tree(xpview, path, "role").items()} == {
        "parameter": 2,
        "optimizer": 2,
        "activation": 2,
        "gradient": 1,
        "temporary": 0.5,
        "input": 1 / 1024,
    }
    assert xpview.report("findings", path) == []


def test_state_that_is_not_donated_is_a_finding_and_the_first_cure(xpview):
    path = xpview.write(step_module(donated=False), "step.hlo.pb")
    (finding,) = xpview.report("findings", path)
    assert (finding["kind"], finding["recoverable_ps"]) == ("donation", None)
    assert "4.00 MiB twice" in finding["message"]
    size, text = cures(xpview, path)[0]
    assert size == 4 * MIB
    assert "donate_argnums" in text


def test_a_diff_says_which_run_lacks_donation(xpview):
    paths = [xpview.write(step_module(donated), f"{donated}.hlo.pb") for donated in (False, True)]
    cured = xpview.run("diff", *paths)
    assert "By inferred role: output -4.00 MiB" in cured
    assert "Only the earlier run holds 4.00 MiB of arguments twice" in cured
    assert "Only the later run" in xpview.run("diff", *reversed(paths))
    assert "twice" not in xpview.run("diff", paths[0], paths[0])


def test_a_leak_is_the_diff_of_two_snapshots(xpview):
    before = xpview.write(dumped(training(2, kept=GIB)), "before.pickle")
    after = xpview.write(dumped(training(5, kept=GIB)), "after.pickle")
    lines = xpview.run("diff", before, after, "--format", "csv").splitlines()
    assert "model.py:77 loss" in lines[2]
    assert f"{2 * GIB},{5 * GIB},{3 * GIB}" in lines[2]
    passed = xpview.run("diff", before, after, "--fail-memory-over", "10")
    assert "By inferred role: activation +3.00 GiB." in passed
    xpview.run("diff", before, after, "--fail-memory-over", "9", status=3)


def test_the_gate_takes_unlike_files_and_fails_a_run_that_failed(xpview):
    snapshot = xpview.write(dumped(training()), "a.pickle")
    arrays = xpview.write(device_memory(("cuda:0", 1, 57 * GIB, ["main"])), "b.prof")
    xpview.run("diff", snapshot, arrays, "--fail-memory-over", "99", status=3)
    assert "100.00%" in xpview.errors
    log = xpview.write(torch_message(used="1.00 GiB").encode(), "job.log")
    xpview.run("diff", snapshot, log, "--fail-memory-over", "99", status=3)
    assert "ran out of memory" in xpview.errors
