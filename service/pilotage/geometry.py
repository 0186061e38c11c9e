"""Poses and frames. A 4x4 matrix `a_from_b` takes points in frame b to frame a."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from pilotage.jit import element, f32
from pilotage_protocol.hardware import Camera

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

_LINK_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


class Pose2(NamedTuple):
    """A pose on the floor."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def compose(self, step: "Pose2") -> "Pose2":
        """Where `step`, given in this pose's frame, ends."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose2(
            self.x + cos * step.x - sin * step.y,
            self.y + sin * step.x + cos * step.y,
            math.remainder(self.yaw + step.yaw, math.tau),
        )

    def inverse(self) -> "Pose2":
        return Pose2(yaw=-self.yaw).compose(Pose2(-self.x, -self.y))

    def matrix(self) -> Doubles:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin, 0, self.x], [sin, cos, 0, self.y], [0, 0, 1, 0], [0, 0, 0, 1]])

    @staticmethod
    def from_matrix(matrix: Doubles) -> "Pose2":
        return Pose2(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0]))


@element
def wrap(angle: float) -> float:
    """Into [-pi, pi]."""
    return angle - f32(math.tau) * f32(np.rint(angle * f32(1 / math.tau)))


def invert(a_from_b: Doubles) -> Doubles:
    b_from_a = np.eye(4)
    b_from_a[:3, :3] = a_from_b[:3, :3].T
    b_from_a[:3, 3] = -b_from_a[:3, :3] @ a_from_b[:3, 3]
    return b_from_a


def base_from_optical(camera: Camera, pan_rad: float = 0.0) -> Doubles:
    """The camera's mounting. A pan axis is vertical and passes through the camera."""
    base_from_link = Rotation.from_euler("ZYX", [camera.yaw_rad + pan_rad, camera.pitch_rad, camera.roll_rad])
    matrix = np.eye(4)
    matrix[:3, :3] = base_from_link.as_matrix() @ _LINK_FROM_OPTICAL
    matrix[:3, 3] = camera.forward_m, camera.left_m, camera.height_m
    return matrix
