"""What stands in the robot's way, and where it may drive: fed by every aligned frame."""

import math

import numpy as np

from pilotage.geometry import Doubles, Floats, Pose2
from pilotage.mapping.blind_zone import StartRing
from pilotage.mapping.floor import UNSEEN, mark_floor
from pilotage.mapping.grid import Grid
from pilotage.mapping.hits import RANGE_M, HitMap
from pilotage.mapping.layers import Layers
from pilotage.mapping.pinhole import Pinhole
from pilotage.mapping.sight import Sight
from pilotage_protocol.hardware import Body

_CELLS_THAT_PROVE_A_FLOOR = 10


class ObstacleMap:
    def __init__(self, body: Body, blind_m: float) -> None:
        self._body = body
        self._blind_m = blind_m
        self._grid = Grid(0, 0, 0, 0)
        self._floor_submaps = np.empty(self._grid.shape, np.int32)
        self._floor_seen = False
        self._hits = HitMap(body)
        self._ring: StartRing | None = None

    def update(
        self, depth_m: Floats, pinhole: Pinhole, local_from_optical: Doubles, pose: Pose2, submap: int
    ) -> Layers:
        sight = Sight.of(depth_m, pinhole, local_from_optical)
        grid = self._grow_around(pose)
        obstacles, confirmed = self._hits.update(sight, pose, submap, grid)
        in_sight = mark_floor(self._floor_submaps, grid, sight, pose, self._body.radius_m, submap)
        self._floor_seen |= in_sight >= _CELLS_THAT_PROVE_A_FLOOR
        floor = self._floor_submaps != UNSEEN

        self._ring = self._ring or StartRing(pose, self._blind_m, self._body.outer_radius_m)
        self._ring.update(sight, pose)
        assuming = False
        if self._floor_seen and self._ring.assumed.any():
            ring_floor = floor[grid.overlap(self._ring.grid)]
            radius_m = self._body.outer_radius_m
            nose = pose.compose(Pose2(x=radius_m + 0.1))
            ahead = self._ring.grid.distances_to(nose.x, nose.y) < radius_m / math.sqrt(2)
            assuming = bool((self._ring.assumed & ~ring_floor & ahead).any())
            ring_floor |= self._ring.assumed
        return Layers(grid, floor, obstacles, confirmed, self._floor_seen, assuming)

    def _grow_around(self, pose: Pose2) -> Grid:
        in_range = Grid.around(pose.x, pose.y, RANGE_M)
        if self._grid.union(in_range) != self._grid:
            grid = self._grid.union(in_range.padded(2.0))
            self._floor_submaps, self._grid = grid.take(self._floor_submaps, self._grid, fill=UNSEEN), grid
        return self._grid
