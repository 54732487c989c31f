"""A bare pty, where the test plays the terminal."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios

from conftest import XPVIEW

QUERY, ANSWER = b"\x1b[5n", b"\x1b[0n"
ENTER_SCREEN, LEAVE_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"


class Pty:
    """SIGHUP is ignored, as under nohup."""

    def __init__(self, *arguments, env=None, **more):
        self.master, self.slave = os.openpty()
        self.set_size(80, 24)
        self.modes = termios.tcgetattr(self.slave)
        usual = {k: v for k, v in os.environ.items() if k != "TMUX"}
        hang_up = signal.signal(signal.SIGHUP, signal.SIG_IGN)
        interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.process = subprocess.Popen(
            [XPVIEW, *arguments],
            stdin=self.slave,
            stdout=self.slave,
            env=usual | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | (env or {}),
            start_new_session=True,
            **more,
        )
        signal.signal(signal.SIGHUP, hang_up)
        signal.signal(signal.SIGINT, interrupt)

    def set_size(self, columns, rows):
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read(self, quiet=0.5, answer=True):
        """All that is written until the first frame has come and the program falls quiet."""
        output = b""
        while select.select([self.master], [], [], quiet if output else 10)[0]:
            chunk = os.read(self.master, 65536)
            output += chunk
            if answer:
                os.write(self.master, ANSWER * chunk.count(QUERY))
        return output

    def read_until(self, wanted):
        """All that is written until that, or if it is None, until the program ends."""
        output, ended = b"", os.pidfd_open(self.process.pid)
        while wanted is None or wanted not in output:
            ready = select.select([self.master, ended], [], [], 60)[0]
            assert ready, f"no {wanted} came after {output[-300:]}"
            # It may have written its last between the looks at the two.
            if self.master not in ready and not select.select([self.master], [], [], 0)[0]:
                break
            answered = output.count(QUERY)
            output += os.read(self.master, 65536)
            os.write(self.master, ANSWER * (output.count(QUERY) - answered))
        os.close(ended)
        return output

    def press(self, keys):
        """All that is written up to the end of the next frame."""
        os.write(self.master, keys.encode())
        return self.read_until(QUERY)

    def is_restored(self):
        return termios.tcgetattr(self.slave) == self.modes

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        os.close(self.master)
