import math

import numpy as np
import pytest

from pilotage.geometry import base_from_optical
from pilotage.sim.robot import Pose, SimulatedRobot
from pilotage.sim.standard import STANDARD_CAMERA
from tests.support.tracking import FURNISHED, Rig, plain
from tests.support.worlds import box, room


def states(beliefs):
    return {belief.tracking for belief in beliefs}


def covered(depth, colour):
    return np.zeros_like(depth), np.zeros_like(colour)


def uncovered(depth, colour):
    return depth, colour


@pytest.mark.parametrize("source", ["commands", "odometry", "nothing"])
@pytest.mark.parametrize("colour", [True, False])
def test_tracks_a_tour(source, colour):
    rig = Rig()
    rig.tamper = lambda depth, picture: (depth, picture if colour else None)
    rig.header = lambda: {
        "commands": {},
        "odometry": {"odometry": rig.robot.odometry},
        "nothing": {"applied": ()},
    }[source]
    beliefs = rig.tour()
    assert "lost" not in states(beliefs) and beliefs[-1].tracking == "good"
    assert rig.error_m < 0.03 and rig.error_deg < 0.5


def test_copes_with_late_anchors():
    rig = Rig(lag=3)
    assert "lost" not in states(rig.tour())
    assert rig.error_m < 0.03 and rig.error_deg < 0.5


def test_the_same_frames_give_the_same_poses():
    first, second = ([belief.local_from_optical for belief in Rig().tour()] for _ in range(2))
    assert np.array_equal(first, second)


def test_at_rest_nothing_drifts_or_grows():
    rig = Rig()
    rig.drive(10)
    blocks = rig.blocks
    assert states(rig.drive(200)) == {"good"}
    assert rig.error_m < 0.005 and rig.error_deg < 0.1 and rig.blocks == blocks
    assert max(map(abs, rig.beliefs[-1].velocity)) < 0.02


