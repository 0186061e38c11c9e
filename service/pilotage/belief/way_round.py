"""The cost-to-go of a system on a terrain, recomputed round the region that a constraint rules out."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import distance_transform_edt

from pilotage.belief.system import Terrain
from pilotage.geometry import Floats
from pilotage.planning.cost_to_go import cost_to_go
from pilotage.planning.state_table import Axis, StateTable, lattice
from pilotage_protocol.errors import PilotageError

_POOR_COST = 20.0
"""Of a step through the constrained region: dear enough to go round, and finite so that there is a way."""


def way_round(terrain: Terrain, axes: tuple[Axis, ...], excess: Floats) -> tuple[StateTable, StateTable]:
    """The cost-to-go, and the most by which the way from each cell exceeds the constraint."""
    if len(axes) != 2 or not np.isclose(axes[0].spacing, axes[1].spacing):
        raise PilotageError("a terrain needs two axes with cells of the same size")
    points = lattice(axes)
    excess = np.broadcast_to(np.maximum(excess, 0), points.shape[:2])
    crossing = (np.where(excess > 0, _POOR_COST, 1.0) * axes[0].spacing).astype(np.float32)
    if terrain.walls:
        crossing[terrain.walls(points)] = np.inf
    goal = np.full_like(crossing, np.inf)
    goal[terrain.goal(points)] = 0
    costs = cost_to_go(crossing, goal)
    if np.isinf(costs).all():
        raise PilotageError("the terrain's goal covers no cell outside its walls")
    nearest = tuple(distance_transform_edt(np.isinf(costs), return_distances=False, return_indices=True))
    return StateTable(axes, costs[nearest]), StateTable(axes, _most_on_the_way(excess, costs)[nearest])


def _most_on_the_way(values: Floats, costs: Floats) -> Floats:
    """Each cell points to its cheapest neighbour, and every pass doubles how far it sees."""
    around = sliding_window_view(np.pad(costs, 1, constant_values=np.inf), (3, 3)).reshape(costs.size, 9)
    rows, columns = np.divmod(around.argmin(axis=1), 3)
    steps = (rows - 1) * costs.shape[1] + columns - 1
    ahead = np.arange(costs.size) + np.where(around.min(axis=1) < costs.ravel(), steps, 0)
    most = values.ravel()
    for _ in range(costs.size.bit_length()):
        most, ahead = np.maximum(most, most[ahead]), ahead[ahead]
    return most.reshape(costs.shape)
