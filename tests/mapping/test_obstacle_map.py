"""The obstacle map, fed from known poses."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from pilotage.geometry import Pose2, base_from_optical
from pilotage.mapping.blind_zone import blind_distance_m
from pilotage.mapping.grid import Grid, Table, sample
from pilotage.mapping.layers import distances_to_points
from pilotage.mapping.obstacles import ObstacleMap
from pilotage.mapping.pinhole import Pinhole
from pilotage.mapping.sight import Sight
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY as BODY
from pilotage.sim.standard import STANDARD_CAMERA as CAMERA
from tests.support.worlds import box, room

START = Pose2()
LEG = box(1.2, -0.015, 1.23, 0.015)


@pytest.fixture
def look():
    obstacles = ObstacleMap(BODY, blind_distance_m(BODY, CAMERA))
    pinhole = Pinhole(*np.float32([CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy]))

    stamps = itertools.count(step=0.1)

    def look(scene, *pose, frames=5, alter=lambda depth: depth):
        robot, pose = SimulatedRobot(scene, Pose2(*pose)), Pose2(*pose)
        for _ in range(frames):
            depth_m = alter(robot.observe()[0] * np.float32(0.001))
            sight = Sight.of(next(stamps), depth_m, pinhole, pose.matrix() @ base_from_optical(CAMERA))
            layers = obstacles.update(sight, pose, START, 0)
        return layers

    return look


def clearance(layers, x, y):
    return sample(layers.clearance(Grid.around(x, y, 0.1), 1.0), x, y)


def is_known(layers, x, y):
    return layers.known(Grid.around(x, y, 0)).item()


def test_the_blind_distance_follows_from_the_mounting():
    expected = 0.1 + 0.4 / np.tan(0.17 + np.arctan(119.5 / 192))
    assert blind_distance_m(BODY, CAMERA) == pytest.approx(expected, abs=0.011)


def test_clearance_is_finer_than_a_cell(look):
    layers = look(room(box(1.27, -1, 2, 1)))
    assert clearance(layers, 0.93, 0.11) == pytest.approx(0.34, abs=0.015)


def test_a_hit_is_cleared_only_by_rays_through_it(look):
    look(room(LEG))
    assert clearance(look(room(), 0, 0, 3.0), 1.2, 0) < 0.05, "out of view"
    assert clearance(look(room(), frames=20, alter=np.zeros_like), 1.2, 0) < 0.05, "no reading"
    assert clearance(look(room(box(0.7, -0.2, 0.75, 0.2))), 1.2, 0) < 0.05, "hidden"
    assert clearance(look(room(), frames=20), 1.2, 0) > 0.5


def test_floor_is_known_only_where_it_was_seen_or_around_the_start(look):
    layers = look(room(box(1.5, -0.5, 1.55, 0.5)))
    assert is_known(layers, 1.2, 0) and is_known(layers, -0.5, 0)
    assert not any(is_known(layers, *place) for place in [(1.7, 0), (0, 1), (-0.8, 0)])
    assert not is_known(look(room(), 1.0, 0, 0), -0.5, 0)


def test_small_holes_in_the_floor_are_bridged_and_large_ones_are_drops(look):
    def patchy(depth):
        depth[150:156, 100:108] = depth[140:170, 190:250] = 0
        return depth

    layers = look(room(), alter=patchy)
    assert is_known(layers, 1.2, 0.35) and clearance(layers, 1.2, 0.35) > 0.3
    assert clearance(layers, 1.2, -0.35) < 0.2


def test_floor_under_a_shelf_is_not_free_while_the_shelfs_front_hides_its_depth(look):
    layers = look(room(box(1.2, -0.5, 2, 0.5, 0.43, 0.39)))
    assert is_known(layers, 1.0, 0) and not is_known(layers, 1.7, 0)


def test_the_robots_own_body_is_no_obstacle(look):
    def with_mast(depth):
        depth[100:140, 150:170] = 0.08
        return depth

    assert clearance(look(room(), alter=with_mast), 0.18, 0) > 0.9


def test_the_map_grows_in_any_direction_and_keeps_what_it_held(look):
    look(room(LEG))
    layers = look(room(box(-39, -31, -38.5, -29), bounds=(-42, -32, -36, -28)), -40, -30, 0)
    assert (
        clearance(layers, 1.2, 0) < 0.05 and clearance(layers, -39, -30) < 0.05 and is_known(layers, 1, 0.3)
    )


def test_distances_and_interpolation_against_brute_force():
    points = np.random.default_rng(0).uniform(-2, 2, (40, 2)).astype(np.float32)
    grid = Grid(-13, -7, 31, 22)
    expected = cdist(grid.points(np.ones(grid.shape, bool)), points).min(axis=1).clip(max=0.4)
    np.testing.assert_allclose(distances_to_points(points, grid, 0.4).ravel(), expected, atol=1e-5)
    x, y = grid.centres()
    assert sample(Table(2 * x - 3 * y, grid), 0.123, -0.271) == pytest.approx(2 * 0.123 + 3 * 0.271, abs=1e-5)
