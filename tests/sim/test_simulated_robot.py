import math

import numpy as np
import pytest

from pilotage.formats.scene import Floor, Scene, Shape
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.plan import Command


def robot_among(*shapes, **options):
    return SimulatedRobot(
        Scene(name="test", floor=Floor(bounds=(-9, -9, 9, 9)), shapes=shapes), (0, 0, 0), **options
    )


def steps_of(command, count=3000):
    robot, moves = robot_among(), []
    for _ in range(count):
        travelled_m, yaw = robot.travelled_m, robot.pose.yaw
        robot.step(command, 0.1)
        moves.append((robot.travelled_m - travelled_m, math.remainder(robot.pose.yaw - yaw, math.tau)))
    return np.array(moves).T


def test_without_noise_it_drives_an_arc_within_its_limits():
    robot = robot_among(motion_noise=0)
    robot.step(Command(forward_mps=9, left_mps=1, turn_radps=0.6), math.pi / 2 / 0.6)
    assert robot.pose == pytest.approx((1, 1, math.pi / 2))
    assert robot.travelled_m == pytest.approx(math.pi / 2)


def test_noise_has_the_standard_size():
    travel, turn = steps_of(Command(forward_mps=0.6, turn_radps=-1.5))
    assert (travel.mean(), turn.mean()) == pytest.approx((0.06, -0.15), rel=0.02)
    assert (travel.std(), turn.std()) == pytest.approx((0.02, math.radians(2.86)), rel=0.04)


def test_noise_neither_reverses_nor_starts_a_motion():
    travel, turn = steps_of(Command(turn_radps=-1e-6))
    assert not travel.any() and turn.max() == 0
    assert turn.mean() == pytest.approx(-math.radians(2.86) / math.sqrt(math.tau), rel=0.08)
    assert not steps_of(Command(forward_mps=0.1), 100)[1].any()


def test_a_run_does_not_depend_on_how_time_is_cut_up():
    whole, cut, other = robot_among(seed=1), robot_among(seed=1), robot_among(seed=2)
    command = Command(forward_mps=0.1, turn_radps=0.2)
    whole.step(command, 2.1)
    other.step(command, 2.1)
    for _ in range(300):
        cut.step(command, 0.007)
        cut.observe()
    assert cut.pose == pytest.approx(whole.pose)
    assert other.pose != pytest.approx(whole.pose, abs=0.01)


def test_odometry_has_a_scale_error_and_drifts():
    robot = robot_among(motion_noise=0)
    robot.step(Command(forward_mps=0.5), 2)
    assert robot.odometry.x == pytest.approx(1.02, abs=0.001)
    assert math.degrees(robot.odometry.yaw) == pytest.approx(2, abs=0.05)


def test_odometry_follows_the_true_motion_with_a_tenth_of_its_noise():
    robot, errors = robot_among(), []
    for _ in range(2000):
        true, counted = robot.pose.yaw, robot.odometry.yaw
        robot.step(Command(turn_radps=1.5), 0.1)
        true, counted = np.remainder([robot.pose.yaw - true, robot.odometry.yaw - counted], math.tau)
        errors.append(math.remainder(counted, math.tau) - 1.02 * math.remainder(true, math.tau))
    assert math.degrees(np.std(errors)) == pytest.approx(0.286, rel=0.06)


def test_it_stops_at_a_sheet_however_long_the_step_and_can_leave_again():
    robot = robot_among(Shape(centre=(1, 0, 0.5), size=(0.001, 4, 1)), motion_noise=0)
    robot.step(Command(forward_mps=0.6), 10)
    assert robot.contacts == 1 and 0.2 <= robot.clearance_m < 0.202 and robot.pose.x < 0.8
    robot.step(Command(forward_mps=-0.6), 0.5)
    assert robot.contacts == 1 and robot.pose.x == pytest.approx(0.5, abs=0.002)
    robot.step(Command(forward_mps=0.6), 1)
    assert robot.contacts == 2


@pytest.mark.parametrize(("gap_m", "contacts"), [(-0.002, 1), (0.002, 0)])
def test_brushing_a_post_is_a_contact(gap_m, contacts):
    robot = robot_among(
        Shape(kind="cylinder", centre=(1, 0.21 + gap_m, 0.5), size=(0.02, 0.02, 1)), motion_noise=0
    )
    robot.step(Command(forward_mps=0.6), 3)
    assert robot.contacts == contacts


def test_clearance_counts_only_what_is_within_its_height():
    table_top = Shape(centre=(0, 0, 0.7), size=(2, 2, 0.04))
    diamond = Shape(centre=(2, 0, 0.9), size=(1, 1, 1), yaw=math.pi / 4)
    assert robot_among(table_top, diamond).clearance_m == pytest.approx(2 - math.sqrt(0.5))


def test_refuses_to_start_in_an_obstacle():
    with pytest.raises(PilotageError, match="touches an obstacle"):
        robot_among(Shape(centre=(0.6, 0, 0.5), size=(1, 1, 1)))
