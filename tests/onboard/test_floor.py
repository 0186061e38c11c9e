import itertools
import math
from contextlib import suppress

import numpy as np
import pytest

from pilotage.geometry import base_from_optical
from pilotage.recordings.tum import TumRecording
from pilotage.sim.robot import SimulatedRobot
from pilotage_client import PilotageError
from pilotage_client.checks.cloud import base_from_camera, cloud_of
from pilotage_client.checks.floor import fit_floor, nearest_floor_m
from tests.onboard.views import camera_with, shot_of
from tests.support.worlds import box, room


def clouds_in(scene, camera):
    robot = SimulatedRobot(scene, (0, 0, 0), camera=camera)
    return np.stack([cloud_of(shot_of(robot.observe()[0], camera)) for _ in range(3)])


@pytest.mark.parametrize(
    ("height_m", "pitch_rad", "roll_rad", "rough_roll_rad", "shapes"),
    [
        (0.4, 0.17, 0.0, 0, []),
        (0.12, -0.05, -0.1, 0, []),
        (1.2, 0.8, 0.05, 0, []),
        (0.3, 0.2, 3.1, -3.14, []),
        pytest.param(0.4, 0.1, 0, 0, [box(1.3, -2, 1.4, 2, top=2.4)], id="a wall fills the view"),
        pytest.param(0.7, 0.4, 0, 0, [box(0.5, -0.25, 2.5, 2, top=0.3)], id="a bed outdoes the floor"),
    ],
)
def test_the_mounting_is_measured(height_m, pitch_rad, roll_rad, rough_roll_rad, shapes):
    camera = camera_with(height_m=height_m, pitch_rad=pitch_rad, roll_rad=roll_rad)
    floor = fit_floor(clouds_in(room(*shapes), camera), rough_roll_rad)
    assert floor == pytest.approx((height_m, pitch_rad, roll_rad), abs=0.006)


@pytest.mark.parametrize(
    ("camera", "shapes", "message"),
    [
        (camera_with(pitch_rad=0.3), [box(0.5, -2, 0.6, 2, top=2.4)], "too little floor"),
        (camera_with(roll_rad=math.pi), [], "upside down"),
        (camera_with(), [box(0.21, -2, 0.6, 2, top=2.4)], "almost no depth"),
    ],
)
def test_no_floor_is_made_up(camera, shapes, message):
    with pytest.raises(PilotageError, match=message):
        fit_floor(clouds_in(room(*shapes), camera), 0)


def test_the_blind_distance_is_where_the_lowest_ray_meets_the_floor():
    camera = camera_with()
    measured_m = nearest_floor_m(clouds_in(room(), camera), camera)
    lowest_rad = camera.pitch_rad + math.atan(camera.cy / camera.fy)
    assert measured_m == pytest.approx(camera.forward_m + camera.height_m / math.tan(lowest_rad), abs=0.02)


def test_a_mounting_means_what_it_does_to_the_service():
    camera = camera_with(yaw_rad=0.3, roll_rad=-0.2, left_m=0.05)
    rotation, translation = base_from_camera(camera)
    assert rotation @ [3, -1, -2] + translation == pytest.approx(
        (base_from_optical(camera) @ [1, 2, 3, 1])[:3]
    )


def test_real_floors_lie_level_under_a_walkers_head(data):
    """The reference poses are no motion capture, and their up axis is unknown; but it is one axis."""
    recording = TumRecording(data / "rgbd" / "hololens_walk", depth_units_per_m=1000)
    ups, heights_m = [], []
    for frame in itertools.islice(recording, 0, None, 8):
        with suppress(PilotageError):
            floor = fit_floor(cloud_of(shot_of(frame.depth, recording.camera)), 0)
            camera = recording.camera.model_copy(update=floor._asdict())
            pose = recording.truth.world_from_optical[frame.header.sequence]
            ups.append(pose[:3, :3] @ base_from_optical(camera)[2, :3])
            heights_m.append(floor.height_m)
    assert len(ups) >= 25
    assert np.median(heights_m) == pytest.approx(1.65, abs=0.1)
    assert np.median(np.linalg.norm(ups - np.median(ups, axis=0), axis=1)) < 0.02
