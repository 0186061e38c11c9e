"""The user's adapter for the motors."""

import inspect
import math
import pkgutil
import sys
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pilotage_client.onboard.config import BaseConfig
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.messages import PlanarPose
from pilotage_protocol.plan import Command


class Base:
    def __init__(self, adapter: Any) -> None:
        self.drive = adapter.drive
        self._odometry = getattr(adapter, "odometry", lambda: None)
        self._readings: deque[tuple[float, ...]] = deque(maxlen=32)

    def odometry_at(self, stamp_ns: int) -> PlanarPose | None:
        """Takes a reading, and looks back along the latest ones, since a frame is old when it arrives."""
        with _blaming("the base's odometry"):
            if (reading := self._odometry()) is None:
                self._readings.clear()
                return None
            x, y, yaw = map(float, reading)
            if not math.isfinite(x + y + yaw):
                raise ValueError(f"{reading} is not finite")
        self._readings.append((time.monotonic_ns(), x, y, yaw))
        stamps_ns, xs, ys, yaws = np.transpose(self._readings)
        x, y, yaw = (float(np.interp(stamp_ns, stamps_ns, each)) for each in (xs, ys, np.unwrap(yaws)))
        return x, y, math.remainder(yaw, math.tau)


@contextmanager
def open_base(config: BaseConfig, folder: Path) -> Iterator[Base]:
    """The adapter's module may lie in `folder`. The wheels are told to stand at once."""
    sys.path.insert(0, str(folder.absolute()))
    with ExitStack() as stack:
        with _blaming(f"opening the base {config.adapter}"):
            adapter = pkgutil.resolve_name(config.adapter)(**config.model_extra or {})
            stack.callback(_close, adapter)
            if inspect.iscoroutinefunction(adapter.drive):
                raise TypeError("drive must be a plain method, not an async one")
            adapter.drive(Command())
        yield Base(adapter)


def _close(adapter: Any) -> None:
    if hasattr(adapter, "close"):
        with _blaming("closing the base"):
            adapter.close()


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    """Turns an exception in the user's code into one line, which says where it was raised."""
    try:
        yield
    except Exception as error:
        origin = traceback.extract_tb(error.__traceback__)[-1]
        is_ours = origin.filename in (__file__, pkgutil.__file__) or origin.filename.startswith("<")
        place = "" if is_ours else f" ({Path(origin.filename).name}, line {origin.lineno})"
        raise PilotageError(f"{what} failed: {type(error).__name__}: {error}{place}") from error
