"""Short drives all over a scene, with the real filter and map, from which trackability is learned.

They are steered by the truth. The navigator stops when it is blind, so its own drives would show no error
in just the places that matter most.
"""

import math

import cv2
import numpy as np

from pilotage.evaluation.episode import Poses
from pilotage.evaluation.runner import Experiment, Progress
from pilotage.filtering.filter import Filter
from pilotage.formats.scene import Scene
from pilotage.geometry import Doubles, Pose2
from pilotage.learning.views import RATE_HZ, Drive
from pilotage.lockstep.onboard import Onboard
from pilotage.mapping.surface import SurfaceMap
from pilotage.sim.obstacles import Obstacles
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body
from pilotage_protocol.model import Model
from pilotage_protocol.plan import Command, Plan

_FRAMES = 20
_ROOM_M = 0.1


class Outing(Model):
    scene: Scene
    body: Body
    counts_features: bool
    seed: tuple[int, int]

    def __str__(self) -> str:
        return f"{self.scene.name}, rollout {self.seed[1]}"


class Log(Model):
    truth: Poses
    estimate: Poses
    pan_rad: float
    features: tuple[int, ...]
    """How many ORB features each frame shows, if they were counted."""

    def drive(self) -> Drive:
        estimate, truth = (
            np.array([Pose2(*pose).matrix() for pose in poses]) for poses in (self.estimate, self.truth)
        )
        return Drive(np.add(self.truth, (0, 0, self.pan_rad)), estimate, truth)


def survey(
    scene: Scene,
    rollouts: int,
    seed: int,
    workers: int | None,
    progress: Progress,
    body: Body = STANDARD_BODY,
    counts_features: bool = False,
) -> list[Log]:
    _free_place(scene, body, np.random.default_rng(seed))
    outings = [
        Outing(scene=scene, body=body, counts_features=counts_features, seed=(seed, number))
        for number in range(rollouts)
    ]
    return Experiment("survey", _wander, Log, _warm_up).run(outings, workers, progress)


def _wander(outing: Outing) -> Log:
    """An arc from a random pose, with an empty map, which turns on the spot where it would hit something."""
    body, random = outing.body, np.random.default_rng(outing.seed)
    x, y = _free_place(outing.scene, body, random).tolist()
    start = Pose2(x, y, random.uniform(-math.pi, math.pi))
    robot = SimulatedRobot(outing.scene, start, body, seed=int(random.integers(2**32)))
    robot.pan_rad = random.uniform(-1, 1) * body.max_pan_rad
    obstacles = Obstacles(outing.scene.shapes, body.height_m)
    turn_radps = random.normal(0, body.max_turn_radps / 5)
    arc = Command(forward_mps=random.uniform(0.6, 1) * body.max_speed_mps, turn_radps=turn_radps)
    swerve = Command(turn_radps=math.copysign(0.7 * body.max_turn_radps, turn_radps))

    onboard = Onboard(robot, odometry=False, colour=True)
    tracker, surface, anchor = Filter(robot.camera, body, start), SurfaceMap(), None
    truth, estimate, features = [], [], []
    for number in range(_FRAMES):
        now_ns = round(number / RATE_HZ * 1e9)
        frame = onboard.capture(now_ns)
        belief = tracker.update(frame, anchor)
        anchor = surface.update(belief.view, belief.local_from_optical, belief.aligned)
        truth.append(robot.pose)
        estimate.append(belief.pose)
        if outing.counts_features and frame.colour is not None:
            features.append(len(cv2.ORB.create().detect(frame.colour)))
        ahead = robot.pose.moved(2 * _ROOM_M, 0, 0)
        is_open = obstacles.clearance_m(ahead[:2]) > body.outer_radius_m + _ROOM_M / 2
        onboard.accept(Plan(frame_stamp_ns=now_ns, knots=(arc if is_open else swerve,)), now_ns)
        robot.step(onboard.command, 1 / RATE_HZ)
    return Log(truth=tuple(truth), estimate=tuple(estimate), pan_rad=robot.pan_rad, features=tuple(features))


def _warm_up(outing: Outing) -> None:
    _wander(outing)


def _free_place(scene: Scene, body: Body, random: np.random.Generator) -> Doubles:
    obstacles = Obstacles(scene.shapes, body.height_m)
    for _ in range(2000):
        place = random.uniform(scene.floor.bounds[:2], scene.floor.bounds[2:])
        if obstacles.clearance_m(place) > body.outer_radius_m + _ROOM_M:
            return place
    raise PilotageError(f"the robot fits almost nowhere on the floor of {scene.name}")
