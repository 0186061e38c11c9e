"""Trackability: the error that tracking is expected to gain from a place and viewing direction."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import element, f32
from pilotage.mapping.grid import CELL_M, Grid, cell_of

HORIZON_S = 2.0
"""Errors this far ahead count for 1/e as much as present ones."""

PLACE_M = 0.4
DIRECTIONS = 16
SHRINK = CELL_M / PLACE_M
"""A `Grid` of places is a grid of cells over coordinates multiplied by this."""


class Field(NamedTuple):
    error_m: Floats
    """(rows, columns, DIRECTIONS), in the local frame."""
    grid: Grid

    def along(self, points: Floats, directions: NDArray[np.floating], pan_rad: float = 0.0) -> Floats:
        """The error at each of (..., 2) points, for the best view within `pan_rad` of its direction."""
        views = self.grid.read(self.error_m, points * SHRINK)
        reach = int(pan_rad * DIRECTIONS / math.tau)
        first = np.rint(directions * (DIRECTIONS / math.tau)).astype(int)[..., None]
        choices = (first + np.arange(-reach, reach + 1)) % DIRECTIONS
        return np.asarray(np.take_along_axis(views, choices, axis=-1).min(axis=-1))


@dataclass(frozen=True)
class Trackability:
    field: Field
    blinding: NDArray[np.bool_]
    """Over the field's grid: places where the camera has gone blind."""

    @staticmethod
    def unknown() -> "Trackability":
        grid = Grid(0, 0, 1, 1)
        return Trackability(
            Field(np.zeros((1, 1, DIRECTIONS), np.float32), grid), np.zeros(grid.shape, np.bool_)
        )

    def blinds(self, points: Floats) -> NDArray[np.bool_]:
        return self.field.grid.read(self.blinding, points * SHRINK)


@element
def direction_index(direction_rad: float) -> int:
    return int(np.rint(direction_rad * f32(DIRECTIONS / math.tau))) % DIRECTIONS


@element
def error_at(field: Field, x: float, y: float, direction_rad: float) -> float:
    row, column = cell_of(field.grid, x * f32(SHRINK), y * f32(SHRINK))
    row, column = min(max(row, 0), field.grid.rows - 1), min(max(column, 0), field.grid.columns - 1)
    return f32(field.error_m[row, column, direction_index(direction_rad)])
