"""How far a base has moved between two frames, before the camera is asked."""

import math

import numpy as np

from pilotage.filtering.odometer import Odometer
from pilotage.filtering.slip import SlipEstimator
from pilotage.geometry import Doubles, Pose2
from pilotage.motion import Slip, Twist, advance, commanded_motion
from pilotage_protocol.hardware import Body
from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.plan import PLAN_LIFETIME_S

_REST = Slip(forward_m=0.004, yaw_rad=0.008)
_SKID = 0.25
"""Sideways slip as a share of forward slip, for wheels that cannot roll sideways."""
_LONGEST_MOTION_S = 2 * PLAN_LIFETIME_S
"""With no frames there are no plans, so the base is at rest this long after the last one."""
_LAG_NS = 100_000_000
"""By how much the wheels may obey later than the robot says."""
_VELOCITY_TIME_S = 0.1


class DeadReckoning:
    """From odometry where sent, else from the applied commands, else at constant velocity."""

    def __init__(self, body: Body) -> None:
        self.velocity, self.moving = Twist(), False
        self.command_slip = SlipEstimator(Slip(forward_m=0.08, yaw_rad=0.2))
        self.prior_slip = self.command_slip.slip
        self._odometry_slip = SlipEstimator(Slip(forward_m=0.04, yaw_rad=0.1))
        self._body = body
        self._odometer = Odometer(body)
        self._elapsed_s = 0.0
        self._step = Pose2()
        self._forecasts: list[tuple[SlipEstimator, Pose2]] = []

    def step(self, header: FrameHeader, elapsed_s: float) -> tuple[Pose2, Doubles]:
        """The expected motion since the last frame, and its 3x3 covariance, in the base frame."""
        self._elapsed_s, self._forecasts = elapsed_s, []
        duration_s = min(elapsed_s, _LONGEST_MOTION_S)
        slip = self.command_slip.slip
        if header.applied:
            step, timing = self._commanded(header, elapsed_s, duration_s)
            forward_mps, left_mps, turn_radps = self.velocity
            rolling = math.hypot(forward_mps, left_mps) > 0.03 or abs(turn_radps) > 0.06
            moving = rolling or any(step) or bool(timing.any())
            self._forecasts.append((self.command_slip, step))
        else:
            step = Pose2(*map(float, advance(Pose2(), *(rate * duration_s for rate in self.velocity))))
            accelerations = np.array([self._body.max_accel_mps2, 0, self._body.max_turn_accel_radps2])
            timing, moving = accelerations * duration_s**2 / 2, True
        if (travel := self._odometer.travel(header, elapsed_s)) is not None:
            step, slip, timing = travel, self._odometry_slip.slip, np.zeros(3)
            moving = max(map(abs, travel)) > 1e-9
            self._forecasts.append((self._odometry_slip, step))
        self.prior_slip, self.moving = slip, moving
        forward_m, yaw_rad = slip if moving else _REST
        left_m = forward_m if self._body.drive == "omni" or not moving else _SKID * forward_m
        noise = np.diag(np.square([forward_m, left_m, yaw_rad]) * duration_s + timing**2)
        # An error in the turn swings the second half of the step.
        swing = np.array([[1, 0, -step.y / 2], [0, 1, step.x / 2], [0, 0, 1]])
        self._step = step
        return step, swing @ noise @ swing.T

    def learn(self, measured: Pose2 | None, covariance: Doubles) -> None:
        """Takes the step that the camera measured, if it did, and how well."""
        if self._elapsed_s <= 0:
            return
        if measured is not None and self._elapsed_s < _LONGEST_MOTION_S:
            variances = covariance[0, 0], covariance[2, 2]
            self._odometer.learn(measured, variances)
            for estimator, forecast in self._forecasts:
                if max(map(abs, forecast)) > 1e-9:
                    error = forecast.inverse().compose(measured)
                    estimator.observe((error.x, error.yaw), variances, self._elapsed_s)
        step = measured or self._step
        along_arc = Pose2(yaw=-step.yaw / 2).compose(step)
        rates = np.array([along_arc.x, along_arc.y, step.yaw]) / self._elapsed_s
        gain = 1 - math.exp(-self._elapsed_s / _VELOCITY_TIME_S)
        self.velocity = Twist(*(self.velocity + gain * (rates - self.velocity)).tolist())

    def _commanded(self, header: FrameHeader, elapsed_s: float, duration_s: float) -> tuple[Pose2, Doubles]:
        """The commanded motion, and the deviations that come of not knowing just when the wheels obeyed."""
        start_ns = header.stamp_ns - round((elapsed_s + self._body.actuation_delay_s) * 1e9)
        end_ns = start_ns + round(duration_s * 1e9)
        step = commanded_motion(header.applied, start_ns, end_ns)
        late = commanded_motion(header.applied, start_ns - _LAG_NS, end_ns - _LAG_NS)
        return step, 0.5 * np.subtract(step, late)
