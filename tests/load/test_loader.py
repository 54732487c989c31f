import gzip
import lzma
import os

import pytest
from profiles import MS, Plane, field, message, one_thread, planned_module, space, tpu_run

SIMPLE = space(one_thread(("a", 0, 10), ("b", 2, 3)))
MANGLED = tpu_run().decode(errors="replace").encode()


def names(xpview, path, *arguments):
    return [row["name"] for row in xpview.report("events", path, *arguments)]


def test_gzip_and_standard_input_read_like_the_plain_file(xpview):
    data = tpu_run()
    plain = xpview.report("events", data)
    two_members = gzip.compress(data[:100]) + gzip.compress(data[100:])
    assert len(plain) > 20
    assert xpview.report("events", xpview.write(gzip.compress(data), "résumé 1.bin")) == plain
    for piped in (data, gzip.compress(data), two_members):
        assert xpview.report("events", "-", input=piped) == plain


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty: the capture was not saved"),
        (gzip.compress(b""), "empty: the capture was not saved"),
        (MANGLED, "text conversion"),
        (SIMPLE.replace(b"\n", b"\r\n"), "text conversion"),
        (SIMPLE.decode("latin1").encode("utf-16"), "text conversion"),
        (lzma.compress(SIMPLE), "xz -dc FILE | xpview -"),
        (b'\xef\xbb\xbf {"name": "a package"}', "JSON, but neither a trace nor"),
        ('{"traceEvents": []}'.encode("utf-16-le"), "iconv -f utf-16le"),
        ('{"traceEvents": []}'.encode("utf-32"), "iconv -f utf-32"),
        ('{"a": "'.encode("utf-16") + b"\x00\xdc}\x00", "UTF-16 that is damaged at byte 16"),
        (b"\n<!DOCTYPE html>\n<html>", "a web page"),
        (b'Saved:\n{"traceEvents": []}', "other text before its JSON"),
        (b"NVIDIA Tegra Profiler Report 2026", "nsys export --type sqlite"),
        (b"NVR\0\2\0\0\0", "Nsight Compute"),
        (b"SQLite format 3\0" + bytes(5000) + b"TABLE rocpd_string", "rocpd convert"),
        (b"SQLite format 3\0" + bytes(5000), "an SQLite database"),
        (field(1, message(f8=1000, f11=b"\x48\x01", f10=1)), "traceconv json"),
        (b"PK\x03\x04\x14\0", "a zip archive"),
        (b"run/".ljust(257, b"\0") + b"ustar\0", "a tar archive"),
        (b"hello\n", "text, not a profile"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f", "cut off inside its first chunk"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a profile"),
        (field(1, message(f1=1, f2=b"\n\x03abc")), "a Trace with no events"),
        (SIMPLE[:-5], "cut off inside its first plane"),
        (planned_module().encode()[:-5], "cut off or damaged"),
        (gzip.compress(SIMPLE)[:-8] + bytes(8), "gzip data is damaged"),
        (field(1, message(f2="/host:CPU", f3=field(4, b"\x22\x7f"))), "damaged at byte 15"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(xpview, data, cause):
    assert xpview.run("report", "events", xpview.write(data, "bad.xplane.pb"), status=1) == ""
    assert xpview.errors.startswith("xpview: bad.xplane.pb: ")
    assert cause in xpview.errors
    assert xpview.errors.count("\n") == 1


@pytest.mark.parametrize("compress", [bytes, lambda data: gzip.compress(data, 0)])
def test_a_cut_file_opens_with_its_complete_planes(xpview, compress):
    second = Plane("/device:GPU:0")
    second.line("Stream #1", [second.event("kernel", i, 1) for i in range(100)])
    assert names(xpview, compress(SIMPLE + space(second))[:-50]) == ["a", "b"]
    assert "cut off; showing its 1 complete plane" in xpview.errors


@pytest.mark.starves
def test_a_full_spool_directory_is_named(xpview):
    path = xpview.write(gzip.compress(SIMPLE))
    xpview.run("report", "events", path, status=1, env={"TMPDIR": "/no/such"})
    assert "/no/such" in xpview.errors


def test_the_newest_run_opens_and_run_picks_another(xpview):
    for day in ("02", "01"):
        path = f"logs/plugins/profile/2026_01_{day}_00_00_00/h.xplane.pb"
        xpview.write(space(one_thread((day, 0, 1))), path)
    os.symlink(".", xpview.directory / "logs/loop")
    assert names(xpview, ".") == ["02"]
    assert "--run" in xpview.errors
    assert names(xpview, "logs", "--run", "01_01") == ["01"]
    xpview.run("report", "events", "logs", "--run", "nothing", status=1)
    assert "none of its 2 runs" in xpview.errors


def test_an_empty_directory_points_to_the_demo(xpview):
    xpview.run(status=1)
    assert "--demo" in xpview.errors


def test_hosts_of_a_run_share_one_clock_and_a_bad_one_is_named(xpview):
    for name, start in (("a.example.com", 10**18), ("b", 10**18 + 5000)):
        task = Plane("Task Environment", profile_start_time=start)
        xpview.write(space(one_thread(("x", 7, 1)), task), f"run/{name}.xplane.pb")
    xpview.write(b"", "run/c.xplane.pb")
    xpview.write(gzip.compress(space(one_thread(("x", 7, 1)), task)), "run/b.xplane.pb.gz")
    rows = xpview.columns("events", "run", "host start_ps", "run/b.xplane.pb")
    assert rows == [("a.example.com", 7), ("b", 5_000_007)]
    assert "run/c.xplane.pb: empty" in xpview.errors
    assert xpview.columns("events", "run", "host", "--host", "^b") == [("b",)]


def test_epoch_timestamps_do_not_overflow(xpview):
    plane = one_thread(("late", 1, 2), timestamp_ns=1_790_000_000_000_000_123)
    plane.line("other", [plane.event("early", 0, 1)], timestamp_ns=1_790_000_000_000_000_000)
    rows = xpview.columns("events", space(plane), "name start_ps")
    assert rows == [("late", 123_001), ("early", 0)]


def test_lines_with_one_id_are_one_track_and_may_be_out_of_order(xpview):
    plane = one_thread(("inner", 2000, 5), ("outer", 0, 9000), line_id=5)
    plane.line("main", [plane.event("middle", 0, 3000, note="x")], line_id=5, timestamp_ns=1)
    rows = xpview.columns("events", space(plane), "name depth self_ps")
    assert rows == [("outer", 0, 6000), ("middle", 1, 2995), ("inner", 2, 5)]
    assert names(xpview, space(plane), "--filter", "arg:note=x") == ["middle"]


def test_overlap_without_nesting_counts_once_as_busy(xpview):
    data = space(one_thread(("a", -5, 15), ("b", 5, 10), ("c", 20, 5)))
    assert xpview.columns("tracks", data, "events busy_ps") == [(3, 25)]
    assert xpview.columns("events", data, "self_ps depth") == [(15, 0), (10, 0), (5, 0)]
    assert ("overlap", 1) in xpview.columns("diagnostics", data, "code count")


def test_an_event_with_no_end_is_unknown_and_not_in_statistics(xpview):
    data = space(one_thread(("a", 0, 10), ("a", 20, -1)))
    assert xpview.columns("events", data, "duration_ps") == [(10,), (None,)]
    assert "no usable end" in xpview.errors
    assert xpview.columns("stats", data, "count min_ps") == [(1, 10)]


def test_thousands_of_levels_nest(xpview):
    data = space(one_thread(*((f"f{i % 9}", i, 20000 - 2 * i) for i in range(5000))))
    assert xpview.columns("events", data, "depth self_ps")[-2:] == [(4998, 2), (4999, 10002)]


def test_hidden_events_are_listed_and_counter_samples_are_not(xpview):
    data = space(one_thread(("a", 0, MS), ("MemoryAllocation", 5, 0)))
    assert xpview.columns("events", data, "name depth") == [("a", 0), ("MemoryAllocation", 1)]
    assert "MXU" not in names(xpview, tpu_run())
    assert ("MXU % util", 20, None) in xpview.columns("tracks", tpu_run(), "track events busy_ps")


def test_the_profilers_warnings_and_untraced_devices_are_reported(xpview):
    data = space(one_thread(("a", 0, 1)), Plane("/device:GPU:0"), warnings=["dropped", "dropped"])
    rows = xpview.columns("diagnostics", data, "severity code count")
    assert rows[:2] == [("warning", "profiler-warning", 2), ("warning", "no-device-events", 1)]


@pytest.mark.parametrize("report", ["events", "stats", "op-tree", "buffers"])
def test_results_do_not_depend_on_the_thread_count(xpview, report):
    one = xpview.report(report, "--demo", "--threads", "1")
    assert len(one) > 100
    assert xpview.report(report, "--demo", "--threads", "7") == one


def test_a_stat_means_the_same_whatever_the_length_of_its_id(xpview):
    def with_ids_from(first):
        core = Plane("/device:TPU:0")
        core.stat_ids = {f"other{i}": i for i in range(1, first)}
        core.declare("op", program_id=1, symbol_id=1)
        op = core.event("op", 5, 100, device_offset_ps=10**12, device_duration_ps=70_000)
        return xpview.columns("ops", space(core.line("XLA Ops", [op])), "self_ps")

    assert with_ids_from(1) == with_ids_from(200) == with_ids_from(20_000) == [(70_000,)]


@pytest.mark.parametrize("more", [{}, {"note": 1}])
def test_of_events_with_one_span_the_earlier_is_outside_though_some_come_late(xpview, more):
    plane = Plane("/host:CPU")
    events = [plane.event("a", 10, 50), plane.event("b", 10, 50, **more), plane.event("z", 90, 5)]
    events += [plane.event("c", 10, 50, **more), plane.event("d", 10, 50)]
    plane.line("main", events, line_id=1).line("main", [plane.event("e", 10, 50)], line_id=1)
    depths = dict(xpview.columns("events", space(plane), "name depth"))
    assert depths == {"a": 0, "b": 1, "c": 2, "d": 3, "e": 4, "z": 0}
