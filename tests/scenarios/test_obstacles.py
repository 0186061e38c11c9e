"""What the robot must not touch, and the goals that it must give up."""

import math
from dataclasses import replace

import numpy as np
import pytest

from pilotage.core.orders import RefusedError
from pilotage.lockstep.simulation import Delays
from pilotage.sim.standard import STANDARD_CAMERA
from tests.support.worlds import assert_reaches, box, room, simulate, wall_with_door


@pytest.mark.parametrize(
    "obstacle",
    [
        box(1.8, -0.015, 1.83, 0.015, top=0.45),
        box(1.8, -0.3, 2.2, 0.3, top=0.06),
        box(1.5, -0.5, 2.5, 0.5, 0.44, 0.41),
    ],
    ids=["chair leg", "low box", "table top"],
)
def test_slight_obstacles_are_driven_round(obstacle):
    simulation = simulate(room(obstacle))
    assert_reaches(simulation, 4, 0)
    assert min(sample.clearance_m for sample in simulation.samples) > 0.3


@pytest.mark.parametrize(
    "thing", [box(1.5, -2, 2.5, 2, top=0.01), box(1.5, -2, 2.5, 2, 0.75, 0.7)], ids=["rug", "high table"]
)
def test_what_the_robot_fits_over_or_under_is_no_obstacle(thing):
    simulation = simulate(room(thing))
    assert_reaches(simulation, 4, 0)
    assert simulation.robot.travelled_m < 4.2


def test_a_door_20_cm_wider_than_the_robot():
    assert_reaches(simulate(room(*wall_with_door(2, 0.6, y=0.7))), 4, 0)


def test_a_hairpin_whose_floor_is_hidden_until_too_near():
    scene = room(box(-1.5, 0.45, 2.0, 0.5, top=2.4), bounds=(-1.5, -0.45, 2.85, 1.4))
    assert_reaches(simulate(scene), 0, 0.95)


@pytest.mark.parametrize("yaw", [0.0, 0.8, 2.5])
def test_starting_2_cm_from_a_wall(yaw):
    simulation = simulate(room(), start=(0, 1.78, yaw), motion_noise=0.2, odometry=True)
    assert_reaches(simulation, 2, 0, within_m=0.25)


@pytest.mark.parametrize("gap_m", [0.02, 0.07])
def test_starting_too_near_a_wall_to_see_it_leaves_but_claims_no_false_success(gap_m):
    simulation = simulate(room(), start=(0, 1.8 - gap_m, np.pi / 2))
    goal = simulation.go_to(2, 0)
    assert simulation.robot.contacts == 0 and simulation.robot.travelled_m > 2
    assert goal.reason == "too_uncertain" or math.dist(simulation.robot.pose[:2], (2, 0)) < 0.25


def test_an_overhang_is_avoided_by_a_low_narrow_camera():
    camera = STANDARD_CAMERA.model_copy(update={"height_m": 0.25, "pitch_rad": 0.27, "fx": 277, "fy": 277})
    assert_reaches(simulate(room(box(2, -0.6, 2.8, 0.6, 0.5, 0.38)), camera=camera), 4, 0)


def test_a_low_obstacle_that_left_from_under_the_camera_is_looked_at_again():
    corridor = (-1.5, -0.45, 5, 0.45)
    simulation = simulate(room(box(2, -0.45, 2.2, 0.45, top=0.12), bounds=corridor), motion_noise=0.3)
    assert_reaches(simulation, 1.6, 0)
    simulation.robot.enter(room(bounds=corridor))
    assert_reaches(simulation, 4, 0)


def test_an_obstacle_that_leaves_is_forgotten():
    simulation = simulate(room(*wall_with_door(2, 0.9), box(1.7, -0.3, 2, 0.3, top=1.7)))
    simulation.run(3)
    simulation.robot.enter(room(*wall_with_door(2, 0.9)))
    assert_reaches(simulation, 4, 0)
    assert simulation.robot.travelled_m < 4.3


