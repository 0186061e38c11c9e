"""The ideal camera that every working image is brought to."""

from typing import NamedTuple

import numpy as np

from pilotage.geometry import Doubles, Floats
from pilotage.jit import element, f32

Vector = tuple[float, float, float]


class Pinhole(NamedTuple):
    """In pixels, whose centres are at whole numbers. The fields are float32, for kernels."""

    fx: float
    fy: float
    cx: float
    cy: float

    def binned(self, factor: int) -> "Pinhole":
        """For an image whose pixels each average `factor` x `factor` of this one's."""
        return self.decimated(factor, (factor - 1) / 2)

    def decimated(self, stride: int, first: float) -> "Pinhole":
        """For an image of every `stride`-th row and column, from `first` on."""
        return Pinhole(
            *(f32(value / stride) for value in (self.fx, self.fy, self.cx - first, self.cy - first))
        )

    def matrix(self) -> Doubles:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)


@element
def unproject(pinhole: Pinhole, column: float, row: float, depth_m: float) -> Vector:
    x = (f32(column) - pinhole.cx) / pinhole.fx
    y = (f32(row) - pinhole.cy) / pinhole.fy
    return x * depth_m, y * depth_m, depth_m


@element
def project(pinhole: Pinhole, point: Vector) -> tuple[float, float]:
    """Column and row. Points behind the camera land far outside the image."""
    x, y, z = point
    if z < f32(1e-3):
        return f32(-1e6), f32(-1e6)
    return pinhole.fx * x / z + pinhole.cx, pinhole.fy * y / z + pinhole.cy


@element
def rotate(b_from_a: Floats, vector: Vector) -> Vector:
    x, y, z = vector
    return (
        b_from_a[0, 0] * x + b_from_a[0, 1] * y + b_from_a[0, 2] * z,
        b_from_a[1, 0] * x + b_from_a[1, 1] * y + b_from_a[1, 2] * z,
        b_from_a[2, 0] * x + b_from_a[2, 1] * y + b_from_a[2, 2] * z,
    )


@element
def transform(b_from_a: Floats, point: Vector) -> Vector:
    x, y, z = rotate(b_from_a, point)
    return x + b_from_a[0, 3], y + b_from_a[1, 3], z + b_from_a[2, 3]


@element
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@element
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@element
def mix(a_share: float, a: Vector, b_share: float, b: Vector) -> Vector:
    return a_share * a[0] + b_share * b[0], a_share * a[1] + b_share * b[1], a_share * a[2] + b_share * b[2]
