"""A point in the unit square must reach a box, and is all but blind in the circle between."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pilotage.belief.system import Random, State, System, Terrain
from pilotage.geometry import Doubles, Floats
from pilotage.jit import element
from pilotage.planning.state_table import Axis

MAX_STEP, STEP_NOISE = 0.05, 0.03
LIT_NOISE, DARK_NOISE = 0.03, 1.0
DARK_CENTRE, DARK_RADIUS = (0.5, 0.5), 0.3
GOAL, GOAL_HALF_WIDTH = (0.08, 0.5), 0.05
WALLS = ((0.6, 0.25, 0.46), (0.6, 0.54, 0.75), (0.4, 0.25, 0.46), (0.4, 0.54, 0.75))
"""Each runs along y: its x, and its two ends."""
_REBOUND = 0.01


@element
def _collides(x: float, y: float, to_x: float, to_y: float) -> bool:
    hit = not (0 <= to_x <= 1 and 0 <= to_y <= 1)
    for wall_x, low_y, high_y in WALLS:
        if (x < wall_x) != (to_x < wall_x):
            hit |= low_y <= y + (to_y - y) * (wall_x - x) / (to_x - x) <= high_y
    return hit


@element
def _step(state: State, control: Floats, noise: Floats) -> State:
    x, y = state
    gain = MAX_STEP / max(math.sqrt(control[0] ** 2 + control[1] ** 2), 1.0)
    along_x, along_y = gain * control[0] + STEP_NOISE * noise[0], gain * control[1] + STEP_NOISE * noise[1]
    if not _collides(x, y, x + along_x, y + along_y):
        return x + along_x, y + along_y
    back = _REBOUND / (math.sqrt(along_x**2 + along_y**2) + 1e-4)
    back_x, back_y = x - back * along_x, y - back * along_y
    return (x, y) if _collides(x, y, back_x, back_y) else (back_x, back_y)


@element
def _cost(before: State, after: State) -> float:
    """A step outside the goal costs its greatest length, which is the unit of the cost-to-go."""
    x, y = after
    return MAX_STEP * (max(abs(x - GOAL[0]), abs(y - GOAL[1])) > GOAL_HALF_WIDTH)


def _sense(states: Doubles) -> tuple[Doubles, Doubles]:
    in_the_dark = np.linalg.norm(states - DARK_CENTRE, axis=1, keepdims=True) < DARK_RADIUS
    return states, np.where(in_the_dark, DARK_NOISE, LIT_NOISE)


def in_goal(points: Doubles) -> NDArray[np.bool_]:
    return np.asarray(np.abs(points - GOAL).max(axis=-1) <= GOAL_HALF_WIDTH)


def _in_wall(points: Doubles) -> NDArray[np.bool_]:
    x, y = points[..., 0], points[..., 1]
    return np.asarray(
        np.any([(abs(x - at) < 0.006) & (low <= y) & (y <= high) for at, low, high in WALLS], 0)
    )


def start(random: Random) -> Doubles:
    return random.uniform((0.88, 0.4), (0.96, 0.6))


def anywhere(random: Random) -> Doubles:
    return random.random(2)


SYSTEM = System(_step, _cost, _sense, (Axis(0, 1, 101),) * 2, 2, 2, Terrain(in_goal, _in_wall))
EASY = replace(SYSTEM, sense=lambda states: (states, LIT_NOISE))
