"""How a robot describes itself. The base frame is on the floor, under the point it turns about."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pilotage_protocol.model import Model

MAX_IMAGE_SIDE = 2048

Drive = Literal["differential", "bicycle", "omni"]
Side = Annotated[int, Field(ge=32, le=MAX_IMAGE_SIDE)]
Offset = Annotated[float, Field(ge=-2, le=2)]
Angle = Annotated[float, Field(ge=-math.pi, le=math.pi)]


class Body(Model):
    drive: Drive = "differential"
    radius_m: float = Field(ge=0.03, le=1.5)
    height_m: float = Field(ge=0.05, le=2.5)
    max_speed_mps: float = Field(ge=0.02, le=3)
    max_turn_radps: float = Field(ge=0.05, le=10)
    max_accel_mps2: float = Field(default=1.0, ge=0.05, le=20)
    """Also how hard it can brake."""
    max_turn_accel_radps2: float = Field(default=4.0, ge=0.1, le=100)
    footprint_m: Annotated[tuple[tuple[Offset, Offset], ...], Field(min_length=3, max_length=32)] | None = (
        None
    )
    """Corners in the base frame, for a robot that is not round."""
    wheelbase_m: float | None = Field(default=None, gt=0, le=3)
    max_steer_rad: float | None = Field(default=None, gt=0, lt=math.pi / 2)
    max_pan_rad: float = Field(default=0.0, ge=0, le=math.pi)
    max_pan_radps: float = Field(default=0.0, ge=0, le=10)
    dead_band_mps: float = Field(default=0.0, ge=0, le=0.5)
    actuation_delay_s: float = Field(default=0.0, ge=0, le=0.5)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.drive == "bicycle" and (self.wheelbase_m is None or self.max_steer_rad is None):
            raise ValueError("a bicycle drive needs wheelbase_m and max_steer_rad")
        if (self.max_pan_rad > 0) != (self.max_pan_radps > 0):
            raise ValueError("a pan axis needs both max_pan_rad and max_pan_radps")
        if self.dead_band_mps >= self.max_speed_mps:
            raise ValueError("dead_band_mps must be below max_speed_mps")
        return self

    @property
    def outer_radius_m(self) -> float:
        """Of the circle that holds the whole robot."""
        return max([self.radius_m, *(math.hypot(*corner) for corner in self.footprint_m or ())])


class Lens(Model):
    """A pinhole calibration. Pixel centres are at whole numbers."""

    width: Side
    height: Side
    fx: float = Field(ge=10, le=10_000)
    fy: float = Field(ge=10, le=10_000)
    cx: float = Field(ge=0, le=MAX_IMAGE_SIDE)
    cy: float = Field(ge=0, le=MAX_IMAGE_SIDE)
    distortion: tuple[float, ...] = ()
    """In OpenCV's order: k1, k2, p1, p2, then optionally k3, or k3 to k6."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if len(self.distortion) not in (0, 4, 5, 8):
            raise ValueError(f"distortion takes 0, 4, 5 or 8 coefficients, not {len(self.distortion)}")
        if self.cx > self.width or self.cy > self.height:
            raise ValueError("cx and cy lie outside the image; is the calibration for another resolution?")
        return self


class ColourLens(Lens):
    """A colour camera whose pixels are not aligned to the depth image."""

    translation_m: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """With `rotation_rad`, a rotation vector: takes points from the depth to the colour optical frame."""
    rotation_rad: tuple[Angle, Angle, Angle] = (0.0, 0.0, 0.0)


class Camera(Lens):
    """The depth camera and its mounting. It turns by yaw, then pitch, then roll."""

    height_m: float = Field(ge=0.03, le=2.5)
    forward_m: Offset = 0.0
    left_m: Offset = 0.0
    yaw_rad: Angle = 0.0
    pitch_rad: float = Field(default=0.0, ge=-math.pi / 2, le=math.pi / 2)
    """Positive looks down."""
    roll_rad: Angle = 0.0
    depth_scale_m: float = Field(default=0.001, ge=1e-5, le=0.1)
    colour: ColourLens | None = None

    @property
    def colour_lens(self) -> Lens:
        """The calibration that colour images follow."""
        return self.colour or self
