import numpy as np
import pytest

from pilotage.mapping.grid import CELL_M, Grid, Table
from pilotage.planning.cost_to_go import cost_to_go
from pilotage.planning.descent import made_finite, path_from


def value_iteration(crossing, goal_cost):
    """Bellman's equation by brute force: step to any point on the line between two neighbours."""
    values = np.where(np.isinf(crossing), 1e9, np.minimum(goal_cost, 1e9)).astype(float)
    shares = np.linspace(0, 1, 101)[:, None, None]
    while True:
        padded = np.pad(values, 1, constant_values=1e9)
        best = values
        for across in (padded[1:-1, :-2], padded[1:-1, 2:]):
            for along in (padded[:-2, 1:-1], padded[2:, 1:-1]):
                steps = shares * across + (1 - shares) * along + np.hypot(shares, 1 - shares) * crossing
                best = np.minimum(best, steps.min(axis=0))
        if np.allclose(best, values, rtol=0, atol=1e-7):
            return np.where(values < 1e6, values, np.inf)
        values = best


def maze(seed, shape=(18, 25)):
    random = np.random.default_rng(seed)
    crossing = np.where(random.random(shape) < 0.3, np.inf, random.uniform(1, 4, shape)).astype(np.float32)
    goal_cost = np.full(shape, np.inf, np.float32)
    for row, column in random.permutation(np.argwhere(np.isfinite(crossing)))[:3]:
        goal_cost[row, column] = random.uniform(0, 30)
    return crossing, goal_cost


@pytest.mark.parametrize("seed", range(5))
def test_it_is_the_fixed_point_of_value_iteration(seed):
    crossing, goal_cost = maze(seed)
    expected = value_iteration(crossing, goal_cost)
    assert np.isfinite(expected).sum() > 100
    np.testing.assert_allclose(cost_to_go(crossing, goal_cost), expected, rtol=1e-4)


def test_an_early_end_changes_no_value():
    crossing, goal_cost = maze(0)
    whole = cost_to_go(crossing, goal_cost)
    wanted = (whole > 15) & (whole < 20)
    part = cost_to_go(crossing, goal_cost, wanted, beyond=5.0)
    np.testing.assert_array_equal(part, np.where(whole <= whole[wanted].min() + 5, whole, np.inf))


def test_the_path_rounds_a_wall_by_nearly_the_shortest_way():
    grid = Grid.around(0, 0, 3)
    x, y = grid.centres()
    crossing = np.where((abs(x) < 0.06) & (y < 1.01), np.inf, CELL_M).astype(np.float32)
    goal_cost = np.where(grid.distances_to(2, -1) < 0.01, 0, np.inf).astype(np.float32)
    path = path_from(Table(made_finite(cost_to_go(crossing, goal_cost), 0.2), grid), -2, -1)
    assert np.hypot(*(path[-1] - (2, -1))) < CELL_M
    assert np.hypot(*np.diff(path, axis=0).T).sum() == pytest.approx(2 * np.hypot(2, 2.05), rel=0.04)
