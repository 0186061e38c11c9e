"""Simulated time: it jumps from one appointment to the next."""

import heapq
import itertools
from collections.abc import Callable

Action = Callable[[], None]


class Clock:
    def __init__(self) -> None:
        self.now_ns = 0
        self._appointments: list[tuple[int, int, Action]] = []
        self._numbers = itertools.count()

    @property
    def now_s(self) -> float:
        return self.now_ns * 1e-9

    def after(self, delay_s: float, action: Action) -> None:
        """Actions due at the same time run in the order in which they were given."""
        heapq.heappush(self._appointments, (self.now_ns + round(delay_s * 1e9), next(self._numbers), action))

    def every(self, period_s: float, action: Action) -> None:
        """Starting now."""

        def repeat() -> None:
            self.after(period_s, repeat)
            action()

        self.after(0.0, repeat)

    def jump(self) -> tuple[float, Action]:
        """Moves on to the next appointment. Returns the seconds that passed, and what is now due."""
        before_ns = self.now_ns
        self.now_ns, _, action = heapq.heappop(self._appointments)
        return (self.now_ns - before_ns) * 1e-9, action
