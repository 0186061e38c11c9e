"""The most probable pose of a view, given an anchor and a prior."""

from typing import NamedTuple

import numpy as np

from pilotage.filtering.residuals import Agreement, Rows, Samples, linearise
from pilotage.filtering.rigid import perturbed, step_between
from pilotage.geometry import Doubles, Floats
from pilotage.jit import f32, kernel
from pilotage.mapping.pyramid import Level

INDEPENDENT_PIXELS = 400.0
"""Neighbouring residuals share their errors, so a whole image counts as this many measurements."""
_LEASH_M = 0.05
"""Holds a descent near its start, or with a wide prior faint artefacts would drag it far down a corridor."""


class Fit(NamedTuple):
    anchor_from_optical: Doubles
    agreement: Agreement
    hessian: Doubles
    """7x7: the normal equations of the residuals alone; the last column is their gradient."""
    noise_hessian: Doubles
    """6x6: the part of it that comes from noise in the Jacobians."""


@kernel
def gram(rows: Floats, count: int, weight: float) -> Doubles:
    """`weight * rows @ rows.T` over the first `count` columns."""
    size = len(rows)
    products = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            total = f32(0)
            for index in range(count):
                total += rows[i, index] * rows[j, index]
            products[i, j] = products[j, i] = weight * total
    return products


@kernel
def newton_step(hessian: Doubles, information: Doubles, to_prior: Doubles) -> Doubles:
    """Solves the normal equations with the prior added. They are positive definite, so need no pivoting."""
    system = np.empty((6, 7))
    for i in range(6):
        system[i, 6] = -hessian[i, 6]
        for j in range(6):
            system[i, j] = hessian[i, j] + information[i, j]
            system[i, 6] += information[i, j] * to_prior[j]
    for pivot in range(6):
        for i in range(6):
            factor = system[i, pivot] / system[pivot, pivot] if i != pivot else 0.0
            for j in range(7):
                system[i, j] -= factor * system[pivot, j]
    step = np.empty(6)
    for i in range(6):
        step[i] = system[i, 6] / system[i, i]
    return step


@kernel
def descend(
    samples: Samples,
    anchor: Level,
    anchor_from_start: Doubles,
    anchor_from_prior: Doubles,
    information: Doubles,
    slack_rad: float,
    iterations: int,
) -> Fit:
    """Steps until the pose moves by a small part of a pixel. The fit is linearised at the pose it returns."""
    size = 2 * len(samples.texture)
    rows = Rows(np.empty((7, size), np.float32), np.empty((6, size), np.float32))
    forward, backward = np.empty((3, 4), np.float32), np.empty((3, 3), np.float32)
    weight = INDEPENDENT_PIXELS * samples.pixel_share
    anchor_from_optical = anchor_from_start
    while True:
        for i in range(3):
            forward[i, 3] = anchor_from_optical[i, 3]
            for j in range(3):
                forward[i, j] = backward[j, i] = anchor_from_optical[i, j]
        count, agreement = linearise(samples, anchor, forward, backward, f32(slack_rad), rows)
        hessian = gram(rows.mean, count, weight)
        leashed, to_start = hessian.copy(), step_between(anchor_from_optical, anchor_from_start)
        for axis in range(3):
            leashed[axis, axis] += 1 / _LEASH_M**2
            leashed[axis, 6] -= to_start[axis] / _LEASH_M**2
        step = newton_step(leashed, information, step_between(anchor_from_optical, anchor_from_prior))
        squared = 0.0
        for axis in range(6):
            squared += step[axis] ** 2
        iterations -= 1
        if iterations == 0 or squared < (0.1 / anchor.pinhole.fx) ** 2:
            return Fit(anchor_from_optical, agreement, hessian, gram(rows.spread, count, weight))
        anchor_from_optical = perturbed(anchor_from_optical, step)
