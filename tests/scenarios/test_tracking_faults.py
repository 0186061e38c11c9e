"""The filter under abuse, in closed loop."""

import math
from dataclasses import replace

import numpy as np
import pytest

from pilotage.core.orders import Steer
from pilotage.formats.scene import Floor, Walker
from pilotage.lockstep.simulation import Simulation
from pilotage.mapping.grid import CELL_M
from pilotage.sim.flaws import Flaws
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.hardware import ColourLens
from tests.support.worlds import box, room, simulate


def yaw_error_deg(sample):
    return abs(math.degrees(math.remainder(sample.truth.yaw - sample.estimate.yaw, math.tau)))


def covered(frame):
    return replace(frame, depth=0 * frame.depth, colour=0 * frame.colour)


@pytest.mark.parametrize("odometry", [False, True])
@pytest.mark.parametrize("rate_radps", [0.5, 1.0, 2.0])
def test_three_turns_in_place_double_no_wall(rate_radps, odometry):
    body = STANDARD_BODY.model_copy(update={"max_turn_radps": 2.0})
    simulation = simulate(room(bounds=(-2, -2, 2, 2)), body=body, odometry=odometry)
    simulation.clock.every(0.2, lambda: simulation.order(Steer(0.0, rate_radps)))
    simulation.run(3 * math.tau / rate_radps)
    assert max(yaw_error_deg(sample) for sample in simulation.samples if sample.estimate) < 3
    points = simulation.navigator.board.map.layers.obstacles.points
    assert len(points) > 250 and abs(abs(points).max(axis=1) - 2).max() < 0.12


def test_along_a_blank_wall_only_the_blind_axis_grows_uncertain():
    scene = room(box(-20, 0.6, 20, 0.7, top=2.4, texture="plain"), bounds=(-20, -9, 20, 9))
    simulation = simulate(
        scene.model_copy(update={"floor": Floor(bounds=scene.floor.bounds, texture="plain")})
    )
    simulation.clock.every(0.2, lambda: simulation.order(Steer(0.4, 0.0)))
    simulation.run(8)
    along_m, across_m = np.sqrt(simulation.navigator.board.belief.pose_covariance.diagonal()[:2])
    sample = simulation.samples[-2]
    assert sample.truth.x > 1.5 and along_m > 0.08 and across_m < 0.03
    assert abs(sample.truth.x - sample.estimate.x) < 3 * along_m


def test_nothing_is_mapped_while_the_lens_is_covered_and_the_drive_then_goes_on():
    simulation = simulate(room())
    goal_id = simulation.submit(4, 0)
    simulation.run(20, until=lambda: simulation.robot.pose.x > 1)
    simulation.tamper = covered
    simulation.run(0.2)
    layers = simulation.navigator.board.map.layers
    simulation.run(3)
    assert simulation.navigator.board.map.layers is layers
    simulation.tamper = lambda frame: frame
    assert (
        simulation.wait(goal_id).state == "succeeded" and math.dist(simulation.robot.pose[:2], (4, 0)) < 0.2
    )


@pytest.mark.parametrize(("radius_m", "x"), [(0.2, 0.9), (0.25, 0.6), (0.4, 0.72)], ids=["30%", "60%", "90%"])
@pytest.mark.parametrize("speed_mps", [0.1, 0.8])
def test_a_walker_who_fills_the_view_does_not_drag_a_parked_robot(radius_m, x, speed_mps):
    walker = Walker(
        route=((x, -1.4), (x, 1.4)), wait_s=1, speed_mps=speed_mps, radius_m=radius_m, courtesy_m=0
    )
    simulation = simulate(room())
    simulation.run(1)
    simulation.robot.enter(room(walkers=(walker,)))
    simulation.run(3 + 2.8 / speed_mps)
    believed = [sample for sample in simulation.samples if sample.estimate and sample.tracking != "lost"]
    assert max(math.hypot(*sample.estimate[:2]) for sample in believed) < 0.03
    assert simulation.samples[-2].tracking == "good"


