"""From a fit to a Gaussian: the Laplace approximation, without the curvature that is only noise."""

import numpy as np

from pilotage.filtering.gauss_newton import Fit
from pilotage.geometry import Doubles

_BLIND_SHARE = 0.8
"""A direction in which noise makes up this much of the curvature is not measured at all."""
_SYSTEMATIC_RAD = 0.02
"""Normals and gradients may be off by this much in the view and the anchor alike."""


def laplace_update(
    fit: Fit, to_prior: Doubles, prior_covariance: Doubles, noise_level: float = 1.0
) -> tuple[Doubles, Doubles]:
    """The posterior's mean, as a step from the fit like `to_prior`, and its covariance.

    Noisy normals and gradients give curvature even along a blank wall, and pull the pose towards the anchor.
    That noise shows as disagreement between the view's Jacobian and the anchor's, and is discounted.
    `noise_level` is the variance that the residuals have, as a share of that which they were weighted for.
    """
    hessian, gradient = fit.hessian[:6, :6], fit.hessian[:6, 6]
    information = np.linalg.inv(prior_covariance)
    systematic = _SYSTEMATIC_RAD**2 * np.diag(hessian.diagonal().reshape(2, 3).sum(axis=1).repeat(3))
    root = np.linalg.cholesky(hessian + 1e-6 * information)
    whiten = np.linalg.inv(root)
    noise_shares, directions = np.linalg.eigh(whiten @ (fit.noise_hessian + systematic) @ whiten.T)
    trust = np.clip(1 - noise_shares / _BLIND_SHARE, 0, 1) ** 2
    keep = (root @ directions * trust) @ (directions.T @ whiten)
    measured = keep @ root @ root.T
    covariance = np.linalg.inv(measured + information)
    correction = covariance @ (information @ to_prior - keep @ gradient) - to_prior
    spread = covariance
    if not trust.all():
        # Blind directions wobble from frame to frame, and an optimal update would mine that for information.
        # So they are left as the prior has them, as in Schmidt's filter.
        blind = np.linalg.qr(whiten.T @ directions[:, trust == 0]).Q
        seeing = np.eye(6) - blind @ blind.T
        correction, spread = seeing @ correction, seeing @ covariance
    kept = np.eye(6) - spread @ measured
    covariance = kept @ prior_covariance @ kept.T + noise_level * spread @ measured @ spread.T
    return to_prior + correction, (covariance + covariance.T) / 2
