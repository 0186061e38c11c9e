"""What the SDK and the HTTP clients raise."""

from pilotage_protocol.errors import PilotageError
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal


class FrameError(PilotageError, ValueError):
    """`send` was given something that it cannot use. The robot carries on."""


class RobotError(PilotageError, RuntimeError):
    """The robot cannot drive, and a new `Robot` is needed."""


class ServiceError(PilotageError):
    """An HTTP request failed. `status_code` is None if there was no answer."""

    def __init__(self, message: str, status_code: int | None = None, reason: Reason | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code
        self.reason = reason


class GoalError(PilotageError):
    """A goal ended without success."""

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        self.goal = goal
        self.reason = goal.reason

    def __str__(self) -> str:
        return f"goal {self.goal.id} {self.goal.state}: {self.reason}"
