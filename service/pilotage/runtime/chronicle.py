"""Logs each change of a robot's state, and how each of its goals begins and ends."""

from pilotage.core.navigator import Navigator
from pilotage.core.status import state_of
from pilotage.runtime.logs import logger, printable


class Chronicle:
    def __init__(self, name: str, navigator: Navigator) -> None:
        self._name, self._navigator = name, navigator
        self._state = ""
        self._open_goals: list[str] = []

    def note_goal(self, goal_id: str) -> None:
        goal = self._navigator.mission.goals[goal_id]
        if not goal.finished and goal_id not in self._open_goals:
            self._open_goals.append(goal_id)
            logger.info("%s: goal %s set at (%.2f, %.2f)", self._name, goal_id, goal.x, goal.y)

    def note_changes(self, now_s: float) -> None:
        mission = self._navigator.mission
        for goal_id in list(self._open_goals):
            goal = mission.goals.get(goal_id)
            if goal is None or goal.finished:
                self._open_goals.remove(goal_id)
            if goal and goal.finished:
                logger.info("%s: goal %s %s: %s", self._name, goal_id, goal.state, goal.reason)
        state, reason = state_of(self._navigator, now_s)
        text = ": ".join(filter(None, (state, reason, mission.stop.detail if mission.stop else None)))
        if text != self._state:
            self._state = text
            logger.info("%s: %s", self._name, printable(text))
