"""What stands in the robot's way, and where it may drive: fed by every aligned frame."""

import numpy as np

from pilotage.geometry import Pose2
from pilotage.mapping.blind_zone import StartRing
from pilotage.mapping.floor import FloorMap, footing
from pilotage.mapping.grid import Grid
from pilotage.mapping.hits import RANGE_M, HitMap
from pilotage.mapping.layers import Layers, Obstacles
from pilotage.mapping.sight import Sight
from pilotage_protocol.hardware import Body


class ObstacleMap:
    def __init__(self, body: Body, blind_m: float) -> None:
        self._radius_m = body.outer_radius_m
        self._blind_m = blind_m
        self._grid = Grid(0, 0, 0, 0)
        self._hits = HitMap(body)
        self._floor = FloorMap(body, blind_m)
        self._ring: StartRing | None = None

    def update(self, sight: Sight, pose: Pose2, submap: int) -> Layers:
        in_range = Grid.around(pose.x, pose.y, RANGE_M)
        if self._grid.union(in_range) != self._grid:
            self._grid = self._grid.union(in_range.padded(2.0))
        grid, supported = self._grid, footing(sight)
        hits = self._hits.update(sight, pose, submap, grid)
        floor = self._floor.update(sight, supported, pose, submap, grid)
        drops = Obstacles.at(self._floor.drop_edges(), sight.stamp_s)

        self._ring = self._ring or StartRing(pose, self._blind_m, self._radius_m)
        self._ring.update(sight, supported, pose)
        assuming = self._floor.ever_seen and self._ring.add_to(floor, grid, pose)
        obstacles = Obstacles._make(map(np.concatenate, zip(hits, drops, strict=True)))
        return Layers(sight.stamp_s, grid, floor, obstacles, self._floor.ever_seen, assuming)
