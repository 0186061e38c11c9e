"""People, drops, other robots, and cameras as they really are."""

import math

import numpy as np
import pytest

from pilotage.formats.scene import Walker, Zone
from pilotage.mapping.grid import Grid
from pilotage.sim.flaws import Flaws
from pilotage.sim.standard import STANDARD_BODY
from tests.support.worlds import assert_reaches, box, room, simulate

CORRIDOR = (-1.5, -0.5, 5, 0.5)
LEG = box(2, -0.015, 2.03, 0.015, top=0.45)


def clearance(simulation, x, y):
    return simulation.navigator.board.map.layers.clearance(Grid.around(x, y, 0), 1.0).values.item()


def worst_error_m(simulation):
    return max(math.dist(s.truth[:2], s.estimate[:2]) for s in simulation.samples if s.estimate)


@pytest.mark.parametrize("wall_m", [3, 30], ids=["a wall behind", "nothing behind"])
def test_a_person_who_stood_for_a_minute_is_forgotten_within_3_s(wall_m):
    person = Walker(route=((1.7, 0), (1.7, 1.8)), wait_s=60)
    simulation = simulate(room(bounds=(-1.5, -2, wall_m, 2), walkers=(person,)))
    simulation.run(60)
    assert clearance(simulation, 1.5, 0) < 0.05
    simulation.run(0.5 + 3)
    assert clearance(simulation, 1.6, 0) > 0.3
    assert worst_error_m(simulation) < 0.03


def test_it_waits_for_a_person_to_walk_out_of_a_corridor():
    person = Walker(route=((2, 0), (9, 0)), wait_s=8, speed_mps=0.8)
    assert_reaches(simulate(room(bounds=(-1.5, -0.5, 10, 0.5), walkers=(person,))), 4, 0)


@pytest.mark.parametrize("wait_s", [2.0, 3.0, 3.5, 4.0, 4.5])
def test_a_person_crossing_is_not_hit_and_does_not_drag_the_pose(wait_s):
    simulation = simulate(
        room(walkers=(Walker(route=((2.2, -1.7), (2.2, 1.7)), wait_s=wait_s, speed_mps=0.8),))
    )
    assert_reaches(simulation, 4, 0)
    assert worst_error_m(simulation) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_two_robots_meeting_head_on_pass_without_touching(seed):
    scene = room(bounds=(-1.5, -1.5, 6.5, 1.5))
    pair = simulate(scene, seed=seed), simulate(scene, (5, 0.02, math.pi), seed=seed + 10)
    pair[0].robot.others, pair[1].robot.others = [pair[1].robot], [pair[0].robot]
    goals = [simulation.submit(x, 0, timeout_s=90) for simulation, x in zip(pair, (5, 0), strict=True)]
    while any(simulation.navigator.mission.current for simulation in pair):
        for simulation in pair:
            simulation.run(0.02)
    assert [simulation.robot.contacts for simulation in pair] == [0, 0]
    assert [s.navigator.mission.goal(goal).state for s, goal in zip(pair, goals, strict=True)] == [
        "succeeded"
    ] * 2


def test_phantoms_leave_no_mark_while_a_chair_leg_is_avoided():
    simulation = simulate(room(LEG), flaws=Flaws(phantom_share=0.1))
    assert_reaches(simulation, 4, 0)
    assert min(sample.clearance_m for sample in simulation.samples) > 0.3
    points = simulation.navigator.board.map.layers.obstacles.points
    loose = points[(points[:, 0] < 4.5) & (abs(points[:, 1]) < 1.6)]
    assert np.hypot(*(loose - (2, 0)).T).max() < 0.15


def test_a_table_top_is_remembered_out_of_view_and_a_high_one_is_driven_under():
    body = STANDARD_BODY.model_copy(update={"height_m": 0.5})
    simulation = simulate(room(box(2, -1, 3, 1, 0.43, 0.4)), body=body)
    assert_reaches(simulation, 1.7, 0, yaw=0)
    simulation.run(60)
    assert clearance(simulation, 2, 0) < 0.05
    assert_reaches(simulation, 4, 0)
    assert_reaches(simulate(room(box(2, -2, 3, 2, 0.73, 0.7)), body=body), 4, 0)


@pytest.mark.parametrize("error_deg", [3, -3])
def test_a_camera_that_is_off_level_and_dives_makes_no_false_wall(error_deg):
    flaws = Flaws(pitch_error_rad=math.radians(error_deg), dive_rad_per_mps2=math.radians(3))
    simulation = simulate(room(box(3, 0.8, 3.4, 1.2, top=0.1)), flaws=flaws)
    for x in (2, 4):
        assert_reaches(simulation, x, 0)
    assert simulation.robot.travelled_m < 4.3
    assert clearance(simulation, 3, 1) < 0.05 and clearance(simulation, 3, 0) > 0.7
    assert math.degrees(simulation.status().mount_error.pitch_rad) == pytest.approx(error_deg, abs=0.7)


@pytest.mark.parametrize("depth_m", [0.08, 0.15, 30])
def test_a_drop_is_driven_round(depth_m):
    drop = Zone(kind="drop", bounds=(1.8, -2, 2.8, 0.5), depth_m=depth_m)
    assert_reaches(simulate(room(zones=(drop,))), 4, 0)


def test_a_drop_that_opens_in_floor_already_seen_is_noticed():
    # The hatch is there from the start, since cutting one in would also repaint the rest of the floor.
    shut, opened = (Zone(kind="drop", bounds=(2, -2, 2.8, 0.5), depth_m=depth_m) for depth_m in (0.001, 0.15))
    simulation = simulate(room(zones=(shut,)))
    simulation.run(1)
    simulation.robot.enter(room(zones=(opened,)))
    assert_reaches(simulation, 4, 0)


def test_a_low_platform_at_the_start_is_not_taken_for_a_wrong_depth_scale():
    assert_reaches(simulate(room(box(0.45, -1, 1.7, 1, top=0.18))), -1, 0)


def test_it_stops_before_a_step_down_that_bars_the_way():
    simulation = simulate(room(bounds=CORRIDOR, zones=(Zone(kind="drop", bounds=(2, -0.5, 5, 0.5)),)))
    goal = simulation.go_to(4, 0, timeout_s=120)
    assert goal.reason in ("no_route", "goal_blocked") and simulation.robot.contacts == 0


@pytest.mark.parametrize(
    "flaws",
    [Flaws(exposure_swing=0.5), Flaws(hole_share=0.3), Flaws(flying_pixels=True), Flaws(body_in_view=True)],
    ids=["exposure", "holes", "flying pixels", "own body"],
)
def test_a_flawed_camera_still_gets_it_there(flaws):
    simulation = simulate(room(LEG, box(3, -2, 3.1, -0.45), box(3, 0.45, 3.1, 2)), flaws=flaws)
    assert_reaches(simulation, 4.2, 0.5)
    assert worst_error_m(simulation) < 0.08
