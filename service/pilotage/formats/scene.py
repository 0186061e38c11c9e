"""Scene files: a floor, upright boxes and cylinders, and the tasks to drive among them."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.model import Model

MAX_FILE_BYTES = 20_000_000
MAX_SHAPES = 20_000
_COMMENT_LINE = re.compile(rb"(?m)^(\xef\xbb\xbf)?[ \t]*//.*")


def _ordered(bounds: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    x_min, y_min, x_max, y_max = bounds
    if x_min >= x_max or y_min >= y_max:
        raise ValueError("must be [xmin, ymin, xmax, ymax], with each minimum below its maximum")
    return bounds


Coordinate = Annotated[float, Field(ge=-1000, le=1000)]
Extent = Annotated[float, Field(gt=0, le=2000)]
Share = Annotated[float, Field(ge=0, le=1)]
Colour = tuple[Share, Share, Share]
Bounds = Annotated[tuple[Coordinate, Coordinate, Coordinate, Coordinate], AfterValidator(_ordered)]
Texture = Literal["plain", "pattern"]


class Floor(Model):
    bounds: Bounds
    colour: Colour = (0.6, 0.5, 0.4)
    texture: Texture = "pattern"


class Shape(Model):
    kind: Literal["box", "cylinder"] = "box"
    label: str = ""
    centre: tuple[Coordinate, Coordinate, Coordinate]
    size: tuple[Extent, Extent, Extent]
    """Full extents along the shape's own axes."""
    yaw: float = 0.0
    colour: Colour = (0.7, 0.7, 0.7)
    texture: Texture | Literal["reflective"] = "pattern"
    """A reflective box mirrors the room in its broad sides. Depth still reads its surface."""

    @model_validator(mode="after")
    def _cylinders_are_round_and_matt(self) -> Self:
        if self.kind == "cylinder" and self.size[0] != self.size[1]:
            raise ValueError("a cylinder's size must be [diameter, diameter, height]")
        if self.kind == "cylinder" and self.texture == "reflective":
            raise ValueError("only a box can be reflective")
        return self

    @property
    def bottom_m(self) -> float:
        return self.centre[2] - self.size[2] / 2

    @property
    def top_m(self) -> float:
        return self.centre[2] + self.size[2] / 2


class Zone(Model):
    kind: Literal["dark", "plain_floor", "drop"]
    """A camera inside a dark zone sees nothing; a plain floor has no texture; a drop is a step down."""
    bounds: Bounds
    depth_m: Extent = 0.15
    """Of a drop."""

    def contains(self, x: float, y: float) -> bool:
        x_min, y_min, x_max, y_max = self.bounds
        return x_min <= x <= x_max and y_min <= y <= y_max


class Walker(Model):
    route: tuple[tuple[Coordinate, Coordinate], ...] = Field(min_length=1, max_length=1000)
    speed_mps: float = Field(default=1.0, gt=0, le=10)
    wait_s: float = Field(default=0.0, ge=0)
    """At the first point."""
    loop: bool = False
    courtesy_m: float = Field(default=0.45, ge=0)
    """It waits rather than come nearer to the robot than this."""
    radius_m: Extent = 0.2
    height_m: Extent = 1.7
    colour: Colour = (0.3, 0.35, 0.6)


class Task(Model):
    start: tuple[Coordinate, Coordinate, float]
    goal: tuple[Coordinate, Coordinate]
    shortest_m: float = Field(gt=0)
    """For the standard robot's disc."""
    narrowest_m: float | None = None
    """The tightest gap on the widest route."""


class Scene(Model):
    name: str = Field(min_length=1, max_length=200)
    floor: Floor
    shapes: tuple[Shape, ...] = Field(default=(), max_length=MAX_SHAPES)
    zones: tuple[Zone, ...] = Field(default=(), max_length=100)
    walkers: tuple[Walker, ...] = Field(default=(), max_length=100)
    tasks: tuple[Task, ...] = ()
    tour: bool = False
    """The tasks are meant to be driven one after another, with one map."""
    way_round: bool | None = None
    """Whether a longer route avoids the zones."""


def read_scene(path: str | Path) -> Scene:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PilotageError(f"cannot read the scene {path}: {error.strerror}") from error
    if len(content) > MAX_FILE_BYTES:
        raise PilotageError(f"{path} is larger than the {MAX_FILE_BYTES // 10**6} MB that a scene may be")
    try:
        return Scene.model_validate(json.loads(_COMMENT_LINE.sub(b"", content)))
    except ValidationError as error:
        # The first cause only: a bad item also makes its whole list invalid.
        raise PilotageError(f"{path} is not a valid scene: {describe_invalid(error.errors()[:1])}") from error
    except (ValueError, RecursionError) as error:
        raise PilotageError(f"{path} is not JSON: {error}") from error
