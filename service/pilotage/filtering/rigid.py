"""Gaussians over camera poses. A perturbation is a translation and a rotation vector, in optical axes."""

import math
from typing import NamedTuple

import numpy as np

from pilotage.geometry import Doubles
from pilotage.jit import kernel


class PoseGaussian(NamedTuple):
    local_from_optical: Doubles
    covariance: Doubles
    """6x6, of the perturbation."""

    def information(self) -> Doubles:
        return np.asarray(np.linalg.inv(self.covariance), np.float64)


@kernel
def perturbed(a_from_b: Doubles, step: Doubles) -> Doubles:
    """The pose after a step given in its own frame."""
    x, y, z = step[3], step[4], step[5]
    angle = math.sqrt(x * x + y * y + z * z) + 1e-12
    linear, quadratic = math.sin(angle) / angle, 2 * (math.sin(angle / 2) / angle) ** 2
    moved = a_from_b.copy()
    for row in range(3):
        # Rodrigues' formula, on each row of the rotation.
        a, b, c = a_from_b[row, 0], a_from_b[row, 1], a_from_b[row, 2]
        along = quadratic * (a * x + b * y + c * z)
        moved[row, 0] = a * math.cos(angle) + linear * (b * z - c * y) + along * x
        moved[row, 1] = b * math.cos(angle) + linear * (c * x - a * z) + along * y
        moved[row, 2] = c * math.cos(angle) + linear * (a * y - b * x) + along * z
        moved[row, 3] += a * step[0] + b * step[1] + c * step[2]
    return moved


@kernel
def step_between(a_from_b: Doubles, a_from_c: Doubles) -> Doubles:
    """The step that perturbs the first pose into the second, for turns of less than half a circle."""
    step = np.zeros(6)
    cosine = -0.5
    for row in range(3):
        for axis in range(3):
            after, last = (axis + 1) % 3, (axis + 2) % 3
            step[axis] += a_from_b[row, axis] * (a_from_c[row, 3] - a_from_b[row, 3])
            step[3 + axis] += (
                a_from_b[row, last] * a_from_c[row, after] - a_from_b[row, after] * a_from_c[row, last]
            )
            cosine += a_from_b[row, axis] * a_from_c[row, axis] / 2
    sine = math.sqrt(step[3] ** 2 + step[4] ** 2 + step[5] ** 2) / 2 + 1e-12
    for axis in range(3, 6):
        step[axis] *= math.atan2(sine, cosine) / (2 * sine)
    return step


def orthonormal(a_from_b: Doubles) -> Doubles:
    """Removes rounding from the rotation. Fed back through the map, it would triple with every anchor."""
    rotation = a_from_b[:3, :3]
    cleaned = a_from_b.copy()
    cleaned[:3, :3] = 1.5 * rotation - 0.5 * rotation @ rotation.T @ rotation
    return cleaned


def adjoint(a_from_b: Doubles) -> Doubles:
    """Takes a perturbation of frame b to that of a frame a which is fixed to it."""
    rotation, (x, y, z) = a_from_b[:3, :3], a_from_b[:3, 3]
    matrix = np.zeros((6, 6))
    matrix[:3, :3] = matrix[3:, 3:] = rotation
    matrix[:3, 3:] = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) @ rotation
    return matrix


def rigid_fit(points_a: Doubles, points_b: Doubles) -> Doubles:
    """The least-squares `a_from_b` between (..., n, 3) points, by Kabsch's method."""
    centre_a, centre_b = points_a.mean(axis=-2, keepdims=True), points_b.mean(axis=-2, keepdims=True)
    left, _, right = np.linalg.svd((points_a - centre_a).mT @ (points_b - centre_b))
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    a_from_b = np.zeros((*points_a.shape[:-2], 4, 4))
    a_from_b[..., :3, :3] = left @ right
    a_from_b[..., :3, 3:] = centre_a.mT - left @ right @ centre_b.mT
    a_from_b[..., 3, 3] = 1
    return a_from_b
