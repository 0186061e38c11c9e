"""The motion prior of a camera on a wheeled base."""

import math

import numpy as np

from pilotage.filtering.floor import level_on_floor
from pilotage.filtering.rigid import PoseGaussian, adjoint, perturbed, step_between
from pilotage.filtering.slip import SlipEstimator
from pilotage.geometry import Doubles, Pose2, base_from_optical, invert
from pilotage.mapping.view import View
from pilotage.motion import Slip, Twist, advance, commanded_motion
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import FrameHeader

_PLANAR = [0, 1, 5]
"""x, y and yaw within a perturbation of the base."""
_REST = Slip(forward_m=0.004, yaw_rad=0.008)
_SKID = 0.25
"""Sideways slip as a share of forward slip, for wheels that cannot roll sideways."""
_SWAY_M, _SWAY_RAD = 0.004, 0.02
"""How far the camera bobs and rocks about its mounting."""
_MOUNT_M, _MOUNT_RAD = 0.02, 0.04
"""How far the mounting may be from what the robot states."""
_MOUNT_MEMORY = 50
_VELOCITY_TIME_S = 0.1


class Wheeled:
    """Predicts from odometry where sent, else from the applied commands, else at constant velocity."""

    def __init__(self, camera: Camera, body: Body, start: Pose2) -> None:
        self.pose = start
        self.pose_covariance = np.diag([1e-6, 1e-6, 1e-6])
        self.velocity = Twist()
        self._camera, self._body = camera, body
        self._command_slip = SlipEstimator(Slip(forward_m=0.08, yaw_rad=0.2))
        self._odometry_slip = SlipEstimator(Slip(forward_m=0.04, yaw_rad=0.1))
        self._stated = base_from_optical(camera)
        self._mount_error = np.zeros(6)
        self._floor_views = 0
        self._previous: FrameHeader | None = None
        self._expected: list[tuple[SlipEstimator, Pose2]] = []

    @property
    def slip(self) -> Slip:
        return self._command_slip.slip

    def predict(self, header: FrameHeader, duration_s: float, view: View) -> PoseGaussian:
        previous, self._previous = self._previous or header, header
        if header.pan_rad != previous.pan_rad or previous is header:
            self._stated = base_from_optical(self._camera, header.pan_rad)
        step, noise = self._step(previous, header, duration_s)
        pose = self.pose.compose(step)
        shift = np.array([[1, 0, self.pose.y - pose.y], [0, 1, pose.x - self.pose.x], [0, 0, 1]])
        midway = _turn(self.pose.yaw + step.yaw / 2)
        planar = shift @ self.pose_covariance @ shift.T + midway @ noise @ midway.T

        mount = perturbed(self._stated, self._mount_error)
        optical_from_planar = adjoint(invert(mount))[:, _PLANAR] @ _turn(-pose.yaw)
        unlearned = 1 / (1 + self._floor_views)
        bob, rock = _SWAY_M**2 + unlearned * _MOUNT_M**2, _SWAY_RAD**2 + unlearned * _MOUNT_RAD**2
        vertical = np.outer(mount[2, :3], mount[2, :3])
        covariance = optical_from_planar @ planar @ optical_from_planar.T
        covariance[:3, :3] += bob * vertical
        covariance[3:, 3:] += rock * (np.eye(3) - vertical)
        prior = PoseGaussian(pose.matrix() @ mount, covariance)

        levelled = level_on_floor(view, prior)
        if levelled is None:
            return prior
        self._floor_views += 1
        error = step_between(prior.local_from_optical, levelled.local_from_optical)
        self._mount_error += error / min(self._floor_views, _MOUNT_MEMORY)
        return levelled

    def correct(self, posterior: PoseGaussian, duration_s: float, measured: bool) -> None:
        """`measured`: both this pose and the one before it came from the camera."""
        local_from_optical = posterior.local_from_optical
        mount = perturbed(self._stated, self._mount_error)
        yaw = Pose2.from_matrix(local_from_optical @ invert(mount)).yaw
        # The camera rocks about itself, so the base is found under it rather than along its tilted axes.
        pose = Pose2(float(local_from_optical[0, 3]), float(local_from_optical[1, 3]), yaw).compose(
            Pose2(-self._camera.forward_m, -self._camera.left_m)
        )
        upright = np.zeros((3, 6))
        upright[:2, :3], upright[2, 3:] = mount[:2, :3], mount[2, :3]
        upright[:2, 3:] = np.outer([self._camera.left_m, -self._camera.forward_m], mount[2, :3])
        in_base = upright @ posterior.covariance @ upright.T
        step = self.pose.inverse().compose(pose)
        self.pose, self.pose_covariance = pose, _turn(yaw) @ in_base @ _turn(-yaw)
        if duration_s <= 0:
            return
        if measured:
            for estimator, expected in self._expected:
                error = expected.inverse().compose(step)
                estimator.observe((error.x, error.yaw), (in_base[0, 0], in_base[2, 2]), duration_s)
        elif self._expected:
            # A correction on regaining the map is no motion.
            step = self._expected[-1][1]
        else:
            step = Pose2()
        along_arc = Pose2(yaw=-step.yaw / 2).compose(step)
        gain = 1 - math.exp(-duration_s / _VELOCITY_TIME_S)
        rates = along_arc.x / duration_s, along_arc.y / duration_s, step.yaw / duration_s
        self.velocity = Twist(
            *(old + gain * (new - old) for old, new in zip(self.velocity, rates, strict=True))
        )

    def _step(self, previous: FrameHeader, header: FrameHeader, duration_s: float) -> tuple[Pose2, Doubles]:
        """The expected motion and its covariance, in the base frame."""
        self._expected = []
        forward, left, turn = self.velocity
        moving = math.hypot(forward, left) > 0.03 or abs(turn) > 0.06
        if header.applied:
            step, timing = self._commanded(header, duration_s)
            slip = self.slip
            moving |= any(step) or bool(timing.any())
            if any(step):
                self._expected.append((self._command_slip, step))
        else:
            step = Pose2(
                *map(float, advance(Pose2(), forward * duration_s, left * duration_s, turn * duration_s))
            )
            accelerations = np.array([self._body.max_accel_mps2, 0, self._body.max_turn_accel_radps2])
            slip, timing, moving = self.slip, (accelerations * min(duration_s, 1) ** 2 / 2) ** 2, True
        if header.odometry is not None and previous.odometry is not None:
            travel = Pose2(*previous.odometry).inverse().compose(Pose2(*header.odometry))
            if self._possible(travel, duration_s):
                step, slip, timing = travel, self._odometry_slip.slip, np.zeros(3)
                moving = header.odometry != previous.odometry
                if moving:
                    self._expected.append((self._odometry_slip, step))
        forward_m, yaw_rad = slip if moving else _REST
        left_m = forward_m if self._body.drive == "omni" or not moving else _SKID * forward_m
        noise = np.diag(np.square([forward_m, left_m, yaw_rad]) * duration_s + timing)
        # An error in the turn swings the second half of the step.
        swing = np.array([[1, 0, -step.y / 2], [0, 1, step.x / 2], [0, 0, 1]])
        return step, swing @ noise @ swing.T

    def _commanded(self, header: FrameHeader, duration_s: float) -> tuple[Pose2, Doubles]:
        """The commanded motion, and the variances that come of not knowing just when the wheels obeyed."""
        end_ns = header.stamp_ns - round(self._body.actuation_delay_s * 1e9)
        span_ns = round(duration_s * 1e9)
        step = commanded_motion(header.applied, end_ns - span_ns, end_ns)
        lag_ns = min(span_ns, 100_000_000)
        late = commanded_motion(header.applied, end_ns - span_ns - lag_ns, end_ns - lag_ns)
        return step, (0.5 * np.subtract(step, late)) ** 2

    def _possible(self, travel: Pose2, duration_s: float) -> bool:
        """False for the jump of an odometer that was reset."""
        return (
            math.hypot(travel.x, travel.y) < 0.1 + 3 * self._body.max_speed_mps * duration_s
            and abs(travel.yaw) < 0.2 + 3 * self._body.max_turn_radps * duration_s
        )


def _turn(yaw: float) -> Doubles:
    """Rotates (x, y, yaw) perturbations."""
    return Pose2(yaw=yaw).matrix()[:3, :3]
