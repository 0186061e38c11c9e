"""What each patch of the world offers a tracker: which way its surfaces face, and its texture."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles, Floats
from pilotage.jit import element, f32, kernel
from pilotage.mapping.grid import CELL_M, Grid, cell_of
from pilotage.mapping.pinhole import rotate, transform, unproject
from pilotage.mapping.pyramid import Level, normal_at

PATCH_M = 0.2
PATCH_SHRINK = CELL_M / PATCH_M
_REACH_M = 7.0
_FLAT = 0.004
"""A gradient of texture, per pixel, that noise alone can make."""
_GRAZING_SLOPE = 0.2
"""Floor seen at a lower slope looks plain, whatever its texture."""
_CROSSTALK = 0.06
"""The share of an edge's strength that aliasing turns along it."""

Patches = NDArray[np.void]
_PATCH = np.dtype(
    [
        (name, np.float32)
        for name in (
            "area_m2",  # as seen from the camera's height; 0 where nothing has been seen
            "normal_xx",  # these six are sums over that area of outer products, in the floor's plane
            "normal_xy",
            "normal_yy",
            "texture_xx",
            "texture_xy",
            "texture_yy",
            "level_m2",  # the part of the area at about the camera's height, which hides what is behind
            "range_m",
        )
    ]
)


class Cues:
    def __init__(self) -> None:
        self.grid = Grid(0, 0, 0, 0)
        self.patches: Patches = np.zeros(self.grid.shape, _PATCH)

    def update(self, level: Level, local_from_optical: Doubles) -> None:
        x, y = local_from_optical[:2, 3] * PATCH_SHRINK
        near = Grid.around(x, y, _REACH_M * PATCH_SHRINK)
        grid = self.grid.union(near)
        if grid != self.grid:
            self.patches, self.grid = grid.take(self.patches, self.grid), grid
        seen = np.zeros(near.shape, _PATCH)
        _gather(seen, self.patches[grid.overlap(near)], near, level, local_from_optical.astype(np.float32))


@element
def without_crosstalk(xx: float, xy: float, yy: float, share: float) -> tuple[float, float, float]:
    """A 2x2 matrix with its lesser eigenvalue reduced by a share of the greater, but not below zero."""
    mean, spread = (xx + yy) / f32(2), math.sqrt((xx - yy) * (xx - yy) / f32(4) + xy * xy)
    cut = min(share * (mean + spread), max(mean - spread, f32(0))) / max(f32(2) * spread, f32(1e-20))
    return xx - cut * (mean + spread - xx), xy + cut * xy, yy - cut * (mean + spread - yy)


@element
def _add_pixel(
    patch: Any, level: Level, local_from_optical: Floats, row: int, column: int, height_m: float
) -> None:
    depth_m, lens = level.depth_m[row, column], level.pinhole
    area_m2 = depth_m * depth_m / (lens.fx * lens.fy)
    x, y, _ = rotate(local_from_optical, normal_at(level.normal, row, column))
    patch.area_m2 += area_m2
    patch.range_m += area_m2 * depth_m
    patch.normal_xx += area_m2 * x * x
    patch.normal_xy += area_m2 * x * y
    patch.normal_yy += area_m2 * y * y
    patch.level_m2 += area_m2 if abs(height_m - local_from_optical[2, 3]) < f32(0.15) else f32(0)
    across = (level.texture[row, column + 1] - level.texture[row, column - 1]) / f32(2)
    down = (level.texture[row + 1, column] - level.texture[row - 1, column]) / f32(2)
    if across * across + down * down > f32(_FLAT**2):
        right, below, _ = unproject(lens, column, row, f32(1))
        x, y, _ = rotate(local_from_optical, (across, down, -across * right - down * below))
        patch.texture_xx += area_m2 * x * x
        patch.texture_xy += area_m2 * x * y
        patch.texture_yy += area_m2 * y * y


@kernel
def _gather(seen: Patches, kept: Patches, grid: Grid, level: Level, local_from_optical: Floats) -> None:
    for row in range(1, level.depth_m.shape[0] - 1):
        for column in range(1, level.depth_m.shape[1] - 1):
            if level.depth_m[row, column] > 0:
                point = unproject(level.pinhole, column, row, level.depth_m[row, column])
                x, y, z = transform(local_from_optical, point)
                if z < f32(0.1) and point[2] * f32(_GRAZING_SLOPE) > local_from_optical[2, 3]:
                    continue
                patch_row, patch_column = cell_of(grid, x * f32(PATCH_SHRINK), y * f32(PATCH_SHRINK))
                if 0 <= patch_row < grid.rows and 0 <= patch_column < grid.columns:
                    _add_pixel(seen[patch_row, patch_column], level, local_from_optical, row, column, z)
    for row in range(grid.rows):
        for column in range(grid.columns):
            new, old = seen[row, column], kept[row, column]
            # The fullest view of a patch describes it, or a much nearer one.
            new.range_m /= max(new.area_m2, f32(1e-9))
            if new.area_m2 > old.area_m2 or (
                new.area_m2 > f32(0.3) * old.area_m2 and new.range_m < f32(0.7) * old.range_m
            ):
                # Noise scatters a wall's normals, and that scatter is no information.
                new.normal_xx, new.normal_xy, new.normal_yy = without_crosstalk(
                    new.normal_xx, new.normal_xy, new.normal_yy, f32(0.3)
                )
                new.texture_xx, new.texture_xy, new.texture_yy = without_crosstalk(
                    new.texture_xx, new.texture_xy, new.texture_yy, f32(_CROSSTALK)
                )
                kept[row, column] = new
