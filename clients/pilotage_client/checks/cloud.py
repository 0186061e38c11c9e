"""Depth as a coarse image of points, quiet enough to fit surfaces to."""

import math

import numpy as np
from numpy.typing import NDArray

from pilotage_client.cameras.shot import Shot
from pilotage_protocol.hardware import Camera

Doubles = NDArray[np.float64]

BIN = 4
RANGE_M = 4.0
_MAX_SPREAD = 0.06
"""A bin whose depths differ by more than this share lies across an edge."""


def cloud_of(shot: Shot) -> Doubles:
    """(rows, columns, 3): forward, left and up from the camera, along its own axes. NaN where unknown."""
    lens = shot.calibration.depth
    rows, columns = lens.height // BIN, lens.width // BIN
    bins = shot.depth[: rows * BIN, : columns * BIN].reshape(rows, BIN, columns, BIN)
    readings = np.count_nonzero(bins, axis=(1, 3))
    with np.errstate(all="ignore"):
        inverse = np.where(bins > 0, 1 / (bins * shot.calibration.depth_scale_m), 0)
        depth_m = readings / inverse.sum(axis=(1, 3))
        spread_squared = np.square(inverse).sum(axis=(1, 3)) / readings * depth_m**2 - 1
    depth_m[(readings < BIN * BIN / 2) | (spread_squared > _MAX_SPREAD**2) | (depth_m > RANGE_M)] = np.nan
    row, column = np.indices(depth_m.shape) * BIN + (BIN - 1) / 2
    rays = np.stack([np.ones_like(row), (lens.cx - column) / lens.fx, (lens.cy - row) / lens.fy], axis=-1)
    return np.asarray(rays * depth_m[..., None])


def noise_m(range_m: Doubles) -> Doubles:
    """Of a point, with room for the ripple that stereo gives a flat surface."""
    return 0.003 + 0.003 * range_m**2


def turning(axis: int, angle_rad: float) -> Doubles:
    """The rotation about x, y or z."""
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, axis=(0, 1))


def base_from_camera(camera: Camera) -> tuple[Doubles, Doubles]:
    """A rotation and a translation."""
    rotation = turning(2, camera.yaw_rad) @ turning(1, camera.pitch_rad) @ turning(0, camera.roll_rad)
    return rotation, np.array([camera.forward_m, camera.left_m, camera.height_m])


def in_base_frame(cloud: Doubles, camera: Camera) -> Doubles:
    rotation, translation = base_from_camera(camera)
    return cloud @ rotation.T + translation
