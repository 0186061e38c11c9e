"""A robot's goals, and whether it may move at all."""

import math
from dataclasses import dataclass

from pilotage.core.orders import RefusedError, Stop
from pilotage.geometry import Pose2
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal, GoalRequest, GoalState

MAX_QUEUED_GOALS = 1000
MAX_FINISHED_GOALS = 1000


@dataclass(frozen=True)
class Target:
    """The goal to drive to now, in the map frame."""

    number: int
    """New each time driving starts or continues, so that stages drop what they knew of the last."""
    goal_id: str
    x: float
    y: float
    yaw: float | None
    tolerance_m: float
    dwell_s: float
    frame: str
    """The one in which the goal was given."""


class Mission:
    """The goal state machine. The first open goal is the active or paused one."""

    def __init__(self) -> None:
        self.goals: dict[str, Goal] = {}
        self.target: Target | None = None
        self.stop: Stop | None = None
        self.connected = True
        self.paused = False
        self._requests: dict[str, GoalRequest] = {}
        self._open: list[str] = []
        self._targets_set = 0
        self._now_s = 0.0
        self._active_s = 0.0
        self._pose: Pose2 | None = None

    @property
    def current(self) -> Goal | None:
        return self.goal(self._open[0]) if self._open else None

    def goal(self, goal_id: str) -> Goal:
        if goal_id not in self.goals:
            raise RefusedError(Reason.NOT_FOUND, "this robot has no goal with that id")
        goal = self.goals[goal_id]
        if goal.finished or self._pose is None:
            return goal
        return goal.model_copy(update={"distance_m": math.dist((goal.x, goal.y), self._pose[:2])})

    def advance(self, now_s: float, pose: Pose2 | None) -> None:
        """Call before anything else that happens at this time."""
        if self.target:
            self._active_s += now_s - self._now_s
        self._now_s, self._pose = now_s, pose
        if self.target and self._active_s > self._requests[self._open[0]].timeout_s + self.target.dwell_s:
            self.conclude(Reason.TIMED_OUT)

    def is_repeat(self, goal_id: str, request: GoalRequest) -> bool:
        if self._requests.get(goal_id, request) != request:
            raise RefusedError(Reason.ID_IN_USE, f"goal {goal_id} exists with another body")
        return goal_id in self._requests

    def require_ready(self) -> None:
        if self.stop:
            raise RefusedError(self.stop.reason, "the robot is stopped; resume it first")
        if not self.connected:
            raise RefusedError(Reason.DISCONNECTED, "the robot is not connected")

    def submit(self, goal_id: str, request: GoalRequest, place: Pose2) -> None:
        """`place` is the request's pose in the map frame."""
        self.require_ready()
        if not request.queue:
            self._close_all("preempted", Reason.REPLACED)
        elif len(self._open) > MAX_QUEUED_GOALS:
            raise RefusedError(Reason.QUEUE_FULL, f"{MAX_QUEUED_GOALS} goals are queued already")
        self.goals[goal_id] = Goal(
            id=goal_id,
            x=place.x,
            y=place.y,
            yaw=None if request.yaw is None else place.yaw,
            tolerance_m=request.tolerance_m,
            state="queued",
            created_at=self._now_s,
        )
        self._requests[goal_id] = request
        self._open.append(goal_id)
        if len(self._open) == 1:
            self._start_first()

    def cancel(self, goal_id: str) -> None:
        if not self.goal(goal_id).finished:
            was_first = goal_id == self._open[0]
            self._close(goal_id, "cancelled", Reason.CANCELLED)
            if was_first:
                self._start_first()

    def cancel_all(self) -> None:
        self._close_all("cancelled", Reason.CANCELLED)

    def set_paused(self, paused: bool) -> None:
        """A pause holds for new goals too, until it is lifted."""
        if paused != self.paused:
            self.paused = paused
            self._start_first()

    def latch(self, stop: Stop) -> None:
        self.stop = stop
        self._close_all("cancelled", stop.reason)

    def resume(self) -> None:
        if self.stop:
            self.stop, self.paused = None, False

    def set_connected(self, connected: bool) -> None:
        self.connected = connected
        if not connected:
            self._close_all("failed", Reason.DISCONNECTED)

    def conclude(self, outcome: Reason) -> None:
        """Ends the active goal. A failure takes the queue with it."""
        if outcome is Reason.ARRIVED:
            self._close(self._open[0], "succeeded", outcome)
            self._start_first()
        else:
            self._close(self._open[0], "failed", outcome)
            self._close_all("cancelled", Reason.EARLIER_GOAL_FAILED)

    def _start_first(self) -> None:
        self.target = None
        if not self._open:
            return
        goal = self.goals[self._open[0]]
        if goal.started_at is None:
            self._active_s = 0.0
        self.goals[goal.id] = goal.model_copy(
            update={
                "state": "paused" if self.paused else "active",
                "reason": Reason.PAUSED if self.paused else None,
                "started_at": self._now_s if goal.started_at is None else goal.started_at,
            }
        )
        if not self.paused:
            self._targets_set += 1
            request = self._requests[goal.id]
            self.target = Target(
                self._targets_set,
                goal.id,
                goal.x,
                goal.y,
                goal.yaw,
                goal.tolerance_m,
                request.dwell_s,
                request.frame,
            )

    def _close(self, goal_id: str, state: GoalState, reason: Reason) -> None:
        ending = {"state": state, "reason": reason, "finished_at": self._now_s}
        self.goals[goal_id] = self.goal(goal_id).model_copy(update=ending)
        self._open.remove(goal_id)
        if len(self.goals) - len(self._open) > MAX_FINISHED_GOALS:
            oldest = next(key for key, goal in self.goals.items() if goal.finished and key != goal_id)
            del self.goals[oldest], self._requests[oldest]

    def _close_all(self, state: GoalState, reason: Reason) -> None:
        self.target = None
        while self._open:
            self._close(self._open[0], state, reason)
