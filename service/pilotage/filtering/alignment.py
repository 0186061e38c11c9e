"""Finds a view's pose in an anchor, and decides whether to believe it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pilotage.filtering.features import match_features
from pilotage.filtering.gauss_newton import Fit, descend
from pilotage.filtering.laplace import laplace_update
from pilotage.filtering.residuals import Agreement, Samples, sample
from pilotage.filtering.rigid import PoseGaussian, orthonormal, perturbed, step_between
from pilotage.geometry import Doubles, invert
from pilotage.mapping.anchor import Anchor
from pilotage.mapping.view import View


class _Scale(NamedTuple):
    pixels: int
    slack_rad: float
    iterations: int


_SCALES = (_Scale(4000, 0.0, 6), _Scale(1000, 0.005, 8), _Scale(600, 0.015, 10))
"""One for each level of the pyramid, finest first."""
_START_SPACING = np.repeat([0.12, 0.07], 3)
"""Metres and radians: about twice the error that the coarsest level recovers from texture alone."""
MIN_OVERLAP = 0.04
"""Of the image."""
_PRIOR_WEIGHT = 0.004
"""Misfit per unit of squared Mahalanobis distance, when rival poses are ranked."""
_MARGIN = 0.015
"""By how much less a pose must cost to replace the one nearest the prediction."""
_GATE = 40.0
"""The squared Mahalanobis distance beyond which only a convincing fit is believed."""
_NOMINAL_MISFIT, _LEAST_MISFIT = 0.4, 0.02
"""Of a view as noisy as the weights assume. A cleaner one is surer: see benchmarks/consistency.py."""


class Alignment(NamedTuple):
    posterior: PoseGaussian | None
    """None where no pose could be believed."""
    overlap: float
    """The share of the image in which the anchor has a surface, right or wrong, at the predicted pose."""


def align(view: View, anchor: Anchor, prior: PoseGaussian, wary: bool = False) -> Alignment:
    """Descends from the prediction. In doubt it searches further, and at last does without texture.

    `wary` believes only a convincing fit, for a prior too wide to rule much out.
    """
    samples = [sample(level, scale.pixels) for level, scale in zip(view.levels, _SCALES, strict=True)]
    search = _Search(samples, anchor, prior)
    predicted = search.coarse(search.anchor_from_prior)
    best = search.refine(search.choose(predicted, search.around(sigmas=2.0, fewest=0, most=2)))
    if not _convincing(best.agreement) or search.surprise(best) > _GATE / 2:
        rivals = sorted(search.around(sigmas=4.0, fewest=2, most=14), key=search.cost)[:2]
        fused_from_optical = match_features(anchor.fused, view.detail)
        if fused_from_optical is not None:
            anchor_from_fused = invert(anchor.local_from_optical) @ anchor.local_from_fused
            rivals.append(search.coarse(anchor_from_fused @ fused_from_optical, iterations=1))
        best = search.choose(best, map(search.refine, rivals))
    fits = _convincing if wary else _plausible
    if _unmistakable(best.agreement) or (fits(best.agreement) and search.surprise(best) < _GATE):
        return Alignment(search.posterior(best), predicted.agreement.overlap)

    # Texture that matches nowhere may be a change of light, or noise. Shape alone must then fit well.
    search = _Search(
        [level._replace(texture=np.zeros_like(level.texture)) for level in samples], anchor, prior
    )
    best = search.refine(search.coarse(search.anchor_from_prior))
    believed = _convincing(best.agreement) and search.surprise(best) < _GATE / 2
    return Alignment(search.posterior(best) if believed else None, predicted.agreement.overlap)


def _plausible(agreement: Agreement) -> bool:
    return agreement.inliers > max(MIN_OVERLAP, 0.55 * agreement.overlap) and agreement.correlation > 0.4


def _convincing(agreement: Agreement) -> bool:
    return agreement.inliers > max(MIN_OVERLAP, 0.75 * agreement.overlap) and agreement.correlation > 0.6


def _unmistakable(agreement: Agreement) -> bool:
    """Enough to overrule the prior, as when the robot was pushed."""
    return _convincing(agreement) and agreement.contrast > 0.02 and agreement.correlation > 0.7


class _Search:
    def __init__(self, samples: list[Samples], anchor: Anchor, prior: PoseGaussian) -> None:
        self._samples, self._anchor = samples, anchor
        self._covariance, self._information = prior.covariance, prior.information()
        variances, axes = np.linalg.eigh(prior.covariance / np.outer(_START_SPACING, _START_SPACING))
        self._loosest = [
            (math.sqrt(variances[axis]), axes[:, axis] * _START_SPACING) for axis in (-1, -2, -3)
        ]
        self.anchor_from_prior = invert(anchor.local_from_optical) @ prior.local_from_optical

    def around(self, sigmas: float, fewest: int, most: int) -> Iterator[Fit]:
        """Coarse fits from both sides of the prediction, along the directions in which it is least sure."""
        for spacings, step in self._loosest:
            for multiple in range(1, max(min(round(sigmas * spacings), most), fewest) + 1):
                yield self.coarse(perturbed(self.anchor_from_prior, multiple * step))
                yield self.coarse(perturbed(self.anchor_from_prior, -multiple * step))
            fewest = 0

    def coarse(self, anchor_from_start: Doubles, iterations: int = _SCALES[-1].iterations) -> Fit:
        return self._descend(len(_SCALES) - 1, anchor_from_start, iterations)

    def refine(self, fit: Fit) -> Fit:
        for level in reversed(range(len(_SCALES) - 1)):
            fit = self._descend(level, fit.anchor_from_optical, _SCALES[level].iterations)
        return fit

    def surprise(self, fit: Fit) -> float:
        """The squared Mahalanobis distance from the prediction."""
        step = step_between(fit.anchor_from_optical, self.anchor_from_prior)
        return float(step @ self._information @ step)

    def cost(self, fit: Fit) -> float:
        if fit.agreement.inliers < MIN_OVERLAP:
            return math.inf
        return fit.agreement.misfit + _PRIOR_WEIGHT * min(self.surprise(fit), _GATE)

    def choose(self, favourite: Fit, rivals: Iterable[Fit]) -> Fit:
        rival = min(rivals, key=self.cost, default=favourite)
        return rival if self.cost(rival) < self.cost(favourite) - _MARGIN else favourite

    def posterior(self, fit: Fit) -> PoseGaussian:
        to_prior = step_between(fit.anchor_from_optical, self.anchor_from_prior)
        noise_level = min(max(fit.agreement.misfit, _LEAST_MISFIT) / _NOMINAL_MISFIT, 1.0)
        step, covariance = laplace_update(fit, to_prior, self._covariance, noise_level)
        local_from_optical = self._anchor.local_from_optical @ perturbed(fit.anchor_from_optical, step)
        return PoseGaussian(orthonormal(local_from_optical), covariance)

    def _descend(self, level: int, anchor_from_start: Doubles, iterations: int) -> Fit:
        return descend(
            self._samples[level],
            self._anchor.levels[level],
            anchor_from_start,
            self.anchor_from_prior,
            self._information,
            _SCALES[level].slack_rad,
            iterations,
        )
