"""MuJoCo's robot, against mechanics and against the built-in renderer, which shares no geometry with it."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

from pilotage.evaluation.episode import Trial, run_episode, simulation_of
from pilotage.evaluation.navigation import evaluate_navigation
from pilotage.formats.scene import Floor, Scene, Shape, Walker, Zone
from pilotage.sim.houses import generate_house
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.plan import Command
from tests.support.robots import ROOM
from tests.support.second_simulator import MujocoRobot

ORIGIN = (0.0, 0.0, 0.0)
ASKEW = STANDARD_CAMERA.model_copy(
    update={
        "width": 200,
        "height": 130,
        "fx": 150,
        "fy": 120,
        "cx": 80.3,
        "cy": 75.1,
        "depth_scale_m": 0.0005,
    }
    | {"left_m": 0.08, "yaw_rad": -0.4, "pitch_rad": 0.3, "roll_rad": 0.2}
)


def quiet(*shapes, zones=(), **options):
    scene = Scene(name="open", floor=Floor(bounds=(-9, -9, 9, 9)), shapes=shapes, zones=zones)
    return MujocoRobot(scene, ORIGIN, motion_noise=0, **options)


@pytest.mark.parametrize("camera", [STANDARD_CAMERA, ASKEW])
def test_depth_and_its_holes_agree_with_the_built_in_renderer(camera):
    house = generate_house(1)
    for task in house.tasks[:4]:
        ours, theirs = (
            kind(house, task.start, camera=camera).observe()[0] * camera.depth_scale_m
            for kind in (MujocoRobot, SimulatedRobot)
        )
        both = (ours > 0) & (theirs > 0)
        assert both.mean() > 0.3
        assert np.mean((ours > 0) != (theirs > 0)) < 0.01
        assert np.quantile(np.abs(ours[both] / theirs[both] - 1), 0.99) < 0.005


def test_a_wall_is_read_with_the_standard_noise():
    level = STANDARD_CAMERA.model_copy(update={"pitch_rad": 0.0})
    depth, colour = quiet(
        Shape(centre=(2.15, 0, 2), size=(0.1, 9, 4), texture="plain"), camera=level
    ).observe()
    wall = np.s_[60:120, 130:190]
    assert depth[wall].mean() == pytest.approx(2000, abs=2)
    assert depth[wall].std() == pytest.approx(16, rel=0.1)
    assert colour[wall].std(axis=(0, 1)) == pytest.approx(3, rel=0.15)


def test_zones_take_away_texture_or_light():
    def mottling(robot):
        return robot.observe()[1][130:, :, 0].reshape(11, 10, 32, 10).mean(axis=(1, 3)).std()

    assert mottling(quiet()) > 3 * mottling(quiet(zones=[Zone(kind="plain_floor", bounds=(0, -3, 3, 3))]))
    depth, colour = quiet(zones=[Zone(kind="dark", bounds=(0.05, -1, 1, 1))]).observe()
    assert not depth.any()
    assert colour.mean() < 20


def test_it_takes_time_to_start_and_brakes_no_harder_than_its_grip():
    robot = quiet()
    robot.step(Command(0.6), 0.02)
    assert 0 < robot.pose.x < 0.7 * 9.81 * 0.02**2 / 2
    robot.step(Command(0.6), 1.0)
    braked_at = robot.pose.x
    robot.step(Command(), 1.0)
    assert 0.588**2 / (2 * 0.7 * 9.81) < robot.pose.x - braked_at < 0.06


@pytest.mark.parametrize(
    "size", [{}, {"radius_m": 0.08, "height_m": 0.12}, {"radius_m": 0.45, "height_m": 1.3}]
)
def test_its_tyres_give_odometry_the_standard_errors(size):
    robot = quiet(body=STANDARD_BODY.model_copy(update=size))
    robot.step(Command(0.3), 7.0)
    assert robot.odometry.x == pytest.approx(2.1, abs=0.03)
    assert robot.odometry.x / robot.travelled_m == pytest.approx(1.02, abs=0.005)
    assert math.degrees(robot.odometry.yaw - robot.pose.yaw) / robot.travelled_m == pytest.approx(2, abs=0.2)
    before = robot.pose
    robot.step(Command(turn_radps=1.0), 2.0)
    assert robot.pose.yaw - before.yaw == pytest.approx(1.9, abs=0.05)


def test_against_a_post_the_wheels_spin_and_each_bump_counts_once():
    robot = quiet(Shape(kind="cylinder", centre=(0.6, 0, 0.5), size=(0.4, 0.4, 1)))
    robot.step(Command(0.6), 1.5)
    assert (robot.contacts, robot.clearance_m) == (1, pytest.approx(0.2, abs=0.003))
    assert robot.odometry.x > robot.pose.x + 0.1
    robot.step(Command(-0.2), 0.5)
    robot.step(Command(0.4), 1.0)
    assert robot.contacts == 2


@pytest.mark.parametrize(
    ("bottom_m", "top_m", "hits"), [(0, 0.015, 0), (0, 0.04, 1), (0.43, 0.5, 1), (0.47, 0.5, 0)]
)
def test_it_rolls_over_a_rug_and_under_a_table(bottom_m, top_m, hits):
    robot = quiet(Shape(centre=(0.8, 0, (bottom_m + top_m) / 2), size=(0.6, 2, top_m - bottom_m)))
    robot.step(Command(0.4), 4.0)
    assert robot.contacts == hits
    assert (robot.pose.x > 1.3) == (hits == 0)


def test_a_run_depends_on_its_seed_and_not_on_how_time_is_cut():
    def pose_after(seed, steps):
        robot = MujocoRobot(ROOM, ORIGIN, seed=seed)
        for _ in range(steps):
            robot.step(Command(0.3, 0, 0.4), 1 / steps)
        return robot.pose

    assert pose_after(1, 1) == pytest.approx(pose_after(1, 777), abs=1e-6)
    assert pose_after(1, 1) != pytest.approx(pose_after(2, 1), abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"walkers": (Walker(route=((1, 1),)),)}, "room has walkers"),
        ({"zones": (Zone(kind="drop", bounds=(2, 0, 3, 1)),)}, "room has drop zones"),
        ({"shapes": (Shape(centre=(2, 0, 1), size=(1, 1, 1), texture="reflective"),)}, "has reflective"),
    ],
)
def test_a_scene_that_it_cannot_model_is_refused_before_any_episode(changes, cause):
    with pytest.raises(PilotageError, match=f"^(room )?{cause}"):
        evaluate_navigation(ROOM.model_copy(update=changes), physics="mujoco")


def test_other_bodies_and_a_start_in_a_wall_are_refused():
    with pytest.raises(PilotageError, match="no omni drive"):
        quiet(body=STANDARD_BODY.model_copy(update={"drive": "omni"}))
    with pytest.raises(PilotageError, match="no pan axis"):
        quiet(body=STANDARD_BODY.model_copy(update={"max_pan_rad": 1, "max_pan_radps": 1}))
    with pytest.raises(PilotageError, match="touches an obstacle"):
        MujocoRobot(ROOM, (3.9, 0, 0))


@pytest.mark.parametrize(
    ("prelude", "variables", "cause"),
    [
        ("sys.modules['mujoco'] = None", {}, ".[mujoco]"),
        ("pass", {"MUJOCO_GL": "off"}, "cannot use OpenGL"),
    ],
)
def test_what_is_missing_is_named_in_one_line(prelude, variables, cause, tmp_path):
    (scene := tmp_path / "room.json").write_text(ROOM.model_dump_json())
    program = f"import sys; {prelude}; from pilotage.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "eval", "navigation", scene, "--physics", "mujoco"]
    ended = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert ended.returncode == 1
    (line,) = ended.stderr.strip().splitlines()
    assert cause in line


def test_the_navigator_drives_it_in_lockstep():
    trial = Trial(scene=ROOM, task_number=0, seed=0, controller="mpc", odometry=True, physics="mujoco")
    assert isinstance(simulation_of(trial).robot, MujocoRobot)
    episode = run_episode(trial)
    assert episode.success
    assert episode.location_errors_m.max() < 0.03
