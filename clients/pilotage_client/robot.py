"""The robot's side of Pilotage: frames out, wheel commands in."""

import gc
import inspect
import logging
import secrets
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

from numpy.typing import ArrayLike
from pydantic import ValidationError

from pilotage_client.capture import Intake
from pilotage_client.channel import Channel, refuse_misplaced_pairing
from pilotage_client.errors import RobotError
from pilotage_client.exits import halting_on_exit
from pilotage_client.latch import Latch
from pilotage_client.link import Link
from pilotage_client.watchdog import Watchdog
from pilotage_protocol.errors import describe_invalid
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import Hello
from pilotage_protocol.pairing import Pairing
from pilotage_protocol.plan import Command

logger = logging.getLogger(__name__)


class Robot:
    """A context manager. Inside it, `drive` is called about 50 times a second from the SDK's own thread.

    `drive` gets zeros first, zeros last, and zeros whenever no fresh plan allows motion.
    `start` is the robot's (x, y, yaw) in the map frame; it is used once, and never on reconnection.
    `pairing`, from `pilotage pair NAME`, holds the address, the name and the keys for a secure service.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        name: str | None = None,
        pairing: str | None = None,
        body: Body,
        camera: Camera,
        drive: Callable[[Command], object],
        start: ArrayLike | None = None,
    ) -> None:
        if not callable(drive) or inspect.iscoroutinefunction(drive):
            raise RobotError("drive must be a plain function of one Command, not an async one")
        refuse_misplaced_pairing(address, name)
        self._pairing = None if pairing is None else Pairing.parse(pairing)
        if self._pairing:
            if name not in (None, self._pairing.name):
                raise RobotError(f"the pairing is for a robot named {self._pairing.name}, not {name}")
            address, name = address or self._pairing.address, self._pairing.name
        if address is None or name is None:
            raise RobotError("give an address and a name, or the pairing from `pilotage pair NAME`")
        fields: dict[str, Any] = {"name": name, "body": body, "camera": camera, "start": start}
        try:
            self._hello = Hello(run_id=secrets.token_hex(8), **fields)
        except ValidationError as error:
            raise RobotError(describe_invalid(error.errors())) from None
        if self._hello.camera is None:
            raise RobotError("camera=None is not supported: the service tracks and maps from depth images")
        self._address, self._camera = address, self._hello.camera
        self._latch = Latch()
        self._intake = Intake(self._camera)
        self._watchdog = Watchdog(drive, self._hello.body, self._latch)
        self._link: Link | None = None
        self._exit: ExitStack | None = None

    def __enter__(self) -> Self:
        if self._exit is not None:
            raise RobotError("a Robot runs once; make a new one")
        self._exit = ExitStack()
        try:
            self._exit.enter_context(halting_on_exit(self._halt))
            # A full collection halts every thread: for a quarter of a second, if it walks large libraries.
            if not gc.get_freeze_count():
                self._exit.callback(gc.unfreeze)
            gc.freeze()
            self._watchdog.start()
            self._link = Link(
                Channel(self._address, self._pairing), self._hello, self._camera, self._watchdog, self._latch
            )
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._halt()
        self._link = None
        if self._exit is not None:
            self._exit.close()
        if self._latch.fault is not None:
            logger.error("%s ended with a fault: %s", self._hello.name, self._latch.fault)

    @property
    def connected(self) -> bool:
        """Whether the service has welcomed this robot, and still answers."""
        link = self._link
        return link is not None and link.connected

    @property
    def stopped(self) -> bool:
        """Whether a stop or a fault is latched on the robot."""
        return self._latch.stop is not None

    def send(
        self,
        depth: ArrayLike | None = None,
        colour: ArrayLike | None = None,
        odometry: ArrayLike | None = None,
        *,
        stamp_ns: int | None = None,
        frame_number: int | None = None,
        pan_rad: float = 0.0,
        pose: ArrayLike | None = None,
        reference_pose: ArrayLike | None = None,
    ) -> None:
        """Copies the frame and returns at once. If the link is busy or down, the newest frame wins.

        `depth` is uint16 in the camera's `depth_scale_m`, or float metres; `colour` is uint8 RGB.
        `odometry` (cumulative) and `reference_pose` (only logged) are (x, y, yaw); an external `pose` is
        refused. `stamp_ns` is the capture time by `time.monotonic_ns()`, and defaults to now.
        """
        link = self._link
        if link is None:
            raise RobotError("send works only inside `with Robot(...) as robot:`")
        if self._latch.fault is not None:
            raise RobotError(self._latch.fault) from self._latch.fault_cause
        poses = {"odometry": odometry, "pose": pose, "reference_pose": reference_pose}
        capture = self._intake.take(
            depth, colour, stamp_ns, frame_number=frame_number, pan_rad=pan_rad, **poses
        )
        if capture is not None:
            link.offer(capture)

    def stop(self, reason: str = "stopped on the robot") -> None:
        """Zeros the wheels until an operator resumes. Needs no link; safe in any thread or signal handler."""
        self._latch.set(reason)
        self._watchdog.play(None)
        if link := self._link:
            link.wake()

    def _halt(self) -> None:
        self._watchdog.close()
        if link := self._link:
            link.close()
