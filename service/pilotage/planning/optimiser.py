"""Constrained random search, for any system.

A system is five `element` functions. Each takes a `problem` (a tuple of whatever tables and numbers it
needs) and a state of the system's own choosing:

    start(problem, rollout) -> state             one draw from the belief
    step(problem, state, control, noise) -> state
    running_cost(problem, before, after) -> float
    terminal_cost(problem, state) -> float
    violation(problem, state) -> float           positive where a constraint is broken
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel

Problem = TypeVar("Problem")


@dataclass(frozen=True)
class Scores:
    """One value for each candidate."""

    costs: Floats
    """The lambda-return, averaged over rollouts."""
    violations: Floats
    """The sum over steps of the worst violation that `risk` does not excuse.

    Clearance later never pays for contact now."""

    def best(self) -> int:
        """The cheapest valid candidate or, when there is none, the safest."""
        return int(np.lexsort((self.costs, self.violations))[0])


def horizon_weights(steps: int, lambda_: float) -> Floats:
    """The share of each n-step return in the lambda-return. With lambda 1 it is their plain mean."""
    weights = lambda_ ** np.arange(steps, dtype=np.float32)
    return np.asarray(weights / weights.sum(), np.float32)


@element
def _rank(worst: Floats, candidate: int, time: int, excess: float) -> None:
    """Keeps the largest violations of one step, least first."""
    if excess > worst[candidate, time, 0]:
        place = 0
        while place + 1 < worst.shape[2] and excess > worst[candidate, time, place + 1]:
            worst[candidate, time, place] = worst[candidate, time, place + 1]
            place += 1
        worst[candidate, time, place] = excess


class Optimiser(Generic[Problem]):
    """Make one at module level, where its kernel is compiled once and cached."""

    def __init__(
        self,
        start: Callable[[Problem, int], Any],
        step: Callable[[Problem, Any, Floats, Floats], Any],
        running_cost: Callable[[Problem, Any, Any], float],
        terminal_cost: Callable[[Problem, Any], float],
        violation: Callable[[Problem, Any], float],
    ) -> None:
        def roll_out(
            problem: Problem, candidates: Floats, noise: Floats, weights: Floats, costs: Floats, worst: Floats
        ) -> None:
            for candidate in range(len(candidates)):
                for rollout in range(len(noise)):
                    state, spent, total = start(problem, rollout), f32(0), f32(0)
                    for time in range(len(weights)):
                        after = step(problem, state, candidates[candidate, time], noise[rollout, time])
                        spent += running_cost(problem, state, after)
                        total += weights[time] * (spent + terminal_cost(problem, after))
                        _rank(worst, candidate, time, violation(problem, after))
                        state = after
                    costs[candidate] += total / f32(len(noise))

        self._roll_out = kernel(roll_out)

    def score(
        self, problem: Problem, candidates: Floats, noise: Floats, lambda_: float = 1.0, risk: float = 0.0
    ) -> Scores:
        """`candidates` is (count, steps, controls). All meet the same `noise`, (rollouts, steps, any).

        `risk`, below 1, makes it a chance constraint: that share of the rollouts may break it at each step.
        """
        count, steps = candidates.shape[:2]
        excused = int(risk * len(noise) + 1e-9)
        costs, worst = np.zeros(count, np.float32), np.zeros((count, steps, excused + 1), np.float32)
        self._roll_out(problem, candidates, noise, horizon_weights(steps, lambda_), costs, worst)
        return Scores(costs, worst[..., 0].sum(axis=1))
