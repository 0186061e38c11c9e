"""Driving a base that turns in place along a route, as a system for the optimiser."""

from typing import NamedTuple

import numpy as np

from pilotage.controllers.interface import FORWARD, STEP_S, TURN, Situation
from pilotage.geometry import Floats, Pose2, wrap
from pilotage.jit import element, f32
from pilotage.mapping.grid import Table, nearest, sample
from pilotage.motion import advance
from pilotage.planning.margins import MARGIN_M, UNKNOWN_MARGIN_M, crowding

_NOISY_MARGIN_M = 0.01
CRAWL_MPS = 0.12
_HEADWAY_S = 0.15
_UNKNOWN_HEADWAY_S = 0.35
"""Margins widen with speed: most beside unknown space, where an obstacle may begin at the very edge."""
_CORRECTED_AFTER_STEPS = 3
_MAX_START_SPREAD = (0.03, 0.03, 0.05)
"""The map was drawn from the same estimate, so its neighbourhood is surer than the pose in the whole."""


class Driving(NamedTuple):
    starts: Floats
    """(rollouts, 3) poses. The first is the estimate itself."""
    forward_mps: float
    turn_radps: float
    clearance: Table
    room: Table
    cost_to_go: Table
    heading: Table
    metres_per_rad: float
    """What facing the wrong way costs."""


class State(NamedTuple):
    pose: Pose2
    forward_mps: float
    turn_radps: float
    clearance_m: float
    least_clearance_m: float
    least_room_m: float


def driving_problem(
    situation: Situation, random: np.random.Generator, rollouts: int, steps: int
) -> tuple[Driving, Floats]:
    """The problem and its noise. After a noiseless first, rollouts come in mirrored pairs."""
    pairs = rollouts // 2
    spread = np.minimum(np.sqrt(np.diag(situation.pose_covariance)), _MAX_START_SPREAD)
    offsets = random.standard_normal((pairs, 3)).clip(-2, 2) * spread
    slips = random.standard_normal((pairs, steps, 2)).clip(-2, 2) * np.multiply(situation.slip, STEP_S**0.5)
    # Only the start of a plan runs open loop: the filter sees each slip, and later plans undo it.
    slips[:, _CORRECTED_AFTER_STEPS:] -= slips[:, :-_CORRECTED_AFTER_STEPS].copy()
    body, route = situation.body, situation.route
    problem = Driving(
        (np.vstack([np.zeros(3), offsets, -offsets]) + situation.pose).astype(np.float32),
        f32(situation.command.forward_mps),
        f32(situation.command.turn_radps),
        situation.clearance,
        situation.room,
        route.cost_to_go,
        route.heading,
        f32(body.max_speed_mps / body.max_turn_radps),
    )
    return problem, np.concatenate([np.zeros((1, steps, 2)), slips, -slips], dtype=np.float32)


@element
def start(problem: Driving, rollout: int) -> State:
    x, y, yaw = problem.starts[rollout, 0], problem.starts[rollout, 1], problem.starts[rollout, 2]
    clearance_m = sample(problem.clearance, x, y)
    # A robot that finds itself inside a margin may move, as long as it gets no deeper.
    excess_m = f32(0) if rollout == 0 else f32(MARGIN_M - _NOISY_MARGIN_M)
    least_clearance_m = min(f32(MARGIN_M), clearance_m) - excess_m
    least_room_m = min(f32(UNKNOWN_MARGIN_M), sample(problem.room, x, y)) if rollout == 0 else f32(-np.inf)
    pose = Pose2(x, y, yaw)
    return State(pose, problem.forward_mps, problem.turn_radps, clearance_m, least_clearance_m, least_room_m)


@element
def step(problem: Driving, state: State, command: Floats, slip: Floats) -> State:
    forward_m = (state.forward_mps + command[FORWARD]) * f32(STEP_S / 2)
    turn_rad = (state.turn_radps + command[TURN]) * f32(STEP_S / 2)
    # Wheels that stand still do not slip.
    turn_rad += slip[1] if turn_rad != 0 or forward_m != 0 else f32(0)
    forward_m += min(max(slip[0], -abs(forward_m)), abs(forward_m))
    pose = advance(state.pose, forward_m, f32(0), turn_rad)
    clearance_m = sample(problem.clearance, pose.x, pose.y)
    return State(
        pose, command[FORWARD], command[TURN], clearance_m, state.least_clearance_m, state.least_room_m
    )


@element
def running_cost(problem: Driving, before: State, after: State) -> float:
    """A share of what the route charges for the distance: the same tastes, yet progress always pays."""
    distance_m = abs(after.forward_mps) * f32(STEP_S)
    speed_change, turn_change = after.forward_mps - before.forward_mps, after.turn_radps - before.turn_radps
    roughness = f32(0.3) * speed_change * speed_change + f32(0.04) * turn_change * turn_change
    return f32(distance_m * (f32(0.3) + f32(0.6) * crowding(after.clearance_m)) + roughness)


@element
def terminal_cost(problem: Driving, state: State) -> float:
    x, y, yaw = state.pose
    off_course_rad = abs(wrap(yaw - nearest(problem.heading, x, y)))
    return sample(problem.cost_to_go, x, y) + problem.metres_per_rad * off_course_rad


@element
def violation(problem: Driving, state: State) -> float:
    room_m = sample(problem.room, state.pose.x, state.pose.y)
    haste_mps = max(state.forward_mps - f32(CRAWL_MPS), f32(0))
    too_near_m = state.least_clearance_m + f32(_HEADWAY_S) * haste_mps - state.clearance_m
    too_bold_m = state.least_room_m + f32(_UNKNOWN_HEADWAY_S) * haste_mps - room_m
    return max(too_near_m, too_bold_m) - f32(1e-5)