def test_learns_the_velocity_and_the_slip():
    rig = Rig(room(bounds=(-3, -3, 3, 3)), start=(0, -1, 0))
    beliefs = rig.drive(200, 0.5, 0.9)
    assert np.mean([belief.velocity for belief in beliefs[5:]], axis=0) == pytest.approx(
        (0.5, 0, 0.9), abs=0.06
    )
    assert beliefs[-1].slip == pytest.approx((0.02 / math.sqrt(0.1), 0.05 / math.sqrt(0.1)), rel=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_turns_on_the_spot_beside_a_wall_that_blinds_it(seed):
    rig = Rig(plain(FURNISHED), start=(0, 0, -math.pi / 2), seed=seed)
    while rig.robot.pose.y > -1.7:
        rig.drive(1, 0.2)
    beliefs = rig.drive(84, 0, 1.5)
    assert "lost" not in states(beliefs)
    while rig.beliefs[-1].tracking != "good":
        rig.drive(1, 0, 1.5)
    assert rig.error_m < 0.08 and rig.error_deg < 2


def test_coasts_while_covered_and_regains_the_map():
    rig = Rig()
    rig.drive(10, 0.3)
    blocks, rig.tamper = rig.blocks, covered
    blind = rig.drive(10, 0.3, 0.3)
    assert states(blind) == {"degraded"} and not any(belief.aligned for belief in blind)
    assert np.all(np.diff([np.trace(belief.pose_covariance) for belief in blind]) > 0)
    assert rig.blocks == blocks
    rig.tamper = uncovered
    assert rig.drive(3)[-1].tracking == "good"
    assert rig.error_m < 0.02 and rig.error_deg < 0.5


def test_is_lost_after_long_blindness_and_found_when_the_view_fits():
    rig = Rig()
    rig.drive(45, 0, 1.5)
    rig.tamper = covered
    assert rig.drive(70, 0, 0.6)[-1].tracking == "lost"
    rig.tamper = uncovered
    assert rig.drive(4)[-1].tracking == "good"
    assert rig.error_m < 0.03 and rig.error_deg < 1


def test_a_robot_carried_elsewhere_fuses_nothing_and_ends_lost():
    rig = Rig()
    rig.drive(10)
    blocks, rig.robot.pose = rig.blocks, Pose(3.5, 0.5, 2.2)
    beliefs = rig.drive(20)
    assert not any(belief.aligned for belief in beliefs) and rig.blocks == blocks
    assert beliefs[-1].tracking == "lost"


def test_the_prior_holds_the_pose_along_a_blank_corridor():
    rig = Rig(plain(room(bounds=(-1, -0.7, 30, 0.7))))
    for _ in range(80):
        rig.drive(1, 0.6, -2 * rig.robot.pose.yaw - rig.robot.pose.y)
    belief = rig.beliefs[-1]
    along_m, across_m, _ = np.sqrt(belief.pose_covariance.diagonal())
    assert belief.aligned and belief.tracking == "degraded"
    assert along_m == pytest.approx(0.02 * math.sqrt(80), rel=0.4) and across_m < 0.01
    assert rig.error_m < 2.5 * along_m and rig.error_deg < 0.5


def test_a_body_that_rocks_about_its_axle_gains_no_travel_in_a_blank_corridor():
    scene, random = plain(room(bounds=(-1, -0.7, 30, 0.7))), np.random.default_rng(0)
    rig = Rig(scene)

    def rocked(depth, colour):
        dip_rad = random.normal(0, 0.012)
        mounting = {"pitch_rad": 0.17 + dip_rad, "height_m": 0.4 - 0.1 * dip_rad}
        camera = STANDARD_CAMERA.model_copy(update=mounting)
        return SimulatedRobot(scene, rig.robot.pose, camera=camera, seed=len(rig.beliefs)).observe()

    rig.tamper = rocked
    for _ in range(80):
        rig.drive(1, 0.6, -2 * rig.robot.pose.yaw - rig.robot.pose.y)
    assert rig.beliefs[-1].pose.x == pytest.approx(79 * 0.06, abs=0.1)
    assert math.sqrt(rig.beliefs[-1].pose_covariance[0, 0]) > 0.12


def test_tracks_by_shape_when_the_lights_go_out():
    rig, random = Rig(), np.random.default_rng(0)
    rig.drive(10, 0.3)
    rig.tamper = lambda depth, colour: (depth, random.integers(0, 40, colour.shape, np.uint8))
    assert rig.drive(25, 0.4, 0.1)[-1].tracking == "good"
    assert rig.error_m < 0.04 and rig.error_deg < 0.7


@pytest.mark.parametrize("width_m", [0.3, 0.7])
def test_a_passer_by_does_not_drag_the_pose(width_m):
    rig = Rig()
    rig.drive(10)
    for y in np.arange(-1.5, 1.5, 0.06):
        walker = box(0.8, y, 1.1, y + width_m, top=1.7)
        rig.robot.enter(FURNISHED.model_copy(update={"shapes": (*FURNISHED.shapes, walker)}))
        rig.drive(1)
        assert rig.error_m < 0.03
    assert rig.drive(2)[-1].tracking == "good"


@pytest.mark.parametrize("start", [(0, 0, 0), (0, 1.6, math.pi / 2)], ids=["floor in view", "facing a wall"])
def test_the_floor_corrects_a_mounting_that_is_off(start):
    camera = STANDARD_CAMERA.model_copy(update={"pitch_rad": 0.22, "roll_rad": -0.03, "height_m": 0.42})
    rig = Rig(start=start, camera=camera, stated=STANDARD_CAMERA)
    beliefs = rig.drive(3) + rig.drive(45, 0, 1.5)
    assert "lost" not in states(beliefs) and rig.error_m < 0.04 and rig.error_deg < 1.5
    for belief in beliefs:
        if np.median(belief.depth_m) > 0.8:
            assert belief.local_from_optical[2] == pytest.approx(base_from_optical(camera)[2], abs=0.008)
    shown = beliefs[-1].mount_error
    assert (shown.pitch_rad, shown.roll_rad, shown.height_m) == pytest.approx((0.05, -0.03, 0.02), abs=0.004)


def test_a_panning_camera_leaves_the_base_where_it_is():
    rig = Rig()
    for pan_rad in np.arange(0, 1.5, 0.1):
        camera = STANDARD_CAMERA.model_copy(update={"yaw_rad": pan_rad})
        rig.robot = SimulatedRobot(FURNISHED, (0, 0, 0), camera=camera)
        rig.header = lambda pan_rad=pan_rad: {"pan_rad": pan_rad}
        assert rig.drive(1)[0].tracking == "good"
    assert rig.error_m < 0.02 and rig.error_deg < 0.5


def test_an_odometer_that_is_reset_moves_nothing():
    rig = Rig()
    rig.header = lambda: {"odometry": rig.robot.odometry}
    rig.drive(30, 0.5)
    rig.robot.odometry = Pose()
    assert states(rig.drive(5, 0.5)) == {"good"} and rig.error_m < 0.03


@pytest.mark.parametrize(
    "size", [(32, 32), (33, 47), (2048, 32), (32, 2048), (424, 240), (848, 480), (2048, 2048)]
)
def test_any_image_size_works(size):
    width, height = size
    lens = {"fx": 0.6 * max(size), "fy": 0.6 * max(size), "cx": width / 2, "cy": height / 2}
    rig = Rig(camera=STANDARD_CAMERA.model_copy(update={"width": width, "height": height, **lens}))
    belief = rig.drive(5, 0.3, 0.2)[-1]
    assert belief.aligned and np.isfinite(belief.covariance).all()
    if width * height >= 48 * 32:
        assert rig.error_m < 0.02 + 3 * math.sqrt(np.trace(belief.pose_covariance[:2, :2]))
    assert belief.depth_m.flags.c_contiguous and belief.depth_m.size < 2.3 * 320 * 240


def test_garbage_leaves_the_belief_finite():
    rig, random = Rig(), np.random.default_rng(0)
    rig.drive(5)
    for limit in (2, 300, 5000, 65536):
        rig.tamper = lambda depth, colour, limit=limit: (
            random.integers(0, limit, depth.shape, np.uint16),
            colour,
        )
        for belief in rig.drive(3):
            assert not belief.aligned
            assert np.isfinite(belief.local_from_optical).all() and np.isfinite(belief.covariance).all()
    rig.tamper = uncovered
    assert rig.drive(2)[-1].tracking == "good" and rig.error_m < 0.01


def test_learns_the_bias_of_odometry():
    """Uncorrected, the simulated odometry would be 6 degrees and 17 cm out after these 3 m."""
    rig = Rig(room(bounds=(-1.5, -1.5, 14, 1.5)))
    rig.header = lambda: {"odometry": rig.robot.odometry}
    for frame in range(200):
        rig.tamper = covered if frame >= 150 else uncovered
        rig.drive(1, 0.6, -2 * rig.robot.pose.yaw - rig.robot.pose.y)
    assert rig.error_m < 0.12 and rig.error_deg < 4


def test_regains_the_map_from_a_large_error_in_yaw():
    rig = Rig()
    rig.drive(45, 0, 1.5)
    rig.tamper = covered
    rig.drive(80, 0, 0.6)
    rig.robot.pose = rig.robot.pose._replace(yaw=rig.beliefs[-1].pose.yaw + 0.8)
    rig.tamper = uncovered
    assert rig.drive(4)[-1].tracking == "good" and rig.error_deg < 1


@pytest.mark.parametrize("mapped_frames", [0, 3])
def test_a_lost_robot_that_sees_nothing_mapped_starts_afresh(mapped_frames):
    rig = Rig()
    rig.drive(mapped_frames)
    rig.tamper = covered
    assert rig.drive(65, 0, 0.5)[-1].tracking == "lost"
    rig.tamper = uncovered
    assert rig.drive(70)[-1].tracking == "good"
