"""Wheel odometry, corrected for the errors of wheel size and track width that the camera reveals."""

import math

import numpy as np

from pilotage.geometry import Pose2
from pilotage_protocol.hardware import Body
from pilotage_protocol.messages import FrameHeader

_SCALE_DOUBT, _DRIFT_DOUBT_RAD_PER_M = 0.03, 0.04
_STEP_NOISE_M, _STEP_NOISE_RAD = 0.004, 0.008
_FADE = 0.999
"""For each step, so that a change of floor or of load is followed."""


class Odometer:
    """Two ridge regressions: distance on distance, and turn on turn and distance."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._reading: Pose2 | None = None
        self._raw: Pose2 | None = None
        self._moments, self._products = np.zeros((3, 3)), np.zeros(3)
        self._ridge = np.diag(np.array([_SCALE_DOUBT, _SCALE_DOUBT, _DRIFT_DOUBT_RAD_PER_M]) ** -2)

    def travel(self, header: FrameHeader, elapsed_s: float) -> Pose2 | None:
        """Since the last frame; None without odometry, and for the jump of an odometer that was reset."""
        before, self._reading = self._reading, header.odometry and Pose2(*header.odometry)
        self._raw = None
        if before is None or self._reading is None:
            return None
        raw = before.inverse().compose(self._reading)
        too_far = math.hypot(raw.x, raw.y) > 0.1 + 3 * self._body.max_speed_mps * elapsed_s
        if too_far or abs(raw.yaw) > 0.2 + 3 * self._body.max_turn_radps * elapsed_s:
            return None
        self._raw = raw
        stretch, turn_stretch, drift = np.linalg.solve(self._moments + self._ridge, self._products).tolist()
        return Pose2(
            raw.x * (1 + stretch), raw.y * (1 + stretch), raw.yaw * (1 + turn_stretch) + drift * raw.x
        )

    def learn(self, measured: Pose2, variances: tuple[float, float]) -> None:
        """Takes the same step as the camera measured it, with its forward and yaw variances."""
        if (raw := self._raw) is None or max(map(abs, raw)) < 1e-9:
            return
        noise = np.array([_STEP_NOISE_M, _STEP_NOISE_RAD])
        errors = np.array([measured.x - raw.x, measured.yaw - raw.yaw]) / noise
        # A step that the camera could not measure teaches nothing, and a wheel that spun is no bias.
        usable = (np.sqrt(variances) < 2 * noise) & (np.abs(errors) < 4)
        slopes = np.array([[raw.x, 0, 0], [0, raw.yaw, raw.x]]) * (usable / noise)[:, None]
        self._moments = _FADE * self._moments + slopes.T @ slopes
        self._products = _FADE * self._products + slopes.T @ errors
