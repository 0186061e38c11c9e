"""Closed loop, judged by the simulator's truth."""

import math

import numpy as np
import pytest

from pilotage.lockstep.simulation import Delays
from pilotage.sim.houses import generate_house
from pilotage.sim.standard import STANDARD_BODY
from pilotage_protocol.hardware import Body, Camera
from tests.support.worlds import assert_reaches, box, room, simulate, wall_with_door


def test_a_tour_of_an_unseen_house():
    house = generate_house(100)
    simulation = simulate(house, house.tasks[0].start)
    for task in house.tasks[:2]:
        assert_reaches(simulation, *task.goal)


@pytest.mark.parametrize(
    "options",
    [{"odometry": True}, {"colour": False, "odometry": True}, {"frame_rate_hz": 30}, {"frame_rate_hz": 5}],
)
def test_other_sensors(options):
    assert_reaches(simulate(room(box(1.5, -0.4, 2, 0.6)), **options), 3.5, 0.5)


@pytest.mark.parametrize("yaw", [3.0, -1.5])
def test_it_turns_to_the_goals_heading(yaw):
    simulation = simulate(room())
    assert_reaches(simulation, 1.5, 0.5, yaw=yaw)
    assert abs(math.remainder(simulation.robot.pose.yaw - yaw, math.tau)) < 0.11


def test_a_goal_behind_is_turned_to_and_never_reversed_to():
    simulation = simulate(room(bounds=(-3, -0.4, 2, 0.4)))
    assert_reaches(simulation, -2, 0)
    assert min(sample.command.forward_mps for sample in simulation.samples) == 0


def test_a_tight_tolerance_and_a_goal_just_to_the_side():
    assert_reaches(simulate(room(), motion_noise=0.2), 0, 0.3, within_m=0.06, tolerance_m=0.05)


def test_coordinates_far_from_the_origin_lose_no_precision():
    simulation = simulate(room())
    setup = simulation.navigator.setup
    simulation.navigator = type(simulation.navigator)(type(setup)(setup.body, setup.camera, (9e5, -9e5, 0)))
    assert simulation.go_to(9e5 + 2, -9e5 + 1).state == "succeeded"
    assert math.dist(simulation.robot.pose[:2], (2, 1)) < 0.2


@pytest.mark.parametrize("frame_rate_hz", [10, 30])
def test_commands_keep_to_the_bodys_acceleration(frame_rate_hz):
    body = STANDARD_BODY.model_copy(update={"max_accel_mps2": 0.3, "max_turn_accel_radps2": 1.5})
    simulation = simulate(
        room(box(1.5, -0.4, 2, 0.6)), body=body, motion_noise=0.2, frame_rate_hz=frame_rate_hz
    )
    assert_reaches(simulation, 4, 0.5)
    commands = np.array([sample.command for sample in simulation.samples])
    rates = abs(np.diff(commands, axis=0)).max(axis=0) * frame_rate_hz
    # The wheels are told every 20 ms, and the last 25 ms of a ramp to zero are skipped.
    slack = 1 + 0.025 * frame_rate_hz
    assert rates[0] <= 0.3 * slack and rates[2] <= 1.5 * slack
    assert commands[:, 0].max() > 0.5


@pytest.mark.parametrize("round_trip_s", [0.02, 0.25])
def test_a_straight_run_is_straight_whatever_the_latency(round_trip_s):
    simulation = simulate(room(), motion_noise=0.2)
    simulation.delays = Delays(uplink=round_trip_s / 2, downlink=round_trip_s / 2)
    assert_reaches(simulation, 4, 0)
    assert max(abs(sample.truth.y) for sample in simulation.samples) < 0.1
    assert simulation.clock.now_s < 13


def test_it_creeps_across_the_floor_that_it_only_assumes():
    simulation = simulate(room(), motion_noise=0)
    assert_reaches(simulation, 3, 0)
    assert max(s.command.forward_mps for s in simulation.samples if s.truth.x < 0.25) == pytest.approx(0.15)


@pytest.mark.parametrize(
    ("body", "camera"),
    [
        (
            Body(radius_m=0.1, height_m=0.2, max_speed_mps=0.25, max_turn_radps=2.8),
            Camera(width=424, height=240, fx=213, fy=213, cx=211.5, cy=119.5, height_m=0.15, forward_m=0.05),
        ),
        (
            Body(radius_m=0.33, height_m=1.2, max_speed_mps=1.2, max_turn_radps=1.0, max_accel_mps2=0.8),
            Camera(width=640, height=480, fx=385, fy=385, cx=319.5, cy=239.5, height_m=1.0, pitch_rad=0.4),
        ),
    ],
    ids=["small", "large"],
)
def test_other_robots_need_no_tuning(body, camera):
    scene = room(*wall_with_door(2, 1.1, y=0.8))
    assert_reaches(simulate(scene, body=body, camera=camera, motion_noise=0.3), 4, -0.8)
