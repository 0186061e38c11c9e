"""Shots without a device."""

import time

from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_client.cameras.shot import Calibration, Shot


def camera_with(**changes):
    return STANDARD_CAMERA.model_copy(update=changes)


def shot_of(depth, camera):
    return Shot(
        Calibration("", "", "", 30, camera, camera.depth_scale_m, None), 0, time.monotonic_ns(), depth, None
    )
