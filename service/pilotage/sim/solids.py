"""A scene's shapes and a camera's view, in the form that the rendering kernels read."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotage.formats.scene import Bounds, Scene, Shape, Texture
from pilotage.jit import element, f32
from pilotage_protocol.hardware import Camera

Floats = NDArray[np.float32]
Solids = NDArray[Any]

_SOLID = np.dtype(
    [(name, np.float32) for name in ("x", "y", "z", "half_x", "half_y", "half_z", "cos", "sin")]
    + [(name, np.float32) for name in ("red", "green", "blue")]
    + [("patterned", np.bool_), ("reflective", np.bool_), ("round", np.bool_)],
    align=True,
)


class Vector(NamedTuple):
    x: float
    y: float
    z: float


class View(NamedTuple):
    """A camera's position and its optical axes."""

    origin: Vector
    right: Vector
    down: Vector
    ahead: Vector


def solids_of(scene: Scene) -> Solids:
    """The floor is a slab, and each of its plain patches another that lies a hair above it."""

    def slab(bounds: Bounds, top_m: float, texture: Texture) -> Shape:
        x_min, y_min, x_max, y_max = bounds
        centre = ((x_min + x_max) / 2, (y_min + y_max) / 2, top_m - 0.05)
        size = (x_max - x_min, y_max - y_min, 0.1)
        return Shape(centre=centre, size=size, colour=scene.floor.colour, texture=texture)

    patches = [slab(zone.bounds, 1e-4, "plain") for zone in scene.zones if zone.kind == "plain_floor"]
    tiles = [slab(bounds, top_m, scene.floor.texture) for bounds, top_m in _floor_tiles(scene)]
    return solids_from([*tiles, *patches, *scene.shapes])


def solids_from(shapes: Iterable[Shape]) -> Solids:
    rows = [
        (
            *shape.centre,
            *(extent / 2 for extent in shape.size),
            math.cos(shape.yaw),
            math.sin(shape.yaw),
            *shape.colour,
            shape.texture == "pattern",
            shape.texture == "reflective",
            shape.kind == "cylinder",
        )
        for shape in shapes
    ]
    return np.array(rows, _SOLID)


def _floor_tiles(scene: Scene) -> Iterator[tuple[Bounds, float]]:
    """The floor cut along the edges of its drops, with each piece's height."""
    drops = [zone for zone in scene.zones if zone.kind == "drop"]
    all_bounds = np.array([scene.floor.bounds, *(zone.bounds for zone in drops)])
    xs, ys = (np.unique(all_bounds[:, axis::2]).tolist() for axis in (0, 1))
    for (x_min, x_max), (y_min, y_max) in itertools.product(itertools.pairwise(xs), itertools.pairwise(ys)):
        depths_m = [zone.depth_m for zone in drops if zone.contains((x_min + x_max) / 2, (y_min + y_max) / 2)]
        yield (x_min, y_min, x_max, y_max), -max(depths_m, default=0.0)


def view_of(camera: Camera, x: float, y: float, yaw: float, pan_rad: float, nod_rad: float = 0.0) -> View:
    """The view, in the scene's frame, of a camera on a robot at that pose."""
    origin = (
        x + camera.forward_m * math.cos(yaw) - camera.left_m * math.sin(yaw),
        y + camera.forward_m * math.sin(yaw) + camera.left_m * math.cos(yaw),
        camera.height_m,
    )
    cos, sin = math.cos(yaw + camera.yaw_rad + pan_rad), math.sin(yaw + camera.yaw_rad + pan_rad)
    level, dip = math.cos(camera.pitch_rad + nod_rad), math.sin(camera.pitch_rad + nod_rad)
    ahead = np.array([cos * level, sin * level, -dip])
    right = np.array([sin, -cos, 0.0])
    down = np.array([-cos * dip, -sin * dip, -level])
    upright, lean = math.cos(camera.roll_rad), math.sin(camera.roll_rad)
    rows = np.array([origin, upright * right + lean * down, upright * down - lean * right, ahead], np.float32)
    return View(*(Vector(*row) for row in rows))


@element
def dot(a: Vector, b: Vector) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@element
def along(start: Vector, direction: Vector, distance: float) -> Vector:
    return Vector(
        start.x + distance * direction.x, start.y + distance * direction.y, start.z + distance * direction.z
    )


@element
def turned_into(solid: Any, vector: Vector) -> Vector:
    return Vector(
        solid.cos * vector.x + solid.sin * vector.y, solid.cos * vector.y - solid.sin * vector.x, vector.z
    )


@element
def view_within(solid: Any, view: View) -> View:
    """The same view in the solid's own frame."""
    origin = along(view.origin, Vector(solid.x, solid.y, solid.z), f32(-1))
    return View(
        turned_into(solid, origin),
        turned_into(solid, view.right),
        turned_into(solid, view.down),
        turned_into(solid, view.ahead),
    )
