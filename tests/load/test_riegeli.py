import gzip
import os
import random

import pytest
from conftest import REPORTS
from profiles import MS, US, Plane, field, gpu_run, message, one_thread, space, tpu_run, varint
from riegeli_files import BLOCK, Riegeli, chunk_each, packed

NAME = "host.xplane.riegeli"


def piece(*events, **line):
    return space(one_thread(*events, **line))


def noisy_piece(name, at, size):
    """Its one event has so many bytes that do not pack."""
    plane = Plane("/host:CPU")
    noise = random.Random(at).randbytes(size)
    return space(plane.line("main", [plane.event(name, at * US, US, noise=noise)]))


def five_chunks():
    """The second and the fourth cross into another block."""
    sizes = 100, 70_000, 100, 70_000, 100
    return chunk_each(*(noisy_piece("abcde"[i], 10 * i, size) for i, size in enumerate(sizes)))


def save(xpview, data, name=NAME):
    """Dated back, since xpview waits for the writer of a fresh file that is incomplete."""
    os.utime(xpview.directory / xpview.write(bytes(data), name), (0, 0))
    return name


def names(xpview, data):
    return "".join(row["name"] for row in xpview.report("events", save(xpview, data)))


def refusal(xpview, data, *arguments):
    xpview.run("report", "events", save(xpview, data), *arguments, status=1)
    return xpview.errors


def test_the_tests_writer_starts_as_every_riegeli_file_does():
    assert Riegeli().out.hex() == (
        "83af70d10d884a3f0000000000000000400000000000000091bac23c9287e1a9"
        "0000000000000000e19f13c0e9b1c37273000000000000000000000000000000"
    )


@pytest.mark.parametrize("profile", [tpu_run, gpu_run])
def test_every_report_is_that_of_the_xplane_inside(xpview, profile):
    # The piece before it takes the ids that its planes would have kept.
    planes = [Plane(name) for name in ("/device:TPU:0", "/device:GPU:0", "/host:CPU")]
    planes = [plane for plane in planes if plane.head in profile()]
    for plane in planes:
        plane.declare("unused", first=1, second=2)
    inside = save(xpview, chunk_each(space(*planes), profile()).finish(), f"riegeli/{NAME}")
    plain = xpview.write(profile(), "plain/host.xplane.pb")
    save(xpview, chunk_each(space(*planes), profile(), method="\0").out, "unpadded")
    assert planes
    for report in set(REPORTS) - {"overview"}:
        assert xpview.report(report, inside) == xpview.report(report, plain), report
    assert xpview.report("ops", "unpadded") == xpview.report("ops", plain)


@pytest.mark.parametrize("method", ["b", "z", "s", "\0"], ids=["brotli", "zstd", "snappy", "none"])
def test_each_compression_with_metadata_between_the_records(xpview, method):
    file = Riegeli().chunk("m", b"about").records(piece(("a", 0, 5)), b"", method=method)
    file.records(piece(("b", 10, 5)), piece(("c", 20, 5)), method=method)
    save(xpview, file.out, "unpadded")
    assert len(xpview.report("events", "unpadded")) == 3
    assert names(xpview, file.finish()) == "abc"
    assert not xpview.errors


