"""What every kind of recording gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from pilotage.frame import Frame
from pilotage.recordings.tum_text import Trajectory
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera, ColourLens, Lens

COLOUR_WITHIN_S = 0.05
"""A depth image with no colour image this close in time goes without colour."""
NOMINAL_HEIGHT_M = 1.0
"""A hand-held camera has no mounting. This one only names the world's axes."""


class Recording(ABC):
    camera: Camera
    body: Body | None = None
    """Of the robot, where the frames tell how it moved."""
    truth: Trajectory | None = None
    start_s: float = 0.0
    """Added to a frame's stamp, it gives the recording's own."""

    @abstractmethod
    def __len__(self) -> int:
        """No fewer than the frames."""

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]:
        """Decodes them in order of time. It may be called again."""


def hand_held(lens: Lens, depth_units_per_m: float, colour: ColourLens | None = None) -> Camera:
    if not 10 <= depth_units_per_m <= 100_000:
        raise PilotageError(
            f"the depth scale is in units per metre, from 10 to 100000, not {depth_units_per_m:g}"
        )
    scale_m = 1 / depth_units_per_m
    return Camera(**lens.model_dump(), height_m=NOMINAL_HEIGHT_M, depth_scale_m=scale_m, colour=colour)


def check_size(image: NDArray[Any], lens: Lens, source: str) -> None:
    height, width = image.shape[:2]
    if (width, height) != (lens.width, lens.height):
        raise PilotageError(
            f"{source} is {width}x{height}, but the calibration is for {lens.width}x{lens.height}"
        )
