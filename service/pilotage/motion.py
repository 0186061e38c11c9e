"""How a base moves when it is commanded."""

import math
from collections.abc import Sequence
from typing import NamedTuple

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
    """One short step, taken along the heading half-way through its turn."""
    heading = pose.yaw + f32(0.5) * turn_rad
    cos, sin = math.cos(heading), math.sin(heading)
    return Pose2(
        pose.x + cos * forward_m - sin * left_m, pose.y + sin * forward_m + cos * left_m, pose.yaw + turn_rad
    )


def commanded_motion(applied: Sequence[tuple[int, Command]], start_ns: int, end_ns: int) -> Pose2:
    """The motion between two stamps, had the base followed the commands it was given exactly."""
    pose = Pose2()
    for index, (stamp_ns, command) in enumerate(applied):
        until_ns = applied[index + 1][0] if index + 1 < len(applied) else end_ns
        held_s = (min(until_ns, end_ns) - max(stamp_ns, start_ns)) * 1e-9
        if held_s > 0:
            pose = advance(
                pose, command.forward_mps * held_s, command.left_mps * held_s, command.turn_radps * held_s
            )
    return Pose2(*map(float, pose))
