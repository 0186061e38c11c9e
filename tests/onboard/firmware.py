"""A motor controller on a pseudo-terminal."""

import os
import select
import time

import pytest

tty = pytest.importorskip("tty", reason="needs pseudo-terminals")


class Firmware:
    """The far end of examples/serial_base.py. It has no time-out, so only zeros stop it."""

    def __init__(self):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(self._slave)
        self.orders = [(0.0, 0.0, 0.0)]
        """The time, and the speeds of the left and right wheels."""
        self._unfinished = b""

    def listen(self, timeout_s):
        if select.select([self._master], [], [], timeout_s)[0]:
            *lines, self._unfinished = (self._unfinished + os.read(self._master, 65536)).split(b"\n")
            self.orders += [
                (time.monotonic(), *map(float, line.split()[1:])) for line in lines if line.startswith(b"V")
            ]

    def say(self, text):
        if select.select([], [self._master], [], 0)[1]:
            os.write(self._master, text.encode())

    def close(self):
        os.close(self._master)
        os.close(self._slave)
