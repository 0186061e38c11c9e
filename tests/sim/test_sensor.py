import numpy as np
import pytest
from scipy.signal import correlate
from scipy.spatial.transform import Rotation

from pilotage.formats.scene import Floor, Scene, Shape, Zone
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Camera

LEVEL = STANDARD_CAMERA.model_copy(update={"pitch_rad": 0.0, "forward_m": 0.0})


def scene_of(*shapes, zones=()):
    return Scene(name="test", floor=Floor(bounds=(-20, -20, 20, 20)), shapes=shapes, zones=zones)


def wall(distance_m, **fields):
    return Shape(centre=(distance_m + 0.5, 0, 5), size=(1, 30, 10), **fields)


def signed_distance(shapes, points):
    """To the nearest surface, by a method that has nothing in common with the renderer's."""
    distances = [points[:, 2]]
    for shape in shapes:
        own = Rotation.from_euler("z", -shape.yaw).apply(points - shape.centre)
        out = np.abs(own) - np.array(shape.size) / 2
        if shape.kind == "cylinder":
            out = np.column_stack([np.hypot(own[:, 0], own[:, 1]) - shape.size[0] / 2, out[:, 2]])
        distances.append(np.linalg.norm(np.maximum(out, 0), axis=1) + np.minimum(out.max(axis=1), 0))
    return np.min(distances, axis=0)


@pytest.mark.parametrize("seed", range(4))
def test_depth_agrees_with_ray_marching_for_any_mounting(seed):
    random = np.random.default_rng(seed)
    shapes = [Shape(centre=(0, 1.2, 1), size=(9, 0.1, 2), yaw=0.1)]
    for number, bearing in enumerate(np.linspace(0, 6, 12)):
        width, depth, height = random.uniform(0.3, 0.8, 3)
        centre = (1.7 * np.cos(bearing), 1.7 * np.sin(bearing), random.uniform(0.1, 0.9))
        kind, size = ("cylinder", (width, width, height)) if number % 2 else ("box", (width, depth, height))
        shapes.append(Shape(kind=kind, centre=centre, size=size, yaw=random.uniform(-3, 3)))
    yaw, pitch, roll = random.uniform(-1, 1), random.uniform(0.1, 0.5), random.uniform(-0.5, 0.5)
    lens = {"width": 101, "height": 67, "fx": 80, "fy": 70, "cx": 45, "cy": 36, "depth_scale_m": 0.0002}
    camera = Camera(
        **lens, height_m=0.7, forward_m=0.15, left_m=-0.1, yaw_rad=yaw, pitch_rad=pitch, roll_rad=roll
    )
    heading = random.uniform(-3, 3)
    robot = SimulatedRobot(scene_of(*shapes), (0.1, -0.2, heading), camera=camera)
    measured = robot.observe()[0].ravel() * camera.depth_scale_m

    v, u = np.indices((67, 101)).reshape(2, -1)
    rays = np.column_stack([np.ones(len(u)), (45 - u) / 80, (36 - v) / 70])
    rays = Rotation.from_euler("ZYX", [heading + yaw, pitch, roll]).apply(rays)[measured > 0]
    origin = Rotation.from_euler("z", heading).apply([0.15, -0.1, 0.7]) + np.array([0.1, -0.2, 0])
    marched = np.zeros(len(rays))
    for _ in range(120):
        marched += signed_distance(shapes, origin + rays * marched[:, None]) / np.linalg.norm(rays, axis=1)
    assert np.mean(measured > 0) > 0.4
    assert np.all(np.abs(measured[measured > 0] - marched) < 5 * 0.004 * marched**2 + 0.001)


@pytest.mark.parametrize("distance_m", [1.0, 3.0, 5.5])
def test_depth_noise_grows_with_the_square_of_range_and_is_new_in_each_frame(distance_m):
    robot = SimulatedRobot(scene_of(wall(distance_m)), (0, 0, 0), camera=LEVEL)
    first, second = (robot.observe()[0][10:110, 10:-10].ravel() * 0.001 for _ in range(2))
    assert first.mean() == pytest.approx(distance_m, rel=0.001)
    assert first.std() == pytest.approx(0.004 * distance_m**2, rel=0.03)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03


@pytest.mark.parametrize(("distance_m", "forward_m"), [(6.1, 0.0), (0.3, 0.12)])
def test_no_depth_out_of_range(distance_m, forward_m):
    camera = LEVEL.model_copy(update={"forward_m": forward_m})
    assert not SimulatedRobot(scene_of(wall(distance_m)), (0, 0, 0), camera=camera).observe()[0][:120].any()


