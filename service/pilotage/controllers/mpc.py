"""Model-predictive control by constrained random search."""

import math

import numpy as np

from pilotage.controllers import driving
from pilotage.controllers.interface import FORWARD, STEP_S, NoSafeMotion, Situation, Trajectory
from pilotage.controllers.limits import within_limits
from pilotage.controllers.proposals import arcs, variations
from pilotage.planning.margins import horizon_s
from pilotage.planning.optimiser import Optimiser

_CANDIDATES = 128
_ROLLOUTS = 3

_optimiser = Optimiser(
    driving.start, driving.step, driving.running_cost, driving.terminal_cost, driving.violation
)


class Mpc:
    def plan(self, situation: Situation) -> Trajectory | NoSafeMotion:
        body, speed_mps = situation.body, situation.speed_limit_mps
        random = np.random.default_rng(situation.seed)
        steps = math.ceil(horizon_s(body) / STEP_S)
        problem, noise = driving.driving_problem(situation, random, _ROLLOUTS, steps)
        # Every candidate ends at rest, so that one found safe stays safe for ever.
        speed_to_stop_from = body.max_accel_mps2 * STEP_S * np.arange(steps, dtype=np.float32)[::-1]

        best = situation.intention.later(0.0, steps).commands
        braking = np.zeros_like(best)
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
            best = candidates[_optimiser.score(problem, candidates, noise).best()]
        return Trajectory(best)
