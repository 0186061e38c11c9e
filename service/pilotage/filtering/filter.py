"""The filter: predicts the camera's pose, aligns the frame to the map, and says how far to trust it."""

import math

import numpy as np

from pilotage.filtering.alignment import MIN_OVERLAP, Alignment, align
from pilotage.filtering.belief import Belief, Tracking
from pilotage.filtering.hand_held import HandHeld
from pilotage.filtering.rigid import PoseGaussian
from pilotage.filtering.visitors import Mask, Movement, Visitors
from pilotage.filtering.wheeled import Wheeled
from pilotage.filtering.witnesses import align_parked, unless_dragged
from pilotage.frame import Frame
from pilotage.geometry import Doubles, Pose2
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
_MIN_SURFACE = 1.5 * MIN_OVERLAP
_NEWCOMER_SHARE = 0.02
"""Of the image: when this much more of it turns out to move, the frame is aligned again without it."""
_SUDDEN_SHARE, _CROWD_M2 = 0.3, 4.0
"""The most of the image that visitors change between two frames, and their largest area."""
_WATCH_PERIOD_S = 0.08
"""While little moves, visitors are looked for no more often than this."""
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
        self._visitors, self._unwatched_s = Visitors(), 0.0
        self._movement: Movement | None = None
        """What moved in the last view, if anything did."""
        self._parked_covariance: Doubles | None = None
        """Of the last aligned pose, while the wheels have not turned since."""
        self._contradicted_s = self._unmapped_s = 0.0

    def update(self, frame: Frame, anchor: Anchor | None) -> Belief:
        view = self._viewer.view(frame)
        duration_s = self._elapsed_s(frame.header.stamp_ns)
        prior = self._motion.predict(frame.header, duration_s, view)
        anchor = anchor or self._first
        self._unwatched_s += duration_s
        if not self._motion.at_rest:
            self._parked_covariance = None
        scenery, alignment = self._align_scenery(view, anchor, prior)
        estimate, measured, aligned = self._judge(scenery, alignment, anchor, prior, duration_s)
        local_from_optical = self._motion.correct(estimate, duration_s, measured and self._was_aligned)
        if aligned and self._first is None:
            # The map's first anchor may be some frames in coming.
            self._first = Anchor.of(view, local_from_optical)
        self._was_aligned = aligned
        if aligned:
            self._parked_covariance = estimate.covariance
            self._visitors.remember(view, PoseGaussian(local_from_optical, estimate.covariance), duration_s)
            self._contradicted_s = self._unmapped_s = 0.0
        return Belief(
            frame=frame,
            view=scenery,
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

    def _align_scenery(
        self, view: View, anchor: Anchor | None, prior: PoseGaussian
    ) -> tuple[View, Alignment]:
        """The view without what moves in it, and its alignment.

        Unless something was moving a frame ago, the whole view is tried first: if the prior is what is wrong,
        then walls would seem to have moved.
        """
        if anchor is None or _surface_share(view) < _MIN_SURFACE:
            return view, Alignment(None, 0.0)
        lost = self._is_lost(prior)
        # Doubts about a parked base must not excuse what moves in front of it.
        presumed = (
            prior if self._parked_covariance is None else prior._replace(covariance=self._parked_covariance)
        )
        ignored: Mask = np.zeros(view.levels[1].depth_m.shape, np.uint8)
        crowded = self._movement is not None and self._movement.visitors.mean() > _NEWCOMER_SHARE
        if self._movement and crowded:
            expected = self._visitors.find(view, presumed, self._movement) or self._movement
            ignored = self._movement.visitors | expected.visitors
        alignment = self._align(view.without(ignored), anchor, prior, wary=lost)
        if alignment.posterior and not crowded and self._unwatched_s < _WATCH_PERIOD_S:
            return view.without(self._movement.visitors) if self._movement else view, alignment
        self._unwatched_s = 0.0
        found = self._visitors.find(view, alignment.posterior or presumed, self._movement)
        if found and self._camera_moved(found, alignment):
            self._movement = None
            return view, self._align(view, anchor, prior, wary=lost) if ignored.any() else alignment
        self._movement = found if found and found.visitors.any() else None
        if found is None:
            return view, alignment
        scenery = view.without(found.visitors)
        if alignment.posterior is None:
            undisputed = scenery.without(found.uncovered)
            return scenery, alignment._replace(
                posterior=self._align(undisputed, anchor, prior, wary=True).posterior
            )
        if np.mean(found.visitors > ignored) > _NEWCOMER_SHARE:
            alignment = self._align(scenery, anchor, prior, wary=lost)
        return scenery, alignment

    def _camera_moved(self, found: Movement, alignment: Alignment) -> bool:
        """Whether more has changed than visitors explain: leaving it out would hide a wrong pose."""
        growth = found.abrupt_share - (self._movement.abrupt_share if self._movement else 0)
        return found.changed_m2 > _CROWD_M2 or (growth > _SUDDEN_SHARE and alignment.posterior is None)

    def _align(self, view: View, anchor: Anchor, prior: PoseGaussian, wary: bool) -> Alignment:
        if self._parked_covariance is not None:
            return align_parked(view, anchor, prior, wary)
        posterior, overlap = align(view, anchor, prior, wary)
        if posterior and isinstance(self._motion, Wheeled):
            posterior = unless_dragged(view, anchor, prior, posterior)
        return Alignment(posterior, overlap)

    def _is_lost(self, prior: PoseGaussian) -> bool:
        adrift = not self._was_aligned and _tracking(prior, aligned=False) == "lost"
        return adrift or self._contradicted_s > _PATIENCE_S

    def _judge(
        self, view: View, alignment: Alignment, anchor: Anchor | None, prior: PoseGaussian, duration_s: float
    ) -> tuple[PoseGaussian, bool, bool]:
        """The estimate, whether the camera measured it, and whether the view may be fused there."""
        surface = _surface_share(view)
        if surface < _MIN_SURFACE:
            return prior, False, False
        if anchor is None:
            return prior, False, True
        lost, (posterior, overlap) = self._is_lost(prior), alignment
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


def _surface_share(view: View) -> float:
    depth_m = view.levels[1].depth_m
    return np.count_nonzero(depth_m) / depth_m.size


def _tracking(estimate: PoseGaussian, aligned: bool) -> Tracking:
    variances = estimate.covariance.diagonal()
    spread_m, spread_rad = math.sqrt(variances[:3].sum()), math.sqrt(variances[3:].sum())
    if spread_m > _LOST_M or spread_rad > _LOST_RAD:
        return "lost"
    return "good" if aligned and spread_m < _GOOD_M and spread_rad < _GOOD_RAD else "degraded"
