import cv2
import numpy as np
import pytest

from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_protocol.hardware import Camera, ColourLens
from tests.support.tracking import view_of

LENS = {"width": 640, "height": 480, "fx": 400.0, "fy": 410.0, "cx": 322.0, "cy": 236.0}
DISTORTION = (-0.25, 0.08, 0.001, -0.002)
POINT = np.array([0.5, -0.35, 1.0])


def spot(lens, rotation=(0, 0, 0), translation=(0, 0, 0)):
    """A mask of a disc where the lens sees POINT."""
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    pose = np.array([rotation, translation], float)
    x, y = cv2.projectPoints(POINT[None], *pose, matrix, np.array(lens.distortion))[0].ravel()
    row, column = np.indices((lens.height, lens.width))
    return np.hypot(column - x, row - y) < 9


def assert_shows_the_point(mask, pinhole):
    row, column = np.argwhere(mask).mean(axis=0)
    assert (column, row) == pytest.approx((pinhole.matrix() @ POINT)[:2], abs=0.5)


def test_no_reading_stays_no_reading_and_edges_are_not_averaged():
    depth = np.full((240, 320), 1000, np.uint16)
    depth[:, 161:], depth[:40], depth[200:] = 3000, 0, 65535
    view = view_of(depth)
    for image in (view.detail.depth_m, *(level.depth_m for level in view.levels)):
        assert set(np.round(image, 4).ravel()) == {0, 1, 3}
        assert not image[0].any() and not image[-1].any()


def test_normals_are_those_of_the_plane():
    camera, normal = STANDARD_CAMERA, np.array([0.36, 0.48, 0.8])
    row, column = np.indices((240, 320))
    rays = np.dstack([(column - camera.cx) / camera.fx, (row - camera.cy) / camera.fy, np.ones(row.shape)])
    for level in view_of(np.rint(1000 / (rays @ normal)).astype(np.uint16)).levels:
        assert np.abs(level.normal[:, 3:-3, 3:-3].T - normal).max() < 0.02


def test_distortion_is_removed():
    camera = Camera(**LENS, distortion=DISTORTION, height_m=0.4)
    mask = spot(camera)
    detail = view_of(
        mask.astype(np.uint16) * 1000, np.dstack([mask.astype(np.uint8) * 255] * 3), camera
    ).detail
    assert_shows_the_point(detail.depth_m > 0, detail.pinhole)
    assert_shows_the_point(detail.colour[..., 0] > 127, detail.pinhole)


def test_a_separate_colour_camera_is_registered_to_the_depth():
    pose = {"rotation_rad": (0.01, -0.02, 0.03), "translation_m": (-0.05, 0.01, 0.0)}
    lens = ColourLens(width=1280, height=720, fx=950, fy=950, cx=640, cy=360, distortion=DISTORTION, **pose)
    colour = np.random.default_rng(0).integers(0, 100, (720, 1280, 3), np.uint8)
    colour[spot(lens, *pose.values())] = 255
    view = view_of(np.full((480, 640), 1000, np.uint16), colour, Camera(**LENS, height_m=0.4, colour=lens))
    assert_shows_the_point(view.detail.colour[..., 0] > 150, view.detail.pinhole)
    texture = view.levels[0].texture
    assert texture[60, 40:120].all() and not texture[:3].any()


def test_a_dark_thing_paints_no_halo_on_the_wall_behind_it():
    depth, colour = np.full((240, 320), 3000, np.uint16), np.full((240, 320, 3), 200, np.uint8)
    depth[:, 100:160], colour[:, 100:160] = 1000, 30
    colour[100:140, 220:260] = 120
    texture = view_of(depth, colour).levels[0].texture
    assert abs(texture[:, :95]).max() < 0.002 and abs(texture[:, 100:]).max() > 0.05
