import numpy as np
import pytest

from pilotage.belief.particles import ParticleFilter
from pilotage.belief.system import System
from pilotage.jit import element
from pilotage.planning.state_table import Axis


@element
def drift(state, control, noise):
    return (state[0] + control[0] + 0.5 * noise[0],)


def line(sense, *axes):
    return System(drift, lambda before, after: 0, sense, axes or (Axis(-9, 9, 10),), controls=1, noises=1)


def test_it_agrees_with_a_kalman_filter_on_a_linear_system():
    random, system = np.random.default_rng(0), line(lambda states: (2 * states, 1.5))
    state, mean, variance = np.ones(1), 1.0, 0.0
    belief = ParticleFilter(system, state, random, particles=20_000)
    for control in random.uniform(-1, 1, (15, 1)).astype(np.float32):
        state = system.advance(state[None], control, random)[0]
        observation = system.observe(state, random)
        belief.update(control, observation)
        mean, variance = mean + control[0], variance + 0.25
        gain = 2 * variance / (4 * variance + 1.5**2)
        mean, variance = mean + gain * (observation[0] - 2 * mean), (1 - 2 * gain) * variance
        assert belief.estimate()[0] == pytest.approx(mean, abs=0.03)
        assert belief.draw(5000).var() == pytest.approx(variance, rel=0.1)


def test_the_size_of_the_noise_is_evidence_too():
    system = line(lambda states: (0 * states, np.where(states > 0, 1.0, 9.0)))
    belief = ParticleFilter(system, np.zeros(1), np.random.default_rng(0), particles=20_000)
    belief.update(np.zeros(1, np.float32), np.zeros(1))
    assert np.mean(belief.draw(5000) > 0) == pytest.approx(0.9, abs=0.01)


def test_an_observation_that_no_particle_explains_leaves_the_nearest():
    belief = ParticleFilter(line(lambda states: (states, 0.01)), np.zeros(1), np.random.default_rng(0))
    belief.update(np.zeros(1, np.float32), np.array([1e3]))
    assert 0.5 < belief.estimate()[0] < 3


def test_distances_go_the_short_way_round_and_ignore_what_has_no_axis():
    system = line(None, Axis(0, 1, 5), Axis.angle(8))
    assert system.distance(np.array([0.3, 0.1, 7]), np.array([0, 4 * np.pi - 0.3, 0])) == pytest.approx(0.5)
