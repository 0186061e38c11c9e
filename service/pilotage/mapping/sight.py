"""One depth image with its pose, and how far it can be believed."""

from typing import NamedTuple

import numpy as np

from pilotage.geometry import Doubles, Floats, invert
from pilotage.jit import element, f32
from pilotage.mapping.pinhole import Pinhole

MIN_DEPTH_M = 0.2
"""Nearer than this, common depth cameras return nothing."""


class Sight(NamedTuple):
    depth_m: Floats
    pinhole: Pinhole
    local_from_optical: Floats
    optical_from_local: Floats

    @staticmethod
    def of(depth_m: Floats, pinhole: Pinhole, local_from_optical: Doubles) -> "Sight":
        optical_from_local = invert(local_from_optical).astype(np.float32)
        return Sight(depth_m, pinhole, local_from_optical.astype(np.float32), optical_from_local)


@element
def transform(a_from_b: Floats, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        a_from_b[0, 0] * x + a_from_b[0, 1] * y + a_from_b[0, 2] * z + a_from_b[0, 3],
        a_from_b[1, 0] * x + a_from_b[1, 1] * y + a_from_b[1, 2] * z + a_from_b[1, 3],
        a_from_b[2, 0] * x + a_from_b[2, 1] * y + a_from_b[2, 2] * z + a_from_b[2, 3],
    )


@element
def point_at(sight: Sight, row: int, column: int, depth: float) -> tuple[float, float, float]:
    """In the local frame."""
    lens = sight.pinhole
    right, down = (f32(column) - lens.cx) / lens.fx, (f32(row) - lens.cy) / lens.fy
    return transform(sight.local_from_optical, right * depth, down * depth, depth)


@element
def pixel_of(sight: Sight, x: float, y: float, z: float) -> tuple[int, int, float]:
    """Row, column and depth of a local point. The depth is 0 unless that pixel and its neighbours exist."""
    right, down, depth = transform(sight.optical_from_local, x, y, z)
    if depth < f32(0.01):
        return 0, 0, f32(0)
    lens = sight.pinhole
    row, column = (
        int(np.rint(lens.fy * down / depth + lens.cy)),
        int(np.rint(lens.fx * right / depth + lens.cx)),
    )
    rows, columns = sight.depth_m.shape
    return row, column, depth if 0 < row < rows - 1 and 0 < column < columns - 1 else f32(0)


@element
def depth_tolerance_m(depth: float) -> float:
    """Three standard deviations of a stereo camera's noise, plus some error of the pose."""
    return f32(0.02) + f32(0.012) * depth * depth


@element
def floor_tolerance_m(depth: float) -> float:
    """Up to this height a point is floor: a rug, plus the effect of a small error in pitch."""
    return f32(0.03) + f32(0.012) * depth
