"""Goes to look at floor that holds the robot up.

The wheels wait for the camera, but the camera cannot see floor that is close by. When the route needs such
floor, the robot draws back to where it can see it. Floor that stays unseen even then is avoided.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pilotage.geometry import Floats, Pose2
from pilotage.mapping.floor import SURE_FLOOR_M
from pilotage.mapping.grid import CELL_M, Grid, Table
from pilotage.mapping.layers import Layers, in_sight
from pilotage.planning.margins import COMFORT_M, MARGIN_M, crowding
from pilotage.planning.route import Point
from pilotage_protocol.hardware import Body

VANTAGE_TOLERANCE_M = 0.1
_FACING_RAD = 0.2
_STARE_S = 0.6
_OBSTACLE_STARE_S = 2.5
_STALL_S = 2.0
_TRIP_S = 10.0


@dataclass
class Look:
    spot: Point
    vantage: Point
    began_s: float
    at_obstacle: bool
    """Not at unknown floor, but at something remembered that may have left."""
    facing: bool = False
    """The robot has reached the vantage, and has only to turn."""
    faced_since_s: float = math.inf


class Lookout:
    def __init__(self, body: Body, blind_m: float, now_s: float, pose: Pose2) -> None:
        self.look: Look | None = None
        self.unseeable = np.empty((0, 2), np.float32)
        """Points to be avoided like obstacles."""
        self._radius_m = body.outer_radius_m
        self._blind_m = blind_m
        self._half_turn_s = math.pi / body.max_turn_radps
        self._still_at, self._still_since_s = pose, now_s

    def review(self, now_s: float, pose: Pose2, layers: Layers) -> None:
        """Ends the look once it has shown the floor, or cannot."""
        if len(self.unseeable):
            grid = layers.grid
            self.unseeable = self.unseeable[~grid.read(layers.floor, self.unseeable)]
        if (look := self.look) is None:
            return
        self._still_at, self._still_since_s = pose, now_s
        look.facing |= math.dist(pose[:2], look.vantage) < VANTAGE_TOLERANCE_M
        ahead_m, aside_m, _ = pose.inverse().compose(Pose2(*look.spot))
        if look.facing and abs(math.atan2(aside_m, ahead_m)) < _FACING_RAD:
            look.faced_since_s = min(look.faced_since_s, now_s)
        stare_s = _OBSTACLE_STARE_S if look.at_obstacle else _STARE_S
        over = now_s - look.faced_since_s > stare_s or now_s - look.began_s > _TRIP_S + 2 * self._half_turn_s
        if look.at_obstacle:
            self.look = None if over else look
        elif layers.known(Grid.around(*look.spot, 0.0)).all():
            self.look = None
        elif over:
            self._give_up(look.spot)

    def consider(self, now_s: float, pose: Pose2, layers: Layers, path: Floats) -> None:
        """Begins a look if unknown floor, or a doubted obstacle, bars the start of the path."""
        if math.dist(pose[:2], self._still_at[:2]) > 2 * CELL_M:
            self._still_at, self._still_since_s = pose, now_s
        if len(path) == 0 or not layers.floor_seen:
            return
        stalled = now_s - self._still_since_s > _STALL_S + self._half_turn_s
        grid = Grid.around(pose.x, pose.y, 2 * self._blind_m + SURE_FLOOR_M)
        room = layers.room(grid).values - np.float32(self._radius_m)
        ahead = path[: round((self._blind_m if stalled else self._blind_m - self._radius_m) / CELL_M)]
        least_m = MARGIN_M if stalled else min(0.0, float(grid.read(room, path[0])))
        barred = ahead[grid.read(room, ahead) < least_m]
        points, at_obstacle = grid.points(~layers.known(grid)) if len(barred) else ahead[:0], False
        if stalled and len(barred) == 0:
            clearance = layers.clearance(grid, self._radius_m + MARGIN_M).values
            barred, points, at_obstacle = (
                ahead[grid.read(clearance, ahead) < self._radius_m],
                layers.obstacles.points,
                True,
            )
        if len(barred) == 0 or len(points) == 0:
            return
        spot = points[np.hypot(*(points - barred[0]).T).argmin()]
        if stalled or math.dist(spot, pose[:2]) < self._blind_m:
            if vantage := self._vantage(spot, pose, layers, Table(room, grid)):
                self.look = Look((float(spot[0]), float(spot[1])), vantage, now_s, at_obstacle)
            else:
                self._give_up(spot)

    def _vantage(self, spot: Floats, pose: Pose2, layers: Layers, room: Table) -> Point | None:
        """The nearest roomy place that can be reached over seen floor, and has the spot in view."""
        grid = room.grid
        clearance = layers.clearance(grid, self._radius_m + COMFORT_M)
        spare = clearance.values - np.float32(self._radius_m)
        from_robot = grid.distances_to(pose.x, pose.y)
        passable = ((room.values > 0) & (spare > MARGIN_M)) | (from_robot < 2 * CELL_M)
        regions = np.asarray(cv2.connectedComponents(passable.view(np.uint8))[1])
        beyond_m = grid.distances_to(*spot) - self._blind_m
        suitable = (regions == grid.read(regions, np.array(pose[:2]))) & (room.values > 0)
        suitable &= (beyond_m > VANTAGE_TOLERANCE_M + CELL_M) & (beyond_m < SURE_FLOOR_M)
        places = grid.points(suitable)
        costs = (from_robot + 0.3 * crowding(np.minimum(spare, 2 * room.values)))[suitable]
        costs[~in_sight(places, spot, clearance, share=0.85)] = np.inf
        if not np.isfinite(costs).any():
            return None
        x, y = places[costs.argmin()].tolist()
        return x, y

    def _give_up(self, spot: Point | Floats) -> None:
        self.unseeable = np.vstack([self.unseeable, spot], dtype=np.float32)
        self.look = None
