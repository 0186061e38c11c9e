"""What it costs to drive over each cell of the map, and the cheapest way across."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pilotage.geometry import Floats, Pose2
from pilotage.localisation.field import Field
from pilotage.mapping.grid import CELL_M, Grid, Table
from pilotage.mapping.layers import Layers, distances_to_cells, distances_to_points
from pilotage.planning.cost_to_go import cost_to_go
from pilotage.planning.descent import made_finite, path_from
from pilotage.planning.margins import COMFORT_M, MARGIN_M, crowding
from pilotage.planning.route import Destination, Point
from pilotage_protocol.hardware import Body

_UNKNOWN_COST = 0.15
_SUSPECT_COST = 4.0
_BLIND_SHARE = 0.3
_BEYOND_THE_MAP_M = 4.0
_LATELY_S = 30.0


@dataclass(frozen=True)
class Way:
    costs: Table
    path: Floats
    """(n, 2), a cell apart; empty when there is no way."""

    @property
    def length_m(self) -> float:
        return len(self.path) * CELL_M if len(self.path) else math.inf

    def errors_m(self, field: Field, pan_rad: float) -> Floats:
        """The trackability at each point, facing along the path."""
        steps = self.path[4:] - self.path[:-4]
        return field.along(self.path[:-4], np.arctan2(steps[:, 1], steps[:, 0]), pan_rad)


class Terrain:
    def __init__(
        self,
        body: Body,
        blind_m: float,
        pose: Pose2,
        layers: Layers,
        destination: Destination,
        barriers: Floats,
        suspects: Floats,
    ) -> None:
        """Both are points: `barriers` bar the way, and `suspects` only make it dearer."""
        radius_m = body.outer_radius_m
        self.grid, self.goal = _extent(layers, pose, destination, 2 * radius_m + 0.6)
        self._pose, grid = pose, self.grid
        from_goal = grid.distances_to(*self.goal)
        # Steep, so that the robot heads for the very goal and not for the rim of its tolerance.
        self._goal_costs = np.where(from_goal <= destination.tolerance_m, 6 * from_goal, np.float32(np.inf))

        clearance = distances_to_points(barriers, grid, radius_m + COMFORT_M)
        clearance -= np.float32(radius_m)
        suspect = distances_to_points(suspects, grid, radius_m + CELL_M) < radius_m
        known = layers.known(grid)
        costs = (
            1 + crowding(clearance) + np.float32(_SUSPECT_COST) * suspect + np.float32(_UNKNOWN_COST) * ~known
        )

        # Unknown floor this near is below the camera's view: turning to it would show nothing.
        near = Grid.around(pose.x, pose.y, blind_m + radius_m + COMFORT_M)
        hidden = ~near.take(known, grid) & (near.distances_to(pose.x, pose.y) < blind_m + 0.04)
        if hidden.any():
            room = np.maximum(distances_to_cells(hidden) - np.float32(radius_m), 0)
            costs += np.float32(_BLIND_SHARE) * grid.take(crowding(room), near)
        self._per_metre = np.where(clearance < MARGIN_M, np.float32(np.inf), costs)

    def cheapest(self, tolls: Floats | None = None) -> Way:
        """`tolls`, over the grid, are added to the cost of a metre."""
        per_metre = self._per_metre if tolls is None else self._per_metre + tolls
        x, y, _ = self._pose
        at_robot = self.grid.distances_to(x, y) < 3 * CELL_M
        raw = cost_to_go(per_metre * np.float32(CELL_M), self._goal_costs, at_robot, beyond=3.0)
        costs = Table(made_finite(raw, 4 * CELL_M), self.grid)
        reached = np.isfinite(raw[at_robot]).any()
        return Way(costs, path_from(costs, x, y) if reached else np.empty((0, 2), np.float32))


def is_blocked(destination: Destination, layers: Layers, body: Body) -> bool:
    """Whether obstacles seen lately leave the robot no place within tolerance."""
    obstacles = layers.obstacles
    points = obstacles.points[obstacles.confirmed & (obstacles.seen_s > layers.stamp_s - _LATELY_S)]
    grid = Grid.around(destination.x, destination.y, destination.tolerance_m)
    needed_m = body.outer_radius_m + MARGIN_M
    fits = distances_to_points(points, grid, needed_m + CELL_M) >= needed_m
    return not (fits & (grid.distances_to(destination.x, destination.y) <= destination.tolerance_m)).any()


def _extent(layers: Layers, pose: Pose2, destination: Destination, border_m: float) -> tuple[Grid, Point]:
    """The cells worth planning over, and the goal, brought nearer if it lies far outside them."""
    column, row, columns, rows = cv2.boundingRect(layers.floor.view(np.uint8))
    corner = np.array([layers.grid.first_column + column, layers.grid.first_row + row])
    points = np.vstack(
        [layers.obstacles.points, corner * CELL_M, np.add(corner, (columns, rows)) * CELL_M, pose[:2]]
    )
    low, high = points.min(axis=0), points.max(axis=0)
    wanted = np.array([destination.x, destination.y])
    edge = wanted.clip(low, high)
    goal = edge + (wanted - edge) * min(1.0, _BEYOND_THE_MAP_M / max(math.dist(wanted, edge), 1e-9))
    first, second, third = (Grid.around(x, y, border_m) for x, y in (low, high, goal))
    return first.union(second).union(third), (float(goal[0]), float(goal[1]))
