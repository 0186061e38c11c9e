"""The move check, on a simulated robot that is wired rightly and wrongly."""

import time
from types import SimpleNamespace

import numpy as np
import pytest

from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_client import Body, Command, PilotageError
from pilotage_client.checks import move
from pilotage_client.checks.cloud import cloud_of
from pilotage_client.checks.legs import Outcome, legs_for
from pilotage_client.checks.witness import Witness
from pilotage_client.onboard.base import Base
from tests.onboard.views import shot_of
from tests.support.worlds import box, room

ROOM = room(bounds=(-1.5, -1.2, 2.2, 1.2))
LIMITS = {"radius_m": 0.2, "height_m": 0.45, "max_speed_mps": 3, "max_turn_radps": 10}
OMNI = Body(drive="omni", **LIMITS)
CAR = Body(drive="bicycle", wheelbase_m=0.26, max_steer_rad=0.52, **LIMITS)
RIGHT = np.eye(3)


def first_problem(wiring=RIGHT, counting=RIGHT, body=STANDARD_BODY):
    """In simulated time. Both matrices act on (forward, left, turn)."""
    robot = SimulatedRobot(ROOM, (0, 0, 0.1), OMNI, motion_noise=0)

    def cloud():
        return cloud_of(shot_of(robot.observe()[0], STANDARD_CAMERA))

    for leg in legs_for(body):
        witness, rates = Witness(cloud(), STANDARD_CAMERA, body), np.array(leg.command[:3])
        for step in range(1, 40):
            robot.step(Command(*np.dot(wiring, rates)), 0.1)
            told = rates * 0.1 * step
            outcome = Outcome(leg, told, witness.follow(cloud()), np.dot(counting, np.dot(wiring, told)))
            if told[leg.axis] >= leg.amount or outcome.has_gone_astray:
                break
        if outcome.problem:
            return outcome.problem
    return None


@pytest.mark.parametrize("body", [STANDARD_BODY, OMNI, CAR], ids=lambda body: body.drive)
def test_a_base_that_is_roughly_right_passes(body):
    assert first_problem(np.diag([0.85, 1.1, 1.15]), np.diag([1.05, 1, 0.95]), body) is None


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"wiring": -RIGHT}, "drove backward: are the motors reversed"),
        ({"wiring": np.diag([1, 1, -1])}, "turned right: are left and right swapped"),
        ({"wiring": [[0, 0, 0.15], [0, 0, 0], [6.7, 0, 0]]}, "turned left: is one motor reversed"),
        ({"wiring": [[0.5, 0, 0.07], [0, 0, 0], [-3.3, 0, 0.5]]}, "turned right: is one motor"),
        ({"wiring": 0 * RIGHT}, "did not move"),
        ({"wiring": 3 * RIGHT}, "times as far: check the adapter's units and the wheel size"),
        ({"wiring": np.diag([1, 1, 0.5])}, "times as far: check the adapter's units and the track width"),
        ({"wiring": np.diag([1, -1, 1]), "body": OMNI}, "slid right"),
        ({"counting": np.diag([1, 1, -1])}, "check its sign"),
        ({"counting": 1000 * RIGHT}, "check its units"),
    ],
)
def test_a_fault_is_named(fault, message):
    assert message in first_problem(**fault)


class Live:
    """A robot in real time, and a `Mover` for it."""

    def __init__(self, scene=ROOM, obeys=lambda command, before: command):
        self.robot, self.command = SimulatedRobot(scene, (0, 0, 0), motion_noise=0), Command()
        self.given = []

        def drive(command):
            self.given.append(command)
            self.command = obeys(command, self.command)

        self.mover = move.Mover(
            Base(SimpleNamespace(drive=drive)), STANDARD_BODY, STANDARD_CAMERA, self.shots()
        )

    def shots(self):
        while True:
            began_s = time.monotonic()
            time.sleep(0.03)
            self.robot.step(self.command, min(time.monotonic() - began_s, 0.1))
            yield shot_of(self.robot.observe()[0], STANDARD_CAMERA)


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (room(box(0.7, 0.1, 0.75, 0.15, top=0.3)), "something is within"),
        (room(bounds=(-1.5, -2, 2.5, 2), floor=(-1.5, -2, 0.7, 2)), "floor go on"),
        (room(bounds=(-1.5, -0.7, 9, 0.7)), "must face a wall"),
    ],
)
def test_it_does_not_move_in_an_unfit_place(scene, message):
    live = Live(scene)
    with pytest.raises(PilotageError, match=message):
        live.mover.check_place()
    assert not live.given


def test_a_robot_that_goes_the_wrong_way_is_stopped_early(monkeypatch):
    monkeypatch.setattr(move, "_WAKING_S", 0)
    live = Live(obeys=lambda command, _: Command(-command.forward_mps))
    (outcome,) = live.mover.try_legs()
    assert "drove backward" in outcome.problem
    assert -0.1 < live.robot.pose.x < -0.04
    assert live.given[-1] == Command()


@pytest.mark.slow
def test_a_base_that_ignores_zeros_is_noticed(monkeypatch):
    monkeypatch.setattr(move, "_WAKING_S", 0)
    live = Live(obeys=lambda command, before: command if any(command) else before)
    with pytest.raises(PilotageError, match="still moves"):
        live.mover.try_legs()
