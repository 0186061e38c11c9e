"""The map as planners see it: where obstacles are, and where the floor is known to be."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles, Floats
from pilotage.jit import f32, kernel
from pilotage.mapping.grid import CELL_M, Grid, Table, cell_of

Mask = NDArray[np.bool_]

_MOVING_S = 1.0
_MOVABLE_M = 0.9
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Obstacles(NamedTuple):
    points: Floats
    """(n, 2): one for each cell that holds a hit within the robot's height, or the edge of a drop."""
    confirmed: Mask
    """Seen more than once, and from near enough for its place to be sure."""
    seen_s: Doubles
    arrived_s: Doubles
    """When it appeared on floor that had been seen bare. Minus infinity if it may always have been there."""
    answers: Mask
    """It gave a reading when it was last in view."""

    @staticmethod
    def at(points: Floats, seen_s: float) -> "Obstacles":
        yes = np.ones(len(points), np.bool_)
        return Obstacles(points, yes, np.full(len(points), seen_s), np.full(len(points), -np.inf), yes.copy())

    def only(self, which: Mask | slice) -> "Obstacles":
        return Obstacles._make(values[which] for values in self)


@dataclass(frozen=True)
class Layers:
    stamp_s: float
    """Of the last frame that went in."""
    grid: Grid
    """Holds everything seen so far."""
    floor: Mask
    """Over `grid`: floor that was seen, stood on, or is assumed around the start."""
    obstacles: Obstacles
    floor_seen: bool
    """Whether the camera has ever seen any floor."""
    assuming: bool
    """The floor just ahead of the robot is assumed, not seen."""

    @staticmethod
    def empty() -> "Layers":
        grid = Grid(0, 0, 1, 1)
        nothing = Obstacles.at(np.empty((0, 2), np.float32), 0.0)
        return Layers(-math.inf, grid, np.zeros(grid.shape, np.bool_), nothing, False, False)

    def moving(self) -> Floats:
        """(n, 2): obstacles that have just appeared on bare floor, and so may be coming nearer."""
        points, confirmed, _, arrived_s, _ = self.obstacles
        return points[confirmed & (arrived_s > self.stamp_s - _MOVING_S)]

    def movable(self) -> Mask:
        """Which obstacles were not always there, have fallen silent, or are small and stand alone."""
        points = self.obstacles.points
        near = self.clearance(self.grid, 2 * CELL_M).values < 1.5 * CELL_M
        _, clumps, boxes, _ = cv2.connectedComponentsWithStats(near.view(np.uint8))
        small = boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) * CELL_M < _MOVABLE_M
        changed = np.isfinite(self.obstacles.arrived_s) | ~self.obstacles.answers
        return np.asarray(changed | small[self.grid.read(clumps, points)])

    def clearance(self, grid: Grid, reach_m: float) -> Table:
        """The distance to the nearest obstacle, up to `reach_m`."""
        return Table(distances_to_points(self.obstacles.points, grid, reach_m), grid)

    def known(self, grid: Grid) -> Mask:
        """Floor, obstacles and the cells that touch them, with holes of up to two cells bridged."""
        wider = grid.padded(2 * CELL_M)
        known = wider.take(self.floor, self.grid) | (self.clearance(wider, 2 * CELL_M).values < 1.5 * CELL_M)
        bridged = cv2.morphologyEx(known.view(np.uint8), cv2.MORPH_CLOSE, _NEIGHBOURS)
        return bridged[2:-2, 2:-2] > 0

    def room(self, grid: Grid) -> Table:
        """The distance to the nearest cell that is not known, or to the grid's edge."""
        known = self.known(grid)
        known[[0, -1], :] = known[:, [0, -1]] = False
        return Table(distances_to_cells(~known) - np.float32(CELL_M / 2), grid)


def in_sight(start: Floats, end: Floats, clearance: Table, share: float) -> Mask:
    """For each line, whether that `share` of it, from its start, passes no obstacle."""
    lines = start[..., None, :] + np.linspace(0, share, 32)[:, None] * (end - start)[..., None, :]
    return np.asarray((clearance.grid.read(clearance.values, lines) > CELL_M).all(axis=1))


def distances_to_cells(cells: Mask) -> Floats:
    """From each cell's centre to that of the nearest marked cell."""
    distances = cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distances, np.float32) * np.float32(CELL_M)


def distances_to_points(points: Floats, grid: Grid, reach_m: float) -> Floats:
    """Exact, where a distance transform would move each point to its cell's centre."""
    squares = np.full(grid.shape, reach_m**2, np.float32)
    _lower_squares(squares, grid, points, math.ceil(reach_m / CELL_M))
    return np.sqrt(squares)


@kernel
def _lower_squares(squares: Floats, grid: Grid, points: Floats, reach: int) -> None:
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        centre_row, centre_column = cell_of(grid, x, y)
        first, end = max(centre_column - reach, 0), min(centre_column + reach + 1, grid.columns)
        if first >= end:
            continue
        first_dx = f32(first + grid.first_column) * f32(CELL_M) - x
        for row in range(max(centre_row - reach, 0), min(centre_row + reach + 1, grid.rows)):
            dy = f32(row + grid.first_row) * f32(CELL_M) - y
            for offset in range(end - first):
                dx = first_dx + f32(offset) * f32(CELL_M)
                column = np.uint64(first + offset)
                squares[row, column] = min(squares[row, column], dx * dx + dy * dy)
