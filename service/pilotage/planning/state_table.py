"""A function of a state's leading coordinates, baked into a table that kernels can read."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles, Floats
from pilotage.jit import element


class Axis(NamedTuple):
    """The first cell is centred on `low`. So is the last on `high`, unless the axis wraps round."""

    low: float
    high: float
    cells: int
    periodic: bool = False

    @staticmethod
    def angle(cells: int) -> "Axis":
        return Axis(0.0, math.tau, cells, periodic=True)

    @property
    def spacing(self) -> float:
        return (self.high - self.low) / (self.cells if self.periodic else self.cells - 1)

    @property
    def centres(self) -> Doubles:
        return self.low + self.spacing * np.arange(self.cells, dtype=np.float64)


def lattice(axes: Sequence[Axis]) -> Doubles:
    """The centres of all cells: (*cells, len(axes))."""
    return np.stack(np.meshgrid(*(axis.centres for axis in axes), indexing="ij"), axis=-1)


class Lookup(NamedTuple):
    """A table in the form that kernels take. Each of the last four has an item for each axis."""

    values: Floats
    low: Doubles
    cells_per_unit: Doubles
    cells: NDArray[np.int64]
    periodic: NDArray[np.bool_]


class StateTable(NamedTuple):
    axes: tuple[Axis, ...]
    values: Floats
    """One dimension for each axis."""

    def lookup(self) -> Lookup:
        return Lookup(
            np.array(self.values, np.float32).ravel(),
            np.array([axis.low for axis in self.axes], np.float64),
            np.array([1 / axis.spacing for axis in self.axes], np.float64),
            np.array([axis.cells for axis in self.axes], np.int64),
            np.array([axis.periodic for axis in self.axes], np.bool_),
        )


@element
def value_at(table: Lookup, state: Sequence[float]) -> float:
    """In the nearest cell. A table with no axes has one value."""
    index = 0
    for axis in range(len(table.cells)):
        cells = table.cells[axis]
        cell = math.floor((state[axis] - table.low[axis]) * table.cells_per_unit[axis] + 0.5)
        if not 0 <= cell < cells:
            cell = cell % cells if table.periodic[axis] else min(max(cell, 0), cells - 1)
        index = index * cells + cell
    return float(table.values[index])
