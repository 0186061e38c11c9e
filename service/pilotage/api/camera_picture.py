"""What the robot sees, and what its map says that it should. Pictures are RGB."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.frame import Frame
from pilotage.mapping.anchor import Anchor
from pilotage.mapping.view import Bytes
from pilotage_protocol.hardware import Camera
from pilotage_protocol.images import encode_colour

_FARTHEST_SHADE_M = 6.0
_THUMBNAIL_WIDTH = 440
_CLAY = 215

_SHADES = cv2.applyColorMap(np.linspace(240, 40, 256, dtype=np.uint8)[:, None], cv2.COLORMAP_MAGMA)[
    ..., ::-1
].copy()
_SHADES[0] = 0


def camera_jpeg(frame: Frame, camera: Camera) -> bytes:
    return encode_colour(shaded_depth(frame.depth, camera) if frame.colour is None else frame.colour)


def shaded_depth(depth: NDArray[np.uint16], camera: Camera) -> Bytes:
    """Yellow is near, violet is far, and black is no reading."""
    farness = cv2.convertScaleAbs(depth, alpha=254 * camera.depth_scale_m / _FARTHEST_SHADE_M, beta=1)
    return np.asarray(cv2.applyColorMap(farness * ((depth != 0) & (depth != 65535)), _SHADES), np.uint8)


def rendered_view(anchor: Anchor) -> Bytes:
    """Lit from the camera, so that shape shows even without colour. Black is not mapped."""
    level = anchor.levels[0]
    light = (0.72 + 0.28 * np.abs(level.normal[2])) * (level.depth_m > 0)
    paint = np.full(3, _CLAY, np.uint8) if anchor.colour is None else anchor.colour
    return np.asarray(paint * light[..., None], np.uint8)


def thumbnail(image: NDArray[Any]) -> NDArray[Any]:
    """Picks pixels, since depth must not be averaged."""
    height, width = image.shape[:2]
    stride = math.ceil(width / _THUMBNAIL_WIDTH)
    return np.asarray(cv2.resize(image, (width // stride, height // stride), interpolation=cv2.INTER_NEAREST))
