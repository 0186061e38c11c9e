"""Rooms, the doors between them, and their walls."""

import itertools
import math
from typing import NamedTuple

from pilotage.formats.scene import Colour, Shape, Texture
from pilotage.sim.furniture import Random, block

WALL_M = 0.06
"""Each room has walls of its own, of this thickness, inside its rectangle."""
_WALL_HEIGHT_M, _DOOR_HEIGHT_M = 2.5, 2.05
_LEAST_SIDE_M = 2.9
_LEAST_SHARED_WALL_M = 1.7


class Rectangle(NamedTuple):
    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @staticmethod
    def around(x: float, y: float, width_m: float, depth_m: float) -> "Rectangle":
        return Rectangle(x - width_m / 2, y - depth_m / 2, x + width_m / 2, y + depth_m / 2)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2

    @property
    def size(self) -> tuple[float, float]:
        return self.x_max - self.x_min, self.y_max - self.y_min

    def grown(self, x_m: float, y_m: float) -> "Rectangle":
        return Rectangle(self.x_min - x_m, self.y_min - y_m, self.x_max + x_m, self.y_max + y_m)

    def common(self, other: "Rectangle") -> "Rectangle":
        """Has a negative side if the two are apart."""
        return Rectangle(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def overlaps(self, other: "Rectangle") -> bool:
        return min(self.common(other).size) > 0

    def cut(self, axis: int, low: float, high: float) -> "Rectangle":
        """The same rectangle with other limits along x (axis 0) or y."""
        return self._replace(y_min=low, y_max=high) if axis else self._replace(x_min=low, x_max=high)


def split_into_rooms(outline: Rectangle, count: int, random: Random) -> list[Rectangle]:
    """Halves the largest room, unevenly, until there are enough or it is too small. Largest first."""
    rooms = [outline]
    while len(rooms) < count and max(rooms[0].size) > 2 * _LEAST_SIDE_M:
        room = rooms.pop(0)
        axis = int(room.size[1] > room.size[0])
        low, high = room[axis], room[axis + 2]
        middle = random.uniform(low + _LEAST_SIDE_M, high - _LEAST_SIDE_M)
        rooms += [room.cut(axis, low, middle), room.cut(axis, middle, high)]
        rooms.sort(key=lambda room: -math.prod(room.size))
    return rooms


def place_doors(rooms: list[Rectangle], random: Random) -> list[Rectangle]:
    """Openings that join all the rooms, and a few more that make loops."""
    doors = []
    groups = list(range(len(rooms)))
    for first, second in random.permutation(list(itertools.combinations(range(len(rooms)), 2))):
        shared = rooms[first].common(rooms[second])
        adjoin = min(shared.size) == 0 and max(shared.size) >= _LEAST_SHARED_WALL_M
        if adjoin and (groups[first] != groups[second] or random.random() < 0.3):
            groups = [groups[first] if group == groups[second] else group for group in groups]
            axis, width_m = int(shared.size[1] > 0), random.uniform(0.9, 1.2)
            low = random.uniform(shared[axis] + 0.25, shared[axis + 2] - 0.25 - width_m)
            doors.append(shared.cut(axis, low, low + width_m))
    return doors


def build_walls(room: Rectangle, doors: list[Rectangle], colour: Colour, texture: Texture) -> list[Shape]:
    """With a lintel over each door."""
    walls = []
    for axis in (0, 1):
        across = 1 - axis
        for face in (room[across], room[across + 2] - WALL_M):
            strip = room.cut(across, face, face + WALL_M)
            openings = [door for door in doors if min(door.common(strip.grown(1e-6, 1e-6)).size) >= 0]
            jambs = sorted(edge for door in openings for edge in (door[axis], door[axis + 2]))
            for index, (low, high) in enumerate(itertools.pairwise([room[axis], *jambs, room[axis + 2]])):
                part, bottom_m = strip.cut(axis, low, high), _DOOR_HEIGHT_M if index % 2 else 0.0
                size = (*part.size, _WALL_HEIGHT_M - bottom_m)
                walls.append(block("wall", (*part.centre, bottom_m), size, colour, texture))
    return walls
