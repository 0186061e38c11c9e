"""The closed-form map update: each voxel's Gaussian is multiplied by the one that a view measures."""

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
    VOXELS,
    Ints,
    Voxels,
    block_centre,
    block_corner,
    footprint,
)
from pilotage.mapping.pinhole import Pinhole, Vector, dot, mix, rotate, transform, unproject
from pilotage.mapping.pyramid import Level, depth_noise_m, normal_at

_TRUNCATION_M = 2.5 * VOXEL_M
_FURTHEST_M = 0.3
"""Along a grazing ray, how far from the surface a voxel is still measured against its tangent plane."""
_PRECISION_UNIT = 40.0
"""In 1 / m^2."""
_MAX_PRECISION = 20_000
"""In that unit. Keeps a floor under the variance, so that the map can follow a world that changes."""


class _Seen(NamedTuple):
    """For each voxel of one block: where it is in the optical frame, and what the view has at its pixel."""

    x: Floats
    y: Floats
    z: Floats
    pixel: NDArray[np.uint32]
    surface_m: Floats
    distance_m: Floats
    texture: Floats
    rgba: NDArray[np.uint32]
    gain: Floats


@kernel
def surface_points(level: Level) -> Floats:
    """(n, 3) points in the optical frame, dense enough to touch the blocks that the surface is in."""
    height, width = level.depth_m.shape
    points = np.empty((height * width, 3), np.float32)
    count = 0
    for row in range(height):
        for column in range(row % 3, width, 3):
            point = unproject(level.pinhole, column, row, level.depth_m[row, column])
            points[count, 0], points[count, 1], points[count, 2] = point
            count += point[2] > 0
    return points[:count]


@kernel
def plane_offsets(level: Level) -> Floats:
    """For each pixel, the distance from the camera to its tangent plane."""
    pinhole, depth_m, normal, _ = level
    offset_m = np.empty(depth_m.shape, np.float32)
    for row in range(depth_m.shape[0]):
        for column in range(depth_m.shape[1]):
            point = unproject(pinhole, column, row, depth_m[row, column])
            offset_m[row, column] = dot(normal_at(normal, row, column), point)
    return offset_m


@kernel
def fuse(
    voxels: Voxels,
    cells: Ints,
    blocks: Ints,
    optical_from_grid: Floats,
    level: Level,
    offset_m: Floats,
    rgba: NDArray[np.uint32],
) -> None:
    """Updates `blocks` from a view with these `plane_offsets`. `rgba` is its colour, pixel by pixel.

    Each block takes three passes, so that the first and the last run on vector instructions.
    """
    height, width = level.depth_m.shape
    depths, textures, offsets = level.depth_m.reshape(-1), level.texture.reshape(-1), offset_m.reshape(-1)
    normals = level.normal.reshape(3, -1)
    floats, ints = np.empty((7, VOXELS), np.float32), np.empty((2, VOXELS), np.uint32)
    seen = _Seen(
        floats[0], floats[1], floats[2], ints[0], floats[3], floats[4], floats[5], ints[1], floats[6]
    )
    for block in blocks:
        if _hidden(level, transform(optical_from_grid, block_centre(cells, block)), optical_from_grid):
            continue
        corner = transform(optical_from_grid, block_corner(cells, block))
        _project(seen, corner, optical_from_grid, level.pinhole, height, width)
        for voxel in range(VOXELS):
            pixel = seen.pixel[voxel]
            normal = normals[0, pixel], normals[1, pixel], normals[2, pixel]
            # To the tangent plane: along the ray, the distance would be many times too large on a floor.
            seen.distance_m[voxel] = offsets[pixel] - dot(
                normal, (seen.x[voxel], seen.y[voxel], seen.z[voxel])
            )
            seen.surface_m[voxel], seen.texture[voxel], seen.rgba[voxel] = (
                depths[pixel],
                textures[pixel],
                rgba[pixel],
            )
        _multiply(voxels, block, seen)


