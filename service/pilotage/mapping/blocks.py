"""Sparse blocks of voxels, and the table that finds them.

Neighbouring blocks repeat the voxels of their shared face. So each block is fused and rendered by itself,
and blocks of different submaps meet without a seam.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel
from pilotage.mapping.pinhole import Pinhole, Vector, mix, project, rotate, transform

Ints = NDArray[np.int32]
Scalar = TypeVar("Scalar", bound=np.generic)

VOXEL_M = 0.02
SIDE = 8
VOXELS = SIDE**3
BLOCK_M = (SIDE - 1) * VOXEL_M
BLOCK_RADIUS_M = BLOCK_M * math.sqrt(3) / 2
DISTANCE_UNIT_M = 1e-5
TEXTURE_UNIT = 2e-4
_NOISE_SHARE_PER_M = 0.004
"""Without this allowance, the tails of far readings would add empty blocks for ever."""


class Voxels(NamedTuple):
    """A Gaussian for each voxel, as (block, voxel) arrays with x running fastest inside a block."""

    distance: NDArray[np.int16]
    """Mean signed distance in `DISTANCE_UNIT_M`, positive in free space."""
    texture: NDArray[np.int16]
    colour: NDArray[np.uint8]
    """(block, RGB, voxel)."""
    precision: NDArray[np.uint16]
    """Shared by the means; 0 for a voxel that was never seen."""


class Blocks:
    """Block i has its first voxel at `cells[i] * BLOCK_M` in the grid's frame."""

    def __init__(self) -> None:
        self.count = 0
        self.cells = np.zeros((0, 3), np.int32)
        self.voxels = Voxels(
            distance=np.zeros((0, VOXELS), np.int16),
            texture=np.zeros((0, VOXELS), np.int16),
            colour=np.zeros((0, 3, VOXELS), np.uint8),
            precision=np.zeros((0, VOXELS), np.uint16),
        )
        self._grow()

    def uncovered(self, points: Floats, grid_from_optical: Floats) -> Floats:
        """Those of the (n, 3) points that lie in no block, nor within their own noise of one."""
        return _uncovered(self._table, self.cells, points, grid_from_optical)

    def cover(self, points: Floats, grid_from_optical: Floats) -> None:
        """Adds blocks until every point lies in one."""
        while True:
            self.count = _cover(self._table, self.cells, self.count, points, grid_from_optical)
            if self.count < len(self.cells):
                return
            self._grow()

    def in_view(
        self, optical_from_grid: Floats, pinhole: Pinhole, shape: tuple[int, ...], range_m: float
    ) -> Ints:
        """The blocks that reach into a camera's frustum, nearest first."""
        depth_m = _depths_in_view(self.cells[: self.count], optical_from_grid, pinhole, shape[0], shape[1])
        seen = np.flatnonzero(depth_m < range_m + BLOCK_RADIUS_M)
        return seen[np.argsort(depth_m[seen])].astype(np.int32)

    def _grow(self) -> None:
        capacity = self.count + max(128, self.count // 4)
        self.cells = _extended(self.cells, capacity)
        self.voxels = Voxels._make(_extended(array, capacity) for array in self.voxels)
        self._table = np.full(1 << (2 * capacity).bit_length(), -1, np.int32)
        _index(self._table, self.cells[: self.count])


def _extended(array: NDArray[Scalar], length: int) -> NDArray[Scalar]:
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@element
def block_corner(cells: Ints, block: int) -> Vector:
    side_m = f32(BLOCK_M)
    return f32(cells[block, 0]) * side_m, f32(cells[block, 1]) * side_m, f32(cells[block, 2]) * side_m


@element
def block_centre(cells: Ints, block: int) -> Vector:
    x, y, z = block_corner(cells, block)
    return x + f32(BLOCK_M / 2), y + f32(BLOCK_M / 2), z + f32(BLOCK_M / 2)


@element
def _cell_of(points: Floats, index: int, stretch: float, grid_from_optical: Floats) -> tuple[int, int, int]:
    """`stretch` moves the point along its ray."""
    point = stretch * points[index, 0], stretch * points[index, 1], stretch * points[index, 2]
    x, y, z = transform(grid_from_optical, point)
    return math.floor(x / f32(BLOCK_M)), math.floor(y / f32(BLOCK_M)), math.floor(z / f32(BLOCK_M))


@element
def _slot(table: Ints, cells: Ints, x: int, y: int, z: int) -> int:
    """Where a cell is in the open-addressed table, or where it would go."""
    mask = len(table) - 1
    slot = ((x * 73856093 + y * 19349669 + z * 83492791) >> 4) & mask
    while table[slot] >= 0:
        block = table[slot]
        if cells[block, 0] == x and cells[block, 1] == y and cells[block, 2] == z:
            break
        slot = (slot + 1) & mask
    return slot


@kernel
def _index(table: Ints, cells: Ints) -> None:
    for block in range(len(cells)):
        table[_slot(table, cells, cells[block, 0], cells[block, 1], cells[block, 2])] = block


@kernel
def _uncovered(table: Ints, cells: Ints, points: Floats, grid_from_optical: Floats) -> Floats:
    left = np.empty(points.shape, np.float32)
    count = 0
    for index in range(len(points)):
        noise = f32(_NOISE_SHARE_PER_M) * points[index, 2]
        for stretch in (f32(1), f32(1) - noise, f32(1) + noise):
            x, y, z = _cell_of(points, index, stretch, grid_from_optical)
            if table[_slot(table, cells, x, y, z)] >= 0:
                break
        else:
            for axis in range(3):
                left[count, axis] = points[index, axis]
            count += 1
    return left[:count]


@kernel
def _cover(table: Ints, cells: Ints, count: int, points: Floats, grid_from_optical: Floats) -> int:
    for index in range(len(points)):
        x, y, z = _cell_of(points, index, f32(1), grid_from_optical)
        slot = _slot(table, cells, x, y, z)
        if table[slot] < 0 and count < len(cells):
            table[slot] = count
            cells[count, 0], cells[count, 1], cells[count, 2] = x, y, z
            count += 1
    return count


@kernel
def _depths_in_view(
    cells: Ints, optical_from_grid: Floats, pinhole: Pinhole, height: int, width: int
) -> Floats:
    """The depth of each block's centre; infinite for those outside the frustum."""
    slope_x = max(pinhole.cx, f32(width) - pinhole.cx) / pinhole.fx
    slope_y = max(pinhole.cy, f32(height) - pinhole.cy) / pinhole.fy
    margin_x = f32(BLOCK_RADIUS_M) * math.sqrt(f32(1) + slope_x * slope_x)
    margin_y = f32(BLOCK_RADIUS_M) * math.sqrt(f32(1) + slope_y * slope_y)
    depth_m = np.empty(len(cells), np.float32)
    for block in range(len(cells)):
        x, y, z = transform(optical_from_grid, block_centre(cells, block))
        inside = (abs(x) < slope_x * z + margin_x) & (abs(y) < slope_y * z + margin_y) & (z > 0)
        depth_m[block] = z if inside else f32(np.inf)
    return depth_m


@element
def footprint(
    pinhole: Pinhole, optical_from_grid: Floats, centre: Vector, height: int, width: int
) -> tuple[int, int, int, int]:
    """Top, bottom, left and right of the pixels that may see a block with this centre, as slice ends."""
    top, bottom, left, right = f32(np.inf), f32(-np.inf), f32(np.inf), f32(-np.inf)
    for corner in range(8):
        offset = _half_side(corner & 1), _half_side(corner & 2), _half_side(corner & 4)
        x, y, z = mix(f32(1), centre, f32(1), rotate(optical_from_grid, offset))
        column, row = project(pinhole, (x, y, max(z, f32(0.01))))
        top, bottom, left, right = min(top, row), max(bottom, row), min(left, column), max(right, column)
    return (
        max(0, math.ceil(top)),
        min(height, math.floor(bottom) + 1),
        max(0, math.ceil(left)),
        min(width, math.floor(right) + 1),
    )


@element
def _half_side(positive: int) -> float:
    return f32(BLOCK_M / 2) if positive else f32(-BLOCK_M / 2)
