"""One task under the standard protocol, and how it is scored."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from pilotage.formats.scene import Scene, Task
from pilotage.lockstep.simulation import Simulation
from pilotage.sim.physics import Physics, standard_robot
from pilotage.sim.standard import FRAME_RATE_HZ
from pilotage_protocol.model import Model

GOAL_TOLERANCE_M = 0.3
TRUE_TOLERANCE_M = 0.4
TIME_LIMIT_S = 120.0
VIOLATION_M = 0.34

Poses = tuple[tuple[float, float, float], ...]


class Trial(Model):
    scene: Scene
    task_number: int
    seed: int
    controller: str
    odometry: bool
    physics: Physics = "builtin"

    @property
    def task(self) -> Task:
        return self.scene.tasks[self.task_number]

    def __str__(self) -> str:
        return f"{self.scene.name}, task {self.task_number}"


class Episode(Model):
    ending: str
    """The reason with which the navigator ended the goal."""
    contacts: int
    distance_m: float
    """Truly left to the goal at the end."""
    shortest_m: float
    travelled_m: float
    duration_s: float
    lost_frames: int
    held_s: dict[str, float]
    """For how long each reason held the robot back, longest first."""
    truth: Poses
    """This and the rest have one item for each frame, at its stamp."""
    estimate: Poses
    clearance_m: tuple[float, ...]

    @property
    def false_success(self) -> bool:
        return self.ending == "arrived" and self.distance_m > TRUE_TOLERANCE_M

    @property
    def success(self) -> bool:
        return self.ending == "arrived" and not self.false_success and not self.contacts

    @property
    def outcome(self) -> str:
        """`arrived`, or what went wrong."""
        return "contact" if self.contacts else "false_success" if self.false_success else self.ending

    @property
    def spl(self) -> float:
        return self.success * self.shortest_m / max(self.travelled_m, self.shortest_m)

    @property
    def location_errors_m(self) -> NDArray[np.float64]:
        errors: NDArray[np.float64] = np.linalg.norm(np.subtract(self.estimate, self.truth)[:, :2], axis=1)
        return errors

    @property
    def angle_errors_deg(self) -> NDArray[np.float64]:
        turns: NDArray[np.float64] = np.degrees(np.subtract(self.estimate, self.truth)[:, 2])
        return np.abs((turns + 180) % 360 - 180)

    @property
    def violations(self) -> NDArray[np.bool_]:
        return np.less(self.clearance_m, VIOLATION_M)


def simulation_of(trial: Trial) -> Simulation:
    robot = standard_robot(trial.physics, trial.scene, trial.task.start, trial.seed)
    return Simulation(robot, controller=trial.controller, seed=trial.seed, odometry=trial.odometry)


def run_episode(trial: Trial) -> Episode:
    return drive_task(simulation_of(trial), trial.task)


def drive_task(simulation: Simulation, task: Task) -> Episode:
    robot, first = simulation.robot, len(simulation.samples)
    began_s, contacts, travelled_m = simulation.clock.now_s, robot.contacts, robot.travelled_m
    # The goal comes with the first estimate, so that even the shortest episode has one to score.
    simulation.run(math.inf, until=lambda: simulation.navigator.board.belief)
    goal = simulation.go_to(*task.goal, tolerance_m=GOAL_TOLERANCE_M, timeout_s=TIME_LIMIT_S)
    samples = [sample for sample in simulation.samples[first:] if sample.estimate]
    held = Counter(str(sample.reason) for sample in samples if sample.reason)
    return Episode(
        ending=str(goal.reason),
        contacts=robot.contacts - contacts,
        distance_m=math.dist(robot.pose[:2], task.goal),
        shortest_m=task.shortest_m,
        travelled_m=robot.travelled_m - travelled_m,
        duration_s=simulation.clock.now_s - began_s,
        lost_frames=sum(sample.tracking == "lost" for sample in samples),
        held_s={reason: frames / FRAME_RATE_HZ for reason, frames in held.most_common()},
        truth=tuple(sample.truth for sample in samples),
        estimate=tuple(sample.estimate for sample in samples if sample.estimate),
        clearance_m=tuple(sample.clearance_m for sample in samples),
    )


def warm_up(trial: Trial) -> None:
    simulation_of(trial).go_to(*trial.task.goal, timeout_s=3.0)