@pytest.mark.parametrize(
    ("value", "part"),
    [(0, np.s_[:]), (1, np.s_[:]), (0, np.s_[120:]), (65535, np.s_[120:]), (1, np.s_[:, :200])],
    ids=["all 0", "all 1", "lower 0", "lower 65535", "left 1"],
)
def test_frames_without_readings_keep_it_finite_and_out_of_unseen_space(value, part):
    def spoiled(frame):
        depth = frame.depth.copy()
        depth[part] = value
        return replace(frame, depth=depth)

    simulation = simulate(room(box(3.9, -2, 4.1, 2, top=0.1), bounds=(-1.5, -2, 8, 2)))
    simulation.run(1)
    simulation.tamper = spoiled
    goal = simulation.go_to(7, 0, timeout_s=20)
    board = simulation.navigator.board
    assert goal.state == "failed" and simulation.robot.contacts == 0
    assert np.isfinite(board.pose).all() and np.isfinite(board.map.layers.obstacles.points).all()
    # The floor that it knows must bear the whole body, wherever that truly went.
    grid = board.map.layers.grid
    driven = np.array([sample.truth[:2] for sample in simulation.samples], np.float32)
    assert grid.read(board.map.layers.room(grid).values, driven).min() > STANDARD_BODY.radius_m - CELL_M
    assert driven[:, 0].max() < 3.9 - STANDARD_BODY.radius_m


@pytest.mark.parametrize("gain", [4, 5, 1000, 1 / 4, 1 / 5, 1 / 1000])
def test_a_wrong_depth_scale_is_named_before_it_drives(gain):
    simulation = simulate(room(), flaws=Flaws(depth_gain=gain))
    simulation.run(0.5)
    assert simulation.status().reason == "depth_scale" and "depth_scale_m" in simulation.status().detail
    assert simulation.go_to(3, 0).reason == "depth_scale"
    assert simulation.robot.travelled_m == 0


@pytest.mark.parametrize("wall_m", [0.35, 0.45, 0.6])
def test_a_near_wall_is_not_taken_for_a_wrong_depth_scale(wall_m):
    simulation = simulate(room(box(wall_m, -1, wall_m + 0.1, 1, top=2.4)))
    simulation.run(0.5)
    assert simulation.status().reason in ("no_floor", "no_goal")


@pytest.mark.parametrize(("width", "height", "focal_px"), [(640, 360, 460.0), (212, 160, 100.0)])
def test_colour_of_another_size_and_field_of_view_is_registered(width, height, focal_px):
    """Only the floor's texture measures progress along this corridor."""
    walls = (box(-2, y, 30, y + 0.1, top=2.4, texture="plain") for y in (-0.8, 0.7))
    scene, beside_m = room(*walls, bounds=(-2, -2, 30, 2)), 0.05
    lens = {
        "width": width,
        "height": height,
        "fx": focal_px,
        "fy": focal_px,
        "cx": width / 2,
        "cy": height / 2,
    }
    eye = SimulatedRobot(
        scene, (0, 0, 0), camera=STANDARD_CAMERA.model_copy(update={**lens, "left_m": beside_m})
    )
    robot = SimulatedRobot(scene, (0, 0, 0))
    robot.camera = STANDARD_CAMERA.model_copy(
        update={"colour": ColourLens(**lens, translation_m=(beside_m, 0, 0))}
    )
    simulation = Simulation(robot)

    def through_the_other_lens(frame):
        eye.pose = robot.pose
        return replace(frame, colour=eye.observe()[1])

    simulation.tamper = through_the_other_lens
    assert simulation.go_to(2.5, 0, timeout_s=20).state == "succeeded"
    samples = [sample for sample in simulation.samples if sample.estimate]
    assert max(math.dist(sample.truth[:2], sample.estimate[:2]) for sample in samples) < 0.08
    assert simulation.status().pose_std.x < 0.02
