"""A folder in the layout of the TUM RGB-D benchmark."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.formats.calibration import read_calibration
from pilotage.frame import Frame
from pilotage.recordings.tum_text import Trajectory, read_image_list, read_trajectory
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Camera
from pilotage_protocol.messages import FrameHeader

DEPTH_UNITS_PER_M = 5000.0
_COLOUR_WITHIN_S = 0.05
"""A depth image with no colour image this close in time goes without colour."""
_LONGEST_S = 1e6


class TumRecording:
    """Iterating decodes one frame for each line of `depth.txt`. Colour must be registered to depth."""

    def __init__(
        self, folder: Path, calibration: Path | None = None, depth_units_per_m: float | None = None
    ) -> None:
        if not (folder / "depth.txt").is_file():
            cause = "it has no depth.txt" if folder.is_dir() else "no such folder"
            raise PilotageError(f"{folder} is not a TUM recording: {cause}")
        if calibration is None and not (folder / "camera.yaml").exists():
            raise PilotageError(f"{folder} has no camera.yaml; give a calibration with --camera")
        units = DEPTH_UNITS_PER_M if depth_units_per_m is None else depth_units_per_m
        if not 10 <= units <= 100_000:
            raise PilotageError(f"the depth scale is in units per metre, from 10 to 100000, not {units:g}")
        lens = read_calibration(calibration or folder / "camera.yaml")
        # A recording has no mounting. This one only names the world's axes.
        self.camera = Camera(**lens.model_dump(), height_m=1.0, depth_scale_m=1 / units)
        self._depths = read_image_list(folder / "depth.txt")
        self._colours = read_image_list(folder / "rgb.txt") if (folder / "rgb.txt").exists() else []
        self.stamps_s = np.array([stamp_s for stamp_s, _ in self._depths])
        if self.stamps_s[-1] - self.stamps_s[0] > _LONGEST_S:
            raise PilotageError(
                f"{folder / 'depth.txt'} spans more than ten days; timestamps must be in seconds"
            )
        truth = folder / "groundtruth.txt"
        self.truth: Trajectory | None = read_trajectory(truth) if truth.exists() else None

    def __len__(self) -> int:
        return len(self._depths)

    def __iter__(self) -> Iterator[Frame]:
        colour_stamps_s = np.array([stamp_s for stamp_s, _ in self._colours] + [np.inf])
        for sequence, (stamp_s, path) in enumerate(self._depths):
            depth = self._read(path, cv2.IMREAD_UNCHANGED)
            if depth.dtype != np.uint16 or depth.ndim != 2:
                raise PilotageError(f"{path} is not a depth image: it must have one 16-bit channel")
            nearest, colour = int(np.abs(colour_stamps_s - stamp_s).argmin()), None
            if abs(colour_stamps_s[nearest] - stamp_s) <= _COLOUR_WITHIN_S:
                colour = self._read(self._colours[nearest][1], cv2.IMREAD_COLOR)
                colour = cv2.cvtColor(colour, cv2.COLOR_BGR2RGB)
            header = FrameHeader(sequence=sequence, stamp_ns=round((stamp_s - self.stamps_s[0]) * 1e9))
            yield Frame(header, depth, colour)

    def _read(self, path: Path, mode: int) -> NDArray[Any]:
        try:
            content = np.fromfile(path, np.uint8)
        except OSError as error:
            raise PilotageError(f"cannot read the image {path}: {error.strerror}") from error
        image = cv2.imdecode(content, mode) if len(content) else None
        if image is None:
            raise PilotageError(f"{path} is not an image, or is damaged")
        if image.shape[:2] != (self.camera.height, self.camera.width):
            raise PilotageError(
                f"{path} is {image.shape[1]}x{image.shape[0]}, "
                f"but the calibration is for {self.camera.width}x{self.camera.height}"
            )
        return image
