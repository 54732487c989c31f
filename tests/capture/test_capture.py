"""xpview capture, against stand-ins for jobs."""

import os
import pathlib
import resource
import signal
import socket
import subprocess
import threading

import grpc
import pytest
from conftest import XPVIEW
from profiles import field, message, tpu_run
from stand_ins import RawServer, framed
from terminal import eventually

PROFILE = tpu_run()
HOST_LEVEL, PYTHON_LEVEL, VERSION, DURATION = 2, 4, 5, 9


@pytest.fixture
def nobody():
    """A port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def capture(xpview, *arguments, **more):
    printed = xpview.run("capture", "--duration", "10ms", "-o", "logs", *arguments, **more)
    return xpview.directory / printed.strip() if printed else None


def start(xpview, *addresses):
    command = [XPVIEW, "capture", "--duration", "2m", "-o", "logs", *addresses]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        command,
        cwd=xpview.directory,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    )


def file_of(address):
    return address.replace(":", "_") + ".xplane.pb"


def contents(run):
    return {path.name: path.read_bytes() for path in run.iterdir()}


def test_a_capture_is_saved_as_xprof_lays_it_out_and_opens(xpview, job):
    it = job()
    printed = xpview.run("capture", str(it.port), "--duration", "0.05s")
    (request,) = it.requests
    assert (printed, xpview.errors) == (f"xpview-captures/plugins/profile/{request.session}\n", "")
    assert contents(xpview.directory / printed.strip()) == {file_of(it.address): PROFILE}
    assert xpview.report("steps", "xpview-captures") == xpview.report("steps", PROFILE)
    assert request.options == {1: 1, HOST_LEVEL: 2, 3: 1, VERSION: 1, 7: 1, DURATION: 50}
    assert request.wants_reply
    assert it.snapshots == []


def test_each_capture_is_a_new_run_and_a_new_session(xpview, job):
    it = job()
    runs = {capture(xpview, it.address) for _ in range(3)}
    assert len(runs) == len({request.session for request in it.requests}) == 3


def test_jobs_are_traced_at_once_however_they_are_listed(xpview, job):
    together = threading.Barrier(3, timeout=20)

    def answer(request, call):
        together.wait()
        return field(8, tpu_run(host=request.host))

    a, b, c = (job(answer) for _ in range(3))
    run = capture(xpview, f"grpc://{a.address},grpc://{b.address}", c.address, str(c.port))
    assert set(contents(run)) == {file_of(it.address) for it in (a, b, c)}
    assert len({row["host"] for row in xpview.report("steps", run)}) == 3


def test_a_name_is_looked_up_and_proxies_are_ignored(xpview, job, nobody):
    address = f"localhost:{job().port}"
    proxies = dict.fromkeys(("http_proxy", "all_proxy", "grpc_proxy"), f"http://{nobody}")
    assert set(contents(capture(xpview, address, env=proxies))) == {file_of(address)}


def test_a_reply_may_pass_the_window_and_have_other_fields(xpview, job):
    large = os.urandom(1 << 20) * 70
    tool = message(f1="../../escaped", f2=b"data")
    run = capture(xpview, job(lambda *_: message(f6=tool, f8=large, f7=0, f99=1.5)).address)
    (saved,) = (path for path in xpview.directory.rglob("*") if path.is_file())
    assert saved.parent == run
    assert saved.read_bytes() == large
    saved.unlink()


def test_a_job_that_might_hang_is_not_asked_for_host_events(xpview, job):
    old, new = job(old=True), job()
    assert len(contents(capture(xpview, old.address, new.address))) == 2
    assert [it.requests[0].options[HOST_LEVEL] for it in (old, new)] == [0, 2]
    assert old.requests[0].options[VERSION] == 1
    assert PYTHON_LEVEL not in old.requests[0].options
    assert f"warning: {old.address}: only devices" in xpview.errors
    assert "--host-events" in xpview.errors
    assert new.address not in xpview.errors


def test_host_events_can_be_demanded(xpview, job):
    old = job(old=True)
    capture(xpview, old.address, "--host-events")
    assert (old.requests[0].options[HOST_LEVEL], xpview.errors) == (2, "")


def test_a_file_that_the_job_saves_on_a_shared_disk_is_the_run(xpview, job):
    it = job(lambda request, call: request.save(PROFILE) or b"", old=True)
    assert contents(capture(xpview, it.address)) == {file_of(it.address): PROFILE}


def test_a_file_on_the_jobs_own_disk_is_named(xpview, job):
    it = job(lambda *_: b"", old=True)
    assert capture(xpview, it.address, status=1) is None
    root = xpview.directory.resolve() / "logs/plugins/profile"
    assert f"127.0.0.1:{root}/{it.requests[0].session}/{file_of(it.address)}" in xpview.errors


def refuse(text):
    return lambda request, call: call.abort(grpc.StatusCode.INTERNAL, text)


@pytest.mark.parametrize(
    ("how", "advice"),
    [
        ({"answer": refuse("Another profiling session active.")}, "busy with another capture"),
        ({"answer": refuse("100% \x1b[2Jé")}, r"status 13: 100% \x1b[2Jé"),
        ({"answer": refuse("x" * 5000), "old": True}, "a directory that the job can write to"),
        ({"answer": lambda *_: message(f7=1, f8=PROFILE)}, "longer --duration"),
        ({"answer": lambda *_: message(f7=1, f8=PROFILE), "old": True}, "add --host-events"),
        ({"answer": lambda it, _: it.save(PROFILE) or field(7, 1), "old": True}, "is empty"),
        ({"serves": (), "old": True}, "some other gRPC service"),
    ],
)
def test_a_failure_says_what_to_do_and_leaves_nothing(xpview, job, how, advice):
    it = job(**how)
    assert capture(xpview, it.address, status=1) is None
    assert xpview.errors.startswith(f"xpview: {it.address}: ")
    assert advice in xpview.errors
    assert list(xpview.directory.iterdir()) == []


def test_no_server_names_the_line_to_add_and_the_others_are_kept(xpview, job, nobody):
    it = job()
    assert contents(capture(xpview, nobody, it.address, status=1)) == {file_of(it.address): PROFILE}
    assert f"{nobody}: cannot connect" in xpview.errors
    assert f"jax.profiler.start_server({nobody.split(':')[1]})" in xpview.errors
    assert "only 1 of the 2 jobs" in xpview.errors


def test_a_stopped_job_does_not_hold_up_the_others_for_ever(xpview, job):
    silent = RawServer(stays=True)
    assert len(contents(capture(xpview, silent.address, job().address, status=1))) == 1
    assert f"{silent.address}: connected, but had no answer" in xpview.errors


def test_a_web_server_is_told_apart(xpview):
    capture(xpview, RawServer(b"HTTP/1.1 400 Bad Request\r\n\r\n").address, status=1)
    assert "does not answer gRPC" in xpview.errors


WHOLE = framed(field(8, PROFILE))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (WHOLE[:-1], b"0", "cut short"),
        (b"", b"0", "cut short"),
        (WHOLE + WHOLE, b"0", "goes on after its end"),
        (b"\1" + WHOLE[1:], b"0", "compressed"),
        (b"\0\x80\0\0\0", b"0", "over 2 GiB"),
        (framed(field(8, PROFILE)[:-1]), b"0", "runs past its end"),
        (framed(b"\xff" * 30), b"0", "no protobuf"),
        (WHOLE, None, "lost during the capture"),
        (WHOLE, b"fine", "lost during the capture"),
    ],
    ids=range(9),
)
def test_a_damaged_reply_is_not_saved(xpview, body, status, cause):
    capture(xpview, RawServer.replying(body, status).address, status=1)
    assert cause in xpview.errors
    assert list(xpview.directory.iterdir()) == []


@pytest.mark.needs_build
def test_the_fuzz_target_agrees_with_the_cursor(xpview):
    """These are also its seeds."""
    reply = framed(message(f6=message(f1="a"), f7=1, f8=[b"one", b"two" * 100], f9=0.5))
    names = [xpview.write(reply[:size], f"reply-{size}") for size in (*range(20), len(reply))]
    replay = pathlib.Path(XPVIEW).parent / "tests/fuzz/replay"
    env = os.environ | {"XPVIEW_FUZZ": "reply"}
    printed = subprocess.check_output([replay, *names], cwd=xpview.directory, env=env, text=True)
    assert printed == "replayed 21\n"


def test_ctrl_c_ends_the_capture_early_and_keeps_it(xpview, job):
    it = job()
    running = start(xpview, it.address)
    assert eventually(lambda: it.is_tracing)
    running.send_signal(signal.SIGINT)
    printed, errors = running.communicate(timeout=30)
    assert (running.returncode, errors, it.terminated) == (0, "", [it.requests[0].session])
    assert contents(xpview.directory / printed.strip()) == {file_of(it.address): PROFILE}


def test_a_second_ctrl_c_gives_up_on_a_slow_job_and_keeps_the_rest(xpview, job):
    released = threading.Event()
    quick, slow = job(), job(lambda *_: released.wait(30) and b"")
    running = start(xpview, quick.address, slow.address)
    assert eventually(lambda: quick.is_tracing and slow.is_tracing)
    running.send_signal(signal.SIGINT)

    def connections():
        links = pathlib.Path(f"/proc/{running.pid}/fd").iterdir()
        return sum("socket:" in os.path.realpath(link) for link in links if int(link.name) > 2)

    assert eventually(lambda: connections() == 1)
    running.send_signal(signal.SIGINT)
    printed, errors = running.communicate(timeout=30)
    released.set()
    assert running.returncode == 1
    assert f"{slow.address}: given up" in errors
    assert contents(xpview.directory / printed.strip()) == {file_of(quick.address): PROFILE}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_being_ended_frees_the_job_and_hides_no_earlier_run(xpview, job, ending):
    it = job()
    earlier = capture(xpview, it.address)
    running = start(xpview, it.address)
    assert eventually(lambda: it.is_tracing)
    running.send_signal(ending)
    running.communicate(timeout=30)
    assert running.returncode == -ending
    assert eventually(lambda: not it.is_tracing)
    assert xpview.report("steps", "logs") == xpview.report("steps", earlier)
    assert ending == signal.SIGKILL or list(earlier.parent.iterdir()) == [earlier]


def test_a_job_is_not_traced_if_there_is_nowhere_to_save(xpview, job):
    it = job()
    xpview.write(b"mine", "logs")
    capture(xpview, it.address, status=1)
    assert xpview.errors.startswith("xpview: cannot save in logs: Not a directory")
    assert it.requests == []


@pytest.mark.starves
@pytest.mark.parametrize("size", [2000, 1 << 20])
def test_a_full_disk_is_named(xpview, job, size):
    it = job(lambda *_: field(8, bytes(size)))
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # noqa: E731
    capture(xpview, it.address, status=1, preexec_fn=limit)
    assert "File too large" in xpview.errors
    assert list(xpview.directory.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["capture"], "which job?"),
        *(
            (["capture", text], "is no address")
            for text in ("logs", "0", "65536", "a:", ":1", "../a:1", "::1", "[]:1", "a b:1", ",")
        ),
        (["capture", "x", "--duration", "0"], "--duration cannot be"),
        (["capture", "x", "--duration", "2"], "--duration cannot be"),
        (["capture", "x", "--pane", "none"], "no pane"),
        (["capture", "x", "--format", "json"], "not for xpview capture"),
        (["capture", "x", "-o", ""], "-o needs a value"),
        (["--demo", "--duration", "1s"], "for xpview capture"),
    ],
)
def test_mistakes_are_usage_errors(xpview, arguments, cause):
    xpview.run(*arguments, status=2)
    assert cause in xpview.errors


def test_on_a_terminal_it_shows_progress_and_then_the_run(terminal, job, nobody):
    it = job()
    terminal.shell(f"trap : INT; {XPVIEW} capture --duration 10m --pane steps {it.port} {nobody}")
    assert eventually(lambda: "of 600 s; Ctrl-C ends it early" in terminal.screen())
    terminal.press("C-c", "5 Steps", f"1 of 2 jobs failed. {nobody}: cannot connect")
    terminal.press("q", f"xpview-captures/plugins/profile/{it.requests[0].session}", "status 1")
