"""The cost of the cheapest way from each cell to a goal.

Value iteration would apply `backup` to every cell until nothing changes. Cheaper cells never depend on
dearer ones, so settling the cells in order of cost (fast marching) reaches that fixed point in one pass.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import element, f32, kernel

_NO_CELL = -1
_SETTLED = -2


def cost_to_go(
    crossing_cost: Floats, goal_cost: Floats, wanted: NDArray[np.bool_] | None = None, beyond: float = 0.0
) -> Floats:
    """Infinity marks cells that cannot be crossed, are no goal, or have no way to one.

    The search ends `beyond` the cost of the first `wanted` cell that it reaches; the rest stay infinite.
    """
    if crossing_cost.shape != goal_cost.shape or (wanted is not None and wanted.shape != goal_cost.shape):
        raise ValueError("the arrays must have one shape")
    crossing, costs = (np.pad(cells, 1, constant_values=np.inf) for cells in (crossing_cost, goal_cost))
    ends = np.zeros(costs.shape, np.bool_) if wanted is None else np.pad(wanted, 1)
    settled = np.full(costs.size, np.inf, np.float32)
    heap, heap_costs = np.empty(costs.size, np.int32), np.empty(costs.size, np.float32)
    places = np.full(costs.size, _NO_CELL, np.int32)
    width = costs.shape[1]
    _march(
        settled, costs.ravel(), crossing.ravel(), ends.ravel(), width, f32(beyond), heap, heap_costs, places
    )
    return settled.reshape(costs.shape)[1:-1, 1:-1]


@element
def backup(across: float, along: float, crossing: float) -> float:
    """Bellman's update for a step in any direction, from the cheaper neighbour on each axis."""
    low, high = min(across, along), max(across, along)
    if high - low >= crossing:
        return low + crossing
    return f32(0.5) * (low + high + math.sqrt(f32(2) * crossing * crossing - (high - low) * (high - low)))


@element
def _rise(
    heap: NDArray[np.int32], heap_costs: Floats, places: NDArray[np.int32], place: int, cell: int, cost: float
) -> None:
    """Puts a cell in a binary heap, at `place` or above."""
    while place > 0 and heap_costs[(place - 1) >> 1] > cost:
        parent = (place - 1) >> 1
        heap[place], heap_costs[place] = heap[parent], heap_costs[parent]
        places[heap[place]] = place
        place = parent
    heap[place], heap_costs[place], places[cell] = cell, cost, place


@kernel
def _march(
    settled: Floats,
    goal_costs: Floats,
    crossing: Floats,
    wanted: NDArray[np.bool_],
    width: int,
    beyond: float,
    heap: NDArray[np.int32],
    heap_costs: Floats,
    places: NDArray[np.int32],
) -> None:
    size, last_cost = 0, f32(np.inf)
    for cell in range(len(goal_costs)):
        if goal_costs[cell] < np.inf and crossing[cell] < np.inf:
            _rise(heap, heap_costs, places, size, cell, goal_costs[cell])
            size += 1
    while size > 0 and heap_costs[0] <= last_cost:
        cell = heap[0]
        settled[cell], places[cell] = heap_costs[0], _SETTLED
        if wanted[cell]:
            last_cost = min(last_cost, settled[cell] + beyond)
        # The gap at the top sinks to a leaf, and the heap's last cell rises from there.
        size, place = size - 1, 0
        while 2 * place + 1 < size:
            child = 2 * place + 1 + int(heap_costs[2 * place + 2] < heap_costs[2 * place + 1])
            heap[place], heap_costs[place] = heap[child], heap_costs[child]
            places[heap[place]] = place
            place = child
        if place < size:
            _rise(heap, heap_costs, places, place, int(heap[size]), heap_costs[size])
        for near in (cell - 1, cell + 1, cell - width, cell + width):
            place = places[near]
            if place == _SETTLED or crossing[near] == np.inf:
                continue
            across = min(settled[near - 1], settled[near + 1])
            cost = backup(across, min(settled[near - width], settled[near + width]), crossing[near])
            if place == _NO_CELL:
                place, size = size, size + 1
            elif cost >= heap_costs[place]:
                continue
            _rise(heap, heap_costs, places, place, near, cost)
