"""Depth, normals and texture at three scales: the form in which views are aligned and fused."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel
from pilotage.mapping.pinhole import Pinhole, Vector, unproject

LEVELS = 3
RANGE_M = 4.5
"""Depth beyond this is too noisy to track or to fuse."""


class Level(NamedTuple):
    pinhole: Pinhole
    depth_m: Floats
    """(height, width); 0 where there is no surface."""
    normal: Floats
    """(3, height, width), unit, in the optical frame, pointing into the surface."""
    texture: Floats
    """(height, width): brightness relative to its surroundings; 0 where there is no colour."""


Pyramid = tuple[Level, ...]
"""Finest first."""


def build_pyramid(pinhole: Pinhole, depth_m: Floats, texture: Floats) -> Pyramid:
    levels = [Level(pinhole, depth_m, _normals(pinhole, depth_m, 2), texture)]
    for _ in range(LEVELS - 1):
        pinhole, depth_m = pinhole.binned(2), bin_depth(depth_m, 2)
        height, width = depth_m.shape
        smooth = cv2.blur(texture[: 2 * height, : 2 * width], (3, 3))
        texture = np.asarray(cv2.resize(smooth, (width, height), interpolation=cv2.INTER_AREA))
        levels.append(Level(pinhole, depth_m, _normals(pinhole, depth_m, 1), texture))
    return tuple(levels)


@element
def depth_noise_m(depth_m: float) -> float:
    """Of a working pixel against the map: a floor for the voxels, and triangulation's square law."""
    return f32(0.003) + f32(0.003) * depth_m * depth_m


@element
def normal_at(normal: Floats, row: int, column: int) -> Vector:
    return normal[0, row, column], normal[1, row, column], normal[2, row, column]


@element
def _merge(a: float, b: float) -> float:
    """The mean of two inverse depths on one surface; otherwise the nearer, or the only one."""
    nearer = max(a, b)
    same_surface = (abs(a - b) < f32(0.04) + f32(0.06) * nearer) & (min(a, b) > 0)
    return f32(0.5) * (a + b) if same_surface else nearer


@element
def _inverse(value: float) -> float:
    return f32(1) / value if value > 0 else f32(0)


@kernel
def bin_depth(depth_m: Floats, factor: int) -> Floats:
    """Shrinks by 1 or 2, within `RANGE_M`. Averages inverse depth, which is linear across a plane."""
    height, width = depth_m.shape[0] // factor, depth_m.shape[1] // factor
    binned = np.empty((height, width), np.float32)
    merged = np.empty(depth_m.shape[1], np.float32)
    for row in range(height):
        upper, lower = depth_m[factor * row], depth_m[factor * row + factor - 1]
        for column in range(len(merged)):
            merged[column] = _merge(_inverse(upper[column]), _inverse(lower[column]))
        for column in range(width):
            first = np.uint32(factor * column)
            mean_m = _inverse(_merge(merged[first], merged[np.uint32(first + factor - 1)]))
            binned[row, column] = mean_m if mean_m < f32(RANGE_M) else f32(0)
    return binned


@element
def _straight(before: float, here: float, after: float) -> bool:
    """Whether three inverse depths in a line lie on one smooth surface."""
    return (min(before, after) > 0) & (abs(before + after - f32(2) * here) < f32(0.025) + f32(0.01) * here)


@element
def _slope(before: float, here: float, after: float) -> float:
    """Of inverse depth: central across one surface, and from the gentler side at an edge."""
    rise_before = here - before if before > 0 else f32(np.inf)
    rise_after = after - here if after > 0 else f32(np.inf)
    gentler = rise_before if abs(rise_before) < abs(rise_after) else rise_after
    one_sided = gentler if abs(gentler) < f32(0.25) * here else f32(0)
    return f32(0.5) * (rise_before + rise_after) if _straight(before, here, after) else one_sided


@kernel
def unbroken(depth_m: Floats, reach: int) -> NDArray[np.uint8]:
    """1 for pixels with no edge, crease or hole within `reach`."""
    height, width = depth_m.shape
    inverse = _padded_inverse(depth_m, reach)
    mask = np.empty((height, width), np.uint8)
    for row in range(height):
        left, middle, right = (
            inverse[row + reach],
            inverse[row + reach, reach:],
            inverse[row + reach, 2 * reach :],
        )
        above, below = inverse[row, reach:], inverse[row + 2 * reach, reach:]
        for column in range(width):
            here = middle[column]
            across = _straight(left[column], here, right[column])
            mask[row, column] = (here > 0) & across & _straight(above[column], here, below[column])
    return mask


@kernel
def _padded_inverse(depth_m: Floats, reach: int) -> Floats:
    height, width = depth_m.shape
    inverse = np.zeros((height + 2 * reach, width + 2 * reach), np.float32)
    for row in range(height):
        middle = inverse[row + reach, reach:]
        for column in range(width):
            middle[column] = _inverse(depth_m[row, column])
    return inverse


@kernel
def _normals(pinhole: Pinhole, depth_m: Floats, reach: int) -> Floats:
    """A plane n.p = d has inverse depth (n / d).(x / z, y / z, 1), so its slopes give the normal."""
    height, width = depth_m.shape
    inverse = _padded_inverse(depth_m, reach)
    normal = np.empty((3, height, width), np.float32)
    for row in range(height):
        left, middle, right = (
            inverse[row + reach],
            inverse[row + reach, reach:],
            inverse[row + reach, 2 * reach :],
        )
        above, below = inverse[row, reach:], inverse[row + 2 * reach, reach:]
        for column in range(width):
            here = middle[column]
            ray_x, ray_y, _ = unproject(pinhole, column, row, f32(1))
            x = _slope(left[column], here, right[column]) * pinhole.fx / f32(reach)
            y = _slope(above[column], here, below[column]) * pinhole.fy / f32(reach)
            z = here - x * ray_x - y * ray_y
            scale = f32(1) / math.sqrt(x * x + y * y + z * z + f32(1e-12))
            normal[0, row, column] = x * scale
            normal[1, row, column] = y * scale
            normal[2, row, column] = z * scale
    return normal
