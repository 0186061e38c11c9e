"""Generated halls whose short route is bad for tracking, with a furnished way round."""

import math

import numpy as np

from pilotage.formats.scene import Floor, Scene, Shape, Task, Zone

_WALL_HEIGHT_M = 2.4


def generate_hazard(seed: int) -> Scene:
    """A store stands in a hall. The passage behind it is dark for even seeds, else long and featureless."""
    random = np.random.default_rng(seed)
    dark = seed % 2 == 0
    length_m = random.uniform(10, 12) if dark else random.uniform(17, 20)
    passage_m, store_m, aisle_m = random.uniform(1.2, 1.6), random.uniform(0.8, 1.4), random.uniform(2.2, 2.8)
    width_m, porch_m = passage_m + store_m + aisle_m, random.uniform(2.6, 3.2)
    shapes = [
        _block(-0.1, 0, 0, width_m),
        _block(length_m, 0, length_m + 0.1, width_m),
        _block(0, -0.1, length_m, 0),
        _block(0, width_m, length_m, width_m + 0.1),
        _block(porch_m, passage_m, length_m - porch_m, passage_m + store_m),
    ]
    spots = [(x, width_m - 0.35) for x in np.arange(0.8, length_m - 0.5, 1.5)]
    spots += [(x, y) for x in (0.35, length_m - 0.35) for y in (0.5, width_m / 2)]
    for x, y in spots:
        size = random.uniform((0.4, 0.4, 0.4), (0.6, 0.6, 1.4)).tolist()
        colour = random.uniform(0.25, 0.85, 3).tolist()
        shapes.append(Shape(label="crate", centre=(x, y, size[2] / 2), size=size, colour=colour))
    reach_m = random.uniform(0.9, 1.4) if dark else length_m / 2 - porch_m
    zone = Zone(
        kind="dark" if dark else "plain_floor",
        bounds=(length_m / 2 - reach_m, 0, length_m / 2 + reach_m, passage_m),
    )
    west, east, shortest_m = (1.4, passage_m / 2), (length_m - 1.4, passage_m / 2), length_m - 2.8
    there = Task(start=(*west, 0), goal=east, shortest_m=shortest_m)
    back = Task(start=(*east, math.pi), goal=west, shortest_m=shortest_m)
    return Scene(
        name=f"hazard-{seed}",
        floor=Floor(bounds=(0, 0, length_m, width_m)),
        shapes=tuple(shapes),
        zones=(zone,),
        tasks=(there, back, there, back),
        tour=True,
        way_round=True,
    )


def _block(x0: float, y0: float, x1: float, y1: float) -> Shape:
    centre = ((x0 + x1) / 2, (y0 + y1) / 2, _WALL_HEIGHT_M / 2)
    return Shape(label="wall", centre=centre, size=(x1 - x0, y1 - y0, _WALL_HEIGHT_M), texture="plain")
