"""One robot's goals and how they ended, through restarts of its program and of the service."""

from pilotage.core.mission import Mission
from pilotage.core.orders import RefusedError
from pilotage.runtime.clock import now_s
from pilotage.runtime.events import EventLog
from pilotage.runtime.logs import logger
from pilotage.runtime.store import Store
from pilotage_protocol.model import Model
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal, GoalRequest, GoalState

MAX_ENDED_GOALS = 1000


class _Record(Model):
    request: GoalRequest
    goal: Goal


class Ledger:
    def __init__(self, name: str, store: Store, events: EventLog) -> None:
        self._name, self._store, self._events = name, store, events
        self._records = {record.goal.id: record for record in store.read("goals", _Record, name)}
        self._open: dict[str, Goal] = {}
        """The mission's own objects, which it replaces whenever a goal changes."""
        self._ended = [goal.id for goal in self.goals() if goal.finished]
        for goal in self.goals():
            if not goal.finished:
                self._end(goal, "failed", Reason.SHUTDOWN)

    def goals(self) -> list[Goal]:
        return [record.goal for record in self._records.values()]

    def goal(self, goal_id: str) -> Goal | None:
        return self._records[goal_id].goal if goal_id in self._records else None

    def is_repeat(self, goal_id: str, request: GoalRequest) -> bool:
        if goal_id in self._records and self._records[goal_id].request != request:
            raise RefusedError(Reason.ID_IN_USE, f"goal {goal_id} exists with another body")
        return goal_id in self._records

    def add(self, request: GoalRequest, mission: Mission, goal_id: str) -> None:
        self.follow(mission)
        goal = mission.goal(goal_id)
        self._log(goal, f"set at ({goal.x:.2f}, {goal.y:.2f})")
        self._open[goal_id] = mission.goals[goal_id]
        self._note(request, goal)

    def follow(self, mission: Mission) -> None:
        for goal_id in [key for key, known in self._open.items() if mission.goals.get(key) is not known]:
            if goal_id in mission.goals:
                self._open[goal_id] = mission.goals[goal_id]
                self._note(self._records[goal_id].request, mission.goal(goal_id))
            else:  # It ended with so many others that the mission has let go of it already.
                self._end(self._open[goal_id], "cancelled", Reason.CANCELLED)

    def erase(self) -> None:
        for goal_id in self._records:
            self._store.put("goals", self._name, goal_id, None)

    def _end(self, goal: Goal, state: GoalState, reason: Reason) -> None:
        ending = {"state": state, "reason": reason, "finished_at": now_s(), "distance_m": None}
        self._note(self._records[goal.id].request, goal.model_copy(update=ending))

    def _note(self, request: GoalRequest, goal: Goal) -> None:
        self._records[goal.id] = record = _Record(request=request, goal=goal)
        self._store.put("goals", self._name, goal.id, record)
        self._events.add(self._name, goal)
        if goal.finished:
            self._log(goal, f"{goal.state}: {goal.reason}")
            self._open.pop(goal.id, None)
            self._ended.append(goal.id)
            if len(self._ended) > MAX_ENDED_GOALS:
                oldest = self._records.pop(self._ended.pop(0)).goal
                self._store.put("goals", self._name, oldest.id, None)

    def _log(self, goal: Goal, news: str) -> None:
        fields = {"robot": self._name, "goal": goal.id, "state": goal.state, "reason": goal.reason}
        logger.info("%s: goal %s %s", self._name, goal.id, news, extra=fields)
