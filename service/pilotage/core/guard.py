"""The last word on motion: whatever a controller wants, the robot can stop in space seen to be free."""

import math
from typing import NamedTuple

import numpy as np

from pilotage.controllers.interface import FORWARD, STEP_S, TURN, Situation, Trajectory
from pilotage.controllers.limits import step_limits, within_limits
from pilotage.geometry import Floats, Pose2
from pilotage.jit import f32, kernel
from pilotage.mapping.grid import Table, sample
from pilotage.motion import advance
from pilotage.planning.margins import GUARD_MARGIN_M, creep_mps
from pilotage_protocol.plan import PLAN_LIFETIME_S

PLAN_STEPS = round(PLAN_LIFETIME_S / STEP_S)
_SPEED_SHARES = np.array([1.0, 0.75, 0.5, 0.25, 0.0], np.float32)
_MOTOR_LAG_S = 0.1
_SLIP_SIGMAS = 2.0


class _Stopping(NamedTuple):
    lifetime_s: float
    braking_mps2: float
    slip_m: float


def guard(wish: Trajectory, situation: Situation, lifetime_s: float) -> tuple[Floats, bool]:
    """Returns the knots to send, the present command first, and whether it had to slow the robot.

    The robot may hear nothing more, so the knots must be safe to follow for `lifetime_s` and then brake.
    There are none when even braking in the ordinary way is not safe: the wheels are stopped outright.
    """
    body, now = situation.body, situation.command
    wanted = wish.later(0.0, PLAN_STEPS).commands
    if not np.isfinite(wanted).all():
        wanted = np.zeros_like(wanted)
    wishes = np.tile(wanted, (len(_SPEED_SHARES), 1, 1))
    speeds_mps = wanted[:, FORWARD].clip(-creep_mps(body), situation.speed_limit_mps)
    wishes[..., FORWARD] = speeds_mps * _SPEED_SHARES[:, None]
    pose = Pose2(*map(f32, situation.pose))
    stopping = _Stopping(f32(lifetime_s), f32(body.max_accel_mps2), f32(situation.slip.forward_m))
    for tried, commands in enumerate(within_limits(wishes, now, body, situation.speed_limit_mps)):
        knots = np.vstack([np.array(now, np.float32), commands])
        # Plans come faster than their knots, so a ramp to zero would be begun afresh for ever.
        knots[0, (commands[0] == 0) & (abs(knots[0]) < np.multiply(step_limits(body), 0.25))] = 0
        if _stops_safely(knots, pose, stopping, situation.clearance, situation.room):
            return knots, tried > 0
    return wanted[:0], True


@kernel
def _stops_safely(knots: Floats, pose: Pose2, stopping: _Stopping, clearance: Table, room: Table) -> bool:
    # Inside a margin, any motion that gets no deeper is allowed; turning in place always is.
    least_clearance_m = min(f32(GUARD_MARGIN_M), sample(clearance, pose.x, pose.y)) - f32(1e-4)
    least_room_m = min(f32(GUARD_MARGIN_M), sample(room, pose.x, pose.y)) - f32(1e-4)
    tick_s = f32(STEP_S / 5)
    speed_mps, time_s, travel_m = knots[0, FORWARD], f32(0), f32(0)
    while time_s < stopping.lifetime_s or speed_mps != 0:
        turn_radps = f32(0)
        if time_s < stopping.lifetime_s:
            place = min((time_s + tick_s / f32(2)) / f32(STEP_S), f32(len(knots) - 1.001))
            row, share = int(place), place - f32(math.floor(place))
            speed_mps = knots[row, FORWARD] + share * (knots[row + 1, FORWARD] - knots[row, FORWARD])
            turn_radps = knots[row, TURN] + share * (knots[row + 1, TURN] - knots[row, TURN])
        pose = advance(pose, speed_mps * tick_s, f32(0), turn_radps * tick_s)
        time_s, travel_m = time_s + tick_s, travel_m + speed_mps * tick_s
        # The wheels may obey late and slip on, by no more than they were told to go.
        overrun_m = f32(_MOTOR_LAG_S) * abs(knots[0, FORWARD]) + f32(
            _SLIP_SIGMAS
        ) * stopping.slip_m * math.sqrt(time_s)
        overrun = advance(pose, math.copysign(min(overrun_m, abs(travel_m)), travel_m), f32(0), f32(0))
        for x, y, _ in (pose, overrun):
            if sample(clearance, x, y) < least_clearance_m or sample(room, x, y) < least_room_m:
                return False
        if time_s >= stopping.lifetime_s:
            speed_mps = math.copysign(max(abs(speed_mps) - stopping.braking_mps2 * tick_s, f32(0)), speed_mps)
    return True
