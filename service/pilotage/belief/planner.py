"""Model-predictive control of any system: plain, or filter-aware when it is given a constraint."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pilotage.belief.system import Estimator, Random, State, Step, System, state_reader
from pilotage.belief.way_round import way_round
from pilotage.geometry import Doubles, Floats
from pilotage.jit import element
from pilotage.planning.optimiser import Optimiser
from pilotage.planning.state_table import Lookup, StateTable, value_at
from pilotage_protocol.errors import PilotageError

_NOTHING = StateTable((), np.zeros((), np.float32))


class Constraint(NamedTuple):
    """At each step of a plan, trackability may exceed the threshold with a probability of `risk` at most."""

    trackability: StateTable
    threshold: float
    risk: float = 0.25

    @staticmethod
    def avoiding_the_worst(trackability: StateTable) -> "Constraint":
        """With the threshold that best parts the logarithms of the table into two groups (Otsu's rule)."""
        values = np.sort(trackability.values, axis=None).astype(np.float64)
        logs = np.log(np.maximum(values, 0.01 * values.mean() + 1e-30))
        below = np.arange(1, len(logs))
        between = (logs - logs.mean()).cumsum()[:-1] ** 2 / (below * below[::-1])
        return Constraint(trackability, float(values[between.argmax()]))


class _Problem(NamedTuple):
    starts: Doubles
    allowance: float
    cost_to_go: Lookup
    excess: Lookup


class Planner:
    def __init__(
        self,
        system: System,
        constraint: Constraint | None = None,
        horizon: int = 10,
        candidates: int = 100,
        rollouts: int = 16,
    ) -> None:
        self.system, self.horizon = system, horizon
        self._candidates, self._rollouts = candidates, rollouts
        excess, self._risk = _NOTHING, 0.0
        if constraint:
            table, threshold, self._risk = constraint
            fits = table.axes == tuple(system.axes) and table.values.shape == tuple(
                axis.cells for axis in table.axes
            )
            if not fits or not 0 <= self._risk < 1:
                raise PilotageError("a constraint needs a table over the system's axes, and a risk in [0, 1)")
            excess = table._replace(values=table.values - np.float32(threshold))
        self.cost_to_go, unavoidable = (
            way_round(system.terrain, system.axes, excess.values) if system.terrain else (_NOTHING, _NOTHING)
        )
        self._tables, self._unavoidable = (self.cost_to_go.lookup(), excess.lookup()), unavoidable.lookup()

    def plan(self, belief: Estimator, last: Floats, random: Random) -> Floats:
        """Controls, (horizon, controls). `last` is what remains of the plan before."""
        # Where even the best way to the goal breaks the constraint, the bar is lowered to that way.
        allowance = value_at(self._unavoidable, belief.estimate().tolist())
        problem = _Problem(belief.draw(self._rollouts), allowance, *self._tables)
        optimiser = _optimiser_for(self.system.step, self.system.cost, problem.starts.shape[1])
        noise = random.standard_normal((self._rollouts, self.horizon, self.system.noises), np.float32)
        best = np.zeros((self.horizon, self.system.controls), np.float32)
        best[: len(last)] = last
        for refining in (False, True):
            candidates = np.clip(best * refining + _pulses(random, self._candidates // 2, *best.shape), -1, 1)
            candidates[0] = best
            best = candidates[optimiser.score(problem, candidates, noise, risk=self._risk).best()]
        return best


def _pulses(random: Random, count: int, steps: int, controls: int) -> Floats:
    """One control until a random step, and then another. Sizes range from fine to saturating."""
    sizes = 2.0 ** random.uniform(-5, 1, (count, 1, 1))
    first, second = random.standard_normal((2, count, 1, controls)) * sizes
    early = np.arange(steps)[:, None] < random.integers(1, steps + 1, (count, 1, 1))
    return np.asarray(np.where(early, first, second), np.float32)


@element
def _terminal_cost(problem: _Problem, state: State) -> float:
    return value_at(problem.cost_to_go, state)


@element
def _violation(problem: _Problem, state: State) -> float:
    return value_at(problem.excess, state) - problem.allowance


@functools.cache
def _optimiser_for(step: Step, cost: Callable[[State, State], float], size: int) -> Optimiser[_Problem]:
    as_state = state_reader(size)
    return Optimiser(
        element(lambda problem, rollout: as_state(problem.starts[rollout])),
        element(lambda problem, state, control, noise: as_state(step(state, control, noise))),
        element(lambda problem, before, after: cost(before, after)),
        _terminal_cost,
        _violation,
    )
