"""What the filter knows after one frame."""

from dataclasses import dataclass
from typing import Literal

from pilotage.frame import Frame
from pilotage.geometry import Doubles, Floats, Pose2
from pilotage.mapping.pinhole import Pinhole
from pilotage.mapping.view import View
from pilotage.motion import Slip, Twist
from pilotage_protocol.schemas import MountError

Tracking = Literal["good", "degraded", "lost"]


@dataclass(frozen=True)
class Belief:
    frame: Frame
    view: View
    """Things that move are left out of its levels, but not out of its detail."""
    local_from_optical: Doubles
    covariance: Doubles
    """6x6, of the camera's translation and then rotation, in its own optical frame."""
    pose: Pose2
    """The base in the local frame, whose z = 0 is the floor."""
    pose_covariance: Doubles
    """3x3, of x, y and yaw relative to the map around the robot."""
    velocity: Twist
    slip: Slip
    """How far the base strays from its commands."""
    prior_slip: Slip
    """How far it strays from the filter's prediction: from odometry, where that is sent."""
    tracking: Tracking
    aligned: bool
    """The frame was aligned to the map, or starts a piece of it, and so may be fused."""
    mount_error: MountError | None
    """None until the floor has been seen."""

    @property
    def depth_m(self) -> Floats:
        """About 320x240, undistorted and not averaged; 0 is no reading."""
        return self.view.detail.depth_m

    @property
    def depth_pinhole(self) -> Pinhole:
        return self.view.detail.pinhole
