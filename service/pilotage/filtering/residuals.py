"""Point-to-plane and photometric residuals of a view against an anchor, with their Jacobians."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel
from pilotage.mapping.pinhole import Pinhole, Vector, cross, dot, mix, project, rotate, transform, unproject
from pilotage.mapping.pyramid import Level, depth_noise_m, normal_at

_TEXTURE_NOISE = 0.012
_TEXTURE_BLUR_PX = 0.2
"""Rendered texture is softer than the camera's, so a residual is less sure where the gradient is steep."""
_FLAT = 0.004
"""Texture that changes by less than this a pixel says nothing about the pose."""
_FAINT_CONTRAST = 0.005
"""Contrast this weak may be noise, and cannot contradict a pose."""
_BORDER_SHARE = 0.07
"""Near the image's edge, contrast is against one-sided surroundings, which would make travel seem shorter."""
_INLIER_SIGMAS = 3.0

_index = cast(Callable[[float], int], np.uint32)
"""Unsigned, so that indexing skips the test for a negative."""


class Samples(NamedTuple):
    """The pixels of a view that are aligned. Vectors are (3, n), in the optical frame."""

    point: Floats
    normal: Floats
    texture: Floats
    gradient: Floats
    """How the texture would change per metre of the point's motion."""
    pixel_share: float
    """The share of the image that one sample stands for."""


class Rows(NamedTuple):
    """The weighted least-squares problem. Each Jacobian is known twice, from the anchor and from the view."""

    mean: Floats
    """(7, 2n): the mean of the two Jacobians, and the residual."""
    spread: Floats
    """(6, 2n): half their difference, which is noise."""


class Agreement(NamedTuple):
    """How well a view fits an anchor. Shares are of the whole image."""

    overlap: float
    """Has a surface in both."""
    inliers: float
    """Has the same surface in both."""
    contrast: float
    """How much texture the two have in common: 1 if every pixel had strong contrast."""
    correlation: float
    """Of the two textures, tending to 1 where neither rises above the noise."""
    misfit: float
    """The mean robust cost over the overlap."""


@element
def _gradient(pinhole: Pinhole, point: Vector, per_column: float, per_row: float) -> Vector:
    x, y, z = point
    along_x, along_y = per_column * pinhole.fx / z, per_row * pinhole.fy / z
    return along_x, along_y, -(along_x * x + along_y * y) / z


@element
def vector_at(vectors: Floats, index: int) -> Vector:
    return vectors[0, index], vectors[1, index], vectors[2, index]


@element
def _put(vectors: Floats, first: int, index: int, vector: Vector) -> None:
    vectors[first, index], vectors[first + 1, index], vectors[first + 2, index] = vector


@kernel
def sample(level: Level, pixels: int) -> Samples:
    """Of about this many pixels, spread evenly, those that have a surface."""
    pinhole, depth_m, normal, texture = level
    height, width = depth_m.shape
    stride = max(1, round(height * width / pixels))
    border = int(_BORDER_SHARE * min(height, width))
    count = 0
    for row in range(1, height - 1):
        for column in range(1 + 2 * row % stride, width - 1, stride):
            count += depth_m[row, column] > 0
    points, normals = np.empty((3, count), np.float32), np.empty((3, count), np.float32)
    textures, gradients = np.empty(count, np.float32), np.empty((3, count), np.float32)
    index = 0
    for row in range(1, height - 1):
        for column in range(1 + 2 * row % stride, width - 1, stride):
            if depth_m[row, column] > 0:
                point = unproject(pinhole, column, row, depth_m[row, column])
                per_column = f32(0.5) * (texture[row, column + 1] - texture[row, column - 1])
                per_row = f32(0.5) * (texture[row + 1, column] - texture[row - 1, column])
                _put(points, 0, index, point)
                _put(normals, 0, index, normal_at(normal, row, column))
                _put(gradients, 0, index, _gradient(pinhole, point, per_column, per_row))
                inner = border < row < height - 1 - border and border < column < width - 1 - border
                textures[index] = texture[row, column] if inner else f32(0)
                index += 1
    return Samples(points, normals, textures, gradients, f32(stride / (height * width)))


