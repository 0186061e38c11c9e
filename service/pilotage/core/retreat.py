"""What the robot does when it drives into a place that blinds it: go on if it safely can, or back out."""

import math
from collections import deque

import numpy as np

from pilotage.controllers.interface import Situation
from pilotage.filtering.belief import Belief
from pilotage.geometry import Pose2
from pilotage.localisation.experience import camera_pose, is_too_near_to_see
from pilotage.localisation.field import PLACE_M
from pilotage.mapping.grid import sample
from pilotage.mapping.layers import Layers
from pilotage.planning.margins import creep_mps
from pilotage_protocol.plan import Command
from pilotage_protocol.reasons import Reason

_SIGMAS = 4.0
"""Of sideways error, which must fit in free space with enough to spare for the way back."""
_MOST_YAW_SPREAD_RAD = 0.31
"""Beyond this the filter might not find its place again."""
_WAIT_S = 3.0
_COMPANY_S, _COMPANY_M, _COMPANY_CELLS = 5.0, 2.0, 4
"""Something of some size that moved this lately, and this near, may be behind the robot now."""
_CLEAR_BY_M = 0.15
_GIVE_UP_M = 0.3
_JUMP_M = 0.6
_CRUMB_M = 0.05
_STEER_FOR_M = 0.4
_STRAIGHT_RAD = 0.15


class Retreat:
    """Outlives goals, so that the next one can finish backing out."""

    def __init__(self) -> None:
        self.may_cross = True
        """Until a crossing has had to be given up."""
        self.crossing = False
        """Driving on, blind, by dead reckoning."""
        self._track: deque[Pose2] = deque(maxlen=400)
        self._expected = self._cornered = False
        self._sighted_s = self._driving_s = self._company_s = -math.inf
        self._last = self._sighted_at = Pose2()
        self._blind_at: Pose2 | None = None
        """While backing out: the last place at which it could not see."""

    def command(self, belief: Belief, layers: Layers, situation: Situation) -> Command | None:
        """None while the controller should drive."""
        now_s, pose = belief.frame.stamp_s, belief.pose
        self.crossing = False
        if math.dist(pose[:2], self._last[:2]) > _JUMP_M:  # carried, or driven by hand
            self._track.clear()
            self._expected, self._cornered, self._blind_at, self._driving_s = False, False, None, -math.inf
        self._last = pose
        if self._blind_at:
            return self._back_out(belief, situation)
        if not self._track or math.dist(pose[:2], self._track[-1][:2]) > _CRUMB_M:
            self._track.append(pose)
        if situation.command.forward_mps > 0:
            self._driving_s = now_s
        if belief.aligned:
            self._note_sight(belief, layers, situation)
            return None
        if self._expected:
            self._expected = self.crossing = self.may_cross = self._fits(belief, situation)
            self._cornered = not self.crossing
        elif self._driving_s >= self._sighted_s and not is_too_near_to_see(belief, layers):
            self._cornered = True
        # Nothing watches behind the robot, so it reverses only if waiting has not helped, and alone.
        waited = now_s - max(self._driving_s, self._sighted_s) > _WAIT_S
        if not (self._cornered and waited) or self._company_s > self._sighted_s - _COMPANY_S:
            return None
        self._cornered, self._driving_s, self._blind_at = False, -math.inf, pose
        return self._back_out(belief, situation)

    def _note_sight(self, belief: Belief, layers: Layers, situation: Situation) -> None:
        # Blindness that comes unannounced may be something right in front of the lens.
        ahead = np.array(camera_pose(belief).compose(Pose2(x=PLACE_M))[:2], np.float32)
        crossing = self.may_cross and situation.route.reason is Reason.CROSSING_BLIND_SPOT
        self._expected = crossing and bool(situation.trackability.blinds(ahead))
        self._sighted_s, self._sighted_at, self._cornered = belief.frame.stamp_s, belief.pose, False
        if np.count_nonzero(np.hypot(*(layers.moving() - belief.pose[:2]).T) < _COMPANY_M) >= _COMPANY_CELLS:
            self._company_s = self._sighted_s

    def _fits(self, belief: Belief, situation: Situation) -> bool:
        x, y, yaw = situation.pose
        left = np.array([-math.sin(yaw), math.cos(yaw), 0])
        sideways_m = math.sqrt(left @ belief.pose_covariance @ left)
        way_back_s = math.dist((x, y), self._sighted_at[:2]) / creep_mps(situation.body)
        yaw_rad = math.sqrt(belief.pose_covariance[2, 2] + belief.prior_slip.yaw_rad**2 * way_back_s)
        free_m = min(sample(situation.clearance, x, y), sample(situation.room, x, y))
        return belief.tracking != "lost" and _SIGMAS * sideways_m < free_m and yaw_rad < _MOST_YAW_SPREAD_RAD

    def _back_out(self, belief: Belief, situation: Situation) -> Command | None:
        """Along its own track, until it has seen for long enough to turn without going blind again."""
        pose = belief.pose
        self._blind_at = self._blind_at if self._blind_at and belief.aligned else pose
        while len(self._track) > 1 and pose.inverse().compose(self._track[-1]).x > -_STEER_FOR_M:
            self._track.pop()
        ahead_m, left_m, _ = pose.inverse().compose(self._track[-1])
        overshot = not belief.aligned and self._sighted_at.inverse().compose(pose).x < -_GIVE_UP_M
        if ahead_m >= 0 or overshot or math.dist(pose[:2], self._blind_at[:2]) > _CLEAR_BY_M:
            self._blind_at = None
            return None
        error_rad = math.atan2(-left_m, max(-ahead_m, _STEER_FOR_M))
        # Each turn adds to the error in heading, so small ones are left out.
        turn_radps = error_rad if abs(error_rad) > _STRAIGHT_RAD else 0.0
        return Command(-creep_mps(situation.body), turn_radps=turn_radps)
