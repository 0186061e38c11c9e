"""Finds a bag's depth and colour images, and their calibration. Any real choice is the user's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from pilotage.formats.calibration import lens_from
from pilotage.geometry import Doubles, invert
from pilotage.recordings.ros_bag import Bag
from pilotage.recordings.ros_images import decode_image
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Lens

NO_TOPIC = "none"
_TRANSPORTS = ("/compressedDepth", "/compressed")
_INFRARED = re.compile(r"infra|(?<![a-z])ir(?![a-z])")


@dataclass(frozen=True)
class Stream:
    topic: str
    frame_id: str
    first: NDArray[Any]

    @property
    def base(self) -> str:
        """The topic without its transport."""
        return re.sub(f"({'|'.join(_TRANSPORTS)})$", "", self.topic)

    @property
    def rectified(self) -> bool:
        return bool(re.search(r"(?<![a-z])rect", self.base.rpartition("/")[2]))


class Topics:
    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self._streams: list[Stream] = []
        self._unreadable: dict[str, str] = {}
        for topic, message in bag.firsts.items():
            try:
                if hasattr(message, "data"):
                    self._streams.append(Stream(topic, _frame_id(message), decode_image(message)))
            except ValueError as error:
                self._unreadable[topic] = str(error)

    def depth(self, wanted: str | None) -> Stream:
        streams = [stream for stream in self._streams if stream.first.ndim == 2]
        if wanted:
            return self._named(wanted, streams, "depth")
        named_so = [stream for stream in streams if "depth" in stream.base.lower()]
        found = self._only(named_so or [s for s in streams if not _INFRARED.search(s.base)], "depth")
        if found is None:
            causes = "".join(f"; {topic}: {cause}" for topic, cause in self._unreadable.items())
            raise PilotageError(f"{self._bag.path} has no depth images{causes}")
        return found

    def colour(self, wanted: str | None, depth: Stream) -> Stream | None:
        """Unasked, it takes no infrared camera, and none whose place beside the depth camera is unknown."""
        streams = [stream for stream in self._streams if stream.first.ndim == 3]
        if wanted == NO_TOPIC:
            return None
        if wanted:
            stream = self._named(wanted, streams, "colour")
            if not self._is_placed(stream, depth):
                raise PilotageError(
                    f"{stream.topic} is not registered to {depth.topic}, so the bag needs its camera_info "
                    f"and the transform from {depth.frame_id!r} to {stream.frame_id!r}"
                )
            return stream
        usable = [s for s in streams if self._is_placed(s, depth) and not _INFRARED.search(s.base)]
        return self._only([s for s in usable if s.frame_id == depth.frame_id] or usable, "colour")

    def lens(self, stream: Stream) -> Lens | None:
        if (topic := self._info_topic(stream)) is None:
            return None
        info = self._bag.firsts[topic]
        k, d, p = (getattr(info, name if hasattr(info, name) else name.upper()).tolist() for name in "kdp")
        fields = {
            "image_width": info.width,
            "image_height": info.height,
            "camera_matrix": {"data": k},
            "distortion_model": info.distortion_model,
            "distortion_coefficients": {"data": d},
            "projection_matrix": {"data": p},
        }
        return lens_from(fields, stream.rectified, topic)

    def transform(self, target: Stream, source: Stream) -> Doubles | None:
        """`target_from_source`, if the bag links their frames."""
        (root, root_from_target), (other, root_from_source) = map(self._root_of, (target, source))
        return invert(root_from_target) @ root_from_source if root == other else None

    def _root_of(self, stream: Stream) -> tuple[str, Doubles]:
        links = {link.child_frame_id.lstrip("/"): link for link in self._bag.transforms}
        frame_id, frame_from_own = stream.frame_id, np.eye(4)
        while link := links.pop(frame_id, None):
            shift, turn, parent_from_frame = link.transform.translation, link.transform.rotation, np.eye(4)
            quaternion = [turn.x, turn.y, turn.z, turn.w]
            if not np.linalg.norm(quaternion) > 0.5:
                break
            parent_from_frame[:3] = np.c_[
                Rotation.from_quat(quaternion).as_matrix(), [shift.x, shift.y, shift.z]
            ]
            frame_id, frame_from_own = _frame_id(link), parent_from_frame @ frame_from_own
        return frame_id, frame_from_own

    def _is_placed(self, colour: Stream, depth: Stream) -> bool:
        linked = self._info_topic(colour) is not None and self.transform(colour, depth) is not None
        return linked or is_registered(colour, depth)

    def _info_topic(self, stream: Stream) -> str | None:
        """The calibration beside the images, or else the only one with their frame and size."""
        infos = {topic: info for topic, info in self._bag.firsts.items() if not hasattr(info, "data")}
        if (beside := stream.base.rpartition("/")[0] + "/camera_info") in infos:
            return beside
        own = (stream.frame_id, *stream.first.shape[:2])
        alike = [topic for topic, info in infos.items() if (_frame_id(info), info.height, info.width) == own]
        return alike[0] if len(alike) == 1 else None

    def _only(self, streams: Sequence[Stream], kind: str) -> Stream | None:
        if len({stream.base for stream in streams}) > 1:
            listed = ", ".join(stream.topic for stream in streams)
            raise PilotageError(
                f"{self._bag.path} has several {kind} topics; give --{kind}-topic one of {listed}"
            )
        # One camera in several transports: the fullest, and of those the raw one.
        return min(streams, key=lambda s: (-self._bag.counts[s.topic], len(s.topic)), default=None)

    def _named(self, wanted: str, streams: Sequence[Stream], kind: str) -> Stream:
        for stream in streams:
            if stream.topic.strip("/") == wanted.strip("/"):
                return stream
        if wanted in self._unreadable:
            raise PilotageError(f"cannot read {wanted}: {self._unreadable[wanted]}")
        listed = ", ".join(stream.topic for stream in streams) or "none"
        raise PilotageError(f"{self._bag.path} has no {kind} images on {wanted[:80]!r}; it has {listed}")


def is_registered(colour: Stream, depth: Stream) -> bool:
    return colour.frame_id == depth.frame_id and colour.first.shape[:2] == depth.first.shape


def _frame_id(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")
