"""What goes wrong in terminals over SSH."""

import base64
import os
import pathlib
import signal
import termios
import time

import pytest
from bare_pty import ANSWER, LEAVE_SCREEN, QUERY, Pty
from conftest import XPVIEW
from profiles import one_thread, space, tpu_run
from terminal import eventually


@pytest.fixture
def pty(xpview):
    session = Pty("--pane=timeline", xpview.directory / xpview.write(tpu_run()))
    assert b"XLA Ops" in session.read(quiet=1)
    yield session
    session.process.kill()
    session.process.wait()


@pytest.mark.parametrize("name", ["xterm-unheard-of", "vt100", "xterm", "screen", "''"])
def test_other_terminals_work(terminal, name):
    terminal.open(tpu_run(), env=f"TERM={name}", ready="─ fusion.1 ─")
    terminal.press("Right", "─ while.2 ─")
    terminal.press("q", "exit status 0")


def test_a_dumb_terminal_is_pointed_to_the_reports(terminal):
    assert "xpview report" in terminal.open(tpu_run(), env="TERM=dumb", ready="exit status 1")


@pytest.mark.parametrize(
    ("env", "unicode"), [("LANG=xx_XX.UTF-8", True), ("LC_CTYPE=UTF-8", True), ("LANG=C", False)]
)
def test_a_missing_locale_still_draws(terminal, env, unicode):
    assert terminal.open(tpu_run(), env=env).isascii() != unicode


def test_no_color_leaves_the_selection_visible(terminal):
    terminal.open(tpu_run(), "--pane", "ops", env="NO_COLOR=1")
    screen = terminal.screen("-e")
    assert "[38;" not in screen
    assert "[48;" not in screen
    assert "\x1b[7m" in next(line for line in screen.splitlines() if "All ops" in line)


def test_wide_and_hostile_names_stay_in_their_cells(terminal):
    names = ["矩阵乘法" * 9, "a\x1b[2J\r\b%s%n", "\u202eabc"]
    data = space(one_thread(*((name, 10 * i, 9 - i) for i, name in enumerate(names))))
    lines = terminal.open(data, "--pane", "stats").splitlines()
    assert r"a\x1b[2J\r\x08%s%n" in lines[4]
    assert r"\u202eabc" in lines[5]
    assert len({len(line) + sum(c >= "\u4e00" for c in line) for line in lines[2:6]}) == 1
    terminal.press("/ 阵 Enter", "match 1/1")


def test_escape_never_quits_and_unknown_sequences_do_nothing(terminal):
    terminal.open(tpu_run())
    terminal.tmux("send-keys", "-l", "\x1b[<0;3;1M\x1b[99;4q")
    terminal.press("Escape", "─ fusion.1 ─")
    terminal.press("l", "─ while.2 ─")


@pytest.mark.parametrize(
    "pane", ["timeline", "ops", "memory", "overview", "roofline", "hlo", "source"]
)
def test_any_size_works_in_a_prompt_too_whatever_the_environment_says(terminal, pane):
    terminal.open(tpu_run(), "--pane", pane, env="LINES=5 COLUMNS=20")
    for columns, rows in [(1, 1), (2, 3), (19, 4), (300, 2), (7, 90)]:
        terminal.tmux("resize-window", "-x", str(columns), "-y", str(rows))
        terminal.send("w l j ? q S q")
        time.sleep(0.05)
    terminal.send("/ zzz")
    terminal.tmux("resize-window", "-x", "120", "-y", "30")
    assert eventually(lambda: terminal.screen().splitlines()[29].startswith("/zzz"))
    assert len(terminal.expect("2x TPU v0").splitlines()[0]) == 119


def test_suspend_gives_the_shell_its_terminal(terminal, xpview):
    terminal.shell("PS1='$ ' bash --norc")
    terminal.tmux("send-keys", f"{XPVIEW} --pane timeline {xpview.write(tpu_run())}", "Enter")
    terminal.expect("? help")
    terminal.press("C-z", "Stopped", without=["? help", "[0n"])
    terminal.press("fg Enter", "? help")
    terminal.press("l", "─ while.2 ─")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_restores_the_terminal(pty, number):
    pty.process.send_signal(number)
    assert LEAVE_SCREEN in pty.read()
    assert pty.process.wait(30) == -number
    assert termios.tcgetattr(pty.slave) == pty.modes


PASTE_ON, PASTE_OFF = b"\x1b[?2004h", b"\x1b[?2004l"


def paste(terminal, text, *expected):
    terminal.tmux("set-buffer", "--", text)
    terminal.tmux("paste-buffer", "-p")
    return terminal.expect(*expected)


