"""Trees for flame graph tools: folded stacks, and pprof."""

import gzip
from collections import Counter

import pytest
from memory_files import GIB, dumped, training
from profiles import tpu_run
from stand_ins import fields_in
from traces import MODEL, Launcher


def kernels(*lengths, gap=10):
    """Three steps of (name, microseconds), one after another."""
    job, step = Launcher(), sum(length for _, length in lengths) + gap
    for number in range(3):
        at = number * step
        job.mark(f"ProfilerStep#{number}", at, step)
        for name, length in lengths:
            job.run(number * step + 1, at + 5, length, name)
            at += length
    return job.trace()


def folded(xpview, *arguments, numbers=1):
    """The figures of each stack, without its root."""
    stacks = {}
    for line in xpview.run("export", "folded", "-o", "-", *arguments).splitlines():
        stack, *figures = line.rsplit(" ", numbers)
        stacks[tuple(stack.split(";")[1:])] = tuple(map(int, figures))
    return stacks


def varints(data):
    ends = [i + 1 for i, byte in enumerate(data) if byte < 128]
    parts = (data[start:end] for start, end in zip([0, *ends], ends, strict=False))
    numbers = (sum((byte & 127) << 7 * i for i, byte in enumerate(part)) for part in parts)
    return [number - (number >> 63 << 64) for number in numbers]


def pprof(xpview, *arguments):
    """The sample types, the values of each stack without its root, and each frame's source."""
    xpview.run("export", "pprof", "-o", "out.pb.gz", *arguments)
    fields = list(fields_in(gzip.decompress((xpview.directory / "out.pb.gz").read_bytes())))
    texts = [value.decode() for number, value in fields if number == 6]
    types, samples, locations, functions = (
        [dict(fields_in(value)) for number, value in fields if number == wanted]
        for wanted in (1, 2, 4, 5)
    )
    function = {each[1]: each for each in functions}
    line = {each[1]: dict(fields_in(each[4])) for each in locations}
    name = {at: texts[function[each[1]][2]] for at, each in line.items()}
    return (
        [(texts[each[1]], texts[each[2]]) for each in types],
        {tuple(name[at] for at in varints(s[1])[-2::-1]): tuple(varints(s[2])) for s in samples},
        {name[at]: f"{texts[function[each[1]][4]]}:{each[2]}" for at, each in line.items()},
    )


def by_leaf(stacks):
    return {stack[-1]: figures for stack, figures in stacks.items()}


@pytest.mark.parametrize(
    ("pane", "size", "options"),
    [
        ("op-tree", "time_ps", ()),
        ("op-tree", "time_ps", ("--group-by", "provenance", "--with-idle")),
        ("code", "time_ps", ()),
        ("gaps", "total_ps", ()),
        ("path-tree", "step_ps", ()),
    ],
)
def test_the_stacks_of_a_tree_add_up_to_it(xpview, pane, size, options):
    path = MODEL if pane == "code" else xpview.make_run("run", input_stall_ms=1, steps=4)
    rows = xpview.report(pane, path, *options)
    whole_ps = sum(row[size] for row in rows if not row["depth"])
    lines = xpview.run("export", "folded", "-o", "-", "--pane", pane, path, *options).splitlines()
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == (whole_ps + 500) // 1000 > 0


def test_both_kinds_hold_each_op_under_its_groups(xpview):
    path = xpview.write(tpu_run())
    ops = xpview.report("ops", path)
    types, stacks, sources = pprof(xpview, path, "--group-by", "class")
    assert types == [("time", "nanoseconds")]
    assert stacks == folded(xpview, path, "--group-by", "class")
    assert {(stack[0], stack[-1]): ns for stack, (ns,) in stacks.items()} == {
        (op["class"], op["name"]): op["self_ps"] // 1000 for op in ops if op["self_ps"]
    }
    known = {op["name"]: op["source"] for op in ops if op["source"]}
    assert known
    assert known.items() <= sources.items()


def test_a_snapshot_gives_its_peak_in_bytes(xpview):
    path = xpview.write(dumped(training()), "snapshot.pickle")
    types, stacks, _ = pprof(xpview, path)
    roles = Counter()
    for stack, (size,) in stacks.items():
        roles[stack[0]] += size
    assert types == [("space", "bytes")]
    tree = xpview.report("memory-tree", path)
    assert roles == {row["name"]: row["bytes"] for row in tree if not row["depth"]}
    assert {6 * GIB, 12 * GIB} <= set(roles.values())


def test_a_diff_has_both_runs_and_keeps_what_vanished(xpview):
    before = xpview.write(kernels(("gemm", 300), ("softmax", 100)), "before.json")
    after = xpview.write(kernels(("gemm", 200), ("copy", 50)), "after.json")
    stacks = by_leaf(folded(xpview, "--pane", "diff", before, after, numbers=2))
    expected = {"gemm": (300_000, 200_000), "softmax": (100_000, 0), "copy": (0, 50_000)}
    assert expected.items() <= stacks.items()
    types, stacks, _ = pprof(xpview, "--pane", "diff", before, after)
    assert [name for name, _ in types] == ["before", "after", "change"]
    assert by_leaf(stacks)["gemm"] == (300_000, 200_000, -100_000)
    xpview.run(
        "export", "folded", "--pane", "diff", "--force", "-o", before, before, after, status=2
    )
    assert "is an input" in xpview.errors


def test_rows_that_overlap_are_said_to_pass_the_whole(xpview):
    job = Launcher()
    for at in (0, 1000, 2000):
        job.mark(f"ProfilerStep#{at}", at, 1000)
        job.run(at + 1, at + 10, 900, "gemm")
        job.run(at + 4, at + 10, 900, "copy", stream=8)
    path = xpview.write(job.trace(), "both.json")
    stacks = folded(xpview, "--pane", "diff", path, path, numbers=2)
    assert all(min(figures) >= 0 for figures in stacks.values())
    assert "the stacks add up to 80." in xpview.errors


def test_a_name_is_one_frame_and_does_nothing_to_a_terminal(xpview):
    path = xpview.write(kernels(("a;b 12", 30), ("c\nd\x1b[2J", 10)), "trace.json")
    assert by_leaf(folded(xpview, path)) == {"a,b_12": (90_000,), "c_d_[2J": (30_000,)}
    assert by_leaf(pprof(xpview, path)[1]) == {"a;b 12": (90_000,), "c_d_[2J": (30_000,)}


def test_what_cannot_be_exported_says_why_and_leaves_no_file(xpview):
    path = xpview.write(tpu_run())
    xpview.run("export", "folded", "-o", "out", "--pane", "kernels", path, status=2)
    assert "holds a tree: --pane op-tree" in xpview.errors
    xpview.run("export", "pprof", "-o", "out", "--filter", "no-such", path, status=1)
    assert "op-tree has nothing to export" in xpview.errors
    assert not (xpview.directory / "out").exists()


def test_our_own_pprof_is_not_taken_for_device_memory(xpview):
    pprof(xpview, xpview.write(dumped(training()), "snapshot.pickle"))
    xpview.run("out.pb.gz", status=1)
    assert "xpview's own export" in xpview.errors
