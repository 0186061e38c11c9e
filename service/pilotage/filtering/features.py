"""A rough pose from feature matches, for motion too large for dense alignment."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.filtering.rigid import rigid_fit
from pilotage.geometry import Doubles
from pilotage.mapping.pyramid import RANGE_M
from pilotage.mapping.view import Detail

_TRIALS = 128
_MIN_MATCHES = 8


def match_features(a: Detail, b: Detail) -> Doubles | None:
    """`a_from_b`, by ORB matches and RANSAC on their 3-D points, or None where too few agree."""
    (points_a, descriptors_a), (points_b, descriptors_b) = _features(a), _features(b)
    if min(len(points_a), len(points_b)) < _MIN_MATCHES:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(descriptors_a, descriptors_b)
    matches = sorted(matches, key=lambda match: match.distance)[:100]
    if len(matches) < _MIN_MATCHES:
        return None
    points_a = points_a[[match.queryIdx for match in matches]]
    points_b = points_b[[match.trainIdx for match in matches]]
    # Squaring favours the closest matches.
    triples = (np.random.default_rng(0).random((_TRIALS, 3)) ** 2 * len(matches)).astype(int)
    trials = rigid_fit(points_a[triples], points_b[triples])
    errors_m = np.linalg.norm(trials[:, :3, :3] @ points_b.T + trials[:, :3, 3:] - points_a.T, axis=1)
    agree = errors_m < 0.02 + 0.02 * points_a[:, 2]
    best = agree[np.argmax(agree.sum(axis=1))]
    return rigid_fit(points_a[best], points_b[best]) if best.sum() >= _MIN_MATCHES else None


def _features(detail: Detail) -> tuple[Doubles, NDArray[np.uint8]]:
    """The (n, 3) points and the descriptors of the corners that have depth."""
    nothing = np.empty((0, 3)), np.empty((0, 32), np.uint8)
    if detail.colour is None:
        return nothing
    has_depth = ((detail.depth_m > 0) & (detail.depth_m < RANGE_M)).view(np.uint8)
    orb = cv2.ORB.create(300, nlevels=1, edgeThreshold=12, patchSize=21, fastThreshold=6)
    corners, descriptors = orb.detectAndCompute(cv2.cvtColor(detail.colour, cv2.COLOR_RGB2GRAY), has_depth)
    if not corners:
        return nothing
    columns, rows = np.rint(cv2.KeyPoint.convert(corners)).astype(int).T
    rays = np.c_[columns, rows, np.ones(len(rows))] @ np.linalg.inv(detail.pinhole.matrix()).T
    return rays * detail.depth_m[rows, columns, None], np.asarray(descriptors)
