import math
from contextlib import closing

import pytest

from pilotage.formats.scene import Floor, Scene, Shape
from pilotage.motion import commanded_motion
from pilotage.sim.live import LiveRobot
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.images import decode_depth
from pilotage_protocol.messages import FrameHeader, Hello
from pilotage_protocol.plan import Command
from tests.client.bench import ScriptedService, wait_for

WALL = Scene(name="wall", floor=Floor(bounds=(0, 0, 9, 9)), shapes=(Shape(centre=(3, 2, 1), size=(1, 9, 2)),))


def test_frames_show_where_the_applied_commands_had_taken_it_by_their_stamp():
    camera = STANDARD_CAMERA.model_copy(update={"pitch_rad": 0.0})
    robot = SimulatedRobot(WALL, (1, 2, 0), camera=camera, motion_noise=0)
    robot.observe()
    with closing(ScriptedService()) as service, LiveRobot(robot, service.address):
        assert service.expect(Hello).start == (1, 2, 0)
        for _ in range(100):
            frame = service.expect(FrameHeader)
            service.answer(frame, Command(forward_mps=0.4))
            advanced_m = commanded_motion(frame.applied, 0, frame.stamp_ns).x
            if advanced_m > 0.2:
                break
        wall_m = decode_depth(service.images[0], camera)[20:100, 20:-20].mean() * 0.001
    assert advanced_m > 0.2
    assert wall_m == pytest.approx(1.4 - advanced_m, abs=0.01)
    assert math.dist(robot.pose[:2], (1, 2)) >= advanced_m - 0.01


def test_an_error_on_its_thread_reaches_the_caller():
    live = LiveRobot(SimulatedRobot(WALL, (1, 2, 0)), "tcp://127.0.0.1:*", name="not a name")
    with pytest.raises(PilotageError, match="name"), live:
        wait_for(live.check)
