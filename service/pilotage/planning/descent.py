"""Following a cost-to-go downhill."""

import math

import cv2
import numpy as np

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel
from pilotage.mapping.grid import CELL_M, Grid, Table, sample

_SLOPE_INTO_OBSTACLES = 12.0
_LOOK_AHEAD_STEPS = 4
_LOOK_AHEAD_STEP_M = 0.1


def made_finite(costs: Floats, reach_m: float) -> Floats:
    """Continues the costs uphill for `reach_m` into infinite cells, so that they can be interpolated."""
    costs = np.minimum(costs, np.float32(1e6))
    for _ in range(math.ceil(reach_m / CELL_M)):
        uphill = cv2.erode(costs, None) + np.float32(_SLOPE_INTO_OBSTACLES * CELL_M)  # type: ignore[call-overload]
        costs = np.where(costs < 1e6, costs, uphill)
    return costs.clip(max=costs.max(where=costs < 1e6, initial=0.0) + np.float32(1))


def path_from(costs: Table, x: float, y: float) -> Floats:
    path = np.empty((4 * (costs.grid.rows + costs.grid.columns), 2), np.float32)
    return path[: _trace(path, costs, f32(x), f32(y))].copy()


def headings(costs: Table, grid: Grid, focus: tuple[float, float]) -> Table:
    """Towards a point a little way down the route, which weaves less than the slope; at its end, `focus`."""
    table = Table(np.empty(grid.shape, np.float32), grid)
    _fill_headings(table, costs, f32(focus[0]), f32(focus[1]))
    return table


@element
def _step_down(costs: Table, x: float, y: float, step_m: float) -> tuple[float, float]:
    near = f32(CELL_M / 2)
    slope_x = sample(costs, x + near, y) - sample(costs, x - near, y)
    slope_y = sample(costs, x, y + near) - sample(costs, x, y - near)
    scale = step_m / max(math.sqrt(slope_x * slope_x + slope_y * slope_y), f32(1e-6))
    best_x, best_y = x - scale * slope_x, y - scale * slope_y
    lowest = sample(costs, x, y)
    if sample(costs, best_x, best_y) < lowest:
        return best_x, best_y
    # Beside a steep rise the slope leads across the valley, not along it. At the bottom, stay.
    best_x, best_y = x, y
    for rows in range(-1, 2):
        for columns in range(-1, 2):
            cell_x = (f32(np.rint(x / f32(CELL_M))) + f32(columns)) * f32(CELL_M)
            cell_y = (f32(np.rint(y / f32(CELL_M))) + f32(rows)) * f32(CELL_M)
            cost = sample(costs, cell_x, cell_y)
            if cost < lowest - f32(1e-4):
                lowest, best_x, best_y = cost, cell_x, cell_y
    return best_x, best_y


@kernel
def _trace(path: Floats, costs: Table, x: float, y: float) -> int:
    for count in range(len(path)):
        path[count, 0], path[count, 1] = x, y
        x, y = _step_down(costs, x, y, f32(CELL_M))
        if x == path[count, 0] and y == path[count, 1]:
            return count + 1
    return len(path)


@kernel
def _fill_headings(table: Table, costs: Table, focus_x: float, focus_y: float) -> None:
    for row in range(table.grid.rows):
        for column in range(table.grid.columns):
            x = f32(column + table.grid.first_column) * f32(CELL_M)
            y = f32(row + table.grid.first_row) * f32(CELL_M)
            ahead_x, ahead_y = x, y
            for _ in range(_LOOK_AHEAD_STEPS):
                ahead_x, ahead_y = _step_down(costs, ahead_x, ahead_y, f32(_LOOK_AHEAD_STEP_M))
            if abs(ahead_x - x) + abs(ahead_y - y) < f32(CELL_M / 2):
                ahead_x, ahead_y = focus_x, focus_y
            table.values[row, column] = math.atan2(ahead_y - y, ahead_x - x)
