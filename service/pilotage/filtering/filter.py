"""The filter: predicts the camera's pose, aligns the frame to the map, and says how far to trust it."""

import math

import numpy as np

from pilotage.filtering.alignment import MIN_OVERLAP, align
from pilotage.filtering.belief import Belief, Tracking
from pilotage.filtering.hand_held import HandHeld
from pilotage.filtering.rigid import PoseGaussian
from pilotage.filtering.wheeled import Wheeled
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.mapping.anchor import Anchor
from pilotage.mapping.view import View, Viewer
from pilotage_protocol.hardware import Body, Camera

_GOOD_M, _GOOD_RAD = 0.1, 0.1
_LOST_M, _LOST_RAD = 0.3, 0.35
"""Standard deviations of the pose up to which tracking is good, and beyond which it is lost."""
_DOUBT_M, _DOUBT_RAD = 0.08, 0.12
"""Added for each second in which the view contradicts the map: the prior may be what is wrong."""
_PATIENCE_S = 1.5
"""After contradicting the map for this long, the camera is lost whatever the prior says."""
_SEARCH_S = 6.0
"""How long a lost camera that sees only unmapped space is given to find the map, before it starts afresh."""
_ORIGIN = Pose2()


class Filter:
    """Tracks a camera on a wheeled `body` that begins at `start`, or a hand-held one if there is no body."""

    def __init__(self, camera: Camera, body: Body | None = None, start: Pose2 = _ORIGIN) -> None:
        self._viewer = Viewer(camera)
        self._motion = Wheeled(camera, body, start) if body else HandHeld(camera)
        self._stamp_ns: int | None = None
        self._duration_s = 0.0
        self._first: Anchor | None = None
        self._was_aligned = False
        self._contradicted_s = self._unmapped_s = 0.0

    def update(self, frame: Frame, anchor: Anchor | None) -> Belief:
        view = self._viewer.view(frame)
        duration_s = self._elapsed_s(frame.header.stamp_ns)
        prior = self._motion.predict(frame.header, duration_s, view)
        estimate, measured, aligned = self._measure(view, anchor or self._first, prior, duration_s)
        local_from_optical = self._motion.correct(estimate, duration_s, measured and self._was_aligned)
        if aligned and self._first is None:
            # The map's first anchor may be some frames in coming.
            self._first = Anchor.of(view, local_from_optical)
        self._was_aligned = aligned
        if aligned:
            self._contradicted_s = self._unmapped_s = 0.0
        return Belief(
            frame=frame,
            view=view,
            local_from_optical=local_from_optical,
            covariance=estimate.covariance,
            pose=self._motion.pose,
            pose_covariance=self._motion.pose_covariance,
            velocity=self._motion.velocity,
            slip=self._motion.slip,
            prior_slip=self._motion.prior_slip,
            tracking="lost" if self._contradicted_s > _PATIENCE_S else _tracking(estimate, aligned),
            aligned=aligned,
            mount_error=self._motion.mount_error,
        )

    def _measure(
        self, view: View, anchor: Anchor | None, prior: PoseGaussian, duration_s: float
    ) -> tuple[PoseGaussian, bool, bool]:
        """The estimate, whether the camera measured it, and whether the view may be fused there."""
        depth_m = view.levels[1].depth_m
        surface = np.count_nonzero(depth_m) / depth_m.size
        if surface < 1.5 * MIN_OVERLAP:
            return prior, False, False
        if anchor is None:
            return prior, False, True
        adrift = not self._was_aligned and _tracking(prior, aligned=False) == "lost"
        lost = adrift or self._contradicted_s > _PATIENCE_S
        posterior, overlap = align(view, anchor, prior, wary=lost)
        if posterior is not None:
            # A blank wall fits anywhere along it, so only a view that pins the pose down ends a loss.
            unplaced = lost and _tracking(posterior, aligned=True) != "good"
            return (prior, False, False) if unplaced else (posterior, True, True)
        if overlap < 0.25 * surface:
            # The map has been searched and has nothing here to agree or disagree with: it may start afresh.
            self._unmapped_s += duration_s
            given_up = self._unmapped_s > _SEARCH_S and self._contradicted_s <= _PATIENCE_S
            return prior, False, anchor.wide and (given_up or not lost)
        self._contradicted_s += duration_s
        doubt = np.diag(np.repeat([_DOUBT_M, _DOUBT_RAD], 3) ** 2 * min(duration_s, 1))
        return prior._replace(covariance=prior.covariance + doubt), False, False

    def _elapsed_s(self, stamp_ns: int) -> float:
        """Since the last frame. Where the robot's clock went back, the frame is taken to be on time."""
        if self._stamp_ns is not None and stamp_ns >= self._stamp_ns:
            self._duration_s = (stamp_ns - self._stamp_ns) * 1e-9
        self._stamp_ns = stamp_ns
        return self._duration_s


def _tracking(estimate: PoseGaussian, aligned: bool) -> Tracking:
    variances = estimate.covariance.diagonal()
    spread_m, spread_rad = math.sqrt(variances[:3].sum()), math.sqrt(variances[3:].sum())
    if spread_m > _LOST_M or spread_rad > _LOST_RAD:
        return "lost"
    return "good" if aligned and spread_m < _GOOD_M and spread_rad < _GOOD_RAD else "degraded"
