"""The robot's record of the frames it has sent: which may go next, and which plans may be obeyed."""

from collections import deque

from pilotage_protocol.messages import MAX_LATENCY_S, SILENCE_S, FrameHeader
from pilotage_protocol.plan import Plan


class Flow:
    """Lasts for one connection, so nothing from before a break is obeyed after it."""

    def __init__(self) -> None:
        self.latency_s = 0.0
        self._unacknowledged: dict[int, int] = {}  # when each was sent, by sequence
        self._stamps_ns: deque[int] = deque(maxlen=256)
        self._answered_ns = -1

    @property
    def in_flight_ns(self) -> list[int]:
        """When each unacknowledged frame was sent, oldest first."""
        return list(self._unacknowledged.values())

    def is_stalled(self, now_ns: int) -> bool:
        return (now_ns - min(self._unacknowledged.values(), default=now_ns)) * 1e-9 > SILENCE_S

    def sent(self, header: FrameHeader, now_ns: int) -> None:
        self._unacknowledged[header.sequence] = now_ns
        self._stamps_ns.append(header.stamp_ns)

    def acknowledge(self, sequence: int) -> int | None:
        """Returns when that frame was sent."""
        sent_ns = self._unacknowledged.get(sequence)
        self._unacknowledged = {later: ns for later, ns in self._unacknowledged.items() if later > sequence}
        return sent_ns

    def admit(self, plan: Plan, now_ns: int) -> bool:
        """Motion must answer a frame sent from here, no older than the last answered. A stop need not."""
        stamp_ns = plan.frame_stamp_ns
        if stamp_ns < self._answered_ns or stamp_ns not in self._stamps_ns:
            return not plan.knots
        if stamp_ns > self._answered_ns:
            self._answered_ns = stamp_ns
            self.latency_s = min((now_ns - stamp_ns) * 1e-9, MAX_LATENCY_S)
        return True
