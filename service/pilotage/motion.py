"""How a base moves when it is commanded."""

import bisect
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pilotage.geometry import Pose2
from pilotage.jit import element, f32
from pilotage_protocol.plan import Command


class Twist(NamedTuple):
    """Velocity in the base frame."""

    forward_mps: float = 0.0
    left_mps: float = 0.0
    turn_radps: float = 0.0


class Slip(NamedTuple):
    """How far true motion strays from predicted motion: standard deviations after one second of it."""

    forward_m: float
    yaw_rad: float


@element
def advance(pose: Pose2, forward_m: float, left_m: float, turn_rad: float) -> Pose2:
    """One short step, taken along the heading half-way through its turn. Arrays work too."""
    heading = pose.yaw + f32(0.5) * turn_rad
    cos, sin = np.cos(heading), np.sin(heading)
    return Pose2(
        pose.x + cos * forward_m - sin * left_m, pose.y + sin * forward_m + cos * left_m, pose.yaw + turn_rad
    )


def commanded_motion(applied: Sequence[tuple[int, Command]], start_ns: int, end_ns: int) -> Pose2:
    """The motion between two stamps, had the base followed the commands it was given exactly."""
    pose = Pose2()
    first = max(bisect.bisect(applied, start_ns, key=lambda change: change[0]) - 1, 0)
    for (stamp_ns, command), (until_ns, _) in itertools.pairwise([*applied[first:], (end_ns, Command())]):
        held_s = (min(until_ns, end_ns) - max(stamp_ns, start_ns)) * 1e-9
        if held_s > 0:
            # The chord of the arc, since a command may be held for long.
            half_turn = command.turn_radps * held_s / 2
            chord_s = held_s * math.sin(half_turn) / half_turn if half_turn else held_s
            pose = advance(pose, command.forward_mps * chord_s, command.left_mps * chord_s, 2 * half_turn)
    return Pose2(*map(float, pose))
