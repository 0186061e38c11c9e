import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from pilotage_protocol.messages import FrameHeader, Goodbye
from tests.client.bench import FORWARD

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")


@contextmanager
def moving_program(router, style, tmp_path, rootpath):
    log = tmp_path / "speeds"
    command = [sys.executable, "-m", "tests.client.program", router.address, style]
    with (
        log.open("w") as speeds,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=speeds, cwd=rootpath) as process,
    ):
        try:
            while not log.read_text().endswith("0.3\n"):
                router.answer(router.expect(FrameHeader), FORWARD)
            yield process
        finally:
            process.kill()
    first, *_, last = log.read_text().split()
    assert (first, last) == ("0.0", "0.0")


@pytest.mark.parametrize(
    ("style", "ending", "status"),
    [
        ("plain", "SIGTERM", 143),
        ("plain", "SIGHUP", 129),
        ("plain", "SIGINT", -2),
        ("own-handler", "SIGTERM", 0),
        ("thread", "SIGTERM", -15),
        ("thread", "SIGHUP", -1),
        ("thread", "return", 0),
        ("fork", "SIGTERM", 143),
        ("fork-thread", "SIGTERM", -15),
    ],
)
def test_zeros_come_last_however_the_program_ends(router, tmp_path, pytestconfig, style, ending, status):
    with moving_program(router, style, tmp_path, pytestconfig.rootpath) as process:
        if ending == "return":
            process.stdin.close()
        else:
            process.send_signal(signal.Signals[ending])
        while isinstance(message := router.expect(FrameHeader | Goodbye), FrameHeader):
            router.answer(message, FORWARD)
        assert process.wait(20) == status


def test_a_hang_up_that_the_user_chose_to_ignore_is_ignored(router, tmp_path, pytestconfig):
    with moving_program(router, "nohup", tmp_path, pytestconfig.rootpath) as process:
        process.send_signal(signal.SIGHUP)
        later_ns = time.monotonic_ns() + 300_000_000
        router.expect(FrameHeader, lambda frame: frame.stamp_ns > later_ns)
        process.terminate()
        assert process.wait(20) == 143


def test_signal_handlers_are_put_back(make_robot):
    before = signal.getsignal(signal.SIGTERM)
    with make_robot():
        assert signal.getsignal(signal.SIGTERM) != before
    assert signal.getsignal(signal.SIGTERM) == before
