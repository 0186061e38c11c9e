"""A system, its estimator and a planner in closed loop."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pilotage.belief.particles import ParticleFilter
from pilotage.belief.planner import Planner
from pilotage.belief.system import Estimator, Random, System
from pilotage.geometry import Doubles


class Rollout(NamedTuple):
    states: Doubles
    """The truth, (steps + 1, size), from the start."""
    errors: Doubles
    """(steps,): how far the estimate is from the truth after each step."""
    cost: float
    planning_s: float
    """Processor time."""


def roll_out(
    planner: Planner,
    start: ArrayLike,
    steps: int,
    seed: int = 0,
    replan_every: int = 1,
    estimator: Callable[[System, Doubles, Random], Estimator] = ParticleFilter,
) -> Rollout:
    """The estimator is told the start. With one seed, every planner meets the same noise."""
    system, states = planner.system, [np.array(start, np.float64)]
    for_world, for_estimator, for_planner = np.random.default_rng(seed).spawn(3)
    belief = estimator(system, states[0].copy(), for_estimator)
    plan = np.zeros((0, system.controls), np.float32)
    estimates, cost, planning_s = [], 0.0, 0.0
    for step in range(steps):
        if step % replan_every == 0 or len(plan) == 0:
            began_s = time.process_time()
            plan = planner.plan(belief, plan, for_planner)
            planning_s += time.process_time() - began_s
        control, plan = plan[0], plan[1:]
        states.append(system.advance(states[-1][None], control, for_world)[0])
        cost += system.cost(states[-2], states[-1])
        belief.update(control, system.observe(states[-1], for_world))
        estimates.append(belief.estimate())
    truth = np.array(states)
    return Rollout(truth, system.distance(truth[1:], np.array(estimates)), float(cost), planning_s)
