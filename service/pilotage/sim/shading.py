"""The colour of what each pixel sees: matt surfaces under one distant light."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotage.jit import element, f32, kernel
from pilotage.sim.raycast import SKY
from pilotage.sim.solids import Floats, Solids, Vector, View, along, dot, turned_into, view_within

_TO_LIGHT = (0.5, 0.3, 0.81)
_AMBIENT, _DIFFUSE = 0.74, 0.26
_SKY_GREY = 0.8
_COARSE_M, _MEDIUM_M, _FINE_M = 0.45, 0.17, 0.06
_GRAIN_CONTRAST = 0.09


@element
def _lattice(column: Any, row: Any) -> float:
    """A fixed random number between -1 and 1 for each pair of whole numbers."""
    mixed = np.uint32(np.uint32(column * 0x27D4EB2D) + np.uint32(row * 0x165667B1))
    mixed = np.uint32(np.uint32(mixed ^ (mixed >> np.uint32(15))) * np.uint32(0x2C1B3C6D))
    mixed = np.uint32(np.uint32(mixed ^ (mixed >> np.uint32(13))) * np.uint32(0x297A2D39))
    return f32(np.int32(mixed)) * f32(2.0**-31)


@element
def _grain(s: float, t: float, size_m: float, pixel_m: float) -> float:
    """Value noise with blobs of one size, which fades as they shrink to a pixel."""
    s, t = s / size_m, t / size_m
    s_floor, t_floor = np.floor(s), np.floor(t)
    column, row = np.int32(s_floor), np.int32(t_floor)
    s, t = s - s_floor, t - t_floor
    s, t = s * s * (f32(3) - f32(2) * s), t * t * (f32(3) - f32(2) * t)
    lower = _lattice(column, row) * (f32(1) - s) + _lattice(column + 1, row) * s
    upper = _lattice(column, row + 1) * (f32(1) - s) + _lattice(column + 1, row + 1) * s
    return f32(lower + t * (upper - lower)) * max(f32(1) - pixel_m / size_m, f32(0))


@element
def _pattern(s: float, t: float, pixel_m: float) -> float:
    """A factor near 1. The three lattices are turned against each other, so that no grid shows."""
    grains = (
        _grain(s, t, f32(_COARSE_M), pixel_m)
        + _grain(f32(0.8) * s + f32(0.6) * t, f32(0.8) * t - f32(0.6) * s, f32(_MEDIUM_M), pixel_m)
        + _grain(f32(0.96) * s - f32(0.28) * t, f32(0.96) * t + f32(0.28) * s, f32(_FINE_M), pixel_m)
    )
    return f32(1) + f32(_GRAIN_CONTRAST) * grains


@element
def _surface(point: Vector, half: Vector, is_round: bool) -> tuple[Vector, float, float]:
    """The outward normal at a point on a solid, and the point's two coordinates on that face."""
    zero, one = f32(0), f32(1)
    out_x, out_y, out_z = abs(point.x) - half.x, abs(point.y) - half.y, abs(point.z) - half.z
    if is_round:
        out_side = math.sqrt(point.x * point.x + point.y * point.y) - half.x
        side = Vector(point.x / half.x, point.y / half.x, zero)
        around = math.copysign(half.x - point.x + f32(0.5) * abs(point.y), point.y)
    else:
        out_side = max(out_x, out_y)
        side = Vector(
            math.copysign(one, point.x) if out_x > out_y else zero,
            zero if out_x > out_y else math.copysign(one, point.y),
            zero,
        )
        around = point.y + f32(3) * point.x if out_x > out_y else point.x + f32(5) * point.y
    if out_z > out_side:
        return Vector(zero, zero, math.copysign(one, point.z)), point.x, point.y
    return side, around, point.z


@kernel
def shade(
    solids: Solids,
    scene_view: View,
    across: Floats,
    down: Floats,
    depth: Floats,
    seen: NDArray[np.int32],
    facing: Floats,
    brightness: Floats,
) -> None:
    """Fills `facing`, the cosine of incidence, and `brightness`, the factor on the solid's own colour."""
    height, width = depth.shape
    pixel_rad = across[1] - across[0]
    scene_light = Vector(f32(_TO_LIGHT[0]), f32(_TO_LIGHT[1]), f32(_TO_LIGHT[2]))
    s_m, t_m = np.zeros(width, np.float32), np.zeros(width, np.float32)
    pixel_m = np.zeros(width, np.float32)
    for row in range(height):
        end = 0
        while end < width:
            # Pixels that see the same solid are shaded together.
            first, index = end, seen[row, end]
            while end < width and seen[row, np.uint64(end)] == index:
                end += 1
            run = range(np.uint64(first), np.uint64(end))
            if index == SKY:
                for column in run:
                    facing[row, column], brightness[row, column], pixel_m[column] = 0, _SKY_GREY, 1
                continue
            solid = solids[index]
            view, light = view_within(solid, scene_view), turned_into(solid, scene_light)
            half, is_round = Vector(solid.half_x, solid.half_y, solid.half_z), solid.round
            # A pixel wider than every grain shows no pattern.
            least_pixel_m = f32(0) if solid.patterned else f32(1)
            own_patch_m = f32(index % 100) * f32(7.3)
            row_ray = along(view.ahead, view.down, down[row])
            for column in run:
                ray = along(row_ray, view.right, across[column])
                normal, s, t = _surface(along(view.origin, ray, depth[row, column]), half, is_round)
                cosine = abs(dot(normal, ray)) / math.sqrt(dot(ray, ray))
                facing[row, column] = cosine
                brightness[row, column] = f32(_AMBIENT) + f32(_DIFFUSE) * dot(normal, light)
                s_m[column], t_m[column] = s, t + own_patch_m
                pixel_m[column] = max(depth[row, column] * pixel_rad / (cosine + f32(1e-3)), least_pixel_m)
        for column in range(width):
            brightness[row, column] *= _pattern(s_m[column], t_m[column], pixel_m[column])
