"""Ray casting: what a camera would see of the voxels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel
from pilotage.mapping.blocks import (
    BLOCK_M,
    DISTANCE_UNIT_M,
    SIDE,
    TEXTURE_UNIT,
    VOXEL_M,
    VOXELS,
    Ints,
    Voxels,
    block_centre,
    block_corner,
    footprint,
)
from pilotage.mapping.pinhole import Pinhole, Vector, mix, rotate, transform, unproject
from pilotage.mapping.pyramid import RANGE_M, Level

_NEAREST_M = 0.05
_LAST = SIDE - 1
_ROW, _LAYER = SIDE, SIDE * SIDE


class Canvas(NamedTuple):
    """Images to draw blocks into. Each ray is followed between two depths; the nearest surface wins."""

    pinhole: Pinhole
    near_m: Floats
    far_m: Floats
    depth_m: Floats
    """0 where nothing is drawn."""
    texture: Floats
    colour: NDArray[np.uint8]

    @staticmethod
    def between(pinhole: Pinhole, near_m: Floats, far_m: Floats) -> "Canvas":
        blank = np.zeros_like(near_m), np.zeros_like(near_m), np.zeros((*near_m.shape, 3), np.uint8)
        return Canvas(pinhole, near_m, far_m, *blank)

    @staticmethod
    def whole(pinhole: Pinhole, shape: tuple[int, ...]) -> "Canvas":
        return Canvas.between(
            pinhole, np.full(shape, _NEAREST_M, np.float32), np.full(shape, RANGE_M, np.float32)
        )

    @staticmethod
    def around(level: Level) -> "Canvas":
        """For the surfaces that a view has just seen: many times quicker, and blind to what has left."""
        band_m = (level.depth_m > 0) * f32(VOXEL_M) + level.depth_m * (level.depth_m * f32(0.012) + f32(0.04))
        return Canvas.between(level.pinhole, level.depth_m - band_m, level.depth_m + band_m)


@element
def _locate(place: Vector) -> tuple[int, Vector]:
    """The first of the eight voxels around a place in a block, and how far past it the place is."""
    x, y, z = place
    i, j, k = min(int(x), _LAST - 1), min(int(y), _LAST - 1), min(int(z), _LAST - 1)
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
def _pair_seen(precision: NDArray[np.uint16], first: int) -> bool:
    return (precision[np.uint64(first)] > 0) & (precision[np.uint64(first + 1)] > 0)  # type: ignore[no-any-return]


@element
def _all_seen(precision: NDArray[np.uint16], first: int) -> bool:
    return (
        _pair_seen(precision, first)
        & _pair_seen(precision, first + _ROW)
        & _pair_seen(precision, first + _LAYER)
        & _pair_seen(precision, first + _LAYER + _ROW)
    )


@element
def _slab(origin: float, direction: float) -> tuple[float, float]:
    """The depths between which a ray is inside a block along one axis."""
    pace = f32(1) / (direction if abs(direction) > f32(1e-6) else f32(1e-6))
    low, high = -origin * pace, (f32(_LAST) - origin) * pace
    return min(low, high), max(low, high)


@element
def _step_m(ahead_m: float, last_ahead_m: float, last_step_m: float) -> float:
    """Just past the surface: by the distance to it, or on a grazing ray by the rate at which that shrinks."""
    closed_m = last_ahead_m - ahead_m
    stretch = min(last_step_m / closed_m, f32(3)) if closed_m > f32(0.002) else f32(0.7)
    return stretch * ahead_m + f32(0.7 * VOXEL_M) if ahead_m > 0 else f32(2 * VOXEL_M)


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
    pinhole, near_m, far_m, depth_m, texture, colour = canvas
    distances, textures = voxels.distance.reshape(-1), voxels.texture.reshape(-1)
    precisions, colours = voxels.precision.reshape(-1), voxels.colour
    height, width = depth_m.shape
    per_m = f32(1 / VOXEL_M)
    eye = transform(grid_from_optical, (f32(0), f32(0), f32(0)))
    half_depth_m = f32(BLOCK_M / 2) * (
        abs(optical_from_grid[2, 0]) + abs(optical_from_grid[2, 1]) + abs(optical_from_grid[2, 2])
    )
    rows, columns = np.empty(height * width + 1, np.uint32), np.empty(height * width + 1, np.uint32)
    for block in blocks:
        centre = transform(optical_from_grid, block_centre(cells, block))
        top, bottom, left, right = footprint(pinhole, optical_from_grid, centre, height, width)
        front_m, back_m = centre[2] - half_depth_m, centre[2] + half_depth_m
        # The rays are listed without branching: which of them reach the block is hard to predict.
        count = 0
        for v in range(top, bottom):
            for u in range(left, right):
                row, column = np.uint32(v), np.uint32(u)
                rows[np.uint32(count)], columns[np.uint32(count)] = row, column
                count += (near_m[row, column] < back_m) & (far_m[row, column] > front_m)
        origin = mix(per_m, eye, -per_m, block_corner(cells, block))
        base = block * VOXELS
        for index in range(count):
            row, column = rows[index], columns[index]
            ray = rotate(grid_from_optical, unproject(pinhole, column, row, per_m))
            x_in, x_out = _slab(origin[0], ray[0])
            y_in, y_out = _slab(origin[1], ray[1])
            z_in, z_out = _slab(origin[2], ray[2])
            along_m = max(x_in, y_in, z_in, near_m[row, column])
            end_m = min(x_out, y_out, z_out, far_m[row, column])
            last_m, last_ahead_m = along_m, f32(0)
            while last_m < end_m:
                first, shares = _locate(mix(f32(1), origin, along_m, ray))
                ahead_m = _trilinear(distances, base + first, shares) * f32(DISTANCE_UNIT_M)
                ahead_m = ahead_m if _all_seen(precisions, base + first) else f32(0)
                if (ahead_m < 0) & (last_ahead_m > 0):
                    hit_m = last_m + (along_m - last_m) * last_ahead_m / (last_ahead_m - ahead_m)
                    first, shares = _locate(mix(f32(1), origin, hit_m, ray))
                    depth_m[row, column] = far_m[row, column] = hit_m
                    texture[row, column] = _trilinear(textures, base + first, shares) * f32(TEXTURE_UNIT)
                    for channel in range(3):
                        colour[row, column, channel] = colours[block, channel, first]
                    break
                step_m = _step_m(ahead_m, last_ahead_m, along_m - last_m)
                last_m, last_ahead_m = along_m, ahead_m
                along_m = min(along_m + step_m, end_m)
