"""Which cells have floor, and which should have shown some and did not."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats, Pose2
from pilotage.jit import element, f32, kernel
from pilotage.mapping.grid import CELL_M, Grid, cell_of
from pilotage.mapping.sight import Sight, depth_tolerance_m, floor_tolerance_m, pixel_of, point_at
from pilotage_protocol.hardware import Body

FLOOR_RANGE_M = 3.5
SURE_FLOOR_M = 1.2
"""For this far beyond the blind zone, floor that is there shows."""

_UNSEEN = -1
_MISSES_OF_A_DROP = 4
_GRAZING_SLOPE = 0.2
"""Floor met at a lower slope may always return nothing."""
_FEW_CELLS = 20
"""Added to a count, so that the foot of a far wall alone proves little."""
_SQUARE = np.ones((3, 3), np.uint8)


def watched_height_m(body: Body) -> float:
    """The camera must see this high: all but the last sliver of the robot."""
    return body.height_m - 0.02


class FloorMap:
    def __init__(self, body: Body, blind_m: float) -> None:
        self.ever_seen = False
        self._radius_m, self._top_m = f32(body.radius_m), f32(watched_height_m(body))
        self._blind_m = blind_m
        self._proven_m = 0.0
        """How far this floor has shown itself to this camera. Further off, no reading means nothing."""
        self._grid = Grid(0, 0, 0, 0)
        self._submaps = np.empty(self._grid.shape, np.int32)
        """For each cell of floor, the submap that it moves with."""
        self._misses = np.empty(self._grid.shape, np.uint8)

    def cells(self, grid: Grid) -> NDArray[np.bool_]:
        """Those whose floor has been seen or stood on. The map grows to `grid`, which must never shrink."""
        if grid != self._grid:
            self._submaps = grid.take(self._submaps, self._grid, fill=_UNSEEN)
            self._misses, self._grid = grid.take(self._misses, self._grid), grid
        return np.asarray(self._submaps != _UNSEEN)

    def update(self, sight: Sight, footing: NDArray[np.bool_], pose: Pose2, submap: int) -> None:
        grid = self._grid
        x, y = f32(pose.x), f32(pose.y)
        sure_m = f32(min(self._blind_m + SURE_FLOOR_M, self._proven_m))
        sizes = self._radius_m, self._top_m, sure_m
        mean_m = _mark(self._submaps, self._misses, grid, sight, footing, x, y, *sizes, submap)
        grazing_m = float(sight.local_from_optical[2, 3]) / _GRAZING_SLOPE
        self._proven_m = min(max(self._proven_m, 0.85 * mean_m), grazing_m)
        if not self.ever_seen:
            # The foot of a wall passes for floor too, but only as a thin line.
            patches = cv2.erode(self.cells(grid).view(np.uint8), _SQUARE, iterations=2)
            beyond_m = grid.distances_to(x, y) - self._blind_m
            self.ever_seen = bool(patches[(beyond_m > 0) & (beyond_m < SURE_FLOOR_M)].any())

    def drop_edges(self) -> Floats:
        """(n, 2): the outlines of patches, three cells wide or more, whose floor is missing."""
        missing = (self._misses >= _MISSES_OF_A_DROP).view(np.uint8)
        column, row, columns, rows = cv2.boundingRect(missing)
        patch = Grid(self._grid.first_column + column, self._grid.first_row + row, columns, rows).padded(
            2 * CELL_M
        )
        cores = cv2.erode(patch.take(missing, self._grid), _SQUARE)
        # Drawn a cell outside, since noise from afar puts some floor over the edge.
        whole = cv2.dilate(cores, _SQUARE)
        return patch.points(cv2.dilate(whole, _SQUARE) > whole)


def footing(sight: Sight) -> NDArray[np.bool_]:
    """For each column of the image, whether its lowest rays end on something: floor, or a thing on it.

    They do not where the floor falls away, or where something is too near to be measured.
    """
    found = np.empty(sight.depth_m.shape[1], np.bool_)
    _find_footing(found, sight)
    return found


@kernel
def _find_footing(found: NDArray[np.bool_], sight: Sight) -> None:
    rows = len(sight.depth_m)
    downwards = sight.local_from_optical[2, 1] <= 0  # a camera may be mounted upside down
    for column in range(len(found)):
        count = 0
        for sample in range(8):
            row = rows - 1 - sample * rows // 64 if downwards else sample * rows // 64
            depth = sight.depth_m[row, column]
            count += depth > 0 and point_at(sight, row, column, depth)[2] > -floor_tolerance_m(depth)
        found[column] = count >= 2


@element
def _is_shadowed(sight: Sight, x: float, y: float, top_m: float) -> bool:
    """Whether something nearer hides part of the column over a place, as a shelf's front hides its depth."""
    low_row, low_column, low_m = pixel_of(sight, x, y, f32(0))
    high_row, high_column, high_m = pixel_of(sight, x, y, top_m)
    if low_m == 0 or high_m == 0:
        return True
    nearest_m = min(low_m, high_m)
    nearest_m -= depth_tolerance_m(nearest_m) + f32(CELL_M)
    steps = max(abs(high_row - low_row), abs(high_column - low_column), 1)
    for step in range(steps + 1):
        row = low_row + (high_row - low_row) * step // steps
        column = low_column + (high_column - low_column) * step // steps
        measured = sight.depth_m[row, column]
        if 0 < measured < nearest_m and point_at(sight, row, column, measured)[2] > floor_tolerance_m(
            measured
        ):
            return True
    return False


