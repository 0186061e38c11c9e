"""The headers on the stream between a robot and the service."""

from typing import Annotated, Literal

from pydantic import Field

from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.model import Model
from pilotage_protocol.plan import Command, Plan

MAX_APPLIED = 100
MAX_LATENCY_S = 60.0
MAX_TEXT = 500
FRAMES_IN_FLIGHT = 4
HEARTBEAT_S = 0.25
SILENCE_S = 2.0
"""A peer that has said nothing for this long is taken to be gone."""
NO_EXTERNAL_POSE = (
    "pose is not supported: the service tracks from the camera. Send odometry or reference_pose"
)

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
PlanarPose = tuple[Coordinate, Coordinate, Coordinate]
Stamp = Annotated[int, Field(ge=0, lt=2**63)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]


class RobotStop(Model):
    """A stop latched on the robot. Numbered, so that a late release cannot undo a newer one."""

    number: int = Field(ge=1)
    reason: Text


class Holds(Model):
    """What holds a robot back at the service. The robot keeps a copy, for a service that has forgotten."""

    stop: Literal["stopped", "stopped_on_robot", "internal_error", "map_full"] | None = None
    detail: Text | None = None
    paused: bool = False
    speed_cap_mps: float | None = Field(default=None, gt=0)


class Hello(Model):
    type: Literal["hello"] = "hello"
    name: Name
    run_id: Name
    """Random, and the same on every reconnection of one run of the robot's program."""
    body: Body
    camera: Camera | None
    start: PlanarPose | None = None
    stop: RobotStop | None = None
    holds: Holds = Holds()
    """From the latest `Held`."""


class FrameHeader(Model):
    """Followed by two parts, depth and colour; an absent image is an empty part."""

    type: Literal["frame"] = "frame"
    sequence: Stamp
    """Counts every frame given to the SDK, so that a gap shows frames dropped on the robot."""
    stamp_ns: Stamp
    frame_number: Stamp | None = None
    applied: tuple[tuple[Stamp, Command], ...] = Field(default=(), max_length=MAX_APPLIED)
    """The latest changes of the command given to the wheels, oldest first."""
    latency_s: float = Field(default=0.0, ge=0, le=MAX_LATENCY_S)
    """The age of the latest plan when it reached the robot."""
    odometry: PlanarPose | None = None
    pan_rad: float = Field(default=0.0, ge=-7, le=7)
    pose: PlanarPose | None = None
    reference_pose: PlanarPose | None = None


class Heartbeat(Model):
    type: Literal["heartbeat"] = "heartbeat"
    stop: RobotStop | None = None
    sent_ns: Stamp | None = None
    """The welcome echoes it, so that the robot can time the round trip."""


class Goodbye(Model):
    type: Literal["goodbye"] = "goodbye"


class Welcome(Model):
    """Answers a hello, and each heartbeat of a robot that the service knows."""

    type: Literal["welcome"] = "welcome"
    sent_ns: Stamp | None = None


class Ack(Model):
    """Every frame up to `sequence` has left the link."""

    type: Literal["ack"] = "ack"
    sequence: Stamp


class Release(Model):
    type: Literal["release"] = "release"
    stop_number: int


class Held(Model):
    """Comes before the welcome to a hello, and whenever the holds change."""

    type: Literal["held"] = "held"
    holds: Holds


class Refusal(Model):
    type: Literal["refusal"] = "refusal"
    code: Literal["unknown_robot", "name_in_use", "unsupported", "bad_message"]
    """In order: say hello; say it again later; give up; that one message was dropped."""
    reason: Text


FromRobot = Hello | FrameHeader | Heartbeat | Goodbye
FromService = Welcome | Ack | Plan | Release | Held | Refusal | Goodbye
