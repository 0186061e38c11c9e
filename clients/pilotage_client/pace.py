"""How often frames go, and how large, so that they never queue on the link."""

import logging
from collections import deque

from pilotage_protocol.hardware import Camera
from pilotage_protocol.images import shrinks_for
from pilotage_protocol.messages import FRAMES_IN_FLIGHT

SLOW_S = 0.1
"""Images are halved when one takes this long to cross, not counting the link's own delay."""
_QUICK_S = SLOW_S / 6
"""Twice the side is four times the bytes, and that must still leave a margin."""
_QUICK_FRAMES = 30
_SLACK = 1.5
"""On a link that is never idle, heartbeats queue too, and the queue would pass for the link's delay."""
_UNTIMED_IN_FLIGHT = 2

logger = logging.getLogger(__name__)


class Pace:
    """A heartbeat's round trip is the link's delay; what a frame takes beyond that is for its size.

    Both are the least of the latest few, since whatever disturbs a timing makes it longer.
    """

    def __init__(self, camera: Camera) -> None:
        self.shrink = 1
        self._camera, self._most = camera, shrinks_for(camera)[-1]
        self._heartbeats_s: deque[float] = deque(maxlen=12)
        self._frames_s: deque[float] = deque(maxlen=FRAMES_IN_FLIGHT + 1)  # more than one hiccup holds up
        self._resized_ns = self._quick_frames = 0

    def has_room(self, in_flight_ns: list[int], now_ns: int) -> bool:
        """Frames are spread over the round trip, so that on a long link the plans come evenly too."""
        if not (in_flight_ns and self._frames_s):
            return len(in_flight_ns) < _UNTIMED_IN_FLIGHT
        gap_s = max(_SLACK * self._crossing_s(), min(self._frames_s) / FRAMES_IN_FLIGHT)
        return len(in_flight_ns) < FRAMES_IN_FLIGHT and (now_ns - in_flight_ns[-1]) * 1e-9 >= gap_s

    def note_heartbeat(self, sent_ns: int, now_ns: int) -> None:
        self._heartbeats_s.append((now_ns - sent_ns) * 1e-9)

    def note_frame(self, sent_ns: int, now_ns: int) -> None:
        if sent_ns < self._resized_ns:
            return
        self._frames_s.append((now_ns - sent_ns) * 1e-9)
        crossing_s = self._crossing_s()
        self._quick_frames = self._quick_frames + 1 if crossing_s < _QUICK_S else 0
        if crossing_s > SLOW_S and len(self._frames_s) > 1 and self.shrink < self._most:
            self._resize(self.shrink * 2, now_ns)
        elif self._quick_frames >= _QUICK_FRAMES and self.shrink > 1:
            self._resize(self.shrink // 2, now_ns)

    def _crossing_s(self) -> float:
        return min(self._frames_s) - min(self._heartbeats_s, default=0.0)

    def _resize(self, shrink: int, now_ns: int) -> None:
        self.shrink, self._resized_ns, self._quick_frames = shrink, now_ns, 0
        self._frames_s.clear()
        size = self._camera.width // shrink, self._camera.height // shrink
        logger.info("sending depth at %dx%d, to suit the link", *size)
