"""What stands in the robot's way, and where it may drive: fed by every aligned frame."""

import numpy as np

from pilotage.geometry import Doubles, Floats, Pose2
from pilotage.mapping.blind_zone import StartRing
from pilotage.mapping.floor import FloorMap, footing
from pilotage.mapping.grid import Grid
from pilotage.mapping.hits import RANGE_M, HitMap
from pilotage.mapping.layers import Layers
from pilotage.mapping.pinhole import Pinhole
from pilotage.mapping.sight import Sight
from pilotage_protocol.hardware import Body


class ObstacleMap:
    def __init__(self, body: Body, blind_m: float) -> None:
        self._radius_m = body.outer_radius_m
        self._blind_m = blind_m
        self._grid = Grid(0, 0, 0, 0)
        self._hits = HitMap(body)
        self._floor = FloorMap(body.radius_m, blind_m)
        self._ring: StartRing | None = None

    def update(
        self, depth_m: Floats, pinhole: Pinhole, local_from_optical: Doubles, pose: Pose2, submap: int
    ) -> Layers:
        sight = Sight.of(depth_m, pinhole, local_from_optical)
        in_range = Grid.around(pose.x, pose.y, RANGE_M)
        if self._grid.union(in_range) != self._grid:
            self._grid = self._grid.union(in_range.padded(2.0))
        grid, supported = self._grid, footing(sight)
        hits, confirmed = self._hits.update(sight, pose, submap, grid)
        floor = self._floor.update(sight, supported, pose, submap, grid)
        drops = self._floor.drop_edges()

        self._ring = self._ring or StartRing(pose, self._blind_m, self._radius_m)
        self._ring.update(sight, supported, pose)
        assuming = self._floor.ever_seen and self._ring.add_to(floor, grid, pose)
        obstacles, confirmed = np.vstack([hits, drops]), np.append(confirmed, np.ones(len(drops), np.bool_))
        return Layers(grid, floor, obstacles, confirmed, self._floor.ever_seen, assuming)
