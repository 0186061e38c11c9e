"""A depth camera's frames from a ROS bag."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from pilotage.formats.calibration import read_calibration
from pilotage.frame import Frame
from pilotage.recordings.recording import COLOUR_WITHIN_S, Recording, check_size, hand_held
from pilotage.recordings.ros_bag import Bag
from pilotage.recordings.ros_images import decode_image
from pilotage.recordings.ros_topics import Stream, Topics, is_registered
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import ColourLens, Lens
from pilotage_protocol.messages import FrameHeader

_MILLIMETRES = 1000.0
_DISORDER_NS = 10**9
"""A frame that comes late by less than this is left out."""


class RosRecording(Recording):
    """Whole numbers are millimetres and floats are metres, unless `depth_units_per_m` says otherwise."""

    def __init__(
        self,
        bag: Bag,
        calibration: Path | None = None,
        depth_units_per_m: float | None = None,
        depth_topic: str | None = None,
        colour_topic: str | None = None,
    ) -> None:
        topics = Topics(bag)
        self._bag, self._depth = bag, topics.depth(depth_topic)
        self._colour = topics.colour(colour_topic, self._depth)
        lens = (
            read_calibration(calibration, self._depth.rectified) if calibration else topics.lens(self._depth)
        )
        if lens is None:
            raise PilotageError(
                f"{bag.path} has no camera_info for {self._depth.topic}; give a calibration with --camera"
            )
        colour_lens = None
        if self._colour and not (calibration and is_registered(self._colour, self._depth)):
            colour_lens = _colour_lens(topics, self._colour, self._depth, lens)
        units = _MILLIMETRES if depth_units_per_m is None else depth_units_per_m
        self.camera = hand_held(lens, units, colour_lens)
        self._units_per_float = _MILLIMETRES if depth_units_per_m is None else 1.0
        self._start_ns = next(bag.messages(self._depth.topic))[0]
        self.start_s = self._start_ns / 10**9

    def __len__(self) -> int:
        return self._bag.counts[self._depth.topic]

    def __iter__(self) -> Iterator[Frame]:
        colours = self._bag.messages(self._colour.topic) if self._colour else iter(())
        nothing = (math.inf, None)
        nearest, following = next(colours, nothing), next(colours, nothing)
        latest_ns = self._start_ns - 1
        for sequence, (stamp_ns, message) in enumerate(self._bag.messages(self._depth.topic)):
            if stamp_ns < latest_ns - _DISORDER_NS:
                raise PilotageError(f"the stamps of {self._depth.topic} jump back at message {sequence + 1}")
            if stamp_ns <= latest_ns:
                continue
            latest_ns = stamp_ns
            while following[1] and following[0] - stamp_ns <= abs(nearest[0] - stamp_ns):
                nearest, following = following, next(colours, nothing)
            colour = None
            if self._colour and abs(nearest[0] - stamp_ns) <= COLOUR_WITHIN_S * 1e9:
                colour = _decode(self._colour, nearest, self.camera.colour_lens)
            depth = self._in_units(_decode(self._depth, (stamp_ns, message), self.camera))
            yield Frame(FrameHeader(sequence=sequence, stamp_ns=stamp_ns - self._start_ns), depth, colour)

    def _in_units(self, depth: NDArray[Any]) -> NDArray[np.uint16]:
        if depth.dtype == np.uint16:
            return depth
        valid = (depth > 0) & (depth < 65535 / self._units_per_float)
        return np.asarray(np.rint(np.where(valid, depth, 0) * self._units_per_float), np.uint16)


def _decode(stream: Stream, stamped: tuple[float, Any], lens: Lens) -> NDArray[Any]:
    source = f"the image on {stream.topic} at {stamped[0] / 1e9:.3f} s"
    try:
        image = decode_image(stamped[1])
    except ValueError as error:
        raise PilotageError(f"cannot read {source}: {error}") from error
    if image.ndim != stream.first.ndim:
        raise PilotageError(f"{source} is of another kind than the topic's first")
    check_size(image, lens, source)
    return image


def _colour_lens(topics: Topics, colour: Stream, depth: Stream, depth_lens: Lens) -> ColourLens | None:
    """None where its pixels are those of the depth image."""
    lens, colour_from_depth = topics.lens(colour), topics.transform(colour, depth)
    if lens is None or colour_from_depth is None or (lens == depth_lens and is_registered(colour, depth)):
        return None
    try:
        return ColourLens(
            **lens.model_dump(),
            translation_m=colour_from_depth[:3, 3].tolist(),
            rotation_rad=Rotation.from_matrix(colour_from_depth[:3, :3]).as_rotvec().tolist(),
        )
    except ValidationError as error:
        raise PilotageError(
            f"{colour.topic} is metres from the depth camera; give --colour-topic none"
        ) from error
