"""What stands in the robot's way, and where it may drive: fed by every aligned frame."""

import math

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
        self._start = Pose2()
        self._ring: StartRing | None = None

    def update(self, sight: Sight, pose: Pose2, start: Pose2, submap: int) -> Layers:
        """`start` is where the robot was last set down."""
        in_range = Grid.around(pose.x, pose.y, RANGE_M)
        if self._grid.union(in_range) != self._grid:
            self._grid = self._grid.union(in_range.padded(2.0))
        grid, supported = self._grid, footing(sight)
        hits = self._hits.update(sight, pose, submap, grid, self._floor.cells(grid))
        self._floor.update(sight, supported, pose, submap)
        floor = self._floor.cells(grid)
        drops = Obstacles.at(self._floor.drop_edges(), sight.stamp_s)

        # A frame from before the robot was carried may still be on its way.
        if self._ring is None or (
            start is not self._start and math.dist(pose[:2], start[:2]) < self._blind_m
        ):
            self._ring, self._start = StartRing(pose, self._blind_m, self._radius_m), start
        self._ring.update(sight, supported, pose)
        assuming = self._floor.ever_seen and self._ring.add_to(floor, grid, pose)
        obstacles = Obstacles._make(map(np.concatenate, zip(hits, drops, strict=True)))
        return Layers(sight.stamp_s, grid, floor, obstacles, self._floor.ever_seen, assuming)
