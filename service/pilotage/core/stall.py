"""Notices commands that produce no motion: blocked wheels, or a camera that repeats one picture."""

import math
from collections import deque

from pilotage.filtering.belief import Belief
from pilotage.motion import commanded_motion
from pilotage_protocol.hardware import Body

_LEAST_SHARE = 0.25


class _Ledger:
    """Commanded against measured motion, over the latest `span` of commanded motion."""

    def __init__(self, span: float) -> None:
        self._span = span
        self._totals = deque([(0.0, 0.0)], maxlen=2000)

    def falls_short(self, commanded: float, measured: float) -> bool:
        totals = self._totals
        if commanded == 0:
            totals[-1] = totals[-1][0], totals[-1][1] + abs(measured)  # a heavy base answers late
            return False
        totals.append((totals[-1][0] + abs(commanded), totals[-1][1] + abs(measured)))
        while totals[-1][0] - totals[1][0] >= self._span:
            totals.popleft()
        asked, done = totals[-1][0] - totals[0][0], totals[-1][1] - totals[0][1]
        return asked >= self._span and done < _LEAST_SHARE * asked


class Stall:
    def __init__(self, body: Body, belief: Belief) -> None:
        self._body, self._last = body, belief
        self._travel_m, self._turn_rad = _Ledger(0.3), _Ledger(1.2)

    def is_stalled(self, belief: Belief) -> bool:
        last, self._last, header = self._last, belief, belief.frame.header
        delay_ns = round(self._body.actuation_delay_s * 1e9)
        asked = commanded_motion(
            header.applied, last.frame.header.stamp_ns - delay_ns, header.stamp_ns - delay_ns
        )
        done = last.pose.inverse().compose(belief.pose)
        in_dead_band = math.hypot(*asked[:2]) < self._body.dead_band_mps * (
            belief.frame.stamp_s - last.frame.stamp_s
        )
        stuck = self._travel_m.falls_short(0.0 if in_dead_band else asked.x, done.x)
        return self._turn_rad.falls_short(asked.yaw, done.yaw) or stuck
