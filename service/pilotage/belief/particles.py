"""The bootstrap particle filter."""

import numpy as np

from pilotage.belief.system import Random, System
from pilotage.geometry import Doubles, Floats


class ParticleFilter:
    """Starts from a known state. `step` must not wrap angles, so that particles can be averaged."""

    def __init__(self, system: System, start: Doubles, random: Random, particles: int = 128) -> None:
        self._system, self._random = system, random
        self._states = np.tile(start, (particles, 1))
        self._weights = np.full(particles, 1 / particles)

    def update(self, control: Floats, observation: Doubles) -> None:
        self._states = self._system.advance(self.draw(len(self._states)), control, self._random)
        mean, spread = map(np.asarray, self._system.sense(self._states))
        surprise = (0.5 * ((observation - mean) / spread) ** 2 + np.log(spread)).sum(axis=1)
        likelihood = np.exp(surprise.min() - surprise)
        self._weights = likelihood / likelihood.sum()

    def estimate(self) -> Doubles:
        return np.asarray(self._weights @ self._states)

    def draw(self, count: int) -> Doubles:
        """Systematic resampling: evenly spaced picks, from one random offset."""
        picks = (np.arange(count) + self._random.random()) / count
        return self._states[np.searchsorted(self._weights.cumsum()[:-1], picks)]
