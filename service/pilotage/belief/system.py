"""What a system and its estimator must provide."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pilotage.geometry import Doubles, Floats
from pilotage.jit import element, kernel
from pilotage.planning.state_table import Axis

Random = np.random.Generator
State = tuple[float, ...]
Step = Callable[[Any, Floats, Floats], State]
Region = Callable[[Doubles], NDArray[np.bool_]]


class Terrain(NamedTuple):
    """For a system with two axes. Each function marks the points, (..., 2), that belong to its region."""

    goal: Region
    walls: Region | None = None


@dataclass(frozen=True)
class System:
    """`step` and `cost` are `element` functions, which the optimiser compiles into its kernel."""

    step: Step
    """(state, control, noise) to the next state. Controls lie in [-1, 1], and noise is standard normal."""
    cost: Callable[[Any, Any], float]
    """Of going from one state to the next."""
    sense: Callable[[Doubles], tuple[ArrayLike, ArrayLike]]
    """For (n, size) states, the mean and standard deviation of Gaussian observations, (n, any)."""
    axes: tuple[Axis, ...]
    """The leading coordinates of the state: those on which tracking depends, and in which it is judged."""
    controls: int
    noises: int
    terrain: Terrain | None = None
    """Gives plans a cost-to-go. Without one, the cost must guide them within their horizon."""

    def advance(self, states: Doubles, control: Floats, random: Random) -> Doubles:
        """Moves (n, size) states, each with noise of its own."""
        after = np.empty_like(states)
        noise = random.standard_normal((len(states), self.noises), np.float32)
        _stepper(self.step, states.shape[1])(states, control, noise, after)
        return after

    def observe(self, state: Doubles, random: Random) -> Doubles:
        mean, spread = np.broadcast_arrays(*self.sense(state[None]))
        return np.asarray(random.normal(mean, spread)[0])

    def distance(self, states: Doubles, others: Doubles) -> Doubles:
        """Along the axes, and the short way round those that wrap."""
        gaps = (states - others)[..., : len(self.axes)]
        for index, axis in enumerate(self.axes):
            if axis.periodic:
                period = axis.high - axis.low
                gaps[..., index] -= period * np.rint(gaps[..., index] / period)
        return np.asarray(np.linalg.norm(gaps, axis=-1))


class Estimator(Protocol):
    def update(self, control: Floats, observation: Doubles) -> None:
        """Takes a control that was applied, and what was observed after it."""

    def estimate(self) -> Doubles: ...

    def draw(self, count: int) -> Doubles:
        """(count, size) states from the belief. A point estimator repeats its estimate."""


@functools.cache
def state_reader(size: int) -> Callable[[Any], State]:
    """An element that turns an array or any tuple of numbers into a state, which lives in registers."""
    if size == 1:
        return element(lambda values: (np.float64(values[0]),))
    read_rest = state_reader(size - 1)
    return element(lambda values: (np.float64(values[0]), *read_rest(values[1:])))


@functools.cache
def _stepper(step: Step, size: int) -> Callable[[Doubles, Floats, Floats, Doubles], None]:
    as_state = state_reader(size)

    def advance(states: Doubles, control: Floats, noise: Floats, after: Doubles) -> None:
        for index in range(len(states)):
            for coordinate, value in enumerate(
                as_state(step(as_state(states[index]), control, noise[index]))
            ):
                after[index, coordinate] = value

    return kernel(advance)
