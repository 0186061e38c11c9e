"""What the robot sees."""

import cv2
import numpy as np

from pilotage.frame import Frame
from pilotage_protocol.hardware import Camera
from pilotage_protocol.images import encode_colour

_FARTHEST_SHADE_M = 6.0


def camera_jpeg(frame: Frame, camera: Camera) -> bytes:
    """Without colour, depth: red is near, blue is far, and black is no reading."""
    if frame.colour is not None:
        return encode_colour(frame.colour)
    nearness = np.clip(1 - frame.depth * (camera.depth_scale_m / _FARTHEST_SHADE_M), 0.05, 1)
    shades = np.asarray(cv2.applyColorMap((255 * nearness).astype(np.uint8), cv2.COLORMAP_TURBO), np.uint8)
    shades[np.isin(frame.depth, (0, 65535))] = 0
    return encode_colour(shades[..., ::-1])