def test_holes_at_edges_and_at_grazing_angles():
    screen = Shape(centre=(1, 1, 1), size=(0.01, 2, 2))
    depth, _ = SimulatedRobot(scene_of(screen, wall(5.9)), (0, 0, 0), camera=LEVEL).observe()
    assert list(depth[60, 158:162] > 0) == [True, False, False, True]
    floor_2_m_away, floor_5_m_away = depth[158, 170:200], depth[135, 170:200]
    assert floor_2_m_away.all() and not floor_5_m_away.any()


def blotchiness(colour):
    """The spread of 10 x 10 averages, in which pixel noise has all but gone."""
    grey = colour.mean(axis=2)
    return grey.reshape(len(grey) // 10, 10, -1, 10).mean(axis=(1, 3)).std() / grey.mean()


def test_plain_is_flat_but_noisy_and_a_pattern_is_modest():
    plain, patterned = (
        SimulatedRobot(
            scene_of(wall(2, texture=texture, colour=(0.8, 0.5, 0.2))), (0, 0, 0), camera=LEVEL
        ).observe()[1][:120]
        for texture in ("plain", "pattern")
    )
    assert blotchiness(plain) < 0.005 and 0.03 < blotchiness(patterned) < 0.1
    assert plain.std(axis=(0, 1)) == pytest.approx([3, 3, 3], rel=0.05)
    assert plain.mean(axis=(0, 1)) / plain[..., 0].mean() == pytest.approx([1, 5 / 8, 2 / 8], abs=0.01)


def test_noise_in_one_frame_is_no_shifted_copy_of_another():
    robot = SimulatedRobot(scene_of(wall(2, texture="plain")), (0, 0, 0), camera=LEVEL)
    first, *later = (robot.observe()[1][:120, :, 0].astype(float) for _ in range(20))
    first -= first.mean()
    assert max(correlate(first, other - other.mean()).max() for other in later) < 0.05 * (first**2).sum()


def test_a_pattern_is_fixed_to_its_surface():
    """Half a metre sideways is 48 pixels at 2 m."""
    here, there = (
        SimulatedRobot(scene_of(wall(2)), (0, y, 0), camera=LEVEL).observe()[1][:120].mean(axis=2)
        for y in (0, 0.5)
    )
    assert np.corrcoef(here[:, :-48].ravel(), there[:, 48:].ravel())[0, 1] > 0.9
    assert np.corrcoef(here.ravel(), there.ravel())[0, 1] < 0.4


def test_zones():
    zones = (Zone(kind="dark", bounds=(-6, -1, -4, 1)), Zone(kind="plain_floor", bounds=(0, -3, 3, 3)))
    dark, plain, usual = (SimulatedRobot(scene_of(zones=zones), (x, 0, 0)).observe() for x in (-5, 0, 5))
    assert not dark[0].any() and dark[1].mean() < 20 and dark[1].std() > 3
    assert blotchiness(plain[1][140:]) < 0.005 < 0.02 < blotchiness(usual[1][140:])
    assert np.abs(plain[0][140:].astype(int) - usual[0][140:]).max() < 60


def test_refuses_a_lens_that_it_would_not_model():
    with pytest.raises(PilotageError, match="distortion"):
        SimulatedRobot(scene_of(), (0, 0, 0), camera=LEVEL.model_copy(update={"distortion": (0.1, 0, 0, 0)}))


def test_a_reflective_wall_shows_the_room_in_colour_and_itself_in_depth():
    post = {"size": (0.2, 0.4, 2), "colour": (1, 0, 0), "texture": "plain"}
    hidden = Shape(centre=(3, 0, 1), size=(0.2, 5, 2), colour=(0, 0, 1))
    mirrored = scene_of(wall(1, texture="reflective"), hidden, Shape(centre=(-1, 0.8, 1), **post))
    depth, colour = SimulatedRobot(mirrored, (0, 0, 0), camera=LEVEL).observe()
    direct = SimulatedRobot(scene_of(Shape(centre=(3, 0.8, 1), **post)), (0, 0, 0), camera=LEVEL).observe()[1]
    is_red, should_be = (image[..., 1] < 30 for image in (colour, direct))
    assert should_be.sum() > 1000
    assert np.sum(is_red != should_be) < 10
    assert depth[is_red].mean() == pytest.approx(1000, abs=2)
