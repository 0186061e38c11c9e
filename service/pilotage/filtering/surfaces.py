"""Splits a view into its floor and its other smooth surfaces, each of which moves as one or not at all."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles, Floats
from pilotage.jit import f32, kernel
from pilotage.mapping.pinhole import dot, rotate, transform, unproject
from pilotage.mapping.pyramid import Level, normal_at, unbroken

EDGE, FLOOR = 0, 1
_FLOOR_WITHIN_M = 0.03
_LEAST_COSINE = 0.2


class Surfaces(NamedTuple):
    labels: NDArray[np.int32]
    """For each pixel: `EDGE`, also where there is no depth, `FLOOR`, or the number of another surface."""
    shares: Doubles
    """For each label, of the image."""
    areas_m2: Doubles

    @staticmethod
    def of(level: Level, local_from_optical: Doubles) -> "Surfaces":
        floor, pixel_m2 = _measure(level, local_from_optical.astype(np.float32))
        inside = unbroken(level.depth_m, 1) > floor
        count, numbers = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)
        labels = np.asarray(numbers + (inside | floor), np.int32)
        sizes, areas_m2 = (np.bincount(labels.ravel(), weights, count + 1) for weights in (None, pixel_m2))
        return Surfaces(labels, sizes / labels.size, np.asarray(areas_m2, np.float64))


@kernel
def _measure(level: Level, local_from_optical: Floats) -> tuple[NDArray[np.bool_], Doubles]:
    """Which pixels are floor, and the area that each sees."""
    pinhole, depth_m, normal, _ = level
    height, width = depth_m.shape
    floor, pixel_m2 = np.empty((height, width), np.bool_), np.empty(height * width)
    for row in range(height):
        for column in range(width):
            z, facing = depth_m[row, column], normal_at(normal, row, column)
            ray = unproject(pinhole, column, row, f32(1))
            low = abs(transform(local_from_optical, (z * ray[0], z * ray[1], z))[2]) < f32(_FLOOR_WITHIN_M)
            floor[row, column] = (z > 0) & low & (rotate(local_from_optical, facing)[2] < f32(-0.95))
            slant = max(dot(facing, ray), f32(_LEAST_COSINE))
            pixel_m2[row * width + column] = z * z / (slant * pinhole.fx * pinhole.fy)
    return floor, pixel_m2
