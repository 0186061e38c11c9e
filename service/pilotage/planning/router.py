"""The route stage: the cheapest way to the goal, through unknown space where need be."""

import math
from dataclasses import replace

import cv2
import numpy as np

from pilotage.geometry import Floats, Pose2
from pilotage.mapping.grid import CELL_M, Grid, Table
from pilotage.mapping.layers import Layers, distances_to_cells, distances_to_points
from pilotage.planning.cost_to_go import cost_to_go
from pilotage.planning.descent import headings, made_finite, path_from
from pilotage.planning.lookout import VANTAGE_TOLERANCE_M, Lookout, Point
from pilotage.planning.margins import COMFORT_M, MARGIN_M, crowding, reach_m
from pilotage.planning.route import Destination, Route
from pilotage_protocol.hardware import Body
from pilotage_protocol.reasons import Reason

_UNKNOWN_COST = 0.15
_SUSPECT_COST = 4.0
_BLIND_SHARE = 0.3
_BEYOND_THE_MAP_M = 4.0
_LATELY_S = 10.0


def is_blocked(destination: Destination, layers: Layers, body: Body) -> bool:
    """Whether obstacles seen lately leave the robot no place within tolerance."""
    obstacles = layers.obstacles
    points = obstacles.points[obstacles.confirmed & (obstacles.seen_s > layers.stamp_s - _LATELY_S)]
    grid = Grid.around(destination.x, destination.y, destination.tolerance_m)
    needed_m = body.outer_radius_m + MARGIN_M
    fits = distances_to_points(points, grid, needed_m + CELL_M) >= needed_m
    return not (fits & (grid.distances_to(destination.x, destination.y) <= destination.tolerance_m)).any()


class Router:
    def __init__(self, body: Body, blind_m: float) -> None:
        self._body = body
        self._blind_m = blind_m
        self._destination_number = 0
        self._lookout: Lookout
        self._began_s = self._trusted_since_s = -math.inf

    def update(self, now_s: float, pose: Pose2, layers: Layers, destination: Destination) -> Route:
        if destination.number != self._destination_number:
            self._destination_number = destination.number
            self._lookout = Lookout(self._body, self._blind_m, now_s, pose)
            self._began_s, self._trusted_since_s = now_s, -math.inf
        self._lookout.review(now_s, pose, layers)
        if self._lookout.look is None:
            route = self._route(pose, layers, destination)
            if len(route.path) == 0 and self._trusted_since_s < self._began_s:
                # A door may have opened since: before giving up, go and see what earlier drives found.
                self._trusted_since_s = self._began_s
                route = self._route(pose, layers, destination)
            self._lookout.consider(now_s, pose, layers, route.path)
        if (look := self._lookout.look) is None:
            return route
        if look.facing:
            return _turn_to(look.spot, pose, destination)
        route = self._route(pose, layers, Destination(0, *look.vantage, None, VANTAGE_TOLERANCE_M))
        return replace(route, destination=destination, reason=Reason.LOOKING)

    def _route(self, pose: Pose2, layers: Layers, destination: Destination) -> Route:
        grid, (goal_x, goal_y) = _extent(layers, pose, destination, 2 * self._body.outer_radius_m + 0.6)
        crossing = self._crossing_costs(grid, layers, pose)
        from_goal = grid.distances_to(goal_x, goal_y)
        # Steep, so that the robot heads for the very goal and not for the rim of its tolerance.
        goal_costs = np.where(from_goal <= destination.tolerance_m, 6 * from_goal, np.inf).astype(np.float32)
        at_robot = grid.distances_to(pose.x, pose.y) < 3 * CELL_M
        raw = cost_to_go(crossing * np.float32(CELL_M), goal_costs, at_robot, beyond=3.0)
        costs = Table(made_finite(raw, 4 * CELL_M), grid)
        window = Grid.around(pose.x, pose.y, reach_m(self._body))
        near = Table(window.take(costs.values, grid, fill=costs.values.max()), window)
        heading = headings(costs, window, (goal_x, goal_y))
        if np.isinf(raw[at_robot]).all():
            reason = Reason.GOAL_BLOCKED if is_blocked(destination, layers, self._body) else Reason.NO_ROUTE
            return Route(destination, near, heading, np.empty((0, 2), np.float32), reason)
        return Route(destination, near, heading, path_from(costs, pose.x, pose.y))

    def _crossing_costs(self, grid: Grid, layers: Layers, pose: Pose2) -> Floats:
        """For each cell, the cost of a metre driven there."""
        radius_m = self._body.outer_radius_m
        # From afar a doorway can look shut, so such hits cost extra but bar nothing.
        points, confirmed, seen_s = layers.obstacles
        sure = confirmed | (np.hypot(*(points - pose[:2]).T) < reach_m(self._body))
        sure &= seen_s > self._trusted_since_s
        barriers = np.vstack([points[sure], self._lookout.unseeable])
        clearance = distances_to_points(barriers, grid, radius_m + COMFORT_M) - np.float32(radius_m)
        suspect = distances_to_points(points[~sure], grid, radius_m + CELL_M) < radius_m
        known = layers.known(grid)
        costs = (
            1 + crowding(clearance) + np.float32(_SUSPECT_COST) * suspect + np.float32(_UNKNOWN_COST) * ~known
        )
        # Unknown floor this near is below the camera's view: turning to it would show nothing.
        near = Grid.around(pose.x, pose.y, self._blind_m + radius_m + COMFORT_M)
        hidden = ~near.take(known, grid) & (near.distances_to(pose.x, pose.y) < self._blind_m + 0.04)
        if hidden.any():
            room = np.maximum(distances_to_cells(hidden) - np.float32(radius_m), 0)
            costs += np.float32(_BLIND_SHARE) * grid.take(crowding(room), near)
        return np.where(clearance < MARGIN_M, np.float32(np.inf), costs)


def _turn_to(spot: Point, pose: Pose2, destination: Destination) -> Route:
    """A route on which every place is as good as any other, and only the heading counts."""
    grid = Grid.around(pose.x, pose.y, CELL_M)
    heading = np.full(grid.shape, math.atan2(spot[1] - pose.y, spot[0] - pose.x), np.float32)
    level = Table(np.zeros_like(heading), grid)
    return Route(destination, level, Table(heading, grid), np.array([pose[:2]], np.float32), Reason.LOOKING)


def _extent(
    layers: Layers, pose: Pose2, destination: Destination, border_m: float
) -> tuple[Grid, tuple[float, float]]:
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
