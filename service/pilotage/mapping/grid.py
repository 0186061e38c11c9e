"""Cells of the floor, and tables of values over them. Arrays are indexed [row, column], that is [y, x]."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import element, f32

CELL_M = 0.05


class Grid(NamedTuple):
    """A rectangle of the endless lattice whose cell (column, row) is centred at (column, row) * CELL_M."""

    first_column: int
    first_row: int
    columns: int
    rows: int

    @staticmethod
    def around(x: float, y: float, reach_m: float) -> "Grid":
        reach = math.ceil(reach_m / CELL_M)
        return Grid(round(x / CELL_M) - reach, round(y / CELL_M) - reach, 2 * reach + 1, 2 * reach + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    def union(self, other: "Grid") -> "Grid":
        column, row = min(self.first_column, other.first_column), min(self.first_row, other.first_row)
        end_column = max(self.first_column + self.columns, other.first_column + other.columns)
        end_row = max(self.first_row + self.rows, other.first_row + other.rows)
        return Grid(column, row, end_column - column, end_row - row)

    def padded(self, by_m: float) -> "Grid":
        by = math.ceil(by_m / CELL_M)
        return Grid(self.first_column - by, self.first_row - by, self.columns + 2 * by, self.rows + 2 * by)

    def centres(self) -> tuple[Floats, Floats]:
        """x as one row and y as one column, which broadcast to the grid."""
        x = np.arange(self.first_column, self.first_column + self.columns, dtype=np.float32) * CELL_M
        y = np.arange(self.first_row, self.first_row + self.rows, dtype=np.float32) * CELL_M
        return x[None, :], y[:, None]

    def distances_to(self, x: float, y: float) -> Floats:
        cell_x, cell_y = self.centres()
        return np.asarray(np.sqrt((cell_x - f32(x)) ** 2 + (cell_y - f32(y)) ** 2))

    def points(self, cells: NDArray[np.bool_]) -> Floats:
        """(n, 2): the centres of the marked cells."""
        return np.asarray((np.argwhere(cells)[:, ::-1] + self[:2]) * CELL_M, np.float32)

    def read(self, values: NDArray[Any], points: NDArray[np.floating]) -> NDArray[Any]:
        """The values of the cells that hold `points`, (..., 2); beyond the grid, those at its edge."""
        cells = (np.rint(points / CELL_M).astype(int) - self[:2]).clip(0, (self.columns - 1, self.rows - 1))
        return np.asarray(values[cells[..., 1], cells[..., 0]])

    def overlap(self, other: "Grid") -> tuple[slice, slice]:
        """The part of an array over this grid that lies in the other too."""
        row, column = other.first_row - self.first_row, other.first_column - self.first_column
        return (
            slice(max(row, 0), max(min(row + other.rows, self.rows), 0)),
            slice(max(column, 0), max(min(column + other.columns, self.columns), 0)),
        )

    def take(self, values: NDArray[Any], source: "Grid", fill: float = 0) -> NDArray[Any]:
        """A copy of `values`, which lie over `source`, cut or filled to this grid."""
        taken = np.full(self.shape + values.shape[2:], fill, values.dtype)
        taken[self.overlap(source)] = values[source.overlap(self)]
        return taken


class Table(NamedTuple):
    """A field that kernels can read."""

    values: Floats
    grid: Grid


@element
def cell_of(grid: Grid, x: float, y: float) -> tuple[int, int]:
    """Row and column, which may lie outside the grid."""
    row, column = int(np.rint(y * f32(1 / CELL_M))), int(np.rint(x * f32(1 / CELL_M)))
    return row - grid.first_row, column - grid.first_column


@element
def nearest(table: Table, x: float, y: float) -> float:
    """For angles, which cannot be blended. Beyond the table, the value at its edge."""
    row, column = cell_of(table.grid, x, y)
    return f32(
        table.values[min(max(row, 0), table.grid.rows - 1), min(max(column, 0), table.grid.columns - 1)]
    )


@element
def sample(table: Table, x: float, y: float) -> float:
    """Bilinear. Beyond the table, the value at its edge."""
    grid, values = table.grid, table.values
    across = min(max(x * f32(1 / CELL_M) - f32(grid.first_column), f32(0)), f32(grid.columns - 1.001))
    up = min(max(y * f32(1 / CELL_M) - f32(grid.first_row), f32(0)), f32(grid.rows - 1.001))
    column, row = np.uint32(across), np.uint32(up)
    across, up = across - f32(column), up - f32(row)
    next_column, next_row = column + np.uint32(1), row + np.uint32(1)
    below = values[row, column] + across * (values[row, next_column] - values[row, column])
    above = values[next_row, column] + across * (values[next_row, next_column] - values[next_row, column])
    return f32(below + up * (above - below))
