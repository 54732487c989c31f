"""An export destroys nothing, and leaves nothing half done."""

import json
import os
import resource
import signal
import subprocess

import pytest
from conftest import IS_SANITIZED, XPVIEW
from profiles import MS, US, Plane, space, tpu_run
from traces import gpu_trace

KINDS = ["chrome", "xplane", "op-profile", "folded", "pprof", "summary"]
EPOCH_NS = 1_790_000_000 * 10**9


def files_in(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("other", [tpu_run(cores=1), gpu_trace(), b"notes"], ids=["x", "t", "n"])
def test_another_file_is_replaced_only_by_force(xpview, kind, other):
    path, target = xpview.write(tpu_run()), xpview.write(other, "out")
    xpview.run("export", kind, "-o", target, path, status=1)
    assert "--force" in xpview.errors
    assert files_in(xpview.directory) == {path: tpu_run(), target: other}
    xpview.run("export", kind, "--force", "-o", path, path, status=2)
    xpview.run("export", kind, "--force", "-o", target, path)
    assert (xpview.directory / target).read_bytes() != other


@pytest.mark.parametrize("source", [tpu_run(), gpu_trace()], ids=["xplane", "pytorch"])
def test_an_empty_file_and_any_export_are_replaced_and_stay_private(xpview, source):
    path, target = xpview.write(source, "in"), xpview.directory / xpview.write(b"", "out")
    target.chmod(0o600)
    contents = set()
    for kind in [*KINDS, KINDS[0]]:
        xpview.run("export", kind, "-o", target, path)
        contents.add(target.read_bytes())
    assert (len(contents), target.stat().st_mode & 0o777) == (len(KINDS), 0o600)


def test_the_mark_of_an_op_profile_adds_no_key(xpview):
    written = xpview.run("export", "op-profile", "-o", "-", xpview.write(tpu_run()))
    assert list(json.loads(written)) == ["deviceType", "byProgramExcludeIdle"]


def test_a_link_is_written_through_and_one_that_leads_nowhere_is_kept(xpview):
    path, link = xpview.write(tpu_run()), xpview.directory / "link"
    link.symlink_to("elsewhere/out")
    xpview.run("export", "summary", "-o", link, path, status=1)
    xpview.write(b"", "elsewhere/out")
    xpview.run("export", "summary", "-o", link, path)
    assert link.is_symlink()
    assert xpview.report("ops", "elsewhere/out") == xpview.report("ops", path)


def test_force_is_only_for_exports(xpview):
    xpview.run("report", "ops", "--force", xpview.write(tpu_run()), status=2)


@pytest.mark.parametrize("kind", ["xplane", "summary"])
def test_hosts_whose_files_would_have_one_name_all_survive(xpview, kind):
    names = ["a/b", "a b", "A_b", "a_b_2"]
    paths = [xpview.write(tpu_run(i + 1, name), f"{i}.xplane.pb") for i, name in enumerate(names)]
    for _ in range(2):
        xpview.run("export", kind, "-o", "out/", *paths)
        assert sorted(files_in(xpview.directory / "out")) == [
            f"{stem}.{kind}.pb" for stem in ("A_b", "a_b_2", "a_b_2_2", "a_b_3")
        ]
    runs = [sum(row["occurrences"] for row in xpview.report("ops", path)) for path in paths]
    assert sum(row["occurrences"] for row in xpview.report("ops", "out")) == sum(runs)


@pytest.mark.parametrize("kind", ["xplane", "summary"])
def test_namesakes_that_export_apart_survive_and_the_next_capture_replaces_them(xpview, kind):
    def export(cores, start_ns):
        data = tpu_run(cores, "localhost", profile_start_time=EPOCH_NS + start_ns)
        xpview.run("export", kind, "-o", "out/", xpview.write(data))
        files = sorted((xpview.directory / "out").iterdir())
        return [len({row["device"] for row in xpview.report("pod", file)}) for file in files]

    assert export(1, 0) == [1]
    assert export(2, 1000) == [1, 2]
    assert export(2, 1000) == [1, 2]
    assert export(3, 10**12) == [3, 2]
    assert export(4, 10**12 + 1000) == [3, 4]


def test_no_host_is_written_unless_all_can_be(xpview):
    paths = [xpview.write(tpu_run(i + 1, f"w{i}"), f"{i}.xplane.pb") for i in range(2)]
    xpview.write(b"a capture", "taken/w1.xplane.pb")
    xpview.run("export", "xplane", "-o", "taken/", *paths, status=1)
    assert files_in(xpview.directory / "taken") == {"w1.xplane.pb": b"a capture"}

    def room_for_the_first():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(tpu_run(1)) + 200,) * 2)

    xpview.run("export", "xplane", "-o", "new/", *paths, status=1, preexec_fn=room_for_the_first)
    assert "new/w1.xplane.pb: File too large" in xpview.errors
    assert not (xpview.directory / "new").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(xpview, ending):
    plane, out = Plane("/host:CPU"), xpview.directory / "out"
    events = [plane.event("call" * 1000, i * MS, US) for i in range(20_000)]
    path = xpview.directory / xpview.write(space(plane.line("main", events)))
    out.mkdir()
    with subprocess.Popen(
        [XPVIEW, "export", "chrome", "-o", out / "view.json", path],
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as export:
        while export.poll() is None and not os.listdir(out):
            pass
        export.send_signal(ending)
    assert (export.returncode, os.listdir(out)) == (-ending, [])


@pytest.mark.skipif(IS_SANITIZED, reason="TSan writes a file of its own as it starts")
def test_the_viewer_saves_a_table_whole_or_not_at_all(terminal, xpview):
    path = xpview.write(tpu_run())
    terminal.open(path, pane="ops", env="ulimit -f 0;", ready="fusion")
    terminal.press("W Enter", "File too large")
    assert list(files_in(xpview.directory)) == [path]
