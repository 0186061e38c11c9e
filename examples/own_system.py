"""Filter-aware MPC for a system of your own: a boat whose satellite fix fails under a cliff."""

import numpy as np

from pilotage.belief.planner import Constraint, Planner
from pilotage.belief.rollouts import roll_out
from pilotage.belief.system import System, Terrain
from pilotage.jit import element
from pilotage.learning.critic import learn_trackability
from pilotage.planning.state_table import Axis


@element
def step(state, control, noise):
    x, y = state
    return x + 3 * control[0] + noise[0], y + 3 * control[1] + noise[1]


@element
def cost(before, after):
    return 0.5 * np.hypot(after[0] - before[0], after[1] - before[1])


def sense(states):
    under_cliff = (abs(states[:, :1] - 50) < 30) & (states[:, 1:] < 25)
    return states, np.where(under_cliff, 50.0, 0.5)


harbour = Terrain(goal=lambda points: np.linalg.norm(points - (95, 10), axis=-1) < 3)
boat = System(step, cost, sense, (Axis(0, 100, 101), Axis(0, 60, 61)), controls=2, noises=2, terrain=harbour)

plain = Planner(boat, horizon=5)
starts = np.random.default_rng(0).uniform(0, (100, 60), (500, 2))
data = [roll_out(plain, start, steps=6, seed=seed) for seed, start in enumerate(starts)]
table = learn_trackability(boat.axes, [run.states for run in data], [run.errors for run in data], updates=800)
aware = Planner(boat, Constraint(table, threshold=1.0), horizon=5)

for name, planner in [("plain", plain), ("filter-aware", aware)]:
    run = roll_out(planner, start=(5, 10), steps=50)
    print(f"{name}: ends at {run.states[-1].round()}, with a mean error of {run.errors.mean():.2f} m")