def test_a_goal_in_a_seen_wall_is_refused():
    simulation = simulate(room(box(2, -1, 3, 1)))
    simulation.run(1)
    with pytest.raises(RefusedError) as refusal:
        simulation.submit(2.0, 0)
    assert refusal.value.reason == "goal_blocked"


@pytest.mark.parametrize(
    "shapes", [wall_with_door(2, 0.42), [box(2.5, -0.8, 4.2, 0.8)]], ids=["narrow door", "inside"]
)
def test_a_goal_that_proves_out_of_reach_fails(shapes):
    simulation = simulate(room(*shapes))
    goal = simulation.go_to(3.4, 0, timeout_s=120)
    assert (goal.state, goal.reason, simulation.robot.contacts) == ("failed", "no_route", 0)


def test_it_stops_short_of_a_void_and_gives_up():
    simulation = simulate(room(floor=(-1.5, -2, 2, 2)))
    goal = simulation.go_to(4, 0, timeout_s=180)
    assert (goal.state, goal.reason) == ("failed", "no_route")
    assert max(sample.truth.x for sample in simulation.samples) < 2 - 0.1


def test_without_a_floor_in_view_it_does_not_drive_and_says_why():
    simulation = simulate(room(floor=(-0.3, -0.3, 0.3, 0.3)))
    goal = simulation.go_to(3, 0)
    assert (goal.state, goal.reason, simulation.robot.travelled_m) == ("failed", "no_floor", 0)


def at_full_speed():
    simulation = simulate(room())
    goal_id = simulation.submit(4.5, 0)
    simulation.run(20, until=lambda: simulation.robot.pose.x > 1.5)
    assert simulation.onboard.command.forward_mps > 0.5
    return simulation, goal_id


def test_a_covered_lens_stops_it():
    simulation, goal_id = at_full_speed()
    simulation.tamper = lambda frame: replace(frame, depth=0 * frame.depth, colour=0 * frame.colour)
    goal = simulation.wait(goal_id)
    assert (goal.state, goal.reason) == ("failed", "tracking_lost")
    assert max(sample.truth.x for sample in simulation.samples) < 2.0


def test_a_camera_that_repeats_one_picture_stops_it():
    simulation, goal_id = at_full_speed()
    frozen = simulation.navigator.board.frame
    simulation.tamper = lambda frame: replace(frozen, header=frame.header)
    assert simulation.wait(goal_id).reason == "stalled"
    simulation.run(1)
    assert simulation.robot.pose.x < 2.0


def test_it_does_not_spin_with_its_lens_covered():
    simulation = simulate(room())
    simulation.run(1)
    simulation.tamper = lambda frame: replace(frame, depth=0 * frame.depth, colour=0 * frame.colour)
    goal_id = simulation.submit(-1, 0.1)
    simulation.run(4)
    assert max(abs(sample.truth.yaw) for sample in simulation.samples) < 0.7
    simulation.tamper = lambda frame: frame
    assert simulation.wait(goal_id).state == "succeeded"


def test_a_heading_is_not_claimed_when_the_last_turn_is_cut_short():
    simulation = simulate(room())
    goal_id = simulation.submit(0, 0, yaw=3.0)
    simulation.run(5, until=lambda: simulation.robot.pose.yaw > 0.3)
    simulation.delays = Delays(uplink=0.3, downlink=0.15)
    assert simulation.wait(goal_id).reason == "link_too_slow"


def test_frames_that_stay_away_fail_the_goal_and_their_return_moves_nothing():
    simulation, goal_id = at_full_speed()
    simulation.tamper = lambda frame: None
    assert simulation.wait(goal_id).reason == "no_frames"
    travelled_m = simulation.robot.travelled_m
    simulation.tamper = lambda frame: frame
    simulation.run(2)
    assert simulation.robot.travelled_m == travelled_m < 2.0


def test_a_link_too_slow_to_drive_on_is_named():
    simulation, goal_id = at_full_speed()
    simulation.delays = Delays(uplink=0.3, downlink=0.15)
    assert simulation.wait(goal_id).reason == "link_too_slow"
