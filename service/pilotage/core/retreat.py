"""What the robot does when it drives into a place that blinds it: go on if it safely can, or back out."""

import math
from collections import deque

import numpy as np

from pilotage.controllers.interface import Situation
from pilotage.filtering.belief import Belief
from pilotage.geometry import Pose2
from pilotage.localisation.experience import BLIND_S, camera_pose, is_too_near_to_see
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
_CLEAR_BY_M = 0.3
_GIVE_UP_M = 0.7
_CRUMB_M = 0.05
_STEER_FOR_M = 0.4
_STRAIGHT_RAD = 0.15


class Retreat:
    """For one goal."""

    def __init__(self) -> None:
        self.may_cross = True
        """Until a crossing has had to be given up."""
        self.crossing = False
        """Driving on, blind, by dead reckoning."""
        self._track: deque[Pose2] = deque(maxlen=400)
        self._expected = False
        self._sighted_s = self._driving_s = -math.inf
        self._sighted_at = Pose2()
        self._blind_m = 0.0
        self._back_until_s: float | None = None
        self._regained_at = Pose2()

    def command(self, belief: Belief, layers: Layers, situation: Situation) -> Command | None:
        """None while the controller should drive."""
        now_s, pose = belief.frame.stamp_s, belief.pose
        self.crossing = False
        if self._back_until_s is not None:
            return self._back_out(belief, situation)
        if not self._track or math.dist(pose[:2], self._track[-1][:2]) > _CRUMB_M:
            self._track.append(pose)
        if situation.command.forward_mps > 0:
            self._driving_s = now_s
        if belief.aligned:
            # Blindness that comes unannounced may be something right in front of the lens.
            ahead = np.array(camera_pose(belief).compose(Pose2(x=PLACE_M))[:2], np.float32)
            known = bool(situation.trackability.blinds(ahead))
            self._expected = known and situation.route.reason is Reason.CROSSING_BLIND_SPOT
            self._sighted_s, self._sighted_at = now_s, pose
            return None
        self._blind_m = math.dist(pose[:2], self._sighted_at[:2])
        if self._expected:
            self.crossing = self.may_cross = (
                self.may_cross and belief.tracking != "lost" and self._fits(belief, situation)
            )
        drove_in = self._driving_s >= self._sighted_s and not is_too_near_to_see(belief, layers)
        if self.crossing or not drove_in or now_s - self._sighted_s <= BLIND_S:
            return None
        self._driving_s, self._expected = -math.inf, False
        self._back_until_s = now_s + 2 + (self._blind_m + _GIVE_UP_M) / creep_mps(situation.body)
        self._regained_at = pose
        return self._back_out(belief, situation)

    def _fits(self, belief: Belief, situation: Situation) -> bool:
        x, y, yaw = situation.pose
        left = np.array([-math.sin(yaw), math.cos(yaw), 0])
        sideways_m = math.sqrt(left @ belief.pose_covariance @ left)
        way_back_s = self._blind_m / creep_mps(situation.body)
        yaw_rad = math.sqrt(belief.pose_covariance[2, 2] + belief.prior_slip.yaw_rad**2 * way_back_s)
        free_m = min(sample(situation.clearance, x, y), sample(situation.room, x, y))
        return _SIGMAS * sideways_m < free_m and yaw_rad < _MOST_YAW_SPREAD_RAD

    def _back_out(self, belief: Belief, situation: Situation) -> Command | None:
        """Along its own track, until it has seen for long enough to turn without going blind again."""
        assert self._back_until_s is not None
        pose = belief.pose
        if not belief.aligned:
            self._regained_at = pose
        while self._track and pose.inverse().compose(self._track[-1]).x > -_STEER_FOR_M:
            last = self._track.pop()
            if not self._track and pose.inverse().compose(last).x < 0:
                self._track.append(last)
                break
        clear = math.dist(pose[:2], self._regained_at[:2]) > _CLEAR_BY_M
        if clear or not self._track or belief.frame.stamp_s > self._back_until_s:
            self._back_until_s = None
            return None
        ahead_m, left_m, _ = pose.inverse().compose(self._track[-1])
        error_rad = math.atan2(-left_m, max(-ahead_m, _STEER_FOR_M))
        # Each turn adds to the error in heading, so small ones are left out.
        return Command(
            -creep_mps(situation.body), turn_radps=error_rad if abs(error_rad) > _STRAIGHT_RAD else 0.0
        )