def test_pieces_have_their_own_ids_and_time_bases(xpview):
    file = chunk_each(
        piece(timestamp_ns=0),
        piece(("load", 0, 2 * US), ("save", 3 * US, US), timestamp_ns=17 * 10**17 + 9000),
        piece(("epoch", 0, 30 * US), ("load", 20 * US, US), timestamp_ns=17 * 10**17 + 1000),
    )
    path = save(xpview, file.finish())
    rows = xpview.columns("events", path, "start_ps name depth")
    first = min(rows)[0]
    assert sorted(((at - first) // US, *rest) for at, *rest in rows) == [
        (0, "epoch", 0),
        (8, "load", 1),
        (11, "save", 1),
        (20, "load", 1),
    ]
    assert xpview.columns("tracks", path, "events") == [(4,)]


def test_threads_of_one_name_stay_apart_and_notes_count_once(xpview):
    def two_threads(at):
        plane = Plane("/host:CPU")
        for thread in (7, 8) if at else (8, 7):
            plane.line("pool", [plane.event(f"in {thread}", at + thread, 1)], thread)
        return space(plane, Plane("Task Environment", jax_version="9"), warnings="too hot")

    path = save(xpview, chunk_each(two_threads(0), two_threads(100)).finish())
    assert xpview.columns("tracks", path, "events") == [(2,), (2,)]
    assert ("too hot", 1) in xpview.columns("diagnostics", path, "message count")


def test_ops_of_one_name_in_two_programs_stay_apart(xpview):
    def ran(program, at):
        core = Plane("/device:TPU:0")
        core.declare("fusion", program_id=program, symbol_id=1, flops=program, bytes_accessed=1)
        return space(core.line("XLA Ops", [core.event("fusion", at * MS, program * US)]))

    path = save(xpview, chunk_each(ran(3, 0), ran(5, 1), ran(3, 2)).finish())
    assert xpview.columns("ops", path, "name self_ps") == [("fusion", 6 * US), ("fusion", 5 * US)]


def test_references_to_text_are_renumbered(xpview):
    def tagged(at, *stat_names):
        plane = Plane("/host:CPU")
        plane.stats(dict.fromkeys(stat_names, 0))
        text = next(name for name in stat_names if name != "color")
        stat = message(f1=plane.stat_ids["color"], f7=plane.stat_ids[text])
        return space(plane.line("main", [plane.event(text[0], at, 1) + field(4, stat)]))

    path = save(xpview, chunk_each(tagged(0, "color", "red"), tagged(5, "blue", "color")).finish())
    assert xpview.columns("events", path, "name", "--filter", "arg:red") == [("r",)]
    assert xpview.columns("events", path, "name", "--filter", "arg:blue") == [("b",)]


def test_an_event_that_its_piece_does_not_name_takes_no_name_from_another(xpview):
    nameless = space(Plane("/host:CPU").line("main", [message(f1=1, f2=10, f3=1)]))
    assert names(xpview, chunk_each(piece(("a", 0, 1)), nameless).finish()) == "a(unnamed)"


@pytest.mark.parametrize("left", [0, 1, 39, 40, 41])
def test_a_blocks_header_may_fall_anywhere_in_a_chunk(xpview, left):
    file = chunk_each(piece(("a", 0, 1))).pad(BLOCK - left).records(piece(("b", 5, 1)))
    assert file.starts[-1] == BLOCK - left
    assert names(xpview, file.finish()) == "ab"
    assert not xpview.errors


@pytest.mark.parametrize("count", [5000, BLOCK - 64 + 10])
def test_a_chunk_with_more_records_than_bytes_is_followed_by_zeros(xpview, count):
    file = Riegeli().records(*[b""] * count).records(piece(("a", 0, 1)))
    assert names(xpview, file.finish()) == "a"
    assert not xpview.errors


def test_joined_gzipped_piped_and_renamed_files_read_alike(xpview):
    data = chunk_each(piece(("a", 0, 1))).finish() + chunk_each(piece(("b", 5, 1))).finish()
    plain = xpview.report("events", save(xpview, data))
    assert [row["name"] for row in plain] == ["a", "b"]
    assert xpview.report("events", save(xpview, gzip.compress(data), NAME + ".gz")) == plain
    assert xpview.report("events", save(xpview, data, "other/host")) == plain
    assert len(xpview.report("events", "-", input=data)) == 2
    assert names(xpview, piece(("a plain xplane", 0, 1))) == "a plain xplane"


def test_in_a_directory_each_is_a_host_but_for_one_still_being_written(xpview):
    for at, name in enumerate(("n0.xplane.riegeli", "n1.xplane.riegeli", f"{NAME}.tmp.41_1790")):
        save(xpview, chunk_each(piece(("a", at, 1))).finish(), f"logs/plugins/profile/1/{name}")
    assert xpview.columns("tracks", "logs", "host") == [("n0",), ("n1",)]
    assert "tmp.41_1790" in xpview.errors
    assert "did not finish" in xpview.errors


def test_its_export_is_a_plain_xplane(xpview):
    path = save(xpview, five_chunks().finish())
    xpview.run("export", "xplane", "-o", "out.xplane.pb", path)
    keys = "name start_ps duration_ps"
    assert xpview.columns("events", "out.xplane.pb", keys) == xpview.columns("events", path, keys)


@pytest.mark.parametrize("chunk", range(5))
@pytest.mark.parametrize("offset", [3, 9, 24, 60], ids=["hash", "size", "type", "data"])
def test_a_changed_byte_loses_only_its_chunk(xpview, chunk, offset):
    file = five_chunks()
    data = bytearray(file.finish())
    data[file.starts[chunk] + offset] ^= 1
    assert names(xpview, data) == "abcde".replace("abcde"[chunk], "")
    assert f"from byte {file.starts[chunk]:,}" in xpview.errors
    assert "its 4 sound pieces" in xpview.errors


@pytest.mark.parametrize(("offset", "size", "left"), [(0, 8, "abcde"), (0, 4096, "cde")])
def test_a_file_whose_start_is_lost_keeps_the_rest(xpview, offset, size, left):
    data = bytearray(five_chunks().finish())
    data[offset : offset + size] = bytes(size)
    assert names(xpview, data) == left
    assert ("is damaged" in xpview.errors) == (left != "abcde")


def test_a_gate_refuses_a_damaged_run(xpview):
    file = chunk_each(tpu_run(), piece(("a", 0, 1)))
    data = bytearray(file.finish())
    xpview.run("diff", save(xpview, data, "whole"), "whole", "--fail-over", "5%")
    data[file.starts[1] + 50] ^= 1
    xpview.run("diff", "whole", save(xpview, data), "--fail-over", "5%", status=1)
    assert "is damaged" in xpview.errors


@pytest.mark.parametrize("past_start", [0, 10, 40, 100, None])
def test_a_cut_off_file_keeps_its_whole_chunks(xpview, past_start):
    file = five_chunks()
    size = 2 * BLOCK if past_start is None else file.starts[3] + past_start
    assert names(xpview, file.finish()[:size]) == "abc"
    assert "is cut off; showing its 3 complete pieces" in xpview.errors
    assert "damaged" not in xpview.errors


@pytest.mark.parametrize(
    ("sizes", "body", "count"),
    [
        (varint(9), varint(8) + packed("b", bytes(9))[1:], 1),
        (varint(9), varint(2**60) + packed("b", bytes(9))[1:], 1),
        (varint(10), packed("b", bytes(9)), 1),
        (varint(8), packed("b", bytes(9)), 1),
        (varint(9), packed("b", bytes(9)), 2),
    ],
)
def test_a_chunk_whose_sizes_are_untrue_is_damaged(xpview, sizes, body, count):
    sizes = packed("b", sizes)
    file = Riegeli().chunk("r", b"b" + varint(len(sizes)) + sizes + body, count, 9)
    assert names(xpview, file.records(piece(("a", 0, 1))).finish()) == "a"
    assert "is damaged" in xpview.errors


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (chunk_each(piece(("a", 0, 1))).chunk("t", b"b", 1, 1).finish(), "transposed chunks"),
        (Riegeli().chunk("x", b"b", 1, 1).finish(), "chunks of an unknown type"),
        (Riegeli().finish(), "no records"),
        (chunk_each(b"plain text").finish(), "records are not profiles"),
        (chunk_each(field(1, field(3, field(4, b"\xff")))).finish(), "records are not profiles"),
        (chunk_each(piece(("a", 0, 1))).out[:-1], "cut off inside its first chunk"),
        (Riegeli().out + bytes(BLOCK - 64), "no chunk of it is sound"),
        (b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(xpview, data, cause):
    assert cause in refusal(xpview, data)


def test_the_limits_hold_over_all_pieces(xpview):
    threads = chunk_each(*(piece(("a", 0, 1), line_id=i) for i in range(1, 21))).finish()
    assert "--allow tracks=" in refusal(xpview, threads, "--allow", "tracks=19")
    kinds = chunk_each(*(piece((f"n{i}", i, 1)) for i in range(20))).finish()
    assert "--allow names=" in refusal(xpview, kinds, "--allow", "names=19")
    repeats = save(xpview, chunk_each(*(piece(("a", i, 1)) for i in range(20))).finish())
    assert len(xpview.report("events", repeats, "--allow", "names=5", "--allow", "tracks=5")) == 20


def test_the_limit_on_expansion_holds_over_all_chunks(xpview):
    large = chunk_each(*[piece(("a", 0, 1)) + field(9, bytes(24 << 20))] * 3, method="z").finish()
    assert "--allow expansion=" in refusal(xpview, large)
    assert len(xpview.report("events", NAME, "--allow", "expansion=2000")) == 3
    assert "--allow expansion=" in refusal(
        xpview, Riegeli().chunk("r", b"b", 1, 2**64 - 1).finish()
    )
