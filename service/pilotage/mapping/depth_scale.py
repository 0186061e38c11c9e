"""Checks the unit of depth against the floor, whose distance follows from the camera's mounting."""

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import base_from_optical
from pilotage_protocol.hardware import Camera

_STRIDE = 8
_LEAST_SLOPE = 0.3


def wrong_floor_ratio(depth: NDArray[np.uint16], camera: Camera) -> float | None:
    """The floor's measured distance over its expected one, if it seems much too near or too far."""
    rows, columns = np.ogrid[: camera.height : _STRIDE, : camera.width : _STRIDE]
    right, down, ahead, _ = base_from_optical(camera)[2]
    fall = -(right * (columns - camera.cx) / camera.fx + down * (rows - camera.cy) / camera.fy + ahead)
    readings = depth[::_STRIDE, ::_STRIDE]
    steep = fall > min(_LEAST_SLOPE, fall.max() / 2)
    ratios = (readings * camera.depth_scale_m * fall / camera.height_m)[steep & (readings > 0)]
    if len(ratios) < 0.2 * steep.sum():
        return None
    ratio = float(np.median(ratios))
    # A floor gives one ratio in every row, which a wall does not; but nothing real is ten times out.
    level = np.mean(abs(ratios / ratio - 1) < 0.1) > 0.6
    return ratio if (level and not 0.7 < ratio < 1.4) or not 0.1 < ratio < 10 else None


def describe_floor_ratio(ratio: float, camera: Camera) -> str:
    return (
        f"the floor seems {ratio * camera.height_m:.3g} m below the camera, not {camera.height_m:g} m: "
        "unless it faces a platform or a drop, check the camera's depth_scale_m and height_m"
    )
