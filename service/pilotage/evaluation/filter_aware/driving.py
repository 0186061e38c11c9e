"""The navigator on a course, from an empty map."""

import math
import time
from typing import Any

from pilotage.core.navigator import Step
from pilotage.evaluation.episode import GOAL_TOLERANCE_M, TRUE_TOLERANCE_M
from pilotage.evaluation.filter_aware.comparison import PackedTable, Run
from pilotage.evaluation.filter_aware.rooms import Course
from pilotage.evaluation.runner import Experiment
from pilotage.formats.scene import Scene
from pilotage.learning.views import for_navigator
from pilotage.lockstep.simulation import Simulation
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.hardware import Body
from pilotage_protocol.model import Model

TIME_LIMIT_S = 60.0
"""For each goal."""


class Errand(Model):
    """With a table, the controller is `filter-aware`; without one, `mpc`."""

    scene: Scene
    body: Body
    course: Course
    odometry: bool
    seed: int
    trackability: PackedTable | None

    def __str__(self) -> str:
        return f"{self.scene.name}, seed {self.seed}"


class PlanningClock:
    """Adds up the processor time of a simulation's route and control stages."""

    def __init__(self, simulation: Simulation) -> None:
        self.plans, self.planning_s = 0, 0.0
        self._run = simulation.navigator.run
        simulation.navigator.run = self._timed  # type: ignore[method-assign]

    def _timed(self, step: Step) -> Any:
        began_s = time.process_time()
        result = self._run(step)
        if step.stage in ("route", "control"):
            self.planning_s += time.process_time() - began_s
            self.plans += step.stage == "control"
        return result


def _simulation_of(errand: Errand) -> Simulation:
    table = for_navigator(errand.trackability.unpacked()) if errand.trackability else None
    return Simulation(
        SimulatedRobot(errand.scene, errand.course[0], errand.body, seed=errand.seed),
        controller="filter-aware" if table else "mpc",
        trackability=table,
        seed=errand.seed,
        odometry=errand.odometry,
    )


def _run(errand: Errand) -> Run:
    simulation = _simulation_of(errand)
    clock, robot = PlanningClock(simulation), simulation.robot
    simulation.run(math.inf, until=lambda: simulation.navigator.board.belief)
    for goal in errand.course[1]:
        outcome = str(simulation.go_to(*goal, tolerance_m=GOAL_TOLERANCE_M, timeout_s=TIME_LIMIT_S).reason)
        if robot.contacts:
            outcome = "contact"
        elif outcome == "arrived" and math.dist(robot.pose[:2], goal) > TRUE_TOLERANCE_M:
            outcome = "false_success"
        if outcome != "arrived":
            break
    pairs = [(sample.truth[:2], sample.estimate[:2]) for sample in simulation.samples if sample.estimate]
    return Run(
        outcome=outcome,
        path=tuple(truth for truth, _ in pairs),
        errors=tuple(math.dist(*pair) for pair in pairs),
        plans=clock.plans,
        planning_s=clock.planning_s,
    )


def _warm_up(errand: Errand) -> None:
    _simulation_of(errand).go_to(*errand.course[1][0], timeout_s=3.0)


DRIVING = Experiment("courses", _run, Run, _warm_up)
