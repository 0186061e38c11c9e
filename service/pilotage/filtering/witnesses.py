"""A second opinion on a fit, which something in the map may have dragged along as it began to move.

Wheels at rest, or the floor and the walls, name a rival pose. Each surface then says which it prefers.
"""

import numpy as np

from pilotage.filtering.alignment import Alignment, align
from pilotage.filtering.gauss_newton import Fit, descend
from pilotage.filtering.residuals import Samples, sample
from pilotage.filtering.rigid import PoseGaussian, step_between
from pilotage.filtering.surfaces import EDGE, FLOOR, Surfaces
from pilotage.geometry import Doubles, invert
from pilotage.mapping.anchor import Anchor
from pilotage.mapping.pyramid import Level
from pilotage.mapping.view import View

_PLAY = np.repeat([0.012, 0.01], 3)
"""Metres and radians: the background cannot tell poses apart that are nearer than this."""
_NUDGE = np.diag(np.repeat([0.02, 0.015], 3) ** 2)
"""How far a push between two frames is looked for."""
_WITNESS_SHARE = 0.015
"""Of the image: a smaller surface has no say."""
_CLEARLY = 0.04
"""A difference in misfit and correlation that noise does not make."""
_IMMOVABLE_M2 = 2.5
"""More than a door, or two people. The floor counts as this large, however little of it shows."""
_BACKDROP_PIXELS = 1000


def align_parked(view: View, anchor: Anchor, parked: PoseGaussian, wary: bool) -> Alignment:
    """For a base whose wheels are at rest. It fails if only movable things are seen, and all have moved."""
    nudged = parked._replace(covariance=parked.covariance + _NUDGE)
    fitted, overlap = align(view, anchor, nudged, wary)
    if fitted is None:
        return Alignment(None, overlap)
    information = fitted.information() - nudged.information() + parked.information()
    held = PoseGaussian(parked.local_from_optical, np.asarray(np.linalg.inv(information), np.float64))
    if _alike(held.local_from_optical, fitted.local_from_optical):
        return Alignment(held, overlap)
    level = view.levels[1]
    for_m2, against_m2 = _poll(level, _surfaces(level, held), anchor, held, fitted)
    if against_m2 >= max(for_m2, _IMMOVABLE_M2):
        return Alignment(fitted, overlap)
    return Alignment(held if for_m2 > 0 or against_m2 == 0 else None, overlap)


def unless_dragged(view: View, anchor: Anchor, prior: PoseGaussian, fitted: PoseGaussian) -> PoseGaussian:
    """For a base that is driving. The pose that the immovable surfaces give wins if they insist on it."""
    level = view.levels[1]
    surfaces = _surfaces(level, fitted)
    backdrop = (surfaces.areas_m2 >= _IMMOVABLE_M2).take(surfaces.labels)
    samples = sample(level._replace(depth_m=level.depth_m * backdrop), _BACKDROP_PIXELS)
    nearby = _fit(samples, anchor, fitted, prior.information() / 10, iterations=4)
    local_from_nearby = anchor.local_from_optical @ nearby.anchor_from_optical
    if nearby.agreement.correlation > 0.6 and _alike(local_from_nearby, fitted.local_from_optical):
        return fitted
    rival = align(view.without(np.asarray(~backdrop, np.uint8)), anchor, prior, wary=True).posterior
    if rival is None or _alike(rival.local_from_optical, fitted.local_from_optical):
        return fitted
    for_m2, against_m2 = _poll(level, surfaces, anchor, rival, fitted)
    return rival if against_m2 < _IMMOVABLE_M2 <= for_m2 else fitted


def _surfaces(level: Level, pose: PoseGaussian) -> Surfaces:
    surfaces = Surfaces.of(level, pose.local_from_optical)
    surfaces.areas_m2[[EDGE, FLOOR]] = 0, _IMMOVABLE_M2
    return surfaces


def _alike(local_from_a: Doubles, local_from_b: Doubles) -> bool:
    return bool(np.linalg.norm(step_between(local_from_a, local_from_b) / _PLAY) < 1)


def _poll(
    level: Level, surfaces: Surfaces, anchor: Anchor, rival: PoseGaussian, fitted: PoseGaussian
) -> tuple[float, float]:
    """The areas of the surfaces that clearly fit the rival pose better, and worse."""
    for_m2 = against_m2 = 0.0
    for label in FLOOR + np.flatnonzero(surfaces.shares[FLOOR:] > _WITNESS_SHARE):
        samples = sample(
            level._replace(depth_m=level.depth_m * (surfaces.labels == label)), level.depth_m.size
        )
        there, here = (_fit(samples, anchor, pose, np.eye(6), 1).agreement for pose in (rival, fitted))
        if min(there.overlap, here.overlap) > _WITNESS_SHARE / 2:
            preference = here.misfit - there.misfit + there.correlation - here.correlation
            # What fits at neither pose, as where a mover hid it from the map, fits one better by chance.
            clearly = _CLEARLY + min(here.misfit, there.misfit)
            for_m2 += surfaces.areas_m2[label] * (preference > clearly)
            against_m2 += surfaces.areas_m2[label] * (preference < -clearly)
    return for_m2, against_m2


def _fit(samples: Samples, anchor: Anchor, start: PoseGaussian, information: Doubles, iterations: int) -> Fit:
    anchor_from_start = invert(anchor.local_from_optical) @ start.local_from_optical
    return descend(
        samples, anchor.levels[1], anchor_from_start, anchor_from_start, information, 0.0, iterations
    )
