"""The small moves that test a base, and what their outcomes mean."""

import math
from typing import NamedTuple

import numpy as np

from pilotage_client.checks.cloud import Doubles
from pilotage_client.checks.witness import FORWARD, LEFT, TURN
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import Command

TRAVEL_M = 0.2
_TURN_RAD = 0.35
_NOTICEABLE = np.array([0.05, 0.05, 0.1])
"""Motion beyond this, forward, left and turning, is no wobble."""
_DRIVE_TOLERANCE = 1.35
_ODOMETRY_TOLERANCE = 1.15
_WORDS = ("drove forward", "drove backward"), ("slid left", "slid right"), ("turned left", "turned right")


class Leg(NamedTuple):
    name: str
    axis: int
    amount: float
    command: Command


class Outcome(NamedTuple):
    """Each motion is (forward, left, turn), from where the leg began."""

    leg: Leg
    told: Doubles
    seen: Doubles
    counted: Doubles | None
    """By the odometry."""

    @property
    def drive_scale(self) -> float:
        return float(self.seen[self.leg.axis] / self.told[self.leg.axis])

    @property
    def odometry_scale(self) -> float | None:
        seen = self.seen[self.leg.axis]
        if self.counted is None or abs(seen) < _NOTICEABLE[self.leg.axis]:
            return None
        return float(self.counted[self.leg.axis] / seen)

    @property
    def has_gone_astray(self) -> bool:
        """Whether to stop before the leg is over."""
        most = 1.6 * self.told + _NOTICEABLE
        return bool(np.any((self.seen < -_NOTICEABLE) | (self.seen > most)))

    @property
    def problem(self) -> str | None:
        axis, told_to = self.leg.axis, f"told to {self.leg.name}, the robot"
        sizes = np.abs(self.seen) / _NOTICEABLE
        strays = np.where(self.told > 0, 0, sizes)
        if strays.max() > max(sizes[axis] / 2, 1):
            other = int(strays.argmax())
            did = _WORDS[other][int(self.seen[other] < 0)]
            return f"{told_to} {did}: is one motor reversed, or not running?"
        if sizes[axis] < 0.5:
            return f"{told_to} did not move: check its power, the adapter's units and dead_band_mps"
        if self.drive_scale < 0:
            hint = "are left and right swapped?" if axis == TURN else "are the motors reversed?"
            return f"{told_to} {_WORDS[axis][1]}: {hint}"
        hint = "the track width" if axis == TURN else "the wheel size"
        if not _is_within(self.drive_scale, _DRIVE_TOLERANCE):
            return f"{told_to} went {self.drive_scale:.2f} times as far: check the adapter's units and {hint}"
        if (scale := self.odometry_scale) is not None and not _is_within(scale, _ODOMETRY_TOLERANCE):
            hint = "its sign" if scale < 0 else f"its units and {hint}"
            return f"{told_to} did, but its odometry counted {scale:.2f} times that: check {hint}"
        return None


def legs_for(body: Body) -> list[Leg]:
    speed_mps = min(max(0.1, 1.5 * body.dead_band_mps), body.max_speed_mps)
    legs = [Leg("drive forward", FORWARD, TRAVEL_M, Command(forward_mps=speed_mps))]
    if body.drive == "bicycle" and body.wheelbase_m and body.max_steer_rad:
        per_m = min(math.tan(body.max_steer_rad) / body.wheelbase_m, body.max_turn_radps / speed_mps)
        arc = Command(speed_mps, turn_radps=speed_mps * per_m, steer_rad=math.atan(per_m * body.wheelbase_m))
        return [*legs, Leg("turn left", TURN, min(_TURN_RAD, 1.5 * TRAVEL_M * per_m), arc)]
    if body.drive == "omni":
        legs.append(Leg("slide left", LEFT, TRAVEL_M, Command(left_mps=speed_mps)))
    turn_radps = min(max(0.4, 2 * body.dead_band_mps / body.radius_m), body.max_turn_radps)
    return [*legs, Leg("turn left", TURN, _TURN_RAD, Command(turn_radps=turn_radps))]


def _is_within(scale: float, tolerance: float) -> bool:
    return 1 / tolerance <= scale <= tolerance
