"""RealSense recordings, `.bag` and `.db3`."""

import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pilotage_client.cameras.sensors import Sensors, rs
from pilotage_client.cameras.shot import CameraError, Shot


def recorded_shots(path: Path) -> Generator[Shot, None, None]:
    """Every depth frame once, at full size, as fast as they are taken."""
    try:
        playback = rs.context().load_device(str(path))
        playback.set_real_time(False)
        sensors = Sensors(playback, _Timeline().stamp_of, thinned=False)
        with ExitStack() as after_stopping, sensors:
            try:
                while True:
                    # The end of the file looks like a time-out, and frames may follow the change of status.
                    ended = playback.current_status() == rs.playback_status.stopped
                    if shot := sensors.next_shot():
                        yield shot
                    elif ended:
                        return
            finally:
                after_stopping.enter_context(_draining(sensors))
    except (RuntimeError, CameraError) as error:
        raise CameraError(f"cannot play {path} as a RealSense recording: {error}") from None


@contextmanager
def _draining(sensors: Sensors) -> Iterator[None]:
    """A playback cannot stop while it waits to hand over a frame."""
    stopped = threading.Event()

    def drain() -> None:
        while not stopped.is_set():
            sensors.next_shot()

    thread = threading.Thread(target=drain, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


class _Timeline:
    """Carries on by one frame's time where the recording changes clocks."""

    def __init__(self) -> None:
        self._domain = None
        self._offset_ms = self._latest_ms = 0.0

    def stamp_of(self, frame: Any) -> int:
        if self._domain not in (None, frame.frame_timestamp_domain):
            self._offset_ms = self._latest_ms + 1e3 / frame.profile.fps() - frame.timestamp
        self._domain = frame.frame_timestamp_domain
        self._latest_ms = float(frame.timestamp) + self._offset_ms
        return round(self._latest_ms * 1e6)
