"""Furnished houses, made from a seed, with tasks to drive in them."""

import itertools
import math

import numpy as np
from scipy import ndimage

from pilotage.formats.scene import Floor, Scene, Shape, Task, Texture
from pilotage.sim.floorplan import WALL_M, Rectangle, build_walls, place_doors, split_into_rooms
from pilotage.sim.furniture import FURNISHINGS, Furnishing, Random, one_of
from pilotage.sim.obstacles import Doubles, Obstacles
from pilotage.sim.routes import shortest_lengths_m
from pilotage.sim.standard import STANDARD_BODY

TASKS_PER_HOUSE = 10
ROUTE_CLEARANCE_M = 0.36
LEAST_SEPARATION_M = 4.0
_PLACE_CLEARANCE_M = 0.5
_CELL_M = 0.04
_DOORWAY_M = 1.0
_PAINTS = [(0.9, 0.87, 0.8), (0.72, 0.8, 0.74), (0.7, 0.78, 0.86), (0.9, 0.78, 0.68), (0.84, 0.83, 0.86)]
_FLOORS = [(0.72, 0.6, 0.46), (0.66, 0.62, 0.56), (0.62, 0.5, 0.38)]


def generate_house(seed: int) -> Scene:
    """Each task starts where the one before ends, so their goals make a tour of the house."""
    random = np.random.default_rng(seed)
    while True:
        outline = Rectangle(0.0, 0.0, round(random.uniform(10, 13.5), 1), round(random.uniform(7.5, 9.5), 1))
        rooms = split_into_rooms(outline, int(random.integers(4, 7)), random)
        doors = place_doors(rooms, random)
        shapes = []
        for room, furnishing in zip(rooms, itertools.cycle(FURNISHINGS)):
            texture: Texture = "plain" if random.random() < 0.65 else "pattern"
            shapes += build_walls(room, doors, one_of(_PAINTS, random), texture)
            shapes += _furnish(room.grown(-WALL_M, -WALL_M), doors, furnishing, random)
        obstacles = Obstacles(shapes, STANDARD_BODY.height_m)
        places = _connected_places(obstacles, outline)
        if all(((places > room[:2]) & (places < room[2:])).all(axis=1).any() for room in rooms):
            floor = Floor(bounds=outline, colour=one_of(_FLOORS, random))
            tasks = _choose_tasks(obstacles, places, random)
            return Scene(name=f"generated_{seed}", floor=floor, shapes=tuple(shapes), tasks=tasks)


def _furnish(room: Rectangle, doors: list[Rectangle], furnishing: Furnishing, random: Random) -> list[Shape]:
    """Tries each piece in random places, and leaves it out if none is free."""
    taken = [door.grown(*(0.1 if side else _DOORWAY_M for side in door.size)) for door in doors]
    shapes = []
    for make in (*furnishing.free_standing, *furnishing.along_walls):
        piece, stands_free = make(random), make in furnishing.free_standing
        for quarter_turns in random.integers(4, size=30).tolist():
            size = (piece.depth_m, piece.width_m) if quarter_turns % 2 else (piece.width_m, piece.depth_m)
            margin_m = 0.85 if stands_free else 0.0
            centres = room.grown(-size[0] / 2 - margin_m, -size[1] / 2 - margin_m)
            if min(centres.size) < 0:
                continue
            x, y = random.uniform(centres[:2], centres[2:]).tolist()
            if not stands_free:
                x, y = [(x, centres.y_min), (centres.x_max, y), (x, centres.y_max), (centres.x_min, y)][
                    quarter_turns
                ]
            footprint = Rectangle.around(x, y, *size)
            if not any(footprint.overlaps(other) for other in taken):
                gap_m = 0.4 if stands_free else 0.05
                taken.append(footprint.grown(gap_m, gap_m))
                shapes += piece.placed(x, y, quarter_turns * math.pi / 2)
                break
    return shapes


def _connected_places(obstacles: Obstacles, outline: Rectangle) -> Doubles:
    """(n, 2) points in the open, every two of them joined by a route with room to spare."""
    axes = (np.arange(outline[axis], outline[axis + 2], _CELL_M) for axis in (0, 1))
    points = np.stack(np.meshgrid(*axes), axis=-1)
    clearance_m = obstacles.clearance_m(points)
    regions, _ = ndimage.label(clearance_m >= ROUTE_CLEARANCE_M + _CELL_M / 2)
    largest = np.bincount(regions[regions > 0]).argmax()
    places: Doubles = points[(regions == largest) & (clearance_m >= _PLACE_CLEARANCE_M)].round(2)
    return places


def _choose_tasks(obstacles: Obstacles, places: Doubles, random: Random) -> tuple[Task, ...]:
    stops = [random.choice(places)]
    for _ in range(TASKS_PER_HOUSE):
        stops.append(random.choice(places[np.linalg.norm(places - stops[-1], axis=1) >= LEAST_SEPARATION_M]))
    lengths_m = shortest_lengths_m(obstacles, STANDARD_BODY.radius_m, stops).diagonal(1)
    return tuple(
        Task(
            start=(start[0], start[1], round(random.uniform(-math.pi, math.pi), 2)),
            goal=(goal[0], goal[1]),
            shortest_m=round(length_m, 3),
        )
        for (start, goal), length_m in zip(itertools.pairwise(stops), lengths_m, strict=True)
    )
