"""What stands in a robot's way, seen from above, and the exact distance to it."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pilotage.formats.scene import Shape
from pilotage.jit import kernel

Doubles = NDArray[np.float64]

FAR_M = 1e3
"""The clearance where there is no obstacle at all."""

RUG_M = 0.02
"""Wheels roll over anything this low."""

_OUTLINE = np.dtype([(name, np.float64) for name in ("x", "y", "cos", "sin", "half_x", "half_y", "radius")])


class Obstacles:
    """The shapes that reach below a robot's height, each a rectangle grown by a radius."""

    def __init__(self, shapes: Iterable[Shape], height_m: float) -> None:
        rows = [
            (*shape.centre[:2], math.cos(shape.yaw), math.sin(shape.yaw), *_halves_and_radius(shape))
            for shape in shapes
            if shape.bottom_m < height_m and shape.top_m > RUG_M
        ]
        self.outlines = np.array(rows, _OUTLINE)

    def clearance_m(self, points: ArrayLike) -> Doubles:
        """From each of (..., 2) points to the nearest obstacle; zero inside one."""
        array = np.asarray(points, np.float64)
        nearest = np.full(array.shape[:-1], FAR_M)
        _lower_to_nearest(
            self.outlines, array[..., 0].flatten(), array[..., 1].flatten(), nearest.reshape(-1)
        )
        return nearest


def _halves_and_radius(shape: Shape) -> tuple[float, float, float]:
    half_x, half_y = shape.size[0] / 2, shape.size[1] / 2
    return (0.0, 0.0, half_x) if shape.kind == "cylinder" else (half_x, half_y, 0.0)


@kernel
def _lower_to_nearest(outlines: NDArray[np.void], xs: Doubles, ys: Doubles, nearest: Doubles) -> None:
    for outline in outlines:
        for point in range(len(xs)):
            east, north = xs[point] - outline["x"], ys[point] - outline["y"]
            out_x = max(abs(outline["cos"] * east + outline["sin"] * north) - outline["half_x"], 0.0)
            out_y = max(abs(outline["cos"] * north - outline["sin"] * east) - outline["half_y"], 0.0)
            distance = max(math.sqrt(out_x * out_x + out_y * out_y) - outline["radius"], 0.0)
            nearest[point] = min(nearest[point], distance)
