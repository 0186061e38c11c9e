"""What people and the link can tell a navigator."""

from dataclasses import dataclass

from pilotage.geometry import Pose2
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import GoalRequest


class RefusedError(PilotageError):
    """The order was not carried out, and nothing changed."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True)
class Submit:
    request: GoalRequest
    goal_id: str
    """The request's own `id` where it has one."""


@dataclass(frozen=True)
class Cancel:
    goal_id: str


@dataclass(frozen=True)
class Pause:
    pass


@dataclass(frozen=True)
class Continue:
    pass


@dataclass(frozen=True)
class Stop:
    """Latches until `Resume`, and cancels every goal."""

    reason: Reason = Reason.STOPPED
    detail: str | None = None


@dataclass(frozen=True)
class Resume:
    pass


@dataclass(frozen=True)
class Steer:
    """Drives by hand for a moment, and pauses any goal. Repeat it for as long as the control is held."""

    forward_mps: float
    turn_radps: float


@dataclass(frozen=True)
class LetGo:
    """Ends steering at once. A goal that it paused stays paused."""


@dataclass(frozen=True)
class CapSpeed:
    max_mps: float | None


@dataclass(frozen=True)
class SwitchController:
    name: str


@dataclass(frozen=True)
class Place:
    """The robot has been set down at this pose in its map. Its goals are cancelled."""

    pose: Pose2


@dataclass(frozen=True)
class Restart:
    """Throws away the state of a stage whose step raised or was abandoned. Stop the robot first."""

    stage: str


@dataclass(frozen=True)
class Link:
    """Losing the robot fails its goals, so that its return cannot set it moving."""

    connected: bool


@dataclass(frozen=True)
class Tick:
    """Lets time pass when nothing else happens, so that goals time out. Send a few a second."""


Order = (
    Submit
    | Cancel
    | Pause
    | Continue
    | Stop
    | Resume
    | Steer
    | LetGo
    | CapSpeed
    | SwitchController
    | Restart
    | Place
    | Link
    | Tick
)
