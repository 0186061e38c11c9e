"""Learns how far a base strays from what its commands or its odometry say."""

import math

from pilotage.motion import Slip

_MEMORY = 80
"""Frames."""
_FIRST_GUESS_FRAMES = 10
_LEAST = Slip(forward_m=0.015, yaw_rad=0.03)


class SlipEstimator:
    """Running mean squares of the errors of single steps, each per second of motion."""

    def __init__(self, first_guess: Slip) -> None:
        self.slip = first_guess
        self._frames = [float(_FIRST_GUESS_FRAMES)] * len(first_guess)

    def observe(self, errors: tuple[float, float], variances: tuple[float, float], duration_s: float) -> None:
        """Takes one step's forward and yaw errors, and the variances with which they were measured."""
        updated = []
        for axis, (slip, least) in enumerate(zip(self.slip, _LEAST, strict=True)):
            # Where the camera could not measure the step, the error is small only because the prior held it.
            if variances[axis] < 0.25 * slip**2 * duration_s:
                self._frames[axis] = min(self._frames[axis] + 1, _MEMORY)
                square = min((errors[axis] ** 2 + variances[axis]) / duration_s, 25 * slip**2)
                slip = math.sqrt(slip**2 + (square - slip**2) / self._frames[axis])
            updated.append(max(slip, least))
        self.slip = Slip(*updated)
