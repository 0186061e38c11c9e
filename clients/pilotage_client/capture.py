"""What `send` is given: checked and copied at once, and encoded later on the link's thread."""

import logging
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError

from pilotage_client.errors import FrameError
from pilotage_client.shrinking import shrunk_colour, shrunk_depth
from pilotage_protocol.errors import describe_invalid
from pilotage_protocol.hardware import Camera, Lens
from pilotage_protocol.images import encode_colour, encode_depth, shrinks_for
from pilotage_protocol.messages import MAX_LATENCY_S, NO_EXTERNAL_POSE, FrameHeader

MAX_STAMP_LEAD_S = 0.05
"""Mapping a camera's clock to the host's may overshoot by this much. Such a stamp is taken as now."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Capture:
    header: FrameHeader
    depth: NDArray[Any]
    colour: NDArray[np.uint8] | None
    given_ns: int

    def encode_images(self, camera: Camera, shrink: int) -> tuple[bytes, bytes]:
        depth = encode_depth(shrunk_depth(_in_depth_units(self.depth, camera.depth_scale_m), shrink))
        if self.colour is None:
            return depth, b""
        colour_shrink = max(factor for factor in shrinks_for(camera.colour_lens) if factor <= shrink)
        return depth, encode_colour(shrunk_colour(self.colour, colour_shrink))


class Intake:
    """Numbers the frames, and lets through only those that show something new."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._sequence = 0
        self._newest_ns = -1
        self._frame_numbers: deque[int] = deque(maxlen=8)  # a stuck driver may cycle through its buffers
        self._skipping = False

    def take(
        self, depth: ArrayLike | None, colour: ArrayLike | None, stamp_ns: int | None, **fields: Any
    ) -> Capture | None:
        now_ns = time.monotonic_ns()
        try:
            header = FrameHeader(sequence=self._sequence, stamp_ns=_checked(stamp_ns, now_ns), **fields)
        except ValidationError as error:
            raise FrameError(describe_invalid(error.errors())) from None
        if header.pose is not None:
            raise FrameError(NO_EXTERNAL_POSE)
        images = _copy_depth(depth, self._camera), _copy_colour(colour, self._camera.colour_lens)
        capture = Capture(header, *images, now_ns)
        self._sequence += 1
        return capture if self._admit(header) else None

    def _admit(self, header: FrameHeader) -> bool:
        repeated = header.frame_number in self._frame_numbers
        if repeated or header.stamp_ns <= self._newest_ns:
            if not self._skipping:
                cause = "frame_number repeats" if repeated else "stamp_ns does not advance"
                logger.warning("skipping frames while %s; is the camera stuck?", cause)
            self._skipping = True
            return False
        self._skipping = False
        self._newest_ns = header.stamp_ns
        if header.frame_number is not None:
            self._frame_numbers.append(header.frame_number)
        return True


def _checked(stamp_ns: int | None, now_ns: int) -> int:
    if stamp_ns is None:
        return now_ns
    age_s = (now_ns - float(stamp_ns)) * 1e-9
    if not -MAX_STAMP_LEAD_S <= age_s <= MAX_LATENCY_S:
        when = f"{-age_s:.3g} s in the future" if age_s < 0 else f"{age_s:.3g} s old"
        raise FrameError(f"stamp_ns is {when}; it must be on the clock of time.monotonic_ns()")
    return min(int(stamp_ns), now_ns)


def _copy_depth(depth: ArrayLike | None, lens: Lens) -> NDArray[Any]:
    if depth is None:
        raise FrameError("depth is missing; every frame needs it")
    image = _copy_image("depth", depth, (lens.height, lens.width))
    if image.dtype.type is not np.uint16 and image.dtype.kind != "f":
        raise FrameError(f"depth is {image.dtype}; it must be uint16 in depth_scale_m, or float metres")
    return image


def _copy_colour(colour: ArrayLike | None, lens: Lens) -> NDArray[np.uint8] | None:
    if colour is None:
        return None
    image = _copy_image("colour", colour, (lens.height, lens.width, 3))
    if image.dtype != np.uint8:
        raise FrameError(f"colour is {image.dtype}; it must be uint8 RGB")
    return image


def _copy_image(name: str, pixels: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    image = np.asarray(pixels)
    if image.shape != shape:
        raise FrameError(f"{name} has shape {image.shape}; the camera's calibration calls for {shape}")
    return image.copy()


def _in_depth_units(depth: NDArray[Any], depth_scale_m: float) -> NDArray[np.uint16]:
    """What does not fit becomes 0, no reading, rather than wrap round to a false one."""
    if depth.dtype.kind != "f":
        return depth
    with np.errstate(all="ignore"):
        units: NDArray[np.float32] = np.rint(depth.astype(np.float32, copy=False) / np.float32(depth_scale_m))
    units[~((units > 0) & (units <= np.iinfo(np.uint16).max))] = 0
    return units.astype(np.uint16)
