"""Which solid each pixel sees, and how far away. Rays have unit length along the optical axis."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotage.jit import element, f32, kernel
from pilotage.sim.solids import Floats, Solids, Vector, View, along, dot, view_within

SKY = -1
SKY_DEPTH_M = 1e4
_NEAR_M = 0.005


@element
def _through_slab(origin: float, ray: float, half: float) -> tuple[float, float]:
    """The depths at which a ray enters and leaves the space between two parallel faces."""
    per_metre = f32(1) / (ray if ray != 0 else f32(1e-12))
    middle, reach = -origin * per_metre, half * abs(per_metre)
    return middle - reach, middle + reach


@element
def _through_rectangle(origin: Vector, ray: Vector, half: Vector) -> tuple[float, float]:
    enters_x, leaves_x = _through_slab(origin.x, ray.x, half.x)
    enters_y, leaves_y = _through_slab(origin.y, ray.y, half.y)
    return max(enters_x, enters_y), min(leaves_x, leaves_y)


@element
def _through_circle(origin: Vector, ray: Vector, radius: float) -> tuple[float, float]:
    """A ray that misses enters and leaves at the same depth."""
    per_square = f32(1) / (ray.x * ray.x + ray.y * ray.y + f32(1e-12))
    middle = -(origin.x * ray.x + origin.y * ray.y) * per_square
    nearest = along(origin, ray, middle)
    inside = radius * radius - nearest.x * nearest.x - nearest.y * nearest.y
    reach = math.sqrt(max(inside, f32(0)) * per_square)
    return middle - reach, middle + reach


@element
def _corner(view: View, half: Vector, number: int) -> Vector:
    """In the optical frame. The three bits of `number` choose the sides."""
    offset = Vector(
        (half.x if number & 1 else -half.x) - view.origin.x,
        (half.y if number & 2 else -half.y) - view.origin.y,
        (half.z if number & 4 else -half.z) - view.origin.z,
    )
    return Vector(dot(offset, view.right), dot(offset, view.down), dot(offset, view.ahead))


@element
def _outline(view: View, half: Vector) -> tuple[float, float, float, float]:
    """The least and greatest ray slopes, across and down, of the part of a box in front of the camera."""
    left, right, top, bottom = f32(math.inf), f32(-math.inf), f32(math.inf), f32(-math.inf)
    for number in range(8):
        corner = _corner(view, half, number)
        if corner.z < _NEAR_M:
            continue
        for axis in range(3):
            end = _corner(view, half, number ^ (1 << axis))
            # An edge that ends behind the camera is cut short; any other stands for its first corner.
            share = (corner.z - f32(_NEAR_M)) / (corner.z - end.z) if end.z < _NEAR_M else f32(0)
            cut = along(corner, along(end, corner, f32(-1)), share)
            left = min(left, corner.x / corner.z, cut.x / cut.z)
            right = max(right, corner.x / corner.z, cut.x / cut.z)
            top = min(top, corner.y / corner.z, cut.y / cut.z)
            bottom = max(bottom, corner.y / corner.z, cut.y / cut.z)
    return left, right, top, bottom


@element
def _pixels_between(slopes: Floats, least: float, greatest: float) -> tuple[Any, Any]:
    """Widened to whole vectors of eight; unsigned, or the loops over them would not vectorise."""
    per_slope, count = f32(1) / (slopes[1] - slopes[0]), f32(len(slopes))
    first = int(min(max((least - slopes[0]) * per_slope, f32(0)), count))
    end = int(min(max((greatest - slopes[0]) * per_slope + f32(2), f32(0)), count))
    return np.uint64(first & ~7), np.uint64(min((end + 7) & ~7, len(slopes)))


@kernel
def cast_rays(
    solids: Solids, scene_view: View, across: Floats, down: Floats, depth: Floats, seen: NDArray[np.int32]
) -> None:
    """Draws each solid, within its outline, over whatever lies behind it."""
    for index in range(len(solids)):
        solid = solids[index]
        view = view_within(solid, scene_view)
        half, is_round = Vector(solid.half_x, solid.half_y, solid.half_z), solid.round
        left, right, top, bottom = _outline(view, half)
        first_column, end_column = _pixels_between(across, left, right)
        first_row, end_row = _pixels_between(down, top, bottom)
        for row in range(first_row, end_row):
            row_ray = along(view.ahead, view.down, down[row])
            for column in range(first_column, end_column):
                ray = along(row_ray, view.right, across[column])
                if is_round:
                    enters, leaves = _through_circle(view.origin, ray, half.x)
                else:
                    enters, leaves = _through_rectangle(view.origin, ray, half)
                enters_z, leaves_z = _through_slab(view.origin.z, ray.z, half.z)
                enters = max(enters, enters_z)
                if (enters > 0) & (enters < min(leaves, leaves_z, depth[row, column])):
                    depth[row, column] = enters
                    seen[row, column] = index
