"""A simulated robot in real time, which meets the service as any other robot does."""

import threading
import time
from concurrent.futures import Future
from types import TracebackType
from typing import Self

from pilotage.sim.physics import VirtualRobot
from pilotage.sim.standard import FRAME_RATE_HZ
from pilotage_client.robot import Robot
from pilotage_protocol.plan import Command


class LiveRobot:
    """Call `run`, or use it as a context manager to have it run on a thread of its own."""

    def __init__(
        self,
        robot: VirtualRobot,
        address: str,
        name: str = "sim",
        frame_rate_hz: float = FRAME_RATE_HZ,
        odometry: bool = False,
        pairing: str | None = None,
    ) -> None:
        self.robot = robot
        """The truth, as of the latest frame."""
        self._address, self._name, self._pairing = address, name, pairing
        self._period_s = 1 / frame_rate_hz
        self._sends_odometry = odometry
        self._stopping = threading.Event()
        self._outcome: Future[None] = Future()
        self._lock = threading.Lock()
        self._commands = [(time.monotonic_ns(), Command())]

    def run(self) -> None:
        """Streams frames and obeys the service until `stop` is called."""
        robot = self.robot
        robot.observe()  # Compiles the renderer, so that the first frame is not stale.
        with Robot(
            self._address,
            name=self._name,
            pairing=self._pairing,
            body=robot.body,
            camera=robot.camera,
            drive=self._drive,
            start=robot.pose,
        ) as client:
            due_s = time.monotonic()
            while not self._stopping.wait(max(due_s - time.monotonic(), 0)):
                stamp_ns = self._catch_up()
                odometry = robot.odometry if self._sends_odometry else None
                client.send(*robot.observe(), stamp_ns=stamp_ns, odometry=odometry, pan_rad=robot.pan_rad)
                due_s = max(due_s + self._period_s, time.monotonic())
        self._catch_up()

    def stop(self) -> None:
        """May be called from any thread."""
        self._stopping.set()

    def check(self) -> None:
        """Raises whatever ended the robot's own thread, if anything did."""
        if self._outcome.done():
            self._outcome.result()

    def __enter__(self) -> Self:
        threading.Thread(target=self._run_for_outcome, name="simulated-robot", daemon=True).start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.stop()
        self._outcome.result()

    def _run_for_outcome(self) -> None:
        try:
            self.run()
        except Exception as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(None)

    def _drive(self, command: Command) -> None:
        with self._lock:
            self._commands.append((time.monotonic_ns(), command))

    def _catch_up(self) -> int:
        """Moves the robot as it was commanded up to this instant, which it returns."""
        with self._lock:
            now_ns = time.monotonic_ns()
            given, self._commands = self._commands, [(now_ns, self._commands[-1][1])]
        ends_ns = [*(given_ns for given_ns, _ in given[1:]), now_ns]
        for (given_ns, command), end_ns in zip(given, ends_ns, strict=True):
            self.robot.step(command, (end_ns - given_ns) * 1e-9)
        return now_ns
