"""Notices each change of a robot's state and of its goals, for the log and the events."""

from pilotage.core.navigator import Navigator
from pilotage.core.status import state_of
from pilotage.runtime.events import EventLog
from pilotage.runtime.logs import logger, printable
from pilotage_protocol.schemas import Goal, RobotChange


class Chronicle:
    def __init__(self, name: str, navigator: Navigator, events: EventLog) -> None:
        self._name, self._navigator, self._events = name, navigator, events
        self._told: tuple[object, ...] = ()
        self._open_goals: dict[str, Goal | None] = {}

    def note_goal(self, goal_id: str) -> None:
        goal = self._navigator.mission.goals[goal_id]
        if not goal.finished and goal_id not in self._open_goals:
            self._open_goals[goal_id] = None
            logger.info("%s: goal %s set at (%.2f, %.2f)", self._name, goal_id, goal.x, goal.y)

    def note_changes(self, now_s: float) -> None:
        self._note_goals()
        navigator = self._navigator
        mission, belief = navigator.mission, navigator.board.belief
        state, reason = state_of(navigator, now_s)
        detail = mission.stop.detail if mission.stop else None
        tracking = belief.tracking if belief else "lost"
        if (news := (state, reason, detail, mission.connected, tracking)) == self._told:
            return
        if news[:3] != self._told[:3]:
            logger.info("%s: %s", self._name, printable(": ".join(filter(None, (state, reason, detail)))))
        self._told = news
        change = RobotChange(
            connected=mission.connected,
            state=state,
            reason=reason,
            detail=detail,
            tracking=tracking,
            map_id=navigator.setup.map_id,
        )
        self._events.add(self._name, change)

    def _note_goals(self) -> None:
        mission = self._navigator.mission
        for goal_id in [key for key, told in self._open_goals.items() if mission.goals.get(key) is not told]:
            goal = self._open_goals[goal_id] = mission.goals.get(goal_id)
            if goal:
                self._events.add(self._name, mission.goal(goal_id))
            if goal is None or goal.finished:
                del self._open_goals[goal_id]
            if goal and goal.finished:
                logger.info("%s: goal %s %s: %s", self._name, goal_id, goal.state, goal.reason)
