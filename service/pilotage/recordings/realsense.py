"""A recording made by RealSense Viewer or librealsense, which plays it."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from pilotage.frame import Frame
from pilotage.recordings.recording import NOMINAL_HEIGHT_M, Recording
from pilotage.recordings.ros_bag import Bag
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.messages import FrameHeader

_DEVICE = re.compile(r"/device_\d+/sensor_\d+/")
_DEPTH = re.compile(_DEVICE.pattern + r"Depth_\d+/image/data")


class RealSenseRecording(Recording):
    def __init__(self, bag: Bag) -> None:
        from pilotage_client.cameras.recording import recorded_shots  # Needs the `realsense` extra.

        self._shots = partial(recorded_shots, bag.path)
        self._count = sum(count for topic, count in bag.counts.items() if _DEPTH.match(topic))
        with closing(self._shots()) as shots:
            first = next(shots, None)
        if first is None:
            raise PilotageError(f"{bag.path} has no depth images")
        self.camera = first.calibration.mounted(height_m=NOMINAL_HEIGHT_M)
        self._start_ns = first.stamp_ns
        self.start_s = self._start_ns / 10**9

    @staticmethod
    def is_one(bag: Bag) -> bool:
        return any(map(_DEVICE.match, bag.counts))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Frame]:
        latest_ns = -1
        with closing(self._shots()) as shots:
            for sequence, shot in enumerate(shots):
                if (stamp_ns := shot.stamp_ns - self._start_ns) > latest_ns:
                    latest_ns = stamp_ns
                    yield Frame(FrameHeader(sequence=sequence, stamp_ns=stamp_ns), shot.depth, shot.colour)
