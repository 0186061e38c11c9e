"""The distances that the route, the controllers and the guard agree on, measured from the robot's edge."""

from typing import Any

import numpy as np

from pilotage.jit import element, f32
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import PLAN_LIFETIME_S

GUARD_MARGIN_M = 0.03
"""The guard passes no motion that comes nearer to an obstacle, or to unknown space, which may be one."""

MARGIN_M = 0.05
"""Routes and plans come no nearer, so that the guard seldom has to act."""

UNKNOWN_MARGIN_M = 0.04
"""Plans come no nearer to unknown space."""

COMFORT_M = 0.3
"""Nearer than this costs extra."""


@element
def crowding(clearance_m: Any) -> Any:
    """The extra cost of a metre driven at this clearance (a number or an array), in metres."""
    shortfall = np.maximum(f32(1) - clearance_m * f32(1 / COMFORT_M), f32(0))
    return f32(12) * shortfall * shortfall * shortfall


def creep_mps(body: Body) -> float:
    """The speed for motion that the camera has not vouched for."""
    return min(max(0.15, 1.5 * body.dead_band_mps), body.max_speed_mps)


def wary_mps(body: Body) -> float:
    """The speed while tracking is in doubt."""
    return max(body.max_speed_mps / 2, creep_mps(body))


def horizon_s(body: Body) -> float:
    """How far ahead controllers plan: well past a plan's lifetime, and then time to brake."""
    return min(2.5 * PLAN_LIFETIME_S + body.max_speed_mps / body.max_accel_mps2, 6.0)


def reach_m(body: Body) -> float:
    """How far around the robot the fields for its controller extend."""
    return min(body.max_speed_mps * horizon_s(body), 4.0) + body.outer_radius_m + 0.2
