"""Memory, disks, files and pipes that fail under a running xpview."""

import gzip
import itertools
import json
import os
import resource
import signal
import subprocess

import pytest
from bare_pty import ENTER_SCREEN, LEAVE_SCREEN, Pty
from conftest import IS_SANITIZED, ROOT, XPVIEW
from profiles import Plane, allocating_run, gpu_run, one_thread, planned_module, space, tpu_run
from traces import gpu_trace

pytestmark = pytest.mark.stress

SAVED = {"byProgram": {"name": "by_program", "children": [{"name": "f", "xla": {"category": "x"}}]}}


@pytest.fixture
def failing(tmp_path):
    """Yields an environment for each allocation in turn, until one run has had enough of them."""
    if IS_SANITIZED:
        pytest.skip("the sanitizers have their own malloc")
    library, mark = tmp_path / "failing.so", tmp_path / "failed"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, ROOT / "tests/failing_malloc.c"], check=True
    )

    def environments():
        for number in itertools.count(1):
            yield {"LD_PRELOAD": str(library), "FAIL_AT": str(number), "FAIL_MARK": str(mark)}
            if not mark.exists():
                assert number > 50
                return
            mark.unlink()

    return environments()


def is_one_message_on_memory(errors):
    """ncurses has one of its own."""
    return errors.count(b"\n") == 1 and b"memory" in errors


