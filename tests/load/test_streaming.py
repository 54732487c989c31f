"""Compressed and piped files that are longer than what stays in memory of them."""

import functools
import gzip
import json
import os
import pathlib
import resource
import subprocess

import pytest
from conftest import XPVIEW
from packing import zstd
from profiles import one_thread, space
from terminal import eventually
from traces import Launcher, gpu_trace, span, trace

pytestmark = [pytest.mark.threads, pytest.mark.stress]

COUNT = 6000
NO_ROOM = {"TMPDIR": "/no/such"}
fast_gzip = functools.partial(gzip.compress, compresslevel=1)
each_packing = pytest.mark.parametrize("pack", [fast_gzip, zstd], ids=["gzip", "zstd"])


@functools.cache
def events():
    """12 MB. Each holds what looks like another, so that some chunks guess their start wrongly."""
    decoy = span("decoy", 1, 1)
    return [
        span(f"e{n % 3}", n, 1, args={"n": n, "inner": [0, decoy], "text": f"{n}," * 400})
        for n in range(COUNT)
    ]


@functools.cache
def long_trace():
    return trace(*events())


def counts(xpview, path, *arguments, **more):
    return {row["name"]: row["count"] for row in xpview.report("stats", path, *arguments, **more)}


WHOLE = dict.fromkeys(["e0", "e1", "e2"], COUNT // 3)


@each_packing
@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_a_report_on_a_trace_needs_no_temporary_space(xpview, pack, threads):
    path = xpview.write(pack(long_trace()), "a.json")
    assert counts(xpview, path, "--threads", threads, env=NO_ROOM) == WHOLE


@pytest.mark.starves
@pytest.mark.parametrize("pack", [bytes, fast_gzip], ids=["plain", "gzip"])
def test_a_pipe_is_kept_in_a_fraction_of_its_size(xpview, pack):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(long_trace()) // 10,) * 2)

    assert counts(xpview, "-", input=pack(long_trace()), preexec_fn=small_disk) == WHOLE


@each_packing
@pytest.mark.parametrize("path", ["a.json", "-"])
def test_arguments_are_read_again_from_anywhere(xpview, pack, path):
    xpview.write(packed := pack(long_trace()), "a.json")
    text = xpview.run("export", "chrome", "-o", "-", "--threads", "3", path, input=packed)
    spans = [event for event in json.loads(text)["traceEvents"] if event["ph"] == "X"]
    assert [it["args"]["text"] for it in spans] == [it["args"]["text"] for it in events()]


@pytest.mark.starves
def test_no_room_to_read_arguments_again_is_an_error(xpview):
    path = xpview.write(fast_gzip(long_trace()), "a.json")
    for command in ("report stats --filter arg:5999", "export chrome -o out.json"):
        xpview.run(*command.split(), path, env=NO_ROOM, status=1)
        assert "a.json: cannot unpack it in /no/such" in xpview.errors


@pytest.mark.parametrize(
    "layout",
    [
        lambda: b"\n".join(json.dumps(event).encode() for event in events()),
        lambda: trace(*events(), notes="x" * 10_000_000),
        lambda: trace(span("e0", 0, 1, args={"a": "x" * 10_000_000}), *events()[1:]),
        lambda: long_trace().replace(b"},", b"}, {" + b"?" * 5_000_000 + b"\n", 1),
        lambda: long_trace() + gpu_trace(),
        lambda: long_trace().decode().encode("utf-16"),
    ],
    ids=["lines", "long key", "long event", "long damage", "two traces", "utf-16"],
)
def test_what_takes_a_long_look_back_reads_like_the_plain_file(xpview, layout):
    data = layout()
    plain = counts(xpview, xpview.write(data, "a.json"))
    assert plain["e2"] == COUNT // 3
    assert counts(xpview, xpview.write(zstd(data), "a.json"), "--threads", "2") == plain


@each_packing
def test_a_long_xplane_reads_like_the_plain_one(xpview, pack):
    data = space(one_thread(*((f"{n}" * 300, n, 1) for n in range(COUNT))))
    assert xpview.report("stats", pack(data), "--threads", "3") == xpview.report("stats", data)


@each_packing
@pytest.mark.parametrize("path", ["a.json", "-"])
def test_damage_far_on_voids_what_was_read_of_its_member(xpview, pack, path):
    at = long_trace().index(json.dumps(events()[300]).encode())
    packed = pack(long_trace()[:at]) + pack(long_trace()[at:])[:-4] + b"oops"
    xpview.write(packed, "a.json")
    assert counts(xpview, path, "--threads", "3", input=packed) == dict.fromkeys(WHOLE, 100)
    assert "is damaged; only the" in xpview.errors


@each_packing
def test_the_viewer_keeps_the_arguments_of_a_file_that_is_overwritten(terminal, xpview, pack):
    terminal.open(xpview.write(pack(long_trace()), "a.json"), size="120x40")
    xpview.write(b"other", "a.json")
    terminal.press("/ arg:5999,5999 Enter", "5999,5999,5999", without=["overwritten"])


def test_watch_follows_a_zstd_trace_as_it_is_written(terminal, xpview):
    first, second = (zstd(trace(span(name, 0, 9))) for name in ("before", "after"))
    terminal.open(xpview.write(first, "logs/a.pt.trace.json.zst")[:4], "--watch", ready="before")
    xpview.write(second[:-9], "logs/a.pt.trace.json.zst")
    xpview.write(second, "logs/a.pt.trace.json.zst")
    assert eventually(lambda: "after" in terminal.screen())


def test_a_long_pytorch_trace_reads_the_same_on_any_number_of_threads(xpview):
    job = Launcher()
    for n in range(3 * COUNT):
        if n % 2 == 0:
            job.mark(f"aten::op{n % 7}", 10 * n, 19, "cpu_op")
        job.run(10 * n + 1, 10 * n + 5, 4, stream=7 + n % 3)
    others = [span("aten::other", 10**6 + n, 1, cat="cpu_op", tid=2 + n % 4) for n in range(COUNT)]
    path = xpview.write(fast_gzip(trace(*job.events, *others)), "a.json")
    one, five = (xpview.report("ops", path, "--threads", threads) for threads in "15")
    assert one == five
    assert (
        sum(row["occurrences"] for row in one if row["name"].startswith("aten::op"))
        == 3 * COUNT // 2
    )


@pytest.mark.needs_build
def test_the_fuzz_target_finds_packed_traces_like_plain_ones(xpview):
    names = [xpview.write(gpu_trace(rank=n), f"{n}.json") for n in range(8)]
    replay = pathlib.Path(XPVIEW).parent / "tests/fuzz/replay"
    env = os.environ | {"XPVIEW_FUZZ": "stream"}
    printed = subprocess.check_output([replay, *names], cwd=xpview.directory, env=env, text=True)
    assert printed == "replayed 8\n"
