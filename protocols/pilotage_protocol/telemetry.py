"""What watchers are sent, and what a driver's seat may set. Coordinates are in the map frame."""

import base64
import zlib
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import ConfigDict, Field, PlainSerializer

from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import Name
from pilotage_protocol.model import Model
from pilotage_protocol.plan import Channel, Command
from pilotage_protocol.schemas import Event, Pose, RobotStatus

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Topic = Literal[
    "status",
    "plan",
    "event",
    "setup",
    "belief",
    "rollouts",
    "map",
    "cost_to_go",
    "trackability",
    "colour",
    "depth",
    "model",
]
DEFAULT_TOPICS: tuple[Topic, ...] = ("status", "plan", "event")
DEFAULT_RATE_HZ = 10.0
NO_VALUE = 255

Path = list[tuple[float, float]]
Binary = Annotated[bytes, PlainSerializer(lambda data: base64.b64encode(data).decode(), when_used="json")]
"""In standard base64. Pydantic's own is the URL-safe kind, which browsers do not read."""


class _WithBytes(Model):
    model_config = ConfigDict(val_json_bytes="base64")


class Raster(_WithBytes):
    """Square cells on the floor, row by row. Columns run along the origin's x, and rows along its y."""

    origin: Pose
    """The middle of the first cell."""
    cell_m: float
    columns: int
    rows: int
    step: float
    levels: Binary
    """A zlib stream of one byte a cell. Its value is that many steps, unless the byte is `NO_VALUE`."""

    def values(self) -> "NDArray[np.float64]":
        """(rows, columns), with NaN where there is no value."""
        import numpy as np

        levels = np.frombuffer(zlib.decompress(self.levels), np.uint8).reshape(self.rows, self.columns)
        return np.where(levels == NO_VALUE, np.nan, levels * self.step)


class StatusMessage(Model):
    type: Literal["status"] = "status"
    time: float
    """In seconds since the Unix epoch."""
    status: RobotStatus


class PlanMessage(Model):
    type: Literal["plan"] = "plan"
    command: Command
    """The first that the wheels were sent."""
    path: Path
    """Where the controller's chosen commands lead."""
    route: Path


class EventMessage(Model):
    type: Literal["event"] = "event"
    event: Event


class SetupMessage(Model):
    type: Literal["setup"] = "setup"
    map_id: str
    body: Body
    camera: Camera
    margin_m: float
    """Kept between the body and obstacles. Tracking is poor where it would gain more error than this."""


class BeliefMessage(Model):
    type: Literal["belief"] = "belief"
    pose: Pose
    covariance: list[tuple[float, float, float]]
    """Of x, y and yaw."""
    forward_mps: float
    turn_radps: float
    pan_rad: float


class RolloutsMessage(Model):
    type: Literal["rollouts"] = "rollouts"
    valid: list[Path]
    rejected: list[Path]


class MapMessage(Model):
    type: Literal["map"] = "map"
    seen: Raster
    """1 or 0."""
    clearance_m: Raster
    """To the nearest obstacle, up to a little more than the robot needs."""
    far_clearance_m: Raster
    """The same for obstacles seen only from afar, whose places are not sure."""


class CostToGoMessage(Model):
    type: Literal["cost_to_go"] = "cost_to_go"
    cost_m: Raster | None
    """In metres of open floor. None while there is no route."""


class TrackabilityMessage(Model):
    type: Literal["trackability"] = "trackability"
    error_m: Raster
    """What tracking is expected to gain at each place, in the worst of the directions to face."""
    blinding: Raster
    """1 where the camera has gone blind."""


class PictureMessage(_WithBytes):
    type: Literal["colour", "depth", "model"]
    jpeg: Binary | None
    """None if there is no such picture."""


Message = Annotated[
    StatusMessage
    | PlanMessage
    | EventMessage
    | SetupMessage
    | BeliefMessage
    | RolloutsMessage
    | MapMessage
    | CostToGoMessage
    | TrackabilityMessage
    | PictureMessage,
    Field(discriminator="type"),
]


class ServiceInfo(Model):
    version: str
    controllers: list[str]
    read_only: bool
    """Whether the caller's token may only read."""
    latest_event_id: int


class ControllerRequest(Model):
    name: Name


class SpeedCapRequest(Model):
    max_mps: float | None = Field(ge=0.02, le=100)
    """Null lifts the cap."""


class SteeringRequest(Model):
    forward_mps: Channel = 0.0
    turn_radps: Channel = 0.0
    seen_at: float | None = None
    """The `time` of the last status that the driver saw. The request is refused if that is too long ago."""