@element
def _add_row(
    rows: Rows, index: int, point: Vector, by_anchor: Vector, by_view: Vector, residual: float, noise: float
) -> float:
    """Adds a residual that grows along a direction, with a Geman-McClure weight. Returns its cost."""
    scale = f32(_INLIER_SIGMAS) * noise
    closeness = scale * scale / (scale * scale + residual * residual)
    weight = closeness / noise
    half = f32(0.5) * weight
    mean, spread = mix(half, by_anchor, half, by_view), mix(half, by_anchor, -half, by_view)
    _put(rows.mean, 0, index, mean)
    _put(rows.mean, 3, index, cross(point, mean))
    rows.mean[6, index] = weight * residual
    _put(rows.spread, 0, index, spread)
    _put(rows.spread, 3, index, cross(point, spread))
    return f32(1) - closeness


@kernel
def linearise(
    samples: Samples,
    anchor: Level,
    anchor_from_optical: Floats,
    optical_from_anchor: Floats,
    slack_rad: float,
    rows: Rows,
) -> tuple[int, Agreement]:
    """Fills `rows` and returns their number. `slack_rad` widens the noise for a pose that is still rough."""
    pinhole, depth_m, normal, texture = anchor
    points, normals, textures, gradients, share = samples
    height, width = depth_m.shape
    count = overlap = inliers = 0
    misfit = product = energy_anchor = energy_view = f32(0)
    for index in range(len(textures)):
        point = vector_at(points, index)
        moved = transform(anchor_from_optical, point)
        column, row = project(pinhole, moved)
        if not ((column >= 0) & (column < f32(width - 1)) & (row >= 0) & (row < f32(height - 1))):
            continue
        u, v = _index(column + f32(0.5)), _index(row + f32(0.5))
        surface_m = depth_m[v, u]
        if surface_m == 0:
            continue
        overlap += 1
        facing = normal_at(normal, v, u)
        gap_m = dot(facing, mix(f32(1), moved, f32(-1), unproject(pinhole, u, v, surface_m)))
        noise_m = depth_noise_m(point[2]) + slack_rad * point[2]
        by_anchor, by_view = rotate(optical_from_anchor, facing), vector_at(normals, index)
        apart = abs(moved[2] - surface_m) > f32(0.25) * surface_m + f32(_INLIER_SIGMAS) * noise_m
        if apart | (dot(by_anchor, by_view) < f32(0.5)):
            misfit += f32(1)
            continue
        misfit += _add_row(rows, _index(count), point, by_anchor, by_view, gap_m, noise_m)
        count += 1
        if abs(gap_m) > f32(_INLIER_SIGMAS) * noise_m:
            misfit += f32(0.5)
            continue
        inliers += 1
        seen = textures[index]
        if seen == 0:
            continue

        left, top = _index(column), _index(row)
        right, bottom = _index(left + 1), _index(top + 1)
        if min(depth_m[top, left], depth_m[top, right], depth_m[bottom, left], depth_m[bottom, right]) == 0:
            continue
        across, down = column - f32(left), row - f32(top)
        upper_rise = texture[top, right] - texture[top, left]
        lower_rise = texture[bottom, right] - texture[bottom, left]
        upper, lower = texture[top, left] + across * upper_rise, texture[bottom, left] + across * lower_rise
        gradient = _gradient(pinhole, moved, upper_rise + down * (lower_rise - upper_rise), lower - upper)
        by_anchor, by_view = rotate(optical_from_anchor, gradient), vector_at(gradients, index)
        pixel_m = moved[2] / pinhole.fx
        steepness = f32(0.5) * (dot(by_anchor, by_anchor) + dot(by_view, by_view)) * pixel_m * pixel_m
        if (steepness < f32(_FLAT**2)) | (upper == 0):
            continue
        expected = upper + down * (lower - upper)
        noise = np.sqrt(f32(_TEXTURE_NOISE**2) + f32(_TEXTURE_BLUR_PX**2) * steepness)
        misfit += _add_row(rows, _index(count), point, by_anchor, by_view, expected - seen, noise)
        count += 1
        # Squashed, so that one bright edge cannot outvote the rest of the image.
        expected, seen = expected / (abs(expected) + f32(0.04)), seen / (abs(seen) + f32(0.04))
        product += expected * seen
        energy_anchor += expected * expected
        energy_view += seen * seen
    faint = f32(_FAINT_CONTRAST) * f32(inliers + 1)
    correlation = (product + faint) / (np.sqrt(energy_anchor * energy_view) + faint)
    return count, Agreement(
        f32(overlap) * share,
        f32(inliers) * share,
        product * share,
        correlation,
        misfit / f32(max(overlap, 1)),
    )
