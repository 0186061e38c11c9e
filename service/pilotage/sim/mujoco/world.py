"""A scene as MuJoCo's geoms."""

import math

from pilotage.formats.scene import Bounds, Scene, Shape, Texture
from pilotage.sim.mujoco.looks import HIDDEN, LIGHTS
from pilotage.sim.mujoco.markup import tag
from pilotage.sim.obstacles import RUG_M
from pilotage_protocol.errors import PilotageError

GROUND, OBSTACLE = 1, 2
"""Collision bits: wheels meet the one, and the hull the other."""

_SLAB_M = 0.1
_PATCH_M = 0.0005


def world_of(scene: Scene) -> str:
    _refuse_the_unmodelled(scene)
    patches = [zone.bounds for zone in scene.zones if zone.kind == "plain_floor"]
    return "".join(
        [
            LIGHTS,
            # The floor that is seen has bounds; the one that bears the robot has none.
            tag("geom", type="plane", size=(0, 0, 1), group=HIDDEN, contype=0, conaffinity=GROUND),
            *(_geom(shape, OBSTACLE if shape.top_m > RUG_M else GROUND) for shape in scene.shapes),
            *(_slab(scene, bounds, _PATCH_M, "plain") for bounds in patches),
            _slab(scene, scene.floor.bounds, 0.0, scene.floor.texture),
        ]
    )


def _refuse_the_unmodelled(scene: Scene) -> None:
    present = {
        "walkers": bool(scene.walkers),
        "drop zones": any(zone.kind == "drop" for zone in scene.zones),
        "reflective shapes": any(shape.texture == "reflective" for shape in scene.shapes),
    }
    if names := [name for name, found in present.items() if found]:
        raise PilotageError(f"{scene.name} has {' and '.join(names)}, which only the builtin physics models")


def _slab(scene: Scene, bounds: Bounds, top_m: float, texture: Texture) -> str:
    x_min, y_min, x_max, y_max = bounds
    centre = ((x_min + x_max) / 2, (y_min + y_max) / 2, top_m - _SLAB_M / 2)
    size = (x_max - x_min, y_max - y_min, _SLAB_M)
    return _geom(Shape(centre=centre, size=size, colour=scene.floor.colour, texture=texture), 0)


def _geom(shape: Shape, meets: int) -> str:
    cos, sin = math.cos(shape.yaw), math.sin(shape.yaw)
    axes = [(cos, sin, 0.0), (-sin, cos, 0.0), (0.0, 0.0, 1.0)]
    halves = [extent / 2 for extent in shape.size]
    # A texture is projected along a geom's z, so that goes through the broadest face. The rest get streaks.
    thinnest = halves.index(min(halves)) if shape.kind == "box" else 2
    first, second = (thinnest + 1) % 3, (thinnest + 2) % 3
    return tag(
        "geom",
        type=shape.kind,
        pos=shape.centre,
        xyaxes=(*axes[first], *axes[second]),
        size=(halves[first], halves[second], halves[thinnest]) if shape.kind == "box" else halves[1:],
        material=shape.texture,
        rgba=(*shape.colour, 1),
        contype=0,
        conaffinity=meets,
    )
