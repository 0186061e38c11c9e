import math

import numpy as np
import pytest

from pilotage.geometry import Pose2, base_from_optical
from pilotage.mapping.render import Canvas
from pilotage.mapping.surface import SurfaceMap
from pilotage.sim.standard import STANDARD_CAMERA
from tests.support.tracking import FURNISHED, view_from, view_of
from tests.support.worlds import room

MOUNT = base_from_optical(STANDARD_CAMERA)


def fuse(surface, scene, pose, seed=0):
    return surface.update(view_from(scene, pose, seed), Pose2(*pose).matrix() @ MOUNT)


def render(surface, pose):
    level = view_from(FURNISHED, (0, 0, 0)).levels[0]
    return surface.render(pose, Canvas.whole(level.pinhole, level.depth_m.shape))


def blocks(surface):
    return sum(submap.blocks.count for submap in surface.submaps)


def test_the_map_renders_a_view_that_it_never_had():
    surface = SurfaceMap()
    for yaw in (-0.4, 0, 0.4):
        fuse(surface, FURNISHED, (1, 0, yaw))
    pose = Pose2(1.3, 0.1, 0.2)
    canvas, view = render(surface, pose.matrix() @ MOUNT), view_from(FURNISHED, pose)
    level, drawn = view.levels[0], canvas.depth_m > 0
    assert drawn.mean() > 0.85
    assert np.median(np.abs(canvas.depth_m - level.depth_m)[drawn]) < 0.01
    assert np.corrcoef(canvas.texture[drawn], level.texture[drawn])[0, 1] > 0.7
    assert np.median(np.abs(canvas.colour.astype(int) - view.colour)[drawn]) < 4


def test_measurements_are_weighed_by_their_precision():
    """A wall seen from 1 m and, 2 cm out of place, from 2 m, where the noise is 2.5 times as large."""
    surface, back = SurfaceMap(), np.eye(4)
    back[2, 3] = -1
    surface.update(view_of(np.full((240, 320), 1000, np.uint16)), np.eye(4))
    surface.update(view_of(np.full((240, 320), 2020, np.uint16)), back)
    depth_m = render(surface, np.eye(4)).depth_m[20:-20, 20:-20]
    assert depth_m == pytest.approx(1 + 0.02 / (1 + 2.5**2), abs=5e-4)


def test_a_view_that_is_not_aligned_is_not_fused():
    surface, elsewhere = SurfaceMap(), view_from(FURNISHED, (4, 1, 1))
    assert surface.update(elsewhere, MOUNT, aligned=False) is None
    fuse(surface, FURNISHED, (0, 0, 0))
    before = render(surface, MOUNT).depth_m
    assert surface.update(elsewhere, MOUNT, aligned=False).wide
    assert np.array_equal(render(surface, MOUNT).depth_m, before)


def test_a_parked_camera_keeps_its_anchor():
    surface = SurfaceMap()
    anchors = [fuse(surface, FURNISHED, (0, 0, 0), seed) for seed in range(8)]
    assert anchors[-1] is anchors[3]


def test_driving_the_same_way_again_adds_nothing():
    surface, hall, sizes = SurfaceMap(), room(bounds=(-1.5, -1.5, 10, 1.5)), []
    lap = [(x, 0, 0) for x in np.arange(0, 8, 0.25)] + [(x, 0, math.pi) for x in np.arange(8, 0, -0.25)]
    for number in range(4):
        for index, pose in enumerate(lap):
            fuse(surface, hall, pose, 100 * number + index)
        sizes.append(
            (len(surface.submaps), sum(len(submap.keyframes) for submap in surface.submaps), blocks(surface))
        )
    assert sizes[1][0] > 2 and sizes[-1][:2] == sizes[1][:2] and sizes[-1][2] < 1.03 * sizes[1][2]
    fuse(surface, hall, (-1, 0, 0))
    assert surface.submap_id == 0


def test_moving_a_submap_moves_its_voxels():
    surface = SurfaceMap()
    fuse(surface, FURNISHED, (0, 0, 0))
    before, shift = render(surface, MOUNT).depth_m, Pose2(5000.3, -700, 2.1).matrix()
    surface.submaps[0].local_from_submap = shift @ surface.submaps[0].local_from_submap
    assert not render(surface, MOUNT).depth_m.any()
    assert (before > 0).mean() > 0.2 and np.mean(
        np.abs(render(surface, shift @ MOUNT).depth_m - before) < 1e-3
    ) > 0.99
