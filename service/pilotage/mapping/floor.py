"""Which cells are known to have floor."""

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Pose2
from pilotage.jit import f32, kernel
from pilotage.mapping.grid import CELL_M, Grid, cell_of
from pilotage.mapping.sight import Sight, floor_tolerance_m, pixel_of, point_at

FLOOR_RANGE_M = 3.5
UNSEEN = -1


def mark_floor(
    submaps: NDArray[np.int32], grid: Grid, sight: Sight, pose: Pose2, radius_m: float, submap: int
) -> int:
    """Writes `submap` in the cells whose floor is in sight or under the robot. Returns how many are in sight."""
    return _mark_floor(submaps, grid, sight, f32(pose.x), f32(pose.y), f32(radius_m), submap)


@kernel
def _mark_floor(
    submaps: NDArray[np.int32], grid: Grid, sight: Sight, x: float, y: float, radius_m: float, submap: int
) -> int:
    # Cells are projected into the image, since far floor has fewer rows of pixels than of cells.
    in_sight = 0
    reach = int(FLOOR_RANGE_M / CELL_M)
    centre_row, centre_column = int(y / f32(CELL_M)), int(x / f32(CELL_M))
    for cell_row in range(centre_row - reach, centre_row + reach + 1):
        for cell_column in range(centre_column - reach, centre_column + reach + 1):
            cell_x, cell_y = f32(cell_column) * f32(CELL_M), f32(cell_row) * f32(CELL_M)
            if (cell_x - x) ** 2 + (cell_y - y) ** 2 > radius_m**2:
                row, column, depth = pixel_of(sight, cell_x, cell_y, f32(0))
                if not 0 < depth < f32(FLOOR_RANGE_M):
                    continue
                measured = sight.depth_m[row, column]
                seen_x, seen_y, height = point_at(sight, row, column, measured)
                if measured == 0 or abs(height) > floor_tolerance_m(depth):
                    continue
                if measured < depth:  # the ray may have met the foot of a wall: it proves nothing behind that
                    cell_x, cell_y = seen_x, seen_y
                in_sight += 1
            marked_row, marked_column = cell_of(grid, cell_x, cell_y)
            submaps[marked_row, marked_column] = submap
    return in_sight
