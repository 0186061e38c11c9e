"""The trackability critic: a small network, trained by TD(lambda) and then baked into a table."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from pilotage.learning.extra import require_torch
from pilotage.planning.state_table import Axis, StateTable, lattice
from pilotage_protocol.errors import PilotageError

require_torch()

import torch  # noqa: E402

_HIDDEN, _BATCH = 64, 256
_LEARNING_RATE = 3e-3
_POLYAK = 0.99
_FINEST_WAVE_CELLS = 24


def learn_trackability(
    axes: Sequence[Axis],
    states: ArrayLike,
    errors: ArrayLike,
    discount: float = 0.8,
    lambda_: float = 0.95,
    lasting: ArrayLike = 0.0,
    updates: int = 2000,
    seed: int = 0,
) -> StateTable:
    """The error to expect from each state onwards: (1 - discount) times the discounted sum.

    `states` is (rollouts, steps + 1, size) and `errors` (rollouts, steps), the error after each step.
    Each rollout must begin with a right estimate, since only its first state is fitted.
    For an estimator that drifts, `lasting` is the error that each step leaves behind for good.
    """
    visited, suffered = np.asarray(states, np.float32), np.asarray(errors, np.float32)
    if visited.ndim != 3 or suffered.shape != (len(visited), visited.shape[1] - 1) or not suffered.size:
        raise PilotageError("states must be (rollouts, steps + 1, size), and errors (rollouts, steps)")
    if not (np.isfinite(visited).all() and np.isfinite(suffered).all()):
        raise PilotageError("states and errors must be finite")
    scale = float(suffered.mean()) or 1.0
    with _repeatable(seed):
        features = _features(axes, torch.tensor(visited))
        carried = torch.tensor(np.broadcast_to(lasting, suffered.shape) / scale, dtype=torch.float32)
        critic = _fit(features, torch.tensor(suffered / scale), carried, discount, lambda_, updates)
        with torch.no_grad():
            cells = torch.tensor(lattice(axes), dtype=torch.float32)
            values = torch.cat([critic(_features(axes, part)) for part in torch.split(cells, 16)])
    return StateTable(tuple(axes), np.maximum(values.numpy()[..., 0] * np.float32(scale), 0))


def lambda_returns(
    errors: torch.Tensor, values: torch.Tensor, discount: float, lambda_: float
) -> torch.Tensor:
    """From (n, steps) errors and the values of the states that they were suffered in.

    The longest return takes all the weight that the shorter ones leave, so the weights add up to 1.
    """
    steps = torch.arange(errors.shape[1])
    returns = ((1 - discount) * discount**steps * errors).cumsum(dim=1) + discount ** (steps + 1) * values
    weights = lambda_**steps * torch.where(steps < steps[-1], 1 - lambda_, 1.0)
    return torch.mv(returns, weights)


def _fit(
    features: torch.Tensor,
    errors: torch.Tensor,
    lasting: torch.Tensor,
    discount: float,
    lambda_: float,
    updates: int,
) -> torch.nn.Module:
    """Returns the Polyak average that gave the targets, which is also the smoother of the two networks."""
    critic = torch.nn.Sequential(
        torch.nn.Linear(features.shape[-1], _HIDDEN),
        torch.nn.ReLU(),
        torch.nn.Linear(_HIDDEN, _HIDDEN),
        torch.nn.ReLU(),
        torch.nn.Linear(_HIDDEN, 1),
    )
    target = copy.deepcopy(critic)
    adam = torch.optim.AdamW(critic.parameters(), _LEARNING_RATE, weight_decay=0.3, fused=True)
    for _ in range(updates):
        picks = torch.randint(len(errors), (_BATCH,))
        with torch.no_grad():
            # Errors old and new are independent, so their squares add.
            values = target(features[picks, 1:])[..., 0].hypot(lasting[picks])
            wanted = lambda_returns(errors[picks], values, discount, lambda_)
        adam.zero_grad()
        torch.autograd.backward(torch.nn.functional.mse_loss(critic(features[picks, 0])[:, 0], wanted))
        adam.step()
        with torch.no_grad():
            for slow, fast in zip(target.parameters(), critic.parameters(), strict=True):
                slow.lerp_(fast, 1 - _POLYAK)
    return target


def _features(axes: Sequence[Axis], states: torch.Tensor) -> torch.Tensor:
    """Sines and cosines by octaves, with which a small network can draw sharp edges.

    Finer waves are fainter, so that it uses them only where the data insist.
    """
    waves = []
    for index, axis in enumerate(axes):
        period = (axis.high - axis.low) * (1 if axis.periodic else 2)
        octaves = max(int(math.log2(period / axis.spacing / _FINEST_WAVE_CELLS)), 0) + 1
        turns = (states[..., index] - axis.low) / period if axis.cells > 1 else 0 * states[..., index]
        for cycles in (2**octave for octave in range(octaves)):
            waves += [wave(math.tau * cycles * turns) / cycles for wave in (torch.sin, torch.cos)]
    return torch.stack(waves, dim=-1)


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """Seeded and on one thread, which is also the fastest at this size. The caller's settings come back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
