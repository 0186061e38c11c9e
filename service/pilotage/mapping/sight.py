"""One depth image with its pose, and how far it can be believed."""

from typing import NamedTuple

import numpy as np

from pilotage.geometry import Doubles, Floats, invert
from pilotage.jit import element, f32
from pilotage.mapping.pinhole import Pinhole, Vector, project, transform, unproject

MIN_DEPTH_M = 0.2
"""Nearer than this, common depth cameras return nothing."""


class Sight(NamedTuple):
    stamp_s: float
    depth_m: Floats
    pinhole: Pinhole
    local_from_optical: Floats
    optical_from_local: Floats

    @staticmethod
    def of(stamp_s: float, depth_m: Floats, pinhole: Pinhole, local_from_optical: Doubles) -> "Sight":
        optical_from_local = invert(local_from_optical).astype(np.float32)
        return Sight(
            float(stamp_s), depth_m, pinhole, local_from_optical.astype(np.float32), optical_from_local
        )


@element
def point_at(sight: Sight, row: int, column: int, depth: float) -> Vector:
    """In the local frame."""
    return transform(sight.local_from_optical, unproject(sight.pinhole, column, row, depth))


@element
def pixel_of(sight: Sight, x: float, y: float, z: float) -> tuple[int, int, float]:
    """Row, column and depth of a local point. The depth is 0 unless that pixel and its neighbours exist."""
    point = transform(sight.optical_from_local, (x, y, z))
    across, down = project(sight.pinhole, point)
    row, column = int(np.rint(down)), int(np.rint(across))
    rows, columns = sight.depth_m.shape
    return row, column, point[2] if 0 < row < rows - 1 and 0 < column < columns - 1 else f32(0)


@element
def depth_tolerance_m(depth: float) -> float:
    """Three standard deviations of a stereo camera's noise, plus some error of the pose."""
    return f32(0.02) + f32(0.012) * depth * depth


@element
def floor_tolerance_m(depth: float) -> float:
    """Up to this height a point is floor: a rug, plus the effect of a small error in pitch."""
    return f32(0.03) + f32(0.012) * depth
