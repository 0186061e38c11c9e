"""The camera in a process of its own, where no stall or crash of its driver can hold up the watchdog."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, Self

from pilotage_client.cameras.shot import CameraError, Shot
from pilotage_protocol.errors import PilotageError

OPEN_S = 30.0
STALL_S = 2.0
_RETRY_S = 1.0
_CLOSE_S = 0.5
_RESET_AFTER = 3
"""Failures in a row. Opening the camera again cures most stalls, and is much quicker."""
_RECOVERED_SHOTS = 30

logger = logging.getLogger(__name__)


class CameraProcess:
    """An iterator over the newest shot. It raises `CameraError` on any fault, and is then of no more use."""

    def __init__(self, serial_number: str | None, reset: bool = False) -> None:
        context = multiprocessing.get_context("spawn")
        self._inlet, self._outlet = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_capture, args=(self._outlet, serial_number, reset), name="pilotage-camera", daemon=True
        )
        self._newest: Shot | str | None = None
        self._arrival = threading.Condition()
        self._patience_s = OPEN_S

    def __enter__(self) -> Self:
        self._process.start()
        self._outlet.close()
        threading.Thread(target=self._listen, name="pilotage-camera", daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.terminate()
        self._process.join(_CLOSE_S)
        self._process.kill()
        self._process.join(_CLOSE_S)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Shot:
        with self._arrival:
            self._arrival.wait_for(lambda: self._newest is not None, self._patience_s)
            news, self._newest = self._newest, None
        if not isinstance(news, Shot):
            raise CameraError(news or f"the camera gave no new frame for {self._patience_s:g} s")
        self._patience_s = STALL_S
        return news

    def _listen(self) -> None:
        news = None
        with self._inlet:
            while not isinstance(news, str):
                try:
                    news = self._inlet.recv()
                except (EOFError, OSError):
                    news = "the camera's driver crashed"
                with self._arrival:
                    self._newest = news
                    self._arrival.notify()


@contextmanager
def shots_despite_faults(serial_number: str | None) -> Iterator[Iterator[Shot]]:
    """Raises if the camera does not work at first. From then on it reopens that camera, and no other.

    The camera is closed on leaving the block, so that Ctrl-C reaches the wheels without waiting for it.
    """
    with ExitStack() as running:
        yield _reopening(serial_number, running)


def _reopening(serial_number: str | None, running: ExitStack) -> Iterator[Shot]:
    failures, has_worked, last_cause = 0, False, ""
    while True:
        reset = failures % (_RESET_AFTER + 1) == _RESET_AFTER
        try:
            for count, shot in enumerate(running.enter_context(CameraProcess(serial_number, reset))):
                if count == 0:
                    logger.info("%s", shot.calibration)
                    serial_number, has_worked, last_cause = shot.calibration.serial_number, True, ""
                elif count == _RECOVERED_SHOTS:
                    failures = 0
                yield shot
        except CameraError as error:
            if not has_worked:
                raise
            if str(error) != last_cause:
                logger.warning("%s; the base is stopped, and the camera will be reopened", error)
            running.close()
            time.sleep(_RETRY_S if failures else 0)
            failures, last_cause = failures + 1, str(error)


def _end_with_parent() -> None:
    """An orphan would keep the camera from the robot's next run."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _capture(outlet: Any, serial_number: str | None, reset: bool) -> None:
    """Sends shots, and last the cause of their end."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops the wheels first
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(BrokenPipeError):
        try:
            from pilotage_client.cameras.realsense import live_shots

            with closing(live_shots(serial_number, reset)) as shots:
                for shot in shots:
                    outlet.send(shot)
        except PilotageError as error:
            outlet.send(str(error))
        except (RuntimeError, ValueError) as error:
            outlet.send(f"the camera failed: {' '.join(str(error).split())}")
