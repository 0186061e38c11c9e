"""How fast a robot's stages run, and how long its frames wait for an answer."""

from collections import deque

import numpy as np

from pilotage_protocol.schemas import Latency

RATE_WINDOW_S = 2.0
LATENCY_WINDOW_FRAMES = 1000


class RateMeter:
    def __init__(self) -> None:
        self._times_s: deque[float] = deque()

    def count(self, now_s: float) -> None:
        self._times_s.append(now_s)
        while self._times_s[0] < now_s - RATE_WINDOW_S:
            self._times_s.popleft()

    def hz(self, now_s: float) -> float:
        return sum(time_s > now_s - RATE_WINDOW_S for time_s in self._times_s) / RATE_WINDOW_S


class LatencyMeter:
    def __init__(self) -> None:
        self._delays_s: deque[float] = deque(maxlen=LATENCY_WINDOW_FRAMES)

    def add(self, delay_s: float) -> None:
        self._delays_s.append(delay_s)

    def milliseconds(self) -> Latency | None:
        if not self._delays_s:
            return None
        p50, p99 = np.percentile(self._delays_s, (50, 99)) * 1000
        return Latency(p50=round(p50, 2), p99=round(p99, 2))
