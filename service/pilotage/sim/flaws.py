"""What real depth cameras do wrong, beyond the standard sensor's noise."""

import math
from dataclasses import dataclass

import numpy as np

from pilotage.sim.sensor import Images

_PHANTOM_PX, _PHANTOM_M = 20, 1.0
_HOLE_PX = 8
_MAST_M = 0.07


@dataclass(frozen=True)
class Flaws:
    pitch_error_rad: float = 0.0
    """How much further down the camera looks than the robot says."""
    dive_rad_per_mps2: float = 0.0
    """How far it nods when the robot brakes."""
    exposure_swing: float = 0.0
    """Brightness wanders and jumps within this share of normal."""
    hole_share: float = 0.0
    """Of the depth image, lost in patches that change with every frame."""
    flying_pixels: bool = False
    """Edges give a depth between their two sides, not a hole."""
    phantom_share: float = 0.0
    """Of frames, in which a patch of 20 x 20 pixels reads 1 m."""
    body_in_view: bool = False
    """A mast of the robot's own covers a corner of the image."""
    depth_gain: float = 1.0

    def spoil(self, images: Images, time_s: float, unit_m: float, random: np.random.Generator) -> Images:
        depth, colour = images
        rows, columns = depth.shape
        if self.flying_pixels:
            left, right = np.roll(depth, 2, axis=1), np.roll(depth, -2, axis=1)
            between = left + random.random(depth.shape, np.float32) * (right.astype(np.float32) - left)
            depth = np.where((depth == 0) & (left > 0) & (right > 0), between.astype(np.uint16), depth)
        if self.hole_share:
            lost = random.random((rows // _HOLE_PX + 2, columns // _HOLE_PX + 2)) < self.hole_share
            row, column = random.integers(_HOLE_PX, size=2)
            depth = (
                depth
                * ~lost.repeat(_HOLE_PX, 0).repeat(_HOLE_PX, 1)[row : row + rows, column : column + columns]
            )
        if self.phantom_share and random.random() < self.phantom_share:
            row, column = random.integers((rows - _PHANTOM_PX, columns - _PHANTOM_PX))
            depth[row : row + _PHANTOM_PX, column : column + _PHANTOM_PX] = round(_PHANTOM_M / unit_m)
        if self.body_in_view:
            mast = np.s_[rows // 2 :, : columns // 8]
            depth[mast], colour[mast] = round(_MAST_M / unit_m), 30
        if self.exposure_swing:
            level = 0.5 * math.sin(2 * time_s) + math.copysign(0.5, math.sin(1.3 * time_s))
            colour = (colour * np.float32(1 + self.exposure_swing * level)).clip(max=255).astype(np.uint8)
        if self.depth_gain != 1:
            depth = np.rint(depth * self.depth_gain).clip(max=65535).astype(np.uint16)
        return depth, colour
