"""The motion prior of a camera that may move in any way."""

import math

import numpy as np

from pilotage.filtering.rigid import PoseGaussian, adjoint, perturbed, step_between
from pilotage.geometry import Doubles, Pose2, base_from_optical, invert
from pilotage.mapping.view import View
from pilotage.motion import Slip, Twist
from pilotage_protocol.hardware import Camera
from pilotage_protocol.messages import FrameHeader

_SURPRISE_MPS, _SURPRISE_RADPS = 0.3, 0.5
"""How far a hand's velocity over one frame strays from that over the frame before."""
_MOMENTUM_S = 0.5


class HandHeld:
    """Constant velocity in six degrees of freedom. The base is an imaginary one under the first view."""

    slip = prior_slip = Slip(forward_m=_SURPRISE_MPS, yaw_rad=_SURPRISE_RADPS)
    mount_error, at_rest = None, False

    def __init__(self, camera: Camera) -> None:
        mount = base_from_optical(camera)
        self._optical_from_base, self._base_from_step = invert(mount), adjoint(mount)[[0, 1, 5]]
        self._state = PoseGaussian(mount, np.eye(6) * 1e-6)
        self._rates = np.zeros(6)
        self.pose, self.pose_covariance, self.velocity = Pose2(), np.eye(3) * 1e-6, Twist()

    def predict(self, header: FrameHeader, duration_s: float, view: View) -> PoseGaussian:
        self._rates *= math.exp(-duration_s / _MOMENTUM_S)
        step = self._rates * min(duration_s, _MOMENTUM_S)
        carry = adjoint(invert(perturbed(np.eye(4), step)))
        noise = np.diag(
            np.repeat([_SURPRISE_MPS, _SURPRISE_RADPS], 3) ** 2 * min(duration_s, _MOMENTUM_S) ** 2
        )
        return PoseGaussian(
            perturbed(self._state.local_from_optical, step), carry @ self._state.covariance @ carry.T + noise
        )

    def correct(self, posterior: PoseGaussian, duration_s: float, measured: bool) -> Doubles:
        if measured and duration_s > 0:
            self._rates = (
                step_between(self._state.local_from_optical, posterior.local_from_optical) / duration_s
            )
        self._state = posterior
        self.pose = Pose2.from_matrix(posterior.local_from_optical @ self._optical_from_base)
        planar = Pose2(yaw=self.pose.yaw).matrix()[:3, :3] @ self._base_from_step
        self.pose_covariance = planar @ posterior.covariance @ planar.T
        self.velocity = Twist(*map(float, self._base_from_step @ self._rates))
        return posterior.local_from_optical
