"""True shortest paths for a disc, which is what a drive's length is judged against."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from pilotage.sim.obstacles import Doubles, Obstacles

_POINTS_PER_CORNER = 3
_LEAST_STRIDE_M = 0.01


def shortest_lengths_m(obstacles: Obstacles, radius_m: float, places: ArrayLike) -> Doubles:
    """Between every two of (n, 2) places, as (n, n); infinite where the disc cannot get through.

    Shortest paths bend only around corners, so they are searched on the graph of sight lines between those.
    """
    ends = np.asarray(places, np.float64)
    corners = _around_corners(obstacles, radius_m + 0.001)
    points = np.concatenate([ends, corners[obstacles.clearance_m(corners) >= radius_m]])
    first, second = np.triu_indices(len(points), 1)
    lengths_m = np.maximum(np.linalg.norm(points[second] - points[first], axis=1), 1e-9)
    clear = _can_pass(obstacles, radius_m, points[first], points[second], lengths_m)
    graph = coo_array((lengths_m[clear], (first[clear], second[clear])), shape=(len(points), len(points)))
    return dijkstra(graph, directed=False, indices=np.arange(len(ends)))[:, : len(ends)]


def _around_corners(obstacles: Obstacles, radius_m: float) -> Doubles:
    """The vertices of a polygon that just encloses each obstacle grown by the radius."""
    outlines = obstacles.outlines[:, None]
    step_rad = np.pi / 2 / _POINTS_PER_CORNER
    angles = (np.arange(4 * _POINTS_PER_CORNER) + 0.5) * step_rad
    reach_m = (outlines["radius"] + radius_m) / np.cos(step_rad / 2)
    own_x = np.sign(np.cos(angles)) * outlines["half_x"] + reach_m * np.cos(angles)
    own_y = np.sign(np.sin(angles)) * outlines["half_y"] + reach_m * np.sin(angles)
    xs = outlines["x"] + outlines["cos"] * own_x - outlines["sin"] * own_y
    ys = outlines["y"] + outlines["sin"] * own_x + outlines["cos"] * own_y
    return np.column_stack([xs.ravel(), ys.ravel()])


def _can_pass(
    obstacles: Obstacles, radius_m: float, starts: Doubles, ends: Doubles, lengths_m: Doubles
) -> NDArray[np.bool_]:
    """Walks all the lines at once, each by strides as long as the room around it."""
    clear = np.zeros(len(starts), np.bool_)
    lines, shares = np.arange(len(starts)), np.zeros(len(starts))
    while len(lines):
        room_m = (
            obstacles.clearance_m(starts[lines] + shares[:, None] * (ends[lines] - starts[lines])) - radius_m
        )
        shares += np.maximum(room_m, _LEAST_STRIDE_M) / lengths_m[lines]
        clear[lines] = room_m >= 0
        walking = (room_m >= 0) & (shares < 1)
        lines, shares = lines[walking], shares[walking]
    return clear
