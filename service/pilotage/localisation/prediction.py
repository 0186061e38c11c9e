"""Trackability foreseen from the map: how firmly would the view from each pose hold the tracker?"""

import math
from typing import Any, NamedTuple

import numpy as np

from pilotage.geometry import Floats, Pose2
from pilotage.jit import element, f32, kernel
from pilotage.localisation.cues import PATCH_M, PATCH_SHRINK, Cues, Patches, without_crosstalk
from pilotage.localisation.field import DIRECTIONS, HORIZON_S
from pilotage.mapping.grid import Grid, cell_of
from pilotage.mapping.pinhole import mix
from pilotage.mapping.pyramid import RANGE_M, depth_noise_m
from pilotage.motion import Slip
from pilotage_protocol.hardware import Body, Camera

UNKNOWN = -1.0

_RAYS = 2 * DIRECTIONS
_SAMPLES_PER_SR = 80.0
"""Independent measurements in a steradian of the view: neighbouring pixels share their errors."""
_TEXTURE_NOISE_RAD = 3e-4
"""A texture gradient of 1 a pixel fixes its direction to this."""
_CROSSTALK = 0.02
"""Walls seem to face a little off their true direction."""
_SKID = 0.25
_KNOWN_REACH_M = 0.6
_OPAQUE_M2 = 0.01


_SLICE = np.dtype(
    [(f"{cue}_{part}", np.float32) for cue in ("shape", "texture") for part in ("xx", "xy", "yy")]
    + [("known", np.bool_)]
)
"""The information matrices of one ray's slice of the view."""


class _Viewer(NamedTuple):
    half_rays: int
    blind_m: float
    forward_variance: float
    sideways_variance: float


def predict(
    errors_m: Floats, places: Floats, cues: Cues, slip: Slip, body: Body, camera: Camera, blind_m: float
) -> None:
    """Fills (n, DIRECTIONS) for (n, 2) places; `UNKNOWN` where too little of the view has been seen."""
    half_rays = round(math.atan(camera.width / 2 / camera.fx) * _RAYS / math.tau - 0.5)
    variance = slip.forward_m**2 * HORIZON_S
    # Wheels slip mostly along the way they roll, which for a fixed camera is the way it looks.
    skid = 1.0 if body.max_pan_rad else _SKID
    viewer = _Viewer(half_rays, f32(blind_m), f32(variance), f32(variance * skid**2))
    _predict(errors_m, places, cues.patches, cues.grid, viewer, np.empty(_RAYS, _SLICE))


@element
def _cast(ray: Any, patches: Patches, grid: Grid, place: Pose2, blind_m: float) -> None:
    cos, sin = math.cos(place.yaw), math.sin(place.yaw)
    ray.shape_xx = ray.shape_xy = ray.shape_yy = ray.texture_xx = ray.texture_xy = ray.texture_yy = 0
    gaps = 0
    for step in range(1, int(RANGE_M / PATCH_M)):
        range_m = f32(step) * f32(PATCH_M)
        x, y = place.x + range_m * cos, place.y + range_m * sin
        row, column = cell_of(grid, x * f32(PATCH_SHRINK), y * f32(PATCH_SHRINK))
        if not (0 <= row < grid.rows and 0 <= column < grid.columns):
            break
        patch = patches[row, column]
        opaque = patch.level_m2 > f32(_OPAQUE_M2)
        if patch.area_m2 == 0:
            gaps += blind_m < range_m < blind_m + f32(_KNOWN_REACH_M)
        elif range_m > blind_m or opaque:
            samples_per_m2 = f32(_SAMPLES_PER_SR * math.tau / _RAYS / PATCH_M) / max(range_m, blind_m)
            shape = samples_per_m2 / depth_noise_m(range_m) ** 2
            texture = samples_per_m2 / (f32(_TEXTURE_NOISE_RAD) * range_m) ** 2
            ray.shape_xx += shape * patch.normal_xx
            ray.shape_xy += shape * patch.normal_xy
            ray.shape_yy += shape * patch.normal_yy
            ray.texture_xx += texture * patch.texture_xx
            ray.texture_xy += texture * patch.texture_xy
            ray.texture_yy += texture * patch.texture_yy
        if opaque:
            break
    ray.known = gaps <= 1


@element
def _error_left_m(rays: Patches, direction: int, viewer: _Viewer) -> float:
    """What is left of the motion's uncertainty once the view's information has been added to it."""
    shape = texture = f32(0), f32(0), f32(0)
    for offset in range(-viewer.half_rays, viewer.half_rays + 1):
        ray = rays[(direction * (_RAYS // DIRECTIONS) + offset) % _RAYS]
        if not ray.known:
            return f32(UNKNOWN)
        shape = mix(f32(1), shape, f32(1), (ray.shape_xx, ray.shape_xy, ray.shape_yy))
        texture = mix(f32(1), texture, f32(1), (ray.texture_xx, ray.texture_xy, ray.texture_yy))
    shape = without_crosstalk(shape[0], shape[1], shape[2], f32(_CROSSTALK))
    texture = without_crosstalk(texture[0], texture[1], texture[2], f32(_CROSSTALK))
    cos, sin = math.cos(direction * math.tau / DIRECTIONS), math.sin(direction * math.tau / DIRECTIONS)
    forward, sideways = 1 / viewer.forward_variance, 1 / viewer.sideways_variance
    xx = shape[0] + texture[0] + forward * cos * cos + sideways * sin * sin
    xy = shape[1] + texture[1] + (forward - sideways) * cos * sin
    yy = shape[2] + texture[2] + forward * sin * sin + sideways * cos * cos
    return f32(math.sqrt((xx + yy) / max(xx * yy - xy * xy, forward * sideways)))


@kernel
def _predict(
    errors_m: Floats, places: Floats, patches: Patches, grid: Grid, viewer: _Viewer, rays: Patches
) -> None:
    for place in range(len(places)):
        for ray in range(_RAYS):
            pose = Pose2(places[place, 0], places[place, 1], f32(ray) * f32(math.tau / _RAYS))
            _cast(rays[ray], patches, grid, pose, viewer.blind_m)
        for direction in range(DIRECTIONS):
            errors_m[place, direction] = _error_left_m(rays, direction, viewer)
