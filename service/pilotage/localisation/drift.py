"""How far the map around the robot may lie from where it should.

The filter's covariance is relative to the map. What is first seen from an uncertain pose is mapped from that
pose: the covariance then shrinks, but the error stays, in the map.
"""

import math
from typing import NamedTuple

from pilotage.filtering.belief import Belief
from pilotage.geometry import Pose2
from pilotage.localisation.experience import camera_pose

_NOISE_M2, _NOISE_RAD2 = 0.02**2, 0.03**2
_CAPTURE_M = 0.1
"""With more drift than this, what holds the robot may be a second copy of the place, newly mapped."""
_SQUARE_M, _SECTORS = 0.5, 8
_IN_VIEW_M = (0.0, 0.5, 1.0)


class _Frozen(NamedTuple):
    """Variances of a shift, and of a turn about a pivot."""

    shift_m2: float = 0.0
    turn_rad2: float = 0.0
    pivot: Pose2 = Pose2()

    def at(self, pose: Pose2) -> float:
        return self.shift_m2 + self.turn_rad2 * math.dist(pose[:2], self.pivot[:2]) ** 2


class Drift:
    def __init__(self) -> None:
        self._frozen, self._start = _Frozen(), Pose2()
        self._fused_m2 = self._fused_rad2 = 0.0
        self._mapped_with: dict[tuple[float, float, int], _Frozen] = {}

    def update(self, belief: Belief, start: Pose2) -> float:
        """Returns the standard deviation of the position, in all. `start` is where it was last set down."""
        if start is not self._start and math.dist(belief.pose[:2], start[:2]) < _SQUARE_M:
            self._frozen, self._start, self._fused_m2, self._fused_rad2 = _Frozen(), start, 0.0, 0.0
        pose, variances = belief.pose, belief.pose_covariance.diagonal().tolist()
        relative_m2 = max(variances[0] + variances[1] - _NOISE_M2, 0.0)
        if belief.aligned:
            relative_rad2, frozen = max(variances[2] - _NOISE_RAD2, 0.0), self._frozen
            if relative_rad2 < self._fused_rad2:
                frozen = _Frozen(frozen.at(pose), frozen.turn_rad2 + self._fused_rad2 - relative_rad2, pose)
            self._frozen = frozen._replace(shift_m2=frozen.shift_m2 + max(self._fused_m2 - relative_m2, 0.0))
            self._fused_m2, self._fused_rad2 = relative_m2, relative_rad2
            if relative_m2 == relative_rad2 == 0:
                self._tie_to_map(camera_pose(belief))
        return math.sqrt(self._frozen.at(pose) + relative_m2)

    def _tie_to_map(self, camera: Pose2) -> None:
        """Held firmly by a part of the map, the robot is as sure as it was when it made that part."""
        sector = round(camera.yaw / math.tau * _SECTORS) % _SECTORS  # another way, it may face what is new
        places = [camera.compose(Pose2(x=ahead_m)) for ahead_m in _IN_VIEW_M]
        squares = [(place.x // _SQUARE_M, place.y // _SQUARE_M, sector) for place in places]
        then = self._mapped_with.get(squares[0], self._frozen)
        if self._frozen.at(camera) - then.at(camera) < _CAPTURE_M**2:
            self._frozen = then
        for square in squares:
            self._mapped_with.setdefault(square, self._frozen)
