"""Ray casting: what a camera would see of the voxels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel
from pilotage.mapping.blocks import (
    BLOCK_RADIUS_M,
    DISTANCE_UNIT_M,
    SIDE,
    TEXTURE_UNIT,
    VOXEL_M,
    Ints,
    Voxels,
    block_centre,
    block_corner,
    footprint,
)
from pilotage.mapping.pinhole import Pinhole, Vector, mix, rotate, transform, unproject

_NEAREST_M = 0.05
_LAST = SIDE - 1
_ROW, _LAYER = SIDE, SIDE * SIDE


class Canvas(NamedTuple):
    """Images that blocks are drawn into, the nearest surface winning."""

    pinhole: Pinhole
    depth_m: Floats
    """Infinite where nothing is drawn."""
    texture: Floats
    colour: NDArray[np.uint8]

    @staticmethod
    def blank(pinhole: Pinhole, shape: tuple[int, ...]) -> "Canvas":
        depth_m = np.full(shape, np.inf, np.float32)
        return Canvas(pinhole, depth_m, np.zeros_like(depth_m), np.zeros((*shape, 3), np.uint8))


@element
def _locate(place: Vector) -> tuple[int, Vector]:
    """The first of the eight voxels around a place in a block, and how far past it the place is."""
    x, y, z = place
    i, j, k = min(np.int32(x), _LAST - 1), min(np.int32(y), _LAST - 1), min(np.int32(z), _LAST - 1)
    return i + _ROW * j + _LAYER * k, (x - f32(i), y - f32(j), z - f32(k))


@element
def _along_x(values: NDArray[np.int16], first: int, share: float) -> float:
    low = f32(values[np.uint64(first)])
    return low + share * (f32(values[np.uint64(first + 1)]) - low)


@element
def _trilinear(values: NDArray[np.int16], first: int, shares: Vector) -> float:
    x, y, z = shares
    near_low, near_high = _along_x(values, first, x), _along_x(values, first + _ROW, x)
    far_low, far_high = _along_x(values, first + _LAYER, x), _along_x(values, first + _LAYER + _ROW, x)
    near, far = near_low + y * (near_high - near_low), far_low + y * (far_high - far_low)
    return near + z * (far - near)


@element
def _all_seen(precision: NDArray[np.uint16], first: int) -> bool:
    seen = True
    for offset in (0, _ROW, _LAYER, _LAYER + _ROW):
        seen &= (precision[np.uint64(first + offset)] > 0) & (precision[np.uint64(first + offset + 1)] > 0)
    return seen


@element
def _slab(origin: float, direction: float) -> tuple[float, float]:
    """The depths between which a ray is inside a block along one axis."""
    pace = f32(1) / (direction if abs(direction) > f32(1e-6) else f32(1e-6))
    low, high = -origin * pace, (f32(_LAST) - origin) * pace
    return min(low, high), max(low, high)


@element
def _zero_crossing(
    distance: NDArray[np.int16],
    precision: NDArray[np.uint16],
    base: int,
    origin: Vector,
    ray: Vector,
    start_m: float,
    end_m: float,
) -> float:
    """The depth at which a ray first passes from free space into a surface, or infinity."""
    depth_m, last_m, last_ahead_m = start_m, start_m, f32(0)
    while True:
        first, shares = _locate(mix(f32(1), origin, depth_m, ray))
        ahead_m = f32(0)
        if _all_seen(precision, base + first):
            ahead_m = _trilinear(distance, base + first, shares) * f32(DISTANCE_UNIT_M)
            if ahead_m <= 0 and last_ahead_m > 0:
                return last_m + (depth_m - last_m) * last_ahead_m / (last_ahead_m - ahead_m)
        if depth_m >= end_m:
            return f32(np.inf)
        last_m, last_ahead_m = depth_m, ahead_m
        depth_m = min(depth_m + max(abs(ahead_m) * f32(0.8), f32(VOXEL_M)), end_m)


@kernel
def draw(
    canvas: Canvas,
    voxels: Voxels,
    cells: Ints,
    blocks: Ints,
    optical_from_grid: Floats,
    grid_from_optical: Floats,
) -> None:
    """Casts the rays that meet each of `blocks`. It is quickest with the nearest first."""
    pinhole, depth_m, texture, colour = canvas
    distances, textures, precisions = (
        voxels.distance.ravel(),
        voxels.texture.ravel(),
        voxels.precision.ravel(),
    )
    colours = voxels.colour
    height, width = depth_m.shape
    per_m = f32(1 / VOXEL_M)
    eye = transform(grid_from_optical, (f32(0), f32(0), f32(0)))
    for block in blocks:
        centre = transform(optical_from_grid, block_centre(cells, block))
        top, bottom, left, right = footprint(pinhole, optical_from_grid, centre, height, width)
        nearest_m = centre[2] - f32(BLOCK_RADIUS_M)
        origin = mix(per_m, eye, -per_m, block_corner(cells, block))
        base = block * SIDE**3
        for signed_row in range(top, bottom):
            for signed_column in range(left, right):
                row, column = np.uint32(signed_row), np.uint32(signed_column)
                if depth_m[row, column] < nearest_m:
                    continue
                ray = rotate(grid_from_optical, unproject(pinhole, column, row, per_m))
                x_in, x_out = _slab(origin[0], ray[0])
                y_in, y_out = _slab(origin[1], ray[1])
                z_in, z_out = _slab(origin[2], ray[2])
                start_m, end_m = max(x_in, y_in, z_in, f32(_NEAREST_M)), min(x_out, y_out, z_out)
                if start_m >= min(end_m, depth_m[row, column]):
                    continue
                hit_m = _zero_crossing(distances, precisions, base, origin, ray, start_m, end_m)
                if hit_m < depth_m[row, column]:
                    first, shares = _locate(mix(f32(1), origin, hit_m, ray))
                    depth_m[row, column] = hit_m
                    texture[row, column] = _trilinear(textures, base + first, shares) * f32(TEXTURE_UNIT)
                    for channel in range(3):
                        colour[row, column, channel] = colours[block, first, channel]
