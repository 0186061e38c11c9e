"""Places and views in which the robot would get lost."""

import math
from dataclasses import replace

import numpy as np
import pytest

from pilotage.core.orders import Continue, Pause, Resume, Stop
from pilotage.formats.scene import Zone
from pilotage.formats.trackability import TrackabilityTable
from pilotage.sim.standard import STANDARD_BODY
from tests.support.worlds import assert_reaches, box, room, simulate


def hall(zone=None, length=7.0, way_round=True):
    """A passage along y = 0 behind a store, and an aisle on its other side."""
    store = box(1.5, 0.65, length - 1.5, 1.2 if way_round else 3.2, top=2.4, texture="plain")
    lining = box(-1.5, -0.7, length + 1, -0.65, top=2.4, texture="plain")
    scene = room(store, lining, bounds=(-1.5, -0.7, length + 1, 3.2))
    return scene.model_copy(update={"zones": (zone,) if zone else ()})


def dark(start=3.0, end=5.0):
    return Zone(kind="dark", bounds=(start, -0.7, end, 0.65))


def reasons(simulation, first=0):
    return {sample.reason for sample in simulation.samples[first:]}


def went_round(simulation, first=0):
    return max(sample.truth.y for sample in simulation.samples[first:]) > 1.3


def test_an_ordinary_passage_is_taken():
    simulation = simulate(hall())
    assert_reaches(simulation, 7, 0, within_m=0.25)
    assert not went_round(simulation)


def test_plain_mpc_is_lost_in_the_dark():
    simulation = simulate(hall(dark()), controller="mpc")
    assert simulation.go_to(7, 0).reason == "tracking_lost" and simulation.robot.contacts == 0


@pytest.mark.parametrize("odometry", [False, True])
def test_it_backs_out_of_the_dark_goes_round_and_remembers(odometry):
    simulation = simulate(hall(dark()), odometry=odometry)
    assert_reaches(simulation, 7, 0, within_m=0.25)
    assert {"backing_out", "avoiding_blind_spot"} <= reasons(simulation) and went_round(simulation)
    first = len(simulation.samples)
    assert_reaches(simulation, 0, 0, within_m=0.25)
    assert went_round(simulation, first)
    assert {sample.tracking for sample in simulation.samples[first:]} <= {"good", None}


@pytest.mark.parametrize("lapse_s", [0.5, 1.5, 3.0])
def test_a_passing_lapse_is_waited_out_and_leaves_no_mark(lapse_s):
    simulation = simulate(hall())
    goal_id = simulation.submit(7, 0)
    simulation.run(20, until=lambda: simulation.robot.pose.x > 2.5)
    simulation.tamper = lambda frame: replace(frame, depth=0 * frame.depth)
    simulation.run(lapse_s)
    simulation.tamper = lambda frame: frame
    assert simulation.wait(goal_id).state == "succeeded" and simulation.robot.travelled_m < 7.6
    assert min(sample.command.forward_mps for sample in simulation.samples) == 0


def test_a_new_goal_finishes_backing_out():
    simulation = simulate(hall(dark()))
    simulation.submit(7, 0)
    simulation.run(30, until=lambda: simulation.onboard.command.forward_mps < -0.1)
    simulation.order(Stop())
    simulation.run(1)
    simulation.order(Resume())
    assert_reaches(simulation, 0.5, 0)


def test_a_featureless_passage_is_avoided_before_it_does_harm():
    simulation = simulate(hall(Zone(kind="plain_floor", bounds=(1.5, -0.7, 12.5, 0.65)), length=14))
    simulation.submit(14, 0)
    simulation.run(40, until=lambda: simulation.robot.pose.x > 5)
    assert went_round(simulation) and "avoiding_poor_view" in reasons(simulation)
    assert max(math.dist(s.truth[:2], s.estimate[:2]) for s in simulation.samples if s.estimate) < 0.12


def test_with_no_way_round_odometry_carries_it_through_and_the_place_is_forgiven_once_lit():
    simulation = simulate(hall(dark(3, 4), way_round=False), odometry=True)
    goal = simulation.go_to(7, 0, tolerance_m=0.3)
    assert goal.state == "succeeded" and "crossing_blind_spot" in reasons(simulation)
    assert simulation.robot.contacts == 0 and math.dist(simulation.robot.pose[:2], (7, 0)) < 0.3

    def blinds():
        return simulation.navigator.board.map.trackability.blinds(np.float32([3.5, 0]))

    assert blinds()
    simulation.robot.enter(hall(way_round=False))
    for x in (1, 6, 1):
        simulation.go_to(x, 0, tolerance_m=0.3)
    assert not blinds()


def test_with_no_way_round_and_no_odometry_it_gives_up_in_the_light():
    simulation = simulate(hall(dark(), way_round=False))
    goal = simulation.go_to(7, 0, timeout_s=150)
    assert (goal.state, goal.reason, simulation.robot.contacts) == ("failed", "too_uncertain", 0)
    assert simulation.navigator.board.belief.tracking == "good" and simulation.robot.pose.x < 3


def test_success_is_withheld_when_the_map_itself_has_drifted_even_after_a_pause():
    plain = Zone(kind="plain_floor", bounds=(1.5, -0.7, 10.5, 0.65))
    simulation = simulate(hall(plain, length=12, way_round=False), controller="mpc")
    goal_id = simulation.submit(12, 0, frame="robot")
    simulation.run(60, until=lambda: simulation.robot.pose.x > 11)
    for order in (Pause(), Continue()):
        simulation.order(order)
        simulation.run(0.3)
    assert simulation.wait(goal_id).reason == "too_uncertain"
    assert math.dist(simulation.robot.pose[:2], (12, 0)) < 4 * simulation.navigator.board.map.drift_m


def table(poor):
    """Over the hall in 0.2 m cells, poor where a function of x, y and direction says so."""
    direction, y, x = np.meshgrid(
        np.arange(8) * math.tau / 8, np.arange(-1, 4, 0.2), np.arange(-2, 9, 0.2), indexing="ij"
    )
    return TrackabilityTable(np.where(poor(x, y, direction), 0.3, 0.005).astype(np.float32), (-2, -1), 0.2)


def test_a_trained_table_steers_the_route_in_map_coordinates():
    trained = table(lambda x, y, direction: (abs(x - 4) < 1) & (y < 0.9))
    simulation = simulate(hall(), start=(-0.7, 0.1, 0), trackability=trained)
    assert_reaches(simulation, 7, 0, within_m=0.25)
    assert went_round(simulation)


def test_a_panning_camera_looks_away_from_a_poor_view_and_plain_mpc_looks_ahead():
    body = STANDARD_BODY.model_copy(update={"max_pan_rad": 1.6, "max_pan_radps": 2.0})
    trained = table(lambda x, y, direction: (x > 1) & (x < 3) & (np.cos(direction) > 0.9))
    widest = {}
    for controller in ("mpc", "filter-aware"):
        simulation, pans = simulate(room(), body=body, controller=controller, trackability=trained), []
        simulation.clock.every(0.1, lambda robot=simulation.robot, pans=pans: pans.append(robot.pan_rad))
        assert_reaches(simulation, 4.2, 0)
        widest[controller] = max(map(abs, pans))
    assert widest["mpc"] == 0 and 0.3 < widest["filter-aware"] <= 1.6
