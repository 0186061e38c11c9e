"""The optimiser on a system that has nothing to do with wheels: a point on a line, beside a wall."""

import numpy as np
import pytest

from pilotage.jit import element, f32
from pilotage.planning.optimiser import Optimiser

GOAL, WALL = np.float32(2), np.float32(1)


@element
def start(problem, rollout):
    return problem[2][rollout]


@element
def step(problem, x, control, noise):
    return x + control[0] + noise[0]


@element
def effort(problem, before, after):
    return f32(0.1) * abs(after - before)


@element
def distance(problem, x):
    return abs(problem[0] - x)


@element
def beyond_wall(problem, x):
    return x - problem[1]


optimiser = Optimiser(start, step, effort, distance, beyond_wall)


def score(candidates, noise=0.0, starts=(0.0,), lambda_=1.0, risk=0.0):
    candidates = np.array(candidates, np.float32)[..., None]
    noise = np.broadcast_to(noise, (len(starts), candidates.shape[1])).astype(np.float32, order="C")[
        ..., None
    ]
    return optimiser.score((GOAL, WALL, np.array(starts, np.float32)), candidates, noise, lambda_, risk)


@pytest.mark.parametrize("lambda_", [0.0, 0.6, 1.0])
def test_scores_match_their_definitions(lambda_):
    random = np.random.default_rng(0)
    candidates, noise, starts = (
        random.normal(0, 0.6, (20, 6)),
        random.normal(0, 0.1, (4, 6)),
        random.normal(0, 0.2, 4),
    )
    moves = candidates[:, None] + noise
    places = starts[:, None] + moves.cumsum(axis=2)
    returns = 0.1 * abs(moves).cumsum(axis=2) + abs(GOAL - places)
    scores = score(candidates, noise, starts, lambda_)
    expected = np.average(returns, axis=2, weights=lambda_ ** np.arange(6)).mean(axis=1)
    np.testing.assert_allclose(scores.costs, expected, rtol=1e-4)
    np.testing.assert_allclose(scores.violations, (places - WALL).max(axis=1).clip(0).sum(axis=1), atol=1e-5)


def test_the_cheapest_valid_plan_beats_a_cheaper_invalid_one():
    assert score([[1, 1], [0.3, 0.3], [0.5, 0.4]]).best() == 2


def test_one_bad_rollout_rules_a_plan_out():
    assert score([[0.3, 0.3], [0.5, 0.4]], starts=(0, 0, 0.2)).best() == 0


def test_with_no_valid_plan_later_clearance_does_not_pay_for_contact_now():
    assert score([[1.5, -9], [1.1, 0]]).best() == 1


@pytest.mark.parametrize(("risk", "excused"), [(0.09, 0), (0.1, 1), (0.3, 3), (0.99, 9)])
def test_a_chance_constraint_excuses_the_worst_rollouts_of_each_step(risk, excused):
    random = np.random.default_rng(0)
    candidates, noise = random.normal(0.3, 0.6, (20, 6)), random.normal(0, 0.3, (10, 6))
    excess = np.sort((candidates[:, None] + noise).cumsum(axis=2) - WALL, axis=1)[:, -1 - excused]
    scores = score(candidates, noise, np.zeros(10), risk=risk)
    np.testing.assert_allclose(scores.violations, excess.clip(0).sum(axis=1), atol=1e-5)
