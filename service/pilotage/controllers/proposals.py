"""Candidate plans for a base that turns in place, as wishes: (count, steps, 5) before any limit."""

import numpy as np

from pilotage.controllers.interface import FORWARD, TURN
from pilotage.geometry import Floats
from pilotage_protocol.plan import Command


def arcs(random: np.random.Generator, count: int, steps: int, speed_mps: float, turn_radps: float) -> Floats:
    """Turn for a while; start driving at some time, and stop at a later one."""
    turn, turn_until, speed, drive_from, drive_until = random.random((5, count, 1), np.float32)
    time = np.arange(steps, dtype=np.float32) / steps
    wishes = np.zeros((count, steps, len(Command._fields)), np.float32)
    # The stretched ranges give full turn, full speed, no speed and starting at once a fair share.
    wishes[..., TURN] = turn_radps * 1.2 * (2 * turn - 1) * (time <= turn_until)
    driving = (time >= 1.4 * drive_from - 0.8) & (time <= 1.5 * drive_until)
    wishes[..., FORWARD] = speed_mps * (1.6 * speed - 0.2) * driving
    return wishes


def variations(
    random: np.random.Generator, count: int, plan: Floats, speed_mps: float, turn_radps: float
) -> Floats:
    """Smooth changes to a plan, from slight to large."""
    time = np.linspace(0, 1, len(plan), dtype=np.float32)
    bumps = np.maximum(1 - 4 * abs(time - np.linspace(0, 0.75, 4, dtype=np.float32)[:, None]), 0)
    size = random.random((2, count, 1), np.float32) ** 2
    speed_change, turn_change = size * random.standard_normal((2, count, len(bumps)), np.float32) @ bumps
    wishes = np.tile(plan, (count, 1, 1))
    wishes[..., FORWARD] += 0.6 * speed_mps * speed_change
    wishes[..., TURN] += 0.5 * turn_radps * turn_change
    return wishes
