"""The route stage: the best way to the goal, through unknown space where need be."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from pilotage.geometry import Pose2
from pilotage.localisation.field import Trackability
from pilotage.mapping.grid import Grid, Table
from pilotage.mapping.layers import Layers
from pilotage.planning.descent import headings
from pilotage.planning.detour import Detour
from pilotage.planning.lookout import VANTAGE_TOLERANCE_M, Lookout
from pilotage.planning.margins import reach_m
from pilotage.planning.route import Destination, Point, Route
from pilotage.planning.terrain import Terrain, Way, is_blocked
from pilotage_protocol.hardware import Body
from pilotage_protocol.reasons import Reason

_DOUBTS, _DOUBT_EVERY_S = 4, 4.0


class Router:
    """For one destination."""

    def __init__(
        self, body: Body, blind_m: float, destination: Destination, now_s: float, pose: Pose2
    ) -> None:
        self.destination = destination
        self._body, self._blind_m = body, blind_m
        self._lookout = Lookout(body, blind_m, now_s, pose)
        self._detour = Detour(body, pose)
        self._visited = [pose[:2]]
        self._began_s, self._doubted_s, self._doubts_left = now_s, -math.inf, _DOUBTS

    def update(
        self, now_s: float, pose: Pose2, layers: Layers, trackability: Trackability | None, may_cross: bool
    ) -> Route:
        """With a `trackability`, goes round poor places; blinding ones at any price, unless `may_cross`."""
        self._lookout.review(now_s, pose, layers)
        if self._lookout.look is None:
            route = self._to_goal(now_s, pose, layers, trackability, may_cross)
            if len(route.path) == 0 and self._doubts_left and now_s > self._doubted_s + _DOUBT_EVERY_S:
                # A door may have opened, or a person moved on. Before giving up, go and see what is known
                # only from earlier drives, or could have walked away.
                self._doubted_s, self._doubts_left = max(now_s - 1.0, self._began_s), self._doubts_left - 1
                route = self._to_goal(now_s, pose, layers, trackability, may_cross)
            self._lookout.consider(now_s, pose, layers, route.path)
        if (look := self._lookout.look) is None:
            return route
        if look.facing:
            bearing = math.atan2(look.spot[1] - pose.y, look.spot[0] - pose.x)
            return Route.on_the_spot(self.destination, pose, bearing, Reason.LOOKING)
        terrain = self._terrain(pose, layers, Destination(0, *look.vantage, None, VANTAGE_TOLERANCE_M))
        return self._route(pose, terrain.cheapest(), terrain.goal, Reason.LOOKING)

    def _to_goal(
        self, now_s: float, pose: Pose2, layers: Layers, trackability: Trackability | None, may_cross: bool
    ) -> Route:
        terrain = self._terrain(pose, layers, self.destination)
        if trackability is None:
            way, reason = terrain.cheapest(), None
        else:
            way, reason = self._detour.choose(now_s, pose, terrain, trackability, may_cross)
        if len(way.path) == 0 and reason is None:
            reason = (
                Reason.GOAL_BLOCKED if is_blocked(self.destination, layers, self._body) else Reason.NO_ROUTE
            )
        return self._route(pose, way, terrain.goal, reason)

    def _terrain(self, pose: Pose2, layers: Layers, destination: Destination) -> Terrain:
        points, confirmed, seen_s, *_ = layers.obstacles
        # From afar a doorway can look shut, so such hits bar nothing until the robot has been near them.
        if math.dist(pose[:2], self._visited[-1]) > 0.5:
            self._visited.append(pose[:2])
        sure = confirmed.copy()
        sure[~confirmed] = cdist(points[~confirmed], self._visited).min(axis=1) < reach_m(self._body)
        if self._doubted_s > -math.inf:
            sure &= seen_s > np.where(layers.movable(), self._doubted_s, self._began_s)
        barriers = np.vstack([points[sure], self._lookout.unseeable])
        return Terrain(self._body, self._blind_m, pose, layers, destination, barriers, points[~sure])

    def _route(self, pose: Pose2, way: Way, end: Point, reason: Reason | None) -> Route:
        window, (values, grid) = Grid.around(pose.x, pose.y, reach_m(self._body)), way.costs
        near = Table(window.take(values, grid, fill=values.max()), window)
        return Route(self.destination, near, headings(way.costs, window, end), way.path, reason, way.costs)
