"""The closed-form map update: each voxel's Gaussian is multiplied by the one that a view measures."""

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
    VOXELS,
    Ints,
    Voxels,
    block_centre,
    block_corner,
    footprint,
)
from pilotage.mapping.pinhole import dot, mix, rotate, transform, unproject
from pilotage.mapping.pyramid import Level, depth_noise_m, normal_at

_TRUNCATION_M = 2.5 * VOXEL_M
_FURTHEST_BEHIND_M = 0.3
"""Along a grazing ray, how far past the surface a voxel is still taken to be just under it."""
_PRECISION_UNIT = 40.0
"""In 1 / m^2."""
_MAX_PRECISION = 20_000
"""In that unit. Keeps a floor under the variance, so that the map can follow a world that changes."""


@kernel
def surface_points(level: Level) -> Floats:
    """(n, 3) points in the optical frame, dense enough to touch the blocks that the surface passes through."""
    height, width = level.depth_m.shape
    points = np.empty((height * width, 3), np.float32)
    count = 0
    for row in range(height):
        column = row % 3
        while column < width:
            depth_m = level.depth_m[row, column]
            if depth_m > 0:
                points[count, 0], points[count, 1], points[count, 2] = unproject(
                    level.pinhole, column, row, depth_m
                )
                count += 1
            column += 3
    return points[:count]


@element
def _hidden(level: Level, cells: Ints, block: int, optical_from_grid: Floats) -> bool:
    """Whether the whole block lies behind what the view sees."""
    depth_m = level.depth_m
    centre = transform(optical_from_grid, block_centre(cells, block))
    top, bottom, left, right = footprint(
        level.pinhole, optical_from_grid, centre, depth_m.shape[0], depth_m.shape[1]
    )
    nearest_m = max(centre[2] - f32(BLOCK_RADIUS_M + _TRUNCATION_M), f32(0))
    for row in range(top, bottom, 2):
        for column in range(left, right, 2):
            if depth_m[row, column] > nearest_m:
                return False
    return True


@element
def bilinear(image: Floats, column: float, row: float) -> float:
    """For a place at least one pixel from the right and bottom edges."""
    left, top = np.uint32(column), np.uint32(row)
    right, bottom = np.uint32(left + 1), np.uint32(top + 1)
    across, down = column - f32(left), row - f32(top)
    upper = image[top, left] + across * (image[top, right] - image[top, left])
    lower = image[bottom, left] + across * (image[bottom, right] - image[bottom, left])
    return f32(upper + down * (lower - upper))


@element
def _updated(mean: float, measured: float, gain: float) -> float:
    return f32(np.rint(f32(mean) + gain * (measured - f32(mean))))


@kernel
def fuse(
    voxels: Voxels,
    cells: Ints,
    blocks: Ints,
    optical_from_grid: Floats,
    level: Level,
    colour: NDArray[np.uint8],
) -> None:
    """Updates `blocks` from one view. `colour` is RGB at the level's size, or empty."""
    pinhole, depth_m, normal, texture = level
    distances, textures, colours, precisions = voxels
    height, width = depth_m.shape
    xs, ys, zs = np.empty(VOXELS, np.float32), np.empty(VOXELS, np.float32), np.empty(VOXELS, np.float32)
    columns, rows = np.empty(VOXELS, np.float32), np.empty(VOXELS, np.float32)
    for signed_block in blocks:
        if _hidden(level, cells, signed_block, optical_from_grid):
            continue
        block = np.uint32(signed_block)
        corner = transform(optical_from_grid, block_corner(cells, signed_block))
        for index in range(VOXELS):
            steps = (
                f32(np.int32(index % SIDE)),
                f32(np.int32(index // SIDE % SIDE)),
                f32(np.int32(index // SIDE**2)),
            )
            x, y, z = mix(f32(1), corner, f32(VOXEL_M), rotate(optical_from_grid, steps))
            xs[index], ys[index], zs[index] = x, y, z
            columns[index] = pinhole.fx * x / z + pinhole.cx if z > f32(0.05) else f32(-1)
            rows[index] = pinhole.fy * y / z + pinhole.cy
        for voxel in range(VOXELS):
            column, row = columns[voxel], rows[voxel]
            if not ((column >= 0) & (column < f32(width - 1)) & (row >= 0) & (row < f32(height - 1))):
                continue
            u, v = np.uint32(column + f32(0.5)), np.uint32(row + f32(0.5))
            surface_m = depth_m[v, u]
            ahead_m = surface_m - zs[voxel]
            if (surface_m == 0) | (ahead_m < f32(-_FURTHEST_BEHIND_M)):
                continue
            # Distance to the tangent plane: along the ray it would be many times too large on a floor.
            offset = mix(
                f32(1), unproject(pinhole, u, v, surface_m), f32(-1), (xs[voxel], ys[voxel], zs[voxel])
            )
            distance_m = dot(normal_at(normal, v, u), offset)
            noise_m = depth_noise_m(surface_m)
            band_m = f32(_TRUNCATION_M) + noise_m
            if distance_m < -band_m:
                continue
            if ahead_m > f32(_FURTHEST_BEHIND_M):
                distance_m = band_m
            measured = f32(1 / _PRECISION_UNIT) / (noise_m * noise_m)
            precision = f32(precisions[block, voxel]) + measured
            gain = measured / precision
            precisions[block, voxel] = min(precision, f32(_MAX_PRECISION))
            distance = min(distance_m, band_m) * f32(1 / DISTANCE_UNIT_M)
            distances[block, voxel] = _updated(distances[block, voxel], distance, gain)
            if distance_m < band_m and len(colour):
                contrast = bilinear(texture, column, row) * f32(1 / TEXTURE_UNIT)
                textures[block, voxel] = _updated(textures[block, voxel], contrast, gain)
                for channel in range(3):
                    seen = f32(colour[v, u, channel])
                    colours[block, voxel, channel] = _updated(colours[block, voxel, channel], seen, gain)
