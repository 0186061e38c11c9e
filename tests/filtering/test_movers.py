"""Things that move in front of the camera, and robots that are moved."""

import numpy as np
import pytest

from pilotage.formats.scene import Walker
from pilotage.mapping.render import Canvas
from tests.support.tracking import FURNISHED, Rig, plain
from tests.support.worlds import box, room

EMPTY = room()


def with_walker(scene, route, speed_mps, radius_m=0.25, wait_s=1):
    walker = Walker(route=route, speed_mps=speed_mps, radius_m=radius_m, wait_s=wait_s, courtesy_m=0)
    return scene.model_copy(update={"walkers": (walker,)})


def mapped_ahead_m(rig):
    """How far the map has a surface straight ahead, within 1 m; or 0."""
    belief = rig.beliefs[-1]
    level = belief.view.levels[0]
    canvas = rig.surface.render(belief.local_from_optical, Canvas.whole(level.pinhole, level.depth_m.shape))
    return canvas.depth_m[60, 80] * (canvas.depth_m[60, 80] < 1)


def worst_error_m(rig, frames, forward_mps=0.0):
    errors_m = []
    for _ in range(frames):
        rig.drive(1, forward_mps, -2 * rig.robot.pose.yaw - rig.robot.pose.y if forward_mps else 0.0)
        errors_m.append(rig.error_m)
    return max(errors_m)


@pytest.mark.parametrize("scene", [EMPTY, plain(EMPTY)], ids=["textured", "plain"])
@pytest.mark.parametrize("to", [(0.6, 1.4), (4, 0)], ids=["aside", "away"])
@pytest.mark.parametrize("speed_mps", [0.05, 0.5])
def test_someone_in_the_map_who_walks_off_leaves_a_parked_robot_behind(scene, to, speed_mps):
    rig = Rig(with_walker(scene, ((0.6, 0), to), speed_mps))
    assert worst_error_m(rig, 50) < 0.03 and rig.beliefs[-1].tracking == "good"


@pytest.mark.parametrize("odometry", [False, True])
@pytest.mark.parametrize(
    ("route", "speed_mps"),
    [(((0.9, 0), (4.5, 0)), 0.25), (((1.5, 0.3), (1.5, 1.7)), 0.1)],
    ids=["ahead", "aside"],
)
def test_someone_in_the_map_who_walks_off_does_not_drag_a_driving_robot(route, speed_mps, odometry):
    rig = Rig(with_walker(EMPTY, route, speed_mps))
    rig.header = lambda: {"odometry": rig.robot.odometry} if odometry else {}
    rig.drive(10)
    assert worst_error_m(rig, 40, 0.2) < 0.07 and rig.error_m < 0.04


@pytest.mark.parametrize("step_m", [0.005, 0.04])
def test_a_sliding_door_does_not_take_a_parked_robot_along(step_m):
    rig = Rig()
    rig.drive(10)
    for y in np.arange(40) * step_m:
        door = box(0.7, y - 1.0, 0.74, y + 0.1, top=2)
        rig.robot.enter(FURNISHED.model_copy(update={"shapes": (*FURNISHED.shapes, door)}))
        assert worst_error_m(rig, 1) < 0.03


def test_a_visitor_is_mapped_only_once_it_has_stayed_put():
    rig = Rig(EMPTY)
    rig.drive(10)
    rig.robot.enter(with_walker(EMPTY, ((0.8, -1.2), (0.8, 0)), 0.6, wait_s=0))
    rig.drive(25)
    assert mapped_ahead_m(rig) == 0 and rig.beliefs[-1].depth_m[120, 160] == pytest.approx(0.45, abs=0.02)
    rig.drive(40)
    assert mapped_ahead_m(rig) == pytest.approx(0.45, abs=0.02) and rig.error_m < 0.01


@pytest.mark.parametrize("scene", [FURNISHED, plain(FURNISHED)], ids=["textured", "plain"])
@pytest.mark.parametrize("step", [(0.003, 0, 0), (0.03, 0, 0), (0, 0.02, 0), (0, 0, 0.03)])
def test_a_parked_robot_that_is_pushed_is_followed_or_lost(scene, step):
    rig = Rig(scene, start=(1, 0, 0))
    rig.drive(10)
    for _ in range(20):
        rig.robot.pose = rig.robot.pose.moved(*step)
        rig.drive(1)
    followed = rig.drive(20)[-1].tracking == "good" and rig.error_m < 0.04 and rig.error_deg < 1
    # With no texture, a short push shows only on furniture, which might itself have been moved.
    assert followed or (scene is not FURNISHED and rig.beliefs[-1].tracking == "lost")
