"""MPC that keeps to places and views from which the robot can be tracked."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pilotage.controllers import driving
from pilotage.controllers.driving import CRAWL_MPS, Driving, State
from pilotage.controllers.interface import Situation, Trajectory
from pilotage.controllers.mpc import panning_to, search
from pilotage.geometry import Floats
from pilotage.jit import element, f32
from pilotage.localisation.field import DIRECTIONS, Field, error_at
from pilotage.mapping.grid import CELL_M
from pilotage.planning.margins import MARGIN_M, wary_mps
from pilotage.planning.optimiser import Optimiser
from pilotage_protocol.reasons import Reason

_LOOK_AHEAD_M = 1.5
_CROSSING = (Reason.CROSSING_BLIND_SPOT, Reason.CROSSING_POOR_VIEW)
_GLANCE_RAD = 0.4
"""How far aside the camera may look while the floor just ahead is still unseen."""
_PAN_COST_M = 0.1 * MARGIN_M
"""What a radian of looking aside must gain in error."""


class _Problem(NamedTuple):
    driving: Driving
    field: Field
    pan_rad: float
    most_error_m: float


@element
def _start(problem: _Problem, rollout: int) -> State:
    return driving.start(problem.driving, rollout)


@element
def _step(problem: _Problem, state: State, command: Floats, slip: Floats) -> State:
    return driving.step(problem.driving, state, command, slip)


@element
def _running_cost(problem: _Problem, before: State, after: State) -> float:
    return driving.running_cost(problem.driving, before, after)


@element
def _terminal_cost(problem: _Problem, state: State) -> float:
    return driving.terminal_cost(problem.driving, state)


@element
def _violation(problem: _Problem, state: State) -> float:
    """No rollout may hurry into a poor view. Crawling always may, so the threshold never traps the robot."""
    x, y, yaw = state.pose
    poor = error_at(problem.field, x, y, yaw + problem.pan_rad) > problem.most_error_m
    # Slight beside a real breach of clearance, which a plan must never prefer.
    haste = f32(1e-3) * (state.forward_mps - f32(CRAWL_MPS)) if poor else f32(-1)
    return max(driving.violation(problem.driving, state), haste)


_optimiser = Optimiser(_start, _step, _running_cost, _terminal_cost, _violation)


class FilterAwareMpc:
    filter_aware = True

    def plan(self, situation: Situation) -> Trajectory:
        body, field = situation.body, situation.trackability.field
        path = situation.route.path[: round(_LOOK_AHEAD_M / CELL_M)]
        steps = path[4::4] - path[:-4:4]
        places, directions = path[:-4:4], np.arctan2(steps[:, 1], steps[:, 0])
        pan_rad = _aim(situation, places, directions) if body.max_pan_rad and len(places) else 0.0
        # Where the route itself is poor, the bar is lowered to it.
        route_error_m = float(field.along(places, directions + pan_rad).max(initial=0))
        crossing = situation.route.reason in _CROSSING and route_error_m > MARGIN_M
        if crossing or abs(situation.pan_rad) > math.pi / 4:
            situation = replace(situation, speed_limit_mps=min(situation.speed_limit_mps, wary_mps(body)))
        if _sweeps_a_poor_view(situation, pan_rad):
            situation = replace(situation, speed_limit_mps=0.0)
        most_error_m = f32(max(MARGIN_M, 1.2 * route_error_m))
        best = search(situation, _optimiser, lambda drive: _Problem(drive, field, f32(pan_rad), most_error_m))
        return panning_to(pan_rad, best, situation)


def _aim(situation: Situation, places: Floats, directions: Floats) -> float:
    """The pan that gives the best views along the next of the route."""
    room, max_pan_rad = situation.room, situation.body.max_pan_rad
    if situation.route.reason is Reason.LOOKING:
        return 0.0
    if (room.grid.read(room.values, places[:6]) < 0).any():
        max_pan_rad = min(max_pan_rad, _GLANCE_RAD)
    ahead = int(max_pan_rad * DIRECTIONS / math.tau + 1e-6)
    pans = np.arange(-ahead, ahead + 1) * (math.tau / DIRECTIONS)
    views = np.broadcast_to(places, (len(pans), *places.shape))
    errors_m = situation.trackability.field.along(views, directions + pans[:, None])
    # Errors well within the margin are all as good as none.
    errors_m = np.maximum(errors_m, MARGIN_M / 4)
    # The camera must come back to see the floor, through every view between there and straight ahead.
    worst_m = errors_m.max(axis=1)
    right_m, left_m = np.maximum.accumulate(worst_m[:ahead][::-1]), np.maximum.accumulate(worst_m[ahead:])
    costs_m = errors_m.mean(axis=1) + 0.5 * np.r_[right_m[::-1], left_m]
    # Staying put breaks ties, so it does not dither.
    return float(pans[(costs_m + _PAN_COST_M * (abs(pans) + 0.5 * abs(pans - situation.pan_rad))).argmin()])


def _sweeps_a_poor_view(situation: Situation, pan_rad: float) -> bool:
    """Whether the camera is on its way through a poor view to a much better one: the base then waits."""
    if not situation.body.max_pan_rad:
        return False
    directions = situation.pose.yaw + np.linspace(situation.pan_rad, pan_rad, DIRECTIONS // 2 + 1)
    here = np.full((len(directions), 2), situation.pose[:2], np.float32)
    errors_m = situation.trackability.field.along(here, directions)
    return bool(errors_m.max() > max(MARGIN_M, 2 * errors_m[-1]))