@element
def _hidden(level: Level, centre: Vector, optical_from_grid: Floats) -> bool:
    """Whether the whole block lies behind what the view sees."""
    depth_m = level.depth_m
    height, width = depth_m.shape
    top, bottom, left, right = footprint(level.pinhole, optical_from_grid, centre, height, width)
    nearest_m = max(centre[2] - f32(BLOCK_RADIUS_M + VOXEL_M), f32(0))
    for row in range(top, bottom, 2):
        for column in range(left, right, 2):
            if depth_m[row, column] > nearest_m:
                return False
    return True


@element
def _project(
    seen: _Seen, corner: Vector, optical_from_grid: Floats, pinhole: Pinhole, height: int, width: int
) -> None:
    """A voxel outside the image is given an infinite depth, which puts it behind everything."""
    along_x = rotate(optical_from_grid, (f32(VOXEL_M), f32(0), f32(0)))
    along_y = rotate(optical_from_grid, (f32(0), f32(VOXEL_M), f32(0)))
    along_z = rotate(optical_from_grid, (f32(0), f32(0), f32(VOXEL_M)))
    for voxel in range(VOXELS):
        i, j, k = (
            f32(np.int32(voxel % SIDE)),
            f32(np.int32(voxel // SIDE % SIDE)),
            f32(np.int32(voxel // SIDE**2)),
        )
        x, y, z = mix(f32(1), mix(i, along_x, j, along_y), f32(1), mix(k, along_z, f32(1), corner))
        column, row = np.rint(pinhole.fx * x / z + pinhole.cx), np.rint(pinhole.fy * y / z + pinhole.cy)
        inside = (z > f32(0.05)) & (column >= 0) & (column < f32(width)) & (row >= 0) & (row < f32(height))
        seen.x[voxel], seen.y[voxel], seen.z[voxel] = x, y, z if inside else f32(1e6)
        seen.pixel[voxel] = np.int32(row * f32(width) + column if inside else f32(0))


@element
def _towards(mean: float, measured: float, gain: float) -> np.int32:
    return np.int32(np.rint(f32(mean) + gain * (measured - f32(mean))))


@element
def _multiply(voxels: Voxels, block: int, seen: _Seen) -> None:
    distances, precisions, textures = voxels.distance[block], voxels.precision[block], voxels.texture[block]
    gains = seen.gain
    for voxel in range(VOXELS):
        surface_m, distance_m = seen.surface_m[voxel], seen.distance_m[voxel]
        ahead_m, noise_m = surface_m - seen.z[voxel], depth_noise_m(surface_m)
        band_m = f32(_TRUNCATION_M) + noise_m
        distance_m = band_m if ahead_m > f32(_FURTHEST_M) else min(distance_m, band_m)
        visible = (surface_m > 0) & (ahead_m > f32(-_FURTHEST_M)) & (distance_m > -band_m)
        measured = f32(1 / _PRECISION_UNIT) / (noise_m * noise_m) if visible else f32(0)
        precision = f32(precisions[voxel]) + measured
        gain = measured / max(precision, f32(1))
        precisions[voxel] = np.int32(min(precision, f32(_MAX_PRECISION)))
        distances[voxel] = _towards(distances[voxel], distance_m * f32(1 / DISTANCE_UNIT_M), gain)
        gains[voxel] = gain if seen.texture[voxel] != 0 else f32(0)
    for voxel in range(VOXELS):
        textures[voxel] = _towards(textures[voxel], seen.texture[voxel] * f32(1 / TEXTURE_UNIT), gains[voxel])
    for channel in range(3):
        means = voxels.colour[block, channel]
        for voxel in range(VOXELS):
            brightness = f32(np.int32((seen.rgba[voxel] >> 8 * channel) & 255))
            means[voxel] = _towards(means[voxel], brightness, gains[voxel])
