import re
import runpy

import numpy as np
import pytest

from pilotage.belief.planner import Constraint, Planner
from pilotage.belief.rollouts import roll_out
from pilotage.evaluation.filter_aware import dark_zone
from pilotage.planning.state_table import Axis, StateTable, lattice, value_at
from pilotage_protocol.errors import PilotageError

AXES = dark_zone.SYSTEM.axes
FROM_CENTRE = np.linalg.norm(lattice(AXES) - 0.5, axis=-1)
CIRCLE = StateTable(AXES, np.where(FROM_CENTRE < 0.3, 1, 0.01).astype(np.float32))


def test_a_table_wraps_angles_and_holds_its_edge_elsewhere():
    table = StateTable((Axis(1, 3, 3), Axis.angle(4)), np.arange(12).reshape(3, 4)).lookup()
    states = [(1.4, 0.7, 99), (1.6, 0.9, 99), (9, -np.pi / 2, 99), (-9, 6.2, 99)]
    assert [value_at(table, state) for state in states] == [0, 5, 11, 0]


def test_the_cost_to_go_goes_round_the_constrained_region():
    def from_the_east(constraint):
        return value_at(Planner(dark_zone.SYSTEM, constraint).cost_to_go.lookup(), (0.9, 0.5))

    assert from_the_east(None) == pytest.approx(0.9 - 0.13, abs=0.02)
    # Two tangents to the circle and the arc between them, ending at the goal's corner.
    far, near = 0.4, np.hypot(0.37, 0.05)
    arc = np.pi - np.arctan2(0.05, 0.37) - np.arccos(0.3 / far) - np.arccos(0.3 / near)
    length = np.sqrt(far**2 - 0.09) + np.sqrt(near**2 - 0.09) + 0.3 * arc
    assert length < from_the_east(Constraint(CIRCLE, 0.5)) < 1.08 * length  # The cells' rim is a staircase.


def test_a_start_inside_the_constrained_region_is_left_and_not_entered_again():
    planner = Planner(dark_zone.EASY, Constraint(CIRCLE, 0.5), horizon=5)
    states = roll_out(planner, (0.7, 0.5), steps=70).states
    assert dark_zone.in_goal(states).any()
    assert np.linalg.norm(states[8:] - 0.5, axis=1).min() > 0.24


def test_a_constraint_that_cuts_off_the_goal_is_crossed():
    band = StateTable(AXES, (abs(lattice(AXES)[..., 0] - 0.35) < 0.15).astype(np.float32))
    states = roll_out(Planner(dark_zone.EASY, Constraint(band, 0.5), horizon=5), (0.95, 0.5), 70).states
    assert dark_zone.in_goal(states).any()


def test_the_derived_threshold_lies_between_two_groups_of_unequal_size():
    random = np.random.default_rng(0)
    good, poor = random.uniform(0.01, 0.02, 900), random.uniform(0.1, 2, 100)
    table = StateTable((Axis(0, 1, 1000),), random.permutation(np.r_[good, poor]))
    assert good.max() <= Constraint.avoiding_the_worst(table).threshold < 0.15


def test_an_estimator_of_ones_own_is_used_and_judged():
    class Stuck:
        def __init__(self, system, start, random):
            self.start = start

        def update(self, control, observation):
            pass

        def estimate(self):
            return self.start

        def draw(self, count):
            return np.tile(self.start, (count, 1))

    run = roll_out(Planner(dark_zone.EASY), (0.9, 0.5), steps=6, replan_every=2, estimator=Stuck)
    np.testing.assert_allclose(run.errors, np.linalg.norm(run.states[1:] - (0.9, 0.5), axis=1))


@pytest.mark.parametrize(
    "constraint", [Constraint(CIRCLE, 1, risk=1), Constraint(CIRCLE._replace(axes=()), 1)]
)
def test_a_constraint_that_cannot_apply_is_refused(constraint):
    with pytest.raises(PilotageError, match="constraint needs"):
        Planner(dark_zone.SYSTEM, constraint)


def test_the_example_boat_gets_home_with_less_error(pytestconfig, capsys):
    runpy.run_path(str(pytestconfig.rootpath / "examples" / "own_system.py"))
    plain, aware = np.array(re.findall(r"\d+\.\d*", capsys.readouterr().out), float).reshape(2, 3)
    assert np.hypot(*(aware[:2] - (95, 10))) < 6
    assert aware[2] < plain[2] / 2
