"""gzip and zstd: whole, in pieces, cut off and damaged."""

import fcntl
import gzip
import json
import os
import struct
import subprocess
import termios
import time
import zlib

import pytest
from conftest import XPVIEW
from packing import skippable_frame, zstd
from profiles import field, gpu_run, planned_module, tpu_run
from traces import gpu_trace, span, trace

EVENTS = trace(*(span(f"e{i}", 10 * i, 5, args={"n": i * i}) for i in range(5000)))


def gzip_with_every_header_field(data):
    """Python writes a name at most."""
    head = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x04\0ab\0\0" + b"name\0" + b"comment\0"
    return head + struct.pack("<H", zlib.crc32(head) & 0xFFFF) + gzip.compress(data)[10:]


PACKERS = {
    "gzip": gzip.compress,
    "stored": lambda data: gzip.compress(data, 0),
    "gzip header": gzip_with_every_header_field,
    "members": lambda data: b"".join(map(gzip.compress, (data[:99], b"", data[99:]))),
    "padded": lambda data: gzip.compress(data) + bytes(512),
    "zstd": zstd,
    "sized": lambda data: zstd(data, f"--stream-size={len(data)}", "--no-check"),
    "frames": lambda data: b"".join(map(zstd, (data[:99], b"", data[99:]))),
    "skippable": lambda data: (
        skippable_frame(b"size") + zstd(data[:99]) + skippable_frame(b"", 15) + zstd(data[99:])
    ),
    "mixed": lambda data: zstd(data[:99]) + gzip.compress(data[99:]),
}


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize(
    ("report", "data"),
    [("ops", tpu_run()), ("kernels", gpu_trace()), ("hlo", planned_module().encode())],
    ids=["xplane", "json", "hlo"],
)
def test_a_file_or_a_pipe_reads_like_the_plain_one(xpview, packing, report, data):
    plain = xpview.report(report, xpview.write(data, "local"))
    packed = PACKERS[packing](data)
    assert plain
    assert xpview.report(report, xpview.write(packed, "local")) == plain
    assert "cut off" not in xpview.errors
    assert xpview.report(report, "-", input=packed) == plain


@pytest.mark.parametrize("packing", ["gzip header", "members", "skippable"])
def test_a_pipe_may_bring_one_byte_at_a_time(packing):
    command = [XPVIEW, "report", "events", "-", "--format", "json"]
    reader, writer = os.pipe()
    with subprocess.Popen(command, stdin=reader, stdout=subprocess.PIPE) as process:
        for byte in PACKERS[packing](trace(span("a", 0, 1), span("b", 2, 1))):
            os.write(writer, bytes([byte]))
            while any(fcntl.ioctl(reader, termios.FIONREAD, bytes(4))) and process.poll() is None:
                time.sleep(0.001)
        os.close(writer)
        assert [row["name"] for row in json.load(process.stdout)] == ["a", "b"]
    os.close(reader)


def what_zstd_gets(data):
    return subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=False).stdout


@pytest.mark.parametrize("kept", [0.4, 0.71, 0.999])
@pytest.mark.parametrize(
    ("pack", "unpack"),
    [(gzip.compress, lambda data: zlib.decompressobj(31).decompress(data)), (zstd, what_zstd_gets)],
    ids=["gzip", "zstd"],
)
def test_a_cut_file_keeps_every_event_that_still_unpacks(xpview, pack, unpack, kept):
    packed = pack(EVENTS)
    cut = packed[: int(kept * len(packed))]
    assert len(xpview.report("events", cut)) == unpack(cut).count(b"}}") > 1000
    assert "is cut off" in xpview.errors


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
@pytest.mark.parametrize("data", [EVENTS, tpu_run()], ids=["json", "xplane"])
def test_a_cut_in_a_checksum_or_the_next_magic_is_told(xpview, pack, data):
    whole = xpview.report("stats", data)
    for cut in (pack(data)[:-1], pack(data) + pack(data)[:1]):
        assert xpview.report("stats", cut) == whole
        assert "is cut off" in xpview.errors


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (flipped(gzip.compress(EVENTS), 2), "the gzip data is damaged"),
        (flipped(gzip.compress(EVENTS), 20_000), "the gzip data is damaged"),
        (flipped(gzip.compress(EVENTS), -6), "the gzip data is damaged"),
        (flipped(gzip.compress(EVENTS), -2), "the gzip data is damaged"),
        (flipped(gzip.compress(EVENTS + b" " * 3_000_000), -6), "the gzip data is damaged"),
        (flipped(zstd(EVENTS), 10_000), "the zstd data is damaged"),
        (flipped(zstd(EVENTS), -2), "the zstd data is damaged"),
        (gzip.compress(EVENTS)[:7], "cut off before its first byte"),
        (zstd(EVENTS)[:100], "cut off before its first byte"),
        (zstd(b""), "empty"),
        (zstd(zstd(EVENTS)), "compressed twice"),
        (zstd(EVENTS, "--long=30"), "zstd -dc --long=31"),
        (b"\x28\xb5\x2f\xfd\x01\x38\x07\x09\0\0{", "needs a dictionary"),
        (zstd(tpu_run() + field(9, bytes(80 << 20))), "--allow expansion="),
        (zstd(EVENTS[:-2] + b" " * (80 << 20)), "--allow expansion="),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_unpacked_is_refused_with_the_cause(xpview, data, cause):
    for path in (xpview.write(data, "bad"), "-"):
        assert xpview.run("report", "events", path, status=1, input=data) == ""
        assert cause in xpview.errors
        assert xpview.errors.count("\n") == 1


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
@pytest.mark.parametrize(
    ("sound", "rest"),
    [(EVENTS[:99_999], EVENTS[99_999:]), (tpu_run(), gpu_run())],
    ids=["json", "xplane"],
)
def test_the_members_before_a_damaged_one_are_kept(xpview, pack, sound, rest):
    wanted = xpview.report("stats", sound)
    assert xpview.report("stats", pack(sound) + flipped(pack(rest), 200)) == wanted
    assert "the compressed data of host.xplane.pb is damaged; only the" in xpview.errors


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
@pytest.mark.parametrize("kept", [0.5, 0.63, 0.8])
def test_zeros_in_place_of_the_rest_add_no_events(xpview, pack, kept):
    packed = pack(EVENTS)
    cut = packed[: int(kept * len(packed))].rstrip(b"\0")
    wanted = xpview.report("events", cut)
    assert xpview.report("events", cut.ljust(len(packed), b"\0")) == wanted
    assert "is damaged; only the" in xpview.errors


def test_a_directory_of_zstd_ranks_is_one_run(xpview):
    for rank in range(2):
        xpview.write(zstd(gpu_trace(rank=rank)), f"packed/rank{rank}.json.zst")
        xpview.write(gpu_trace(rank=rank), f"plain/rank{rank}.json")
    steps = xpview.report("steps", "packed")
    assert steps == xpview.report("steps", "plain")
    assert len({row["host"] for row in steps}) == 2


@pytest.mark.parametrize("other", [bytes, gzip.compress, lambda data: zstd(data, "-9")])
def test_a_copy_in_zstd_counts_once(xpview, other):
    alone = xpview.report("ops", xpview.write(zstd(tpu_run()), "logs/a.xplane.pb.zst"))
    xpview.write(other(tpu_run()), "logs/b.xplane.pb")
    assert xpview.report("ops", "logs") == alone
    assert "since it is a copy" in xpview.errors
