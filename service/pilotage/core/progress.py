"""Notices a robot that is getting nowhere, so that every goal ends."""

import math
from collections import Counter

from pilotage.geometry import Pose2
from pilotage_protocol.reasons import Reason

_PATIENCE_S = 20.0
_HOPELESS_PATIENCE_S = 10.0
_PROGRESS_M = 0.2
_MOVES_IN_ONE_PLACE = 40
"""Within a square half a metre wide, this many moves mean that the robot is going to and fro."""
_HOPELESS = {Reason.GOAL_BLOCKED, Reason.NO_ROUTE, Reason.TOO_UNCERTAIN, Reason.DEPTH_SCALE}
_TELLING = {Reason.TRACKING_LOST, Reason.NO_FLOOR, Reason.LINK_TOO_SLOW, *_HOPELESS}


class Progress:
    def __init__(self, now_s: float, pose: Pose2, max_turn_radps: float) -> None:
        self._patience_s = _PATIENCE_S + math.tau / max_turn_radps
        self._place, self._since_s = pose, now_s
        self._hopeless_since_s = math.inf
        self._moves: Counter[tuple[float, float]] = Counter()

    def failure(self, now_s: float, pose: Pose2, reason: Reason | None) -> Reason | None:
        if reason is Reason.DWELLING:
            self._since_s = now_s
        elif math.dist(pose[:2], self._place[:2]) > _PROGRESS_M:
            self._place, self._since_s = pose, now_s
            square = pose.x // 0.5, pose.y // 0.5
            self._moves[square] += 1
            if self._moves[square] > _MOVES_IN_ONE_PLACE:
                return Reason.NO_PROGRESS
        self._hopeless_since_s = min(self._hopeless_since_s, now_s) if reason in _HOPELESS else math.inf
        if now_s - self._hopeless_since_s > _HOPELESS_PATIENCE_S or now_s - self._since_s > self._patience_s:
            return reason if reason in _TELLING else Reason.NO_PROGRESS
        return None