@pytest.mark.parametrize(
    ("data", "name", "command"),
    [
        (gzip.compress(gpu_run()), "logs/a.xplane.pb.gz", "report overview --threads 2 logs"),
        (tpu_run(), "a.xplane.pb", "report op-tree --filter fusion --format csv a.xplane.pb"),
        (gpu_trace(), "a.json", "report kernels a.json"),
        (planned_module().encode(), "a.hlo.pb", "report buffers a.hlo.pb"),
        (json.dumps(SAVED).encode(), "a.json", "report op-tree a.json"),
        (tpu_run(), "a.xplane.pb", "export summary -o - a.xplane.pb"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " in value else "",
)
@pytest.mark.starves
@pytest.mark.needs_build
def test_each_allocation_may_fail_in_a_command(xpview, failing, data, name, command):
    """Where a library copes with the failure, the output must be whole."""
    os.utime(xpview.directory / xpview.write(data, name), (0, 0))

    def run(env):
        line, env = [XPVIEW, *command.split()], os.environ | {"LC_ALL": "C"} | env
        done = subprocess.run(
            line, cwd=xpview.directory, env=env, capture_output=True, timeout=60, check=False
        )
        return done.returncode, done.stdout, done.stderr

    whole, wrong = run({}), {}
    assert whole[0] == 0
    for env in failing:
        status, _, errors = result = run(env)
        if result != whole and not (
            status == 1 and is_one_message_on_memory(errors.removeprefix(whole[2]))
        ):
            wrong[env["FAIL_AT"]] = status, errors
    assert wrong == {}


@pytest.mark.starves
@pytest.mark.needs_build
def test_each_allocation_may_fail_in_the_viewer(xpview, failing):
    path, wrong = xpview.directory / xpview.write(tpu_run(cores=1)), {}
    for env in failing:
        pty = Pty("--pane=timeline", "--threads=1", path, env=env, stderr=subprocess.PIPE)
        output = pty.read_until(b"help")
        os.write(pty.master, b"3q")
        output += pty.read_until(None)
        errors, status = pty.process.communicate()[1], pty.process.returncode
        is_restored = pty.is_restored() and output.rfind(LEAVE_SCREEN) >= output.rfind(ENTER_SCREEN)
        if not (
            is_restored
            and (status, errors) == (0, b"")
            or is_restored
            and status == 1
            and is_one_message_on_memory(errors)
        ):
            wrong[env["FAIL_AT"]] = status, errors, is_restored
        pty.close()
    assert wrong == {}


def test_a_file_that_is_overwritten_while_open_is_not_misread(terminal, xpview):
    def with_note(note):
        plane = Plane("/host:CPU")
        return space(plane.line("main", [plane.event("work", 0, 1000, note=note)]))

    assert "first" in terminal.open(with_note("first"), size="120x24")
    path = xpview.directory / "host.xplane.pb"
    os.utime(path, (1, 1))
    terminal.press("l", "first")
    path.write_bytes(with_note("other"))
    terminal.press(
        "l", "host.xplane.pb was cut or overwritten while it was open", without=["other"]
    )
    terminal.press("r", "other")
    path.write_bytes(b"")
    terminal.press("l", "was cut or overwritten")
    terminal.press("q", "exit status 0")


def test_a_file_that_is_renamed_over_stays_as_it_was_opened(terminal, xpview):
    terminal.open(gpu_run(), pane="overview", size="120x30")
    os.replace(xpview.directory / xpview.write(b"x", "new"), xpview.directory / "host.xplane.pb")
    terminal.press("2 / gemm Enter v", "correlation_id", without=["overwritten"])


@pytest.mark.parametrize("kind", ["chrome", "xplane"])
def test_a_file_that_is_cut_during_an_export_fails_it(xpview, kind):
    """The export blocks on a named pipe, once the profile is loaded."""
    plane = Plane("/host:CPU")
    events = [plane.event("work", 10 * i, 5, note="x" * 100) for i in range(20_000)]
    path = xpview.directory / xpview.write(space(plane.line("main", events)))
    os.mkfifo(xpview.directory / "pipe")
    command = [XPVIEW, "export", kind, "-o", xpview.directory / "pipe", path]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as export:
        with (xpview.directory / "pipe").open("rb") as pipe:
            os.truncate(path, 100)
            pipe.read()
        errors = export.stderr.read()
    assert (export.returncode, errors) == (
        1,
        b"xpview: host.xplane.pb was cut or overwritten while it was open\n",
    )


def small_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


@pytest.mark.parametrize("kind", ["chrome", "xplane", "op-profile", "folded", "pprof", "summary"])
@pytest.mark.starves
def test_a_full_disk_fails_an_export_and_keeps_the_old_file(xpview, kind):
    path, old = xpview.write(tpu_run()), xpview.write(b"old", "out/kept")
    xpview.run("export", kind, "--force", "-o", old, path, status=1, preexec_fn=small_disk)
    assert xpview.errors == "xpview: cannot write out/kept: File too large\n"
    assert [file.read_bytes() for file in (xpview.directory / "out").iterdir()] == [b"old"]
    xpview.run("export", kind, "-o", "/dev/full", path, status=1)
    assert xpview.errors == "xpview: cannot write /dev/full: No space left on device\n"


@pytest.mark.starves
def test_a_full_tmpdir_is_named_and_the_terminal_restored(xpview):
    path = xpview.directory / xpview.write(gzip.compress(tpu_run()), "a.gz")
    env = {"TMPDIR": str(xpview.directory)}
    pty = Pty(path, env=env, stderr=subprocess.PIPE, preexec_fn=small_disk)
    pty.read_until(None)
    errors = pty.process.communicate()[1].decode()
    assert (pty.process.returncode, pty.is_restored(), errors.count("\n")) == (1, True, 1)
    assert f"cannot unpack it in {xpview.directory}: File too large; set TMPDIR" in errors
    pty.close()


@pytest.mark.parametrize("on_signal", [signal.SIG_DFL, signal.SIG_IGN])
@pytest.mark.parametrize("command", ["report events", "export chrome -o -", "export xplane -o -"])
def test_a_closed_pipe_ends_it_quietly(xpview, command, on_signal):
    path = xpview.write(space(one_thread(*[("work", 10 * i, 5) for i in range(20_000)])))
    reader, writer = os.pipe()
    os.close(reader)
    status = -signal.SIGPIPE if on_signal == signal.SIG_DFL else 0
    xpview.run(
        *command.split(),
        path,
        status=status,
        stdout=writer,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, on_signal),
    )
    os.close(writer)
    assert xpview.errors == ""


def test_allocators_are_not_read_from_a_file_that_was_overwritten(terminal, xpview):
    terminal.open(allocating_run(), size="120x24")
    path = xpview.directory / "host.xplane.pb"
    path.write_bytes(bytes(path.stat().st_size))
    terminal.press("4", "host.xplane.pb was cut or overwritten while it was open")
