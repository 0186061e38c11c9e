"""The demo's robot, in a process of its own so that it does not share the service's interpreter lock.

It reads the service's address, and any pairing, from standard input, drives until that closes, and prints
its count of contacts. The pipe closes however the demo ends, so the process is never left behind.
"""

import signal
import subprocess
import sys
import threading
from contextlib import suppress

from pilotage_protocol.errors import PilotageError

NAME = "sim"
_EXIT_S = 5.0


class DemoRobot:
    def __init__(self) -> None:
        # -P: a file in the working directory must not stand in for a module.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def connect(self, address: str, pairing: str) -> None:
        self.check()
        print(address, pairing, file=self._process.stdin, flush=True)

    def check(self) -> None:
        if self._process.poll() is not None:
            raise PilotageError(f"the simulated robot ended early, with status {self._process.returncode}")

    def close(self) -> int | None:
        """Returns how often the robot truly touched something, unless it died without saying."""
        with suppress(subprocess.TimeoutExpired):
            report = self._process.communicate(timeout=_EXIT_S)[0]
            return int(report) if report else None
        self._process.kill()
        self._process.communicate()
        return None


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from pilotage.cli.demo_house import START, demo_house
    from pilotage.sim.live import LiveRobot
    from pilotage.sim.robot import SimulatedRobot

    robot = SimulatedRobot(demo_house(), START)
    robot.observe()  # Compiles the renderer while the service compiles its own kernels.
    address, _, pairing = sys.stdin.readline().strip().partition(" ")
    if address:
        live = LiveRobot(robot, address, NAME, pairing=pairing or None)

        def stop_when_input_closes() -> None:
            sys.stdin.read()
            live.stop()

        threading.Thread(target=stop_when_input_closes, daemon=True).start()
        live.run()
    with suppress(OSError), open(sys.stdout.fileno(), "w", closefd=False) as report:
        print(robot.contacts, file=report)


if __name__ == "__main__":
    _main()
