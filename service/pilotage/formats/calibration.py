"""Camera calibrations, as ROS and OpenCV save them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, Field, ValidationError

from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.hardware import Lens

MAX_FILE_BYTES = 100_000


class _Matrix(BaseModel):
    data: Annotated[list[float], Field(min_length=9, max_length=9)]


class _Projection(BaseModel):
    data: Annotated[list[float], Field(min_length=12, max_length=12)]


class _Coefficients(BaseModel):
    data: tuple[float, ...] = ()


class _CameraInfo(BaseModel):
    image_width: int
    image_height: int
    camera_matrix: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial", ""] = "plumb_bob"
    distortion_coefficients: _Coefficients = _Coefficients()
    projection_matrix: _Projection | None = None


def read_calibration(path: str | Path, rectified: bool = False) -> Lens:
    """The lens of the raw images, or of those that ROS has rectified."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PilotageError(f"cannot read the calibration {path}: {error.strerror}") from error
    if len(content) > MAX_FILE_BYTES:
        raise PilotageError(
            f"{path} is larger than the {MAX_FILE_BYTES // 1000} kB that a calibration may be"
        )
    try:
        # OpenCV's first line is not YAML. The base loader builds only strings, and passes over OpenCV's tags.
        document = yaml.load(re.sub(rb"%YAML:[\d.]+", b"", content), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise PilotageError(f"{path} is not YAML: {' '.join(str(error).split())[:200]}") from error
    if not isinstance(document, dict):
        raise PilotageError(
            f"{path} is not a calibration: it has no image_width, image_height or camera_matrix"
        )
    return lens_from(document, rectified, str(path))


def lens_from(fields: Mapping[str, object], rectified: bool, source: str) -> Lens:
    """`fields` are named as in a calibration file."""
    try:
        info = _CameraInfo.model_validate(fields)
        fx, _, cx, _, fy, cy, *_ = info.camera_matrix.data
        distortion = () if rectified else info.distortion_coefficients.data
        if rectified and info.projection_matrix and info.projection_matrix.data[0]:
            fx, _, cx, _, _, fy, cy, *_ = info.projection_matrix.data
        if not any(distortion[8:]):  # OpenCV pads its rational model to 14.
            distortion = distortion[:8]
        width, height = info.image_width, info.image_height
        return Lens(width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy, distortion=distortion)
    except ValidationError as error:
        cause = describe_invalid(error.errors())
        raise PilotageError(f"{source} is not a valid calibration: {cause}") from error
