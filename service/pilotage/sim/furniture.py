"""Pieces of furniture. Each stands on the origin with its width along x and its back towards -y."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pilotage.formats.scene import Colour, Shape, Texture

Random = np.random.Generator
Triple = tuple[float, float, float]

_WOODS = [(0.55, 0.38, 0.23), (0.74, 0.58, 0.38), (0.38, 0.26, 0.19), (0.82, 0.72, 0.55)]
_FABRICS = [(0.24, 0.4, 0.56), (0.72, 0.36, 0.26), (0.3, 0.5, 0.42), (0.84, 0.66, 0.26), (0.48, 0.36, 0.54)]
_WHITE = (0.92, 0.92, 0.9)


class Piece(NamedTuple):
    width_m: float
    depth_m: float
    shapes: list[Shape]

    def placed(self, x: float, y: float, yaw: float) -> list[Shape]:
        cos, sin = math.cos(yaw), math.sin(yaw)

        def place(shape: Shape) -> Shape:
            own_x, own_y, z = shape.centre
            centre = (x + cos * own_x - sin * own_y, y + sin * own_x + cos * own_y, z)
            return shape.model_copy(update={"centre": centre, "yaw": shape.yaw + yaw})

        return [place(shape) for shape in self.shapes]


def block(label: str, base: Triple, size: Triple, colour: Colour, texture: Texture = "pattern") -> Shape:
    """A box, given by the middle of its underside."""
    x, y, z = base
    return Shape(label=label, centre=(x, y, z + size[2] / 2), size=size, colour=colour, texture=texture)


def one_of(colours: list[Colour], random: Random) -> Colour:
    return colours[random.integers(len(colours))]


def _on_legs(label: str, width: float, depth: float, height: float, colour: Colour) -> list[Shape]:
    legs = [
        block(
            label, (x * (width / 2 - 0.04), y * (depth / 2 - 0.04), 0), (0.045, 0.045, height - 0.04), colour
        )
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    return [*legs, block(label, (0, 0, height - 0.04), (width, depth, 0.04), colour)]


def _chair(colour: Colour) -> Piece:
    back = block("chair", (0, -0.19, 0.46), (0.42, 0.04, 0.42), colour)
    return Piece(0.42, 0.42, [*_on_legs("chair", 0.42, 0.42, 0.46, colour), back])


def dining_set(random: Random) -> Piece:
    width, depth = random.uniform(1.2, 1.6), random.uniform(0.75, 0.9)
    shapes = _on_legs("table", width, depth, 0.75, one_of(_WOODS, random))
    chair = _chair(one_of(_FABRICS, random))
    for x in (-width / 4, width / 4):
        shapes += chair.placed(x, -depth / 2 - 0.08, random.uniform(-0.2, 0.2))
        shapes += chair.placed(x, depth / 2 + 0.08, math.pi + random.uniform(-0.2, 0.2))
    return Piece(width, depth + 0.66, shapes)


def desk(random: Random) -> Piece:
    width = random.uniform(1.1, 1.4)
    top = Piece(width, 0.6, _on_legs("desk", width, 0.6, 0.74, one_of(_WOODS, random)))
    chair = _chair(one_of(_FABRICS, random)).placed(0, 0.2, math.pi + random.uniform(-0.3, 0.3))
    return Piece(width, 0.9, top.placed(0, -0.15, 0) + chair)


def coffee_table(random: Random) -> Piece:
    return Piece(0.9, 0.5, _on_legs("table", 0.9, 0.5, 0.4, one_of(_WOODS, random)))


def _upholstered(label: str, width: float, colour: Colour) -> Piece:
    red, green, blue = (0.82 * share for share in colour)
    darker = (red, green, blue)
    arms = [block(label, (x * (width / 2 - 0.08), 0.1, 0), (0.16, 0.65, 0.6), darker) for x in (-1, 1)]
    seat = block(label, (0, 0.09, 0), (width - 0.32, 0.63, 0.42), colour)
    return Piece(width, 0.85, [seat, *arms, block(label, (0, -0.325, 0), (width, 0.2, 0.82), darker)])


def sofa(random: Random) -> Piece:
    return _upholstered("sofa", random.uniform(1.7, 2.2), one_of(_FABRICS, random))


def armchair(random: Random) -> Piece:
    return _upholstered("armchair", 0.85, one_of(_FABRICS, random))


def bed(random: Random) -> Piece:
    width = random.uniform(1.0, 1.6)
    shapes = [
        block("bed", (0, -0.97, 0), (width, 0.06, 0.95), one_of(_WOODS, random)),
        block("bed", (0, -0.7, 0), (width - 0.04, 0.48, 0.5), _WHITE, "plain"),
        block("bed", (0, 0.27, 0), (width, 1.46, 0.52), one_of(_FABRICS, random)),
    ]
    return Piece(width, 2.0, shapes)


def cupboard(random: Random) -> Piece:
    size = (random.uniform(0.7, 1.4), random.uniform(0.35, 0.55), random.uniform(0.7, 2.0))
    return Piece(*size[:2], [block("cupboard", (0, 0, 0), size, one_of(_WOODS, random))])


def counter(random: Random) -> Piece:
    width = random.uniform(1.2, 1.9)
    shapes = [
        block("counter", (-0.33, -0.02, 0), (width, 0.56, 0.86), one_of(_FABRICS, random), "plain"),
        block("counter", (-0.33, 0, 0.86), (width, 0.6, 0.04), one_of(_WOODS, random)),
        block("fridge", (width / 2 + 0.02, 0, 0), (0.62, 0.6, 1.8), _WHITE, "plain"),
    ]
    return Piece(width + 0.66, 0.6, shapes)


def plant(random: Random) -> Piece:
    height = random.uniform(0.4, 0.9)
    pot = block("plant", (0, 0, 0), (0.3, 0.3, 0.32), (0.7, 0.42, 0.3), "plain")
    leaves = block("plant", (0, 0, 0.32), (0.44, 0.44, height), (0.26, 0.52, 0.26))
    return Piece(0.44, 0.44, [shape.model_copy(update={"kind": "cylinder"}) for shape in (pot, leaves)])


def picture(random: Random) -> Piece:
    width, height, hung = random.uniform(0.5, 1.0), random.uniform(0.4, 0.7), random.uniform(0.9, 1.3)
    frame = block("picture", (0, -0.005, hung), (width, 0.02, height), one_of(_WOODS, random), "plain")
    canvas = block(
        "picture", (0, 0, hung + 0.04), (width - 0.08, 0.03, height - 0.08), one_of(_FABRICS, random)
    )
    return Piece(width, 0.03, [frame, canvas])


class Furnishing(NamedTuple):
    free_standing: list[Callable[[Random], Piece]]
    along_walls: list[Callable[[Random], Piece]]


FURNISHINGS = [
    Furnishing([coffee_table], [sofa, armchair, cupboard, plant, picture, picture, plant]),
    Furnishing([dining_set], [counter, cupboard, plant, picture]),
    Furnishing([], [bed, cupboard, cupboard, picture, plant]),
    Furnishing([], [desk, cupboard, armchair, picture, picture, plant]),
]
"""A living room, a kitchen, a bedroom and a study."""
