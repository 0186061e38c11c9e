"""Model-predictive control by constrained random search."""

import math
from collections.abc import Callable

import numpy as np

from pilotage.controllers import driving
from pilotage.controllers.interface import FORWARD, PAN, STEP_S, Search, Situation, Trajectory
from pilotage.controllers.limits import within_limits
from pilotage.controllers.proposals import arcs, variations
from pilotage.planning.margins import horizon_s
from pilotage.planning.optimiser import Optimiser, Problem
from pilotage_protocol.plan import PLAN_LIFETIME_S

_CANDIDATES = 128
_ROLLOUTS = 3

_optimiser = Optimiser(
    driving.start, driving.step, driving.running_cost, driving.terminal_cost, driving.violation
)


class Mpc:
    filter_aware = False

    def plan(self, situation: Situation) -> Trajectory:
        return panning_to(0.0, search(situation, _optimiser, lambda problem: problem), situation)


def search(
    situation: Situation, optimiser: Optimiser[Problem], extend: Callable[[driving.Driving], Problem]
) -> Trajectory:
    """The best commands for a driving problem, which `extend` turns into the optimiser's own."""
    body, speed_mps = situation.body, situation.speed_limit_mps
    random = np.random.default_rng(situation.seed)
    steps = math.ceil(horizon_s(body) / STEP_S)
    plain, noise = driving.driving_problem(situation, random, _ROLLOUTS, steps)
    problem = extend(plain)
    # Every candidate ends at rest, so that one found safe stays safe for ever.
    speed_to_stop_from = body.max_accel_mps2 * STEP_S * np.arange(steps, dtype=np.float32)[::-1]

    best = situation.intention.later(0.0, steps).commands
    braking, searches = np.zeros_like(best), []
    for fresh in (_CANDIDATES * 3 // 4, 0):
        wishes = np.concatenate(
            [
                [best, braking],
                arcs(random, fresh, steps, speed_mps, body.max_turn_radps),
                variations(random, _CANDIDATES - fresh, best, speed_mps, body.max_turn_radps),
            ]
        )
        speeds = np.minimum(wishes[..., FORWARD], speed_to_stop_from)
        wishes[..., FORWARD] = speeds * (speeds > 0.05 * body.max_speed_mps)
        candidates = within_limits(wishes, situation.command, body, speed_mps)
        scores = optimiser.score(problem, candidates, noise)
        best = candidates[scores.best()]
        searches.append(Search(situation.pose, candidates, scores.violations == 0))
    return Trajectory(best.copy(), searches[0])


def panning_to(pan_rad: float, trajectory: Trajectory, situation: Situation) -> Trajectory:
    error_rad = pan_rad - situation.pan_rad
    trajectory.commands[:, PAN] = error_rad / PLAN_LIFETIME_S if abs(error_rad) > 0.02 else 0.0
    return trajectory