def test_pasted_text_is_never_keys(terminal, xpview):
    terminal.open(tpu_run(), pane="ops")
    paste(terminal, "W\nq\x1b[Aq\n" * 500, "goes only into a prompt")
    assert [path.name for path in xpview.directory.iterdir()] == ["host.xplane.pb"]
    terminal.press("/", without=["goes only"])
    paste(terminal, "\nfusi\x15ón\r\n\tq\x1b[2x\n", "/fusión q[2x")
    paste(terminal, "q" * 2000, "/fusión q[2x   too long")
    terminal.press("Escape", "? help")
    terminal.press(":", "Find a pane")
    paste(terminal, "kern\n", "or an action: kern")


def test_a_paste_ends_however_slowly_its_mark_comes(pty):
    os.write(pty.master, b"\x1b[200~q\x1b[2")
    time.sleep(0.3)
    assert b"into a prompt" in pty.press("01~")
    os.write(pty.master, b"q")
    assert PASTE_OFF in pty.read_until(None)
    assert pty.process.wait(30) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGABRT])
def test_the_paste_mode_goes_off_at_a_signal_or_a_crash(pty, number):
    pty.process.send_signal(number)
    assert PASTE_OFF in pty.read_until(None)


def test_the_paste_mode_is_off_while_another_program_has_the_terminal(pty):
    pty.process.send_signal(signal.SIGTSTP)
    output = pty.read_until(LEAVE_SCREEN)
    pty.process.send_signal(signal.SIGCONT)
    output += b"" if PASTE_ON in output else pty.read_until(PASTE_ON)
    assert output.index(PASTE_OFF) < output.index(LEAVE_SCREEN) < output.index(PASTE_ON)


def test_a_lost_connection_ends_it_even_with_sighup_ignored(pty):
    os.close(pty.master)
    assert pty.process.wait(30) == 0


def test_left_alone_it_does_not_wake(pty):
    status = pathlib.Path(f"/proc/{pty.process.pid}/status")
    before = [line for line in status.read_text().splitlines() if "ctxt" in line]
    time.sleep(1)
    assert [line for line in status.read_text().splitlines() if "ctxt" in line] == before


def test_frames_wait_for_a_slow_link_and_never_clear_the_screen(pty):
    for _ in range(20):
        os.write(pty.master, b"w")
        time.sleep(0.01)
    stalled = pty.read(quiet=0.2, answer=False)
    assert stalled.count(QUERY) == 2
    os.write(pty.master, ANSWER * 2)
    caught_up = pty.read()
    assert caught_up.count(QUERY) == 1
    assert b"\x1b[2J" not in stalled + caught_up


@pytest.mark.parametrize("pane", "23")
def test_without_the_details_a_move_sends_under_300_bytes(pty, pane):
    pty.set_size(200, 50)
    pty.process.send_signal(signal.SIGWINCH)
    os.write(pty.master, f"20{pane}Djk".encode())
    pty.read(quiet=1)
    sizes = [len(pty.press(key)) for key in ("llhhjjkk" if pane == "2" else "jjkk")]
    assert all(30 < size < 300 for size in sizes), sizes


def test_the_details_stay_hidden_from_pane_to_pane(terminal):
    terminal.open(tpu_run(), ready="─ fusion.1 ─")
    terminal.press("D", "Details hidden", "─ fusion.1  ", without=["category"])
    terminal.press("3 *", "fusion.1", without=["─ fusion.1", "bound"])
    terminal.press("D", "─ fusion.1 ─", "bound")
    terminal.press("2", "─ fusion.1 ─", "category")


def test_the_selection_is_sent_as_osc_52(pty):
    os.write(pty.master, b"y")
    assert b"\x1b]52;c;" + base64.b64encode(b"fusion.1") + b"\a" in pty.read()


def test_inside_tmux_the_selection_goes_to_its_buffer(terminal):
    terminal.open(tpu_run())
    terminal.press("y", "Sent to tmux's buffer")
    assert terminal.tmux("show-buffer") == "fusion.1"


def test_the_mouse_is_off_until_asked_for(pty):
    os.write(pty.master, b"M")
    assert b"1000h" in pty.read()
    os.write(pty.master, b"\x1b[<0;27;1M")
    assert b"All ops" in pty.read()
    os.write(pty.master, b"M")
    assert b"1000l" in pty.read()


def test_a_profile_on_standard_input_leaves_the_keyboard_working(terminal, xpview):
    terminal.shell(f"gzip -c {xpview.write(tpu_run())} | {XPVIEW} -")
    terminal.expect("? help")
    terminal.press("3", "All ops")


def test_loading_shows_progress_and_can_be_cancelled(terminal):
    terminal.shell(f"{XPVIEW} - < <(head -c 3000000 /dev/zero; sleep 100)")
    terminal.expect("Loading -", "MiB so far", "q cancel")
    terminal.press("q", "exit status 0", without=["Loading"])


def test_a_bad_file_is_reported_after_the_screen_is_restored(terminal):
    assert "xpview: host.xplane.pb: empty" in terminal.open(b"", ready="exit status 1")


def test_a_file_that_shrinks_is_an_ordinary_error(terminal, xpview):
    terminal.open(tpu_run())
    xpview.write(b"")
    terminal.press("l v", "the file has changed")
