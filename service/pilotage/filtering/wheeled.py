"""The motion prior of a camera on a wheeled base."""

import math

import numpy as np

from pilotage.filtering.dead_reckoning import DeadReckoning
from pilotage.filtering.floor import level_on_floor
from pilotage.filtering.rigid import PoseGaussian, adjoint, perturbed, step_between
from pilotage.geometry import Doubles, Pose2, base_from_optical, invert
from pilotage.mapping.view import View
from pilotage.motion import Slip, Twist
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.schemas import MountError

_PLANAR = [0, 1, 5]
"""x, y and yaw within a perturbation of the base."""
_SWAY_M, _SWAY_RAD = 0.004, 0.02
"""How far the camera bobs and rocks about its mounting."""
_MOUNT_M, _MOUNT_RAD = 0.02, 0.04
"""How far the mounting may be from what the robot states."""
_MOUNT_MEMORY = 50
_MAP_LEAN = np.diag([0.005, 0.015, 0.015]) ** 2
"""How far the map may be from level, in height, roll and pitch."""
_HELD = np.eye(6) * 0.002**2
_PAN_DOUBT = 0.3


class Wheeled:
    """The base moves in the plane. Height, roll and pitch return to a mounting learned from the floor."""

    def __init__(self, camera: Camera, body: Body, start: Pose2) -> None:
        self.pose = start
        self.pose_covariance = np.diag([1e-6, 1e-6, 1e-6])
        self._camera, self._reckoning = camera, DeadReckoning(body)
        self._pan_rad, self._stated = 0.0, base_from_optical(camera)
        self._mount_error = np.zeros(6)
        self._floor_views = 0
        self.at_rest = False
        """Nothing that the robot reports has moved the camera since the last frame."""
        self._levelled: PoseGaussian | None = None

    @property
    def slip(self) -> Slip:
        return self._reckoning.command_slip.slip

    @property
    def prior_slip(self) -> Slip:
        return self._reckoning.prior_slip

    @property
    def velocity(self) -> Twist:
        return self._reckoning.velocity

    @property
    def mount_error(self) -> MountError | None:
        if not self._floor_views:
            return None
        right, down, ahead, height_m = perturbed(self._stated, self._mount_error)[2].tolist()
        return MountError(
            pitch_rad=math.atan2(-ahead, math.hypot(right, down)) - self._camera.pitch_rad,
            roll_rad=math.remainder(math.atan2(-right, -down) - self._camera.roll_rad, math.tau),
            height_m=height_m - self._camera.height_m,
        )

    def predict(self, header: FrameHeader, duration_s: float, view: View) -> PoseGaussian:
        pan_step_rad = header.pan_rad - self._pan_rad if duration_s else 0.0
        if header.pan_rad != self._pan_rad:
            self._pan_rad, self._stated = header.pan_rad, base_from_optical(self._camera, header.pan_rad)
        step, noise = self._reckoning.step(header, duration_s)
        self.at_rest = not (self._reckoning.moving or pan_step_rad)
        # A pan reading is never quite of the same instant as its frame.
        noise[2, 2] += (_PAN_DOUBT * pan_step_rad) ** 2
        pose = self.pose.compose(step)
        shift = np.array([[1, 0, self.pose.y - pose.y], [0, 1, pose.x - self.pose.x], [0, 0, 1]])
        midway = _turn(self.pose.yaw + step.yaw / 2)
        planar = shift @ self.pose_covariance @ shift.T + midway @ noise @ midway.T

        mount = perturbed(self._stated, self._mount_error)
        unlearned = 1 / (1 + self._floor_views)
        bob, rock = _SWAY_M**2 + unlearned * _MOUNT_M**2, _SWAY_RAD**2 + unlearned * _MOUNT_RAD**2
        level, sway = _level_axes(mount), np.diag([bob, rock, rock])
        local_from_optical = pose.matrix() @ mount
        # The doubt in the plane is added afterwards, in the axes that the camera turns out to have.
        # Tilted out of the floor, it would let a millimetre of height pass for centimetres of travel.
        in_place = PoseGaussian(local_from_optical, level.T @ sway @ level + _HELD)
        levelled = self._levelled = level_on_floor(view, in_place)
        if levelled:
            self._floor_views += 1
            error = step_between(local_from_optical, levelled.local_from_optical)
            self._mount_error += error / min(self._floor_views, _MOUNT_MEMORY)
            local_from_optical = levelled.local_from_optical
            mount = invert(pose.matrix()) @ local_from_optical
            level = _level_axes(mount)
            sway = level @ levelled.covariance @ level.T + _MAP_LEAN
        optical_from_planar = adjoint(invert(mount))[:, _PLANAR] @ _turn(-pose.yaw)
        covariance = optical_from_planar @ planar @ optical_from_planar.T + level.T @ sway @ level
        return PoseGaussian(local_from_optical, covariance)

    def correct(self, posterior: PoseGaussian, duration_s: float, measured: bool) -> Doubles:
        """Returns the camera's final pose. `measured`: the camera gave both this pose and the one before."""
        local_from_optical = posterior.local_from_optical
        mount = perturbed(self._stated, self._mount_error)
        if self._levelled:
            # The floor has the last word, or the map would lean a little further with every view.
            level = _level_axes(mount)
            off_level = level @ step_between(local_from_optical, self._levelled.local_from_optical)
            doubt = _MAP_LEAN + level @ self._levelled.covariance @ level.T
            local_from_optical = perturbed(
                local_from_optical, level.T @ _MAP_LEAN @ np.linalg.solve(doubt, off_level)
            )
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
        self._reckoning.learn(step if measured else None, in_base)
        return local_from_optical


def _level_axes(mount: Doubles) -> Doubles:
    """(3, 6): the height, roll and pitch within a perturbation of the camera."""
    axes = np.zeros((3, 6))
    axes[0, :3], axes[1:, 3:] = mount[2, :3], mount[:2, :3]
    return axes


def _turn(yaw: float) -> Doubles:
    """Rotates (x, y, yaw) perturbations."""
    return Pose2(yaw=yaw).matrix()[:3, :3]
