"""A folder in the layout of the TUM RGB-D benchmark."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.formats.calibration import read_calibration
from pilotage.frame import Frame
from pilotage.recordings.recording import COLOUR_WITHIN_S, Recording, check_size, hand_held
from pilotage.recordings.tum_text import read_image_list, read_trajectory
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.messages import FrameHeader

DEPTH_UNITS_PER_M = 5000.0
_LONGEST_S = 1e6


class TumRecording(Recording):
    """Iterating decodes one frame for each line of `depth.txt`. Colour must be registered to depth."""

    def __init__(
        self, folder: Path, calibration: Path | None = None, depth_units_per_m: float | None = None
    ) -> None:
        if not (folder / "depth.txt").is_file():
            cause = "it has no depth.txt" if folder.is_dir() else "no such folder"
            raise PilotageError(f"{folder} is not a TUM recording: {cause}")
        if calibration is None and not (folder / "camera.yaml").exists():
            raise PilotageError(f"{folder} has no camera.yaml; give a calibration with --camera")
        lens = read_calibration(calibration or folder / "camera.yaml")
        self.camera = hand_held(lens, DEPTH_UNITS_PER_M if depth_units_per_m is None else depth_units_per_m)
        self._depths = read_image_list(folder / "depth.txt")
        self._colours = read_image_list(folder / "rgb.txt") if (folder / "rgb.txt").exists() else []
        self.stamps_s = np.array([stamp_s for stamp_s, _ in self._depths])
        self.start_s = self.stamps_s[0]
        if self.stamps_s[-1] - self.stamps_s[0] > _LONGEST_S:
            raise PilotageError(
                f"{folder / 'depth.txt'} spans more than ten days; timestamps must be in seconds"
            )
        truth = folder / "groundtruth.txt"
        self.truth = read_trajectory(truth) if truth.exists() else None

    def __len__(self) -> int:
        return len(self._depths)

    def __iter__(self) -> Iterator[Frame]:
        colour_stamps_s = np.array([stamp_s for stamp_s, _ in self._colours] + [np.inf])
        for sequence, (stamp_s, path) in enumerate(self._depths):
            depth = self._read(path, cv2.IMREAD_UNCHANGED)
            if depth.dtype != np.uint16 or depth.ndim != 2:
                raise PilotageError(f"{path} is not a depth image: it must have one 16-bit channel")
            nearest, colour = int(np.abs(colour_stamps_s - stamp_s).argmin()), None
            if abs(colour_stamps_s[nearest] - stamp_s) <= COLOUR_WITHIN_S:
                colour = self._read(self._colours[nearest][1], cv2.IMREAD_COLOR)
                colour = cv2.cvtColor(colour, cv2.COLOR_BGR2RGB)
            header = FrameHeader(sequence=sequence, stamp_ns=round((stamp_s - self.start_s) * 1e9))
            yield Frame(header, depth, colour)

    def _read(self, path: Path, mode: int) -> NDArray[Any]:
        try:
            content = np.fromfile(path, np.uint8)
        except OSError as error:
            raise PilotageError(f"cannot read the image {path}: {error.strerror}") from error
        image = cv2.imdecode(content, mode) if len(content) else None
        if image is None:
            raise PilotageError(f"{path} is not an image, or is damaged")
        check_size(image, self.camera, str(path))
        return image