@kernel
def _mark(
    submaps: NDArray[np.int32],
    misses: NDArray[np.uint8],
    grid: Grid,
    sight: Sight,
    footing: NDArray[np.bool_],
    x: float,
    y: float,
    radius_m: float,
    top_m: float,
    sure_m: float,
    submap: int,
) -> float:
    """Returns the mean depth of the floor in sight."""
    total_m, count = f32(0), 0
    # Cells are projected into the image, since far floor has fewer rows of pixels than of cells.
    reach = int(FLOOR_RANGE_M / CELL_M)
    centre_row, centre_column = cell_of(grid, x, y)
    for cell_row in range(centre_row - reach, centre_row + reach + 1):
        for cell_column in range(centre_column - reach, centre_column + reach + 1):
            cell = cell_row, cell_column
            cell_x = f32(cell_column + grid.first_column) * f32(CELL_M)
            cell_y = f32(cell_row + grid.first_row) * f32(CELL_M)
            if (cell_x - x) ** 2 + (cell_y - y) ** 2 > radius_m**2:
                row, column, depth = pixel_of(sight, cell_x, cell_y, f32(0))
                # Floor proves little if the space above it, where an overhang may be, is out of view.
                if not 0 < depth < f32(FLOOR_RANGE_M) or pixel_of(sight, cell_x, cell_y, top_m)[2] == 0:
                    continue
                measured = sight.depth_m[row, column]
                seen_x, seen_y, height = point_at(sight, row, column, measured)
                # Floor once seen is given up only for a ray that went through it, not for mere silence.
                through = measured > depth + f32(CELL_M) + f32(0.04) * depth
                silent = measured == 0 and footing[column] and depth < sure_m and submaps[cell] == _UNSEEN
                if (through or silent) and depth < f32(FLOOR_RANGE_M / 2):
                    misses[cell] = min(misses[cell] + 1, _MISSES_OF_A_DROP)
                    if misses[cell] == _MISSES_OF_A_DROP:
                        submaps[cell] = _UNSEEN
                if not 0 < measured < f32(1.5 * FLOOR_RANGE_M) or abs(height) > floor_tolerance_m(depth):
                    continue
                # Only where it really ended: it may have met the foot of a wall, or the far side of a pit.
                cell = cell_of(grid, seen_x, seen_y)
                if measured >= depth:  # else it may be a wall's foot, which shows from further off
                    total_m, count = total_m + measured, count + 1
                if submaps[cell] == _UNSEEN and _is_shadowed(sight, seen_x, seen_y, top_m):
                    continue
            submaps[cell], misses[cell] = submap, 0
    return total_m / f32(count + _FEW_CELLS)
