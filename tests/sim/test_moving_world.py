import math

import numpy as np
import pytest

from pilotage.formats.scene import Walker, Zone, read_scene
from pilotage.sim.flaws import Flaws
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.plan import Command
from tests.support.worlds import room


def test_a_walker_is_seen_and_waits_for_the_robot_but_can_be_run_into():
    robot = SimulatedRobot(
        room(walkers=(Walker(route=((3, 0), (-1, 0)), wait_s=1),)), (0, 0, 0), motion_noise=0
    )
    assert robot.clearance_m == pytest.approx(1.5) and int(robot.observe()[0][87, 160]) == pytest.approx(
        2660, abs=100
    )
    for _ in range(500):
        robot.step(Command(), 0.02)
    assert robot.clearance_m == pytest.approx(0.65, abs=0.02) and robot.contacts == 0
    for _ in range(100):
        robot.step(Command(0.6), 0.02)
    assert robot.contacts == 1


def test_a_drop_looks_lower_and_its_edge_is_contact():
    level, stepped = (
        SimulatedRobot(room(zones=zones), (0, 0, 0), motion_noise=0)
        for zones in ((), (Zone(kind="drop", bounds=(0.8, -2, 5, 2), depth_m=0.2),))
    )
    assert np.median(stepped.observe()[0][160]) / np.median(level.observe()[0][160]) == pytest.approx(
        1.5, abs=0.02
    )
    stepped.step(Command(0.6), 2)
    assert stepped.contacts == 1 and stepped.pose.x == pytest.approx(0.6, abs=0.01)


def test_the_camera_dives_only_while_the_robot_brakes():
    robot = SimulatedRobot(room(), (0, 0, 0), flaws=Flaws(pitch_error_rad=0.02, dive_rad_per_mps2=0.05))

    def pitch_rad():
        return math.asin(400 / np.median(robot.observe()[0][119:121, 150:170]))

    robot.step(Command(0.6), 1)
    assert pitch_rad() == pytest.approx(0.19, abs=0.005)
    robot.step(Command(), 0.02)
    assert pitch_rad() == pytest.approx(0.24, abs=0.005)


def test_comment_lines_in_a_scene_file_change_nothing(tmp_path):
    path = tmp_path / "scene.json"
    path.write_text(f"// a room\r\n{room().model_dump_json(indent=1)}\r\n  // the end", encoding="utf-8-sig")
    assert read_scene(path) == room()
