"""What a camera gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Camera, ColourLens, Lens


class CameraError(PilotageError):
    """The camera is missing, has failed or has stalled."""


@dataclass(frozen=True)
class Calibration:
    """What a camera knows of itself, in the mode in which it runs."""

    model: str
    serial_number: str
    usb: str
    frame_rate_hz: int
    depth: Lens
    depth_scale_m: float
    colour: ColourLens | None

    def mounted(self, **mounting: float) -> Camera:
        return Camera(
            **self.depth.model_dump(), **mounting, depth_scale_m=self.depth_scale_m, colour=self.colour
        )

    def __str__(self) -> str:
        colour = f"{self.colour.width}x{self.colour.height} colour" if self.colour else "no colour"
        return (
            f"{self.model} {self.serial_number} on USB {self.usb}: "
            f"{self.depth.width}x{self.depth.height} depth and {colour} at {self.frame_rate_hz} Hz"
        )


@dataclass(frozen=True)
class Shot:
    calibration: Calibration
    number: int
    stamp_ns: int
    """Of the capture: by `time.monotonic_ns()` from a camera, by the file's own clock from a recording."""
    depth: NDArray[np.uint16]
    colour: NDArray[np.uint8] | None
    """RGB through the colour lens. None if no picture was taken at the same time as the depth."""
