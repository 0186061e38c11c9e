"""The two experiments with a particle filter: `dark-zone` and `arm`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pilotage.belief.planner import Constraint, Planner
from pilotage.belief.rollouts import Rollout, roll_out
from pilotage.belief.system import Random, System
from pilotage.evaluation.filter_aware import arm, dark_zone
from pilotage.evaluation.filter_aware.comparison import Comparison, PackedTable, Request, Run
from pilotage.evaluation.runner import Experiment
from pilotage.geometry import Doubles
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.model import Model

if TYPE_CHECKING:
    from pilotage.evaluation.page import Picture

_EPISODES = 100
_TRAINING_ROLLOUTS, _TRAINING_STEPS = 2500, 9


@dataclass(frozen=True)
class _World:
    description: str
    unit: str
    system: System
    easy: System
    start: Callable[[Random], Doubles]
    anywhere: Callable[[Random], Doubles]
    succeeded: Callable[[Doubles], bool]
    steps: int
    horizon: int
    candidates: int
    rollouts: int
    replan_every: int
    risk: float

    def planner(self, system: System, constraint: Constraint | None = None) -> Planner:
        return Planner(system, constraint, self.horizon, self.candidates, self.rollouts)


_WORLDS = {
    "dark-zone": _World(
        "A point must enter the box within 50 steps. The short way leads through two doors in the dark.",
        "sides of the square",
        dark_zone.SYSTEM,
        dark_zone.EASY,
        dark_zone.start,
        dark_zone.anywhere,
        lambda states: bool(dark_zone.in_goal(states).any()),
        steps=50,
        horizon=5,
        candidates=100,
        rollouts=16,
        replan_every=1,
        risk=0.5,
    ),
    "arm": _World(
        "A two-link arm must have its tip on the target after 200 steps. It is blind in the left half.",
        "rad",
        arm.SYSTEM,
        arm.EASY,
        arm.start,
        arm.anywhere,
        lambda states: arm.miss_m(tuple(states[-1])) < arm.TARGET_RADIUS_M,
        steps=200,
        horizon=12,
        candidates=200,
        rollouts=5,
        replan_every=3,
        risk=0.25,
    ),
}


class Attempt(Model):
    world: str
    seed: int
    easy: bool = False
    trackability: PackedTable | None = None

    def __str__(self) -> str:
        return f"{self.world}, seed {self.seed}"


def compare(name: str, request: Request) -> Comparison:
    if request.odometry:
        raise PilotageError(f"{name} has no wheels, and takes no odometry")
    from pilotage.learning.critic import learn_trackability  # Workers import this module, and need no torch.

    world = _WORLDS[name]
    plain = world.planner(world.system)
    data = [
        _roll_out(world, plain, world.anywhere, _TRAINING_STEPS, seed)
        for seed in request.seeds("training", _TRAINING_ROLLOUTS)
    ]
    states, errors = [rollout.states for rollout in data], [rollout.errors for rollout in data]
    table = learn_trackability(world.system.axes, states, errors, seed=request.seed)
    threshold = Constraint.avoiding_the_worst(table).threshold
    seeds, packed = request.seeds("episode", request.episodes or _EPISODES), PackedTable.of(table)
    trials = {
        "easy": [Attempt(world=name, seed=seed, easy=True) for seed in seeds],
        "plain": [Attempt(world=name, seed=seed) for seed in seeds],
        "filter-aware": [Attempt(world=name, seed=seed, trackability=packed) for seed in seeds],
    }
    runs = request.run(Experiment(name, _run, Run, _warm_up), trials)

    def pictures() -> Iterator["Picture"]:
        from pilotage.evaluation.filter_aware import small_plots

        draw = small_plots.arm_pictures if name == "arm" else small_plots.dark_zone_pictures
        return draw(table, threshold, runs)

    return Comparison(world.description, world.unit, runs, pictures, {"threshold": threshold})


def _roll_out(
    world: _World, planner: Planner, start: Callable[[Random], Doubles], steps: int, seed: int
) -> Rollout:
    return roll_out(planner, start(np.random.default_rng(seed)), steps, seed, world.replan_every)


def _run(attempt: Attempt) -> Run:
    world, constraint = _WORLDS[attempt.world], None
    if attempt.trackability:
        constraint = Constraint.avoiding_the_worst(attempt.trackability.unpacked())._replace(risk=world.risk)
    planner = world.planner(world.easy if attempt.easy else world.system, constraint)
    _roll_out(world, planner, world.start, 1, attempt.seed)  # Loading the kernels is not planning.
    rollout = _roll_out(world, planner, world.start, world.steps, attempt.seed)
    return Run(
        outcome="arrived" if world.succeeded(rollout.states) else "missed",
        path=rollout.states[:, :2].tolist(),
        errors=rollout.errors.tolist(),
        plans=len(range(0, world.steps, world.replan_every)),
        planning_s=rollout.planning_s,
        cost=rollout.cost,
    )


def _warm_up(attempt: Attempt) -> None:
    _run(attempt)
