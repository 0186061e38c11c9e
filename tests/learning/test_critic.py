import numpy as np
import pytest
import torch

from pilotage.geometry import Pose2
from pilotage.learning.critic import lambda_returns, learn_trackability
from pilotage.learning.views import WINDOW, Drive, windows_of
from pilotage.planning.state_table import Axis
from pilotage_protocol.errors import PilotageError


@pytest.mark.parametrize("lambda_", [0.0, 0.7, 1.0])
def test_lambda_returns_match_the_backward_recursion(lambda_):
    errors, values = np.random.default_rng(0).random((2, 5, 6), np.float32)
    expected = values[:, -1]
    for step in reversed(range(6)):
        expected = 0.2 * errors[:, step] + 0.8 * ((1 - lambda_) * values[:, step] + lambda_ * expected)
    returns = lambda_returns(torch.tensor(errors), torch.tensor(values), 0.8, lambda_)
    np.testing.assert_allclose(returns, expected, rtol=1e-5)


def test_it_learns_values_that_lie_far_beyond_the_end_of_any_rollout():
    axis = Axis.angle(48)
    angles = np.random.default_rng(0).uniform(0, 7, (500, 1)) + 0.3 * np.arange(3)
    table = learn_trackability([axis], angles[..., None], 1 + np.sin(angles[:, 1:]), updates=1500)
    ahead = np.arange(100)
    exact = (1 + np.sin(axis.centres[:, None] + 0.3 * (ahead + 1))) @ (0.2 * 0.8**ahead)
    np.testing.assert_allclose(table.values, exact, atol=0.05)


def test_a_seed_fixes_the_table_and_leaves_the_callers_torch_alone():
    data = [Axis(0, 1, 9)], np.random.default_rng(0).random((9, 3, 1)), np.ones((9, 2))
    before = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (learn_trackability(*data, updates=20, seed=seed).values for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == torch.get_num_threads()


@pytest.mark.parametrize(
    ("errors", "cause"), [(np.ones((4, 3)), "steps"), (np.full((4, 2), np.nan), "finite")]
)
def test_wrong_data_are_refused(errors, cause):
    with pytest.raises(PilotageError, match=cause):
        learn_trackability([Axis(0, 1, 9)], np.ones((4, 3, 1)), errors)


def test_only_the_windows_that_hold_a_slip_are_blamed_for_it():
    truth = [Pose2(0.05 * frame, 1, 0) for frame in range(40)]
    slipped = [pose._replace(y=1.2) if frame >= 20 else pose for frame, pose in enumerate(truth)]
    estimate = [Pose2(3, -2, 1).compose(pose).matrix() for pose in slipped]
    windows = windows_of(Drive(np.array(truth), np.array(estimate), np.array([p.matrix() for p in truth])))
    starts = np.arange(40 - WINDOW)[:, None]
    holds_slip = (starts < 20) & (starts + np.arange(1, WINDOW + 1) >= 20)
    np.testing.assert_allclose(windows.errors_m, 0.2 * holds_slip, atol=1e-9)
    np.testing.assert_allclose(windows.errors_rad, 0, atol=1e-9)
