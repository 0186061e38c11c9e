"""Camera calibrations, as ROS and OpenCV save them."""

import re
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, Field, ValidationError

from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.hardware import Lens

MAX_FILE_BYTES = 100_000


class _Matrix(BaseModel):
    data: Annotated[list[float], Field(min_length=9, max_length=9)]


class _Coefficients(BaseModel):
    data: tuple[float, ...] = ()


class _CameraInfo(BaseModel):
    image_width: int
    image_height: int
    camera_matrix: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial", ""] = "plumb_bob"
    distortion_coefficients: _Coefficients = _Coefficients()


def read_calibration(path: str | Path) -> Lens:
    """The lens of the raw images. The rectification and projection matrices are not used."""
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
        document = yaml.load(re.sub(rb"%YAML:.*", b"", content), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise PilotageError(f"{path} is not YAML: {' '.join(str(error).split())[:200]}") from error
    if not isinstance(document, dict):
        raise PilotageError(
            f"{path} is not a calibration: it has no image_width, image_height or camera_matrix"
        )
    try:
        info = _CameraInfo.model_validate(document)
        fx, _, cx, _, fy, cy, *_ = info.camera_matrix.data
        return Lens(
            width=info.image_width,
            height=info.image_height,
            fx=fx,
            fy=fy,
            cx=cx,
            cy=cy,
            distortion=info.distortion_coefficients.data,
        )
    except ValidationError as error:
        raise PilotageError(
            f"{path} is not a valid calibration: {describe_invalid(error.errors())}"
        ) from error
