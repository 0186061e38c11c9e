"""A camera's trackability by place and viewing direction, from drives whose true poses are known."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from pilotage.formats.trackability import TrackabilityTable
from pilotage.geometry import Doubles
from pilotage.planning.state_table import Axis, StateTable, lattice

RATE_HZ = 10.0
WINDOW = 10
"""Steps over which errors are followed from each frame, before the critic's own value takes over."""
DISCOUNT = 0.95
_LEVER_M = 1.0
"""Turns an error in heading into one in position: the travel, at 0.5 m/s, until the discount's horizon."""
_CELL_M, _MAX_CELLS = 0.1, 400
_EVIDENCE_M = 1.0


class Drive(NamedTuple):
    """More than `WINDOW` frames, at `RATE_HZ`."""

    views: Doubles
    """(n, 3): the true x, y and viewing direction, in the map frame."""
    estimate: Doubles
    """(n, 4, 4) poses, in a frame of their own."""
    reference: Doubles


class Windows(NamedTuple):
    """What follows each frame, as if the estimate had been right at that frame."""

    views: Doubles
    """(n, WINDOW + 1, 3)."""
    errors_m: Doubles
    """(n, WINDOW)."""
    errors_rad: Doubles


def windows_of(drive: Drive) -> Windows:
    frames = sliding_window_view(np.arange(len(drive.views)), WINDOW + 1)
    believed, true = (
        np.linalg.inv(poses)[frames[:, :1]] @ poses[frames[:, 1:]]
        for poses in (drive.estimate, drive.reference)
    )
    gaps = believed - true
    # Two rotations a small angle apart differ by that angle times the root of 2.
    errors_rad = np.linalg.norm(gaps[..., :3, :3], axis=(2, 3)) / math.sqrt(2)
    return Windows(drive.views[frames], np.linalg.norm(gaps[..., :3, 3], axis=2), errors_rad)


def learn_views(drives: Sequence[Drive], headings: int, seed: int) -> StateTable:
    """Over x, y and direction. Far from every drive, the table holds the median of the rest."""
    from pilotage.learning.critic import learn_trackability  # Only learning itself needs torch.

    views, errors_m, errors_rad = (
        np.concatenate(parts) for parts in zip(*map(windows_of, drives), strict=True)
    )
    lasting_m = np.hypot(errors_m, _LEVER_M * errors_rad)
    places = views[:, 0, :2]
    low, high = places.min(axis=0) - _EVIDENCE_M - _CELL_M, places.max(axis=0) + _EVIDENCE_M + _CELL_M
    cell_m = max(_CELL_M, float((high - low).max()) / _MAX_CELLS)
    steps = [math.ceil(extent_m / cell_m) for extent_m in high - low]
    x, y = (Axis(at, at + count * cell_m, count + 1) for at, count in zip(low.tolist(), steps, strict=True))
    table = learn_trackability(
        (x, y, Axis.angle(headings)), views, errors_m, DISCOUNT, lasting=lasting_m, seed=seed
    )
    unvisited = np.isinf(KDTree(places).query(lattice((x, y)), distance_upper_bound=_EVIDENCE_M)[0])
    table.values[unvisited] = np.median(table.values[~unvisited])
    return table


def for_navigator(table: StateTable) -> TrackabilityTable:
    x, y, _ = table.axes
    return TrackabilityTable(np.ascontiguousarray(table.values.T), (x.low, y.low), x.spacing)
