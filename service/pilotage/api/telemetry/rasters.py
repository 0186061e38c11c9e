"""The map and the fields over it, as messages."""

import math
import zlib
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.core.board import Board
from pilotage.core.journal import Setup
from pilotage.geometry import Pose2
from pilotage.localisation.field import PLACE_M
from pilotage.mapping.grid import CELL_M, Grid
from pilotage.mapping.layers import Layers, distances_to_points
from pilotage.planning.margins import MARGIN_M
from pilotage_protocol.schemas import Pose
from pilotage_protocol.telemetry import NO_VALUE, CostToGoMessage, MapMessage, Raster, TrackabilityMessage

MAX_SIDE = 640
"""A raster with more cells than this along a side is coarsened."""


def map_of(board: Board, setup: Setup) -> MapMessage:
    layers = board.map.layers if board.map else Layers.empty()
    reach_m = setup.body.outer_radius_m + MARGIN_M + 2 * CELL_M
    grid = _seen_extent(layers).padded(reach_m)
    points, confirmed = layers.obstacles.points, layers.obstacles.confirmed
    near, far = (
        _raster(
            board, distances_to_points(points[which], grid, reach_m), grid, CELL_M, reach_m / 64, least=True
        )
        for which in (confirmed, ~confirmed)
    )
    seen = replace(layers, obstacles=layers.obstacles.only(confirmed)).known(grid)
    return MapMessage(seen=_raster(board, seen, grid, CELL_M, 1), clearance_m=near, far_clearance_m=far)


def cost_to_go_of(board: Board, setup: Setup) -> CostToGoMessage:
    if not (board.target and board.route and board.route.whole):
        return CostToGoMessage(cost_m=None)
    costs, grid = board.route.whole
    beyond = float(costs.max())
    searched = np.where(costs < beyond, costs, np.float32(np.nan))
    return CostToGoMessage(cost_m=_raster(board, searched, grid, CELL_M, beyond / (NO_VALUE - 1), least=True))


def trackability_of(board: Board, setup: Setup) -> TrackabilityMessage | None:
    if board.map is None:
        return None
    trackability = board.map.trackability
    errors_m, grid = trackability.field
    worst_m = errors_m.max(axis=2)
    return TrackabilityMessage(
        error_m=_raster(board, np.where(worst_m > 0, worst_m, np.nan), grid, PLACE_M, 0.001),
        blinding=_raster(board, trackability.blinding, grid, PLACE_M, 1),
    )


def _seen_extent(layers: Layers) -> Grid:
    column, row, columns, rows = cv2.boundingRect(layers.floor.view(np.uint8))
    floor = Grid(layers.grid.first_column + column, layers.grid.first_row + row, columns, rows)
    if len(points := layers.obstacles.points) == 0:
        return floor
    return floor.union(Grid(*cv2.boundingRect(np.rint(points / CELL_M).astype(np.int32))))


def _raster(
    board: Board, values: NDArray[Any], grid: Grid, cell_m: float, step: float, least: bool = False
) -> Raster:
    """NaN is no value. A coarser cell takes the greatest of its values, or the `least`."""
    stride = math.ceil(max(grid.shape) / MAX_SIDE)
    steps = values.astype(np.float32) / np.float32(step)
    for axis in (0, 1) if stride > 1 else ():
        steps = (np.fmin if least else np.fmax).reduceat(steps, range(0, grid.shape[axis], stride), axis)
    levels = np.where(np.isnan(steps), NO_VALUE, np.rint(steps).clip(0, NO_VALUE - 1)).astype(np.uint8)
    first = Pose2(*((index + (stride - 1) / 2) * cell_m for index in grid[:2]))
    return Raster(
        origin=Pose(**board.map_from_local.compose(first)._asdict()),
        cell_m=stride * cell_m,
        columns=levels.shape[1],
        rows=levels.shape[0],
        step=step,
        levels=zlib.compress(levels.tobytes(), 1),
    )
