"""The floor close around the robot, which its camera cannot see."""

import math

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles, Pose2, base_from_optical, invert
from pilotage.mapping.floor import FLOOR_RANGE_M, watched_height_m
from pilotage.mapping.grid import CELL_M, Grid
from pilotage.mapping.sight import MIN_DEPTH_M, Sight
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera


def blind_distance_m(body: Body, camera: Camera) -> float:
    """From the robot's centre to the nearest place ahead that it sees from the floor up to its own height."""
    ahead = np.arange(0, FLOOR_RANGE_M - 1, 0.01)
    seen = np.ones(len(ahead), np.bool_)
    for height_m, fault in (
        (0.0, "sees no floor"),
        (watched_height_m(body), "does not see up to the robot's height"),
    ):
        right, down, depth = _optical(invert(base_from_optical(camera)), ahead, 0 * ahead, height_m)
        column, row = camera.fx * right + camera.cx, camera.fy * down + camera.cy
        seen &= (depth >= MIN_DEPTH_M) & (column > 0) & (column < camera.width - 1)
        seen &= (row > 0) & (row < camera.height - 1)
        if not seen.any():
            raise PilotageError(
                f"the camera {fault} within {FLOOR_RANGE_M - 1:g} m ahead. "
                "It must face forward and see from the floor to the top of the robot; "
                "pitch_rad is positive when it looks down"
            )
    return float(ahead[seen.argmax()])


class StartRing:
    """The one place where unseen floor is taken to be clear, until the robot has driven out of it."""

    def __init__(self, start: Pose2, blind_m: float, robot_radius_m: float) -> None:
        self._start = start
        self._robot_radius_m = robot_radius_m
        radius_m = math.hypot(blind_m, robot_radius_m) + CELL_M
        self._left_at_m = radius_m + robot_radius_m
        self._grid = Grid.around(start.x, start.y, radius_m)
        self._inside = self._grid.distances_to(start.x, start.y) <= radius_m
        self._assumed: NDArray[np.bool_] = self._inside.copy()

    def update(self, sight: Sight, footing: NDArray[np.bool_], pose: Pose2) -> None:
        if math.dist(pose[:2], self._start[:2]) > self._left_at_m:
            self._inside[:] = self._assumed[:] = False
        if not self._inside.any():
            return
        # Nothing is assumed in a direction where the nearest thing in view is missing.
        x, y = np.broadcast_arrays(*self._grid.centres())
        right, _, depth = _optical(sight.optical_from_local, x, y, float(sight.local_from_optical[2, 3]))
        columns = len(footing)
        column = np.rint(sight.pinhole.fx * right + sight.pinhole.cx).astype(int)
        # A stereo camera has no depth along one side of its image, wherever it looks.
        faced = self._inside & (depth > 0) & (column > 0.15 * columns) & (column < 0.85 * columns)
        self._assumed[faced] = footing[column[faced]]

    def add_to(self, floor: NDArray[np.bool_], grid: Grid, pose: Pose2) -> bool:
        """Marks the assumed cells as floor. Returns whether the robot is about to drive on any."""
        nose = pose.compose(Pose2(x=self._robot_radius_m + 2 * CELL_M))
        ahead = self._grid.distances_to(nose.x, nose.y) < self._robot_radius_m / math.sqrt(2)
        ring_floor = floor[grid.overlap(self._grid)]
        relied_on = bool((self._assumed & ~ring_floor & ahead).any())
        ring_floor |= self._assumed
        return relied_on


def _optical(
    optical_from_frame: NDArray[np.floating], x: NDArray[np.floating], y: NDArray[np.floating], z: float
) -> tuple[Doubles, Doubles, Doubles]:
    """Slopes to the right and downwards, and depths."""
    right, down, depth = (a * x + b * y + (c * z + d) for a, b, c, d in optical_from_frame[:3])
    return right / np.maximum(depth, 1e-3), down / np.maximum(depth, 1e-3), depth
