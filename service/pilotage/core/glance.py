"""Turns in place that win the camera something to see: floor at the start, or the map once it is lost."""

import math

from pilotage.controllers.interface import Situation
from pilotage.controllers.limits import turning_through
from pilotage.filtering.belief import Belief
from pilotage.localisation.experience import BLIND_S, is_too_near_to_see
from pilotage.mapping.layers import Layers
from pilotage_protocol.plan import Command

_WAIT_S = 1.0
_NEAR_ENOUGH_RAD = 0.15


class Glance:
    """For one goal."""

    def __init__(self, belief: Belief) -> None:
        self._yaw, self._turned_rad = belief.pose.yaw, 0.0
        self._sighted_s, self._sighted_yaw = belief.frame.stamp_s, belief.pose.yaw

    def for_floor(self, belief: Belief, situation: Situation) -> Command:
        """One full turn at most, and briskly, since a blind robot's heading drifts with time."""
        self._turned_rad += abs(math.remainder(belief.pose.yaw - self._yaw, math.tau))
        self._yaw, self._sighted_s, self._sighted_yaw = belief.pose.yaw, belief.frame.stamp_s, belief.pose.yaw
        if self._turned_rad > math.tau or belief.tracking == "lost":
            return Command()
        goal, pose = situation.route.destination, situation.pose
        turn_radps = situation.command.turn_radps or (goal.y - pose.y) * math.cos(pose.yaw) - (
            goal.x - pose.x
        ) * math.sin(pose.yaw)
        return Command(turn_radps=math.copysign(situation.body.max_turn_radps, turn_radps))

    def for_map(self, belief: Belief, layers: Layers, situation: Situation) -> Command | None:
        """None while the controller may steer: it can see, or is only turning past a wall."""
        now_s = belief.frame.stamp_s
        if belief.aligned:
            self._sighted_s, self._sighted_yaw = now_s, belief.pose.yaw
        blind_s = now_s - self._sighted_s
        if belief.tracking != "lost" and (blind_s <= BLIND_S or is_too_near_to_see(belief, layers)):
            return None
        error_rad = math.remainder(self._sighted_yaw - situation.pose.yaw, math.tau)
        if blind_s < _WAIT_S or abs(error_rad) < _NEAR_ENOUGH_RAD:
            return Command()
        return turning_through(error_rad, situation.body)
