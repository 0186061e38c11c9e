"""Averages over episodes, with 95% confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def proportion(count: int, total: int) -> Estimate:
    """With Wilson's interval, which stays wide at 0 and 1."""
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return Estimate(count / total, float(low), float(high))


def pooled_mean(sums: ArrayLike, counts: ArrayLike) -> Estimate:
    """From each episode's sum and count. Whole episodes are resampled, as their steps are not independent."""
    totals, weights = np.broadcast_arrays(np.asarray(sums, float), counts)
    picks = np.random.default_rng(0).integers(len(totals), size=(2000, len(totals)))
    low, high = np.quantile(totals[picks].sum(axis=1) / weights[picks].sum(axis=1), [0.025, 0.975])
    return Estimate(float(totals.sum() / weights.sum()), float(low), float(high))
