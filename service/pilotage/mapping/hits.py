"""Obstacles as measured points, one for each height slice of each cell.

Keeping the point, not only the cell, gives clearance finer than a cell, and lets a later ray be tested
against the place where the thing really was: one that merely passes beside a chair leg clears nothing.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats, Pose2
from pilotage.jit import element, f32, kernel
from pilotage.mapping.grid import Grid, cell_of
from pilotage.mapping.layers import Mask, Obstacles
from pilotage.mapping.sight import (
    MIN_DEPTH_M,
    Sight,
    depth_tolerance_m,
    floor_tolerance_m,
    pixel_of,
    point_at,
)
from pilotage_protocol.hardware import Body

RANGE_M = 6.0
_SURE_RANGE_M = 3.0
_HEADROOM_M = 0.03
_SLICE_M = 0.06
_MAX_STRENGTH = 3
_SILENT_FRAMES, _VISITOR_FRAMES = 15, 2
_STEEPEST = 5.0
"""The tangent of the most glancing angle at which a surface is believed."""
_DENSE_RANGE_M = 1.5
"""Nearer than this, every second pixel is enough to find a chair leg."""

Hits = NDArray[np.void]
_HIT = np.dtype(
    [
        ("x", np.float32),
        ("y", np.float32),
        ("z", np.float32),
        ("nearest_m", np.float32),  # the shortest range from which it was seen
        ("strength", np.int32),  # how many frames must see through it to clear it
        ("seen_s", np.float64),
        ("arrived_s", np.float64),  # when it appeared on floor that had been seen bare; else minus infinity
        ("silent_frames", np.int32),
        ("answers", np.bool_),  # false once it has been in view and given no reading
        ("submap", np.int32),  # the one that it moves with
    ],
    align=True,
)


class _Robot(NamedTuple):
    x: float
    y: float
    radius_m: float
    top_m: float


class HitMap:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._grid = Grid(0, 0, 0, 0)
        self._column_of_cell = np.empty(self._grid.shape, np.int32)
        slices = min(math.ceil((body.height_m + _HEADROOM_M) / _SLICE_M), 16)
        self._hits: Hits = np.zeros((0, slices), _HIT)
        self._columns = 0

    def update(self, sight: Sight, pose: Pose2, submap: int, grid: Grid, bare: Mask) -> Obstacles:
        """`grid` only ever grows. `bare`, over it, is the floor that earlier frames showed."""
        if grid != self._grid:
            self._column_of_cell, self._grid = grid.take(self._column_of_cell, self._grid, fill=-1), grid
        if len(self._hits) < self._columns + 20_000:
            spare = np.zeros((self._columns + 40_000, self._hits.shape[1]), _HIT)
            spare[: self._columns] = self._hits[: self._columns]
            self._hits = spare
        top_m = self._body.height_m + _HEADROOM_M
        robot = _Robot(f32(pose.x), f32(pose.y), f32(self._body.radius_m), f32(top_m))
        self._columns = _add_hits(
            self._hits, self._columns, self._column_of_cell, bare, grid, sight, robot, submap
        )
        found = Obstacles.at(np.empty((self._columns, 2), np.float32), sight.stamp_s)
        return found.only(slice(_clear_and_collect(self._hits[: self._columns], sight, found)))


@element
def _supported_depth(depth_m: Floats, row: int, column: int) -> float:
    """The mean of a pixel and the neighbours that agree with it; 0 for a speck."""
    centre = depth_m[row, column]
    tolerance = f32(1.4) * depth_tolerance_m(centre)
    total, count = f32(0), 0
    for near_row in range(row - 1, row + 2):
        for near_column in range(column - 1, column + 2):
            depth = depth_m[np.uint64(near_row), np.uint64(near_column)]
            agrees = abs(depth - centre) < tolerance
            total += depth if agrees else f32(0)
            count += agrees
    return total / f32(count) if count >= 3 else f32(0)


@element
def _is_flying(sight: Sight, row: int, column: int) -> bool:
    """Whether a pixel hangs between a nearer surface on one side and a farther one on the other."""
    depth_m = sight.depth_m
    centre = depth_m[row, column]
    step = max(f32(2 * _STEEPEST) * centre / sight.pinhole.fx, depth_tolerance_m(centre))
    left, right = depth_m[row, column - 2], depth_m[row, column + 2]
    above, below = depth_m[row - 2, column], depth_m[row + 2, column]
    across = 0 < min(left, right) < centre - step and max(left, right) > centre + step
    return bool(across or (0 < min(above, below) < centre - step and max(above, below) > centre + step))


@element
def _amid(cells: Mask, row: int, column: int) -> bool:
    """Not merely at their rim, where floor meets the foot of a wall."""
    return bool(
        cells[row - 2, column] & cells[row + 2, column] & cells[row, column - 2] & cells[row, column + 2]
    )


@element
def _rays_at(sight: Sight, x: float, y: float, z: float) -> tuple[int, int, float]:
    """Of the nine rays nearest a point: how many pass through it, how many return nothing, and its depth."""
    row, column, depth = pixel_of(sight, x, y, z)
    through, silent = 0, 0
    if depth > 0:
        beyond = depth + depth_tolerance_m(depth)
        for near_row in range(row - 1, row + 2):
            for near_column in range(column - 1, column + 2):
                through += sight.depth_m[np.uint64(near_row), np.uint64(near_column)] > beyond
                silent += sight.depth_m[np.uint64(near_row), np.uint64(near_column)] == 0
    return through, silent, depth


@element
def _weaken_if_gone(hit: Any, sight: Sight) -> None:
    through, silent, depth = _rays_at(sight, hit.x, hit.y, hit.z)
    hit.answers &= through + silent < 9
    if through + silent < 9:
        hit.silent_frames = 0
    elif through >= 5:
        hit.silent_frames += 1
    elif f32(1.5 * MIN_DEPTH_M) < depth < f32(1.25) * hit.nearest_m:
        # With nothing in range behind it, no ray can be seen to pass. It has gone if it stays silent at a
        # range from which it has answered, while the camera sees through the space beneath it.
        through_beneath, silent_beneath, _ = _rays_at(sight, hit.x, hit.y, min(hit.z / f32(2), f32(0.05)))
        hit.silent_frames += through_beneath >= 5 and through_beneath + silent_beneath == 9
    visitor = hit.arrived_s > -np.inf
    if through == 9 or hit.silent_frames > (_VISITOR_FRAMES if visitor else _SILENT_FRAMES):
        hit.strength -= 1


@kernel
def _add_hits(
    hits: Hits,
    columns: int,
    column_of_cell: NDArray[np.int32],
    bare: Mask,
    grid: Grid,
    sight: Sight,
    robot: _Robot,
    submap: int,
) -> int:
    slices_per_m = f32(hits.shape[1] - 0.001) / robot.top_m
    for row in range(2, sight.depth_m.shape[0] - 2):
        for column in range(2, sight.depth_m.shape[1] - 2):
            depth = sight.depth_m[np.uint64(row), np.uint64(column)]
            if depth == 0 or depth > f32(RANGE_M) or (depth < f32(_DENSE_RANGE_M) and (row | column) & 1):
                continue
            if not floor_tolerance_m(depth) < point_at(sight, row, column, depth)[2] < robot.top_m:
                continue
            if _is_flying(sight, row, column):
                continue
            depth = _supported_depth(sight.depth_m, row, column)
            x, y, z = point_at(sight, row, column, depth)
            if depth == 0 or not floor_tolerance_m(depth) < z < robot.top_m:
                continue
            if (x - robot.x) ** 2 + (y - robot.y) ** 2 < robot.radius_m**2:
                continue
            cell_row, cell_column = cell_of(grid, x, y)
            if not (1 < cell_row < grid.rows - 2 and 1 < cell_column < grid.columns - 2):
                continue
            if column_of_cell[cell_row, cell_column] < 0:
                if columns == len(hits):
                    continue
                column_of_cell[cell_row, cell_column] = columns
                columns += 1
            hit = hits[column_of_cell[cell_row, cell_column], int(z * slices_per_m)]
            if hit.strength == 0:
                hit.arrived_s = sight.stamp_s if _amid(bare, cell_row, cell_column) else -np.inf
            if hit.strength == 0 or depth < f32(0.7) * hit.nearest_m:
                hit.x, hit.y, hit.z, hit.nearest_m, hit.submap = x, y, z, depth, submap
            elif depth < f32(1.5) * hit.nearest_m:
                hit.x += f32(0.1) * (x - hit.x)
                hit.y += f32(0.1) * (y - hit.y)
                hit.z += f32(0.1) * (z - hit.z)
                hit.nearest_m = min(hit.nearest_m, depth)
            if hit.seen_s != sight.stamp_s or hit.strength == 0:
                hit.strength, hit.seen_s = min(hit.strength + 1, _MAX_STRENGTH), sight.stamp_s
                hit.silent_frames, hit.answers = 0, True
    return columns


@kernel
def _clear_and_collect(hits: Hits, sight: Sight, found: Obstacles) -> int:
    count = 0
    for column in range(hits.shape[0]):
        x, y, total_weight, nearest_m, seen_s = f32(0), f32(0), f32(0), f32(np.inf), -np.inf
        arrived_s, strength, answers = np.inf, 0, False
        for level in range(hits.shape[1]):
            hit = hits[column, level]
            if hit.strength > 0 and hit.seen_s != sight.stamp_s:
                _weaken_if_gone(hit, sight)
            if hit.strength > 0:
                weight = f32(1) / (hit.nearest_m * hit.nearest_m)
                x, y, total_weight = x + weight * hit.x, y + weight * hit.y, total_weight + weight
                nearest_m, seen_s = min(nearest_m, hit.nearest_m), max(seen_s, hit.seen_s)
                arrived_s, strength = min(arrived_s, hit.arrived_s), max(strength, hit.strength)
                answers |= hit.answers
        if total_weight > 0:
            found.arrived_s[count], found.answers[count] = arrived_s, answers
            found.points[count, 0], found.points[count, 1] = x / total_weight, y / total_weight
            found.confirmed[count], found.seen_s[count] = (
                nearest_m < f32(_SURE_RANGE_M) and strength > 1,
                seen_s,
            )
            count += 1
    return count
