"""The bodies of HTTP requests and answers."""

from typing import Annotated, Literal

from pydantic import Field

from pilotage_protocol.messages import Coordinate, Name
from pilotage_protocol.model import Model
from pilotage_protocol.reasons import Reason

GoalState = Literal["queued", "active", "paused", "succeeded", "failed", "cancelled", "preempted"]
RobotState = Literal["idle", "driving", "waiting", "paused", "stopped", "disconnected"]
Tracking = Literal["good", "degraded", "lost"]
Key = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
"""A public Curve25519 key."""


class GoalRequest(Model):
    x: Coordinate
    y: Coordinate
    yaw: Coordinate | None = None
    """The heading to finish at. Without it, any will do."""
    tolerance_m: float = Field(default=0.15, ge=0.05, le=10)
    timeout_s: float = Field(default=600.0, gt=0, le=86_400)
    """Counted while the goal is active."""
    frame: Literal["map", "robot"] = "map"
    map_id: Name | None = None
    """Refuse the goal unless the robot is in this map."""
    id: Name | None = None
    """Makes the request safe to repeat."""
    queue: bool = False
    dwell_s: float = Field(default=0.0, ge=0, le=86_400)
    """How long to stay at the goal before it succeeds."""


class Goal(Model):
    """Coordinates are in the map frame, and times in seconds since the Unix epoch."""

    id: str
    x: float
    y: float
    yaw: float | None
    tolerance_m: float
    state: GoalState
    reason: Reason | None = None
    distance_m: float | None = None
    """In a straight line from the robot: now, or when the goal ended."""
    created_at: float
    started_at: float | None = None
    finished_at: float | None = None

    @property
    def finished(self) -> bool:
        return self.finished_at is not None


class Pose(Model):
    x: float
    y: float
    yaw: float


class Latency(Model):
    """From a frame's arrival to its command leaving, over recent frames."""

    p50: float
    p99: float


class MountError(Model):
    """How the camera is mounted, as the floor shows it, less what the robot states."""

    pitch_rad: float
    """Positive when it looks further down than stated."""
    roll_rad: float
    height_m: float


class RobotStatus(Model):
    name: str
    connected: bool
    state: RobotState
    reason: Reason | None
    detail: str | None
    """Words that go with the reason, such as what the robot gave for its own stop."""
    tracking: Tracking
    pose: Pose | None
    pose_std: Pose | None
    pose_age_s: float | None
    map_id: str
    localised: bool
    goal: Goal | None
    """The active or paused goal."""
    controller: str
    speed_cap_mps: float | None = None
    drift_m: float | None = None
    """The standard deviation of the position, counting errors that the map has taken on."""
    mount_error: MountError | None = None
    rates_hz: dict[str, float]
    latency_ms: Latency | None
    dropped_frames: int


class RobotChange(Model):
    """The part of a status whose changes are events."""

    connected: bool
    state: RobotState
    reason: Reason | None
    detail: str | None
    tracking: Tracking
    map_id: str


class Event(Model):
    id: int
    """One more than that of the event before."""
    time: float
    """In seconds since the Unix epoch."""
    robot: str
    type: Literal["goal", "robot"]
    goal: Goal | None = None
    """For a goal event: the goal as it has become."""
    status: RobotChange | None = None
    """For a robot event."""


class PairingRequest(Model):
    name: Name
    public_key: Key


class PairingAnswer(Model):
    address: str
    """Where the service listens for robots."""
    service_key: Key


class Problem(Model):
    """The body of every 4xx answer."""

    reason: Reason
    detail: str
