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
from pilotage_protocol.errors import PilotageError

RATE_HZ = 10.0
WINDOW = 10
"""Steps over which errors are followed from each frame, before the critic's own value takes over."""
DISCOUNT = 0.95
_CELL_M, _MAX_CELLS = 0.1, 400
_EVIDENCE_M = 1.0


class Drive(NamedTuple):
    """Frames at `RATE_HZ`."""

    views: Doubles
    """(n, 3): the true x, y and viewing direction, in the map frame."""
    estimate: Doubles
    """(n, 4, 4) poses, in a frame of their own."""
    reference: Doubles


def drift_windows(drives: Sequence[Drive]) -> tuple[Doubles, Doubles]:
    """The views and errors that follow each frame, as if the estimate had been right at that frame."""
    views, errors_m = [], []
    for drive in drives:
        if len(drive.views) > WINDOW:
            frames = sliding_window_view(np.arange(len(drive.views)), WINDOW + 1)
            believed, true = (
                np.einsum("nij,nti->ntj", poses[frames[:, 0], :3, :3], np.diff(poses[frames, :3, 3], axis=1))
                for poses in (drive.estimate, drive.reference)
            )
            views.append(drive.views[frames])
            errors_m.append(np.linalg.norm((believed - true).cumsum(axis=1), axis=2))
    if not views:
        raise PilotageError(f"no drive has both an estimate and a reference for over {WINDOW / RATE_HZ:g} s")
    return np.concatenate(views), np.concatenate(errors_m)


def learn_views(drives: Sequence[Drive], headings: int, seed: int) -> StateTable:
    """Over x, y and direction. Far from every drive, the table holds the median of the rest."""
    from pilotage.learning.critic import learn_trackability  # Only learning itself needs torch.

    views, errors_m = drift_windows(drives)
    places = views[:, 0, :2]
    low, high = places.min(axis=0) - _EVIDENCE_M - _CELL_M, places.max(axis=0) + _EVIDENCE_M + _CELL_M
    cell_m = max(_CELL_M, float((high - low).max()) / _MAX_CELLS)
    steps = [math.ceil(extent_m / cell_m) for extent_m in high - low]
    x, y = (Axis(at, at + count * cell_m, count + 1) for at, count in zip(low.tolist(), steps, strict=True))
    table = learn_trackability(
        (x, y, Axis.angle(headings)), views, errors_m, DISCOUNT, drifts=True, seed=seed
    )
    unvisited = np.isinf(KDTree(places).query(lattice((x, y)), distance_upper_bound=_EVIDENCE_M)[0])
    table.values[unvisited] = np.median(table.values[~unvisited])
    return table


def for_navigator(table: StateTable) -> TrackabilityTable:
    x, y, _ = table.axes
    return TrackabilityTable(np.ascontiguousarray(table.values.T), (x.low, y.low), x.spacing)
