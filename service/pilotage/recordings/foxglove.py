"""A drive in Foxglove's schemas. Everything is placed in the frame `map`."""

import functools
import math

import numpy as np
from foxglove_schemas_protobuf.CameraCalibration_pb2 import CameraCalibration
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from foxglove_schemas_protobuf.FrameTransforms_pb2 import FrameTransforms
from foxglove_schemas_protobuf.Grid_pb2 import Grid
from foxglove_schemas_protobuf.PackedElementField_pb2 import PackedElementField
from foxglove_schemas_protobuf.Pose_pb2 import Pose
from foxglove_schemas_protobuf.PoseInFrame_pb2 import PoseInFrame
from foxglove_schemas_protobuf.RawImage_pb2 import RawImage
from foxglove_schemas_protobuf.SceneUpdate_pb2 import SceneUpdate
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from pilotage.geometry import Doubles, Floats, Pose2, base_from_optical, invert
from pilotage.mapping.grid import CELL_M
from pilotage.mapping.layers import Layers
from pilotage_protocol.hardware import Camera, Lens

_PREVIEW_WIDTH = 160
_CHANNELS = ("red", "green", "blue", "alpha")
_UNSEEN, _FLOOR, _OBSTACLE = np.array(
    [(0, 0, 0, 0), (225, 228, 232, 255), (200, 50, 60, 255)], np.uint8
).view(np.uint32)[:, 0]
_LINE_COLOURS = {"route": (0.22, 0.54, 0.94), "plan": (0.94, 0.47, 0.13)}

Topics = dict[str, Message]


class Scenery:
    """Makes one robot's messages, by topic."""

    def __init__(self, robot: str, camera: Camera) -> None:
        self._camera = camera
        self._base, self._depth, self._colour = (f"{robot}/{part}" for part in ("base", "depth", "colour"))
        self._stride = math.ceil(camera.width / _PREVIEW_WIDTH)

    def calibrations(self, time_s: float) -> Topics:
        return {
            "depth/calibration": _calibration(time_s, self._depth, self._camera, self._stride),
            "colour/calibration": _calibration(time_s, self._colour, self._camera.colour_lens, 1),
        }

    def picture(self, time_s: float, data: bytes, codec: str) -> CompressedImage:
        return CompressedImage(timestamp=_stamp(time_s), frame_id=self._colour, data=data, format=codec)

    def depth(self, time_s: float, depth: NDArray[np.uint16]) -> Topics:
        """Small and in millimetres: Foxglove cannot show the compressed original."""
        units = depth[:: self._stride, :: self._stride]
        millimetres = np.rint(units * np.float32(1000 * self._camera.depth_scale_m))
        pixels = np.where((units == 65535) | (millimetres > 65535), 0, millimetres).astype("<u2")
        height, width = pixels.shape
        image = RawImage(width=width, height=height, encoding="16UC1", step=2 * width, data=pixels.tobytes())
        image.MergeFrom(RawImage(timestamp=_stamp(time_s), frame_id=self._depth))
        return {"depth": image}

    def pose(self, time_s: float, pose: Pose2, pan_rad: float) -> Topics:
        base_from_depth, depth_from_colour = _mountings(self._camera, pan_rad)
        tree, stamp = FrameTransforms(), _stamp(time_s)
        for parent, child, placed in (
            ("map", self._base, _flat_pose(pose)),
            (self._base, self._depth, base_from_depth),
            (self._depth, self._colour, depth_from_colour),
        ):
            link = tree.transforms.add(timestamp=stamp, parent_frame_id=parent, child_frame_id=child)
            link.translation.CopyFrom(placed.position)
            link.rotation.CopyFrom(placed.orientation)
        return {"tf": tree, "pose": PoseInFrame(timestamp=stamp, frame_id="map", pose=_flat_pose(pose))}


def floor_map(time_s: float, map_from_local: Pose2, layers: Layers) -> Topics:
    grid = layers.grid
    cells = np.where(layers.floor, _FLOOR, _UNSEEN)
    cells.flat[grid.read(np.arange(cells.size).reshape(grid.shape), layers.obstacles.points)] = _OBSTACLE
    corner = Pose2((grid.first_column - 0.5) * CELL_M, (grid.first_row - 0.5) * CELL_M)
    message = Grid(
        timestamp=_stamp(time_s),
        frame_id="map",
        pose=_flat_pose(map_from_local.compose(corner)),
        column_count=grid.columns,
        row_stride=cells.itemsize * grid.columns,
        cell_stride=cells.itemsize,
        data=cells.tobytes(),
    )
    message.cell_size.x = message.cell_size.y = CELL_M
    for offset, name in enumerate(_CHANNELS):
        message.fields.add(name=name, offset=offset, type=PackedElementField.UINT8)
    return {"map": message}


def line(time_s: float, topic: str, map_from_own: Pose2, points: Floats | Doubles) -> Topics:
    """Replaces the topic's earlier line; with no points, by nothing."""
    update = SceneUpdate()
    strip = update.entities.add(timestamp=_stamp(time_s), frame_id="map", id=topic).lines.add(
        pose=_flat_pose(map_from_own), thickness=0.03
    )
    strip.color.r, strip.color.g, strip.color.b, strip.color.a = *_LINE_COLOURS[topic], 1
    for x, y in points.tolist():
        strip.points.add(x=x, y=y, z=0.02)
    return {topic: update}


@functools.lru_cache(maxsize=64)
def _mountings(camera: Camera, pan_rad: float) -> tuple[Pose, Pose]:
    colour_from_depth = np.eye(4)
    if lens := camera.colour:
        colour_from_depth[:3, :3] = Rotation.from_rotvec(lens.rotation_rad).as_matrix()
        colour_from_depth[:3, 3] = lens.translation_m
    return _pose(base_from_optical(camera, pan_rad)), _pose(invert(colour_from_depth))


def _calibration(time_s: float, frame: str, lens: Lens, stride: int) -> CameraCalibration:
    fx, fy, cx, cy = (value / stride for value in (lens.fx, lens.fy, lens.cx, lens.cy))
    return CameraCalibration(
        timestamp=_stamp(time_s),
        frame_id=frame,
        width=math.ceil(lens.width / stride),
        height=math.ceil(lens.height / stride),
        distortion_model="rational_polynomial" if len(lens.distortion) == 8 else "plumb_bob",
        D=[*lens.distortion, *[0.0] * (5 - len(lens.distortion))],
        K=[fx, 0, cx, 0, fy, cy, 0, 0, 1],
        R=np.eye(3).flat,
        P=[fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0],
    )


def _stamp(time_s: float) -> Timestamp:
    seconds, nanos = divmod(round(time_s * 1e9), 10**9)
    return Timestamp(seconds=seconds, nanos=nanos)


def _flat_pose(pose: Pose2) -> Pose:
    message = Pose()
    message.position.x, message.position.y = pose.x, pose.y
    message.orientation.z, message.orientation.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
    return message


def _pose(parent_from_child: Doubles) -> Pose:
    message = Pose()
    place, turn = message.position, message.orientation
    place.x, place.y, place.z = parent_from_child[:3, 3]
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(parent_from_child[:3, :3]).as_quat()
    return message
