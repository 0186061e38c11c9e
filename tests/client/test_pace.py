"""The SDK's choice of rate and size, on a modelled link."""

import pytest

from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_client.pace import Pace

FULL_BITS = 800_000


def stream(pace, start_s, bits_per_s, round_trip_s):
    """Ten seconds of frames at 30 Hz. Returns how long each of those in the last five took."""
    flying, delays_s, free_s = [], [], 0.0
    for tick in range(300):
        now_s = start_s + tick / 30
        while flying and flying[0][1] <= now_s:
            pace.note_frame(*(round(time_s * 1e9) for time_s in flying.pop(0)))
        if tick % 8 == 0:
            pace.note_heartbeat(0, round((max(free_s - now_s, 0) + round_trip_s) * 1e9))
        if pace.has_room([round(sent_s * 1e9) for sent_s, _ in flying], round(now_s * 1e9)):
            free_s = max(free_s, now_s) + FULL_BITS / pace.shrink**2 / bits_per_s
            flying.append((now_s, free_s + round_trip_s))
            delays_s += [flying[-1][1] - now_s] * (tick >= 150)
    return delays_s


@pytest.mark.parametrize(
    ("bits_per_s", "round_trip_s", "shrink", "least_hz"),
    [(1e8, 0.002, 1, 30), (2e7, 0.01, 1, 15), (5e6, 0.01, 2, 15), (1e6, 0.01, 2, 4), (1e8, 0.3, 1, 10)],
)
def test_frames_never_queue_and_full_size_returns_with_the_link(bits_per_s, round_trip_s, shrink, least_hz):
    pace = Pace(STANDARD_CAMERA)
    delays_s = stream(pace, 0, bits_per_s, round_trip_s)
    assert pace.shrink == shrink
    assert len(delays_s) >= 5 * least_hz
    assert max(delays_s) < round_trip_s + 1.5 * FULL_BITS / shrink**2 / bits_per_s
    stream(pace, 20, 1e8, 0.002)
    assert pace.shrink == 1
