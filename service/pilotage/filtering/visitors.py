"""Things that move, which must neither steer the pose nor enter the map.

A surface is a visitor if it stands where a view of the last few seconds saw empty space, or if it has just
drawn back from where one saw it. Once it has stayed put for longer than that, it is scenery.
"""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.filtering.rigid import PoseGaussian
from pilotage.filtering.surfaces import FLOOR, Surfaces
from pilotage.geometry import Doubles, Floats, invert
from pilotage.jit import f32, kernel
from pilotage.mapping.pinhole import Pinhole, project, transform, unproject
from pilotage.mapping.pyramid import RANGE_M, depth_noise_m
from pilotage.mapping.view import View

Mask = NDArray[np.uint8]

_GLIMPSE_PERIOD_S = 0.4
_GLIMPSES = 8
_SIGMAS = 3.0
_STRIDE_M = 0.6
"""A surface further than this behind where one was seen has been uncovered, rather than drawn back."""
_LEAST_SHARE = 0.002
"""Of the image: fewer pixels than this are noise."""
_ENTERED_SHARE, _WITHDRAWN_SHARE, _SAME_SHARE = 0.08, 0.4, 0.7
"""Of a surface, for all of it to count as moving."""
_STEP_M = 0.25
_CHANGED, _NEAR, _ABRUPT = 1, 2, 4
"""Marks on a pixel whose depth has changed: at all, by less than a stride, by more than a step."""
_UNKNOWN_M = np.float32(1e3)


class _Glimpse(NamedTuple):
    local_from_optical: Doubles
    spread_m: float
    spread_rad: float
    depth_m: Floats
    clear_m: Floats
    """How far each ray is known to be empty: also where it ends out of range."""

    @staticmethod
    def of(view: View, pose: PoseGaussian) -> "_Glimpse":
        depth_m, variances = view.levels[1].depth_m, pose.covariance.diagonal().tolist()
        read_m = cv2.resize(view.detail.depth_m, depth_m.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        clear_m = np.where(depth_m > 0, depth_m, np.where(read_m > RANGE_M, np.float32(RANGE_M), _UNKNOWN_M))
        spreads = math.sqrt(max(variances[:3])), math.sqrt(max(variances[3:]))
        return _Glimpse(pose.local_from_optical, *spreads, depth_m, clear_m)


class Movement(NamedTuple):
    """Masks at the size of a view's second level."""

    visitors: Mask
    uncovered: Mask
    """Seen through a place that a visitor has left, and where the map may still have it."""
    abrupt_share: float
    """Of the image, in which the depth has changed by more than a step."""
    changed_m2: float
    """The area of all that came or went."""


class Visitors:
    def __init__(self) -> None:
        self._glimpses: deque[_Glimpse] = deque(maxlen=_GLIMPSES)
        self._due_s = 0.0

    def remember(self, view: View, pose: PoseGaussian, duration_s: float) -> None:
        """Takes each aligned view, whole."""
        self._due_s -= duration_s
        if self._due_s <= 0:
            self._due_s = _GLIMPSE_PERIOD_S
            self._glimpses.appendleft(_Glimpse.of(view, pose))

    def find(self, view: View, pose: PoseGaussian, before: Movement | None) -> Movement | None:
        """What has moved, if the view is from that pose. The less sure the pose, the less is found."""
        now, pinhole = _Glimpse.of(view, pose), view.levels[1].pinhole
        entered, behind, unused = np.zeros((3, *now.depth_m.shape), np.uint8)
        changed_m2 = 0.0
        # An old glimpse shows what creeps, and a recent one what has only just come into view.
        oldest = len(self._glimpses) - 1
        for then in (glimpse for age, glimpse in enumerate(self._glimpses) if age in (1, oldest)):
            came_m2 = _compare(now, then, pinhole, entered, unused)
            changed_m2 = max(changed_m2, came_m2 + _compare(then, now, pinhole, unused, behind))
        changes, least = entered | behind, _LEAST_SHARE * entered.size
        if cv2.countNonZero(changes) < least:
            return None
        labels = Surfaces.of(view.levels[1], pose.local_from_optical).labels
        sizes = np.bincount(labels.ravel())

        def marked(marks: Mask, share: float) -> NDArray[np.bool_]:
            counts = np.bincount(labels[marks > 0], minlength=len(sizes))
            return np.asarray(counts > np.maximum(share * sizes, least))

        uncovered = _widened(behind & _CHANGED)
        moving = marked(entered, _ENTERED_SHARE) | marked(behind & _NEAR, _WITHDRAWN_SHARE)
        if before:
            # On its way out of view, a visitor shows only its trailing edge.
            moving |= marked(before.visitors, _SAME_SHARE) & marked(uncovered, 0.0)
        moving[: FLOOR + 1] = False
        solid = np.asarray(cv2.erode(entered & _CHANGED, np.ones((3, 3), np.uint8)), np.uint8)
        visitors = _widened(moving.view(np.uint8).take(labels) | solid)
        return Movement(visitors, uncovered, cv2.countNonZero(changes & _ABRUPT) / changes.size, changed_m2)


def _widened(mask: Mask) -> Mask:
    return np.asarray(cv2.dilate(mask, np.ones((5, 5), np.uint8)), np.uint8)


def _compare(a: _Glimpse, b: _Glimpse, pinhole: Pinhole, in_a: Mask, in_b: Mask) -> float:
    reach = 1 + int(_SIGMAS * math.hypot(a.spread_rad, b.spread_rad) * pinhole.fx)
    surely_clear_m = cv2.erode(b.clear_m, np.ones((2 * min(reach, 20) + 1,) * 2, np.uint8))
    b_from_a = (invert(b.local_from_optical) @ a.local_from_optical).astype(np.float32)
    slack_m = f32(_SIGMAS * math.hypot(a.spread_m, b.spread_m))
    return _mark_trespass(
        a.depth_m, b.clear_m, np.asarray(surely_clear_m), pinhole, b_from_a, slack_m, in_a, in_b
    )


@kernel
def _mark_trespass(
    a_depth_m: Floats,
    b_clear_m: Floats,
    b_surely_clear_m: Floats,
    pinhole: Pinhole,
    b_from_a: Floats,
    slack_m: float,
    in_a: Mask,
    in_b: Mask,
) -> float:
    """Marks the points of a that b sees through, and the pixels of b that do so. Returns the points' area."""
    squares = f32(0)
    height, width = a_depth_m.shape
    for row in range(height):
        for column in range(width):
            if a_depth_m[row, column] == 0:
                continue
            point = transform(b_from_a, unproject(pinhole, column, row, a_depth_m[row, column]))
            x, y = project(pinhole, point)
            if not ((x >= 1) & (x < f32(width - 2)) & (y >= 1) & (y < f32(height - 2))):
                continue
            u, v = np.uint32(x + f32(0.5)), np.uint32(y + f32(0.5))
            margin_m = slack_m + f32(_SIGMAS) * depth_noise_m(max(point[2], a_depth_m[row, column]))
            if (point[2] + margin_m < b_surely_clear_m[v, u]) & (b_clear_m[v, u] < _UNKNOWN_M):
                gap_m = b_clear_m[v, u] - point[2]
                marks = _CHANGED | _NEAR * (gap_m < f32(_STRIDE_M)) | _ABRUPT * (gap_m > f32(_STEP_M))
                in_a[row, column] |= marks
                in_b[v, u] |= marks
                squares += a_depth_m[row, column] ** 2
    return squares / (pinhole.fx * pinhole.fy)
