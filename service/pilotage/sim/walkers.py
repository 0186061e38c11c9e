"""People who walk about a scene, and who stop rather than walk into the robot."""

import math

from pilotage.formats.scene import Shape, Walker


class Walking:
    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self._x, self._y = walker.route[0]
        self._next, self._wait_s = 1, walker.wait_s

    @property
    def shape(self) -> Shape:
        walker = self._walker
        size = (2 * walker.radius_m, 2 * walker.radius_m, walker.height_m)
        centre = (self._x, self._y, walker.height_m / 2)
        return Shape(kind="cylinder", label="walker", centre=centre, size=size, colour=walker.colour)

    def step(self, duration_s: float, robot: tuple[float, float], robot_radius_m: float) -> None:
        walker = self._walker
        self._wait_s -= duration_s
        if self._wait_s > 0 or (self._next >= len(walker.route) and not walker.loop):
            return
        here, target = (self._x, self._y), walker.route[self._next % len(walker.route)]
        share = min(walker.speed_mps * duration_s / max(math.dist(here, target), 1e-9), 1.0)
        there = (self._x + share * (target[0] - self._x), self._y + share * (target[1] - self._y))
        if math.dist(there, robot) < min(
            math.dist(here, robot), robot_radius_m + walker.radius_m + walker.courtesy_m
        ):
            return
        self._x, self._y = there
        self._next += share == 1
