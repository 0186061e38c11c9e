"""The camera's height, pitch and roll, from the floor that it sees."""

import math
from typing import NamedTuple

import numpy as np

from pilotage_client.checks.cloud import Doubles, in_base_frame, noise_m
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Camera

_PITCHES_RAD = math.radians(-15), math.radians(60)
"""Less than 90 degrees apart, so that a wall cannot pass for the floor."""
_MAX_ROLL_RAD = math.radians(25)
_MIN_SHARE = 0.08
_TRIALS = 1500
_SAMPLES = 1500
_BELOW_PENALTY = 3
"""Nothing lies below a floor. That tells it from a low table or a bed that fills more of the view."""


class Floor(NamedTuple):
    height_m: float
    pitch_rad: float
    roll_rad: float


def fit_floor(clouds: Doubles, rough_roll_rad: float) -> Floor:
    """A plane is held as the vector w with w.p = 1: it points down, and its length is 1 / height."""
    every_point = clouds.reshape(-1, 3)
    points = every_point[np.isfinite(every_point[:, 0])]
    if len(points) < _MIN_SHARE * len(every_point):
        raise PilotageError("the camera gives almost no depth; is it covered, or close to a wall?")
    random = np.random.default_rng(0)
    planes = np.linalg.pinv(random.choice(points, (_TRIALS, 3))).sum(axis=-1)
    planes = planes[[_could_be_floor(_as_floor(plane), rough_roll_rad) for plane in planes]]
    if len(planes):
        depths = _sigmas_below(planes, random.choice(points, _SAMPLES))
        plane = planes[np.argmax(np.sum((np.abs(depths) < 1.0) - _BELOW_PENALTY * (depths > 3), axis=-1))]
        for _ in range(5):
            on_floor = points[np.abs(_sigmas_below(plane, points)) < 1.5]
            # Stereo errs evenly in inverse depth, which is linear across a plane.
            plane = np.linalg.lstsq(on_floor / on_floor[:, :1], 1 / on_floor[:, 0], rcond=None)[0]
        floor = _as_floor(plane)
        support = len(on_floor) - _BELOW_PENALTY * np.sum(_sigmas_below(plane, points) > 3)
        if support >= _MIN_SHARE * len(every_point) and _could_be_floor(floor, rough_roll_rad):
            return floor
    raise PilotageError(
        "the camera sees too little floor; face 1.5 m of open, matt floor, with the camera tilted a little "
        "down (if it is upside down, set roll_rad = 3.14 under [camera])"
    )


def nearest_floor_m(clouds: Doubles, camera: Camera) -> float:
    """From the robot's centre to the first floor that the camera really sees ahead."""
    ahead, left, up = in_base_frame(clouds, camera).reshape(-1, 3).T
    in_front = ahead[(np.abs(up) < 0.02) & (np.abs(left) < 0.15) & (ahead > 0)]
    if not len(in_front):
        raise PilotageError("the camera sees no floor straight ahead of the robot; it must face forward")
    return float(np.quantile(in_front, 0.01))


def _sigmas_below(planes: Doubles, points: Doubles) -> Doubles:
    """Range errors lie along the ray, so they lift a point less the more it is seen at a slant."""
    range_m = np.linalg.norm(points, axis=-1)
    heights_m = 1 / np.linalg.norm(planes, axis=-1, keepdims=True)
    return np.asarray((planes @ points.T - 1) * heights_m / (0.004 + noise_m(range_m) * heights_m / range_m))


def _as_floor(plane: Doubles) -> Floor:
    forward, left, up = plane
    return Floor(1 / math.hypot(*plane), math.atan2(forward, math.hypot(left, up)), math.atan2(-left, -up))


def _could_be_floor(floor: Floor, rough_roll_rad: float) -> bool:
    upright = abs(math.remainder(floor.roll_rad - rough_roll_rad, math.tau)) < _MAX_ROLL_RAD
    return upright and _PITCHES_RAD[0] < floor.pitch_rad < _PITCHES_RAD[1] and 0.03 < floor.height_m < 2.5
