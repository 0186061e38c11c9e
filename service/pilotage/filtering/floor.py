"""The floor as a measurement of the camera's height, roll and pitch."""

import numpy as np

from pilotage.filtering.gauss_newton import INDEPENDENT_PIXELS, gram, newton_step
from pilotage.filtering.residuals import Samples, sample, vector_at
from pilotage.filtering.rigid import PoseGaussian, perturbed, step_between
from pilotage.geometry import Doubles
from pilotage.jit import f32, kernel
from pilotage.mapping.pinhole import cross, dot
from pilotage.mapping.pyramid import depth_noise_m
from pilotage.mapping.view import View

_MIN_SHARE = 0.03
_GATE = 16.0
"""A level surface further than this squared Mahalanobis distance from z = 0 is furniture, not floor."""
_SLACKS_RAD = (0.04, 0.02, 0.01, 0.005, 0.0, 0.0)


def level_on_floor(view: View, prior: PoseGaussian) -> PoseGaussian | None:
    """The prior, given that the floor in view is the plane z = 0; None where too little floor is seen."""
    information = prior.information()
    local_from_optical, hessian, share = _fit_floor(
        sample(view.levels[1], 1000), prior.local_from_optical, information
    )
    step = step_between(prior.local_from_optical, local_from_optical)
    if share < _MIN_SHARE or step @ information @ step > _GATE:
        return None
    return PoseGaussian(
        local_from_optical, np.asarray(np.linalg.inv(information + hessian[:6, :6]), np.float64)
    )


@kernel
def _fit_floor(
    samples: Samples, local_from_prior: Doubles, information: Doubles
) -> tuple[Doubles, Doubles, float]:
    """Gauss-Newton on the heights of level points, in a narrowing band; and their share of the image."""
    points, normals = samples.point, samples.normal
    rows = np.empty((7, len(samples.texture)), np.float32)
    pose, hessian, count = local_from_prior, np.zeros((7, 7)), 0
    for slack_rad in _SLACKS_RAD:
        up = f32(pose[2, 0]), f32(pose[2, 1]), f32(pose[2, 2])
        count = 0
        for index in range(len(samples.texture)):
            point = vector_at(points, index)
            height_m = dot(up, point) + f32(pose[2, 3])
            noise_m = depth_noise_m(point[2]) + f32(slack_rad) * point[2]
            closeness = f32(1) - (height_m / (f32(3) * noise_m)) ** 2
            if closeness > 0 and dot(up, vector_at(normals, index)) < f32(-0.95):
                lever = cross(point, up)
                for axis in range(3):
                    rows[axis, count] = up[axis] * closeness / noise_m
                    rows[3 + axis, count] = lever[axis] * closeness / noise_m
                rows[6, count] = height_m * closeness / noise_m
                count += 1
        hessian = gram(rows, count, INDEPENDENT_PIXELS * samples.pixel_share)
        pose = perturbed(pose, newton_step(hessian, information, step_between(pose, local_from_prior)))
    return pose, hessian, count * samples.pixel_share
