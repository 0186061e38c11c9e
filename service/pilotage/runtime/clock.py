"""The service's time."""

import time

_UNIX_OFFSET_S = time.time() - time.perf_counter()


def now_s() -> float:
    """Seconds since the Unix epoch, but monotonic: setting the system's clock does not move it."""
    return time.perf_counter() + _UNIX_OFFSET_S
