"""The worlds of the two experiments with the RGB-D filter."""

import math

import numpy as np

from pilotage.formats.scene import Colour, Floor, Scene, Shape, Zone
from pilotage.sim.furniture import block
from pilotage.sim.standard import STANDARD_BODY

Course = tuple[tuple[float, float, float], tuple[tuple[float, float], ...]]
"""A start pose, and the goals to pass in order."""

PANNING_BODY = STANDARD_BODY.model_copy(update={"max_pan_rad": math.pi, "max_pan_radps": 1.75})
_PAINT, _WOOD, _BLUE, _RED = (0.8, 0.78, 0.72), (0.45, 0.3, 0.18), (0.2, 0.35, 0.6), (0.65, 0.2, 0.15)


def _box(x_min: float, y_min: float, x_max: float, y_max: float, top_m: float, colour: Colour) -> Shape:
    base = ((x_min + x_max) / 2, (y_min + y_max) / 2, 0.0)
    return block("wall" if top_m > 2 else "furniture", base, (x_max - x_min, y_max - y_min, top_m), colour)


def _walls(width_m: float, depth_m: float) -> list[Shape]:
    """West, east, south and north."""
    return [
        _box(-0.1, 0, 0, depth_m, 2.5, _PAINT),
        _box(width_m, 0, width_m + 0.1, depth_m, 2.5, _PAINT),
        _box(-0.1, -0.1, width_m + 0.1, 0, 2.5, _PAINT),
        _box(-0.1, depth_m, width_m + 0.1, depth_m + 0.1, 2.5, _PAINT),
    ]


def corridors(dark: bool) -> Scene:
    """Two rooms, joined by two corridors that are mirror images. The left one may be dark."""
    furniture = [_box(1.8, y, 2.7, y + 0.3, 0.9, colour) for y, colour in ((0, _WOOD), (7.2, _BLUE))]
    return Scene(
        name="corridors",
        floor=Floor(bounds=(0, 0, 4.5, 7.5)),
        shapes=(*_walls(4.5, 7.5), _box(1.3, 2.5, 3.2, 5, 2.5, _PAINT), *furniture),
        zones=(Zone(kind="dark", bounds=(0, 2.5, 1.3, 5)),) if dark else (),
    )


def corridors_course(random: np.random.Generator) -> Course:
    """From anywhere in the open part of one room to anywhere in that of the other."""
    start, goal = random.uniform((0.8, 1.0), (3.7, 1.7), (2, 2)).tolist()
    (start if random.random() < 0.5 else goal)[1] += 4.8
    return (start[0], start[1], random.uniform(-math.pi, math.pi)), ((goal[0], goal[1]),)


def orbit() -> Scene:
    """A room with a plain floor, a laden table in the middle, and an east wall that reflects."""
    west, east, south, north = _walls(5, 5)
    table = [
        block("table", (2.5, 2.5, 0.7), (1.1, 1.1, 0.05), _WOOD),
        *(block("leg", (x, y, 0), (0.08, 0.08, 0.7), _WOOD) for x in (2, 3) for y in (2, 3)),
        _box(2.15, 2.2, 2.5, 2.6, 0.45, _RED),
        _box(2.55, 2.4, 2.85, 2.85, 0.3, _BLUE),
    ]
    return Scene(
        name="orbit",
        floor=Floor(bounds=(0, 0, 5, 5), texture="plain"),
        shapes=(
            *(west, east.model_copy(update={"texture": "reflective"}), south, north),
            *table,
            _box(0, 1.6, 0.35, 2.6, 1.2, _WOOD),
            _box(0.6, 4.65, 1.5, 5, 0.8, _BLUE),
            _box(0.8, 0, 1.4, 0.35, 0.6, _RED),
        ),
    )


def orbit_course(random: np.random.Generator) -> Course:
    """Once round the table, by eight landmarks, from near the last of them."""
    angles = np.arange(1, 9) * math.tau / 8 + math.pi
    landmarks = tuple((2.5 + 1.5 * math.cos(angle), 2.5 + 1.5 * math.sin(angle)) for angle in angles)
    x, y, yaw = (random.uniform(-0.1, 0.1, 3) + np.array([*landmarks[-1], -math.pi / 2])).tolist()
    return (x, y, yaw), landmarks
