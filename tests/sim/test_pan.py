from contextlib import closing

import numpy as np
import pytest

from pilotage.lockstep.onboard import Onboard
from pilotage.sim.live import LiveRobot
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.plan import Command
from tests.client.bench import ScriptedService
from tests.support.worlds import room

PANNING = STANDARD_BODY.model_copy(update={"max_pan_rad": 2.0, "max_pan_radps": 1.0})


def panned(body=PANNING, seconds=0.5, camera=STANDARD_CAMERA):
    robot = SimulatedRobot(room(), (0, 0, 0), body, camera)
    robot.step(Command(pan_radps=3), seconds)
    return robot


def test_the_axis_keeps_to_its_rate_and_its_stops():
    assert [panned().pan_rad, panned(seconds=9).pan_rad, panned(STANDARD_BODY).pan_rad] == [0.5, 2, 0]


def test_a_panned_camera_sees_what_one_mounted_at_that_angle_sees():
    mounted = panned(STANDARD_BODY, camera=STANDARD_CAMERA.model_copy(update={"yaw_rad": 0.5}))
    np.testing.assert_array_equal(panned().observe()[0], mounted.observe()[0])


def test_frames_report_the_angle():
    assert Onboard(panned(), odometry=False, colour=False).capture(0).header.pan_rad == 0.5
    robot = panned()
    robot.observe()
    with closing(ScriptedService()) as service, LiveRobot(robot, service.address):
        assert service.expect(FrameHeader).pan_rad == pytest.approx(0.5)
