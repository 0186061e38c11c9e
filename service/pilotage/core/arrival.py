"""The end of a drive: come to rest, turn to the goal's heading, and only then say so."""

import math

from pilotage.controllers.interface import Situation
from pilotage.controllers.limits import turning_through
from pilotage.filtering.belief import Belief
from pilotage.geometry import Pose2
from pilotage.planning.route import Destination
from pilotage_protocol.plan import Command
from pilotage_protocol.reasons import Reason

YAW_TOLERANCE_RAD = 0.1
_REST_S = 0.3
_REST_MPS, _REST_RADPS = 0.05, 0.1
_PRESSED_S = 2.0
_DRIFT_SIGMAS = 3.0
_DRIFT_ALLOWED_M = 0.1


class Arrival:
    def __init__(self, destination: Destination, harmless_drift_m: float) -> None:
        self._harmless_drift_m = harmless_drift_m
        self._destination = destination
        self._settling = False
        self._turning = False
        self._inside_since_s = math.inf
        self._rest_since_s = math.inf

    def command(self, now_s: float, situation: Situation) -> Command | None:
        """What to do at the goal; None while the controller should drive."""
        goal, body, pose = self._destination, situation.body, situation.pose
        distance_m = math.dist(pose[:2], (goal.x, goal.y))
        inside = distance_m <= goal.tolerance_m
        self._inside_since_s = min(self._inside_since_s, now_s) if inside else math.inf
        braking_m = situation.command.forward_mps**2 / (2 * body.max_accel_mps2)
        rest = pose.compose(Pose2(x=braking_m))
        # Beside an obstacle, the rim of the tolerance may be as near as the robot can get.
        pressed = now_s - self._inside_since_s > _PRESSED_S
        on_target = math.dist(rest[:2], (goal.x, goal.y)) <= goal.aim_m
        self._settling = on_target or pressed or (self._settling and inside)
        if not self._settling:
            return None
        if goal.yaw is None or situation.command.forward_mps > 0:
            return Command()
        error_rad = math.remainder(goal.yaw - pose.yaw, math.tau)
        self._turning = abs(error_rad) > YAW_TOLERANCE_RAD * (0.4 if self._turning else 0.8)
        return turning_through(error_rad, body) if self._turning else Command()

    def rested_s(self, now_s: float, belief: Belief, moving: bool) -> float:
        """How long the robot has surely been at rest at the goal; negative while it has not."""
        goal, velocity = self._destination, belief.velocity
        there = (
            self._settling
            and not moving
            and belief.tracking == "good"
            and math.dist(belief.pose[:2], (goal.x, goal.y)) <= goal.tolerance_m
            and (
                goal.yaw is None
                or abs(math.remainder(goal.yaw - belief.pose.yaw, math.tau)) <= YAW_TOLERANCE_RAD
            )
            and math.hypot(velocity.forward_mps, velocity.left_mps) < _REST_MPS
            and abs(velocity.turn_radps) < _REST_RADPS
        )
        self._rest_since_s = min(self._rest_since_s, now_s) if there else math.inf
        return now_s - self._rest_since_s - _REST_S

    def verdict(self, belief: Belief, drift_m: float) -> Reason:
        """The robot is where the map puts the goal. That is success only if the map can be trusted there."""
        distance_m = math.dist(belief.pose[:2], (self._destination.x, self._destination.y))
        new_drift_m = math.sqrt(max(drift_m**2 - self._harmless_drift_m**2, 0))
        sure = distance_m + _DRIFT_SIGMAS * new_drift_m <= self._destination.tolerance_m + _DRIFT_ALLOWED_M
        return Reason.ARRIVED if sure else Reason.TOO_UNCERTAIN
