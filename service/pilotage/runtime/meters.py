"""How fast a robot's stages run, and how long its frames wait for an answer."""

import bisect
from collections import deque

from pilotage_protocol.schemas import Latency

RATE_WINDOW_S = 2.0
LATENCY_WINDOW_FRAMES = 1000
LATENCY_BOUNDS_S = (0.002, 0.004, 0.006, 0.008, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5)


class RateMeter:
    def __init__(self) -> None:
        self._times_s: deque[float] = deque()

    def count(self, now_s: float) -> None:
        self._times_s.append(now_s)
        while self._times_s[0] < now_s - RATE_WINDOW_S:
            self._times_s.popleft()

    def hz(self, now_s: float) -> float:
        return (len(self._times_s) - bisect.bisect(self._times_s, now_s - RATE_WINDOW_S)) / RATE_WINDOW_S


class LatencyMeter:
    def __init__(self) -> None:
        self.counts = [0] * (len(LATENCY_BOUNDS_S) + 1)
        """Of all delays so far, by the first bound that they are within; the last is for the rest."""
        self.total_s = 0.0
        self._recent_s: deque[float] = deque()
        self._sorted_s: list[float] = []

    def add(self, delay_s: float) -> None:
        self.counts[bisect.bisect_left(LATENCY_BOUNDS_S, delay_s)] += 1
        self.total_s += delay_s
        self._recent_s.append(delay_s)
        bisect.insort(self._sorted_s, delay_s)
        if len(self._recent_s) > LATENCY_WINDOW_FRAMES:
            del self._sorted_s[bisect.bisect_left(self._sorted_s, self._recent_s.popleft())]

    def milliseconds(self) -> Latency | None:
        if not (delays_s := self._sorted_s):
            return None
        p50, p99 = (round(1000 * delays_s[round(share * (len(delays_s) - 1))], 2) for share in (0.5, 0.99))
        return Latency(p50=p50, p99=p99)
