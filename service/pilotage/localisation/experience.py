"""Trackability learned while driving, from the filter's own signals and no ground truth."""

import itertools
import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.filtering.belief import Belief
from pilotage.geometry import Floats, Pose2
from pilotage.localisation.field import DIRECTIONS, HORIZON_S, SHRINK, direction_index
from pilotage.mapping.grid import CELL_M, Grid
from pilotage.mapping.layers import Layers, in_sight
from pilotage.mapping.sight import MIN_DEPTH_M

BLIND_ERROR_M = 0.3
"""What a view that cannot be aligned counts as, however good the odometry: it shows no obstacles either."""

BLIND_S = 0.25
"""A shorter lapse is let pass."""

_ALARMING_M = 0.05
_SPREAD_M = 0.9
_STOPPING_M = 0.8
_LEARNING_PER_S = 3.0


class _Visit(NamedTuple):
    stamp_s: float
    entry: tuple[int, int, int]
    signal_m: float


class Experience:
    """Multi-step TD learning on a table. Alarming news is also believed at once, without waiting for it."""

    def __init__(self) -> None:
        self.grid = Grid(0, 0, 0, 0)
        self.error_m: Floats = np.zeros((0, 0, DIRECTIONS), np.float32)
        self.blinding = np.zeros((0, 0), np.bool_)
        self._last: Belief | None = None
        self._before_lapse: tuple[Pose2, Floats, NDArray[np.bool_]] | None = None
        self._visits: deque[_Visit] = deque()
        self._sighted_s = self._driving_s = -math.inf

    def grow(self, grid: Grid) -> None:
        self.error_m, self.blinding = grid.take(self.error_m, self.grid), grid.take(self.blinding, self.grid)
        self.grid = grid
        self._visits.clear()

    def update(self, belief: Belief, layers: Layers) -> None:
        last, self._last, now_s = self._last, belief, belief.frame.stamp_s
        self._forgive_passing_lapse(last, belief)
        if belief.aligned or is_too_near_to_see(belief, layers):
            self._sighted_s = now_s
        if belief.velocity.forward_mps > 0.05:
            self._driving_s = now_s
        # What happens to a parked robot, such as a hand over its lens, says nothing about the place.
        if last is None or now_s - self._driving_s > 2 * BLIND_S:
            self._visits.clear()
            return
        view = belief.pose._replace(yaw=camera_pose(belief).yaw)
        duration_s = max(now_s - last.frame.stamp_s, 1e-3)
        blind = now_s - self._sighted_s > BLIND_S
        signal_m = BLIND_ERROR_M if blind else _error_gained_m(last, belief, duration_s)
        self._visits.append(_Visit(now_s, self._entry(view), signal_m))
        while now_s - self._visits[0].stamp_s > HORIZON_S:
            self._learn(self._visits.popleft(), min(_LEARNING_PER_S * duration_s, 1.0))
        if blind or min(signal_m, math.sqrt(_variance(belief))) > _ALARMING_M:
            self._spread(view, signal_m, layers, every_way=blind and not belief.view.levels[-1].depth_m.any())

    def _forgive_passing_lapse(self, last: Belief | None, belief: Belief) -> None:
        """A place does not give sight back to a robot that merely stops in it."""
        if last and last.aligned and not belief.aligned:
            self._before_lapse = last.pose, self.error_m.copy(), self.blinding.copy()
        if self._before_lapse is None:
            return
        sighted_at, error_m, blinding = self._before_lapse
        left = belief.velocity.forward_mps < -0.05 or math.dist(belief.pose[:2], sighted_at[:2]) > _STOPPING_M
        if belief.aligned and not left and error_m.shape == self.error_m.shape:
            self.error_m, self.blinding = error_m, blinding
            self._visits.clear()
        if belief.aligned or left:
            self._before_lapse = None

    def _learn(self, visit: _Visit, rate: float) -> None:
        """Moves a visit's entry towards the discounted signals after it, and the value they led to."""
        target_m, weight = 0.0, 1.0
        for before, after in itertools.pairwise([visit, *self._visits]):
            discount = math.exp((before.stamp_s - after.stamp_s) / HORIZON_S)
            target_m, weight = target_m + weight * (1 - discount) * before.signal_m, weight * discount
        target_m += weight * self.error_m[self._visits[-1].entry]
        self.error_m[visit.entry] += rate * (target_m - self.error_m[visit.entry])
        place = visit.entry[:2]
        if self.blinding[place] and visit.signal_m < _ALARMING_M:  # the light is back, whichever way it faces
            self.error_m[place] = np.minimum(self.error_m[place], self.error_m[visit.entry])
            self.blinding[place] = self.error_m[visit.entry] > _ALARMING_M

    def _spread(self, view: Pose2, error_m: float, layers: Layers, every_way: bool) -> None:
        """Trouble seldom stops at a cell's edge. Without this, the robot would retry a step to the side."""
        x, y, _ = view.compose(Pose2(x=_SPREAD_M / 2))
        near = self.grid.distances_to(x * SHRINK, y * SHRINK) < _SPREAD_M * SHRINK
        places = self.grid.points(near) / np.float32(SHRINK)
        clearance = layers.clearance(Grid.around(view.x, view.y, 2 * _SPREAD_M), 2 * CELL_M)
        # Places that straddle a wall are judged by their nearer side.
        eye = np.array(view[:2], np.float32)
        near[near] = in_sight(eye, places, clearance, share=0.7)
        turns = np.arange(DIRECTIONS) if every_way else direction_index(view.yaw) + np.arange(-1, 2)
        for direction in turns % DIRECTIONS:
            self.error_m[near, direction] = np.maximum(self.error_m[near, direction], error_m)
        self.blinding[near] |= error_m >= BLIND_ERROR_M

    def _entry(self, view: Pose2) -> tuple[int, int, int]:
        row = round(view.y * SHRINK / CELL_M) - self.grid.first_row
        return row, round(view.x * SHRINK / CELL_M) - self.grid.first_column, direction_index(view.yaw)


def camera_pose(belief: Belief) -> Pose2:
    """Where the camera is on the floor's plane, and which way it looks."""
    (_, _, east, x), (_, _, north, y) = belief.local_from_optical[:2].tolist()
    return Pose2(x, y, math.atan2(north, east))


def is_too_near_to_see(belief: Belief, layers: Layers) -> bool:
    """Whether a known obstacle in front of the lens explains a blank view."""
    x, y, _ = camera_pose(belief).compose(Pose2(x=MIN_DEPTH_M))
    return bool(layers.clearance(Grid.around(x, y, 0), 1.0).values.item() < 0.8 * MIN_DEPTH_M)


def _error_gained_m(before: Belief, after: Belief, duration_s: float) -> float:
    """From the covariance's growth, or on regaining track, from the size of the correction."""
    if after.aligned and not before.aligned:
        expected_m = math.hypot(*before.velocity[:2]) * duration_s
        return max(math.dist(before.pose[:2], after.pose[:2]) - expected_m, 0.0)
    growth = max(_variance(after) - _variance(before), 0.0) * HORIZON_S / duration_s
    return math.sqrt(min(growth, 2 * _variance(after)))


def _variance(belief: Belief) -> float:
    return float(belief.pose_covariance[0, 0] + belief.pose_covariance[1, 1])
