"""Makes commands ones that the body can follow."""

import math

import numpy as np

from pilotage.controllers.interface import STEP_S
from pilotage.geometry import Floats
from pilotage.jit import f32, kernel
from pilotage.planning.margins import creep_mps
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import Command


def step_limits(body: Body) -> Command:
    """The most that each channel may change from one row of a trajectory to the next."""
    return Command(
        forward_mps=body.max_accel_mps2 * STEP_S,
        turn_radps=body.max_turn_accel_radps2 * STEP_S,
        pan_radps=body.max_pan_radps,
    )


def within_limits(wishes: Floats, now: Command, body: Body, speed_limit_mps: float) -> Floats:
    """Ramps from `now` towards each of `wishes`, (count, steps, 5), no faster than the body accelerates.

    The camera watches only forward motion, so reversing creeps and there is none sideways.
    """
    low = Command(-creep_mps(body), turn_radps=-body.max_turn_radps, pan_radps=-body.max_pan_radps)
    high = Command(speed_limit_mps, turn_radps=body.max_turn_radps, pan_radps=body.max_pan_radps)
    commands = np.array(wishes, np.float32, order="C")
    _ramp(commands, *np.array([now, low, high, step_limits(body)], np.float32))
    return commands


@kernel
def _ramp(commands: Floats, now: Floats, low: Floats, high: Floats, change: Floats) -> None:
    for candidate in range(commands.shape[0]):
        for channel in range(commands.shape[2]):
            value = now[channel]
            for step in range(commands.shape[1]):
                wish = min(max(commands[candidate, step, channel], low[channel]), high[channel])
                value = min(max(wish, value - change[channel]), value + change[channel])
                # Rounding must not leave a stopped robot crawling.
                commands[candidate, step, channel] = value if abs(value) > f32(1e-4) else f32(0)


def turning_through(angle_rad: float, body: Body) -> Command:
    """A turn in place that slows in time to stop there."""
    rate_radps = min(2.5 * abs(angle_rad), math.sqrt(body.max_turn_accel_radps2 * abs(angle_rad)))
    return Command(turn_radps=math.copysign(rate_radps, angle_rad))
