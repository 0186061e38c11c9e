"""librealsense's calibration in our terms."""

import math
from typing import Any

import numpy as np

from pilotage_client.cameras.shot import CameraError
from pilotage_protocol.hardware import ColourLens, Lens

# Despite their names, librealsense projects through all three as OpenCV does, to well within a pixel.
_LIKE_OPENCV = ("brown_conrady", "modified_brown_conrady", "inverse_brown_conrady")


def lens_of(profile: Any, stride: int = 1) -> Lens:
    """Of the image that keeps every `stride`-th row and column, from the first."""
    intrinsics = profile.get_intrinsics()
    distorts = intrinsics.model.name != "none" and any(intrinsics.coeffs)
    if distorts and intrinsics.model.name not in _LIKE_OPENCV:
        raise CameraError(f"the camera's lens model, {intrinsics.model.name}, is not supported")
    return Lens(
        width=math.ceil(intrinsics.width / stride),
        height=math.ceil(intrinsics.height / stride),
        fx=intrinsics.fx / stride,
        fy=intrinsics.fy / stride,
        cx=intrinsics.ppx / stride,
        cy=intrinsics.ppy / stride,
        distortion=intrinsics.coeffs if distorts else (),
    )


def colour_lens_of(colour: Any, depth: Any) -> ColourLens:
    extrinsics = depth.get_extrinsics_to(colour)
    rotation = np.reshape(extrinsics.rotation, (3, 3), order="F")
    sine_axis = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]] / 2
    angle_rad = math.atan2(np.linalg.norm(sine_axis), (np.trace(rotation) - 1) / 2)
    return ColourLens(
        **lens_of(colour).model_dump(),
        translation_m=extrinsics.translation,
        rotation_rad=(sine_axis / np.sinc(angle_rad / math.pi)).tolist(),
    )
