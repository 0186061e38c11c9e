"""A two-link arm reaches for a target, and senses nothing while any part of it is in the left half.

The state is the shoulder's and the elbow's angles, their rates, and the target.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pilotage.belief.system import Random, State, System
from pilotage.geometry import Doubles, Floats
from pilotage.jit import element, f32
from pilotage.planning.state_table import Axis

UPPER_M, LOWER_M = 0.1, 0.11
TARGET_RADIUS_M = 0.05
BLIND_BELOW_X_M = -0.02
_STEP_S, _ACCELERATION_RADPS2, _DAMPING_PER_S = 0.02, 200.0, 1.0
_CONTROL_NOISE = 0.1
_ELBOW_LIMIT_RAD = 3.0
_BONUS = 100.0
_SENSOR_NOISE = np.array([0.01, 0.01, 0.2, 0.2])


@element
def _rate_after(rate_radps: float, torque: float, noise: float) -> float:
    """The geared motors' own inertia outweighs the links', so the joints do not drag each other."""
    drive_radps2 = _ACCELERATION_RADPS2 * (torque + _CONTROL_NOISE * noise)
    return rate_radps + _STEP_S * (drive_radps2 - _DAMPING_PER_S * rate_radps)


@element
def _step(state: State, control: Floats, noise: Floats) -> State:
    shoulder, elbow, shoulder_radps, elbow_radps, target_x, target_y = state
    shoulder_radps = _rate_after(shoulder_radps, control[0], noise[0])
    elbow_radps = _rate_after(elbow_radps, control[1], noise[1])
    shoulder, elbow = shoulder + _STEP_S * shoulder_radps, elbow + _STEP_S * elbow_radps
    if abs(elbow) > _ELBOW_LIMIT_RAD:
        elbow, elbow_radps = math.copysign(_ELBOW_LIMIT_RAD, elbow), 0.0
    return shoulder, elbow, shoulder_radps, elbow_radps, target_x, target_y


@element
def miss_m(state: State) -> float:
    """From the tip to the target."""
    shoulder, elbow, _, _, target_x, target_y = state
    upper, lower = f32(shoulder), f32(shoulder + elbow)
    off_x = UPPER_M * math.cos(upper) + LOWER_M * math.cos(lower) - target_x
    off_y = UPPER_M * math.sin(upper) + LOWER_M * math.sin(lower) - target_y
    return math.sqrt(off_x**2 + off_y**2)


@element
def _cost(before: State, after: State) -> float:
    """The bonus for reaching the target is paid back on leaving it."""
    distance_m = miss_m(after)
    return distance_m + _BONUS * (int(miss_m(before) < TARGET_RADIUS_M) - int(distance_m < TARGET_RADIUS_M))


def is_blind(states: Doubles) -> NDArray[np.bool_]:
    elbow_x = UPPER_M * np.cos(states[..., 0])
    tip_x = elbow_x + LOWER_M * np.cos(states[..., 0] + states[..., 1])
    return np.asarray(np.minimum(elbow_x, tip_x) < BLIND_BELOW_X_M)


def _sense(states: Doubles) -> tuple[Doubles, Doubles]:
    return np.where(is_blind(states)[:, None], 0.0, states[:, :4]), _SENSOR_NOISE


def start(random: Random) -> Doubles:
    """At rest and stretched to the right, with a target in reach that is neither hidden nor yet touched."""
    while True:
        state = np.array([*random.uniform(-0.1, 0.1, 2), 0, 0, *random.uniform(-0.2, 0.2, 2)])
        if (
            state[4] > BLIND_BELOW_X_M
            and math.hypot(*state[4:]) < 0.2
            and miss_m(tuple(state)) > TARGET_RADIUS_M
        ):
            return state


def anywhere(random: Random) -> Doubles:
    return np.array([*random.uniform(-1, 1, 2) * (math.pi, _ELBOW_LIMIT_RAD), *start(random)[2:]])


_AXES = (Axis(-math.pi, math.pi, 96, periodic=True), Axis(-_ELBOW_LIMIT_RAD, _ELBOW_LIMIT_RAD, 93))
SYSTEM = System(_step, _cost, _sense, _AXES, controls=2, noises=2)
EASY = replace(SYSTEM, sense=lambda states: (states[:, :4], _SENSOR_NOISE))
